// inputs:
// What bishengir-compile 1.2.0 makes of axpy_relu.mlir, just before sync insertion.
#map = affine_map<()[s0] -> (s0 * 12280)>
#map1 = affine_map<()[s0] -> (s0 * -12280 + 98304, 12280)>
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 24 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 24 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 48 : i32>, #dlti.dl_entry<"UB_SIZE", 1572864 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 1048576 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>>>, hacc.hivmc_compatible_print = false, hacc.hivmc_version = #hacc.hivmc_version<"0.0.0">, hivm.module_core_type = #hivm.module_core_type<AIV>} {
  func.func @axpy_relu_get_tiling_struct_size_function() -> i64 attributes {hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<get_tiling_struct_size_function>} {
    %c0_i64 = arith.constant 0 : i64
    return %c0_i64 : i64
  }
  func.func @axpy_relu(%arg0: memref<98304xf32, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<input>, hacc.input_idx = #hacc.input_idx<0>}, %arg1: memref<98304xf32, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<input>, hacc.input_idx = #hacc.input_idx<1>}, %arg2: memref<98304xf32, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<output>, hacc.output_idx = #hacc.output_idx<0>}) attributes {enable_auto_mark_buffer_size, hacc.block_dim = 1 : i64, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hacc.get_tiling_struct_size_function = #hacc.get_tiling_struct_size_function<@axpy_relu_get_tiling_struct_size_function>, hfusion.fusion_kind = #hfusion.fusion_kind<PURE_ELEMWISE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.storage_aligned} {
    %c147360_i64 = arith.constant 147360 : i64
    %c98240_i64 = arith.constant 98240 : i64
    %c49120_i64 = arith.constant 49120 : i64
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c9 = arith.constant 9 : index
    hivm.hir.set_mask_norm
    scf.for %arg3 = %c0 to %c9 step %c1 {
      %0 = hivm.hir.pointer_cast(%c0_i64, %c49120_i64) : memref<49120xi8, #hivm.address_space<ub>>
      annotation.mark %0 {hivm.multi_buffer = 2 : i32} : memref<49120xi8, #hivm.address_space<ub>>
      %1 = hivm.hir.pointer_cast(%c0_i64, %c49120_i64) : memref<49120xi8, #hivm.address_space<ub>>
      annotation.mark %1 {hivm.multi_buffer = 2 : i32} : memref<49120xi8, #hivm.address_space<ub>>
      %2 = hivm.hir.pointer_cast(%c98240_i64, %c147360_i64) : memref<49120xi8, #hivm.address_space<ub>>
      annotation.mark %2 {hivm.multi_buffer = 2 : i32} : memref<49120xi8, #hivm.address_space<ub>>
      %3 = hivm.hir.pointer_cast(%c0_i64, %c49120_i64) : memref<49120xi8, #hivm.address_space<ub>>
      annotation.mark %3 {hivm.multi_buffer = 2 : i32} : memref<49120xi8, #hivm.address_space<ub>>
      %4 = affine.apply #map()[%arg3]
      %5 = affine.min #map1()[%arg3]
      %subview = memref.subview %arg0[%4] [%5] [1] : memref<98304xf32, #hivm.address_space<gm>> to memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view = memref.view %3[%c0][%5] : memref<49120xi8, #hivm.address_space<ub>> to memref<?xf32, #hivm.address_space<ub>>
      hivm.hir.load ins(%subview : memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view : memref<?xf32, #hivm.address_space<ub>>) init_out_buffer = false may_implicit_transpose_with_last_axis = false
      %subview_0 = memref.subview %arg1[%4] [%5] [1] : memref<98304xf32, #hivm.address_space<gm>> to memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_1 = memref.view %2[%c0][%5] : memref<49120xi8, #hivm.address_space<ub>> to memref<?xf32, #hivm.address_space<ub>>
      hivm.hir.load ins(%subview_0 : memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_1 : memref<?xf32, #hivm.address_space<ub>>) init_out_buffer = false may_implicit_transpose_with_last_axis = false
      %subview_2 = memref.subview %arg2[%4] [%5] [1] : memref<98304xf32, #hivm.address_space<gm>> to memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %view_3 = memref.view %2[%c0][%5] : memref<49120xi8, #hivm.address_space<ub>> to memref<?xf32, #hivm.address_space<ub>>
      hivm.hir.vmul ins(%view, %view_1 : memref<?xf32, #hivm.address_space<ub>>, memref<?xf32, #hivm.address_space<ub>>) outs(%view_3 : memref<?xf32, #hivm.address_space<ub>>)
      %view_4 = memref.view %3[%c0][%5] : memref<49120xi8, #hivm.address_space<ub>> to memref<?xf32, #hivm.address_space<ub>>
      hivm.hir.vadd ins(%view_3, %view : memref<?xf32, #hivm.address_space<ub>>, memref<?xf32, #hivm.address_space<ub>>) outs(%view_4 : memref<?xf32, #hivm.address_space<ub>>)
      %view_5 = memref.view %1[%c0][%5] : memref<49120xi8, #hivm.address_space<ub>> to memref<?xf32, #hivm.address_space<ub>>
      hivm.hir.vmax ins(%view_4, %cst : memref<?xf32, #hivm.address_space<ub>>, f32) outs(%view_5 : memref<?xf32, #hivm.address_space<ub>>)
      hivm.hir.store ins(%view_5 : memref<?xf32, #hivm.address_space<ub>>) outs(%subview_2 : memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) atomic = <none>
      %view_6 = memref.view %0[%c0][%5] : memref<49120xi8, #hivm.address_space<ub>> to memref<?xf32, #hivm.address_space<ub>>
      hivm.hir.load ins(%subview_2 : memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view_6 : memref<?xf32, #hivm.address_space<ub>>) init_out_buffer = false may_implicit_transpose_with_last_axis = false
      hivm.hir.store ins(%view_6 : memref<?xf32, #hivm.address_space<ub>>) outs(%subview_2 : memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
    } {__tiled_for___2}
    return
  }
}
