// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

// CHECK-LABEL: @fences_are_awaited_once
// CHECK-SAME: (%{{.+}}: !hal.device, %[[FENCE:.+]]: !hal.fence, %{{.+}}: i32)
// CHECK-NEXT: hal.fence.await until([%[[FENCE]]])
// CHECK-NEXT: util.return
util.func @fences_are_awaited_once(%device: !hal.device, %fence: !hal.fence, %time: i32) {
  %unused = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  %none = hal.fence.join at([]) flags("None") -> !hal.fence
  %same = hal.fence.join at([%fence, %none]) flags("None") -> !hal.fence
  %status = hal.fence.await until([%same, %none, %fence]) timeout_millis(%time) flags("None") : i32
  util.return
}

// CHECK-LABEL: @barrier_with_no_wait
// CHECK-SAME: %[[DONE:[a-z0-9]+]]: !hal.fence)
// CHECK-NEXT: hal.fence.signal<%[[DONE]] : !hal.fence>
// CHECK-NEXT: util.return
util.func @barrier_with_no_wait(%device: !hal.device, %queues: i64, %done: !hal.fence) {
  %none = util.null : !hal.fence
  hal.device.queue.barrier<%device : !hal.device> affinity(%queues) wait(%none) signal(%done) flags("None")
  util.return
}

// CHECK-LABEL: @round_trip_keeps_its_wait
// CHECK-SAME: (%[[VIEW:.+]]: !hal.buffer_view,
// CHECK-NEXT: hal.tensor.import wait
// CHECK-NEXT: %[[LATE:.+]] = hal.tensor.export
// CHECK-NEXT: util.return %[[VIEW]], %[[LATE]]
util.func @round_trip_keeps_its_wait(%view: !hal.buffer_view, %ready: !hal.fence) -> (!hal.buffer_view, !hal.buffer_view) {
  %0 = hal.tensor.import %view : !hal.buffer_view -> tensor<2xf32>
  %1 = hal.tensor.export %0 : tensor<2xf32> -> !hal.buffer_view
  %2 = hal.tensor.import wait(%ready) => %view : !hal.buffer_view -> tensor<2xf32>
  %3 = hal.tensor.export %2 : tensor<2xf32> -> !hal.buffer_view
  util.return %1, %3 : !hal.buffer_view, !hal.buffer_view
}

// CHECK-LABEL: @tensors_are_joined_once
// CHECK-NEXT: %[[ONCE:.+]] = hal.tensor.barrier join(%{{[a-z0-9]+}} : tensor<2xf32>)
// CHECK-NEXT: util.return %[[ONCE]], %[[ONCE]]
util.func @tensors_are_joined_once(%tensor: tensor<2xf32>, %done: !hal.fence) -> (tensor<2xf32>, tensor<2xf32>) {
  %0:2 = hal.tensor.barrier join(%tensor, %tensor : tensor<2xf32>, tensor<2xf32>) => %done : !hal.fence
  util.return %0#0, %0#1 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @queries_of_a_new_view
// CHECK-SAME: %[[ROWS:[a-z0-9]+]]: index, %[[TYPE:[a-z0-9]+]]: i32)
// CHECK-NEXT: util.return %[[ROWS]], %[[TYPE]]
util.func @queries_of_a_new_view(%buffer: !hal.buffer, %n: index, %rows: index, %type: i32) -> (index, i32) {
  %dense = hal.encoding_type<dense_row_major> : i32
  %view = hal.buffer_view.create buffer(%buffer : !hal.buffer)[%n, %n] shape([%n, %rows]) type(%type) encoding(%dense) : !hal.buffer_view
  %0 = hal.buffer_view.dim<%view : !hal.buffer_view>[1] : index
  %1 = hal.buffer_view.element_type<%view : !hal.buffer_view> : i32
  util.return %0, %1 : index, i32
}
