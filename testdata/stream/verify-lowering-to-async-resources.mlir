// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-lowering-to-async-resources %s | FileCheck %s

// Lifetimes and regions come later.
// CHECK-LABEL: @unrefined_async_op_is_accepted
util.func @unrefined_async_op_is_accepted(%v: i32, %n: index) -> !stream.resource<*> {
  %0 = stream.async.splat %v : i32 -> !stream.resource<*>{%n}
  util.return %0 : !stream.resource<*>
}

// An import is named for tensors, but stays until HAL.
// CHECK-LABEL: @import_is_accepted
util.func @import_is_accepted(%view: !hal.buffer_view, %n: index) {
  %0 = stream.tensor.import %view : !hal.buffer_view -> tensor<4xf32> in !stream.resource<external>{%n}
  util.return
}

// -----

util.func @tensor_op_is_refused(%v: f32, %n: index) {
  // expected-error @+1 {{stream.tensor.splat}}
  %0 = stream.tensor.splat %v : f32 -> tensor<4xf32> in !stream.resource<*>{%n}
  util.return
}
