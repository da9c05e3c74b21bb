// RUN: pyrepro-opt --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=KEPT
// RUN: pyrepro-opt --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s

// KEPT: @f(%arg0: i32 loc("model.py":1:7))
// KEPT-NEXT: return %arg0 : i32 loc("model.py":2:5)
// CHECK: @f(%arg0: i32 loc(unknown))
// CHECK-NEXT: return %arg0 : i32 loc(unknown)
func.func @f(%x: i32 loc("model.py":1:7)) -> i32 {
  return %x : i32 loc("model.py":2:5)
}
