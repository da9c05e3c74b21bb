// RUN: pyrepro-opt --iree-stream-separate-bindings %s | FileCheck %s

!r = !stream.resource<transient>

// The kernel could read an element that it has already replaced.
// CHECK-LABEL: @input_that_is_also_tied_is_copied
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK: %[[COPY:.+]] = stream.async.clone %[[X]]
// CHECK-NEXT: @e::@reverse(%[[X]][{{[^]]+}}], %[[COPY]][{{.+}} -> %[[X]]{
util.func @input_that_is_also_tied_is_copied(%x: !r, %n: index) -> !r {
  %c0 = arith.constant 0 : index
  %0 = stream.async.dispatch @e::@reverse(%x[%c0 to %n for %n], %x[%c0 to %n for %n]) : (!r{%n}, !r{%n}) -> %x{%n}
  util.return %0 : !r
}

// Two readers do not disturb each other.
// CHECK-LABEL: @input_that_is_read_twice_is_shared
// CHECK-NOT: clone
util.func @input_that_is_read_twice_is_shared(%x: !r, %n: index) -> !r {
  %c0 = arith.constant 0 : index
  %0 = stream.async.dispatch @e::@reverse(%x[%c0 to %n for %n], %x[%c0 to %n for %n]) : (!r{%n}, !r{%n}) -> !r{%n}
  util.return %0 : !r
}

// No byte is both read and written.
// CHECK-LABEL: @other_half_of_the_target_is_read_in_place
// CHECK-NOT: clone
util.func @other_half_of_the_target_is_read_in_place(%x: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %0 = stream.async.dispatch @e::@reverse(%x[%c0 to %c8 for %c8], %x[%c8 to %c16 for %c8]) : (!r{%c16}, !r{%c16}) -> %x{%c16}
  util.return %0 : !r
}

// A device copies overlapping ranges in no defined order.
// CHECK-LABEL: @copy_between_overlapping_ranges_goes_by_a_copy
// CHECK: %[[COPY:.+]] = stream.async.{{clone|slice}}
// CHECK-NEXT: stream.async.copy %[[COPY]]
util.func @copy_between_overlapping_ranges_goes_by_a_copy(%x: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c12 = arith.constant 12 : index
  %0 = stream.async.copy %x[%c0 to %c8], %x[%c4 to %c12], %c8 : !r{%c12} -> %x as !r{%c12}
  util.return %0 : !r
}
