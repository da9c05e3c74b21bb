// RUN: pyrepro-opt --iree-stream-schedule-concurrency %s | FileCheck %s --check-prefixes=CHECK,ORDER
// RUN: pyrepro-opt --iree-stream-schedule-concurrency=favor=memory %s | FileCheck %s --check-prefixes=CHECK,MEMORY

!r = !stream.resource<transient>
!t = !stream.timepoint

// Neither writes what the other touches.
// CHECK-LABEL: @readers_of_one_buffer_share_a_wave
// CHECK: stream.async.concurrent
// CHECK-NEXT: @e::@a
// CHECK-NEXT: @e::@b
// CHECK-NEXT: stream.yield
util.func @readers_of_one_buffer_share_a_wave(%in: !r) -> (!r, !r, !t) {
  %o = arith.constant 0 : index
  %n = arith.constant 64 : index
  %out:2, %done = stream.async.execute with(%in as %x: !r{%n}) -> (!r{%n}, !r{%n}) {
    %a = stream.async.dispatch @e::@a(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
    %b = stream.async.dispatch @e::@b(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
    stream.yield %a, %b : !r{%n}, !r{%n}
  } => !t
  util.return %out#0, %out#1, %done : !r, !r, !t
}

// The second reads what the first makes.
// CHECK-LABEL: @chain_gets_no_wave
// CHECK-NOT: stream.async.concurrent
util.func @chain_gets_no_wave(%in: !r, %o: index, %n: index) -> (!r, !t) {
  %out, %done = stream.async.execute with(%in as %x: !r{%n}) -> !r{%n} {
    %a = stream.async.dispatch @e::@a(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
    %b = stream.async.dispatch @e::@b(%a[%o to %n for %n]) : (!r{%n}) -> !r{%n}
    stream.yield %b : !r{%n}
  } => !t
  util.return %out, %done : !r, !t
}

// No value links the two, but the reader must see the old bytes.
// CHECK-LABEL: @write_in_place_follows_the_reader
// CHECK-NOT: stream.async.concurrent
// CHECK: @e::@read
// CHECK-NEXT: @e::@write
util.func @write_in_place_follows_the_reader(%in: !r, %o: index, %n: index) -> (!r, !r, !t) {
  %out:2, %done = stream.async.execute with(%in as %x: !r{%n}) -> (!r{%n}, %in{%n}) {
    %a = stream.async.dispatch @e::@read(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
    %b = stream.async.dispatch @e::@write(%x[%o to %n for %n]) : (!r{%n}) -> %x{%n}
    stream.yield %a, %b : !r{%n}, !r{%n}
  } => !t
  util.return %out#0, %out#1, %done : !r, !r, !t
}

// Side by side, both large buffers would be alive at once.
// CHECK-LABEL: @only_favor_memory_reorders_to_lower_the_peak
// ORDER: stream.async.concurrent
// ORDER-NEXT: @e::@grow_a
// ORDER-NEXT: @e::@grow_b
// MEMORY: @e::@shrink_a
// MEMORY: @e::@grow_b
util.func @only_favor_memory_reorders_to_lower_the_peak() -> (!r, !r, !t) {
  %o = arith.constant 0 : index
  %n = arith.constant 4 : index
  %big = arith.constant 4096 : index
  %out:2, %done = stream.async.execute with() -> (!r{%n}, !r{%n}) {
    %a = stream.async.dispatch @e::@grow_a() : () -> !r{%big}
    %b = stream.async.dispatch @e::@grow_b() : () -> !r{%big}
    %c = stream.async.dispatch @e::@shrink_a(%a[%o to %big for %big]) : (!r{%big}) -> !r{%n}
    %d = stream.async.dispatch @e::@shrink_b(%b[%o to %big for %big]) : (!r{%big}) -> !r{%n}
    stream.yield %c, %d : !r{%n}, !r{%n}
  } => !t
  util.return %out#0, %out#1, %done : !r, !r, !t
}
