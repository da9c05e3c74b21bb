// RUN: pyrepro-opt --iree-stream-clone-to-consumers %s | FileCheck %s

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

// CHECK-LABEL: @one_device_shares
// CHECK: flow.tensor.splat
// CHECK-NOT: flow.tensor.splat
util.func public @one_device_shares(%x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %all = flow.tensor.splat %x : tensor<4xf32>
  %a = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  %b = flow.tensor.transfer %all : tensor<4xf32> to #hal.device.promise<@a>
  util.return %a, %b : tensor<4xf32>, tensor<4xf32>
}
