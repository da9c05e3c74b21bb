#map = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> ()>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d2)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d3)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0)>
#map7 = affine_map<(d0, d1) -> (d0, d1)>
#map8 = affine_map<(d0, d1) -> (d0)>
#map9 = affine_map<(d0, d1) -> ()>
module {
  func.func @all(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xi32>, %arg3: tensor<4x4xi32>, %arg4: tensor<4xi1>, %arg5: f32, %arg6: index, %arg7: tensor<4x4xi8>, %arg8: i8, %arg9: tensor<4x4x4xf32>, %arg10: tensor<4xi64>, %arg11: tensor<1x10x10x4xf32>, %arg12: tensor<1x64x36xf32>, %arg13: tensor<8x8x1x2x2x4xf32>, %arg14: tensor<1x12x12x4xf32>, %arg15: tensor<3x3x4x4xf32>, %arg16: tensor<8x8x4x4xf32>) {
    %0 = iree_linalg_ext.scatter {note} dimension_map = [0] unique_indices(true) ins(%arg0, %arg2, %arg4 : tensor<4x4xf32>, tensor<4xi32>, tensor<4xi1>) outs(%arg0 : tensor<4x4xf32>) {
    ^bb0(%arg17: f32, %arg18: f32):
      iree_linalg_ext.yield %arg17 : f32
    } -> tensor<4x4xf32>
    %1 = iree_linalg_ext.gather dimension_map = [0] ins(%arg0, %arg2 : tensor<4x4xf32>, tensor<4xi32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = iree_linalg_ext.map_load %arg0 into %arg0 {
    ^bb0(%arg17: index, %arg18: index):
      iree_linalg_ext.yield %arg18, %arg17, %arg5 : index, index, f32
    } : tensor<4x4xf32> into tensor<4x4xf32> -> tensor<4x4xf32>
    %true = arith.constant true
    %3 = iree_linalg_ext.map_store %arg0 into %arg0 {
    ^bb0(%arg17: index, %arg18: index):
      iree_linalg_ext.yield %arg18, %arg17, %true : index, index, i1
    } : tensor<4x4xf32> into tensor<4x4xf32> -> tensor<4x4xf32>
    %4 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%arg1 : tensor<4xf32>) outs(%arg1 : tensor<4xf32>) {
    ^bb0(%arg17: f32, %arg18: f32):
      iree_linalg_ext.yield %true : i1
    } -> tensor<4xf32>
    %5:2 = iree_linalg_ext.fft ins(%arg6, %arg1, %arg1 : index, tensor<4xf32>, tensor<4xf32>) outs(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) : tensor<4x4xf32>, tensor<4x4xf32>
    %6:2 = iree_linalg_ext.scan dimension(0) inclusive(false) ins(%arg0 : tensor<4x4xf32>) outs(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>) {
    ^bb0(%arg17: f32, %arg18: f32):
      iree_linalg_ext.yield %arg17 : f32
    } -> tensor<4x4xf32>, tensor<4xf32>
    %7:2 = iree_linalg_ext.topk dimension(1) ins(%arg0, %arg3 : tensor<4x4xf32>, tensor<4x4xi32>) outs(%arg0, %arg3 : tensor<4x4xf32>, tensor<4x4xi32>) {
    ^bb0(%arg17: f32, %arg18: f32):
      iree_linalg_ext.yield %true : i1
    } -> tensor<4x4xf32>, tensor<4x4xi32>
    %8:2 = iree_linalg_ext.topk_v2 dimension(1) is_sorted ins(%arg0 : tensor<4x4xf32>) outs(%arg0, %arg3 : tensor<4x4xf32>, tensor<4x4xi32>) {
    ^bb0(%arg17: f32, %arg18: f32):
      iree_linalg_ext.yield %true : i1
    } -> tensor<4x4xf32>, tensor<4x4xi32>
    %9:2 = iree_linalg_ext.arg_compare dimension(1) ins(%arg0 : tensor<4x4xf32>) outs(%arg1, %arg2 : tensor<4xf32>, tensor<4xi32>) index_base(%arg6 : index) {
    ^bb0(%arg17: f32, %arg18: f32):
      iree_linalg_ext.yield %true : i1
    } -> tensor<4xf32>, tensor<4xi32>
    %10 = iree_linalg_ext.attention <indexing_maps = [#map, #map1, #map2, #map3, #map4, #map5], decomposition_config = {use_exp2 = false}> {note} ins(%arg0, %arg0, %arg0, %arg5, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>, f32, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) {
    ^bb0(%arg17: f32):
      iree_linalg_ext.yield %arg17 : f32
    } -> tensor<4x4xf32>
    %11:3 = iree_linalg_ext.online_attention <indexing_maps = [#map, #map1, #map2, #map3, #map5, #map6, #map6]> ins(%arg0, %arg0, %arg0, %arg5 : tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>, f32) outs(%arg0, %arg1, %arg1 : tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>) {
    ^bb0(%arg17: f32):
      iree_linalg_ext.yield %arg17 : f32
    } -> tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>
    %12:2 = iree_linalg_ext.exp_reduction{indexing_maps = [#map7, #map8, #map8], iterator_types = [#iree_linalg_ext.iterator_type<parallel>, #iree_linalg_ext.iterator_type<reduction>], exp_reduced_operands = [1]} ins(%arg0 : tensor<4x4xf32>) outs(%arg1, %arg1 : tensor<4xf32>, tensor<4xf32>) {
    ^bb0(%arg17: f32, %arg18: f32, %arg19: f32):
      iree_linalg_ext.yield %arg18, %arg17 : f32, f32
    } -> tensor<4xf32>, tensor<4xf32>
    %13 = iree_linalg_ext.im2col strides = [1, 1] dilations = [1, 1] kernel_size = [3, 3] offsets = [0, %arg6, 0] output_sizes = [[1], [8, %arg6], [3, 3, 4]] batch_pos = [0] m_pos = [1, 2] k_pos = [3] input_k_perm = [0, 1, 2] output_perm = [0, 1, 2] input_pad_low = [0, 0, 0, 0] input_pad_high = [0, 1, 1, 0] pad_value(%arg5 : f32) ins(%arg11 : tensor<1x10x10x4xf32>) outs(%arg12 : tensor<1x64x36xf32>) -> tensor<1x64x36xf32>
    %14 = iree_linalg_ext.winograd.input_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2]) ins(%arg11 : tensor<1x10x10x4xf32>) outs(%arg13 : tensor<8x8x1x2x2x4xf32>) -> tensor<8x8x1x2x2x4xf32>
    %15 = iree_linalg_ext.winograd.filter_transform output_tile_size(6) kernel_size(3) kernel_dimensions([0, 1]) ins(%arg15 : tensor<3x3x4x4xf32>) outs(%arg16 : tensor<8x8x4x4xf32>) -> tensor<8x8x4x4xf32>
    %16 = iree_linalg_ext.winograd.output_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2]) ins(%arg13 : tensor<8x8x1x2x2x4xf32>) outs(%arg14 : tensor<1x12x12x4xf32>) -> tensor<1x12x12x4xf32>
    %17 = iree_linalg_ext.custom_op{indexing_maps = [#map7, #map7], iterator_types = [#iree_linalg_ext.iterator_type<parallel>, #iree_linalg_ext.iterator_type<parallel>]} attributes {note = #iree_linalg_ext.split_reduction_mapping<1>} ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) {
    ^bb0(%arg17: tensor<?x?xf32>, %arg18: tensor<?x?xf32>):
      %21 = iree_linalg_ext.index 0 : index
      iree_linalg_ext.yield %arg17 : tensor<?x?xf32>
    } -> tensor<4x4xf32>
    %18 = iree_linalg_ext.quantize_affine <indexing_maps = [#map7, #map9, #map9, #map7], quant_min = 0, quant_max = 255, storage_unsigned, zp_unsigned> {note} ins(%arg0, %arg5, %arg8 : tensor<4x4xf32>, f32, i8) outs(%arg7 : tensor<4x4xi8>) -> tensor<4x4xi8>
    %19 = iree_linalg_ext.dequantize_affine <indexing_maps = [#map7, #map8, #map9, #map7], quant_min = 0, quant_max = 255, input_unsigned, zp_unsigned> ins(%arg7, %arg1, %arg8 : tensor<4x4xi8>, tensor<4xf32>, i8) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %20 = iree_linalg_ext.group_matmul ins(%arg0, %arg9, %arg10, %arg6 : tensor<4x4xf32>, tensor<4x4x4xf32>, tensor<4xi64>, index) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    return
  }
  func.func @tiled(%arg0: tensor<1x1x2x4xf32>, %arg1: tensor<4x1x1x8x4xf32>, %arg2: tensor<4xi64>, %arg3: index, %arg4: tensor<1x1x2x8xf32>) {
    %0 = iree_linalg_ext.group_mmt4d ins(%arg0, %arg1, %arg2, %arg3, %arg3 : tensor<1x1x2x4xf32>, tensor<4x1x1x8x4xf32>, tensor<4xi64>, index, index) outs(%arg4 : tensor<1x1x2x8xf32>) -> tensor<1x1x2x8xf32>
    return
  }
}

