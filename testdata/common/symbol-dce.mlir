// RUN: pyrepro-opt --split-input-file --symbol-dce %s | FileCheck %s

// These two keep only each other alive.
// CHECK-NOT: @ping
// CHECK-NOT: @pong
func.func private @ping() {
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}
// CHECK: func.func private @called
func.func private @called()
// CHECK: func.func private @named_in_an_attribute
func.func private @named_in_an_attribute()
// CHECK: func.func @main
func.func @main() attributes {test.uses = [{deep = @named_in_an_attribute}]} {
  call @called() : () -> ()
  return
}
// CHECK: module @inner
// CHECK-NOT: @unused
module @inner {
  func.func private @unused()
}

// -----

// Once the function has gone, nothing names the global.
// CHECK-LABEL: module @what_only_dead_code_names_goes
// CHECK-NOT: util.
module @what_only_dead_code_names_goes {
  util.global private @g : i32
  util.func private @dead() -> i32 {
    %0 = util.global.load @g : i32
    util.return %0 : i32
  }
}

// -----

// An initializer runs although nothing calls it.
// CHECK-LABEL: module @what_an_initializer_names_stays
// CHECK-NEXT: util.func private @set_up
module @what_an_initializer_names_stays {
  util.func private @set_up()
  util.initializer {
    util.call @set_up() : () -> ()
    util.return
  }
}
