// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-conversion %s | FileCheck %s

// CHECK: util.global private mutable @state : !stream.resource<variable>
// CHECK-NEXT: util.global private mutable @state__size : index
// CHECK-NEXT: util.initializer
// CHECK-NEXT: stream.tensor.constant : tensor<2xf32> in !stream.resource<variable> = #stream.parameter.named<"m"::"w">
util.global private mutable @state = #flow.parameter.named<"m"::"w"> : tensor<2xf32>
// A resource does not know its own size.
// CHECK-LABEL: @globals_keep_their_sizes
util.func public @globals_keep_their_sizes() -> tensor<2xf32> {
  // CHECK: %[[SIZE:.+]] = util.global.load @state__size
  // CHECK: %[[VALUE:.+]] = stream.async.transfer
  // CHECK: util.return %[[VALUE]], %[[SIZE]]
  %0 = util.global.load @state : tensor<2xf32>
  util.return %0 : tensor<2xf32>
}

// -----

// CHECK: @tied(%arg0: !stream.resource<*>, %arg1: index, %arg2: !stream.resource<*> {a.b}, %arg3: index) -> (%arg2, index)
util.func private @tied(%a: tensor<4xf32>, %b: tensor<?xf32> {a.b}) -> %b
// Each size shifts the operands after it.
// CHECK-LABEL: @ties_follow_their_operands
util.func public @ties_follow_their_operands(%a: tensor<4xf32>, %b: tensor<?xf32>) {
  // CHECK: util.call @tied(%arg0, %arg1, %arg2, %arg3) : {{.+}} -> (%arg2, index)
  %0 = util.call @tied(%a, %b) : (tensor<4xf32>, tensor<?xf32>) -> %b
  util.return
}

// -----

// Only an op that is pinned to another device takes a transfer.
// CHECK-LABEL: @work_follows_its_operands
util.func public @work_follows_its_operands(%x: f32) -> tensor<4xf32> {
  // CHECK: %[[SPLAT:.+]] = stream.tensor.splat on(#hal.device.promise<@a>)
  %0 = flow.tensor.splat %x : tensor<4xf32>
  // CHECK: %[[FIRST:.+]] = stream.tensor.dispatch on(#hal.device.promise<@a>) @e::@f(%[[SPLAT]])
  %1 = flow.dispatch @e::@f(%0) {stream.affinity = #hal.device.promise<@a>} : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: %[[MOVED:.+]] = stream.async.transfer %[[FIRST]] {{.+}} from(#hal.device.promise<@a>) -> to(#hal.device.promise<@b>)
  // CHECK: %[[SECOND:.+]] = stream.tensor.dispatch on(#hal.device.promise<@b>) @e::@f(%[[MOVED]])
  %2 = flow.dispatch @e::@f(%1) {stream.affinity = #hal.device.promise<@b>} : (tensor<4xf32>) -> %1
  // CHECK-NOT: transfer
  // CHECK: stream.tensor.dispatch on(#hal.device.promise<@b>) @e::@f(%[[SECOND]])
  %3 = flow.dispatch @e::@f(%2) : (tensor<4xf32>) -> tensor<4xf32>
  util.return %3 : tensor<4xf32>
}

// -----

// A resource has no shape to take the count from.
// CHECK-LABEL: @collective_counts_its_elements
util.func public @collective_counts_its_elements(%x: tensor<?x4xf32>, %n: index) -> tensor<?x4xf32> {
  // CHECK: %[[CHANNEL:.+]] = stream.channel.create
  %channel = flow.channel.default : !flow.channel
  %0 = flow.tensor.empty : tensor<?x4xf32>{%n}
  // CHECK: %[[COUNT:.+]] = arith.muli %arg2
  // CHECK: stream.async.collective<all_reduce with sum : f32>[%[[COUNT]]] channel(%[[CHANNEL]])
  %1 = flow.collective.all_reduce sum, f32, %0, %x, %channel : (tensor<?x4xf32>, tensor<?x4xf32>, !flow.channel) -> %0 as tensor<?x4xf32>{%n}
  util.return %1 : tensor<?x4xf32>
}

// -----

util.func public @columns_are_no_range_of_bytes(%x: tensor<4x4xf32>, %i: index, %j: index) {
  // expected-error @+1 {{to be one contiguous range of tensor<4x4xf32>}}
  %0 = flow.tensor.slice %x[%i, %i for %j, %j] : tensor<4x4xf32> -> tensor<2x2xf32>
  util.return
}

// -----

util.func public @work_outside_of_a_dispatch(%x: tensor<4xf32>) {
  // expected-error @+2 {{computes on tensors outside of a dispatch}}
  // expected-note @+1 {{--compile-to=flow}}
  %0 = arith.addf %x, %x : tensor<4xf32>
  util.return
}

// -----

// A resource does not know its own size.
// CHECK-LABEL: @tensor_becomes_a_resource_and_its_size
// CHECK-SAME: (%[[X:.+]]: !stream.resource<*>, %[[SIZE:.+]]: index) -> (!stream.resource<*>, index)
// CHECK-NEXT: util.return %[[X]], %[[SIZE]]
util.func private @tensor_becomes_a_resource_and_its_size(%x: tensor<4xf32>) -> tensor<4xf32> {
  util.return %x : tensor<4xf32>
}

// The caller's memory is external, whatever lifetime its copies get.
// CHECK-LABEL: @import_is_external
// CHECK: stream.tensor.import {{.*}}%arg0 {{.+}} in !stream.resource<external>
util.func @import_is_external(%view: !hal.buffer_view) -> tensor<4xf32> {
  %0 = hal.tensor.import %view : !hal.buffer_view -> tensor<4xf32>
  util.return %0 : tensor<4xf32>
}

// The caller may still be writing the buffer.
// CHECK-LABEL: @import_waits_for_its_fence
// CHECK: %[[REACHED:.+]] = stream.timepoint.import %arg1
// CHECK: stream.timepoint.await %[[REACHED]]
util.func @import_waits_for_its_fence(%view: !hal.buffer_view, %fence: !hal.fence) -> tensor<4xf32> {
  %0 = hal.tensor.import wait(%fence) => %view : !hal.buffer_view -> tensor<4xf32>
  util.return %0 : tensor<4xf32>
}

// The host can read only staging memory.
// CHECK-LABEL: @element_is_loaded_from_staging_memory
// CHECK: %[[STAGED:.+]] = stream.async.transfer {{.+}} !stream.resource<staging>
// CHECK: stream.tensor.load %[[STAGED]]
util.func @element_is_loaded_from_staging_memory(%x: tensor<4xf32>, %i: index) -> f32 {
  %0 = flow.tensor.load %x[%i] : tensor<4xf32>
  util.return %0 : f32
}

// The size may change from one iteration to the next.
// CHECK-LABEL: @loop_carries_the_size_too
// CHECK: scf.for {{.+}} -> (!stream.resource<*>, index)
util.func @loop_carries_the_size_too(%x: tensor<4xf32>, %from: index, %to: index, %by: index) -> tensor<4xf32> {
  %0 = scf.for %i = %from to %to step %by iter_args(%last = %x) -> tensor<4xf32> {
    %next = flow.dispatch @e::@f(%last) : (tensor<4xf32>) -> tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  util.return %0 : tensor<4xf32>
}
