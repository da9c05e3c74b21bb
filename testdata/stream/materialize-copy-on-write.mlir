// RUN: pyrepro-opt --iree-stream-materialize-copy-on-write %s | FileCheck %s

!any = !stream.resource<*>
!external = !stream.resource<external>

// CHECK-LABEL: @sole_user_in_a_loop
// CHECK: %[[START:.+]] = stream.async.splat
// CHECK: scf.for
// CHECK-NEXT: %[[OWN:.+]] = stream.async.clone %[[START]]
// CHECK-NEXT: %[[ONCE:.+]] = stream.async.fill %{{.+}}, %[[OWN]]
// CHECK-NEXT: fill %{{.+}}, %[[ONCE]]
util.func public @sole_user_in_a_loop(%n: index, %c0: index, %word: i32) {
  %start = stream.async.splat %word : i32 -> !any{%n}
  scf.for %i = %c0 to %n step %n {
    %0 = stream.async.fill %word, %start[%c0 to %i for %i] : i32 -> %start as !any{%n}
    %1 = stream.async.fill %word, %0[%c0 to %i for %i] : i32 -> %0 as !any{%n}
  }
  util.return
}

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
