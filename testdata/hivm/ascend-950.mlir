// What only the 950's compiler writes comes back as it was, also by way of the generic form.
// RUN: pyrepro-opt %s | FileCheck %s
// RUN: pyrepro-opt %s --mlir-print-op-generic | pyrepro-opt | FileCheck %s
!gm = memref<8x8xf32, #hivm.address_space<gm>>
!f = memref<8x8xf32, #hivm.address_space<ub>>
!i = memref<8x8xi32, #hivm.address_space<ub>>
!b = memref<8x8xi1, #hivm.address_space<ub>>
!best = memref<8x1xf32, #hivm.address_space<ub>>
!at = memref<8x1xi32, #hivm.address_space<ub>>
module attributes {hacc.target = #hacc.target<"Ascend950PR_9589">} {
  func.func @spellings(%x: !gm, %f: !f, %i: !i, %b: !b, %best: !best, %at: !at)
      attributes {annotation.filter_passes = #annotation.filter_passes<"split-simt-module">} {
    // CHECK: hivm.hir.anchor {id = 3 : i64}
    hivm.hir.anchor {id = 3}
    // CHECK: annotation.mark %arg1 {effects = ["write", "read"], hivm.skip_stride_align_for_vload
    annotation.mark %f {effects = ["write", "read"], hivm.skip_stride_align_for_vload = #hivm.skip_stride_align_for_vload} : !f
    // CHECK: eviction_policy = <EvictFirst> core_type = <VECTOR>
    hivm.hir.load ins(%x : !gm) outs(%f : !f) eviction_policy = <EvictFirst> core_type = <VECTOR>
    // CHECK: unsigned_src = false tie_break_left = false reduce_dims = [1]
    hivm.hir.vreduce <max_with_index> ins(%f : !f) outs(%best, %at : !best, !at) unsigned_src = false tie_break_left = false reduce_dims = [1]
    // CHECK: hivm.hir.vcummax {{.*}} temp_buffer(
    hivm.hir.vcummax ins(%f : !f) outs(%f : !f) temp_buffer(%f : !f) cum_dims = [1] reverse = false
    // CHECK: gather_axis = 0
    hivm.hir.vgather ins(%f : !f) indices(%i : !i) outs(%f : !f) gather_axis = 0
    // CHECK: isSigned = false isHP = true
    hivm.hir.vdiv ins(%i, %i : !i, !i) outs(%i : !i) isSigned = false isHP = true
    // CHECK: hivm.hir.vmax {{.*}} is_signed = false
    hivm.hir.vmax ins(%i, %i : !i, !i) outs(%i : !i) is_signed = false
    // CHECK: compare_mode = <lt> is_signed = false
    hivm.hir.vcmp ins(%i, %i : !i, !i) outs(%b : !b) compare_mode = <lt> is_signed = false
    return
  }

  func.func @registers(%f: !f, %t: tensor<64xf32>, %c: index, %s: f32, %at: vector<8xi32>) {
    // CHECK: vector.constant_mask [8, 1] : vector<64x1xi1>
    %mask = vector.constant_mask [8, 1] : vector<64x1xi1>
    // CHECK: vector.transfer_read %arg0[%arg2, %arg2], %arg3, %0 {in_bounds = [true, true], permutation_map = #map}
    %v = vector.transfer_read %f[%c, %c], %s, %mask {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : !f, vector<1x64xf32>
    // CHECK: vector.multi_reduction <add>, %1, %arg3 {withoutInitMergeOp} [0, 1] : vector<1x64xf32> to f32
    %sum = vector.multi_reduction <add>, %v, %s {withoutInitMergeOp} [0, 1] : vector<1x64xf32> to f32
    %row = vector.broadcast %sum : f32 to vector<8xf32>
    // CHECK: = vector.transfer_write %3, %arg1[%arg2] : vector<8xf32>, tensor<64xf32>
    %u = vector.transfer_write %row, %t[%c] {in_bounds = [false]} : vector<8xf32>, tensor<64xf32>
    %some = vector.create_mask %c : vector<8xi1>
    // CHECK: vector.gather %4[%arg2] [%arg4], %5, %3 : tensor<64xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    %g = vector.gather %u[%c] [%at], %some, %row : tensor<64xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    %both = vector.interleave %g, %row : vector<8xf32> -> vector<16xf32>
    // CHECK: %res1, %res2 = vector.deinterleave
    %even, %odd = vector.deinterleave %both : vector<16xf32> -> vector<8xf32>
    %bits = vector.bitcast %even : vector<8xf32> to vector<16xi16>
    %square = vector.shape_cast %bits : vector<16xi16> to vector<2x8xi16>
    %turned = vector.transpose %square, [1, 0] : vector<2x8xi16> to vector<8x2xi16>
    // CHECK: vector.extractelement %res2[%arg2 : index] : vector<8xf32>
    %one = vector.extractelement %odd[%c : index] : vector<8xf32>
    return
  }
}
