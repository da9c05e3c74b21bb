// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-lowering-to-tensors %s | FileCheck %s

// This is what the conversion leaves.
// CHECK-LABEL: @stream_tensor_op_is_accepted
util.func @stream_tensor_op_is_accepted(%v: f32, %n: index) -> !stream.resource<*> {
  %0 = stream.tensor.splat %v : f32 -> tensor<4xf32> in !stream.resource<*>{%n}
  util.return %0 : !stream.resource<*>
}

// -----

// A kernel computes on tensors until its code is generated.
// CHECK-LABEL: @tensor_op_in_an_executable_is_accepted
stream.executable private @tensor_op_in_an_executable_is_accepted {
  builtin.module {
    func.func @f() {
      %0 = tensor.empty() : tensor<4xf32>
      return
    }
  }
}

// -----

util.func @flow_op_is_refused(%v: f32) {
  // expected-error @+1 {{flow.tensor.splat}}
  %0 = flow.tensor.splat %v : tensor<4xf32>
  util.return
}

// -----

util.func @tensor_op_on_the_host_is_refused() {
  // expected-error @+1 {{tensor.empty}}
  %0 = tensor.empty() : tensor<4xf32>
  util.return
}

// -----

util.func @hal_import_is_refused(%view: !hal.buffer_view) {
  // expected-error @+1 {{hal.tensor.import}}
  %0 = hal.tensor.import %view : !hal.buffer_view -> tensor<4xf32>
  util.return
}
