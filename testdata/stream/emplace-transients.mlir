// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-emplace-transients --iree-stream-materialize-transient-size-queries %s | FileCheck %s

!t = !stream.timepoint
!r = !stream.resource<transient>

// Only one of them runs.
// CHECK-LABEL: @branches_share_bytes(
// CHECK-SAME: iree.abi.transients.size = @branches_share_bytes_transients_size
// CHECK: %[[MOST:.+]] = arith.maxui %arg2, %arg3
// CHECK: %[[PACK:.+]]:2 = stream.resource.pack
// CHECK-NEXT: [0, 0] = %[[MOST]]
// CHECK: %[[USED:.+]] = stream.resource.subview %arg0
// CHECK-COUNT-2: stream.resource.subview %[[USED]][%[[PACK]]#1]
// CHECK-NOT: alloca
// CHECK-LABEL: @branches_share_bytes_transients_size(
// CHECK: %[[LENGTH:.+]]:2 = stream.resource.pack
// CHECK: util.return %[[LENGTH]]#0
util.func @branches_share_bytes(%storage: !r, %size: index, %m: index, %n: index, %p: i1) -> !t {
  %done = scf.if %p -> !t {
    %a, %made = stream.resource.alloca uninitialized : !r{%m} => !t
    %freed = stream.resource.dealloca await(%made) => %a : !r{%m} => !t
    scf.yield %freed : !t
  } else {
    %b, %made = stream.resource.alloca uninitialized : !r{%n} => !t
    %freed = stream.resource.dealloca await(%made) => %b : !r{%n} => !t
    scf.yield %freed : !t
  }
  %same, %end = stream.resource.transients await(%done) => %storage : !r{%size} from %storage : !r{%size} => !t
  util.return %end : !t
}

// Each iteration uses the same bytes.
// CHECK-LABEL: @iteration_waits_for_the_last(
// CHECK: iter_args(%[[LAST:.+]] = %
// CHECK: %[[DONE:.+]] = stream.cmd.execute await(%[[LAST]])
// CHECK: %[[NEXT:.+]] = stream.timepoint.join max(%[[LAST]], %[[DONE]])
// CHECK: scf.yield %[[NEXT]]
util.func @iteration_waits_for_the_last(%storage: !r, %size: index, %n: index, %v: i32) {
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %size step %n {
    %a, %made = stream.resource.alloca uninitialized : !r{%n} => !t
    %done = stream.cmd.execute await(%made) => with(%a as %b: !r{%n}) {
      stream.cmd.fill %v, %b[%c0 for %n] : i32 -> !r{%n}
    } => !t
  }
  %same, %end = stream.resource.transients %storage : !r{%size} from %storage : !r{%size} => !t
  util.return
}

// Each warning says why the storage cannot hold that buffer.
// CHECK-LABEL: @some_stay_allocations(
// CHECK-COUNT-3: stream.resource.alloca
// CHECK-NOT: stream.resource.transients
util.func @some_stay_allocations(%storage: !r, %size: index, %n: index) -> !r {
  // expected-warning @+1 {{it outlives the call}}
  %kept, %made = stream.resource.alloca uninitialized : !r{%n} => !t
  %last = scf.for %i = %n to %size step %n iter_args(%old = %storage) -> !r {
    // expected-warning @+1 {{its size does not follow from the function's arguments}}
    %growing, %t0 = stream.resource.alloca uninitialized : !r{%i} => !t
    // expected-warning @+1 {{when its loop comes round again}}
    %carried, %t1 = stream.resource.alloca uninitialized : !r{%n} => !t
    scf.yield %carried : !r
  }
  %same, %end = stream.resource.transients %kept : !r{%n} from %storage : !r{%size} => !t
  util.return %same : !r
}

// -----

!r = !stream.resource<transient>

util.func @two_storages(%one: !r, %other: !r, %n: index) {
  // expected-note @+1 {{this names the first}}
  %a, %t0 = stream.resource.transients %one : !r{%n} from %one : !r{%n} => !stream.timepoint
  // expected-error @+1 {{names a second storage}}
  %b, %t1 = stream.resource.transients %one : !r{%n} from %other : !r{%n} => !stream.timepoint
  util.return
}

// -----

!r = !stream.resource<transient>

// The caller has given no storage, and so needs no size.
// CHECK-LABEL: @function_without_storage_keeps_its_allocations(
// CHECK: stream.resource.alloca
// CHECK-NOT: transients_size
util.func @function_without_storage_keeps_its_allocations(%n: index) -> !stream.timepoint {
  %a, %made = stream.resource.alloca uninitialized : !r{%n} => !stream.timepoint
  %freed = stream.resource.dealloca await(%made) => %a : !r{%n} => !stream.timepoint
  util.return %freed : !stream.timepoint
}
