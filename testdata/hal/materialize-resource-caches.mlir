// RUN: pyrepro-opt --iree-hal-materialize-resource-caches %s | FileCheck %s

#vmvx = #hal.executable.target<"vmvx", "vmvx-bytecode-fb">

// Loading is slow, so it is done at start-up, and only where it is needed.
// CHECK-LABEL: util.global private @used_device
// CHECK: util.global private @[[$CACHE:.+]] : !hal.executable
// CHECK: hal.executable.create {{.+}} target(@e::@v)
// CHECK-NOT: hal.executable.create
util.global private @used_device = #hal.device.target<"local", [#vmvx]> : !hal.device

// Nothing looks the executable up on this device.
// CHECK-LABEL: util.global private @idle_device_loads_nothing
// CHECK-NOT: hal.executable.create
util.global private @idle_device_loads_nothing = #hal.device.target<"local", [#vmvx]> : !hal.device

hal.executable private @e {
  hal.executable.variant public @v target(#vmvx) {
  }
}

// Each lookup is then a load of one global.
// CHECK-LABEL: @lookups_share_the_loaded_executable
// CHECK-COUNT-2: util.global.load immutable @[[$CACHE]]
// CHECK-NOT: hal.executable.lookup
util.func @lookups_share_the_loaded_executable() -> (!hal.executable, !hal.executable) {
  %device = util.global.load @used_device : !hal.device
  %0 = hal.executable.lookup device(%device : !hal.device) executable(@e) : !hal.executable
  %1 = hal.executable.lookup device(%device : !hal.device) executable(@e) : !hal.executable
  util.return %0, %1 : !hal.executable, !hal.executable
}
