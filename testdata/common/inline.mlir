// RUN: pyrepro-opt --inline %s | FileCheck %s
// RUN: pyrepro-opt --inline --run --function=calls_in_a_body_of_blocks_all_go --input=-3 %s | FileCheck %s --check-prefix=RESULT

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

// A function's body may have any number of blocks.
// CHECK-LABEL: func.func @calls_in_a_body_of_blocks_all_go
// CHECK-NOT: call
// RESULT: result[0]: i32=9
func.func @calls_in_a_body_of_blocks_all_go(%x: i32) -> i32 {
  %0 = call @square(%x) : (i32) -> i32
  %1 = call @clamped(%x) : (i32) -> i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}

// A branch of `scf.if` has just one block.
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

// Inlining it would never end.
// CHECK-LABEL: func.func @recursive_call_stays
// CHECK-NEXT: call @recursive_call_stays
func.func @recursive_call_stays() {
  call @recursive_call_stays() : () -> ()
  return
}
