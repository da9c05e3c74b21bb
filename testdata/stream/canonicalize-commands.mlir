// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

// CHECK-LABEL: @views_become_offsets
// CHECK-NOT: subview
// CHECK: stream.cmd.execute with(%arg0 as %[[ALL:[a-z0-9]+]]: !stream.resource<transient>{%arg1}) {
// CHECK-NEXT: stream.cmd.copy %[[ALL]][%c8], %[[ALL]][%c24], %c8
// CHECK-NEXT: } =>
util.func @views_become_offsets(%x: !stream.resource<transient>, %n: index) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %outer = stream.resource.subview %x[%c8] : !stream.resource<transient>{%n} -> !stream.resource<transient>{%c32}
  %c16 = arith.constant 16 : index
  %inner = stream.resource.subview %outer[%c8] : !stream.resource<transient>{%c32} -> !stream.resource<transient>{%c16}
  %t = stream.cmd.execute with(%outer as %a: !stream.resource<transient>{%c32}, %inner as %b: !stream.resource<transient>{%c16}) {
    stream.cmd.concurrent {
      stream.cmd.copy %a[%c0], %b[%c8], %c8 : !stream.resource<transient>{%c32} -> !stream.resource<transient>{%c16}
    }
  } => !stream.timepoint
  util.return %t : !stream.timepoint
}

// CHECK-LABEL: @nothing_but_the_wait_is_left
// CHECK-NEXT: util.return %arg0, %arg1
util.func @nothing_but_the_wait_is_left(%n: index, %ready: !stream.timepoint) -> (index, !stream.timepoint) {
  %p:2 = stream.resource.pack slices({[0, 0] = %n}) : index
  %x, %a = stream.resource.alloca uninitialized await(%ready) => !stream.resource<transient>{%p#0} => !stream.timepoint
  %e = stream.cmd.execute await(%a) => with(%x as %y: !stream.resource<transient>{%p#0}) {
  } => !stream.timepoint
  %f = stream.resource.dealloca await(%e) => %x : !stream.resource<transient>{%p#0} => !stream.timepoint
  util.return %p#0, %f : index, !stream.timepoint
}
