// RUN: pyrepro-opt --convert-to-hal %s | FileCheck %s --check-prefixes=CHECK,OPEN --implicit-check-not=stream.cmd
// RUN: pyrepro-opt --convert-to-hal=link=true %s | FileCheck %s --check-prefixes=CHECK,LINKED

!r = !stream.resource<external>

// By default IREE is left to find the devices and load the executables, after code generation.
// CHECK-LABEL: util.global private @only_link_finds_the_device
// OPEN-SAME: = #
// OPEN-NOT: hal.devices.get
// LINKED: hal.devices.get
// LINKED: hal.executable.create
util.global private @only_link_finds_the_device = #hal.device.target<"local", [#hal.executable.target<"vmvx", "vmvx-bytecode-fb">]> : !hal.device

// That is what `iree-compile --compile-from=executable-sources` takes.
// CHECK-LABEL: hal.executable private @kernel_gets_a_variant_and_an_interface
// CHECK-NEXT: hal.executable.variant public @vmvx_bytecode_fb
// CHECK: hal.interface.binding.subspan
stream.executable private @kernel_gets_a_variant_and_an_interface {
  stream.executable.export public @f workgroups() -> (index, index, index) {
    %c1 = arith.constant 1 : index
    stream.return %c1, %c1, %c1 : index, index, index
  }
  builtin.module {
    func.func @f(%b: !stream.binding) {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1.0 : f32
      %m = stream.binding.subspan %b[%c0] : !stream.binding -> memref<f32>
      memref.store %one, %m[] : memref<f32>
      return
    }
  }
}

// A region is one submission, and its timepoint the fence that it signals.
// CHECK-LABEL: util.func public @region_becomes_a_submission
// CHECK: hal.device.queue.execute{{.+}} signal(%[[DONE:[^)]+]])
// CHECK: util.return %[[DONE]]
util.func public @region_becomes_a_submission(%r: !r, %n: index) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %done = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @kernel_gets_a_variant_and_an_interface::@f {wo %x[%c0 for %n] : !r{%n}}
  } => !stream.timepoint
  util.return %done : !stream.timepoint
}
