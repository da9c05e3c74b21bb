// RUN: pyrepro-opt --split-input-file --iree-stream-annotate-dispatch-assumptions --iree-stream-pack-dispatch-operands %s | FileCheck %s

!r = !stream.resource<transient>

stream.executable private @e {
  stream.executable.export public @f
  builtin.module {
    // CHECK: func.func @f(%[[H:[^:]+]]: i32, %[[LOW:[^:]+]]: i32, %[[HIGH:[^:]+]]: i32, %{{[^:]+}}: !stream.binding, %[[RE:[^:]+]]: i32, %[[IM:[^:]+]]: i32)
    // CHECK: %[[BITS:.+]] = arith.trunci %[[H]] : i32 to i16
    // CHECK-NEXT: arith.bitcast %[[BITS]] : i16 to f16
    // CHECK-NEXT: %[[L:.+]] = arith.extui %[[LOW]]
    // CHECK-NEXT: %[[U:.+]] = arith.extui %[[HIGH]]
    // CHECK: %[[SHIFTED:.+]] = arith.shli %[[U]], %c32_i64
    // CHECK-NEXT: %[[BOTH:.+]] = arith.ori %[[L]], %[[SHIFTED]]
    // CHECK-NEXT: %[[N:.+]] = arith.index_castui %[[BOTH]]
    // CHECK-NEXT: arith.bitcast %[[RE]] : i32 to f32
    // CHECK-NEXT: arith.bitcast %[[IM]] : i32 to f32
    // CHECK-NEXT: complex.create
    // CHECK-NEXT: util.assume.int %[[N]][<umin = 8, umax = 256, udiv = 4>, <umin = 512, umax = 512, udiv = 512>]
    func.func @f(%h: f16, %n: index, %x: !stream.binding, %z: complex<f32>) {
      %0:3 = util.optimization_barrier %h, %n, %z : f16, index, complex<f32>
      return
    }
  }
}

// CHECK-LABEL: @bounds_of_each_dispatch
// CHECK-COUNT-2: stream.cmd.dispatch @e::@f({{.+}} : i32, i32, i32, i32, i32)
util.func @bounds_of_each_dispatch(%r: !r, %h: f16, %z: complex<f32>, %position: index) {
  %c4 = arith.constant 4 : index
  %c512 = arith.constant 512 : index
  %next = arith.addi %position, %c4 : index
  %rows = util.assume.int %next<umin = 2, umax = 64> : index
  %n = arith.muli %rows, %c4 : index
  %0 = stream.cmd.execute with(%r as %x: !r{%c512}) {
    stream.cmd.dispatch @e::@f(%h, %n, %z : f16, index, complex<f32>) {rw %x[%c4 for %c4] : !r{%c512}}
    stream.cmd.dispatch @e::@f(%h, %c512, %z : f16, index, complex<f32>) {rw %x[%c4 for %c4] : !r{%c512}}
  } => !stream.timepoint
  util.return
}

// -----

!r = !stream.resource<transient>

// HAL's constants are words already.
// CHECK-LABEL: module @word_is_passed_as_it_is
// CHECK: func.func @f(%{{[^:]+}}: !stream.binding, %[[WORD:[^:]+]]: i32)
// CHECK-NEXT: util.optimization_barrier %[[WORD]]
module @word_is_passed_as_it_is {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %k: i32) {
        %0 = util.optimization_barrier %k : i32
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index, %k: i32) {
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%k : i32) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// The high word would always be zero.
// CHECK-LABEL: module @index_of_32_bits_takes_one_word
// CHECK: func.func @f(%{{[^:]+}}: !stream.binding, %{{[^:]+}}: i32)
// CHECK: stream.cmd.dispatch @e::@f(%{{[^,]+}} : i32)
module @index_of_32_bits_takes_one_word attributes {stream.resources = #stream.resource_config<{index_bits = 32}>} {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %k: index) {
        %0 = util.optimization_barrier %k : index
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index) {
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%n : index) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}
