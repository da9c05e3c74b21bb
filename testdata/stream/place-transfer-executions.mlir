// RUN: pyrepro-opt --iree-stream-place-transfer-executions %s | FileCheck %s

!r = !stream.resource<transient>
!ext = !stream.resource<external>
#cpu = #hal.device.promise<@cpu>
#gpu = #hal.device.promise<@gpu>

// CHECK-LABEL: @exporting_device_fetches
// CHECK-NEXT: stream.async.transfer on(#hal.device.promise<@cpu>) %arg0
util.func @exporting_device_fetches(%r: !r, %n: index) -> !hal.buffer_view {
  %0 = stream.async.transfer %r : !r{%n} from(#gpu) -> to(#cpu) !ext{%n}
  %1 = stream.tensor.export on(#cpu) %0 : tensor<8xi8> in !ext{%n} -> !hal.buffer_view
  util.return %1 : !hal.buffer_view
}

// CHECK-LABEL: @otherwise_the_source_sends
// CHECK-NEXT: stream.async.transfer %arg0
util.func @otherwise_the_source_sends(%r: !r, %n: index) -> !r {
  %0 = stream.async.transfer %r : !r{%n} from(#gpu) -> to(#cpu) !r{%n}
  util.return %0 : !r
}
