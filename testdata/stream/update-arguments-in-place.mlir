// RUN: pyrepro-opt --iree-stream-update-arguments-in-place %s | FileCheck %s

!e = !stream.resource<external>

// The caller sees the same bytes, without two copies of the whole buffer.
// CHECK-LABEL: @round_trip_becomes_a_write_in_place
// CHECK: %[[ARGUMENT:.+]] = stream.tensor.import
// CHECK-NOT: stream.async.clone
// CHECK: stream.async.fill %{{.+}}, %[[ARGUMENT]][
// CHECK-NOT: stream.async.update
util.func @round_trip_becomes_a_write_in_place(%view: !hal.buffer_view, %n: index, %v: i32) -> !e {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %argument = stream.tensor.import %view : !hal.buffer_view -> tensor<8xi32> in !e{%n}
  %copy = stream.async.clone %argument : !e{%n} -> !e{%n}
  %new = stream.async.fill %v, %copy[%c0 to %c4 for %c4] : i32 -> %copy as !e{%n}
  %storage = stream.tensor.import %view : !hal.buffer_view -> tensor<8xi32> in !e{%n}
  %back = stream.async.update %new, %storage[%c0 to %n] : !e{%n} -> %storage as !e{%n}
  util.return %back : !e
}

// The dispatch must see the old contents.
// CHECK-LABEL: @argument_that_is_read_meanwhile_keeps_its_copy
// CHECK: %[[COPY:.+]] = stream.async.clone
// CHECK: stream.async.fill %{{.+}}, %[[COPY]][
// CHECK: stream.async.update
util.func @argument_that_is_read_meanwhile_keeps_its_copy(%view: !hal.buffer_view, %n: index, %v: i32) -> (!e, !e) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %argument = stream.tensor.import %view : !hal.buffer_view -> tensor<8xi32> in !e{%n}
  %copy = stream.async.clone %argument : !e{%n} -> !e{%n}
  %new = stream.async.fill %v, %copy[%c0 to %c4 for %c4] : i32 -> %copy as !e{%n}
  %old = stream.async.dispatch @e::@read(%argument[%c0 to %n for %n]) : (!e{%n}) -> !e{%n}
  %storage = stream.tensor.import %view : !hal.buffer_view -> tensor<8xi32> in !e{%n}
  %back = stream.async.update %new, %storage[%c0 to %n] : !e{%n} -> %storage as !e{%n}
  util.return %back, %old : !e, !e
}

// The first argument is only lent, and must not change.
// CHECK-LABEL: @copy_into_another_argument_stays
// CHECK: %[[COPY:.+]] = stream.async.clone
// CHECK: stream.async.fill %{{.+}}, %[[COPY]][
// CHECK: stream.async.update
util.func @copy_into_another_argument_stays(%view: !hal.buffer_view, %out: !hal.buffer_view, %n: index, %v: i32) -> !e {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %argument = stream.tensor.import %view : !hal.buffer_view -> tensor<8xi32> in !e{%n}
  %copy = stream.async.clone %argument : !e{%n} -> !e{%n}
  %new = stream.async.fill %v, %copy[%c0 to %c4 for %c4] : i32 -> %copy as !e{%n}
  %storage = stream.tensor.import %out : !hal.buffer_view -> tensor<8xi32> in !e{%n}
  %back = stream.async.update %new, %storage[%c0 to %n] : !e{%n} -> %storage as !e{%n}
  util.return %back : !e
}
