// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-hal-materialize-interfaces --iree-hal-prune-executables %s | FileCheck %s

!r = !stream.resource<transient>
#cpu = #hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">
#vmvx = #hal.executable.target<"vmvx", "vmvx-bytecode-fb">
util.global private @a = #hal.device.target<"local", [#cpu]> : !hal.device
util.global private @b = #hal.device.target<"local", [#vmvx]> : !hal.device

// Only the first binding is read-only at both dispatches.
// CHECK: #hal.pipeline.layout<constants = 1, bindings = [#hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>
// CHECK: hal.executable private @on_both
// CHECK-NEXT: hal.executable.variant public @embedded_elf_x86_64
// CHECK-NEXT: hal.executable.export public @entry ordinal(0) {{.+}} count(%{{.+}}: !hal.device, %[[N:.+]]: index)
// CHECK-NEXT: hal.return %[[N]], %[[N]], %[[N]]
// CHECK-NOT: hal.executable.export
// CHECK: func.func @entry()
// CHECK-NEXT: hal.interface.constant.load {{.+}} ordinal(0) values([1 : i32])
// CHECK-NEXT: %[[ID:.+]] = hal.interface.workgroup.id[1]
// CHECK-NEXT: hal.interface.binding.subspan {{.+}} binding(0) alignment(64) offset(%[[ID]]) flags(ReadOnly)
// CHECK: hal.executable.variant public @vmvx_bytecode_fb
stream.executable private @on_both {
  stream.executable.export public @idle
  stream.executable.export public @code as("entry") workgroups(%n: index) -> (index, index, index) {
    stream.return %n, %n, %n : index, index, index
  }
  builtin.module {
    func.func @idle() {
      return
    }
    func.func @code(%x: !stream.binding {stream.alignment = 64 : index}, %k: i32 {stream.values = [1 : i32]}, %y: !stream.binding) {
      %id = stream.dispatch.workgroup.id[1] : index
      %m = stream.binding.subspan %x[%id] : !stream.binding -> memref<4xf32>
      return
    }
  }
}
// CHECK-NOT: @unused
stream.executable private @unused {
}
// The two devices have different targets.
// CHECK-LABEL: @each_dispatch_names_its_own_variant
// CHECK: stream.cmd.dispatch @on_both::@embedded_elf_x86_64::@entry[
// CHECK: stream.cmd.dispatch @on_both::@vmvx_bytecode_fb::@entry[
util.func @each_dispatch_names_its_own_variant(%r: !r, %n: index, %k: i32) {
  %0 = stream.cmd.execute once on(#hal.device.affinity<@a>) with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @on_both::@entry[%n](%k : i32) {ro %x[%n for %n] : !r{%n}, ro %x[%n for %n] : !r{%n}}
  } => !stream.timepoint
  %1 = stream.cmd.execute once on(#hal.device.affinity<@b>) with(%r as %x: !r{%n}) {
    stream.cmd.dispatch @on_both::@entry[%n](%k : i32) {ro %x[%n for %n] : !r{%n}, rw %x[%n for %n] : !r{%n}}
  } => !stream.timepoint
  util.return
}

// -----

stream.executable private @e {
  stream.executable.export public @f
  builtin.module {
    // expected-error @+1 {{run iree-stream-pack-dispatch-operands first}}
    func.func @f(%n: index) {
      return
    }
  }
}

// -----

// expected-error @+2 {{has no target}}
// expected-note @+1 {{give iree-compile a target}}
stream.executable private @e {
}
