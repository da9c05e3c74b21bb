// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

// At the top, one constant serves every block and region of the function.
// CHECK-LABEL: @constants_rise_and_merge
// CHECK-NEXT: %[[SEVEN:.+]] = arith.constant 7
// CHECK-NOT: arith.constant
// CHECK: memref.store %[[SEVEN]]
// CHECK-NOT: arith.constant
// CHECK: return %[[SEVEN]]
func.func @constants_rise_and_merge(%c: i1, %m: memref<i32>) -> i32 {
  scf.if %c {
    %0 = arith.constant 7 : i32
    memref.store %0, %m[] : memref<i32>
  }
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %1 = arith.addi %three, %four : i32
  return %1 : i32
}

// The argument only feeds itself, and no branch reaches the third block. An assertion has an effect.
// CHECK-LABEL: @what_nothing_needs_goes
// CHECK-NEXT: cf.br ^bb1
// CHECK-NEXT: ^bb1:
// CHECK-NEXT: cf.assert
// CHECK-NEXT: cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NOT: ^bb3
func.func @what_nothing_needs_goes(%c: i1, %a: i32) {
  %square = arith.muli %a, %a : i32
  cf.br ^loop(%square : i32)
^loop(%carried: i32):
  cf.assert %c, "stays"
  cf.cond_br %c, ^loop(%carried : i32), ^end
^unreachable:
  cf.br ^end
^end:
  return
}
