// RUN: pyrepro-opt --split-input-file --iree-stream-annotate-affinities %s | FileCheck %s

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

// -----

// Work goes to its data, so that nothing is transferred.
// CHECK-LABEL: @op_runs_where_its_operand_lives
// CHECK: @e::@second{{.+}} {stream.affinities = [#hal.device.promise<@a>]
util.func @op_runs_where_its_operand_lives() {
  %0 = flow.dispatch @e::@first() {stream.affinity = #hal.device.promise<@a>} : () -> tensor<4xf32>
  %1 = flow.dispatch @e::@second(%0) : (tensor<4xf32>) -> tensor<4xf32>
  util.return
}

// A number lives on the host.
// CHECK-LABEL: @scalar_op_gets_no_affinity
// CHECK-NEXT: arith.addi %arg0, %arg0 : i32
util.func @scalar_op_gets_no_affinity(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  util.return %0 : i32
}
