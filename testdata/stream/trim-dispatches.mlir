// RUN: pyrepro-opt --iree-stream-fuse-dispatch-bindings --iree-stream-fold-uniform-operands %s | FileCheck %s

!memory = !stream.resource<transient>

// The two that are read merge. The offset of the second varies, and the others move inside.
// CHECK-LABEL: func.func @add
// CHECK-SAME: (%[[IN:[^:]+]]: !stream.binding, %[[OUT:[^:]+]]: !stream.binding, %[[AT:[^:]+]]: index)
// CHECK-DAG: %[[C64:.+]] = arith.constant 64
// CHECK-DAG: %[[C128:.+]] = arith.constant 128
// CHECK: subspan %[[IN]][%[[C64]]]
// CHECK: subspan %[[IN]][%[[AT]]]
// CHECK: subspan %[[OUT]][%[[C128]]]
stream.executable private @kernels {
  stream.executable.export public @add
  builtin.module {
    func.func @add(%a: !stream.binding, %b: !stream.binding, %sum: !stream.binding) {
      %c0 = arith.constant 0 : index
      %0 = stream.binding.subspan %a[%c0] : !stream.binding -> memref<16xf32>
      %1 = stream.binding.subspan %b[%c0] : !stream.binding -> memref<16xf32>
      %2 = stream.binding.subspan %sum[%c0] : !stream.binding -> memref<16xf32>
      return
    }
  }
}

// CHECK-LABEL: @main
// CHECK-SAME: (%[[SIZE:[^:]+]]: index, %[[OFFSET:[^:]+]]: index
// CHECK: @kernels::@add(%[[OFFSET]] : index) {
// CHECK-NEXT: ro %{{.+}}[%c0 for %[[SIZE]]]
// CHECK-NEXT: wo %{{.+}}[%c0 for %[[SIZE]]]
// CHECK-NEXT: {{^ *[}]$}}
util.func public @main(%n: index, %offset: index, %memory: !memory) {
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %done = stream.cmd.execute with(%memory as %all: !memory{%n}) {
    stream.cmd.dispatch @kernels::@add {
      ro %all[%c64 for %c64] : !memory{%n},
      ro %all[%offset for %c64] : !memory{%n},
      wo %all[%c128 for %c64] : !memory{%n}
    }
  } => !stream.timepoint
  util.return
}
