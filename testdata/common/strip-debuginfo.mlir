// RUN: pyrepro-opt --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=KEPT
// RUN: pyrepro-opt --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s

// Arguments have locations too, and reading alone keeps them all.
// CHECK-LABEL: @every_location_becomes_unknown
// KEPT: @every_location_becomes_unknown(%arg0: i32 loc("model.py":1:7))
// KEPT-NEXT: return %arg0 : i32 loc("model.py":2:5)
// CHECK-SAME: (%arg0: i32 loc(unknown))
// CHECK-NEXT: return %arg0 : i32 loc(unknown)
func.func @every_location_becomes_unknown(%x: i32 loc("model.py":1:7)) -> i32 {
  return %x : i32 loc("model.py":2:5)
}
