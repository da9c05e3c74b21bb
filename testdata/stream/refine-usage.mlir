// RUN: pyrepro-opt --split-input-file --iree-stream-refine-usage %s | FileCheck %s

!any = !stream.resource<*>

// What the outside can see is external.
// CHECK-LABEL: @public_callee
// CHECK-SAME: (%{{.+}}: !stream.resource<external>) -> !stream.resource<external>
util.func public @public_callee(%value: !any) -> !any {
  util.return %value : !any
}
// Nothing outside can see this one.
// CHECK-LABEL: @private_callee
// CHECK-SAME: (%{{.+}}: !stream.resource<transient>)
util.func private @private_callee(%value: !any) {
  util.return
}
// An operand and the callee's argument are one buffer.
// CHECK-LABEL: @caller_follows_its_callees
// CHECK: splat {{.+}} -> !stream.resource<external>
// CHECK: splat {{.+}} -> !stream.resource<transient>
// CHECK: @public_callee({{.+}}) : (!stream.resource<external>) -> !stream.resource<external>
util.func public @caller_follows_its_callees(%n: index, %word: i32) {
  %seen = stream.async.splat %word : i32 -> !any{%n}
  %hidden = stream.async.splat %word : i32 -> !any{%n}
  %back = util.call @public_callee(%seen) : (!any) -> !any
  util.call @private_callee(%hidden) : (!any) -> ()
  util.return
}

// -----

!any = !stream.resource<*>
!variable = !stream.resource<variable>
util.global private mutable @state : !variable

// The two ends of a copy get one lifetime, so that the copy can go.
// CHECK-LABEL: @constant_that_is_stored_is_variable
// CHECK: constant : !stream.resource<constant>{{.+}} dense<1>
// CHECK: constant : !stream.resource<variable>{{.+}} dense<2>
util.func public @constant_that_is_stored_is_variable(%n: index, %c0: index) {
  %read = stream.async.constant : !any{%n} = dense<1> : tensor<4xi32>
  %stored = stream.async.constant : !any{%n} = dense<2> : tensor<4xi32>
  %sum = stream.async.dispatch @kernels::@sum(%read[%c0 to %n for %n]) : (!any{%n}) -> !any{%n}
  %kept = stream.async.clone %stored : !any{%n} -> !variable{%n}
  util.global.store %kept, @state : !variable
  util.return
}

// -----

!any = !stream.resource<*>
!constant = !stream.resource<constant>
!external = !stream.resource<external>

// To make all of it external would copy the whole weight in each call.
// CHECK-LABEL: @only_the_exported_part_of_a_weight_is_copied
// CHECK: %[[WEIGHT:.+]] = stream.async.clone {{.+}} -> !stream.resource<constant>
// CHECK: %[[ROOM:.+]] = stream.async.alloca : !stream.resource<external>
// CHECK: %[[PART:.+]] = stream.async.copy %[[WEIGHT]]{{.+}}, %[[ROOM]]
// CHECK-NEXT: util.return %[[PART]]
util.func public @only_the_exported_part_of_a_weight_is_copied(
    %weight: !constant, %n: index, %half: index) -> !external {
  %value = stream.async.clone %weight : !constant{%n} -> !any{%n}
  %part = stream.async.slice %value[%half to %n] : !any{%n} -> !any{%half}
  %result = stream.async.cast %part : !any{%half} -> !external{%half}
  util.return %result : !external
}

// Constant memory may be mapped read-only.
// CHECK-LABEL: @written_constant_is_transferred
// CHECK: transfer {{.+}} !stream.resource<constant>{{.+}} -> !stream.resource<transient>
util.func public @written_constant_is_transferred(
    %weight: !constant, %n: index, %c0: index, %word: i32) {
  %value = stream.async.cast %weight : !constant{%n} -> !any{%n}
  %filled = stream.async.fill %word, %value[%c0 to %n for %n] : i32 -> %value as !any{%n}
  util.return
}

// That copy must stay anyway, and the outside does not see its result.
// CHECK-LABEL: @lifetime_stops_at_another_device
// CHECK: transfer {{.+}} to(#hal.device.promise<@b>) !stream.resource<transient>
util.func public @lifetime_stops_at_another_device(%input: !external, %n: index) {
  %moved = stream.async.transfer %input : !external{%n}
      from(#hal.device.promise<@a>) -> to(#hal.device.promise<@b>) !any{%n}
  util.return
}

// -----

!any = !stream.resource<*>

// Only the result leaves the function.
// CHECK-LABEL: @temporary_is_transient_and_result_is_external
// CHECK: @e::@first() : () -> !stream.resource<transient>
// CHECK: @e::@second({{.+}} -> !stream.resource<external>
util.func public @temporary_is_transient_and_result_is_external(%n: index, %at: index) -> !any {
  %0 = stream.async.dispatch @e::@first() : () -> !any{%n}
  %1 = stream.async.dispatch @e::@second(%0[%at to %n for %n]) : (!any{%n}) -> !any{%n}
  util.return %1 : !any
}

// A tied operand and its result are one buffer.
// CHECK-LABEL: @lifetime_passes_back_through_a_tie
// CHECK: stream.async.splat {{.+}} -> !stream.resource<external>
util.func public @lifetime_passes_back_through_a_tie(%n: index, %at: index, %word: i32) -> !any {
  %0 = stream.async.splat %word : i32 -> !any{%n}
  %1 = stream.async.dispatch @e::@f(%0[%at to %n for %n]) : (!any{%n}) -> %0{%n}
  util.return %1 : !any
}

// Either may be what the caller gets.
// CHECK-LABEL: @both_choices_of_a_select_get_its_lifetime
// CHECK-COUNT-2: stream.async.splat {{.+}} -> !stream.resource<external>
util.func public @both_choices_of_a_select_get_its_lifetime(%n: index, %u: i32, %v: i32, %p: i1) -> !any {
  %0 = stream.async.splat %u : i32 -> !any{%n}
  %1 = stream.async.splat %v : i32 -> !any{%n}
  %2 = arith.select %p, %0, %1 : !any
  util.return %2 : !any
}
