// RUN: pyrepro-opt --split-input-file --canonicalize %s | FileCheck %s

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @constant_branch(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:      call @use(%[[ARG0]]) : (i32) -> ()
// CHECK-NEXT:      return %[[ARG0]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @constant_branch(%a: i32, %b: i32) -> (i32) {
  %true = arith.constant true
  cf.assert %true, "never"
  cf.cond_br %true, ^yes(%a : i32), ^no
^yes(%x: i32):
  func.call @use(%x) : (i32) -> ()
  cf.br ^end(%x : i32)
^no:
  func.call @use(%b) : (i32) -> ()
  cf.br ^end(%b : i32)
^end(%y: i32):
  return %y : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @empty_diamond_is_a_select(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1) -> i32 {
// CHECK-NEXT:      %[[SELECT:.+]] = arith.select %[[ARG2]], %[[ARG0]], %[[ARG1]] : i32
// CHECK-NEXT:      return %[[SELECT]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @empty_diamond_is_a_select(%a: i32, %b: i32, %p: i1) -> (i32) {
  cf.cond_br %p, ^yes, ^no
^yes:
  cf.br ^end(%a : i32)
^no:
  cf.br ^end(%b : i32)
^end(%y: i32):
  return %y : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func private @use(i32)
// CHECK-LABEL:   func.func @repeated_test(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1) {
// CHECK-NEXT:      cf.cond_br %[[ARG2]], ^[[BB1:[^ ,]+]], ^[[BB2:[^ ,]+]]{{$}}
// CHECK-NEXT:    ^[[BB1]]:  // pred: ^[[BB0:.+]]{{$}}
// CHECK-NEXT:      call @use(%[[ARG0]]) : (i32) -> ()
// CHECK-NEXT:      call @use(%[[ARG1]]) : (i32) -> ()
// CHECK-NEXT:      cf.br ^[[BB2]]{{$}}
// CHECK-NEXT:    ^[[BB2]]:  // 2 preds: ^[[BB0]], ^[[BB1]]{{$}}
// CHECK-NEXT:      return
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func private @use(i32)
func.func @repeated_test(%a: i32, %b: i32, %p: i1) {
  cf.cond_br %p, ^yes, ^end
^yes:
  func.call @use(%a) : (i32) -> ()
  cf.cond_br %p, ^again, ^end
^again:
  func.call @use(%b) : (i32) -> ()
  cf.br ^end
^end:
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
  %c2 = arith.constant 2 : i32
  cf.switch %c2 : i32, [default: ^other, 2: ^two(%a : i32)]
^other:
  return %b : i32
^two(%x: i32):
  return %x : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @endless_jumps_stay() {
// CHECK-NEXT:      cf.br ^[[BB1:.+]]{{$}}
// CHECK-NEXT:    ^[[BB1]]:  // 2 preds: ^[[BB0:.+]], ^[[BB1]]{{$}}
// CHECK-NEXT:      cf.br ^[[BB1]]{{$}}
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @endless_jumps_stay() {
  cf.br ^one
^one:
  cf.br ^two
^two:
  cf.br ^one
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @blocks_that_become_empty_go(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i1) {
// CHECK-NEXT:      return
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @blocks_that_become_empty_go(%a: i32, %p: i1) {
  cf.cond_br %p, ^dead(%a : i32), ^end
^dead(%x: i32):
  %0 = arith.muli %x, %x : i32
  cf.br ^end
^end:
  return
}
