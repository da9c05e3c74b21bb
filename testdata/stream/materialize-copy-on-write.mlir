// RUN: pyrepro-opt --split-input-file --iree-stream-materialize-copy-on-write %s | FileCheck %s

!any = !stream.resource<*>
!external = !stream.resource<external>

// The next iteration needs the value as it was.
// CHECK-LABEL: @sole_user_in_a_loop_gets_a_clone
// CHECK: %[[START:.+]] = stream.async.splat
// CHECK: scf.for
// CHECK-NEXT: %[[OWN:.+]] = stream.async.clone %[[START]]
// CHECK-NEXT: %[[ONCE:.+]] = stream.async.fill %{{.+}}, %[[OWN]]
// CHECK-NEXT: fill %{{.+}}, %[[ONCE]]
util.func public @sole_user_in_a_loop_gets_a_clone(%n: index, %c0: index, %word: i32) {
  %start = stream.async.splat %word : i32 -> !any{%n}
  scf.for %i = %c0 to %n step %n {
    %0 = stream.async.fill %word, %start[%c0 to %i for %i] : i32 -> %start as !any{%n}
    %1 = stream.async.fill %word, %0[%c0 to %i for %i] : i32 -> %0 as !any{%n}
  }
  util.return
}

// The caller lends the one, and wants the other written.
// CHECK-LABEL: @input_is_cloned_but_not_storage
// CHECK: %[[STORAGE:.+]] = stream.tensor.import
// CHECK: %[[INPUT:.+]] = stream.async.cast
// CHECK-NEXT: %[[OWN:.+]] = stream.async.clone %[[INPUT]]
// CHECK-NEXT: %[[NEW:.+]] = stream.async.fill %{{.+}}, %[[OWN]]
// CHECK-NEXT: update %[[NEW]], %[[STORAGE]]
util.func public @input_is_cloned_but_not_storage(
    %a: !util.buffer, %b: !util.buffer, %n: index, %c0: index, %word: i32) {
  %storage = stream.tensor.import %a : !util.buffer -> tensor<4xi32> in !external{%n}
  %lent = stream.tensor.import %b : !util.buffer -> tensor<4xi32> in !external{%n}
  %input = stream.async.cast %lent : !external{%n} -> !any{%n}
  %new = stream.async.fill %word, %input[%c0 to %n for %n] : i32 -> %input as !any{%n}
  %0 = stream.async.update %new, %storage[%c0 to %n] : !any{%n} -> %storage as !external{%n}
  util.return
}

// -----

!any = !stream.resource<*>

// The caller may still need it.
// CHECK-LABEL: @argument_is_cloned_before_a_write
// CHECK-NEXT: %[[OWN:.+]] = stream.async.clone %arg0
// CHECK-NEXT: stream.async.fill %{{.+}}, %[[OWN]][
util.func @argument_is_cloned_before_a_write(%x: !any, %n: index, %at: index, %word: i32) -> !any {
  %0 = stream.async.fill %word, %x[%at to %n for %n] : i32 -> %x as !any{%n}
  util.return %0 : !any
}

// Nothing else can see it.
// CHECK-LABEL: @fresh_value_with_one_user_is_not_cloned
// CHECK-NOT: stream.async.clone
util.func @fresh_value_with_one_user_is_not_cloned(%n: index, %at: index, %word: i32) -> !any {
  %made = stream.async.dispatch @e::@f() : () -> !any{%n}
  %0 = stream.async.fill %word, %made[%at to %n for %n] : i32 -> %made as !any{%n}
  util.return %0 : !any
}

// The other user must see the old contents.
// CHECK-LABEL: @value_with_two_users_is_cloned
// CHECK: %[[MADE:.+]] = stream.async.dispatch
// CHECK-NEXT: %[[OWN:.+]] = stream.async.clone %[[MADE]]
// CHECK-NEXT: %[[NEW:.+]] = stream.async.fill %{{.+}}, %[[OWN]][
// CHECK-NEXT: util.return %[[MADE]], %[[NEW]]
util.func @value_with_two_users_is_cloned(%n: index, %at: index, %word: i32) -> (!any, !any) {
  %made = stream.async.dispatch @e::@f() : () -> !any{%n}
  %0 = stream.async.fill %word, %made[%at to %n for %n] : i32 -> %made as !any{%n}
  util.return %made, %0 : !any, !any
}

// Only a tied operand is written.
// CHECK-LABEL: @operand_that_is_only_read_is_not_cloned
// CHECK-NOT: stream.async.clone
util.func @operand_that_is_only_read_is_not_cloned(%x: !any, %n: index, %at: index) -> !any {
  %0 = stream.async.dispatch @e::@f(%x[%at to %n for %n]) : (!any{%n}) -> !any{%n}
  util.return %0 : !any
}
