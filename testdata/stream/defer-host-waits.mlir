// RUN: pyrepro-opt --split-input-file --iree-stream-defer-host-waits %s | FileCheck %s

!r = !stream.resource<variable>
!e = !stream.resource<external>
util.global private mutable @g : !r

// The signal fence covers the stored work too, although it came first in the text.
// CHECK: util.global private mutable @[[PENDING:.+]] = #stream.timepoint<immediate>
// CHECK-LABEL: @stores
// CHECK: %[[GIVEN:.+]] = stream.timepoint.import
// CHECK: %[[BEFORE:.+]] = util.global.load @[[PENDING]]
// CHECK: %[[BOTH:.+]] = stream.timepoint.join max(%[[GIVEN]], %[[BEFORE]])
// CHECK: %[[NEW:.+]], %[[MADE:.+]] = stream.resource.alloca uninitialized await(%[[BOTH]])
// CHECK-NEXT: util.global.store %[[NEW]], @g
// CHECK-NEXT: stream.timepoint.chain_external %[[MADE]]
// CHECK-NEXT: util.global.store %[[MADE]], @[[PENDING]]
// CHECK-NEXT: util.return
util.func public @stores(%n: index, %wait: !hal.fence, %signal: !hal.fence) {
  %given = stream.timepoint.import %wait : (!hal.fence) => !stream.timepoint
  stream.timepoint.chain_external %given => (%signal : !hal.fence)
  %new, %made = stream.resource.alloca uninitialized await(%given) => !r{%n} => !stream.timepoint
  %ready = stream.timepoint.await %made => %new : !r{%n}
  util.global.store %ready, @g : !r
  util.return
}

// The callee already covers the pending work.
// CHECK-LABEL: @passes_its_fences_on
// CHECK-NEXT: util.call @stores
// CHECK-NEXT: util.return
util.func public @passes_its_fences_on(%n: index, %wait: !hal.fence, %signal: !hal.fence) {
  util.call @stores(%n, %wait, %signal) : (index, !hal.fence, !hal.fence) -> ()
  util.return
}

// Its caller may read the result at once.
// CHECK-LABEL: @function_without_fences_waits_for_pending_work
// CHECK: util.global.load @[[PENDING]]
// CHECK: hal.fence.await
// CHECK: stream.tensor.export
util.func public @function_without_fences_waits_for_pending_work(%n: index) -> !hal.buffer_view {
  %held = util.global.load @g : !r
  %view = stream.tensor.export %held : tensor<4xi8> in !r{%n} -> !hal.buffer_view
  util.return %view : !hal.buffer_view
}

// No pending work can touch its buffer.
// CHECK-LABEL: @function_that_shares_nothing_is_left_alone
// CHECK-NEXT: stream.resource.alloca uninitialized :
// CHECK-NEXT: stream.timepoint.await
util.func public @function_that_shares_nothing_is_left_alone(%n: index) -> !e {
  %new, %made = stream.resource.alloca uninitialized : !e{%n} => !stream.timepoint
  %ready = stream.timepoint.await %made => %new : !e{%n}
  util.return %ready : !e
}

// -----

!e = !stream.resource<external>

// Its caller may read the result at once, so the host waits for it, but only after the branch.
// CHECK-LABEL: @result_outside_of_the_fence
// CHECK-NOT: stream.timepoint.await
// CHECK: scf.if
// CHECK: hal.fence.await
// CHECK: stream.tensor.export
util.func public @result_outside_of_the_fence(%a: !e, %n: index, %p: i1, %wait: !hal.fence, %signal: !hal.fence) -> !hal.buffer_view {
  %given = stream.timepoint.import %wait : (!hal.fence) => !stream.timepoint
  %new, %made = stream.resource.alloca uninitialized await(%given) => !e{%n} => !stream.timepoint
  %ready = stream.timepoint.await %made => %new : !e{%n}
  %chosen = scf.if %p -> !e {
    scf.yield %ready : !e
  } else {
    scf.yield %a : !e
  }
  stream.timepoint.chain_external %given => (%signal : !hal.fence)
  %view = stream.tensor.export %chosen : tensor<4xi8> in !e{%n} -> !hal.buffer_view
  util.return %view : !hal.buffer_view
}

// -----

!s = !stream.resource<staging>

// The host itself needs the bytes.
// CHECK-NOT: util.global
// CHECK-LABEL: @wait_before_a_load_stays
// CHECK: %[[READY:.+]] = stream.timepoint.await
// CHECK-NEXT: stream.resource.load %[[READY]]
util.func public @wait_before_a_load_stays(%a: !s, %n: index, %at: index, %wait: !hal.fence, %signal: !hal.fence) -> i32 {
  %given = stream.timepoint.import %wait : (!hal.fence) => !stream.timepoint
  %ready = stream.timepoint.await %given => %a : !s{%n}
  %value = stream.resource.load %ready[%at] : !s{%n} -> i32
  stream.timepoint.chain_external %given => (%signal : !hal.fence)
  util.return %value : i32
}
