// RUN: pyrepro-opt --split-input-file --convert-scf-to-cf %s | FileCheck %s

// What the regions yield becomes the arguments of blocks.
// CHECK:       module {
// CHECK-LABEL:   func.func @conditional_in_a_loop(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1) -> i32 {
// CHECK-NEXT:      cf.br ^[[BB1:.+]](%[[ARG0]], %[[ARG0]] : i32, i32)
// CHECK-NEXT:    ^[[BB1]](%[[V0:[^ ,]+]]: i32, %[[V1:[^ ,]+]]: i32):  // 2 preds: ^[[BB0:[^ ,]+]], ^[[BB6:[^ ,]+]]{{$}}
// CHECK-NEXT:      %[[CMPI:.+]] = arith.cmpi slt, %[[V0]], %[[ARG1]] : i32
// CHECK-NEXT:      cf.cond_br %[[CMPI]], ^[[BB2:[^ ,]+]], ^[[BB7:[^ ,]+]]{{$}}
// CHECK-NEXT:    ^[[BB2]]:  // pred: ^[[BB1]]{{$}}
// CHECK-NEXT:      cf.cond_br %[[ARG2]], ^[[BB3:[^ ,]+]], ^[[BB4:[^ ,]+]]{{$}}
// CHECK-NEXT:    ^[[BB3]]:  // pred: ^[[BB2]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB5:.+]](%[[V0]] : i32)
// CHECK-NEXT:    ^[[BB4]]:  // pred: ^[[BB2]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB5]](%[[V1]] : i32)
// CHECK-NEXT:    ^[[BB5]](%[[V3:.+]]: i32):  // 2 preds: ^[[BB3]], ^[[BB4]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB6]]{{$}}
// CHECK-NEXT:    ^[[BB6]]:  // pred: ^[[BB5]]{{$}}
// CHECK-NEXT:      %[[ADDI:.+]] = arith.addi %[[V0]], %[[ARG0]] overflow<nsw> : i32
// CHECK-NEXT:      cf.br ^[[BB1]](%[[ADDI]], %[[V3]] : i32, i32)
// CHECK-NEXT:    ^[[BB7]]:  // pred: ^[[BB1]]{{$}}
// CHECK-NEXT:      return %[[V1]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @conditional_in_a_loop(%a: i32, %b: i32, %p: i1) -> (i32) {
  %0 = scf.for %i = %a to %b step %a iter_args(%x = %a) -> i32 : i32 {
    %1 = scf.if %p -> i32 {
      scf.yield %i : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %1 : i32
  }
  return %0 : i32
}

// -----

// The test comes before the body, which may never run.
// CHECK:       module {
// CHECK-LABEL:   func.func @while_loop(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:      cf.br ^[[BB1:.+]](%[[ARG0]] : i32)
// CHECK-NEXT:    ^[[BB1]](%[[V0:[^ ,]+]]: i32):  // 2 preds: ^[[BB0:[^ ,]+]], ^[[BB2:[^ ,]+]]{{$}}
// CHECK-NEXT:      %[[CMPI:.+]] = arith.cmpi slt, %[[V0]], %[[ARG1]] : i32
// CHECK-NEXT:      cf.cond_br %[[CMPI]], ^[[BB2]](%[[V0]] : i32), ^[[BB3:.+]]{{$}}
// CHECK-NEXT:    ^[[BB2]](%[[V2:.+]]: i32):  // pred: ^[[BB1]]{{$}}
// CHECK-NEXT:      %[[ADDI:.+]] = arith.addi %[[V2]], %[[V2]] : i32
// CHECK-NEXT:      cf.br ^[[BB1]](%[[ADDI]] : i32)
// CHECK-NEXT:    ^[[BB3]]:  // pred: ^[[BB1]]{{$}}
// CHECK-NEXT:      return %[[V0]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @while_loop(%a: i32, %b: i32) -> (i32) {
  %0 = scf.while (%x = %a) : (i32) -> i32 {
    %1 = arith.cmpi slt, %x, %b : i32
    scf.condition(%1) %x : i32
  } do {
  ^bb0(%x: i32):
    %1 = arith.addi %x, %x : i32
    scf.yield %1 : i32
  }
  return %0 : i32
}

// -----

// `cf.switch` takes an integer, so the index is cast.
// CHECK:       module {
// CHECK-LABEL:   func.func @switch(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: index) -> i32 {
// CHECK-NEXT:      %[[INDEX_CAST:.+]] = arith.index_cast %[[ARG2]] : index to i64
// CHECK-NEXT:      cf.switch %[[INDEX_CAST]] : i64, [
// CHECK-NEXT:        default: ^[[BB2:.+]],
// CHECK-NEXT:        2: ^[[BB1:.+]]{{$}}
// CHECK-NEXT:      ]
// CHECK-NEXT:    ^[[BB1]]:  // pred: ^[[BB0:.+]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB3:.+]](%[[ARG0]] : i32)
// CHECK-NEXT:    ^[[BB2]]:  // pred: ^[[BB0]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB3]](%[[ARG1]] : i32)
// CHECK-NEXT:    ^[[BB3]](%[[V1:.+]]: i32):  // 2 preds: ^[[BB1]], ^[[BB2]]{{$}}
// CHECK-NEXT:      return %[[V1]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @switch(%a: i32, %b: i32, %n: index) -> (i32) {
  %0 = scf.index_switch %n -> i32
  case 2 {
    scf.yield %a : i32
  }
  default {
    scf.yield %b : i32
  }
  return %0 : i32
}

// -----

// A parallel loop becomes sequential, and carries its partial result.
// CHECK:       module {
// CHECK-LABEL:   func.func @reduction(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: index) -> i32 {
// CHECK-NEXT:      cf.br ^[[BB1:.+]](%[[ARG2]], %[[ARG0]] : index, i32)
// CHECK-NEXT:    ^[[BB1]](%[[V0:[^ ,]+]]: index, %[[V1:[^ ,]+]]: i32):  // 2 preds: ^[[BB0:[^ ,]+]], ^[[BB5:[^ ,]+]]{{$}}
// CHECK-NEXT:      %[[CMPI:.+]] = arith.cmpi slt, %[[V0]], %[[ARG2]] : index
// CHECK-NEXT:      cf.cond_br %[[CMPI]], ^[[BB2:[^ ,]+]], ^[[BB6:[^ ,]+]]{{$}}
// CHECK-NEXT:    ^[[BB2]]:  // pred: ^[[BB1]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB3:.+]](%[[ARG2]], %[[V1]] : index, i32)
// CHECK-NEXT:    ^[[BB3]](%[[V3:[^ ,]+]]: index, %[[V4:[^ ,]+]]: i32):  // 2 preds: ^[[BB2]], ^[[BB4:[^ ,]+]]{{$}}
// CHECK-NEXT:      %[[CMPI_1:.+]] = arith.cmpi slt, %[[V3]], %[[ARG2]] : index
// CHECK-NEXT:      cf.cond_br %[[CMPI_1]], ^[[BB4]], ^[[BB5]]{{$}}
// CHECK-NEXT:    ^[[BB4]]:  // pred: ^[[BB3]]{{$}}
// CHECK-NEXT:      %[[SUBI:.+]] = arith.subi %[[V4]], %[[ARG1]] : i32
// CHECK-NEXT:      %[[ADDI:.+]] = arith.addi %[[V3]], %[[ARG2]] overflow<nsw> : index
// CHECK-NEXT:      cf.br ^[[BB3]](%[[ADDI]], %[[SUBI]] : index, i32)
// CHECK-NEXT:    ^[[BB5]]:  // pred: ^[[BB3]]{{$}}
// CHECK-NEXT:      %[[ADDI_1:.+]] = arith.addi %[[V0]], %[[ARG2]] overflow<nsw> : index
// CHECK-NEXT:      cf.br ^[[BB1]](%[[ADDI_1]], %[[V4]] : index, i32)
// CHECK-NEXT:    ^[[BB6]]:  // pred: ^[[BB1]]{{$}}
// CHECK-NEXT:      return %[[V1]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @reduction(%a: i32, %b: i32, %n: index) -> (i32) {
  %0 = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%a) -> i32 {
    scf.reduce(%b : i32) {
    ^bb0(%x: i32, %y: i32):
      %1 = arith.subi %x, %y : i32
      scf.reduce.return %1 : i32
    }
  }
  return %0 : i32
}
