// RUN: pyrepro-opt --inline %s | FileCheck %s
// RUN: pyrepro-opt --inline --run --function=main --input=-3 %s | FileCheck %s --check-prefix=RESULT

// CHECK-NOT: @square
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}

// CHECK: func.func private @clamped
func.func private @clamped(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %negative = arith.cmpi slt, %x, %zero : i32
  cf.cond_br %negative, ^low, ^high
^low:
  return %zero : i32
^high:
  %0 = call @square(%x) : (i32) -> i32
  return %0 : i32
}

// CHECK-LABEL: func.func @main
// CHECK-NOT: call
// RESULT: result[0]: i32=9
func.func @main(%x: i32) -> i32 {
  %0 = call @square(%x) : (i32) -> i32
  %1 = call @clamped(%x) : (i32) -> i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}

// CHECK-LABEL: func.func @blocks_do_not_fit_in_a_region
// CHECK: func.call @clamped
func.func @blocks_do_not_fit_in_a_region(%c: i1, %x: i32) -> i32 {
  %0 = scf.if %c -> i32 {
    %1 = func.call @clamped(%x) : (i32) -> i32
    scf.yield %1 : i32
  } else {
    scf.yield %x : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @recursive
// CHECK-NEXT: call @recursive
func.func @recursive() {
  call @recursive() : () -> ()
  return
}
