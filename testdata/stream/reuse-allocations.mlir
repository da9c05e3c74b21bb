// RUN: pyrepro-opt --split-input-file --iree-stream-reuse-allocations %s | FileCheck %s

// Whatever used the allocation's timepoint relied on both.
// CHECK-LABEL: @every_wait_is_kept
// CHECK-NOT: alloca
// CHECK: %[[BOTH:.+]] = stream.timepoint.join max(%arg2, %arg3)
// CHECK-NEXT: util.return %arg0, %[[BOTH]]
util.func @every_wait_is_kept(%old: !stream.resource<transient>, %n: index, %idle: !stream.timepoint, %other: !stream.timepoint) -> (!stream.resource<transient>, !stream.timepoint) {
  %freed = stream.resource.dealloca await(%idle) => %old : !stream.resource<transient>{%n} => !stream.timepoint
  %both = stream.timepoint.join max(%freed, %other) => !stream.timepoint
  %new, %ready = stream.resource.alloca uninitialized await(%both) => !stream.resource<transient>{%n} => !stream.timepoint
  util.return %new, %ready : !stream.resource<transient>, !stream.timepoint
}

// The old buffer may still be in use.
// CHECK-LABEL: @unordered_allocation_stays
// CHECK: stream.resource.dealloca
// CHECK: stream.resource.alloca
util.func @unordered_allocation_stays(%old: !stream.resource<transient>, %n: index, %idle: !stream.timepoint) -> !stream.resource<transient> {
  %freed = stream.resource.dealloca await(%idle) => %old : !stream.resource<transient>{%n} => !stream.timepoint
  %new, %ready = stream.resource.alloca uninitialized : !stream.resource<transient>{%n} => !stream.timepoint
  util.return %new : !stream.resource<transient>
}

// -----

!r = !stream.resource<transient>
!t = !stream.timepoint

// The new buffer may be larger than the old.
// CHECK-LABEL: @other_size_is_not_reused
// CHECK: stream.resource.alloca
util.func @other_size_is_not_reused(%old: !r, %n: index, %m: index, %idle: !t) -> (!r, !t) {
  %freed = stream.resource.dealloca await(%idle) => %old : !r{%n} => !t
  %new, %ready = stream.resource.alloca uninitialized await(%freed) => !r{%m} => !t
  util.return %new, %ready : !r, !t
}

// One device need not reach the memory of another.
// CHECK-LABEL: @buffer_of_another_device_is_not_reused
// CHECK: stream.resource.alloca
util.func @buffer_of_another_device_is_not_reused(%old: !r, %n: index, %idle: !t) -> (!r, !t) {
  %freed = stream.resource.dealloca on(#hal.device.promise<@a>) await(%idle) => %old : !r{%n} => !t
  %new, %ready = stream.resource.alloca uninitialized on(#hal.device.promise<@b>) await(%freed) => !r{%n} => !t
  util.return %new, %ready : !r, !t
}

// A lifetime also says what kind of memory it is.
// CHECK-LABEL: @buffer_of_another_lifetime_is_not_reused
// CHECK: stream.resource.alloca
util.func @buffer_of_another_lifetime_is_not_reused(%old: !r, %n: index, %idle: !t) -> (!stream.resource<external>, !t) {
  %freed = stream.resource.dealloca await(%idle) => %old : !r{%n} => !t
  %new, %ready = stream.resource.alloca uninitialized await(%freed) => !stream.resource<external>{%n} => !t
  util.return %new, %ready : !stream.resource<external>, !t
}

// Two buffers that are alive together cannot both be the old one.
// CHECK-LABEL: @one_free_serves_one_allocation
// CHECK-NOT: stream.resource.dealloca
// CHECK: stream.resource.alloca
// CHECK-NOT: stream.resource.alloca
util.func @one_free_serves_one_allocation(%old: !r, %n: index, %idle: !t) -> (!r, !r, !t, !t) {
  %freed = stream.resource.dealloca await(%idle) => %old : !r{%n} => !t
  %a, %t0 = stream.resource.alloca uninitialized await(%freed) => !r{%n} => !t
  %b, %t1 = stream.resource.alloca uninitialized await(%freed) => !r{%n} => !t
  util.return %a, %b, %t0, %t1 : !r, !r, !t, !t
}

// To keep it would raise the peak.
// CHECK-LABEL: @buffer_is_not_kept_while_another_comes_and_goes
// CHECK-COUNT-2: stream.resource.alloca
util.func @buffer_is_not_kept_while_another_comes_and_goes(%old: !r, %n: index, %m: index, %idle: !t) -> (!r, !t) {
  %freed = stream.resource.dealloca await(%idle) => %old : !r{%n} => !t
  %other, %t0 = stream.resource.alloca uninitialized await(%freed) => !r{%m} => !t
  %t1 = stream.resource.dealloca await(%t0) => %other : !r{%m} => !t
  %new, %ready = stream.resource.alloca uninitialized await(%t1) => !r{%n} => !t
  util.return %new, %ready : !r, !t
}
