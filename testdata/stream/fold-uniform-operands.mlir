// RUN: pyrepro-opt --split-input-file --iree-stream-fold-uniform-operands %s | FileCheck %s

!r = !stream.resource<transient>

// A kernel is compiled better for a constant than for an operand.
// CHECK-LABEL: module @same_constant_moves_into_the_kernel
// CHECK: func.func @f(%{{[^:]+}}: !stream.binding)
// CHECK: %[[SEVEN:.+]] = arith.constant 7 : i32
// CHECK: util.optimization_barrier %[[SEVEN]]
// CHECK-COUNT-2: stream.cmd.dispatch @e::@f {
module @same_constant_moves_into_the_kernel {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %k: i32) {
        %0 = util.optimization_barrier %k : i32
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index) {
    %seven = arith.constant 7 : i32
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%seven : i32) {rw %x[%n for %n] : !r{%n}}
      stream.cmd.dispatch @e::@f(%seven : i32) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// One kernel serves both dispatches.
// CHECK-LABEL: module @constants_that_differ_stay_operands
// CHECK: @e::@f(%c7_i32 : i32)
// CHECK: @e::@f(%c8_i32 : i32)
module @constants_that_differ_stay_operands {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %k: i32) {
        %0 = util.optimization_barrier %k : i32
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index) {
    %seven = arith.constant 7 : i32
    %eight = arith.constant 8 : i32
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%seven : i32) {rw %x[%n for %n] : !r{%n}}
      stream.cmd.dispatch @e::@f(%eight : i32) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// The second operand repeats the first at each dispatch, and the third only at one.
// CHECK-LABEL: module @only_operands_that_are_always_equal_merge
// CHECK: func.func @f(%{{[^:]+}}: !stream.binding, %[[A:[^:]+]]: i32, %[[C:[^:]+]]: i32)
// CHECK: util.optimization_barrier %[[A]], %[[A]], %[[C]]
// CHECK: @main(%[[U:[^:]+]]: i32, %[[V:[^:]+]]: i32
// CHECK: @e::@f(%[[U]], %[[U]] : i32, i32)
// CHECK: @e::@f(%[[V]], %[[U]] : i32, i32)
module @only_operands_that_are_always_equal_merge {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%binding: !stream.binding, %a: i32, %b: i32, %c: i32) {
        %0:3 = util.optimization_barrier %a, %b, %c : i32, i32, i32
        return
      }
    }
  }
  util.func @main(%u: i32, %v: i32, %r: !r, %n: index) {
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%u, %u, %u : i32, i32, i32) {rw %x[%n for %n] : !r{%n}}
      stream.cmd.dispatch @e::@f(%v, %v, %u : i32, i32, i32) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}
