// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-hal-conversion %s | FileCheck %s

!r = !stream.resource<transient>
!c = !stream.resource<constant>
util.global private @gpu : !hal.device
// CHECK: util.global private @weights : !hal.buffer
util.global private @weights : !c
// CHECK: util.global private mutable @ready : !hal.fence
util.global private mutable @ready = #stream.timepoint<immediate> : !stream.timepoint
hal.executable private @e {
  hal.executable.variant public @v target(<"vmvx", "vmvx-bytecode-fb">) {
    hal.executable.export public @f ordinal(0) layout(#hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>, #hal.pipeline.binding<storage_buffer>]>) count(%d: !hal.device, %n: index) -> (index, index, index) {
      %twice = arith.addi %n, %n : index
      hal.return %twice, %n, %n : index, index, index
    }
  }
}

// The members of a wave may run side by side.
// CHECK-LABEL: @barriers_stand_only_between_waves
// CHECK-SAME: (%[[R:.+]]: !hal.buffer, %[[N:.+]]: index, %{{.+}}: i32, %[[WAIT:.+]]: !hal.fence) -> !hal.fence
// CHECK: %[[CMD:.+]] = hal.command_buffer.create {{.+}} mode(OneShot)
// CHECK-NEXT: hal.command_buffer.fill_buffer
// CHECK-NEXT: hal.command_buffer.copy_buffer
// CHECK-NEXT: hal.command_buffer.execution_barrier
// CHECK-NOT: barrier
// CHECK: %[[X:.+]] = arith.addi %[[N]], %[[N]]
// CHECK-NEXT: hal.command_buffer.dispatch{{.+}} workgroups([%[[X]], %[[N]], %[[N]]])
// CHECK: hal.command_buffer.finalize
// CHECK: hal.device.queue.execute<{{.+}} wait(%[[WAIT]]) signal(%[[DONE:.+]]) commands(%[[CMD]])
// CHECK: util.return %[[DONE]]
util.func @barriers_stand_only_between_waves(%r: !r, %n: index, %k: i32, %t: !stream.timepoint) -> !stream.timepoint {
  %done = stream.cmd.execute await(%t) => with(%r as %x: !r{%n}) {
    stream.cmd.concurrent {
      stream.cmd.fill %k, %x[%n for %n] : i32 -> !r{%n}
      stream.cmd.copy %x[%n], %x[%n], %n : !r{%n} -> !r{%n}
    }
    stream.cmd.flush %x[%n for %n] : !r{%n}
    stream.cmd.dispatch @e::@v::@f[%n] {ro %x[%n for %n] : !r{%n}, wo %x[%n for %n] : !r{%n}}
  } => !stream.timepoint
  util.return %done : !stream.timepoint
}

// Only the argument differs from call to call, and a table gives it at submission.
// CHECK-LABEL: @fixed_commands_are_recorded_once
// CHECK-SAME: (%[[R:.+]]: !hal.buffer, %[[OUT:.+]]: !hal.fence)
// CHECK: %[[CMD:.+]] = hal.device.memoize
// CHECK-NEXT: %[[SLOT:.+]] = arith.constant 0 : index
// CHECK: (%weights : !hal.buffer)[
// CHECK-NEXT: (%[[SLOT]] : index)[
// CHECK: hal.device.queue.execute.indirect<{{.+}} signal(%[[OUT]]) commands(%[[CMD]])
// CHECK-NEXT: (%[[R]] : !hal.buffer)[
// CHECK-NEXT: ]) flags
// CHECK-NEXT: util.return
util.func @fixed_commands_are_recorded_once(%r: !r, %out: !hal.fence) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %w = util.global.load immutable @weights : !c
  %done = stream.cmd.execute with(%w as %x: !c{%c8}, %r as %y: !r{%c8}) {
    stream.cmd.dispatch @e::@v::@f[%c8] {ro %x[%c0 for %c8] : !c{%c8}, wo %y[%c0 for %c8] : !r{%c8}}
  } => !stream.timepoint
  stream.timepoint.chain_external %done => (%out : !hal.fence)
  util.return
}

// A command buffer would cost more than its one command.
// CHECK-LABEL: @lone_transfer_goes_on_the_queue
// CHECK: %[[B:.+]] = hal.device.queue.alloca<{{.+}} signal(%[[A:.+]]) pool
// CHECK: hal.device.queue.fill<{{.+}} wait(%[[A]]) signal(%[[F:.+]]) target(%[[B]] :
// CHECK: hal.device.queue.dealloca<{{.+}} wait(%[[F]]) signal(%[[D:.+]]) buffer(%[[B]] :
// CHECK: %[[STATUS:.+]] = hal.fence.await until([%[[D]]])
// CHECK-NEXT: util.status.check_ok %[[STATUS]]
util.func @lone_transfer_goes_on_the_queue(%n: index, %k: i8) {
  %r, %made = stream.resource.alloca uninitialized : !r{%n} => !stream.timepoint
  %filled = stream.cmd.execute await(%made) => with(%r as %x: !r{%n}) {
    stream.cmd.fill %k, %x[%n for %n] : i8 -> !r{%n}
  } => !stream.timepoint
  %freed = stream.resource.dealloca await(%filled) => %r : !r{%n} => !stream.timepoint
  %same = stream.timepoint.await %freed => %r : !r{%n}
  util.return
}

// Each op waits for the fence of the one before.
// CHECK-LABEL: @files_and_parameters_keep_their_order
// CHECK: %[[FILE:.+]] = hal.ex.file.from_memory
// CHECK: hal.device.queue.read<{{.+}} signal(%[[READ:.+]]) source(%[[FILE]] :
// CHECK: io_parameters.gather<{{.+}} wait(%[[READ]]) signal(%[[GOT:.+]]) {
// CHECK: io_parameters.scatter<{{.+}} wait(%[[GOT]]) signal(%[[PUT:.+]]) {
// CHECK: resolve_memory_properties {{.+}} lifetime(constant)
// CHECK: io_parameters.load<{{.+}} wait(%[[PUT]])
util.func @files_and_parameters_keep_their_order(%b: !util.buffer, %r: !r, %n: index, %at: i64) {
  %file = stream.file.constant %b[%n for %n] : !util.buffer{%n} -> !stream.file
  %0 = stream.file.read : %file[%at], %r[%n], %n : !stream.file -> !r{%n} => !stream.timepoint
  %1 = stream.cmd.parameter.read await(%0) => %b[%at] -> %r[%n for %n] : !r{%n} => !stream.timepoint
  %2 = stream.cmd.parameter.write await(%1) => %r[%n for %n] : !r{%n} -> %b::%b[%at] => !stream.timepoint
  %loaded, %3 = stream.cmd.parameter.load await(%2) => {%b[%at] : !c{%n}} => !stream.timepoint
  util.return
}

// A rank may be given without a count.
// CHECK-LABEL: @collective
// CHECK: %[[RANK:.+]] = arith.index_cast
// CHECK-NEXT: %[[ANY:.+]] = arith.constant -1 : i32
// CHECK: %[[CHANNEL:.+]] = hal.channel.create {{.+}} rank(%[[RANK]]) count(%[[ANY]])
// CHECK: hal.command_buffer.collective<{{.+}} channel(%[[CHANNEL]] : !hal.channel) op(<recv : f32>) param({{.+}} : i32) recv(
// CHECK: hal.channel.rank_and_count<%[[CHANNEL]] :
util.func @collective(%r: !r, %n: index, %peer: i32) -> index {
  %channel = stream.channel.create rank(%n) : !stream.channel
  %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.collective<recv : f32>[%n] channel(%channel) param(%peer : i32) {wo %x[%n for %n] : !r{%n}}
  } => !stream.timepoint
  %count = stream.channel.count %channel : index
  util.return %count : index
}

// CHECK: util.func private @outside(%{{.+}}: !hal.command_buffer, %{{.+}}: index, %{{.+}}: !hal.buffer, %{{.+}}: index, %{{.+}}: index, %{{.+}}: i32)
stream.cmd.func private @outside(%a[%offset for %length]: !stream.resource<*>, %k: i32)
// The callee adds commands of its own, so it gets the buffer first.
// CHECK-LABEL: @call_records_into_the_command_buffer
// CHECK-SAME: (%[[R:.+]]: !hal.buffer, %[[N:.+]]: index, %[[K:.+]]: i32)
// CHECK: util.call @outside(%cmd, %c0, %[[R]], %[[N]], %[[N]], %[[K]])
util.func @call_records_into_the_command_buffer(%r: !r, %n: index, %k: i32) {
  %0 = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.call @outside(ro %x[%n for %n], %k) : (!r{%n}, i32) -> ()
  } => !stream.timepoint
  util.return
}

// No Stream type may be left.
// CHECK-LABEL: @handles_inside_other_types
// CHECK-SAME: !util.list<!hal.buffer>, %{{.+}}: !util.ptr<!hal.fence>)
util.func @handles_inside_other_types(%list: !util.list<!r>, %pointer: !util.ptr<!stream.timepoint>) {
  util.return
}

// -----

util.func @layout_comes_first(%n: index) {
  // expected-error @+1 {{has no counterpart in HAL}}
  %0:2 = stream.resource.pack slices({[0, 1] = %n}) : index
  util.return
}

// -----

util.func @unknown_device(%n: index) {
  // expected-error @+1 {{is placed on @npu, which is not a global of type !hal.device}}
  %0 = stream.resource.alloc uninitialized on(#hal.device.promise<@npu>) : !stream.resource<staging>{%n}
  util.return
}
