// RUN: pyrepro-opt --iree-stream-reuse-allocations %s | FileCheck %s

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

// CHECK-LABEL: @unordered_allocation_stays
// CHECK: stream.resource.dealloca
// CHECK: stream.resource.alloca
util.func @unordered_allocation_stays(%old: !stream.resource<transient>, %n: index, %idle: !stream.timepoint) -> !stream.resource<transient> {
  %freed = stream.resource.dealloca await(%idle) => %old : !stream.resource<transient>{%n} => !stream.timepoint
  %new, %ready = stream.resource.alloca uninitialized : !stream.resource<transient>{%n} => !stream.timepoint
  util.return %new : !stream.resource<transient>
}
