// RUN: pyrepro-opt --symbol-dce %s | FileCheck %s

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
