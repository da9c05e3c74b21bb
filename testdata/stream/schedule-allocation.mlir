// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-schedule-allocation %s | FileCheck %s

// A slice lives from the first wave that touches it, and through all that is tied to it.
// CHECK-LABEL: @lives_are_counted_in_waves
// CHECK: stream.resource.pack
// CHECK-NEXT: [3, 4] = %arg0,
// CHECK-NEXT: [1, 3] = %arg0,
// CHECK-NEXT: [1, 2] = %arg0
// CHECK: %[[DONE:.+]] = stream.cmd.execute
// CHECK: stream.resource.dealloca await(%[[DONE]])
util.func @lives_are_counted_in_waves(%n: index, %v: i32) {
  %c0 = arith.constant 0 : index
  %t = stream.async.execute with() {
    %late = stream.async.alloca : !stream.resource<transient>{%n}
    %w:2 = stream.async.concurrent with() -> (!stream.resource<transient>{%n}, !stream.resource<transient>{%n}) {
      %a = stream.async.splat %v : i32 -> !stream.resource<transient>{%n}
      %b = stream.async.splat %v : i32 -> !stream.resource<transient>{%n}
      stream.yield %a, %b : !stream.resource<transient>{%n}, !stream.resource<transient>{%n}
    }
    %c = stream.async.update %w#1, %w#0[%c0 to %n] : !stream.resource<transient>{%n} -> %w#0 as !stream.resource<transient>{%n}
    %d = stream.async.update %c, %late[%c0 to %n] : !stream.resource<transient>{%n} -> %late as !stream.resource<transient>{%n}
    %e = stream.async.fill %v, %d[%c0 to %n for %n] : i32 -> %d as !stream.resource<transient>{%n}
    stream.yield
  } => !stream.timepoint
  util.return
}

// -----

// The fill is tied, although the wave and the region do not say so.
// CHECK-LABEL: @untied_wave_still_writes_in_place
// CHECK-NOT: alloca
// CHECK: stream.cmd.fill
// CHECK: util.return %arg0
util.func @untied_wave_still_writes_in_place(%x: !stream.resource<external>, %n: index, %v: i32) -> !stream.resource<external> {
  %c0 = arith.constant 0 : index
  %r, %t = stream.async.execute with(%x as %a: !stream.resource<external>{%n}) -> !stream.resource<external>{%n} {
    %w = stream.async.concurrent with(%a as %b: !stream.resource<external>{%n}) -> !stream.resource<external>{%n} {
      %f = stream.async.fill %v, %b[%c0 to %n for %n] : i32 -> %b as !stream.resource<external>{%n}
      stream.yield %f : !stream.resource<external>{%n}
    }
    stream.yield %w : !stream.resource<external>{%n}
  } => !stream.timepoint
  util.return %r : !stream.resource<external>
}

// -----

// The device cannot give 128 bytes in one piece.
// CHECK-LABEL: @largest_allocation_splits_the_temporaries
// CHECK-COUNT-2: stream.resource.alloca
// CHECK-COUNT-2: stream.resource.dealloca
util.func @largest_allocation_splits_the_temporaries(%v: i32) attributes {stream.resources = #stream.resource_config<{max_allocation_size = 100}>} {
  %n = arith.constant 64 : index
  %t = stream.async.execute with() {
    %a = stream.async.splat %v : i32 -> !stream.resource<transient>{%n}
    %b = stream.async.clone %a : !stream.resource<transient>{%n} -> !stream.resource<transient>{%n}
    stream.yield
  } => !stream.timepoint
  util.return
}

// -----

util.func @one_buffer_is_too_large(%v: i32) attributes {stream.resources = #stream.resource_config<{max_allocation_size = 32}>} {
  %n = arith.constant 64 : index
  %t = stream.async.execute with() {
    // expected-error @+1 {{needs 64 bytes in one piece, but the device's max_allocation_size is 32}}
    %a = stream.async.splat %v : i32 -> !stream.resource<transient>{%n}
    stream.yield
  } => !stream.timepoint
  util.return
}

// -----

util.func @wide_splat(%n: index, %v: i64) {
  %t = stream.async.execute with() {
    // expected-error @+1 {{run iree-stream-materialize-builtins first}}
    %a = stream.async.splat %v : i64 -> !stream.resource<transient>{%n}
    stream.yield
  } => !stream.timepoint
  util.return
}

// -----

// A select hands memory on, so the device that reads its result must reach both choices.
// CHECK-LABEL: @selected_for_another_device
// CHECK: stream.resource.alloca uninitialized on(#hal.device.optimal<[#hal.device.affinity<@a>, #hal.device.affinity<@b>]>)
!t = !stream.resource<transient>
util.global private @a : !hal.device
util.global private @b : !hal.device
util.func @selected_for_another_device(%c: i1, %n: index, %v: i32, %w: i32) -> (!t, !stream.timepoint) {
  %x, %y, %t = stream.async.execute on(#hal.device.affinity<@a>) with() -> (!t{%n}, !t{%n}) {
    %0 = stream.async.splat %v : i32 -> !t{%n}
    %1 = stream.async.splat %w : i32 -> !t{%n}
    stream.yield %0, %1 : !t{%n}, !t{%n}
  } => !stream.timepoint
  %p = arith.select %c, %x, %y : !t
  %r, %u = stream.async.execute on(#hal.device.affinity<@b>) await(%t) => with(%p as %q: !t{%n}) -> !t{%n} {
    %2 = stream.async.clone %q : !t{%n} -> !t{%n}
    stream.yield %2 : !t{%n}
  } => !stream.timepoint
  util.return %r, %u : !t, !stream.timepoint
}

// -----

!r = !stream.resource<transient>
!e = !stream.resource<external>
!t = !stream.timepoint

// Commands cannot allocate, and the caller keeps the result.
// CHECK-LABEL: @result_is_allocated_before_its_region_and_not_freed
// CHECK: %[[OUT:.+]], %[[MADE:.+]] = stream.resource.alloca {{.+}}<external>
// CHECK: stream.cmd.execute await(%[[MADE]]) => with(%[[OUT]] as
// CHECK-NEXT: stream.cmd.fill
// CHECK-NOT: dealloca
util.func @result_is_allocated_before_its_region_and_not_freed(%n: index, %v: i32) -> (!e, !t) {
  %out, %done = stream.async.execute with() -> !e{%n} {
    %0 = stream.async.splat %v : i32 -> !e{%n}
    stream.yield %0 : !e{%n}
  } => !t
  util.return %out, %done : !e, !t
}

// The linter and the driver go by these.
// CHECK-LABEL: @bindings_say_what_is_read_and_written
// CHECK: stream.cmd.dispatch
// CHECK-NEXT: ro %
// CHECK-NEXT: rw %
// CHECK-NEXT: wo %
util.func @bindings_say_what_is_read_and_written(%in: !e, %state: !e, %n: index) -> (!e, !e, !t) {
  %c0 = arith.constant 0 : index
  %out:2, %done = stream.async.execute with(%in as %x: !e{%n}, %state as %s: !e{%n}) -> (%state{%n}, !e{%n}) {
    %0:2 = stream.async.dispatch @e::@f(%x[%c0 to %n for %n], %s[%c0 to %n for %n]) : (!e{%n}, !e{%n}) -> (%s{%n}, !e{%n})
    stream.yield %0#0, %0#1 : !e{%n}, !e{%n}
  } => !t
  util.return %out#0, %out#1, %done : !e, !e, !t
}

// A command can only use memory that is filled already.
// CHECK-LABEL: @constant_is_uploaded_before_its_region
// CHECK: %{{.+}}, %[[UPLOADED:.+]] = stream.resource.constants
// CHECK: %[[BOTH:.+]] = stream.timepoint.join max({{.*}}%[[UPLOADED]]
// CHECK: stream.cmd.execute await(%[[BOTH]])
util.func @constant_is_uploaded_before_its_region() -> (!e, !t) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 16 : index
  %out, %done = stream.async.execute with() -> !e{%n} {
    %w = stream.async.constant : !stream.resource<constant>{%n} = dense<[1, 2, 3, 4]> : tensor<4xi32>
    %0 = stream.async.dispatch @e::@f(%w[%c0 to %n for %n]) : (!stream.resource<constant>{%n}) -> !e{%n}
    stream.yield %0 : !e{%n}
  } => !t
  util.return %out, %done : !e, !t
}
