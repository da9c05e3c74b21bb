// RUN: pyrepro-opt --split-input-file --iree-stream-annotate-dispatch-assumptions %s | FileCheck %s

!r = !stream.resource<transient>

// The kernel cannot see the host's arithmetic.
// CHECK-LABEL: module @bounds_and_divisor_reach_the_kernel
// CHECK: %[[KNOWN:.+]] = util.assume.int %{{.+}}<umin = 8, umax = 256, udiv = 4>
// CHECK-NEXT: util.optimization_barrier %[[KNOWN]]
module @bounds_and_divisor_reach_the_kernel {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %size: index) {
        %0 = util.optimization_barrier %size : index
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index, %any: index) {
    %c4 = arith.constant 4 : index
    %rows = util.assume.int %any<umin = 2, umax = 64> : index
    %size = arith.muli %rows, %c4 : index
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%size : index) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// An assumption must hold at every dispatch.
// CHECK-LABEL: module @one_unknown_dispatch_leaves_no_bound
// CHECK-NOT: umax = 64
// CHECK: util.func public @main
module @one_unknown_dispatch_leaves_no_bound {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %size: index) {
        %0 = util.optimization_barrier %size : index
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index, %any: index) {
    %rows = util.assume.int %any<umin = 2, umax = 64> : index
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%rows : index) {rw %x[%n for %n] : !r{%n}}
      stream.cmd.dispatch @e::@f(%n : index) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}
