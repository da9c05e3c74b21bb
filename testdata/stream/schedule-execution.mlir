// RUN: pyrepro-opt --split-input-file --iree-stream-schedule-execution %s | FileCheck %s

!r = !stream.resource<transient>

// The select is the host's, and cannot stand in a region.
// CHECK-LABEL: @region_follows_the_host_value_it_needs
// CHECK: %[[BOTH:.+]]:2, %[[DONE:.+]] = stream.async.execute
// CHECK-NEXT: @e::@first
// CHECK-NEXT: @e::@second
// CHECK: %[[READY:.+]]:2 = stream.timepoint.await %[[DONE]] => %[[BOTH]]#0, %[[BOTH]]#1
// CHECK-NEXT: %[[PICKED:.+]] = arith.select %{{.+}}, %[[READY]]#0, %[[READY]]#1
// CHECK-NEXT: stream.async.execute with(%[[PICKED]] as
// CHECK-NEXT: @e::@third
util.func @region_follows_the_host_value_it_needs(%x: !r, %o: index, %n: index, %c: i1) -> !r {
  %a = stream.async.dispatch @e::@first(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %b = stream.async.dispatch @e::@second(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %s = arith.select %c, %a, %b : !r
  %d = stream.async.dispatch @e::@third(%s[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  util.return %d : !r
}

// A region runs on one device, and the devices wait for each other without the host.
// CHECK-LABEL: @device_is_left_and_come_back_to
// CHECK: %[[A:.+]], %[[A_DONE:.+]] = stream.async.execute on(#hal.device.affinity<@a>) with(
// CHECK: %[[B:.+]], %[[B_DONE:.+]] = stream.async.execute on(#hal.device.affinity<@b>) await(%[[A_DONE]])
// CHECK-NOT: stream.timepoint.await
// CHECK: %[[BOTH:.+]] = stream.timepoint.join max(%[[A_DONE]], %[[B_DONE]])
// CHECK-NEXT: stream.async.execute on(#hal.device.affinity<@a>) await(%[[BOTH]])
util.func @device_is_left_and_come_back_to(%x: !r, %o: index, %n: index) -> !r {
  %a = stream.async.dispatch on(#hal.device.affinity<@a>) @e::@f(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %b = stream.async.dispatch on(#hal.device.affinity<@b>) @e::@f(%a[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %c = stream.async.dispatch on(#hal.device.affinity<@a>) @e::@g(%a[%o to %n for %n], %b[%o to %n for %n]) : (!r{%n}, !r{%n}) -> !r{%n}
  util.return %c : !r
}

// No value links the two, but the reader must see the old bytes.
// CHECK-LABEL: @writer_waits_for_a_reader_on_another_device
// CHECK: %[[READ:.+]], %[[DONE:.+]] = stream.async.execute on(#hal.device.affinity<@a>)
// CHECK: stream.async.execute on(#hal.device.affinity<@b>) await(%[[DONE]])
// CHECK-SAME: -> %arg0{
util.func @writer_waits_for_a_reader_on_another_device(%x: !r, %o: index, %n: index) -> (!r, !r) {
  %a = stream.async.dispatch on(#hal.device.affinity<@a>) @e::@read(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %b = stream.async.dispatch on(#hal.device.affinity<@b>) @e::@write(%x[%o to %n for %n]) : (!r{%n}) -> %x{%n}
  util.return %a, %b : !r, !r
}

// Its wait fence does not cover the clone.
// CHECK-LABEL: @call_with_fences_waits_for_its_operand
// CHECK: %[[COPY:.+]], %[[DONE:.+]] = stream.async.execute
// CHECK: %[[READY:.+]] = stream.timepoint.await %[[DONE]] => %[[COPY]]
// CHECK-NEXT: stream.test.timeline_aware(%[[READY]])
util.func @call_with_fences_waits_for_its_operand(%x: !r, %n: index, %wait: !stream.test.fence, %signal: !stream.test.fence) -> !r {
  %a = stream.async.clone %x : !r{%n} -> !r{%n}
  %b = stream.test.timeline_aware(%a) waits(%wait) signals(%signal) : (!r) -> !r
  util.return %b : !r
}

// The caller waits for the fence before it reads.
// CHECK-LABEL: @host_does_not_wait_for_what_a_fence_covers
// CHECK: %[[OUT:.+]], %[[DONE:.+]] = stream.async.execute
// CHECK-NOT: stream.timepoint.await
// CHECK: stream.timepoint.chain_external %[[DONE]]
// CHECK-NEXT: util.return %[[OUT]]
util.func @host_does_not_wait_for_what_a_fence_covers(%x: !r, %n: index, %fence: !hal.fence) -> !r {
  %a = stream.async.clone %x : !r{%n} -> !r{%n}
  %b, %t = stream.timepoint.barrier %a : !r{%n} => !stream.timepoint
  stream.timepoint.chain_external %t => (%fence : !hal.fence)
  util.return %b : !r
}

// Each result of a region gets memory of its own.
// CHECK-LABEL: @view_is_never_yielded
// CHECK: %[[WHOLE:.+]], %[[DONE:.+]] = stream.async.execute
// CHECK-NOT: subview
// CHECK: %[[READY:.+]] = stream.timepoint.await %[[DONE]] => %[[WHOLE]]
// CHECK-NEXT: stream.resource.subview %[[READY]]
util.func @view_is_never_yielded(%x: !r, %o: index, %n: index, %m: index) -> !r {
  %a = stream.async.clone %x : !r{%n} -> !r{%n}
  %b = stream.resource.subview %a[%o] : !r{%n} -> !r{%m}
  util.return %b : !r
}

// IREE would drop the result if no caller used it, and with that a plain wait and the write.
// CHECK-LABEL: @callee_finishes_its_write_to_the_callers_buffer
// CHECK: stream.timepoint.await
// CHECK: util.optimization_barrier
// CHECK: util.return
util.func private @callee_finishes_its_write_to_the_callers_buffer(
    %storage: !stream.resource<external>, %n: index, %v: i32) -> !stream.resource<external> {
  %c0 = arith.constant 0 : index
  %new = stream.async.fill %v, %storage[%c0 to %n for %n] : i32 -> %storage as !stream.resource<external>{%n}
  util.return %new : !stream.resource<external>
}

// -----

!r = !stream.resource<transient>

// One submission costs less than two.
// CHECK-LABEL: @chain_shares_one_region
// CHECK: stream.async.execute
// CHECK-NEXT: @e::@first
// CHECK-NEXT: @e::@second
util.func @chain_shares_one_region(%x: !r, %o: index, %n: index) -> !r {
  %a = stream.async.dispatch @e::@first(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  %b = stream.async.dispatch @e::@second(%a[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  util.return %b : !r
}

// If the check fails, the second dispatch must not have been started.
// CHECK-LABEL: @no_work_moves_across_a_side_effect
// CHECK: stream.async.execute
// CHECK-NEXT: @e::@first
// CHECK: cf.assert
// CHECK: stream.async.execute
// CHECK-NEXT: @e::@second
util.func @no_work_moves_across_a_side_effect(%x: !r, %o: index, %n: index, %ok: i1) -> !r {
  %a = stream.async.dispatch @e::@first(%x[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  cf.assert %ok, "shape"
  %b = stream.async.dispatch @e::@second(%a[%o to %n for %n]) : (!r{%n}) -> !r{%n}
  util.return %b : !r
}

// The host reads memory that the device writes.
// CHECK-LABEL: @host_waits_before_it_loads
// CHECK: %[[STAGED:.+]], %[[DONE:.+]] = stream.async.execute
// CHECK: %[[READY:.+]] = stream.timepoint.await %[[DONE]] => %[[STAGED]]
// CHECK-NEXT: stream.async.load %[[READY]]
util.func @host_waits_before_it_loads(%x: !r, %o: index, %n: index) -> i32 {
  %staged = stream.async.transfer %x : !r{%n} -> !stream.resource<staging>{%n}
  %0 = stream.async.load %staged[%o] : !stream.resource<staging>{%n} -> i32
  util.return %0 : i32
}
