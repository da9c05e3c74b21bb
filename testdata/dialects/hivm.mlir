module {
  func.func @dma(%arg0: memref<8x16xf32, #hivm.address_space<gm>>, %arg1: memref<8x16xf32, #hivm.address_space<ub>>, %arg2: memref<8x32xf32, #hivm.address_space<ub>>, %arg3: memref<8x16xi1, #hivm.address_space<ub>>, %arg4: memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, %arg5: memref<1x1x16x16xf32, #hivm.address_space<cc>>, %arg6: memref<16x16xf16, #hivm.address_space<gm>>, %arg7: tensor<8x16xf32>, %arg8: i1, %arg9: index, %arg10: f32, %arg11: f16) {
    hivm.hir.load ins(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) outs(%arg2 : memref<8x32xf32, #hivm.address_space<ub>>) pad_mode = <PadValue> pad_value = %arg10 : f32 left_padding_num = %arg9 : index init_out_buffer = true right_padding_num = %arg9 : index init_condition = %arg8 : i1 may_implicit_transpose_with_last_axis = false core_type = <VECTOR>
    %0 = hivm.hir.load ins(%arg7 : tensor<8x16xf32>) outs(%arg7 : tensor<8x16xf32>) -> tensor<8x16xf32>
    hivm.hir.store ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) {may_implicit_transpose_with_last_axis = true} atomic = <add>
    hivm.hir.copy ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) pad_mode = <PadValue> pad_value = %arg10 : f32 collapse_reassociation = [[0, 1]]
    hivm.hir.nd2nz {dst_continuous} ins(%arg6 : memref<16x16xf16, #hivm.address_space<gm>>) outs(%arg4 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>) init_out_buffer = true pad_value = %arg11 : f16 init_condition = %arg8 : i1
    hivm.hir.nz2nd ins(%arg4 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>) outs(%arg6 : memref<16x16xf16, #hivm.address_space<gm>>)
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>, pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>, pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>} ins(%arg5 : memref<1x1x16x16xf32, #hivm.address_space<cc>>) outs(%arg6 : memref<16x16xf16, #hivm.address_space<gm>>) dual_dst_mode = <NO_DUAL> unit_flag_mode([#hivm.unit_flag<ENABLED_WITH_UPDATE>]) unit_flag_cond(%arg8)
    hivm.hir.atomic_cas ins(%arg1, %arg1 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>)
    hivm.hir.atomic_xchg ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) mask(%arg3 : memref<8x16xi1, #hivm.address_space<ub>>)
    hivm.hir.atomic_rmw ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) atomic_kind = <max>
    return
  }
  func.func @elementwise(%arg0: memref<8x16xf32, #hivm.address_space<ub>>, %arg1: memref<8x1xf32, #hivm.address_space<ub>>, %arg2: memref<64xf32, #hivm.address_space<ub>>, %arg3: memref<8x16xi32, #hivm.address_space<ub>>, %arg4: memref<8x16xf16, #hivm.address_space<ub>>, %arg5: memref<8x16xi1, #hivm.address_space<ub>>, %arg6: tensor<8x16xf32>, %arg7: f32, %arg8: memref<2x2x8xf32>) {
    hivm.hir.vexp ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vln ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vsqrt ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vrsqrt ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vrec ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vabs ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vrelu ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vnot ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vsin ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vcos ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vtanh ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.verf ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%arg0, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vsub ins(%arg0, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vmul ins(%arg0, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vdiv ins(%arg0, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vmax ins(%arg0, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vmin ins(%arg0, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vpow ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vmod ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vand ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vor ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vxor ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vshl ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vshr ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vshr ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>) round : true
    hivm.hir.vshr ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3 : memref<8x16xi32, #hivm.address_space<ub>>) round : false
    hivm.hir.vmulext ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vmulextui ins(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3, %arg3 : memref<8x16xi32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%arg0, %arg1 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x1xf32, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) temp_buffer(%arg2 : memref<64xf32, #hivm.address_space<ub>>) broadcast = [1]
    hivm.hir.vabs ins(%arg8 : memref<2x2x8xf32>) outs(%arg8 : memref<2x2x8xf32>) transpose = [1, 0, 2]
    hivm.hir.vcmp ins(%arg0, %arg0 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg5 : memref<8x16xi1, #hivm.address_space<ub>>) compare_mode = <lt>
    hivm.hir.vsel ins(%arg5, %arg0, %arg7 : memref<8x16xi1, #hivm.address_space<ub>>, memref<8x16xf32, #hivm.address_space<ub>>, f32) outs(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vcast ins(%arg0 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg4 : memref<8x16xf16, #hivm.address_space<ub>>) round_mode = <odd>
    %0 = hivm.hir.vmul ins(%arg6, %arg6 : tensor<8x16xf32>, tensor<8x16xf32>) outs(%arg6 : tensor<8x16xf32>) -> tensor<8x16xf32>
    return
  }
  func.func @vector(%arg0: memref<8x16xf32, #hivm.address_space<gm>>, %arg1: memref<8x16xf32, #hivm.address_space<ub>>, %arg2: memref<8x32xf32, #hivm.address_space<ub>>, %arg3: memref<8x1xf32, #hivm.address_space<ub>>, %arg4: memref<8x1xi32, #hivm.address_space<ub>>, %arg5: memref<16x8xf32, #hivm.address_space<ub>>, %arg6: memref<64xf32, #hivm.address_space<ub>>, %arg7: memref<8x16xi32, #hivm.address_space<ub>>, %arg8: memref<8x16xi16, #hivm.address_space<ub>>, %arg9: memref<8x16xi1, #hivm.address_space<ub>>, %arg10: tensor<8x16xf32>, %arg11: tensor<8x16xi32>, %arg12: tensor<8x16xi1>, %arg13: index, %arg14: i64, %arg15: f32) {
    hivm.hir.vbrc ins(%arg15 : f32) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vbrc ins(%arg3 : memref<8x1xf32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) temp_buffer(%arg6 : memref<64xf32, #hivm.address_space<ub>>) broadcast_dims = [1]
    hivm.hir.vreduce <max_with_index_left> ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) indices(%arg7 : memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg3, %arg4 : memref<8x1xf32, #hivm.address_space<ub>>, memref<8x1xi32, #hivm.address_space<ub>>) temp_buffer(%arg6 : memref<64xf32, #hivm.address_space<ub>>) reduce_dims = [1]
    hivm.hir.vtranspose ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg5 : memref<16x8xf32, #hivm.address_space<ub>>) permutation = [1, 0]
    hivm.hir.vflip ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) flip_axis = 1
    hivm.hir.vcumsum ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) cum_dims = [0] reverse = true
    hivm.hir.vcumprod ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) cum_dims = [1] reverse = false
    hivm.hir.vpad ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg2 : memref<8x32xf32, #hivm.address_space<ub>>) low[0, %arg13] high[0, 8] pad_value %arg15 : f32
    hivm.hir.varange offset[%arg13] strides[%arg13, %arg13] outs(%arg7 : memref<8x16xi32, #hivm.address_space<ub>>)
    hivm.hir.vconcat dim(1) ins(%arg1, %arg1 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg2 : memref<8x32xf32, #hivm.address_space<ub>>)
    hivm.hir.vinterleave ins(%arg1, %arg1 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg2 : memref<8x32xf32, #hivm.address_space<ub>>) interleave_channel_nums = 2
    hivm.hir.vdeinterleave ins(%arg2 : memref<8x32xf32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) channel_num = 2 index_mode = <CHANNEL_1>
    hivm.hir.vmulextended ins(%arg8, %arg8 : memref<8x16xi16, #hivm.address_space<ub>>, memref<8x16xi16, #hivm.address_space<ub>>) outs(%arg8, %arg8 : memref<8x16xi16, #hivm.address_space<ub>>, memref<8x16xi16, #hivm.address_space<ub>>)
    hivm.hir.vsort ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) outs(%arg1, %arg7 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x16xi32, #hivm.address_space<ub>>) descending = true sort_axis = 1
    hivm.hir.vgather ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) indices(%arg7 : memref<8x16xi32, #hivm.address_space<ub>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>)
    hivm.hir.vgathermask ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) mask(%arg9 : memref<8x16xi1, #hivm.address_space<ub>>) outs(%arg1, %arg4 : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x1xi32, #hivm.address_space<ub>>)
    %0 = hivm.hir.gather_load ins(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>, %arg11 : tensor<8x16xi32>, %arg14 : i64, %arg12 : tensor<8x16xi1>, %arg10 : tensor<8x16xf32>) outs(%arg10 : tensor<8x16xf32>) {cache = #hivm.cache_modifier<ca>, evict = #hivm.eviction_policy<EvictFirst>, isVolatile = true} -> tensor<8x16xf32>
    %1 = hivm.hir.gather_load ins(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>, %arg11 : tensor<8x16xi32>, %arg14 : i64) outs(%arg10 : tensor<8x16xf32>) -> tensor<8x16xf32>
    hivm.hir.scatter_store ins(%arg11 : tensor<8x16xi32>, %arg10 : tensor<8x16xf32>, %arg14 : i64, %arg12 : tensor<8x16xi1>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>)
    hivm.hir.indirect_store ins(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>, %arg7 : memref<8x16xi32, #hivm.address_space<ub>>, %arg9 : memref<8x16xi1, #hivm.address_space<ub>>) outs(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>)
    return
  }
  func.func @cube(%arg0: memref<8x16xf32, #hivm.address_space<gm>>, %arg1: memref<8x16xf32, #hivm.address_space<ub>>, %arg2: memref<64xf32, #hivm.address_space<ub>>, %arg3: memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, %arg4: memref<1x1x16x16xf32, #hivm.address_space<cc>>, %arg5: memref<16x16xf16, #hivm.address_space<gm>>, %arg6: memref<16xf16, #hivm.address_space<gm>>, %arg7: memref<2x16x16xf16, #hivm.address_space<gm>>, %arg8: i1, %arg9: index, %arg10: i64, %arg11: memref<?xi8>, %arg12: memref<1xi64>) {
    hivm.hir.mmadL1 {a_transpose, enable_HF32} ins(%arg3, %arg3, %arg8, %arg9, %arg9, %arg9, %arg2 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, i1, index, index, index, memref<64xf32, #hivm.address_space<ub>>) outs(%arg4 : memref<1x1x16x16xf32, #hivm.address_space<cc>>) sync_related_args(%arg10, %arg10, %arg10, %arg10, %arg10, %arg10, %arg10 : i64, i64, i64, i64, i64, i64, i64) unit_flag_mode([#hivm.unit_flag<DISABLED>])
    hivm.hir.batchMmadL1 ins(%arg3, %arg3, %arg8, %arg9, %arg9, %arg9 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%arg4 : memref<1x1x16x16xf32, #hivm.address_space<cc>>)
    hivm.hir.Conv1dL1 {groups = 1 : i32, padding = 0 : i32} ins(%arg3, %arg3, %arg8 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, i1) outs(%arg4 : memref<1x1x16x16xf32, #hivm.address_space<cc>>)
    hivm.hir.Conv2dL1 {groups = 1 : i32, padding = [0, 1]} ins(%arg3, %arg3, %arg8, %arg2 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, i1, memref<64xf32, #hivm.address_space<ub>>) outs(%arg4 : memref<1x1x16x16xf32, #hivm.address_space<cc>>)
    hivm.hir.Conv3dL1 {groups = 2 : i32, padding = 1 : i64} ins(%arg3, %arg3, %arg8 : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, i1) outs(%arg4 : memref<1x1x16x16xf32, #hivm.address_space<cc>>)
    hivm.hir.matmul ins(%arg5, %arg5 : memref<16x16xf16, #hivm.address_space<gm>>, memref<16x16xf16, #hivm.address_space<gm>>) outs(%arg5 : memref<16x16xf16, #hivm.address_space<gm>>) bias = %arg6 : memref<16xf16, #hivm.address_space<gm>> descale = %arg6 : memref<16xf16, #hivm.address_space<gm>> a_transpose b_transpose descale_mode = <DescalePerChannel> block_sizes(%arg10, %arg10, %arg10 : i64, i64, i64) process_sizes(%arg10, %arg10, %arg10 : i64, i64, i64) swizzle_offset = %arg10 : i64 swizzle_direction = %arg10 : i64 epilogue_p_tiles = %arg10 : i64
    hivm.hir.mix_matmul ins(%arg5, %arg5 : memref<16x16xf16, #hivm.address_space<gm>>, memref<16x16xf16, #hivm.address_space<gm>>) post_vector_func_ins(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) workspace_ins(%arg11 : memref<?xi8>) outs(%arg5 : memref<16x16xf16, #hivm.address_space<gm>>) tiling_params = %arg12 : memref<1xi64> comm_params = %arg6 : memref<16xf16, #hivm.address_space<gm>>
    hivm.hir.mix_group_matmul ins(%arg7, %arg5, %arg12 : memref<2x16x16xf16, #hivm.address_space<gm>>, memref<16x16xf16, #hivm.address_space<gm>>, memref<1xi64>) post_vector_func_ins(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) post_vector_func_outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) workspace_ins(%arg11 : memref<?xi8>) outs(%arg5 : memref<16x16xf16, #hivm.address_space<gm>>) tiling_params = %arg12 : memref<1xi64> comm_params = %arg11 : memref<?xi8> bias = %arg6 : memref<16xf16, #hivm.address_space<gm>>
    return
  }
  func.func @sync(%arg0: i64, %arg1: memref<?xi8>, %arg2: memref<1xi64>) {
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %arg0]
    hivm.hir.pipe_barrier[<PIPE_ALL>]
    hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0 ffts_base_addr = %arg0 sync_instr_mode = <INTRA_BLOCK_SYNCHRONIZATION>
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = %arg0
    hivm.hir.sync_block[<ALL>, 1 : i16] ffts_base_addr = %arg0 tcube_pipe = <PIPE_FIX> tvector_pipe = <PIPE_MTE3>
    hivm.hir.sync_block[<BARRIER_VECTOR>]
    %0 = hivm.hir.create_sync_block_lock from %arg1 : from memref<?xi8> to memref<1xi64>
    hivm.hir.sync_block_lock lock_var(%arg2 : memref<1xi64>)
    hivm.hir.sync_block_unlock lock_var(%arg2 : memref<1xi64>)
    hivm.hir.free_lock_var lock_var(%arg2 : memref<1xi64>)
    return
  }
  func.func @scalar(%arg0: memref<8x16xf32, #hivm.address_space<gm>>, %arg1: memref<8x16xf32, #hivm.address_space<ub>>, %arg2: tensor<8x16xf32>, %arg3: index, %arg4: i64, %arg5: !llvm.ptr<1>) {
    %0 = hivm.hir.pointer_cast(%arg4, %arg4) [%arg3] : memref<?xf32, #hivm.address_space<ub>>
    %1 = hivm.hir.bitcast %arg2 : tensor<8x16xf32> -> tensor<8x16xi32>
    %2 = hivm.hir.convert_layout %arg2 output_shape [1, 1, %arg3, 16] {dstLayout = #hivm.data_layout<zN, fractalSizes = [16, 16]>, srcLayout = #hivm.data_layout<dotA_ND, transpose = false>} : (tensor<8x16xf32>) -> tensor<1x1x?x16xf32>
    %3 = hivm.hir.get_block_idx -> i64
    %4 = hivm.hir.get_block_num -> i64
    %5 = hivm.hir.get_sub_block_idx -> i64
    %6 = hivm.hir.get_sub_block_num -> i64
    %7 = hivm.hir.get_sys_cnt -> i64
    %8 = hivm.hir.load_scalar %arg5 : <1> -> f32
    hivm.hir.set_mask_norm {a = #hivm.block<linear_dim = 0>, b = #hivm.sub_block<x>, c = #hivm.tightly_coupled_buffer<1>, d = #hivm.multi_buffer, e = #hivm.aic_bitcode<"a.bc">, f = #hivm.tightly_coupled_buffer<>}
    hivm.hir.set_ctrl true at ctrl[48]
    hivm.hir.set_atomic kind = <add>[type = f32]
    hivm.hir.set_ffts_base_addr %arg4
    hivm.hir.dcci(<single_cache_line>, <out>, %arg0 : memref<8x16xf32, #hivm.address_space<gm>>)
    hivm.hir.init_debug
    hivm.hir.debug {debugtype = "print", hex = false, prefix = "x"} %arg1 : memref<8x16xf32, #hivm.address_space<ub>>
    hivm.hir.finish_debug
    return
  }
  func.func @custom(%arg0: memref<8x16xf32, #hivm.address_space<gm>>, %arg1: memref<8x16xf32, #hivm.address_space<ub>>, %arg2: memref<64xf32, #hivm.address_space<ub>>, %arg3: tensor<8x16xf32>, %arg4: i64, %arg5: f32) {
    hivm.hir.custom {gm_addr_args_indices = array<i32: 0>, hivm.pipe = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>, hivm.vf_mode = #hivm.vf_mode<SIMD>, symbol = "impl"} "scale" ins(%arg0, %arg5 : memref<8x16xf32, #hivm.address_space<gm>>, f32) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) tmps(%arg2 : memref<64xf32, #hivm.address_space<ub>>)
    %0:2 = hivm.hir.custom {hivm.pipe = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>, no_side_effect, symbol = "impl"} "split" ins(%arg3 : tensor<8x16xf32>) outs(%arg3, %arg3 : tensor<8x16xf32>, tensor<8x16xf32>) -> (tensor<8x16xf32>, tensor<8x16xf32>)
    hivm.hir.custom_macro {hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>, symbol = "impl", sync_event_slots = [#hivm.sync_event_slot<#hivm.pipe<PIPE_MTE3>, #hivm.pipe<PIPE_MTE2>, wait>, #hivm.sync_event_slot<#hivm.pipe<PIPE_V>, #hivm.pipe<PIPE_MTE3>, set, <EVENT_ID2>>, #hivm.sync_event_slot<#hivm.pipe<PIPE_M>, #hivm.pipe<PIPE_V>>, #hivm.sync_event_slot<#hivm.pipe<PIPE_M>, #hivm.pipe<PIPE_V>, internal, <EVENT_ID4>>, #hivm.sync_event_slot<#hivm.pipe<PIPE_M>, #hivm.pipe<PIPE_V>, internal, <EVENT_ID5>>, #hivm.sync_event_slot<internal>, #hivm.sync_event_slot<internal, <EVENT_ID1>>]} "fetch" ins(%arg0 : memref<8x16xf32, #hivm.address_space<gm>>) outs(%arg1 : memref<8x16xf32, #hivm.address_space<ub>>) tmps(%arg2 : memref<64xf32, #hivm.address_space<ub>>) sync_related_args(%arg4, %arg4, %arg4, %arg4, %arg4, %arg4, %arg4 : i64, i64, i64, i64, i64, i64, i64)
    return
  }
}
