// RUN: pyrepro-opt --split-input-file --iree-stream-propagate-timepoints --canonicalize %s | FileCheck %s

!r = !stream.resource<variable>

// CHECK: util.global private mutable @state__timepoint = #stream.timepoint<immediate>
util.global private mutable @state : !r

// A private function takes and returns the timepoint beside its resource.
// CHECK-LABEL: @step
// CHECK-SAME: %[[X:[a-z0-9]+]]: !stream.resource<variable>, %[[READY:[a-z0-9]+]]: !stream.timepoint)
// CHECK-SAME: -> (%[[X]], !stream.timepoint)
// CHECK: %[[Y:.+]], %[[DONE:.+]] = stream.async.execute await(%[[READY]]) => with(%[[X]] as
// CHECK-NOT: stream.timepoint.await
// CHECK: util.return %[[Y]], %[[DONE]]
util.func private @step(%n: index, %x: !r) -> %x {
  %c0 = arith.constant 0 : index
  %y, %t = stream.async.execute with(%x as %a: !r{%n}) -> %x{%n} {
    %b = stream.async.dispatch @e::@f(%a[%c0 to %n for %n]) : (!r{%n}) -> %a{%n}
    stream.yield %b : !r{%n}
  } => !stream.timepoint
  %z = stream.timepoint.await %t => %y : !r{%n}
  util.return %z : !r
}

// The timepoint goes from the global through the loop and the calls, and back.
// CHECK-LABEL: @host_never_waits
// CHECK: %[[LOADED:.+]] = util.global.load @state__timepoint
// CHECK-NOT: stream.timepoint.await
// CHECK: %[[END:.+]]:2 = scf.for {{.+}} = %[[LOADED]])
// CHECK-NOT: stream.timepoint.await
// CHECK: util.global.store %[[END]]#1, @state__timepoint
// CHECK-NEXT: util.global.store %[[END]]#0, @state
util.func public @host_never_waits(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %old = util.global.load @state : !r
  %new = scf.for %i = %c0 to %n step %c1 iter_args(%x = %old) -> !r {
    %y = util.call @step(%n, %x) : (index, !r) -> %x
    scf.yield %y : !r
  }
  util.global.store %new, @state : !r
  util.return
}

// A caller outside of the module gets no timepoint.
// CHECK-LABEL: @public_result_is_ready
// CHECK: %[[READY:.+]] = stream.timepoint.await
// CHECK-NEXT: util.return %[[READY]] :
util.func public @public_result_is_ready() -> !r {
  %old = util.global.load @state : !r
  util.return %old : !r
}

// -----

!r = !stream.resource<transient>

// The host need not stop at a branch: the device waits where the resource is used.
// CHECK-LABEL: @branch_hands_the_timepoint_on
// CHECK-NOT: stream.timepoint.await
// CHECK: stream.async.execute await(
util.func public @branch_hands_the_timepoint_on(%x: !r, %y: !r, %n: index, %t: !stream.timepoint, %p: i1) -> (!r, !stream.timepoint) {
  %ready = stream.timepoint.await %t => %x : !r{%n}
  cf.cond_br %p, ^use(%ready : !r), ^other
^other:
  %hidden = util.optimization_barrier %y : !r
  cf.br ^use(%hidden : !r)
^use(%either: !r):
  %out, %done = stream.async.execute with(%either as %a: !r{%n}) -> !r{%n} {
    %0 = stream.async.clone %a : !r{%n} -> !r{%n}
    stream.yield %0 : !r{%n}
  } => !stream.timepoint
  util.return %out, %done : !r, !stream.timepoint
}

// Callers outside of the module know this signature.
// CHECK-LABEL: @public_function_keeps_its_signature
// CHECK-SAME: (%{{[^:]+}}: !stream.resource<transient>) -> !stream.resource<transient> {
util.func public @public_function_keeps_its_signature(%x: !r) -> !r {
  util.return %x : !r
}
