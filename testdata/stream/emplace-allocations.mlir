// RUN: pyrepro-opt --split-input-file --iree-stream-emplace-allocations %s | FileCheck %s

!any = !stream.resource<*>

// The kernel takes its bindings by position, so the result between gets memory too.
// Only the generic form can tie a result to the second use of a value. It lists the operands, then
// their sizes, starts and ends.
// CHECK-LABEL: @results_are_bound_in_their_order
// CHECK: %[[ROOM:.+]] = stream.async.alloca : !stream.resource<*>{%c8}
// CHECK: %[[SPARE:.+]] = stream.async.alloca : !stream.resource<*>{%c4}
// CHECK: %[[MADE:.+]]:3 = "stream.async.dispatch"(%[[ROOM]], %[[SPARE]], %[[ROOM]],
// CHECK-SAME: {{^}} %c8, %c4, %c8, %c4, %c0, %c0, %c8, %c4, %c4,
// CHECK-SAME: tied_operands = [0 : index, 1 : index, 2 : index]
// CHECK-NEXT: util.return %[[MADE]]#0
util.func public @results_are_bound_in_their_order() -> !any {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %made:3 = stream.async.dispatch @kernels::@three() : () -> (!any{%c4}, !any{%c4}, !any{%c4})
  %room = stream.async.alloca : !any{%c8}
  %0 = stream.async.update %made#2, %room[%c0 to %c4] : !any{%c4} -> %room as !any{%c8}
  %1 = stream.async.update %made#0, %0[%c4 to %c8] : !any{%c4} -> %0 as !any{%c8}
  util.return %1 : !any
}

// The clone must see the old contents.
// CHECK-LABEL: @target_that_is_read_in_between
// CHECK: stream.async.update
util.func public @target_that_is_read_in_between(%room: !any, %c0: index, %n: index) -> (!any, !any) {
  %made = stream.async.dispatch @kernels::@one() : () -> !any{%n}
  %old = stream.async.clone %room : !any{%n} -> !any{%n}
  %new = stream.async.update %made, %room[%c0 to %n] : !any{%n} -> %room as !any{%n}
  util.return %old, %new : !any, !any
}

// It would overwrite its own input.
// CHECK-LABEL: @target_that_the_dispatch_reads
// CHECK: stream.async.update
util.func public @target_that_the_dispatch_reads(%room: !any, %c0: index, %n: index) -> !any {
  %made = stream.async.dispatch @kernels::@reverse(%room[%c0 to %n for %n]) : (!any{%n}) -> !any{%n}
  %new = stream.async.update %made, %room[%c0 to %n] : !any{%n} -> %room as !any{%n}
  util.return %new : !any
}

// -----

!any = !stream.resource<*>

// That saves a buffer and a copy.
// CHECK-LABEL: @result_is_written_where_it_would_be_copied_to
// CHECK: @e::@f(%arg0[%c4 to %c8 for %c4]) {{.+}} -> %arg0{
// CHECK-NOT: stream.async.update
util.func @result_is_written_where_it_would_be_copied_to(%room: !any) -> !any {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %made = stream.async.dispatch @e::@f() : () -> !any{%c4}
  %new = stream.async.update %made, %room[%c4 to %c8] : !any{%c4} -> %room as !any{%c8}
  util.return %new : !any
}

// The caller needs the result by itself too.
// CHECK-LABEL: @result_with_another_user_is_copied
// CHECK: stream.async.update
util.func @result_with_another_user_is_copied(%room: !any) -> (!any, !any) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %made = stream.async.dispatch @e::@f() : () -> !any{%c4}
  %new = stream.async.update %made, %room[%c4 to %c8] : !any{%c4} -> %room as !any{%c8}
  util.return %new, %made : !any, !any
}

// The dispatch would write the target on the other path too.
// CHECK-LABEL: @update_in_a_branch_stays
// CHECK: stream.async.update
util.func @update_in_a_branch_stays(%room: !any, %p: i1) -> !any {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %made = stream.async.dispatch @e::@f() : () -> !any{%c4}
  %either = scf.if %p -> !any {
    %new = stream.async.update %made, %room[%c4 to %c8] : !any{%c4} -> %room as !any{%c8}
    scf.yield %new : !any
  } else {
    scf.yield %room : !any
  }
  util.return %either : !any
}
