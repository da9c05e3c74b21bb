#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d0)>
#map2 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d2 floordiv 4)>
#map7 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map8 = affine_map<(d0, d1, d2) -> (d1)>
module {
  func.func @common(%arg0: tensor<4x4xf32>, %arg1: tensor<4x4xi8>, %arg2: tensor<4x4xi32>, %arg3: tensor<4xf32>, %arg4: memref<4x4xf32>, %arg5: f32, %arg6: tensor<1x4x4x1xf32>, %arg7: f64, %arg8: i32, %arg9: tensor<4x4xi1>, %arg10: tensor<2x2x2x2xf32>, %arg11: memref<2x2x2x2xf32>, %arg12: tensor<4x4x4xf32>, %arg13: tensor<1x1x1x1xf32>) {
    %0 = linalg.matmul ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.matmul {note, cast = #linalg.type_fn<cast_unsigned>} ins(%arg1, %arg1 : tensor<4x4xi8>, tensor<4x4xi8>) outs(%arg2 : tensor<4x4xi32>) -> tensor<4x4xi32>
    %2 = linalg.fill ins(%arg5 : f32) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    linalg.copy ins(%arg4 : memref<4x4xf32>) outs(%arg4 : memref<4x4xf32>)
    %3 = linalg.conv_2d_nhwc_hwcf ins(%arg6, %arg13 : tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) outs(%arg6 : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
    %mapped = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) {note}
    %mapped_0 = linalg.map outs(%arg0 : tensor<4x4xf32>)
      (%init: f32) {
        linalg.yield %arg5 : f32
      }
    %reduced = linalg.reduce { arith.addf } ins(%arg0 : tensor<4x4xf32>) outs(%arg3 : tensor<4xf32>) dimensions = [1]  {note}
    %reduced_1:2 = linalg.reduce ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg3, %arg3 : tensor<4xf32>, tensor<4xf32>) dimensions = [1] 
      (%in: f32, %in_2: f32, %init: f32, %init_3: f32) {
        linalg.yield %in, %in_2 : f32, f32
      }
    %transposed = linalg.transpose ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) permutation = [1, 0]  {note}
    %broadcasted = linalg.broadcast ins(%arg3 : tensor<4xf32>) outs(%arg0 : tensor<4x4xf32>) dimensions = [1] 
    %4 = linalg.softmax {note} dimension(1) ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = linalg.fill_rng_2d ins(%arg7, %arg7, %arg8 : f64, f64, i32) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %6 = linalg.generic {doc = "x", indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%arg0 : tensor<4x4xf32>) attrs =  {note} {
    ^bb0(%out: f32):
      %13 = linalg.index 0 : index
      linalg.yield %out : f32
    } -> tensor<4x4xf32>
    %7 = linalg.batch_matmul ins(%arg12, %arg12 : tensor<4x4x4xf32>, tensor<4x4x4xf32>) outs(%arg12 : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
    %8 = linalg.batch_reduce_matmul ins(%arg12, %arg12 : tensor<4x4x4xf32>, tensor<4x4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %9 = linalg.matmul indexing_maps = [#map1, #map2, #map3] {note} ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %10 = linalg.contract indexing_maps = [#map1, #map2, #map3] ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %11 = linalg.elementwise <exp> ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %12 = linalg.elementwise <add> indexing_maps = [#map4, #map, #map] {note} ins(%arg3, %arg0 : tensor<4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %pack = linalg.pack %arg0 padding_value(%arg5 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %arg10 {note} : tensor<4x4xf32> -> tensor<2x2x2x2xf32>
    %unpack = linalg.unpack %arg10 inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %arg0 : tensor<2x2x2x2xf32> -> tensor<4x4xf32>
    linalg.unpack %arg11 inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %arg4 : memref<2x2x2x2xf32> -> memref<4x4xf32>
    return
  }
  func.func @matmul(%arg0: tensor<2x4xf32>, %arg1: tensor<4x3xf32>, %arg2: tensor<2x3xf32>) {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<2x4xf32>, tensor<4x3xf32>) outs(%arg2 : tensor<2x3xf32>) -> tensor<2x3xf32>
    return
  }
  func.func @batch_matmul(%arg0: tensor<2x3x2xf32>, %arg1: tensor<2x2x4xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.batch_matmul ins(%arg0, %arg1 : tensor<2x3x2xf32>, tensor<2x2x4xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @batch_reduce_matmul(%arg0: tensor<2x3x2xf32>, %arg1: tensor<2x2x4xf32>, %arg2: tensor<3x4xf32>) {
    %0 = linalg.batch_reduce_matmul ins(%arg0, %arg1 : tensor<2x3x2xf32>, tensor<2x2x4xf32>) outs(%arg2 : tensor<3x4xf32>) -> tensor<3x4xf32>
    return
  }
  func.func @quantized_matmul(%arg0: tensor<2x4xi8>, %arg1: tensor<4x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3xi32>) {
    %0 = linalg.quantized_matmul ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x4xi8>, tensor<4x3xi8>, i32, i32) outs(%arg4 : tensor<2x3xi32>) -> tensor<2x3xi32>
    return
  }
  func.func @quantized_batch_matmul(%arg0: tensor<2x3x2xi8>, %arg1: tensor<2x2x4xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4xi32>) {
    %0 = linalg.quantized_batch_matmul ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x3x2xi8>, tensor<2x2x4xi8>, i32, i32) outs(%arg4 : tensor<2x3x4xi32>) -> tensor<2x3x4xi32>
    return
  }
  func.func @mmt4d(%arg0: tensor<2x4x2x4xf32>, %arg1: tensor<3x4x3x4xf32>, %arg2: tensor<2x3x2x3xf32>) {
    %0 = linalg.mmt4d ins(%arg0, %arg1 : tensor<2x4x2x4xf32>, tensor<3x4x3x4xf32>) outs(%arg2 : tensor<2x3x2x3xf32>) -> tensor<2x3x2x3xf32>
    return
  }
  func.func @batch_mmt4d(%arg0: tensor<2x3x2x3x2xf32>, %arg1: tensor<2x4x2x4x2xf32>, %arg2: tensor<2x3x4x3x4xf32>) {
    %0 = linalg.batch_mmt4d ins(%arg0, %arg1 : tensor<2x3x2x3x2xf32>, tensor<2x4x2x4x2xf32>) outs(%arg2 : tensor<2x3x4x3x4xf32>) -> tensor<2x3x4x3x4xf32>
    return
  }
  func.func @matvec(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<2xf32>) {
    %0 = linalg.matvec ins(%arg0, %arg1 : tensor<2x3xf32>, tensor<3xf32>) outs(%arg2 : tensor<2xf32>) -> tensor<2xf32>
    return
  }
  func.func @vecmat(%arg0: tensor<3xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2xf32>) {
    %0 = linalg.vecmat ins(%arg0, %arg1 : tensor<3xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2xf32>) -> tensor<2xf32>
    return
  }
  func.func @batch_matvec(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x4xf32>, %arg2: tensor<2x3xf32>) {
    %0 = linalg.batch_matvec ins(%arg0, %arg1 : tensor<2x3x4xf32>, tensor<2x4xf32>) outs(%arg2 : tensor<2x3xf32>) -> tensor<2x3xf32>
    return
  }
  func.func @batch_vecmat(%arg0: tensor<2x4xf32>, %arg1: tensor<2x4x3xf32>, %arg2: tensor<2x3xf32>) {
    %0 = linalg.batch_vecmat ins(%arg0, %arg1 : tensor<2x4xf32>, tensor<2x4x3xf32>) outs(%arg2 : tensor<2x3xf32>) -> tensor<2x3xf32>
    return
  }
  func.func @dot(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>, %arg2: tensor<f32>) {
    %0 = linalg.dot ins(%arg0, %arg1 : tensor<2xf32>, tensor<2xf32>) outs(%arg2 : tensor<f32>) -> tensor<f32>
    return
  }
  func.func @conv_1d(%arg0: tensor<4xf32>, %arg1: tensor<3xf32>, %arg2: tensor<2xf32>) {
    %0 = linalg.conv_1d ins(%arg0, %arg1 : tensor<4xf32>, tensor<3xf32>) outs(%arg2 : tensor<2xf32>) -> tensor<2xf32>
    return
  }
  func.func @conv_2d(%arg0: tensor<5x4xf32>, %arg1: tensor<4x2xf32>, %arg2: tensor<2x3xf32>) {
    %0 = linalg.conv_2d ins(%arg0, %arg1 : tensor<5x4xf32>, tensor<4x2xf32>) outs(%arg2 : tensor<2x3xf32>) -> tensor<2x3xf32>
    return
  }
  func.func @conv_3d(%arg0: tensor<3x5x7xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.conv_3d ins(%arg0, %arg1 : tensor<3x5x7xf32>, tensor<2x3x4xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @conv_1d_nwc_wcf(%arg0: tensor<2x6x3xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.conv_1d_nwc_wcf {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x3xf32>, tensor<2x3x4xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @conv_1d_ncw_fcw(%arg0: tensor<2x2x9xf32>, %arg1: tensor<3x2x3xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.conv_1d_ncw_fcw {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x2x9xf32>, tensor<3x2x3xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @conv_2d_nhwc_hwcf(%arg0: tensor<2x7x16x2xf32>, %arg1: tensor<3x4x2x2xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xf32>, tensor<3x4x2x2xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @conv_2d_nhwc_hwcf_q(%arg0: tensor<2x7x16x2xi8>, %arg1: tensor<3x4x2x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2xi32>) {
    %0 = linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x7x16x2xi8>, tensor<3x4x2x2xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2xi32>) -> tensor<2x3x4x2xi32>
    return
  }
  func.func @conv_2d_nhwc_fhwc(%arg0: tensor<2x7x16x2xf32>, %arg1: tensor<2x3x4x2xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.conv_2d_nhwc_fhwc {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xf32>, tensor<2x3x4x2xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @conv_2d_nhwc_fhwc_q(%arg0: tensor<2x7x16x2xi8>, %arg1: tensor<2x3x4x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2xi32>) {
    %0 = linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x7x16x2xi8>, tensor<2x3x4x2xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2xi32>) -> tensor<2x3x4x2xi32>
    return
  }
  func.func @conv_2d_nchw_fchw(%arg0: tensor<2x3x10x6xf32>, %arg1: tensor<3x3x4x2xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.conv_2d_nchw_fchw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x3x10x6xf32>, tensor<3x3x4x2xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @conv_2d_nchw_fchw_q(%arg0: tensor<2x3x10x6xi8>, %arg1: tensor<3x3x4x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2xi32>) {
    %0 = linalg.conv_2d_nchw_fchw_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x3x10x6xi8>, tensor<3x3x4x2xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2xi32>) -> tensor<2x3x4x2xi32>
    return
  }
  func.func @conv_2d_ngchw_fgchw(%arg0: tensor<2x3x4x4x11xf32>, %arg1: tensor<4x3x4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.conv_2d_ngchw_fgchw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x3x4x4x11xf32>, tensor<4x3x4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @conv_2d_ngchw_gfchw(%arg0: tensor<2x3x4x4x11xf32>, %arg1: tensor<3x4x4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.conv_2d_ngchw_gfchw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x3x4x4x11xf32>, tensor<3x4x4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @conv_2d_ngchw_gfchw_q(%arg0: tensor<2x3x4x4x11xi8>, %arg1: tensor<3x4x4x2x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2x3xi32>) {
    %0 = linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x3x4x4x11xi8>, tensor<3x4x4x2x3xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2x3xi32>) -> tensor<2x3x4x2x3xi32>
    return
  }
  func.func @conv_2d_nhwgc_gfhwc(%arg0: tensor<2x8x12x2x3xf32>, %arg1: tensor<2x3x4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x8x12x2x3xf32>, tensor<2x3x4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @conv_2d_nhwgc_gfhwc_q(%arg0: tensor<2x8x12x2x3xi8>, %arg1: tensor<2x3x4x2x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2x3xi32>) {
    %0 = linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x8x12x2x3xi8>, tensor<2x3x4x2x3xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2x3xi32>) -> tensor<2x3x4x2x3xi32>
    return
  }
  func.func @conv_3d_ndhwc_dhwcf(%arg0: tensor<2x8x12x8x4xf32>, %arg1: tensor<4x2x3x4x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x8x12x8x4xf32>, tensor<4x2x3x4x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @conv_3d_ndhwc_dhwcf_q(%arg0: tensor<2x8x12x8x4xi8>, %arg1: tensor<4x2x3x4x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2x3xi32>) {
    %0 = linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x8x12x8x4xi8>, tensor<4x2x3x4x3xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2x3xi32>) -> tensor<2x3x4x2x3xi32>
    return
  }
  func.func @conv_3d_ncdhw_fcdhw(%arg0: tensor<2x4x8x8x12xf32>, %arg1: tensor<3x4x2x3x4xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x4x8x8x12xf32>, tensor<3x4x2x3x4xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @depthwise_conv_1d_nwc_wc(%arg0: tensor<2x6x4xf32>, %arg1: tensor<2x4xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.depthwise_conv_1d_nwc_wc {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x4xf32>, tensor<2x4xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @depthwise_conv_1d_ncw_cw(%arg0: tensor<2x4x6xf32>, %arg1: tensor<4x2xf32>, %arg2: tensor<2x4x3xf32>) {
    %0 = linalg.depthwise_conv_1d_ncw_cw {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x4x6xf32>, tensor<4x2xf32>) outs(%arg2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
    return
  }
  func.func @depthwise_conv_1d_nwc_wcm(%arg0: tensor<2x7x4xf32>, %arg1: tensor<3x4x2xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x7x4xf32>, tensor<3x4x2xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @depthwise_conv_2d_nhwc_hwc(%arg0: tensor<2x7x16x2xf32>, %arg1: tensor<3x4x2xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xf32>, tensor<3x4x2xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @depthwise_conv_2d_nhwc_hwc_q(%arg0: tensor<2x7x16x2xi8>, %arg1: tensor<3x4x2xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2xi32>) {
    %0 = linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x7x16x2xi8>, tensor<3x4x2xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2xi32>) -> tensor<2x3x4x2xi32>
    return
  }
  func.func @depthwise_conv_2d_nchw_chw(%arg0: tensor<2x2x7x16xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<2x2x3x4xf32>) {
    %0 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x2x7x16xf32>, tensor<2x3x4xf32>) outs(%arg2 : tensor<2x2x3x4xf32>) -> tensor<2x2x3x4xf32>
    return
  }
  func.func @depthwise_conv_2d_nhwc_hwcm(%arg0: tensor<2x8x12x2xf32>, %arg1: tensor<4x2x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x8x12x2xf32>, tensor<4x2x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @depthwise_conv_2d_nhwc_hwcm_q(%arg0: tensor<2x8x12x2xi8>, %arg1: tensor<4x2x2x3xi8>, %arg2: i32, %arg3: i32, %arg4: tensor<2x3x4x2x3xi32>) {
    %0 = linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1, %arg2, %arg3 : tensor<2x8x12x2xi8>, tensor<4x2x2x3xi8>, i32, i32) outs(%arg4 : tensor<2x3x4x2x3xi32>) -> tensor<2x3x4x2x3xi32>
    return
  }
  func.func @depthwise_conv_3d_ndhwc_dhwc(%arg0: tensor<2x7x16x5x3xf32>, %arg1: tensor<3x4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x7x16x5x3xf32>, tensor<3x4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @depthwise_conv_3d_ncdhw_cdhw(%arg0: tensor<2x3x7x16x5xf32>, %arg1: tensor<3x3x4x2xf32>, %arg2: tensor<2x3x3x4x2xf32>) {
    %0 = linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x3x7x16x5xf32>, tensor<3x3x4x2xf32>) outs(%arg2 : tensor<2x3x3x4x2xf32>) -> tensor<2x3x3x4x2xf32>
    return
  }
  func.func @depthwise_conv_3d_ndhwc_dhwcm(%arg0: tensor<2x8x12x8x4xf32>, %arg1: tensor<4x2x3x4x3xf32>, %arg2: tensor<2x3x4x2x4x3xf32>) {
    %0 = linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x8x12x8x4xf32>, tensor<4x2x3x4x3xf32>) outs(%arg2 : tensor<2x3x4x2x4x3xf32>) -> tensor<2x3x4x2x4x3xf32>
    return
  }
  func.func @pooling_nwc_sum(%arg0: tensor<2x6x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.pooling_nwc_sum {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x4xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @pooling_nwc_max(%arg0: tensor<2x6x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.pooling_nwc_max {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x4xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @pooling_nwc_min(%arg0: tensor<2x6x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.pooling_nwc_min {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x4xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @pooling_nwc_max_unsigned(%arg0: tensor<2x6x4xi8>, %arg1: tensor<2xi8>, %arg2: tensor<2x3x4xi32>) {
    %0 = linalg.pooling_nwc_max_unsigned {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x4xi8>, tensor<2xi8>) outs(%arg2 : tensor<2x3x4xi32>) -> tensor<2x3x4xi32>
    return
  }
  func.func @pooling_nwc_min_unsigned(%arg0: tensor<2x6x4xi8>, %arg1: tensor<2xi8>, %arg2: tensor<2x3x4xi32>) {
    %0 = linalg.pooling_nwc_min_unsigned {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x6x4xi8>, tensor<2xi8>) outs(%arg2 : tensor<2x3x4xi32>) -> tensor<2x3x4xi32>
    return
  }
  func.func @pooling_ncw_sum(%arg0: tensor<2x3x8xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.pooling_ncw_sum {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x3x8xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @pooling_ncw_max(%arg0: tensor<2x3x8xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) {
    %0 = linalg.pooling_ncw_max {dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<2x3x8xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
    return
  }
  func.func @pooling_nhwc_sum(%arg0: tensor<2x7x16x2xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.pooling_nhwc_sum {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @pooling_nhwc_max(%arg0: tensor<2x7x16x2xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.pooling_nhwc_max {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @pooling_nhwc_min(%arg0: tensor<2x7x16x2xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.pooling_nhwc_min {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @pooling_nhwc_max_unsigned(%arg0: tensor<2x7x16x2xi8>, %arg1: tensor<3x4xi8>, %arg2: tensor<2x3x4x2xi32>) {
    %0 = linalg.pooling_nhwc_max_unsigned {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xi8>, tensor<3x4xi8>) outs(%arg2 : tensor<2x3x4x2xi32>) -> tensor<2x3x4x2xi32>
    return
  }
  func.func @pooling_nhwc_min_unsigned(%arg0: tensor<2x7x16x2xi8>, %arg1: tensor<3x4xi8>, %arg2: tensor<2x3x4x2xi32>) {
    %0 = linalg.pooling_nhwc_min_unsigned {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x7x16x2xi8>, tensor<3x4xi8>) outs(%arg2 : tensor<2x3x4x2xi32>) -> tensor<2x3x4x2xi32>
    return
  }
  func.func @pooling_nchw_sum(%arg0: tensor<2x3x9x10xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.pooling_nchw_sum {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x3x9x10xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @pooling_nchw_max(%arg0: tensor<2x3x9x10xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<2x3x4x2xf32>) {
    %0 = linalg.pooling_nchw_max {dilations = dense<[1, 2]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<2x3x9x10xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32>
    return
  }
  func.func @pooling_ndhwc_sum(%arg0: tensor<2x8x12x8x3xf32>, %arg1: tensor<4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.pooling_ndhwc_sum {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x8x12x8x3xf32>, tensor<4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @pooling_ndhwc_max(%arg0: tensor<2x8x12x8x3xf32>, %arg1: tensor<4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.pooling_ndhwc_max {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x8x12x8x3xf32>, tensor<4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @pooling_ndhwc_min(%arg0: tensor<2x8x12x8x3xf32>, %arg1: tensor<4x2x3xf32>, %arg2: tensor<2x3x4x2x3xf32>) {
    %0 = linalg.pooling_ndhwc_min {dilations = dense<[1, 2, 3]> : tensor<3xi64>, strides = dense<[2, 3, 1]> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<2x8x12x8x3xf32>, tensor<4x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x3xf32>) -> tensor<2x3x4x2x3xf32>
    return
  }
  func.func @others(%arg0: tensor<4x8xf16>, %arg1: tensor<4x2xf8E8M0FNU>, %arg2: tensor<4xf32>, %arg3: tensor<4x4xf32>, %arg4: tensor<1x4x4x1xf32>, %arg5: tensor<1x1x1x1xf32>, %arg6: index, %arg7: tensor<?x4x?xf32>, %arg8: tensor<2x3x3x5xf32>, %arg9: tensor<6x6x5x2xf32>, %arg10: tensor<2x6x6x5xf32>, %arg11: tensor<6x6x1x1x2x5xf32>, %arg12: tensor<2x4x4x5xf32>, %arg13: tensor<4xbf16>, %arg14: tensor<4xf16>) {
    %0 = linalg.scaled_contract indexing_maps = [#map5, #map6, #map7, #map8, #map3] ins(%arg0, %arg1, %arg0, %arg2 : tensor<4x8xf16>, tensor<4x2xf8E8M0FNU>, tensor<4x8xf16>, tensor<4xf32>) outs(%arg3 : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.conv_2d_nhwc_hwcf {note, dilations = dense<1> : tensor<2xi64>, strides = dense<1> : vector<2xi64>} ins(%arg4, %arg5 : tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) outs(%arg4 : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
    %unpack = linalg.unpack %arg7 inner_dims_pos = [0] inner_tiles = [%arg6] into %arg3 : tensor<?x4x?xf32> -> tensor<4x4xf32>
    %2 = linalg.winograd_filter_transform fmr(F_4_3) ins(%arg8 : tensor<2x3x3x5xf32>) outs(%arg9 : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
    %3 = linalg.winograd_input_transform fmr(F_4_3) ins(%arg10 : tensor<2x6x6x5xf32>) outs(%arg11 : tensor<6x6x1x1x2x5xf32>) -> tensor<6x6x1x1x2x5xf32>
    %4 = linalg.winograd_output_transform fmr(F_4_3) ins(%arg11 : tensor<6x6x1x1x2x5xf32>) outs(%arg12 : tensor<2x4x4x5xf32>) -> tensor<2x4x4x5xf32>
    %5 = linalg.copy {note, cast = #linalg.type_fn<cast_signed>} ins(%arg13 : tensor<4xbf16>) outs(%arg2 : tensor<4xf32>) -> tensor<4xf32>
    return
  }
}

