// RUN: pyrepro-opt --split-input-file --iree-stream-elide-timepoints %s | FileCheck %s

!t = !stream.timepoint

// Both branches wait for the first timepoint, and only one for the second.
// CHECK-LABEL: @covered_on_every_path
// CHECK: %[[EITHER:.+]] = scf.if
// CHECK: %[[NONE:.+]] = stream.timepoint.immediate
// CHECK: join max(%[[NONE]], %arg1, %[[EITHER]])
util.func @covered_on_every_path(%both: !t, %one: !t, %p: i1) -> !t {
  %either = scf.if %p -> !t {
    %a = stream.timepoint.join max(%both, %one) => !t
    scf.yield %a : !t
  } else {
    %b = stream.cmd.execute await(%both) => with() {} => !t
    scf.yield %b : !t
  }
  %all = stream.timepoint.join max(%both, %one, %either) => !t
  util.return %all : !t
}

// The last iteration's work covers that iteration's allocation, not this one's.
// CHECK-LABEL: @allocation_in_a_loop_is_awaited
// CHECK: iter_args(%[[LAST:.+]] = %arg1)
// CHECK: %{{.+}}, %[[MADE:.+]] = stream.resource.alloca
// CHECK: join max(%[[LAST]], %[[MADE]])
util.func @allocation_in_a_loop_is_awaited(%n: index, %start: !t) -> !t {
  %end = scf.for %i = %n to %n step %n iter_args(%last = %start) -> !t {
    %new, %made = stream.resource.alloca uninitialized : !stream.resource<transient>{%n} => !t
    %both = stream.timepoint.join max(%last, %made) => !t
    %done = stream.cmd.execute await(%both) => with() {} => !t
    scf.yield %done : !t
  }
  util.return %end : !t
}

// -----

!t = !stream.timepoint
util.global private mutable @never_waits : !t

// Whatever is loaded has been reached already.
// CHECK-LABEL: @only_immediates_are_stored
// CHECK: util.global.load
// CHECK: %[[NONE:.+]] = stream.timepoint.immediate
// CHECK: util.return %[[NONE]]
util.func @only_immediates_are_stored() -> !t {
  %none = stream.timepoint.immediate => !t
  util.global.store %none, @never_waits : !t
  %loaded = util.global.load @never_waits : !t
  util.return %loaded : !t
}

// -----

!t = !stream.timepoint
!r = !stream.resource<external>

// The host can then go on to submit more.
// CHECK-LABEL: @device_waits_in_place_of_the_host
// CHECK-NOT: stream.timepoint.await
// CHECK: stream.cmd.execute await(%arg2) => with(%arg0 as
util.func @device_waits_in_place_of_the_host(%x: !r, %n: index, %t: !t) -> !t {
  %ready = stream.timepoint.await %t => %x : !r{%n}
  %done = stream.cmd.execute with(%ready as %a: !r{%n}) {} => !t
  util.return %done : !t
}

// The last fill is ordered after the first by the host's wait alone.
// CHECK-LABEL: @host_wait_that_orders_other_work_stays
// CHECK: stream.timepoint.await
util.func @host_wait_that_orders_other_work_stays(%x: !r, %y: !r, %v: i32) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 4 : index
  %first = stream.cmd.execute with(%x as %a: !r{%n}) {
    stream.cmd.fill %v, %a[%c0 for %n] : i32 -> !r{%n}
  } => !t
  %ready = stream.timepoint.await %first => %y : !r{%n}
  %second = stream.cmd.execute with(%ready as %a: !r{%n}) {
    stream.cmd.fill %v, %a[%c0 for %n] : i32 -> !r{%n}
  } => !t
  %last = stream.cmd.execute with(%x as %a: !r{%n}) {
    stream.cmd.fill %v, %a[%c0 for %n] : i32 -> !r{%n}
  } => !t
  util.return %second, %last : !t, !t
}

// The other branch does not use the resource.
// CHECK-LABEL: @host_waits_only_in_the_branch_that_needs_it
// CHECK-NEXT: scf.if
// CHECK-NEXT: stream.timepoint.await
util.func @host_waits_only_in_the_branch_that_needs_it(%x: !r, %y: !r, %n: index, %t: !t, %p: i1) -> !r {
  %ready = stream.timepoint.await %t => %x : !r{%n}
  %either = scf.if %p -> !r {
    scf.yield %ready : !r
  } else {
    scf.yield %y : !r
  }
  util.return %either : !r
}

// -----

!t = !stream.timepoint

// The later work has itself waited for the earlier.
// CHECK-LABEL: @wait_that_another_implies_goes
// CHECK: %[[LATER:.+]] = stream.cmd.execute
// CHECK: %[[NONE:.+]] = stream.timepoint.immediate
// CHECK: join max(%[[NONE]], %[[LATER]])
util.func @wait_that_another_implies_goes(%earlier: !t) -> !t {
  %later = stream.cmd.execute await(%earlier) => with() {} => !t
  %both = stream.timepoint.join max(%earlier, %later) => !t
  util.return %both : !t
}

// The order of the text is not that of the device.
// CHECK-LABEL: @unordered_timepoints_are_both_awaited
// CHECK: %[[A:.+]] = stream.cmd.execute
// CHECK: %[[B:.+]] = stream.cmd.execute
// CHECK: join max(%[[A]], %[[B]])
util.func @unordered_timepoints_are_both_awaited(%start: !t) -> !t {
  %a = stream.cmd.execute await(%start) => with() {} => !t
  %b = stream.cmd.execute await(%start) => with() {} => !t
  %both = stream.timepoint.join max(%a, %b) => !t
  util.return %both : !t
}

// A loop may run no iteration at all.
// CHECK-LABEL: @wait_inside_a_loop_covers_nothing_after_it
// CHECK: join max(%arg0, %
util.func @wait_inside_a_loop_covers_nothing_after_it(%inside: !t, %start: !t, %from: index, %to: index, %by: index) -> !t {
  %end = scf.for %i = %from to %to step %by iter_args(%last = %start) -> !t {
    %done = stream.cmd.execute await(%inside) => with() {} => !t
    scf.yield %done : !t
  }
  %both = stream.timepoint.join max(%inside, %end) => !t
  util.return %both : !t
}
