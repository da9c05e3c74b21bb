// RUN: pyrepro-opt --split-input-file --inline %s | FileCheck %s

// The body is canonicalized with the caller's arguments.
// CHECK-LABEL: module @constant_argument_is_folded
// CHECK-NEXT: func.func @main
// CHECK-NEXT: arith.constant 9 : i32
// CHECK-NEXT: return
module @constant_argument_is_folded {
  func.func private @square(%x: i32) -> i32 {
    %0 = arith.muli %x, %x : i32
    return %0 : i32
  }
  func.func @main() -> i32 {
    %three = arith.constant 3 : i32
    %0 = call @square(%three) : (i32) -> i32
    return %0 : i32
  }
}

// -----

// Another module may call it.
// CHECK-LABEL: module @public_callee_is_inlined_and_stays
// CHECK: func.func @same
// CHECK-NOT: call
module @public_callee_is_inlined_and_stays {
  func.func @same(%x: i32) -> i32 {
    return %x : i32
  }
  func.func @main(%x: i32) -> i32 {
    %0 = call @same(%x) : (i32) -> i32
    return %0 : i32
  }
}

// -----

// Its body is in another module.
// CHECK-LABEL: module @call_of_a_declaration_stays
// CHECK: call @outside
module @call_of_a_declaration_stays {
  func.func private @outside()
  func.func @main() {
    call @outside() : () -> ()
    return
  }
}
