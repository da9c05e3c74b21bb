// RUN: pyrepro-opt --split-input-file --iree-stream-elide-async-copies %s | FileCheck %s

!variable = !stream.resource<variable>
util.global private mutable @cache : !variable

// The global gets the new value on every path, so nothing needs the old.
// CHECK-LABEL: @cache_is_updated_in_place
// CHECK-NOT: clone
// CHECK: util.return
util.func public @cache_is_updated_in_place(%n: index, %c0: index, %word: i32) {
  %old = util.global.load @cache : !variable
  %own = stream.async.clone %old : !variable{%n} -> !variable{%n}
  %new = stream.async.fill %word, %own[%c0 to %n for %n] : i32 -> %own as !variable{%n}
  %kept = stream.async.clone %new : !variable{%n} -> !variable{%n}
  util.global.store %kept, @cache : !variable
  stream.async.dispatch @kernels::@attend(%new[%c0 to %n for %n]) : (!variable{%n}) -> !variable{%n}
  util.return
}

// -----

!variable = !stream.resource<variable>
util.global private mutable @cache : !variable

// Without the store, the next call must find the old contents.
// CHECK-LABEL: @global_that_may_keep_its_value_is_not_written
// CHECK: %[[OWN:.+]] = stream.async.clone
// CHECK: fill %{{.+}}, %[[OWN]]
util.func public @global_that_may_keep_its_value_is_not_written(
    %n: index, %c0: index, %word: i32, %commit: i1) {
  %old = util.global.load @cache : !variable
  %own = stream.async.clone %old : !variable{%n} -> !variable{%n}
  %new = stream.async.fill %word, %own[%c0 to %n for %n] : i32 -> %own as !variable{%n}
  scf.if %commit {
    util.global.store %new, @cache : !variable
  }
  util.return
}

// -----

!constant = !stream.resource<constant>
util.global private @weight : !constant

// Nothing writes either of the two.
// CHECK-LABEL: @weight_is_read_where_it_lies
// CHECK: %[[WEIGHT:.+]] = util.global.load
// CHECK-NEXT: dispatch @kernels::@read(%[[WEIGHT]][
util.func public @weight_is_read_where_it_lies(%n: index) {
  %c8 = arith.constant 8 : index
  %c24 = arith.constant 24 : index
  %weight = util.global.load immutable @weight : !constant
  %value = stream.async.clone %weight : !constant{%n} -> !constant{%n}
  stream.async.dispatch @kernels::@read(%value[%c24 to %n for %c8]) : (!constant{%n}) -> !constant{%n}
  util.return
}

// -----

!external = !stream.resource<external>

// Any other input is only lent by the caller.
// CHECK-LABEL: @only_a_consumed_input_is_written
// CHECK: %[[LENT:.+]] = stream.tensor.import %
// CHECK: %[[GIVEN:.+]] = stream.tensor.import consume
// CHECK: %[[OWN:.+]] = stream.async.clone %[[LENT]]
// CHECK-NEXT: fill %{{.+}}, %[[OWN]]
// CHECK-NEXT: fill %{{.+}}, %[[GIVEN]]
util.func public @only_a_consumed_input_is_written(
    %a: !util.buffer, %b: !util.buffer, %n: index, %c0: index, %word: i32) {
  %lent = stream.tensor.import %a : !util.buffer -> tensor<4xi32> in !external{%n}
  %given = stream.tensor.import consume %b : !util.buffer -> tensor<4xi32> in !external{%n}
  %0 = stream.async.clone %lent : !external{%n} -> !external{%n}
  %1 = stream.async.fill %word, %0[%c0 to %n for %n] : i32 -> %0 as !external{%n}
  %2 = stream.async.clone %given : !external{%n} -> !external{%n}
  %3 = stream.async.fill %word, %2[%c0 to %n for %n] : i32 -> %2 as !external{%n}
  util.return
}

// A dispatch can read a part of its operand.
// CHECK-LABEL: @slice_becomes_a_range
// CHECK-SAME: (%[[WHOLE:[^:]+]]:
// CHECK-NOT: stream.async.slice
// CHECK: dispatch @kernels::@read(%[[WHOLE]][%c20 to %c24 for %c4])
util.func public @slice_becomes_a_range(%whole: !external, %n: index) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %part = stream.async.slice %whole[%c16 to %c32] : !external{%n} -> !external{%c16}
  stream.async.dispatch @kernels::@read(%part[%c4 to %c8 for %c4]) : (!external{%c16}) -> !external{%n}
  util.return
}

// -----

!r = !stream.resource<transient>

// Nothing needs the old contents.
// CHECK-LABEL: @last_user_takes_the_source
// CHECK: %[[MADE:.+]] = stream.async.dispatch
// CHECK-NEXT: stream.async.fill %{{.+}}, %[[MADE]][
util.func @last_user_takes_the_source(%n: index, %at: index, %word: i32) -> !r {
  %made = stream.async.dispatch @e::@f() : () -> !r{%n}
  %own = stream.async.clone %made : !r{%n} -> !r{%n}
  %new = stream.async.fill %word, %own[%at to %n for %n] : i32 -> %own as !r{%n}
  util.return %new : !r
}

// The caller gets the contents from before the fill.
// CHECK-LABEL: @source_that_is_still_needed_keeps_its_clone
// CHECK: stream.async.clone
util.func @source_that_is_still_needed_keeps_its_clone(%n: index, %at: index, %word: i32) -> (!r, !r) {
  %made = stream.async.dispatch @e::@f() : () -> !r{%n}
  %own = stream.async.clone %made : !r{%n} -> !r{%n}
  %new = stream.async.fill %word, %own[%at to %n for %n] : i32 -> %own as !r{%n}
  util.return %made, %new : !r, !r
}

// The next iteration would find this one's fill.
// CHECK-LABEL: @clone_in_a_loop_of_a_value_from_outside_stays
// CHECK: stream.async.clone
util.func @clone_in_a_loop_of_a_value_from_outside_stays(%n: index, %at: index, %word: i32) {
  %made = stream.async.dispatch @e::@f() : () -> !r{%n}
  scf.for %i = %at to %n step %at {
    %own = stream.async.clone %made : !r{%n} -> !r{%n}
    %new = stream.async.fill %word, %own[%i to %n for %at] : i32 -> %own as !r{%n}
    %kept = util.optimization_barrier %new : !r
  }
  util.return
}

// A slice is a value, and must not see a later write to its source.
// CHECK-LABEL: @slice_of_what_is_then_written_stays
// CHECK: %[[PART:.+]] = stream.async.slice
// CHECK: @e::@read(%[[PART]][
util.func @slice_of_what_is_then_written_stays(%word: i32) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %made = stream.async.dispatch @e::@f() : () -> !r{%c8}
  %part = stream.async.slice %made[%c0 to %c4] : !r{%c8} -> !r{%c4}
  %new = stream.async.fill %word, %made[%c0 to %c4 for %c4] : i32 -> %made as !r{%c8}
  %read = stream.async.dispatch @e::@read(%part[%c0 to %c4 for %c4]) : (!r{%c4}) -> !r{%c4}
  util.return %new, %read : !r, !r
}

// One device need not reach the memory of another.
// CHECK-LABEL: @transfer_between_devices_stays
// CHECK: stream.async.transfer
util.func @transfer_between_devices_stays(%n: index) -> !r {
  %made = stream.async.dispatch on(#hal.device.promise<@a>) @e::@f() : () -> !r{%n}
  %moved = stream.async.transfer %made : !r{%n} from(#hal.device.promise<@a>) -> to(#hal.device.promise<@b>) !r{%n}
  util.return %moved : !r
}
