// RUN: pyrepro-opt %s --iree-stream-combine-initializers --iree-stream-drop-unread-globals \
// RUN:   --iree-stream-pin-forwarded-awaits --split-input-file | FileCheck %s

!v = !stream.resource<variable>
util.global private mutable @twice : !v
util.global private mutable @unread : !v

// One initializer is left. It stores once, and does no work for the global that nothing reads.
// CHECK: util.initializer
// CHECK-NOT: util.initializer
// CHECK: %[[FIRST:.+]] = stream.async.splat
// CHECK-NEXT: %[[SECOND:.+]] = stream.async.dispatch @e::@step(%[[FIRST]]
// CHECK-NEXT: util.global.store %[[SECOND]], @twice
// CHECK-NEXT: util.return
util.initializer {
  %n = arith.constant 16 : index
  %one = arith.constant 1 : i32
  %first = stream.async.splat %one : i32 -> !v{%n}
  util.global.store %first, @twice : !v
  util.return
}
util.initializer {
  %c0 = arith.constant 0 : index
  %n = arith.constant 16 : index
  %first = util.global.load @twice : !v
  %second = stream.async.dispatch @e::@step(%first[%c0 to %n for %n]) : (!v{%n}) -> !v{%n}
  util.global.store %second, @twice : !v
  %other = stream.async.dispatch @e::@other(%first[%c0 to %n for %n]) : (!v{%n}) -> !v{%n}
  util.global.store %other, @unread : !v
  util.return
}

util.func private @both() -> (!v, !v) {
  %value = util.global.load @twice : !v
  util.return %value, %value : !v, !v
}

// IREE's `ipo` crashes if only the later one is used.
// CHECK-LABEL: @takes_the_first_of_equal_results
// CHECK-NEXT: %[[PAIR:.+]]:2 = util.call @both
// CHECK-NEXT: util.return %[[PAIR]]#0
util.func public @takes_the_first_of_equal_results() -> !v {
  %pair:2 = util.call @both() : () -> (!v, !v)
  util.return %pair#1 : !v
}

// -----

// An inline value counts as a store, and so does each one in a callee.
// CHECK: util.global private mutable @count : i32
// CHECK: util.initializer
// CHECK-NEXT: %[[TWENTY:.+]] = arith.constant 20 : i32
// CHECK-NEXT: util.global.store %[[TWENTY]], @count
// CHECK-NEXT: util.return
util.global private mutable @count = 5 : i32
util.func private @double() {
  %old = util.global.load @count : i32
  %new = arith.addi %old, %old : i32
  util.global.store %new, @count : i32
  util.return
}
util.initializer {
  util.call @double() : () -> ()
  util.call @double() : () -> ()
  util.return
}
