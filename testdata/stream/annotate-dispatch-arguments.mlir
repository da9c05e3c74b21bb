// RUN: pyrepro-opt --iree-stream-annotate-dispatch-arguments %s | FileCheck %s

!r = !stream.resource<transient>

// CHECK-LABEL: func.func @through_a_choice
// CHECK-SAME: %arg0: index {stream.alignment = 8 : index, stream.values = [24 : index, 96 : index]}
// CHECK-SAME: %arg1: index,
// CHECK-SAME: %arg2: !stream.binding {stream.alignment = 32 : index}
stream.executable private @through_a_choice {
  stream.executable.export public @through_a_choice
  builtin.module {
    func.func @through_a_choice(%n: index, %unknown: index, %b: !stream.binding) {
      return
    }
  }
}

// CHECK-LABEL: func.func @view_from_a_caller
// CHECK-SAME: !stream.binding {stream.alignment = 8 : index}
stream.executable private @view_from_a_caller {
  stream.executable.export public @view_from_a_caller
  builtin.module {
    func.func @view_from_a_caller(%b: !stream.binding) {
      return
    }
  }
}

util.func @main(%r: !r, %size: index, %which: i1) {
  %c24 = arith.constant 24 : index
  %c96 = arith.constant 96 : index
  %n = arith.select %which, %c24, %c96 : index
  %0 = stream.cmd.execute with(%r as %x: !r{%size}) {
    stream.cmd.dispatch @through_a_choice::@through_a_choice(%n, %size : index, index) {
      rw %x[%c96 for %c24] : !r{%size}
    }
  } => !stream.timepoint
  %view = stream.resource.subview %r[%c24] : !r{%size} -> !r{%c96}
  util.call @callee(%view, %c96) : (!r, index) -> ()
  util.return
}

util.func private @callee(%r: !r, %size: index) {
  %c0 = arith.constant 0 : index
  %0 = stream.cmd.execute with(%r as %x: !r{%size}) {
    stream.cmd.dispatch @view_from_a_caller::@view_from_a_caller {
      rw %x[%c0 for %size] : !r{%size}
    }
  } => !stream.timepoint
  util.return
}
