// RUN: pyrepro-opt --split-input-file --iree-stream-materialize-builtins %s | FileCheck %s

!r = !stream.resource<transient>

// A device's fill command repeats at most 32 bits.
// CHECK-LABEL: @wide_splat_becomes_a_dispatch
// CHECK-NOT: stream.async.splat
// CHECK: %[[MADE:.+]] = stream.async.dispatch @__builtin_splat_i64::
// CHECK-NEXT: util.return %[[MADE]]
util.func @wide_splat_becomes_a_dispatch(%n: index, %v: i64) -> !r {
  %0 = stream.async.splat %v : i64 -> !r{%n}
  util.return %0 : !r
}

// The bytes around the filled range must stay, so the result is tied.
// CHECK-LABEL: @wide_fill_still_writes_in_place
// CHECK-SAME: (%[[TARGET:[^:]+]]:
// CHECK: stream.async.dispatch @__builtin_fill_i64::{{.+}} -> %[[TARGET]]{
util.func @wide_fill_still_writes_in_place(%target: !r, %n: index, %v: i64) -> !r {
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %0 = stream.async.fill %v, %target[%c8 to %c16 for %c8] : i64 -> %target as !r{%n}
  util.return %0 : !r
}

// The device has a command for it.
// CHECK-LABEL: @splat_of_a_word_stays
// CHECK-NEXT: stream.async.splat
util.func @splat_of_a_word_stays(%n: index, %v: i32) -> !r {
  %0 = stream.async.splat %v : i32 -> !r{%n}
  util.return %0 : !r
}

// -----

!r = !stream.resource<transient>

// Each executable costs time to compile and to load.
// CHECK-LABEL: module @splats_share_one_executable
// CHECK: stream.executable private @__builtin_splat_i64
// CHECK-NOT: stream.executable private
module @splats_share_one_executable {
  util.func @f(%n: index, %u: i64, %v: i64) -> (!r, !r) {
    %0 = stream.async.splat %u : i64 -> !r{%n}
    %1 = stream.async.splat %v : i64 -> !r{%n}
    util.return %0, %1 : !r, !r
  }
}
