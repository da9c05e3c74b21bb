// RUN: pyrepro-opt --split-input-file --iree-stream-conversion=simplify %s | FileCheck %s

// Only a tensor with other dims needs a size of its own.
// CHECK-LABEL: @equal_sizes_are_shared
util.func public @equal_sizes_are_shared(%x: f32, %n: index, %m: index) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  // CHECK-NEXT: %[[N:.+]] = stream.tensor.sizeof tensor<?xf32>{%arg1}
  // CHECK-NEXT: stream.tensor.splat {{.+}}{%[[N]]}
  // CHECK-NEXT: stream.tensor.splat {{.+}}{%[[N]]}
  // CHECK-NEXT: %[[M:.+]] = stream.tensor.sizeof tensor<?xf32>{%arg2}
  // CHECK-NEXT: stream.tensor.splat {{.+}}{%[[M]]}
  %0 = flow.tensor.splat %x : tensor<?xf32>{%n}
  %1 = flow.tensor.splat %x : tensor<?xf32>{%n}
  %2 = flow.tensor.splat %x : tensor<?xf32>{%m}
  util.return %0, %1, %2 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// -----

util.global private @a : !hal.device
util.global private @b : !hal.device
// CHECK-LABEL: @only_a_move_to_elsewhere_is_a_transfer
util.func public @only_a_move_to_elsewhere_is_a_transfer(%x: f32, %i: index) -> f32 {
  %0 = flow.tensor.splat %x : tensor<4xf32> attributes {stream.affinity = #hal.device.affinity<@a>}
  // CHECK: stream.async.clone on(#hal.device.affinity<@a>)
  %1 = flow.tensor.transfer %0 : tensor<4xf32> to #hal.device.affinity<@a>
  // CHECK-NEXT: stream.async.transfer {{.+}} to(#hal.device.affinity<@b>) !stream.resource<*>
  %2 = flow.tensor.transfer %1 : tensor<4xf32> to #hal.device.affinity<@b>
  // CHECK: stream.async.transfer {{.+}} to(#hal.device.affinity<@b>) !stream.resource<staging>
  %3 = flow.tensor.load %2[%i] : tensor<4xf32>
  util.return %3 : f32
}
