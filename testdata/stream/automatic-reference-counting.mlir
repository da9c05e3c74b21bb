// RUN: pyrepro-opt --split-input-file --iree-stream-automatic-reference-counting %s | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: pyrepro-opt --split-input-file --iree-stream-automatic-reference-counting=thorough=true %s | FileCheck %s --check-prefixes=CHECK,THOROUGH

!r = !stream.resource<transient>
!e = !stream.resource<external>
!t = !stream.timepoint

// The device may use the buffer until the work's timepoint is reached.
// CHECK-LABEL: @free_awaits_the_last_use
// CHECK: %[[BUFFER:.+]], %{{.+}} = stream.resource.alloca
// CHECK: %[[DONE:.+]] = stream.cmd.execute
// CHECK: stream.resource.dealloca {{.*}}await(%[[DONE]]) => %[[BUFFER]]
util.func @free_awaits_the_last_use(%n: index, %at: index, %v: i32) -> !t {
  %r, %made = stream.resource.alloca uninitialized : !r{%n} => !t
  %done = stream.cmd.execute await(%made) => with(%r as %x: !r{%n}) {
    stream.cmd.fill %v, %x[%at for %n] : i32 -> !r{%n}
  } => !t
  util.return %done : !t
}

// Either of two unordered uses may finish last.
// CHECK-LABEL: @free_awaits_every_unordered_use
// CHECK: %[[A:.+]] = stream.cmd.execute
// CHECK: %[[B:.+]] = stream.cmd.execute
// CHECK: %[[BOTH:.+]] = stream.timepoint.join max(%[[A]], %[[B]])
// CHECK: stream.resource.dealloca {{.*}}await(%[[BOTH]])
util.func @free_awaits_every_unordered_use(%n: index, %v: i32) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %r, %made = stream.resource.alloca uninitialized : !r{%n} => !t
  %a = stream.cmd.execute await(%made) => with(%r as %x: !r{%n}) {
    stream.cmd.fill %v, %x[%c0 for %c4] : i32 -> !r{%n}
  } => !t
  %b = stream.cmd.execute await(%made) => with(%r as %x: !r{%n}) {
    stream.cmd.fill %v, %x[%c4 for %c4] : i32 -> !r{%n}
  } => !t
  util.return %a, %b : !t, !t
}

// A second free would be a fault.
// CHECK-LABEL: @freed_buffer_is_not_freed_again
// CHECK: stream.resource.dealloca
// CHECK-NOT: dealloca
util.func @freed_buffer_is_not_freed_again(%n: index) -> !t {
  %r, %made = stream.resource.alloca uninitialized : !r{%n} => !t
  %freed = stream.resource.dealloca await(%made) => %r : !r{%n} => !t
  util.return %freed : !t
}

// The caller owns the buffer behind a view.
// CHECK-LABEL: @exported_buffer_is_not_freed
// CHECK-NOT: dealloca
util.func @exported_buffer_is_not_freed(%n: index) -> !hal.buffer_view {
  %r, %made = stream.resource.alloca uninitialized : !e{%n} => !t
  %ready = stream.timepoint.await %made => %r : !e{%n}
  %view = stream.tensor.export %ready : tensor<4xi8> in !e{%n} -> !hal.buffer_view
  util.return %view : !hal.buffer_view
}

// A later call may load it.
// CHECK-LABEL: @stored_buffer_is_not_freed
// CHECK-NOT: dealloca
util.func @stored_buffer_is_not_freed(%n: index) {
  %r, %made = stream.resource.alloca uninitialized : !stream.resource<variable>{%n} => !t
  %ready = stream.timepoint.await %made => %r : !stream.resource<variable>{%n}
  util.global.store %ready, @state : !stream.resource<variable>
  util.return
}
util.global private mutable @state : !stream.resource<variable>

// The program has said that it counts this one itself.
// CHECK-LABEL: @retained_buffer_is_not_freed
// CHECK-NOT: dealloca
util.func @retained_buffer_is_not_freed(%n: index) -> !t {
  %r, %made = stream.resource.alloca uninitialized : !r{%n} => !t
  stream.resource.retain %r : !r{%n}
  util.return %made : !t
}

// By default the pass leaves a function with branches alone, as IREE's does.
// CHECK-LABEL: @function_with_branches_needs_thorough
// PLAIN-NOT: dealloca
// THOROUGH: stream.resource.dealloca
util.func @function_with_branches_needs_thorough(%n: index, %at: index, %v: i32) -> !t {
  cf.br ^work
^work:
  %r, %made = stream.resource.alloca uninitialized : !r{%n} => !t
  %done = stream.cmd.execute await(%made) => with(%r as %x: !r{%n}) {
    stream.cmd.fill %v, %x[%at for %n] : i32 -> !r{%n}
  } => !t
  util.return %done : !t
}
