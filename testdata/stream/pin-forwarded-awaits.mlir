// RUN: pyrepro-opt --iree-stream-pin-forwarded-awaits %s | FileCheck %s

!r = !stream.resource<variable>
util.global private mutable @g : !r

// CHECK-LABEL: util.initializer
// CHECK-NOT: optimization_barrier
util.initializer {
  %n = arith.constant 4 : index
  %new, %made = stream.resource.alloca uninitialized : !r{%n} => !stream.timepoint
  %ready = stream.timepoint.await %made => %new : !r{%n}
  util.global.store %ready, @g : !r
  util.return
}

// IREE would take a later load of the global for this very resource.
// CHECK-LABEL: @stored_result_of_a_wait_is_pinned
// CHECK: %[[READY:.+]] = stream.timepoint.await
// CHECK: %[[PINNED:.+]] = util.optimization_barrier %[[READY]]
// CHECK: util.global.store %[[PINNED]]
// CHECK: util.return %[[READY]]
util.func @stored_result_of_a_wait_is_pinned(%a: !r, %n: index, %t: !stream.timepoint) -> !r {
  %ready = stream.timepoint.await %t => %a : !r{%n}
  util.global.store %ready, @g : !r
  util.return %ready : !r
}

// IREE would take the merged value for the awaited one.
// CHECK-LABEL: @yielded_result_of_a_wait_is_pinned
// CHECK: %[[PINNED:.+]] = util.optimization_barrier
// CHECK: scf.yield %[[PINNED]]
util.func @yielded_result_of_a_wait_is_pinned(%a: !r, %b: !r, %n: index, %t: !stream.timepoint, %p: i1) -> !r {
  %ready = stream.timepoint.await %t => %a : !r{%n}
  %either = scf.if %p -> !r {
    scf.yield %ready : !r
  } else {
    scf.yield %b : !r
  }
  util.return %either : !r
}

// The callee may merge it with another.
// CHECK-LABEL: @passed_result_of_a_wait_is_pinned
// CHECK: %[[PINNED:.+]] = util.optimization_barrier
// CHECK: util.call @yielded_result_of_a_wait_is_pinned(%[[PINNED]],
util.func @passed_result_of_a_wait_is_pinned(%a: !r, %b: !r, %n: index, %t: !stream.timepoint, %p: i1) -> !r {
  %ready = stream.timepoint.await %t => %a : !r{%n}
  %either = util.call @yielded_result_of_a_wait_is_pinned(%ready, %b, %n, %t, %p) : (!r, !r, index, !stream.timepoint, i1) -> !r
  util.return %either : !r
}

// IREE cannot lower the wait if inlining shows the fence to be null.
// CHECK-LABEL: @fence_that_the_host_waits_for_is_hidden
// CHECK-NEXT: %[[HIDDEN:.+]] = util.optimization_barrier %arg0
// CHECK-NEXT: stream.timepoint.import %[[HIDDEN]]
util.func @fence_that_the_host_waits_for_is_hidden(
    %fence: !hal.fence, %x: !stream.resource<external>, %n: index) -> !stream.resource<external> {
  %reached = stream.timepoint.import %fence : (!hal.fence) => !stream.timepoint
  %ready = stream.timepoint.await %reached => %x : !stream.resource<external>{%n}
  util.return %ready : !stream.resource<external>
}

// CHECK: util.initializer
// CHECK: %[[PINNED:.+]] = util.optimization_barrier
// CHECK-NEXT: util.global.store %[[PINNED]], @reloaded
util.global private mutable @reloaded : !stream.resource<variable>
util.initializer {
  %n = arith.constant 16 : index
  %now = stream.timepoint.immediate => !stream.timepoint
  %old = util.global.load @reloaded : !stream.resource<variable>
  %ready = stream.timepoint.await %now => %old : !stream.resource<variable>{%n}
  util.global.store %ready, @reloaded : !stream.resource<variable>
  util.return
}

// CHECK-LABEL: @fills_in_a_branch_get_words_where_they_are_aligned
// CHECK: %[[WORD:.+]] = arith.constant -16843010 : i32
// CHECK: stream.cmd.fill %[[WORD]], {{.+}}[%c0 for %c8] : i32
// CHECK-NEXT: stream.cmd.fill %c-2_i8, {{.+}}[%c8 for %c3] : i8
util.func @fills_in_a_branch_get_words_where_they_are_aligned(%if: i1, %x: !r, %n: index) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %byte = arith.constant -2 : i8
  scf.if %if {
    %done = stream.cmd.execute with(%x as %y: !r{%n}) {
      stream.cmd.fill %byte, %y[%c0 for %c8] : i8 -> !r{%n}
      stream.cmd.fill %byte, %y[%c8 for %c3] : i8 -> !r{%n}
    } => !stream.timepoint
  }
  util.return
}

// IREE would make one global of the two, and the snapshot would follow each later store.
// CHECK-LABEL: @snapshot_of_a_mutable_global
// CHECK: %[[HIDDEN:.+]] = util.optimization_barrier %current
// CHECK-NEXT: util.global.store %[[HIDDEN]], @snapshot
util.global private mutable @current : !r
util.global private mutable @snapshot : !r
util.func @snapshot_of_a_mutable_global() {
  %now = util.global.load @current : !r
  util.global.store %now, @snapshot : !r
  util.return
}
