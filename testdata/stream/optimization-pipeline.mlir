// RUN: pyrepro-opt --iree-stream-cleanup-pipeline %s | FileCheck %s --check-prefixes=CHECK,CLEAN
// RUN: pyrepro-opt --iree-stream-optimization-pipeline %s | FileCheck %s --check-prefixes=CHECK,READY

// A global that nothing stores becomes its value.
// CHECK-NOT: util.global
util.global private @scale = 3 : i32

// The kernel gets `%n` as two words. `%scale` is the same in every dispatch, so it moves inside.
// CLEAN: func.func @kernel(%{{.+}}: !stream.binding, %{{.+}}: i64, %{{.+}}: i32)
// READY: func.func @kernel(%{{[^:]+}}: !stream.binding {stream.alignment = 64 : index}, %{{[^:]+}}: i32, %{{[^:]+}}: i32)
// READY: arith.constant 3 : i32
stream.executable private @e {
  stream.executable.export public @kernel
  builtin.module {
    func.func @kernel(%out: !stream.binding, %n: i64, %scale: i32) {
      %0:2 = util.optimization_barrier %n, %scale : i64, i32
      return
    }
  }
}

// CHECK-LABEL: @main
// CLEAN:       stream.cmd.dispatch @e::@kernel(%arg1, %c3_i32 : i64, i32)
// READY:       stream.cmd.dispatch @e::@kernel(%{{[0-9]+}}, %{{[0-9]+}} : i32, i32)
util.func public @main(%buffer: !stream.resource<external>, %n: i64) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %scale = util.global.load @scale : i32
  %done = stream.cmd.execute with(%buffer as %out: !stream.resource<external>{%c64}) {
    stream.cmd.dispatch @e::@kernel(%n, %scale : i64, i32) {
      wo %out[%c0 for %c64] : !stream.resource<external>{%c64}
    }
  } => !stream.timepoint
  util.return %done : !stream.timepoint
}
