// RUN: pyrepro-opt --hivm-plan-memory --split-input-file --verify-diagnostics %s | FileCheck %s

// Three of these fill UB.
!gm = memref<16384xf32, #hivm.address_space<gm>>
!ub = memref<16384xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @side_by_side_and_clear_of_what_is_placed
// CHECK: pointer_cast(%c65536_i64)
// CHECK: pointer_cast(%c0_i64)
// CHECK-NOT: dealloc
// CHECK: pointer_cast(%c131072_i64)
func.func @side_by_side_and_clear_of_what_is_placed(%x: !gm) {
  %address = arith.constant 65536 : i64
  %placed = hivm.hir.pointer_cast(%address) : !ub
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  memref.dealloc %u : !ub
  %v = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%v : !ub)
  return
}

// The store of %s may still be running, but the last op already comes after every use of %u.
// CHECK-LABEL: @the_overlay_that_costs_nothing
// CHECK: pointer_cast(%c0_i64)
// CHECK: pointer_cast(%c65536_i64)
// CHECK: pointer_cast(%c131072_i64)
// CHECK: pointer_cast(%c65536_i64)
// CHECK-NOT: _flag
func.func @the_overlay_that_costs_nothing(%x: !gm, %y: !gm) {
  %s = memref.alloc() : !ub
  hivm.hir.store ins(%s : !ub) outs(%y : !gm)
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  %v = memref.alloc() : !ub
  hivm.hir.vabs ins(%u : !ub) outs(%v : !ub)
  %w = memref.alloc() : !ub
  hivm.hir.vabs ins(%v : !ub) outs(%w : !ub)
  return
}

// CHECK-LABEL: @synced_again_after_an_overlay
// CHECK:      hivm.hir.store
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK:      wait_flag[<PIPE_MTE3>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: hivm.hir.load
func.func @synced_again_after_an_overlay(%x: !gm, %y: !gm) {
  %address = arith.constant 65536 : i64
  %placed = hivm.hir.pointer_cast(%address) : memref<32768xf32, #hivm.address_space<ub>>
  %u = memref.alloc() : !ub
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  %v = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%v : !ub)
  return
}

// CHECK-LABEL: @copies_while_there_is_room
// CHECK: pointer_cast(%c0_i64)
// CHECK-NOT: annotation.mark
// CHECK: pointer_cast(%c65536_i64, %c131072_i64)
// CHECK-NEXT: annotation.mark
func.func @copies_while_there_is_room(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    // expected-remark @+1 {{UB has no room for 2 copies of this buffer}}
    %u = memref.alloc() : !ub
    annotation.mark %u {hivm.multi_buffer = 2 : i32} : !ub
    %v = memref.alloc() : !ub
    annotation.mark %v {hivm.multi_buffer = 2 : i32} : !ub
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.vabs ins(%u : !ub) outs(%v : !ub)
  }
  return
}

// CHECK-LABEL: @read_in_the_next_iteration
// CHECK: scf.for
// CHECK-NEXT: pointer_cast(%c65536_i64, %c131072_i64)
// CHECK-NEXT: annotation.mark {{.*}}hivm.multi_buffer = 2
func.func @read_in_the_next_iteration(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = memref.alloc() : !ub
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %u) -> (!ub) {
    %new = memref.alloc() : !ub
    hivm.hir.vabs ins(%old : !ub) outs(%new : !ub)
    scf.yield %new : !ub
  }
  return
}

// -----

!ub = memref<32768xf32, #hivm.address_space<ub>>

// expected-error @+1 {{262144 bytes in 2 buffers are alive at once, UB has 196608 bytes}}
func.func @too_large() {
  // expected-note @+1 {{this buffer takes 131072 bytes}}
  %u = memref.alloc() : !ub
  // expected-note @+1 {{this buffer takes 131072 bytes}}
  %v = memref.alloc() : !ub
  hivm.hir.vabs ins(%u : !ub) outs(%v : !ub)
  return
}

// -----

func.func @unbounded(%n: index) {
  // expected-error @+1 {{has a size without a known bound}}
  %u = memref.alloc(%n) : memref<?xf32, #hivm.address_space<ub>>
  return
}
