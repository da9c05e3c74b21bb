// RUN: pyrepro-opt --hivm-mark-multi-buffer %s | FileCheck %s

!gm = memref<1024xf32, #hivm.address_space<gm>>
!ub = memref<1024xf32, #hivm.address_space<ub>>

// The next load can then run beside the work on this tile.
// CHECK-LABEL: @buffer_that_a_loop_loads_gets_copies
// CHECK: %[[TILE:.+]] = memref.alloc()
// CHECK-NEXT: annotation.mark %[[TILE]] {hivm.multi_buffer = {{[2-9]}}
func.func @buffer_that_a_loop_loads_gets_copies(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %u = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
    hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  }
  return
}

// There is no next iteration to overlap with.
// CHECK-LABEL: @buffer_outside_of_a_loop_gets_none
// CHECK-NOT: multi_buffer
func.func @buffer_outside_of_a_loop_gets_none(%x: !gm, %y: !gm) {
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
  hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  return
}

// Each iteration needs what the last one left in it.
// CHECK-LABEL: @accumulator_gets_none
// CHECK-NOT: multi_buffer
func.func @accumulator_gets_none(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%sum : !ub)
  scf.for %i = %c0 to %n step %c1 {
    hivm.hir.vadd ins(%sum, %sum : !ub, !ub) outs(%sum : !ub)
    hivm.hir.store ins(%sum : !ub) outs(%y : !gm)
  }
  return
}

!large_gm = memref<32768xf32, #hivm.address_space<gm>>
!large = memref<32768xf32, #hivm.address_space<ub>>

// It takes two thirds of UB.
// CHECK-LABEL: @buffer_that_fits_only_once_gets_none
// CHECK-NOT: multi_buffer
func.func @buffer_that_fits_only_once_gets_none(%x: !large_gm, %y: !large_gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %u = memref.alloc() : !large
    hivm.hir.load ins(%x : !large_gm) outs(%u : !large)
    hivm.hir.vabs ins(%u : !large) outs(%u : !large)
    hivm.hir.store ins(%u : !large) outs(%y : !large_gm)
  }
  return
}

// Its flags were written for one copy.
// CHECK-LABEL: @kernel_with_flags_is_left_alone
// CHECK-NOT: multi_buffer
func.func @kernel_with_flags_is_left_alone(%x: !gm, %y: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %u = memref.alloc() : !ub
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
    hivm.hir.store ins(%u : !ub) outs(%y : !gm)
  }
  return
}
