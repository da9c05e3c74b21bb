// RUN: pyrepro-opt --split-input-file --canonicalize %s | FileCheck %s

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @constant_condition(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:      call @use(%[[ARG0]]) : (i32) -> ()
// CHECK-NEXT:      return %[[ARG0]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @constant_condition(%a: i32, %b: i32) -> (i32) {
  %true = arith.constant true
  %0 = scf.if %true -> i32 {
    func.call @use(%a) : (i32) -> ()
    scf.yield %a : i32
  } else {
    scf.yield %b : i32
  }
  return %0 : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @if_becomes_select(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1) -> i32 {
// CHECK-NEXT:      %[[SELECT:.+]] = arith.select %[[ARG2]], %[[ARG0]], %[[ARG1]] : i32
// CHECK-NEXT:      scf.if %[[ARG2]] {
// CHECK-NEXT:        func.call @use(%[[ARG0]]) : (i32) -> ()
// CHECK-NEXT:      }
// CHECK-NEXT:      return %[[SELECT]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @if_becomes_select(%a: i32, %b: i32, %p: i1) -> (i32) {
  %0:2 = scf.if %p -> (i32, i32) {
    func.call @use(%a) : (i32) -> ()
    scf.yield %a, %a : i32, i32
  } else {
    scf.yield %b, %b : i32, i32
  }
  return %0#1 : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @neighbouring_ifs_merge(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1) -> i32 {
// CHECK-NEXT:      %[[IF:.+]] = scf.if %[[ARG2]] -> (i32) {
// CHECK-NEXT:        %[[MULI:.+]] = arith.muli %[[ARG0]], %[[ARG0]] : i32
// CHECK-NEXT:        %[[ADDI:.+]] = arith.addi %[[MULI]], %[[ARG1]] : i32
// CHECK-NEXT:        scf.yield %[[ADDI]] : i32
// CHECK-NEXT:      } else {
// CHECK-NEXT:        func.call @use(%[[ARG1]]) : (i32) -> ()
// CHECK-NEXT:        scf.yield %[[ARG0]] : i32
// CHECK-NEXT:      }
// CHECK-NEXT:      return %[[IF]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @neighbouring_ifs_merge(%a: i32, %b: i32, %p: i1) -> (i32) {
  %true = arith.constant true
  %not = arith.xori %p, %true : i1
  %0 = scf.if %p -> i32 {
    %x = arith.muli %a, %a : i32
    scf.yield %x : i32
  } else {
    scf.yield %b : i32
  }
  %1 = scf.if %not -> i32 {
    func.call @use(%0) : (i32) -> ()
    scf.yield %a : i32
  } else {
    %x = arith.addi %0, %b : i32
    scf.yield %x : i32
  }
  return %1 : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @nested_ifs_merge(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i1, %[[ARG2:[^ ,]+]]: i1) {
// CHECK-NEXT:      %[[ANDI:.+]] = arith.andi %[[ARG1]], %[[ARG2]] : i1
// CHECK-NEXT:      scf.if %[[ANDI]] {
// CHECK-NEXT:        func.call @use(%[[ARG0]]) : (i32) -> ()
// CHECK-NEXT:      }
// CHECK-NEXT:      return
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @nested_ifs_merge(%a: i32, %p: i1, %q: i1) {
  scf.if %p {
    scf.if %q {
      func.call @use(%a) : (i32) -> ()
    }
  }
  return
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @condition_is_known_inside(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1) {
// CHECK-NEXT:      scf.if %[[ARG2]] {
// CHECK-NEXT:        func.call @use(%[[ARG0]]) : (i32) -> ()
// CHECK-NEXT:      }
// CHECK-NEXT:      return
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @condition_is_known_inside(%a: i32, %b: i32, %p: i1) {
  scf.if %p {
    %0 = arith.select %p, %a, %b : i32
    func.call @use(%0) : (i32) -> ()
  } else {
  }
  return
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @constant_switch(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:      return %[[ARG0]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @constant_switch(%a: i32, %b: i32) -> (i32) {
  %c2 = arith.constant 2 : index
  %0 = scf.index_switch %c2 -> i32
  case 2 {
    scf.yield %a : i32
  }
  default {
    scf.yield %b : i32
  }
  return %0 : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @no_trip_and_one_trip(
// CHECK-SAME:        %[[ARG0:.+]]: i32) -> (i32, i32) {
// CHECK-NEXT:      %[[C1_I32:.+]] = arith.constant 1 : i32
// CHECK-NEXT:      %[[ADDI:.+]] = arith.addi %[[ARG0]], %[[C1_I32]] : i32
// CHECK-NEXT:      return %[[ARG0]], %[[ADDI]] : i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @no_trip_and_one_trip(%a: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %0 = scf.for %i = %c4 to %c1 step %c4 iter_args(%x = %a) -> i32 : i32 {
    %y = arith.addi %x, %i : i32
    scf.yield %y : i32
  }
  %1 = scf.for %i = %c1 to %c4 step %c4 iter_args(%x = %a) -> i32 : i32 {
    %y = arith.addi %x, %i : i32
    scf.yield %y : i32
  }
  return %0, %1 : i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @needless_carried_values(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> (i32, i32, i32) {
// CHECK-NEXT:      %[[FOR:[^ ,]+]] = scf.for %[[ARG2:[^ ,]+]] = %[[ARG0]] to %[[ARG1]] step %[[ARG0]] iter_args(%[[ARG3:[^ ,]+]] = %[[ARG1]]) -> (i32)  : i32 {
// CHECK-NEXT:        %[[ADDI:.+]] = arith.addi %[[ARG3]], %[[ARG0]] : i32
// CHECK-NEXT:        scf.yield %[[ADDI]] : i32
// CHECK-NEXT:      }
// CHECK-NEXT:      return %[[ARG0]], %[[FOR]], %[[FOR]] : i32, i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @needless_carried_values(%a: i32, %b: i32) -> (i32, i32, i32) {
  %0:4 = scf.for %i = %a to %b step %a iter_args(%w = %a, %x = %b, %y = %b, %z = %a) -> (i32, i32, i32, i32) : i32 {
    %1 = arith.addi %x, %w : i32
    %2 = arith.muli %z, %y : i32
    scf.yield %w, %1, %1, %2 : i32, i32, i32, i32
  }
  return %0#0, %0#1, %0#2 : i32, i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @needless_while_values(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> (i32, i32) {
// CHECK-NEXT:      %[[WHILE:[^ ,]+]] = scf.while (%[[ARG2:[^ ,]+]] = %[[ARG0]]) : (i32) -> i32 {
// CHECK-NEXT:        %[[CMPI:.+]] = arith.cmpi slt, %[[ARG2]], %[[ARG1]] : i32
// CHECK-NEXT:        scf.condition(%[[CMPI]]) %[[ARG2]] : i32
// CHECK-NEXT:      } do {
// CHECK-NEXT:      ^[[BB0:[^ ,]+]](%[[ARG2_1:[^ ,]+]]: i32):
// CHECK-NEXT:        %[[ADDI:.+]] = arith.addi %[[ARG2_1]], %[[ARG2_1]] : i32
// CHECK-NEXT:        scf.yield %[[ADDI]] : i32
// CHECK-NEXT:      }
// CHECK-NEXT:      return %[[ARG1]], %[[WHILE]] : i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @needless_while_values(%a: i32, %b: i32) -> (i32, i32) {
  %0:3 = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32, i32) {
    %1 = arith.cmpi slt, %x, %y : i32
    scf.condition(%1) %x, %y, %x : i32, i32, i32
  } do {
  ^bb0(%x: i32, %y: i32, %z: i32):
    %1 = arith.addi %x, %z : i32
    scf.yield %1, %y : i32, i32
  }
  return %0#1, %0#2 : i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @forall_of_one_point() {
// CHECK-NEXT:      %[[C0_I32:.+]] = arith.constant 0 : i32
// CHECK-NEXT:      call @use(%[[C0_I32]]) : (i32) -> ()
// CHECK-NEXT:      return
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @forall_of_one_point() {
  scf.forall (%i) in (1) {
    %0 = arith.index_cast %i : index to i32
    func.call @use(%0) : (i32) -> ()
  }
  return
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @a_fold_inside_frees_a_carried_value(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:      return %[[ARG1]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @a_fold_inside_frees_a_carried_value(%a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %0 = scf.for %i = %a to %b step %a iter_args(%x = %b) -> i32 : i32 {
    %1 = arith.addi %x, %c0 : i32
    scf.yield %1 : i32
  }
  return %0 : i32
}
