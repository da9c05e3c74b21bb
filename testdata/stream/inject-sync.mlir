// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-inject-sync %s | FileCheck %s

!r = !stream.resource<transient>

// The two fills touch different bytes, so neither waits for the other.
// CHECK-LABEL: @each_op_gains_only_the_wait_it_lacks
// CHECK: %{{.+}}, %[[MADE:.+]] = stream.resource.alloca
// CHECK-NEXT: %[[LOW:.+]] = stream.cmd.execute await(%[[MADE]])
// CHECK: %[[HIGH:.+]] = stream.cmd.execute await(%[[MADE]])
// CHECK: %[[BOTH:.+]] = stream.timepoint.join max(%[[HIGH]], %[[LOW]])
// CHECK-NEXT: stream.resource.dealloca await(%[[BOTH]])
util.func @each_op_gains_only_the_wait_it_lacks(%v: i32) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %r, %made = stream.resource.alloca uninitialized : !r{%c128} => !stream.timepoint
  %low = stream.cmd.execute with(%r as %x: !r{%c128}) {
    stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !r{%c128}
  } => !stream.timepoint
  %high = stream.cmd.execute with(%r as %x: !r{%c128}) {
    stream.cmd.fill %v, %x[%c64 for %c64] : i32 -> !r{%c128}
  } => !stream.timepoint
  %freed = stream.resource.dealloca await(%made) => %r : !r{%c128} => !stream.timepoint
  util.return %freed : !stream.timepoint
}

// Only the second pair is known to lie apart.
// CHECK-LABEL: @bytes_that_may_overlap_are_serialised
// CHECK: stream.cmd.serial
// CHECK-NEXT: stream.cmd.fill
// CHECK-NEXT: stream.cmd.fill
// CHECK: stream.cmd.concurrent
util.func @bytes_that_may_overlap_are_serialised(%r: !r, %n: index, %at: index, %v: i32) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %next = arith.addi %at, %c64 : index
  %done = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.concurrent {
      stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !r{%n}
      stream.cmd.fill %v, %x[%at for %c64] : i32 -> !r{%n}
    }
    stream.cmd.concurrent {
      stream.cmd.fill %v, %x[%at for %c64] : i32 -> !r{%n}
      stream.cmd.fill %v, %x[%next for %c64] : i32 -> !r{%n}
    }
  } => !stream.timepoint
  util.return %done : !stream.timepoint
}

// Each iteration overwrites what the one before wrote.
// CHECK-LABEL: @a_carried_timepoint_is_awaited
// CHECK: iter_args(%[[LAST:.+]] = %arg3)
// CHECK-NEXT: stream.cmd.execute await(%[[LAST]])
util.func @a_carried_timepoint_is_awaited(%r: !r, %n: index, %v: i32, %start: !stream.timepoint) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%last = %start) -> !stream.timepoint {
    %done = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.fill %v, %x[%c0 for %n] : i32 -> !r{%n}
    } => !stream.timepoint
    scf.yield %done : !stream.timepoint
  }
  util.return %end : !stream.timepoint
}

// The free cannot name it.
// CHECK-LABEL: @a_timepoint_that_stays_in_its_branch_is_awaited_there
// CHECK: %[[DONE:.+]] = stream.cmd.execute
// CHECK: %[[READY:.+]] = stream.timepoint.await %[[DONE]]
// CHECK-NEXT: util.optimization_barrier %[[READY]]
// CHECK-NEXT: }
// CHECK-NEXT: stream.resource.dealloca %arg0
util.func @a_timepoint_that_stays_in_its_branch_is_awaited_there(%r: !r, %n: index, %v: i32, %p: i1) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  scf.if %p {
    %done = stream.cmd.execute with(%r as %x: !r{%n}) {
      stream.cmd.fill %v, %x[%c0 for %n] : i32 -> !r{%n}
    } => !stream.timepoint
  }
  %freed = stream.resource.dealloca %r : !r{%n} => !stream.timepoint
  util.return %freed : !stream.timepoint
}

// -----

!e = !stream.resource<external>
!s = !stream.resource<staging>

// A result is not ready until its region's timepoint is reached.
// CHECK-LABEL: @results_are_awaited_by_the_device_and_the_host
// CHECK: %[[A:.+]], %[[FIRST:.+]] = stream.async.execute with()
// CHECK: %[[B:.+]], %[[SECOND:.+]] = stream.async.execute await(%[[FIRST]])
// CHECK: %[[C:.+]], %[[THIRD:.+]] = stream.async.execute await(%[[FIRST]])
// CHECK: %[[STAGED:.+]] = stream.timepoint.await %[[SECOND]] => %[[B]]
// CHECK-NEXT: stream.async.load %[[STAGED]]
// CHECK-NEXT: %[[OUT:.+]] = stream.timepoint.await %[[THIRD]] => %[[C]]
// CHECK-NEXT: stream.tensor.export %[[OUT]]
util.func @results_are_awaited_by_the_device_and_the_host(%v: i32) -> (i32, !hal.buffer_view) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a, %first = stream.async.execute with() -> !e{%c4} {
    %0 = stream.async.splat %v : i32 -> !e{%c4}
    stream.yield %0 : !e{%c4}
  } => !stream.timepoint
  %b, %second = stream.async.execute with(%a as %x: !e{%c4}) -> !s{%c4} {
    %0 = stream.async.transfer %x : !e{%c4} -> !s{%c4}
    stream.yield %0 : !s{%c4}
  } => !stream.timepoint
  %c, %third = stream.async.execute with(%a as %x: !e{%c4}) -> !e{%c4} {
    %0 = stream.async.clone %x : !e{%c4} -> !e{%c4}
    stream.yield %0 : !e{%c4}
  } => !stream.timepoint
  %number = stream.async.load %b[%c0] : !s{%c4} -> i32
  %view = stream.tensor.export %c : tensor<i32> in !e{%c4} -> !hal.buffer_view
  util.return %number, %view : i32, !hal.buffer_view
}

// The clone must see the old contents.
// CHECK-LABEL: @a_reader_goes_before_the_write_in_place
// CHECK: stream.async.execute
// CHECK-NEXT: %[[OLD:.+]] = stream.async.clone
// CHECK-NEXT: %[[NEW:.+]] = stream.async.fill
// CHECK-NEXT: stream.yield %[[NEW]], %[[OLD]]
util.func @a_reader_goes_before_the_write_in_place(%r: !e, %v: i32) -> (!e, !e, !stream.timepoint) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %out:2, %done = stream.async.execute with(%r as %x: !e{%c4}) -> (%r{%c4}, !e{%c4}) {
    %wave:2 = stream.async.concurrent with(%x as %y: !e{%c4}) -> (%x{%c4}, !e{%c4}) {
      %new = stream.async.fill %v, %y[%c0 to %c4 for %c4] : i32 -> %y as !e{%c4}
      %old = stream.async.clone %y : !e{%c4} -> !e{%c4}
      stream.yield %new, %old : !e{%c4}, !e{%c4}
    }
    stream.yield %wave#0, %wave#1 : !e{%c4}, !e{%c4}
  } => !stream.timepoint
  util.return %out#0, %out#1, %done : !e, !e, !stream.timepoint
}

// -----

!r = !stream.resource<transient>

util.func @no_wait_undoes_a_double_free(%r: !r, %n: index) -> !stream.timepoint {
  // expected-note @+1 {{this is the other op}}
  %freed = stream.resource.dealloca %r : !r{%n} => !stream.timepoint
  // expected-error @+1 {{no wait can repair this double-free}}
  %again = stream.resource.dealloca await(%freed) => %r : !r{%n} => !stream.timepoint
  util.return %again : !stream.timepoint
}

// -----

!r = !stream.resource<transient>
!t = !stream.timepoint

// Only a write makes a hazard.
// CHECK-LABEL: @two_readers_gain_no_wait
// CHECK-NOT: await
util.func @two_readers_gain_no_wait(%r: !r, %n: index) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %a = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @e::@f {ro %x[%c0 for %n] : !r{%n}}
  } => !t
  %b = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @e::@f {ro %x[%c0 for %n] : !r{%n}}
  } => !t
  util.return %a, %b : !t, !t
}

// The reader must see the old bytes.
// CHECK-LABEL: @write_waits_for_an_earlier_read
// CHECK: %[[READ:.+]] = stream.cmd.execute with(
// CHECK: stream.cmd.execute await(%[[READ]])
util.func @write_waits_for_an_earlier_read(%r: !r, %n: index, %v: i32) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %a = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @e::@f {ro %x[%c0 for %n] : !r{%n}}
  } => !t
  %b = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.fill %v, %x[%c0 for %n] : i32 -> !r{%n}
  } => !t
  util.return %a, %b : !t, !t
}
