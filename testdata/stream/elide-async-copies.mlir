// RUN: pyrepro-opt --split-input-file --iree-stream-elide-async-copies %s | FileCheck %s

!variable = !stream.resource<variable>
util.global private mutable @cache : !variable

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
