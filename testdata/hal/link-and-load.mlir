// RUN: pyrepro-opt --iree-hal-link-all-executables --iree-hal-resolve-export-ordinals --iree-hal-materialize-resource-caches --iree-hal-initialize-devices %s | FileCheck %s

#vmvx = #hal.executable.target<"vmvx", "vmvx-bytecode-fb">
#layout = #hal.pipeline.layout<bindings = []>

// CHECK: util.global private @a : !hal.device
// CHECK: scf.while
// CHECK: key("hal.device.id" :: "local*")
// CHECK: key("hal.executable.format" :: "vmvx-bytecode-fb")
// CHECK: util.status.check_ok %{{.+}}, "HAL device `a` not found
// CHECK: util.global.store %{{.+}}, @a :
// CHECK: util.global private @__a_executable_module_linked : !hal.executable
// CHECK: hal.executable.create device(%a : !hal.device) {{.+}} target(@module_linked::@v)
// CHECK-NOT: hal.executable.create
util.global private @a = #hal.device.target<"local", [#vmvx]> : !hal.device
// CHECK: util.global private @b : !hal.device
// CHECK: %[[SECOND:.+]] = hal.devices.get %c1
// CHECK: scf.if
// CHECK-NEXT: util.global.load @a
// CHECK: scf.yield %[[SECOND]]
// CHECK: hal.executable.create device(%b : !hal.device)
util.global private @b = #hal.device.select<[#hal.device.ordinal<1> : !hal.device, #hal.device.fallback<@a> : !hal.device]> : !hal.device

// CHECK: hal.executable private @module_linked
// CHECK: hal.executable.export public @run ordinal(0)
// CHECK-NEXT: hal.executable.export public @run_0 ordinal(1)
// CHECK: func.func @run()
// CHECK-NEXT: call @helper()
// CHECK: func.func @run_0()
// CHECK-NEXT: call @helper_1()
// CHECK: func.func private @helper_1()
// CHECK-NOT: hal.executable private
hal.executable private @one {
  hal.executable.variant public @v target(#vmvx) {
    hal.executable.export public @run ordinal(0) layout(#layout)
    builtin.module {
      func.func @run() {
        func.call @helper() : () -> ()
        return
      }
      func.func private @helper() {
        return
      }
    }
  }
}
hal.executable private @two {
  hal.executable.variant public @v target(#vmvx) {
    hal.executable.export public @run ordinal(0) layout(#layout)
    builtin.module {
      func.func @run() {
        func.call @helper() : () -> ()
        return
      }
      func.func private @helper() {
        return
      }
    }
  }
}

// The executable was loaded at start-up, under its linked name.
// CHECK-LABEL: @lookup_on_a_known_device_is_a_load
// CHECK: %[[EXE:.+]] = util.global.load immutable @__a_executable_module_linked
// CHECK-NEXT: lookup.function target(%[[EXE]] : !hal.executable) function(@module_linked::@v::@run)
// CHECK-NEXT: arith.constant 1 : index
util.func @lookup_on_a_known_device_is_a_load() -> (i64, index) {
  %a = util.global.load @a : !hal.device
  %exe = hal.executable.lookup device(%a : !hal.device) executable(@one) : !hal.executable
  %id = hal.executable.lookup.function target(%exe : !hal.executable) function(@one::@v::@run) : i64
  %ordinal = hal.executable.export.ordinal target(@two::@v::@run) : index
  util.return %id, %ordinal : i64, index
}

// Each device has its own copy of the executable.
// CHECK-LABEL: @lookup_on_any_device_is_a_choice
// CHECK: %[[IS_B:.+]] = util.cmp.eq %arg0, %b
// CHECK: arith.select %[[IS_B]], %__b_executable_module_linked, %__a_executable_module_linked
util.func @lookup_on_any_device_is_a_choice(%device: !hal.device) -> !hal.executable {
  %exe = hal.executable.lookup device(%device : !hal.device) executable(@two) : !hal.executable
  util.return %exe : !hal.executable
}
