// RUN: pyrepro-opt --split-input-file --iree-hal-initialize-devices %s | FileCheck %s

// Without the device the module must not load.
// CHECK-LABEL: module @target_becomes_a_search_that_may_fail
// CHECK-NEXT: util.global private @gpu : !hal.device
// CHECK-NEXT: util.initializer
// CHECK: key("hal.device.id" :: "hip")
// CHECK: util.status.check_ok {{.+}} not found
// CHECK: util.global.store %{{.+}}, @gpu
module @target_becomes_a_search_that_may_fail {
  util.global private @gpu = #hal.device.target<"hip"> : !hal.device
}

// -----

// The runtime numbers its devices, so there is nothing to search for.
// CHECK-LABEL: module @ordinal_takes_that_device
// CHECK: hal.devices.get %c2
// CHECK-NOT: hal.device.query
module @ordinal_takes_that_device {
  util.global private @third = #hal.device.ordinal<2> : !hal.device
}

// -----

// The program sets this one itself.
// CHECK-LABEL: module @global_without_a_description_gets_no_initializer
// CHECK-NOT: util.initializer
module @global_without_a_description_gets_no_initializer {
  util.global private mutable @given : !hal.device
}
