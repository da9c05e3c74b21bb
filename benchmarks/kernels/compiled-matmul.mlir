// inputs: 0 1xi8=0 1xi8=0 32768xf16=0 32768xf16=0 4096xf32=0 8 1 1 1
// What bishengir-compile 1.2.0 makes of matmul.mlir, just before sync insertion.
#map = affine_map<()[s0] -> (s0 * 64)>
#map1 = affine_map<()[s0] -> (s0 * 4096)>
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"AI_CORE_COUNT", 24 : i32>, #dlti.dl_entry<"CUBE_CORE_COUNT", 24 : i32>, #dlti.dl_entry<"VECTOR_CORE_COUNT", 48 : i32>, #dlti.dl_entry<"UB_SIZE", 1572864 : i32>, #dlti.dl_entry<"L1_SIZE", 4194304 : i32>, #dlti.dl_entry<"L0A_SIZE", 524288 : i32>, #dlti.dl_entry<"L0B_SIZE", 524288 : i32>, #dlti.dl_entry<"L0C_SIZE", 1048576 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L1_ALIGN_SIZE", 256 : i32>, #dlti.dl_entry<"L0C_ALIGN_SIZE", 4096 : i32>>>, hacc.hivmc_compatible_print = false, hacc.hivmc_version = #hacc.hivmc_version<"0.0.0">, hivm.module_core_type = #hivm.module_core_type<AIC>} {
  func.func @matmul_infer_task_type_function() -> i8 attributes {hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<infer_task_type_function>} {
    %c20_i8 = arith.constant 20 : i8
    return %c20_i8 : i8
  }
  func.func @matmul(%arg0: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>}, %arg1: memref<?xi8, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<sync_block_lock>}, %arg2: memref<?xi8, #hivm.address_space<gm>> {hacc.arg_type = #hacc.arg_type<workspace>}, %arg3: memref<?xf16, #hivm.address_space<gm>>, %arg4: memref<?xf16, #hivm.address_space<gm>>, %arg5: memref<?xf32, #hivm.address_space<gm>>, %arg6: i32, %arg7: i32, %arg8: i32, %arg9: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, func_dyn_memref_args = dense<[false, true, true, true, true, true, false, false, false, false]> : vector<10xi1>, hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hivm.func_core_type = #hivm.func_core_type<AIC>, hivm.storage_aligned, mix_mode = "mix"} {
    %c24576_i64 = arith.constant 24576 : i64
    %c8192_i64 = arith.constant 8192 : i64
    %c16384_i64 = arith.constant 16384 : i64
    %c0_i64 = arith.constant 0 : i64
    %c64 = arith.constant 64 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    hivm.hir.set_mask_norm
    %0 = arith.muli %arg7, %arg8 : i32
    %1 = arith.muli %0, %arg9 : i32
    annotation.mark %1 {logical_block_num} : i32
    %2 = arith.index_cast %arg6 : i32 to index
    %3 = hivm.hir.pointer_cast(%c0_i64) : memref<4x4x16x16xf32, #hivm.address_space<cc>>
    %cast = memref.cast %3 : memref<4x4x16x16xf32, #hivm.address_space<cc>> to memref<?x?x?x?xf32, #hivm.address_space<cc>>
    scf.for %arg10 = %c0 to %2 step %c1 {
      %4 = hivm.hir.pointer_cast(%c8192_i64, %c24576_i64) : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      annotation.mark %4 {hivm.multi_buffer = 2 : i32} : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      %5 = hivm.hir.pointer_cast(%c0_i64, %c16384_i64) : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      annotation.mark %5 {hivm.multi_buffer = 2 : i32} : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      %6 = affine.apply #map()[%arg10]
      %7 = affine.apply #map1()[%arg10]
      %reinterpret_cast_0 = memref.reinterpret_cast %arg3 to offset: [%6], sizes: [64, 64], strides: [512, 1] : memref<?xf16, #hivm.address_space<gm>> to memref<64x64xf16, strided<[512, 1], offset: ?>, #hivm.address_space<gm>>
      %cast_1 = memref.cast %5 : memref<4x4x16x16xf16, #hivm.address_space<cbuf>> to memref<?x?x?x?xf16, #hivm.address_space<cbuf>>
      hivm.hir.nd2nz {dst_continuous} ins(%reinterpret_cast_0 : memref<64x64xf16, strided<[512, 1], offset: ?>, #hivm.address_space<gm>>) outs(%cast_1 : memref<?x?x?x?xf16, #hivm.address_space<cbuf>>) init_out_buffer = false
      %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [%7], sizes: [64, 64], strides: [64, 1] : memref<?xf16, #hivm.address_space<gm>> to memref<64x64xf16, strided<[64, 1], offset: ?>, #hivm.address_space<gm>>
      %cast_3 = memref.cast %4 : memref<4x4x16x16xf16, #hivm.address_space<cbuf>> to memref<?x?x?x?xf16, #hivm.address_space<cbuf>>
      hivm.hir.nd2nz {dst_continuous} ins(%reinterpret_cast_2 : memref<64x64xf16, strided<[64, 1], offset: ?>, #hivm.address_space<gm>>) outs(%cast_3 : memref<?x?x?x?xf16, #hivm.address_space<cbuf>>) init_out_buffer = false
      %8 = arith.cmpi eq, %arg10, %c0 : index
      hivm.hir.mmadL1 {fixpipe_for_result_already_inserted = true} ins(%cast_1, %cast_3, %8, %c64, %c64, %c64 : memref<?x?x?x?xf16, #hivm.address_space<cbuf>>, memref<?x?x?x?xf16, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%cast : memref<?x?x?x?xf32, #hivm.address_space<cc>>)
    } {fixpipe_for_mmad_result_already_inserted = true}
    %reinterpret_cast = memref.reinterpret_cast %arg5 to offset: [0], sizes: [64, 64], strides: [64, 1] : memref<?xf32, #hivm.address_space<gm>> to memref<64x64xf32, strided<[64, 1]>, #hivm.address_space<gm>>
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%cast : memref<?x?x?x?xf32, #hivm.address_space<cc>>) outs(%reinterpret_cast : memref<64x64xf32, strided<[64, 1]>, #hivm.address_space<gm>>)
    return
  }
}
