// RUN: pyrepro-opt --iree-stream-annotate-affinities %s | FileCheck %s

module attributes {stream.affinity.default = #hal.device.promise<@host>} {
  // CHECK: util.global private @weights {stream.affinities = [#hal.device.promise<@a>]}
  util.global private @weights : tensor<4xf32>
  // CHECK: util.global private @unused {stream.affinities = [#hal.device.promise<@host>]}
  util.global private @unused : tensor<4xf32>
  util.func public @main(%x: f32) {
    %w = util.global.load @weights : tensor<4xf32>
    %0 = flow.tensor.transfer %w : tensor<4xf32> to #hal.device.promise<@a>
    // CHECK: flow.tensor.splat {{.+}} {stream.affinities = [#hal.device.promise<@a>, #hal.device.promise<@b>]
    %1 = flow.tensor.splat %x : tensor<4xf32>
    %2 = flow.tensor.transfer %1 : tensor<4xf32> to #hal.device.promise<@a>
    %3 = flow.tensor.transfer %1 : tensor<4xf32> to #hal.device.promise<@b>
    // CHECK: flow.dispatch {{.+}} {stream.affinities = [#hal.device.promise<@b>]
    %4 = flow.dispatch @e::@f(%3) : (tensor<4xf32>) -> tensor<4xf32>
    util.return
  }
}
