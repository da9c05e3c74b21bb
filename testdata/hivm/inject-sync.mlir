// RUN: pyrepro-opt --split-input-file --hivm-inject-sync %s | FileCheck %s
// RUN: pyrepro-opt --split-input-file --hivm-graph-sync-solver --hivm-inject-sync %s | FileCheck %s

!gm = memref<8xf32, #hivm.address_space<gm>>
!ub = memref<8xf32, #hivm.address_space<ub>>
!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!matrix = memref<16x16xf16, #hivm.address_space<gm>>

// All that stands between a set and its wait can overlap.
// CHECK-LABEL: @set_early_wait_late
// CHECK:      hivm.hir.load
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: hivm.hir.load
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: hivm.hir.vabs
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID1>]
// CHECK-NEXT: pipe_barrier[<PIPE_V>]
// CHECK-NEXT: hivm.hir.vadd
// CHECK-NEXT: pipe_barrier[<PIPE_ALL>]
// CHECK-NEXT: return
func.func @set_early_wait_late(%x: !gm) attributes {hacc.entry} {
  %a0 = arith.constant 0 : i64
  %a32 = arith.constant 32 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  %v = hivm.hir.pointer_cast(%a32) : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.load ins(%x : !gm) outs(%v : !ub)
  hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
  hivm.hir.vadd ins(%u, %v : !ub, !ub) outs(%v : !ub)
  return
}

// The flag that leaves MTE2 and the one that returns also order one load after the other.
// CHECK-LABEL: @carried_flag
// CHECK:      set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: scf.for
// CHECK-NEXT:   wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:   hivm.hir.load
// CHECK-NEXT:   set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:   wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:   hivm.hir.vabs
// CHECK-NEXT:   set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: }
// CHECK-NEXT: wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT: return
func.func @carried_flag(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a0 = arith.constant 0 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  scf.for %i = %c0 to %n step %c1 {
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
  }
  return
}

// The wait must find the flag set on either path.
// CHECK-LABEL: @set_inside_a_branch
// CHECK:      scf.if
// CHECK-NEXT:   hivm.hir.load
// CHECK-NEXT:   set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:   hivm.hir.load
// CHECK-NEXT: } else {
// CHECK-NEXT:   set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: }
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
func.func @set_inside_a_branch(%x: !gm, %p: i1) {
  %a0 = arith.constant 0 : i64
  %a32 = arith.constant 32 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  %v = hivm.hir.pointer_cast(%a32) : !ub
  scf.if %p {
    hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    hivm.hir.load ins(%x : !gm) outs(%v : !ub)
  }
  hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
  return
}

// The vector op needs the load of the iteration before, not the one beside it.
// CHECK-LABEL: @prefetch
// CHECK:      scf.for
// CHECK-NEXT:   set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:   wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:   hivm.hir.load
// CHECK-NEXT:   wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT:   hivm.hir.vabs
func.func @prefetch(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a0 = arith.constant 0 : i64
  %a32 = arith.constant 32 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  %v = hivm.hir.pointer_cast(%a32) : !ub
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %u, %next = %v) -> (!ub, !ub) {
    hivm.hir.load ins(%x : !gm) outs(%next : !ub)
    hivm.hir.vabs ins(%now : !ub) outs(%now : !ub)
    scf.yield %next, %now : !ub, !ub
  }
  return
}

// Both operands are one buffer: it is waited for before the first read, and freed after the second.
// CHECK-LABEL: @flags_inside_a_matmul
// CHECK-DAG:  %[[NONE:.+]] = arith.constant -1 : i64
// CHECK:      set_flag[<PIPE_M>, <PIPE_MTE1>, <EVENT_ID1>]
// CHECK:      scf.for
// CHECK-NEXT:   wait_flag[<PIPE_MTE1>, <PIPE_MTE2>, <EVENT_ID0>]
// CHECK-NEXT:   hivm.hir.nd2nz
// CHECK-NEXT:   set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
// CHECK-NOT:    _flag
// CHECK:        sync_related_args(%[[ID:c0_i64[_0-9]*]], %[[NONE]], %[[NONE]], %[[ID]], %{{[0-9]+}}, %[[ID]], %c1_i64 :
// CHECK-NEXT: }
func.func @flags_inside_a_matmul(%x: !matrix, %n: index, %p: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %a0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a0) : !l1
  %c = hivm.hir.pointer_cast(%a0) : !l0c
  scf.for %i = %c0 to %n step %c1 {
    hivm.hir.nd2nz {dst_continuous} ins(%x : !matrix) outs(%a : !l1)
    hivm.hir.mmadL1 ins(%a, %a, %p, %c16, %c16, %c16 : !l1, !l1, i1, index, index, index) outs(%c : !l0c)
  }
  return
}

// The macro waits for one flag itself, and is given its id.
// CHECK-LABEL: @macro_with_a_slot
// CHECK:      hivm.hir.store
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: wait_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT_ID0>]
// CHECK-NEXT: custom_macro {{.*}} sync_related_args(%c0_i64
func.func @macro_with_a_slot(%x: !gm, %y: !gm) {
  %a0 = arith.constant 0 : i64
  %a32 = arith.constant 32 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  %t = hivm.hir.pointer_cast(%a32) : !ub
  hivm.hir.store ins(%t : !ub) outs(%y : !gm)
  hivm.hir.custom_macro {
    hivm.tcore_type = #hivm.tcore_type<VECTOR>, symbol = "f",
    hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>,
    sync_event_slots = [#hivm.sync_event_slot<#hivm.pipe<PIPE_MTE2>, #hivm.pipe<PIPE_V>, wait>]
  } "f" ins(%x : !gm) outs(%u : !ub) tmps(%t : !ub)
  return
}

// The host has no pipes.
// CHECK-LABEL: @host_function_is_left_alone
// CHECK-NEXT: memref.copy
// CHECK-NEXT: return
func.func @host_function_is_left_alone(%x: !gm, %y: !gm) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<HOST>} {
  memref.copy %x, %y : !gm to !gm
  return
}

// -----

!gm = memref<8xf32, #hivm.address_space<gm>>
!ub = memref<8xf32, #hivm.address_space<ub>>

// Addresses decide, and these do not meet.
// CHECK-LABEL: @pipes_on_other_bytes_need_no_flag
// CHECK-NOT: _flag
func.func @pipes_on_other_bytes_need_no_flag(%x: !gm) {
  %a0 = arith.constant 0 : i64
  %a32 = arith.constant 32 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  %v = hivm.hir.pointer_cast(%a32) : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.vabs ins(%v : !ub) outs(%v : !ub)
  return
}

// Addresses decide, not names.
// CHECK-LABEL: @two_buffers_at_one_address_need_a_flag
// CHECK: hivm.hir.load
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>,
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>,
// CHECK-NEXT: hivm.hir.vabs
func.func @two_buffers_at_one_address_need_a_flag(%x: !gm) {
  %a0 = arith.constant 0 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  %v = hivm.hir.pointer_cast(%a0) : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.vabs ins(%v : !ub) outs(%v : !ub)
  return
}

// It already orders the two pipes.
// CHECK-LABEL: @barrier_that_is_there_is_enough
// CHECK-NOT: _flag
// CHECK: pipe_barrier[<PIPE_ALL>]
// CHECK-NOT: _flag
func.func @barrier_that_is_there_is_enough(%x: !gm) {
  %a0 = arith.constant 0 : i64
  %u = hivm.hir.pointer_cast(%a0) : !ub
  hivm.hir.load ins(%x : !gm) outs(%u : !ub)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.vabs ins(%u : !ub) outs(%u : !ub)
  return
}
