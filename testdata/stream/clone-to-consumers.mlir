// RUN: pyrepro-opt --split-input-file --iree-stream-clone-to-consumers %s | FileCheck %s

// To splat again costs less than to transfer.
// CHECK-LABEL: @each_device_makes_its_own
// CHECK-NEXT: %[[A:.+]] = flow.tensor.splat
// CHECK-NEXT: transfer %[[A]] {{.+}}@a
// CHECK-NEXT: %[[B:.+]] = flow.tensor.splat
// CHECK-NEXT: transfer %[[B]] {{.+}}@b
util.func public @each_device_makes_its_own(%x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %all = flow.tensor.splat %x : tensor<4xf32>
  %a = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@b>
  util.return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// No transfer would be saved.
// CHECK-LABEL: @one_device_shares
// CHECK: flow.tensor.splat
// CHECK-NOT: flow.tensor.splat
util.func public @one_device_shares(%x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %all = flow.tensor.splat %x : tensor<4xf32>
  %a = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  util.return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// To run it again costs less than to transfer its result.
// CHECK-LABEL: @dispatch_that_reads_no_tensor_is_cloned
// CHECK-COUNT-2: flow.dispatch @e::@iota
util.func @dispatch_that_reads_no_tensor_is_cloned() -> (tensor<4xf32>, tensor<4xf32>) {
  %all = flow.dispatch @e::@iota() : () -> tensor<4xf32>
  %a = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@b>
  util.return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// Its input would have to be transferred instead.
// CHECK-LABEL: @dispatch_that_reads_a_tensor_is_not_cloned
// CHECK: flow.dispatch
// CHECK-NOT: flow.dispatch
util.func @dispatch_that_reads_a_tensor_is_not_cloned(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %all = flow.dispatch @e::@f(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %a = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@b>
  util.return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// The program has said where it is to be made.
// CHECK-LABEL: @op_with_an_affinity_is_not_cloned
// CHECK: flow.dispatch
// CHECK-NOT: flow.dispatch
util.func @op_with_an_affinity_is_not_cloned() -> (tensor<4xf32>, tensor<4xf32>) {
  %all = flow.dispatch @e::@iota() {stream.affinity = #hal.device.promise<@a>} : () -> tensor<4xf32>
  %a = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@b>
  util.return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// CHECK-LABEL: @each_device_uploads_a_constant
// CHECK-COUNT-2: flow.tensor.constant
util.func public @each_device_uploads_a_constant() -> (tensor<2xi32>, tensor<2xi32>) {
  %both = flow.tensor.constant dense<[3, 4]> : tensor<2xi32>
  %a = flow.tensor.transfer %both : tensor<2xi32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %both : tensor<2xi32> to #hal.device.promise<@b>
  util.return %a, %b : tensor<2xi32>, tensor<2xi32>
}
