// RUN: pyrepro-opt --iree-hal-outline-memoize-regions %s | FileCheck %s

util.global private @gpu : !hal.device

// The first region needs only constants, and the second an argument.
// CHECK-LABEL: @once_and_each_time
// CHECK: %[[KEPT:.+]] = util.global.load immutable @__once_and_each_time_memoize_result_0
// CHECK-NEXT: %[[FRESH:.+]] = arith.muli
// CHECK-NEXT: util.return %[[KEPT]], %[[FRESH]]
util.func @once_and_each_time(%n: index) -> (index, index) {
  %gpu = util.global.load @gpu : !hal.device
  %any = arith.constant -1 : i64
  %c3 = arith.constant 3 : index
  %kept = hal.device.memoize<%gpu : !hal.device> affinity(%any) -> index {
    %sum = arith.addi %c3, %c3 : index
    hal.return %sum : index
  }
  %fresh = hal.device.memoize<%gpu : !hal.device> affinity(%any) -> index {
    %product = arith.muli %n, %c3 : index
    hal.return %product : index
  }
  util.return %kept, %fresh : index, index
}

// A global would not be set yet when the initializer calls it.
// CHECK-LABEL: @called_early
// CHECK: %[[C:.+]] = arith.constant 7
// CHECK-NEXT: util.return %[[C]]
util.func private @called_early() -> index {
  %gpu = util.global.load @gpu : !hal.device
  %any = arith.constant -1 : i64
  %0 = hal.device.memoize<%gpu : !hal.device> affinity(%any) -> index {
    %c7 = arith.constant 7 : index
    hal.return %c7 : index
  }
  util.return %0 : index
}
util.initializer {
  %0 = util.call @called_early() : () -> index
  util.return
}

// CHECK: util.func private @__once_and_each_time_memoize_apply(%{{.+}}: !hal.device, %{{.+}}: i64) -> index
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: arith.addi
// CHECK: util.initializer
// CHECK: %[[RESULT:.+]] = util.call @__once_and_each_time_memoize_apply(%gpu,
// CHECK-NEXT: util.global.store %[[RESULT]], @__once_and_each_time_memoize_result_0
