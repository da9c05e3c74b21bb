// RUN: pyrepro-opt --split-input-file --iree-stream-fuse-dispatch-bindings %s | FileCheck %s

!r = !stream.resource<transient>

// A device has few bindings, and an offset is cheaper.
// CHECK-LABEL: module @readers_of_one_resource_merge
// CHECK: func.func @f(%{{[^:]+}}: !stream.binding, %{{[^:]+}}: index, %{{[^:]+}}: index)
// CHECK: @main(%[[I:[^:]+]]: index, %[[J:[^:]+]]: index, %[[SIZE:[^:]+]]: index
// CHECK: @e::@f(%[[I]], %[[J]] : index, index) {
// CHECK-NEXT: ro %{{.+}}[%c0 for %[[SIZE]]]
// CHECK-NOT: ro %
module @readers_of_one_resource_merge {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%a: !stream.binding, %b: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%i: index, %j: index, %size: index, %n: index, %r: !r) {
    %0 = stream.cmd.execute with(%r as %x: !r{%size}) {
      stream.cmd.dispatch @e::@f {ro %x[%i for %n] : !r{%size}, ro %x[%j for %n] : !r{%size}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// A code generator takes a read-only binding to stay as it is.
// CHECK-LABEL: module @written_binding_stays_apart
// CHECK: stream.cmd.dispatch
// CHECK-NEXT: ro %
// CHECK-NEXT: wo %
module @written_binding_stays_apart {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%a: !stream.binding, %b: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%i: index, %j: index, %size: index, %n: index, %r: !r) {
    %0 = stream.cmd.execute with(%r as %x: !r{%size}) {
      stream.cmd.dispatch @e::@f {ro %x[%i for %n] : !r{%size}, wo %x[%j for %n] : !r{%size}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// The merged binding has the access of both.
// CHECK-LABEL: module @device_may_allow_a_written_binding_to_merge
// CHECK: stream.cmd.dispatch
// CHECK-NEXT: rw %
// CHECK-NOT: wo %
module @device_may_allow_a_written_binding_to_merge
    attributes {stream.resources = #stream.resource_config<{alias_mutable_bindings = true}>} {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%a: !stream.binding, %b: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%i: index, %j: index, %size: index, %n: index, %r: !r) {
    %0 = stream.cmd.execute with(%r as %x: !r{%size}) {
      stream.cmd.dispatch @e::@f {ro %x[%i for %n] : !r{%size}, wo %x[%j for %n] : !r{%size}}
    } => !stream.timepoint
    util.return
  }
}

// -----

!r = !stream.resource<transient>

// One kernel serves both dispatches.
// CHECK-LABEL: module @bindings_that_differ_at_one_dispatch_stay_apart
// CHECK: func.func @f(%{{[^:]+}}: !stream.binding, %{{[^:]+}}: !stream.binding
module @bindings_that_differ_at_one_dispatch_stay_apart {
  stream.executable private @e {
    stream.executable.export public @f
    builtin.module {
      func.func @f(%a: !stream.binding, %b: !stream.binding) {
        return
      }
    }
  }
  util.func @main(%i: index, %n: index, %r: !r, %s: !r) {
    %0 = stream.cmd.execute with(%r as %x: !r{%n}, %s as %y: !r{%n}) {
      stream.cmd.dispatch @e::@f {ro %x[%i for %n] : !r{%n}, ro %x[%i for %n] : !r{%n}}
      stream.cmd.dispatch @e::@f {ro %x[%i for %n] : !r{%n}, ro %y[%i for %n] : !r{%n}}
    } => !stream.timepoint
    util.return
  }
}
