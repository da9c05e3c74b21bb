// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-memory-budget=max-bytes=128 %s | FileCheck %s

!r = !stream.resource<transient>
!t = !stream.timepoint

// The second waits until the first is freed, and the budget itself may be reached.
// CHECK-LABEL: @buffers_in_turn_count_once
util.func @buffers_in_turn_count_once() -> !t {
  %n = arith.constant 128 : index
  %a, %t0 = stream.resource.alloca uninitialized : !r{%n} => !t
  %t1 = stream.resource.dealloca await(%t0) => %a : !r{%n} => !t
  %b, %t2 = stream.resource.alloca uninitialized await(%t1) => !r{%n} => !t
  %t3 = stream.resource.dealloca await(%t2) => %b : !r{%n} => !t
  util.return %t3 : !t
}

// A device's memory is its own.
// CHECK-LABEL: @each_device_has_the_whole_budget
util.func @each_device_has_the_whole_budget() -> (!t, !t) {
  %n = arith.constant 128 : index
  %a, %t0 = stream.resource.alloca uninitialized on(#hal.device.promise<@a>) : !r{%n} => !t
  %b, %t1 = stream.resource.alloca uninitialized on(#hal.device.promise<@b>) : !r{%n} => !t
  %t2 = stream.resource.dealloca on(#hal.device.promise<@a>) await(%t0) => %a : !r{%n} => !t
  %t3 = stream.resource.dealloca on(#hal.device.promise<@b>) await(%t1) => %b : !r{%n} => !t
  util.return %t2, %t3 : !t, !t
}

// -----

!r = !stream.resource<transient>
!t = !stream.timepoint

// expected-error @+1 {{256}}
util.func @buffers_side_by_side_add_up() -> (!t, !t) {
  %n = arith.constant 128 : index
  %a, %t0 = stream.resource.alloca uninitialized : !r{%n} => !t
  %b, %t1 = stream.resource.alloca uninitialized : !r{%n} => !t
  %t2 = stream.resource.dealloca await(%t0) => %a : !r{%n} => !t
  %t3 = stream.resource.dealloca await(%t1) => %b : !r{%n} => !t
  util.return %t2, %t3 : !t, !t
}
