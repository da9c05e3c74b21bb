// RUN: pyrepro-opt --convert-to-stream %s | FileCheck %s --check-prefixes=CHECK,STREAM
// RUN: pyrepro-opt --convert-to-stream --refine-usage %s | FileCheck %s --check-prefixes=CHECK,REFINED
// RUN: pyrepro-opt --convert-to-stream --refine-usage --schedule-execution --inject-sync %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SCHEDULED
// RUN: pyrepro-opt --convert-to-stream --refine-usage --schedule-execution --inject-sync --reuse-allocations %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ALLOCATED

// Each step settles one thing: sizes in bytes, then lifetimes, then regions, then memory.
// CHECK-LABEL: @temporary_from_flow_to_commands
// STREAM: stream.async.dispatch @e::@first({{.+}} -> !stream.resource<*>{%c16}
// REFINED: stream.async.dispatch @e::@first({{.+}} -> !stream.resource<transient>
// REFINED-NEXT: stream.async.dispatch @e::@second({{.+}} -> !stream.resource<external>
// SCHEDULED: %[[OUT:.+]], %[[DONE:.+]] = stream.async.execute
// SCHEDULED: stream.timepoint.await %[[DONE]] => %[[OUT]]
// ALLOCATED: %[[TEMPORARY:.+]], %{{.+}} = stream.resource.alloca {{.+}}<transient>
// ALLOCATED: %[[DONE:.+]] = stream.cmd.execute
// ALLOCATED: stream.resource.dealloca {{.*}}await(%[[DONE]]) => %[[TEMPORARY]]
util.func public @temporary_from_flow_to_commands(%view: !hal.buffer_view) -> !hal.buffer_view {
  %x = hal.tensor.import %view : !hal.buffer_view -> tensor<4xf32>
  %a = flow.dispatch @e::@first(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %b = flow.dispatch @e::@second(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %out = hal.tensor.export %b : tensor<4xf32> -> !hal.buffer_view
  util.return %out : !hal.buffer_view
}

// The first temporary is dead before the third is made, so three need the room of two.
// CHECK-LABEL: @temporaries_of_a_chain_take_turns
// ALLOCATED: stream.resource.alloca {{.+}}<transient>{%c2048}
util.func public @temporaries_of_a_chain_take_turns(%view: !hal.buffer_view) -> !hal.buffer_view {
  %x = hal.tensor.import %view : !hal.buffer_view -> tensor<256xf32>
  %a = flow.dispatch @e::@f(%x) : (tensor<256xf32>) -> tensor<256xf32>
  %b = flow.dispatch @e::@f(%a) : (tensor<256xf32>) -> tensor<256xf32>
  %c = flow.dispatch @e::@f(%b) : (tensor<256xf32>) -> tensor<256xf32>
  %d = flow.dispatch @e::@f(%c) : (tensor<256xf32>) -> tensor<256xf32>
  %out = hal.tensor.export %d : tensor<256xf32> -> !hal.buffer_view
  util.return %out : !hal.buffer_view
}

// The caller's buffer is only lent, so the tie needs a copy at every stage.
// CHECK-LABEL: @input_is_never_written
// REFINED: stream.async.clone
// SCHEDULED: stream.async.clone
// ALLOCATED: stream.cmd.copy
util.func public @input_is_never_written(%view: !hal.buffer_view) -> !hal.buffer_view {
  %x = hal.tensor.import %view : !hal.buffer_view -> tensor<4xf32>
  %a = flow.dispatch @e::@f(%x) : (tensor<4xf32>) -> %x
  %out = hal.tensor.export %a : tensor<4xf32> -> !hal.buffer_view
  util.return %out : !hal.buffer_view
}
