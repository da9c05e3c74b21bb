// RUN: pyrepro-opt --split-input-file --iree-hal-prune-executables %s | FileCheck %s

// Each costs time to compile.
// CHECK-LABEL: module @only_a_private_executable_that_nothing_names_goes
// CHECK-NEXT: hal.executable public @shown
// CHECK-NOT: @unused
module @only_a_private_executable_that_nothing_names_goes {
  hal.executable public @shown {
  }
  hal.executable private @unused {
  }
}

// -----

#layout = #hal.pipeline.layout<bindings = []>

// Dispatches name their exports, so the others cannot be reached.
// CHECK-LABEL: module @unused_export_and_variant_go
// CHECK-NOT: @idle
// CHECK: hal.executable.export public @used
// CHECK-NOT: @other
module @unused_export_and_variant_go {
  hal.executable private @e {
    hal.executable.variant public @v target(<"vmvx", "vmvx-bytecode-fb">) {
      hal.executable.export public @idle ordinal(0) layout(#layout)
      hal.executable.export public @used ordinal(1) layout(#layout)
    }
    hal.executable.variant public @other target(<"llvm-cpu", "embedded-elf-x86_64">) {
      hal.executable.export public @used ordinal(0) layout(#layout)
    }
  }
  util.func @main() -> index {
    %0 = hal.executable.export.ordinal target(@e::@v::@used) : index
    util.return %0 : index
  }
}

// -----

// The program may dispatch it by its ordinal.
// CHECK-LABEL: module @exports_of_a_loaded_variant_stay
// CHECK: hal.executable.export public @unnamed
module @exports_of_a_loaded_variant_stay {
  hal.executable private @e {
    hal.executable.variant public @v target(<"vmvx", "vmvx-bytecode-fb">) {
      hal.executable.export public @unnamed ordinal(0) layout(#hal.pipeline.layout<bindings = []>)
    }
  }
  util.func @main(%device: !hal.device, %queues: i64) -> !hal.executable {
    %0 = hal.executable.create device(%device : !hal.device) affinity(%queues) target(@e::@v) : !hal.executable
    util.return %0 : !hal.executable
  }
}
