// RUN: pyrepro-opt --split-input-file --iree-hal-link-all-executables %s | FileCheck %s

#vmvx = #hal.executable.target<"vmvx", "vmvx-bytecode-fb">
#layout = #hal.pipeline.layout<bindings = []>

// A device then loads one executable, in which ordinals must differ.
// CHECK-LABEL: module @exports_of_one_target_are_numbered_anew
// CHECK-NEXT: hal.executable private @[[LINKED:.+]] {
// CHECK: hal.executable.export public @f ordinal(0)
// CHECK-NEXT: hal.executable.export public @g ordinal(1)
// CHECK: hal.executable.export.ordinal target(@[[LINKED]]::@v::@g)
module @exports_of_one_target_are_numbered_anew {
  hal.executable private @one {
    hal.executable.variant public @v target(#vmvx) {
      hal.executable.export public @f ordinal(0) layout(#layout)
      builtin.module {}
    }
  }
  hal.executable private @two {
    hal.executable.variant public @v target(#vmvx) {
      hal.executable.export public @g ordinal(0) layout(#layout)
      builtin.module {}
    }
  }
  util.func @main() -> (index, index) {
    %0 = hal.executable.export.ordinal target(@one::@v::@f) : index
    %1 = hal.executable.export.ordinal target(@two::@v::@g) : index
    util.return %0, %1 : index, index
  }
}

// -----

#layout = #hal.pipeline.layout<bindings = []>

// No device could load the two as one.
// CHECK-LABEL: module @other_targets_stay_apart
// CHECK: hal.executable private @one
// CHECK: hal.executable private @two
module @other_targets_stay_apart {
  hal.executable private @one {
    hal.executable.variant public @v target(<"vmvx", "vmvx-bytecode-fb">) {
      hal.executable.export public @f ordinal(0) layout(#layout)
      builtin.module {}
    }
  }
  hal.executable private @two {
    hal.executable.variant public @v target(<"llvm-cpu", "embedded-elf-x86_64">) {
      hal.executable.export public @g ordinal(0) layout(#layout)
      builtin.module {}
    }
  }
  util.func @main() -> (index, index) {
    %0 = hal.executable.export.ordinal target(@one::@v::@f) : index
    %1 = hal.executable.export.ordinal target(@two::@v::@g) : index
    util.return %0, %1 : index, index
  }
}

// -----

#vmvx = #hal.executable.target<"vmvx", "vmvx-bytecode-fb">
#layout = #hal.pipeline.layout<bindings = []>

// Another module may know it by its name and ordinals.
// CHECK-LABEL: module @public_executable_stays_apart
// CHECK: hal.executable public @two
// CHECK: hal.executable.export public @g ordinal(0)
module @public_executable_stays_apart {
  hal.executable private @one {
    hal.executable.variant public @v target(#vmvx) {
      hal.executable.export public @f ordinal(0) layout(#layout)
      builtin.module {}
    }
  }
  hal.executable public @two {
    hal.executable.variant public @v target(#vmvx) {
      hal.executable.export public @g ordinal(0) layout(#layout)
      builtin.module {}
    }
  }
  util.func @main() -> (index, index) {
    %0 = hal.executable.export.ordinal target(@one::@v::@f) : index
    %1 = hal.executable.export.ordinal target(@two::@v::@g) : index
    util.return %0, %1 : index, index
  }
}
