// RUN: pyrepro-opt --hivm-enable-multi-buffer --split-input-file --verify-diagnostics %s | FileCheck %s

!gm = memref<8xf32, #hivm.address_space<gm>>
!ub = memref<8xf32, #hivm.address_space<ub>>

// If it began anew with the inner loop, one copy could be used twice running.
// CHECK: #[[TURN:.+]] = affine_map<()[s0, s1, s2] -> ((s0 * s1 + s2) mod 2)>
// CHECK-LABEL: @the_count_runs_on_through_the_nest
// CHECK:     %[[FIRST:.+]] = hivm.hir.pointer_cast(%c0_i64)
// CHECK:     %[[SECOND:.+]] = hivm.hir.pointer_cast(%c32_i64)
// CHECK:     affine.apply #[[TURN]]
// CHECK:     %[[DUE:.+]] = arith.select %{{.+}}, %[[SECOND]], %[[FIRST]]
// CHECK-NOT: annotation.mark
// CHECK:     outs(%[[DUE]] :
func.func @the_count_runs_on_through_the_nest(%x: !gm, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a0 = arith.constant 0 : i64
  %a32 = arith.constant 32 : i64
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %u = hivm.hir.pointer_cast(%a0, %a32) : !ub
      annotation.mark %u {hivm.multi_buffer = 2 : i32} : !ub
      hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    }
  }
  return
}

// -----

// It has no induction variable to count by.
// CHECK-LABEL: @a_while_gets_a_counter
// CHECK:     %[[CELL:.+]] = memref.alloca() {hivm.multi_buffer_counter_for = 0 : i64}
// CHECK:     } do {
// CHECK:       %[[COUNT:.+]] = memref.load %[[CELL]]
// CHECK:       arith.select
// CHECK:       %[[NEXT:.+]] = arith.addi %[[COUNT]]
// CHECK-NEXT:  memref.store %[[NEXT]], %[[CELL]]
func.func @a_while_gets_a_counter(%p: i1, %a: i64, %b: i64) {
  scf.while : () -> () {
    scf.condition(%p)
  } do {
    %u = hivm.hir.pointer_cast(%a, %b) : memref<8xf32, #hivm.address_space<ub>>
    scf.yield
  }
  return
}

// -----

func.func @nothing_counts_a_condition(%p: i1, %a: i64, %b: i64) {
  scf.while : () -> () {
    // expected-error @+1 {{can take turns only in the bodies of 'scf.for' and 'scf.while' loops}}
    %u = hivm.hir.pointer_cast(%a, %b) : memref<8xf32, #hivm.address_space<ub>>
    scf.condition(%p)
  } do {
    scf.yield
  }
  return
}

// -----

// There is nothing to choose from.
// CHECK-LABEL: @one_address_takes_no_turns
// CHECK-NOT: arith.select
func.func @one_address_takes_no_turns(%a: i64, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %u = hivm.hir.pointer_cast(%a) : memref<8xf32, #hivm.address_space<ub>>
  }
  return
}
