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

// The bounds of one dispatch say nothing of another.
// CHECK-LABEL: module @each_dispatch_has_its_own_bounds
// CHECK: util.assume.int %{{.+}}[<umin = 2, umax = 64>, <>]
module @each_dispatch_has_its_own_bounds {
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
      stream.cmd.dispatch @e::@f(%any : index) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// The bounds are unsigned, so any of them would be false of a negative number.
// CHECK-LABEL: module @difference_that_may_be_negative_gets_no_bound
// CHECK-NOT: util.assume.int
module @difference_that_may_be_negative_gets_no_bound {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%b: !stream.binding, %shift: index) {
        %0 = util.optimization_barrier %shift : index
        return
      }
    }
  }
  util.func @main(%r: !r, %n: index, %m: index) {
    %shift = arith.subi %n, %m : index
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f(%shift : index) {rw %x[%n for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}
