// RUN: pyrepro-opt --iree-stream-specialize-dispatches %s | FileCheck %s

!r = !stream.resource<transient>

// CHECK-LABEL: func.func @constants_become_tables
// CHECK-SAME: (%[[VARYING:[^:]+]]: index, %{{[^:]+}}: !stream.binding, %[[ROW:[^:]+]]: index)
// CHECK-NEXT: %[[NARROW:.+]] = arith.constant dense<{{.}}[3], [5]]> : tensor<2x1xi32>
// CHECK-NEXT: %[[WIDE:.+]] = arith.constant dense<{{.}}[5], [8589934592]]> : tensor<2x1xi64>
// CHECK: tensor.extract %[[NARROW]][%[[ROW]], %c0]
// CHECK: tensor.extract %[[WIDE]][%[[ROW]], %c0]
stream.executable private @constants_become_tables {
  stream.executable.export public @constants_become_tables
  builtin.module {
    func.func @constants_become_tables(%small: index, %varying: index, %large: index, %b: !stream.binding) {
      %0:3 = util.optimization_barrier %small, %varying, %large : index, index, index
      return
    }
  }
}

// CHECK-LABEL: @each_dispatch_passes_its_row
// CHECK: stream.cmd.dispatch {{.+}}(%c3, %c0 : index, index)
// CHECK: stream.cmd.dispatch {{.+}}(%arg1, %c1 : index, index)
util.func @each_dispatch_passes_its_row(%r: !r, %n: index) {
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %huge = arith.constant 8589934592 : index
  %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @constants_become_tables::@constants_become_tables(%c3, %c3, %c5 : index, index, index) {
      rw %x[%c3 for %c5] : !r{%n}
    }
    stream.cmd.dispatch @constants_become_tables::@constants_become_tables(%c5, %n, %huge : index, index, index) {
      rw %x[%c3 for %c5] : !r{%n}
    }
  } => !stream.timepoint
  util.return
}
