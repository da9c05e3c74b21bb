// inputs: 0 1xi8=0 1xi8=0 12288xf32=0 12288xf32=0 6 1 1 1
// What bishengir-compile 1.2.0 makes of softmax.mlir, just before sync insertion.
#map = affine_map<()[s0] -> (s0 * 2048)>
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 24 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 24 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 48 : i32>, #dlti.dl_entry<"UB_SIZE", 1572864 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 1048576 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>>>, hacc.hivmc_compatible_print = false, hacc.hivmc_version = #hacc.hivmc_version<"0.0.0">, hivm.module_core_type = #hivm.module_core_type<AIV>} {
  func.func @softmax_infer_task_type_function() -> i8 attributes {hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<infer_task_type_function>} {
    %c10_i8 = arith.constant 10 : i8
    return %c10_i8 : i8
  }
  func.func @softmax(%arg0: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>}, %arg1: memref<?xi8, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg2: memref<?xi8, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg3: memref<?xf32, #hivm.address_space<gm>>, %arg4: memref<?xf32, #hivm.address_space<gm>>, %arg5: i32, %arg6: i32, %arg7: i32, %arg8: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, func_dyn_memref_args = dense<[false, true, true, true, true, false, false, false, false]> : vector<9xi1>, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIV>, hivm.storage_aligned, mix_mode = "aiv"} {
    %c17024_i64 = arith.constant 17024 : i64
    %c12928_i64 = arith.constant 12928 : i64
    %c12864_i64 = arith.constant 12864 : i64
    %c12352_i64 = arith.constant 12352 : i64
    %c8256_i64 = arith.constant 8256 : i64
    %c8192_i64 = arith.constant 8192 : i64
    %c17536_i64 = arith.constant 17536 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    hivm.hir.set_mask_norm
    %0 = arith.muli %arg6, %arg7 : i32
    %1 = arith.muli %0, %arg8 : i32
    annotation.mark %1 {logical_block_num} : i32
    %2 = arith.index_cast %arg5 : i32 to index
    scf.for %arg9 = %c0 to %2 step %c1 {
      %3 = hivm.hir.pointer_cast(%c0_i64, %c17536_i64) : memref<16x128xf32, #hivm.address_space<ub>>
      annotation.mark %3 {hivm.multi_buffer = 2 : i32} : memref<16x128xf32, #hivm.address_space<ub>>
      %4 = hivm.hir.pointer_cast(%c0_i64, %c17536_i64) : memref<16x128xf32, #hivm.address_space<ub>>
      annotation.mark %4 {hivm.multi_buffer = 2 : i32} : memref<16x128xf32, #hivm.address_space<ub>>
      %5 = affine.apply #map()[%arg9]
      %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [%5], sizes: [16, 128], strides: [128, 1] : memref<?xf32, #hivm.address_space<gm>> to memref<16x128xf32, strided<[128, 1], offset: ?>, #hivm.address_space<gm>>
      %collapse_shape = memref.collapse_shape %reinterpret_cast [[0, 1]] : memref<16x128xf32, strided<[128, 1], offset: ?>, #hivm.address_space<gm>> into memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      %collapse_shape_0 = memref.collapse_shape %4 [[0, 1]] : memref<16x128xf32, #hivm.address_space<ub>> into memref<2048xf32, #hivm.address_space<ub>>
      hivm.hir.load ins(%collapse_shape : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%collapse_shape_0 : memref<2048xf32, #hivm.address_space<ub>>) init_out_buffer = false may_implicit_transpose_with_last_axis = false core_type = <VECTOR>
      %6 = hivm.hir.pointer_cast(%c8192_i64) : memref<16x1xf32, #hivm.address_space<ub>>
      %7 = hivm.hir.pointer_cast(%c8256_i64) : memref<1024xf32, #hivm.address_space<ub>>
      hivm.hir.vreduce <max> ins(%4 : memref<16x128xf32, #hivm.address_space<ub>>) outs(%6 : memref<16x1xf32, #hivm.address_space<ub>>) temp_buffer(%7 : memref<1024xf32, #hivm.address_space<ub>>) reduce_dims = [1]
      %8 = hivm.hir.pointer_cast(%c12352_i64) : memref<128xf32, #hivm.address_space<ub>>
      hivm.hir.vsub ins(%4, %6 : memref<16x128xf32, #hivm.address_space<ub>>, memref<16x1xf32, #hivm.address_space<ub>>) outs(%4 : memref<16x128xf32, #hivm.address_space<ub>>) temp_buffer(%8 : memref<128xf32, #hivm.address_space<ub>>) broadcast = [1]
      %collapse_shape_1 = memref.collapse_shape %4 [[0, 1]] : memref<16x128xf32, #hivm.address_space<ub>> into memref<2048xf32, #hivm.address_space<ub>>
      %collapse_shape_2 = memref.collapse_shape %4 [[0, 1]] : memref<16x128xf32, #hivm.address_space<ub>> into memref<2048xf32, #hivm.address_space<ub>>
      hivm.hir.vexp ins(%collapse_shape_1 : memref<2048xf32, #hivm.address_space<ub>>) outs(%collapse_shape_2 : memref<2048xf32, #hivm.address_space<ub>>)
      %9 = hivm.hir.pointer_cast(%c12864_i64) : memref<16x1xf32, #hivm.address_space<ub>>
      %10 = hivm.hir.pointer_cast(%c12928_i64) : memref<1024xf32, #hivm.address_space<ub>>
      hivm.hir.vreduce <sum> ins(%4 : memref<16x128xf32, #hivm.address_space<ub>>) outs(%9 : memref<16x1xf32, #hivm.address_space<ub>>) temp_buffer(%10 : memref<1024xf32, #hivm.address_space<ub>>) reduce_dims = [1]
      %11 = hivm.hir.pointer_cast(%c17024_i64) : memref<128xf32, #hivm.address_space<ub>>
      hivm.hir.vdiv ins(%4, %9 : memref<16x128xf32, #hivm.address_space<ub>>, memref<16x1xf32, #hivm.address_space<ub>>) outs(%3 : memref<16x128xf32, #hivm.address_space<ub>>) temp_buffer(%11 : memref<128xf32, #hivm.address_space<ub>>) broadcast = [1]
      %reinterpret_cast_3 = memref.reinterpret_cast %arg4 to offset: [%5], sizes: [16, 128], strides: [128, 1] : memref<?xf32, #hivm.address_space<gm>> to memref<16x128xf32, strided<[128, 1], offset: ?>, #hivm.address_space<gm>>
      %collapse_shape_4 = memref.collapse_shape %3 [[0, 1]] : memref<16x128xf32, #hivm.address_space<ub>> into memref<2048xf32, #hivm.address_space<ub>>
      %collapse_shape_5 = memref.collapse_shape %reinterpret_cast_3 [[0, 1]] : memref<16x128xf32, strided<[128, 1], offset: ?>, #hivm.address_space<gm>> into memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      hivm.hir.store ins(%collapse_shape_4 : memref<2048xf32, #hivm.address_space<ub>>) outs(%collapse_shape_5 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
    }
    return
  }
}
