// RUN: pyrepro-opt --hivm-overlap-pipes %s | FileCheck %s

!gm = memref<1024xf32, #hivm.address_space<gm>>
!ub = memref<1024xf32, #hivm.address_space<ub>>

// The second load must wait for the store before it, and would hold up the third on its pipe.
// CHECK-LABEL: @free_load_passes_one_that_waits
// CHECK: hivm.hir.load ins(%arg2
// CHECK: hivm.hir.load ins(%arg1
func.func @free_load_passes_one_that_waits(%x: !gm, %y: !gm, %z: !gm, %out: !gm) {
  %u = memref.alloc() : !ub
  %v = memref.alloc() : !ub
  %w = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.vexp ins(%u : !ub) outs(%u : !ub)
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  hivm.hir.load ins(%y : !gm) outs(%v : !ub)
  hivm.hir.load ins(%z : !gm) outs(%w : !ub)
  hivm.hir.vadd ins(%v, %w : !ub, !ub) outs(%v : !ub)
  hivm.hir.store ins(%v : !ub) outs(%out : !gm)
  return
}

// The last load overwrites what the store reads.
// CHECK-LABEL: @load_does_not_pass_a_reader_of_its_buffer
// CHECK: hivm.hir.store
// CHECK: hivm.hir.load ins(%arg2
func.func @load_does_not_pass_a_reader_of_its_buffer(%x: !gm, %y: !gm, %z: !gm, %out: !gm) {
  %u = memref.alloc() : !ub
  %v = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.vexp ins(%u : !ub) outs(%u : !ub)
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  hivm.hir.load ins(%y : !gm) outs(%v : !ub)
  hivm.hir.load ins(%z : !gm) outs(%u : !ub)
  hivm.hir.vadd ins(%v, %u : !ub, !ub) outs(%v : !ub)
  hivm.hir.store ins(%v : !ub) outs(%out : !gm)
  return
}

// Its sync was written for this order.
// CHECK-LABEL: @kernel_with_a_barrier_keeps_its_order
// CHECK: hivm.hir.load ins(%arg1
// CHECK: hivm.hir.load ins(%arg2
func.func @kernel_with_a_barrier_keeps_its_order(%x: !gm, %y: !gm, %z: !gm, %out: !gm) {
  %u = memref.alloc() : !ub
  %v = memref.alloc() : !ub
  %w = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.vexp ins(%u : !ub) outs(%u : !ub)
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  hivm.hir.load ins(%y : !gm) outs(%v : !ub)
  hivm.hir.load ins(%z : !gm) outs(%w : !ub)
  hivm.hir.vadd ins(%v, %w : !ub, !ub) outs(%v : !ub)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%v : !ub) outs(%out : !gm)
  return
}
