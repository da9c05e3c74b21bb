// RUN: pyrepro-opt --schedule-execution %s | FileCheck %s --check-prefixes=CHECK,WIDE
// RUN: pyrepro-opt '--pass-pipeline=schedule-execution{favor=memory}' %s | FileCheck %s --check-prefixes=CHECK,LEAN

!r = !stream.resource<transient>

// The reader must see the old bytes.
// CHECK-LABEL: @reader_is_not_beside_a_writer
// CHECK-NOT: stream.async.concurrent
// CHECK: @e::@read
// CHECK-NEXT: @e::@write
util.func @reader_is_not_beside_a_writer(%x: !r, %o: index, %n: index) -> (!r, !r) {
  %a = stream.async.dispatch @e::@read(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %b = stream.async.dispatch @e::@write(%x[%o to %n for %n]) : (!r{%n}) -> %x{%n}
  util.return %a, %b : !r, !r
}

// The tie orders the fills in the text, but their bytes do not meet.
// CHECK-LABEL: @writes_to_other_bytes_share_a_tied_wave
// CHECK: %[[FILLED:.+]] = stream.async.concurrent with(%[[X:.+]] as %{{.+}}) -> %[[X]]{
// CHECK-NEXT: stream.async.fill
// CHECK-NEXT: stream.async.fill
// CHECK-NEXT: stream.yield
// CHECK: @e::@read(%[[FILLED]]
util.func @writes_to_other_bytes_share_a_tied_wave(%x: !r, %u: i32, %v: i32) -> !r {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %a = stream.async.fill %u, %x[%c0 to %c4 for %c4] : i32 -> %x as !r{%c8}
  %b = stream.async.fill %v, %a[%c4 to %c8 for %c4] : i32 -> %a as !r{%c8}
  %c = stream.async.dispatch @e::@read(%b[%c0 to %c8 for %c8]) : (!r{%c8}) -> !r{%c4}
  util.return %c : !r
}

// Side by side, both would be alive at once.
// CHECK-LABEL: @large_buffers_take_turns_for_memory
// WIDE: stream.async.concurrent
// WIDE-NEXT: @e::@grow_a
// WIDE-NEXT: @e::@grow_b
// LEAN-NOT: stream.async.concurrent
// LEAN: @e::@grow_a
// LEAN-NEXT: @e::@shrink_a
// LEAN-NEXT: @e::@grow_b
// LEAN-NEXT: @e::@shrink_b
util.func @large_buffers_take_turns_for_memory(%x: !r) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %big = arith.constant 4096 : index
  %a = stream.async.dispatch @e::@grow_a(%x[%c0 to %c4 for %c4]) : (!r{%c4}) -> !r{%big}
  %b = stream.async.dispatch @e::@grow_b(%x[%c0 to %c4 for %c4]) : (!r{%c4}) -> !r{%big}
  %c = stream.async.dispatch @e::@shrink_a(%a[%c0 to %big for %big]) : (!r{%big}) -> !r{%c4}
  %d = stream.async.dispatch @e::@shrink_b(%b[%c0 to %big for %big]) : (!r{%big}) -> !r{%c4}
  util.return %c, %d : !r, !r
}

// One op at a time is easier to follow.
// CHECK-LABEL: @debug_asks_for_no_waves
// CHECK-NOT: stream.async.concurrent
util.func @debug_asks_for_no_waves(%u: i32, %n: index) -> (!r, !r)
    attributes {stream.partitioning = #stream.partitioning_config<"debug">} {
  %a = stream.async.splat %u : i32 -> !r{%n}
  %b = stream.async.splat %u : i32 -> !r{%n}
  util.return %a, %b : !r, !r
}
