// RUN: pyrepro-opt --hivm-plan-memory --split-input-file --verify-diagnostics %s | FileCheck %s

// Three of these fill UB.
!gm = memref<16384xf32, #hivm.address_space<gm>>
!ub = memref<16384xf32, #hivm.address_space<ub>>

// To share bytes would take more sync, so it is done only for lack of room.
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

// The store of %s may still be running, but one pipe reads %u and then writes %w.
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
  hivm.hir.vflip ins(%u : !ub) outs(%v : !ub) flip_axis = 0
  %w = memref.alloc() : !ub
  hivm.hir.vflip ins(%v : !ub) outs(%w : !ub) flip_axis = 0
  return
}

// The load now overwrites what the store reads.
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

// Copies only add speed, so to lack room for them is no error.
// CHECK-LABEL: @copies_while_there_is_room
// CHECK: pointer_cast(%c0_i64, %c65536_i64)
// CHECK-NEXT: annotation.mark
// CHECK-NEXT: pointer_cast(%c131072_i64)
// CHECK-NOT: annotation.mark
func.func @copies_while_there_is_room(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %u = memref.alloc() : !ub
    annotation.mark %u {hivm.multi_buffer = 2 : i32} : !ub
    // expected-remark @+1 {{UB has no room for 2 copies of this buffer}}
    %v = memref.alloc() : !ub
    annotation.mark %v {hivm.multi_buffer = 2 : i32} : !ub
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.vflip ins(%u : !ub) outs(%v : !ub) flip_axis = 0
  }
  return
}

// Three copies still overlap more than two.
// CHECK-LABEL: @copies_go_one_at_a_time
// CHECK: pointer_cast(%c0_i64, %c65536_i64, %c131072_i64)
// CHECK-NEXT: annotation.mark {{.*}}hivm.multi_buffer = 3
func.func @copies_go_one_at_a_time(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    // expected-remark @+1 {{UB has no room for 4 copies of this buffer}}
    %u = memref.alloc() : !ub
    annotation.mark %u {hivm.multi_buffer = 4 : i32} : !ub
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  }
  return
}

// The old value is dead once the new one is written.
// CHECK-LABEL: @an_accumulator_stays_in_place
// CHECK: %[[SUM:.+]] = hivm.hir.pointer_cast
// CHECK-NOT: iter_args
// CHECK: vabs ins(%[[SUM]] : {{.*}}) outs(%[[SUM]] :
// CHECK-NOT: hivm.hir.copy
// CHECK: store ins(%[[SUM]] :
func.func @an_accumulator_stays_in_place(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %u) -> (!ub) {
    %s = scf.for %j = %c0 to %n step %c1 iter_args(%old = %outer) -> (!ub) {
      %new = memref.alloc() : !ub
      hivm.hir.vabs ins(%old : !ub) outs(%new : !ub)
      scf.yield %new : !ub
    }
    scf.yield %s : !ub
  }
  hivm.hir.store ins(%r : !ub) outs(%y : !gm)
  return
}

// A flip would read elements that it has already replaced.
// CHECK-LABEL: @a_copy_where_the_op_cannot_work_in_place
// CHECK: vflip ins(%[[OLD:.+]] : {{.*}}) outs(%[[NEW:.+]] :
// CHECK-NEXT: hivm.hir.copy ins(%[[NEW]] : {{.*}}) outs(%[[OLD]] :
func.func @a_copy_where_the_op_cannot_work_in_place(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %u) -> (!ub) {
    %new = memref.alloc() : !ub
    hivm.hir.vflip ins(%old : !ub) outs(%new : !ub) flip_axis = 0
    scf.yield %new : !ub
  }
  hivm.hir.store ins(%r : !ub) outs(%y : !gm)
  return
}

// The first iteration changes the caller's buffer, which a copy would not.
// CHECK-LABEL: @what_others_see_is_not_copied
// CHECK-NOT: hivm.hir.copy
// CHECK: iter_args(%[[OLD:[a-z0-9]+]] = %arg0,
// CHECK-NEXT: vabs ins(%[[OLD]] : {{.*}}) outs(%[[OLD]] :
func.func @what_others_see_is_not_copied(%u: !ub, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %u) -> (!ub) {
    hivm.hir.vabs ins(%old : !ub) outs(%old : !ub)
    %new = memref.alloc() : !ub
    hivm.hir.vabs ins(%old : !ub) outs(%new : !ub)
    scf.yield %new : !ub
  }
  return
}

// The tile of this iteration is stored while the next is loaded.
// CHECK-LABEL: @a_prefetch_swaps_two_buffers
// CHECK: iter_args(%[[NOW:.+]] = %{{.+}}, %[[NEXT:.+]] = %{{.+}})
// CHECK-NEXT: load {{.*}} outs(%[[NEXT]] :
// CHECK-NEXT: store ins(%[[NOW]] :
// CHECK-NEXT: scf.yield %[[NEXT]], %[[NOW]]
func.func @a_prefetch_swaps_two_buffers(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%now = %u) -> (!ub) {
    %next = memref.alloc() : !ub
    annotation.mark %next {hivm.multi_buffer = 2 : i32} : !ub
    hivm.hir.load ins(%x : !gm) outs(%next : !ub)
    hivm.hir.store ins(%now : !ub) outs(%y : !gm)
    scf.yield %next : !ub
  }
  return
}

// -----

// Only one of these fits in UB.
!gm = memref<32768xf32, #hivm.address_space<gm>>
!ub = memref<32768xf32, #hivm.address_space<ub>>

// An elementwise op reads each element before it writes it.
// CHECK-LABEL: @a_result_over_its_dying_operand
// CHECK-COUNT-2: pointer_cast(%c0_i64)
func.func @a_result_over_its_dying_operand(%x: !gm, %y: !gm) {
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  %v = memref.alloc() : !ub
  hivm.hir.vabs ins(%u : !ub) outs(%v : !ub)
  hivm.hir.store ins(%v : !ub) outs(%y : !gm)
  return
}

// The second load overwrites all of %u, so its bytes are free until then.
// CHECK-LABEL: @dead_between_two_uses
// CHECK-COUNT-2: pointer_cast(%c0_i64)
func.func @dead_between_two_uses(%x: !gm, %y: !gm) {
  %u = memref.alloc() : !ub
  %v = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  hivm.hir.load ins(%x : !gm) outs(%v : !ub)
  hivm.hir.store ins(%v : !ub) outs(%y : !gm)
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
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
  hivm.hir.vflip ins(%u : !ub) outs(%v : !ub) flip_axis = 0
  return
}

// -----

func.func @unbounded(%n: index) {
  // expected-error @+1 {{has a size without a known bound}}
  %u = memref.alloc(%n) : memref<?xf32, #hivm.address_space<ub>>
  return
}
