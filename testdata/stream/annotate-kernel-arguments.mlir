// RUN: pyrepro-opt --split-input-file --annotate-kernel-arguments %s | FileCheck %s

!r = !stream.resource<external>

// A code generator may keep what it has read from an invariant argument.
// CHECK-LABEL: module @input_is_invariant_and_output_is_written
// CHECK: func.func @f(
// CHECK-SAME: pyrepro.aliased = false, pyrepro.invariant = true, pyrepro.slice_index = 0 : index, pyrepro.written = false
// CHECK-SAME: pyrepro.aliased = false, pyrepro.invariant = false, pyrepro.slice_index = 1 : index, pyrepro.written = true
module @input_is_invariant_and_output_is_written {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%in: !stream.binding, %out: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%r: !r) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %n = arith.constant 128 : index
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f {ro %x[%c0 for %c64] : !r{%n}, wo %x[%c64 for %c64] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<external>

// Its bytes change, although through another binding.
// CHECK-LABEL: module @input_in_place_is_written
// CHECK: func.func @f(
// CHECK-SAME: pyrepro.invariant = false, pyrepro.slice_index = 0 : index, pyrepro.written = true
// CHECK-SAME: pyrepro.invariant = false, pyrepro.slice_index = 0 : index, pyrepro.written = true
module @input_in_place_is_written {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%in: !stream.binding, %out: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%r: !r) {
    %c0 = arith.constant 0 : index
    %n = arith.constant 128 : index
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f {ro %x[%c0 for %n] : !r{%n}, wo %x[%c0 for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<external>

// One kernel serves both dispatches.
// CHECK-LABEL: module @alignment_is_the_least_of_all_dispatches
// CHECK: func.func @f({{.+}} stream.alignment = 16 : index
module @alignment_is_the_least_of_all_dispatches {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%in: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%r: !r) {
    %c48 = arith.constant 48 : index
    %c64 = arith.constant 64 : index
    %n = arith.constant 128 : index
    %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.dispatch @e::@f {ro %x[%c64 for %c64] : !r{%n}}
      stream.cmd.dispatch @e::@f {ro %x[%c48 for %c64] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}
