// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

!r = !stream.resource<transient>
!t = !stream.timepoint

// CHECK-LABEL: @write_in_place_is_tied_and_the_rest_is_dropped
// CHECK: %[[OUT:[a-z_]+]], %{{.+}} = stream.async.execute await(%arg4) => with(%arg0 as %{{[^,]+}}) -> %arg0{
// CHECK-NEXT: stream.async.dispatch
// CHECK-NEXT: stream.yield
// CHECK: util.return %[[OUT]], %[[OUT]]
util.func @write_in_place_is_tied_and_the_rest_is_dropped(%x: !r, %y: !r, %o: index, %n: index, %t: !t) -> (!r, !r) {
  %w = stream.timepoint.await %t => %x : !r{%n}
  %r:3, %done = stream.async.execute with(%y as %b: !r{%n}, %w as %a: !r{%n}) -> (!r{%n}, !r{%n}, !r{%n}) {
    %c = stream.async.clone %b : !r{%n} -> !r{%n}
    %d = stream.async.dispatch @e::@f(%a[%o to %n for %n]) : (!r{%n}) -> %a{%n}
    stream.yield %c, %d, %d : !r{%n}, !r{%n}, !r{%n}
  } => !t
  util.return %r#1, %r#2 : !r, !r
}

// CHECK-LABEL: @empty_region_keeps_its_wait
// CHECK-NEXT: util.return %arg0, %arg2
util.func @empty_region_keeps_its_wait(%x: !r, %n: index, %t: !t) -> (!r, !t) {
  %r, %done = stream.async.execute await(%t) => with(%x as %a: !r{%n}) -> %x{%n} {
    stream.yield %a : !r{%n}
  } => !t
  util.return %r, %done : !r, !t
}

// CHECK-LABEL: @joins_are_flat
// CHECK-NEXT: stream.timepoint.join max(%arg0, %arg1) =>
// CHECK-NEXT: util.return
util.func @joins_are_flat(%a: !t, %b: !t) -> !t {
  %now = stream.timepoint.immediate => !t
  %c = stream.timepoint.join max(%a, %now, %b) => !t
  %d = stream.timepoint.join max(%c, %a) => !t
  util.return %d : !t
}

// CHECK-LABEL: @awaits_sink_and_group
// CHECK-NEXT: cf.assert
// CHECK-NEXT: stream.timepoint.await %arg3 => %arg{{[01]}}, %arg{{[01]}} :
// CHECK-NEXT: util.return
util.func @awaits_sink_and_group(%x: !r, %y: !r, %n: index, %t: !t, %c: i1) -> (!r, !r) {
  %a = stream.timepoint.await %t => %x : !r{%n}
  %b = stream.timepoint.await %t => %y : !r{%n}
  cf.assert %c, "first"
  util.return %a, %b : !r, !r
}

// CHECK-LABEL: @new_fence_is_an_export
// CHECK-NEXT: %[[FENCE:.+]] = stream.timepoint.export %arg1
// CHECK-NEXT: util.return %[[FENCE]]
util.func @new_fence_is_an_export(%device: !hal.device, %t: !t) -> !hal.fence {
  %f = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  stream.timepoint.chain_external %t => (%f : !hal.fence)
  util.return %f : !hal.fence
}

// Whoever holds %x may write to it later, so neither slice is %x.
// CHECK-LABEL: @whole_slices_stay
// CHECK: %[[KEPT:.+]] = stream.async.slice
// CHECK-NEXT: %[[COPY:.+]] = stream.async.slice
// CHECK-NEXT: %[[NEW:.+]] = stream.async.dispatch @e::@f(%[[COPY]]
// CHECK-NEXT: util.return %[[KEPT]], %[[NEW]]
util.func @whole_slices_stay(%x: !r, %n: index) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %a = stream.async.slice %x[%c0 to %n] : !r{%n} -> !r{%n}
  %b = stream.async.slice %x[%c0 to %n] : !r{%n} -> !r{%n}
  %c = stream.async.dispatch @e::@f(%b[%c0 to %n for %n]) : (!r{%n}) -> %b{%n}
  util.return %a, %c : !r, !r
}

// CHECK-LABEL: @slice_out_of_step_with_a_splat_stays
// CHECK: stream.async.slice
util.func @slice_out_of_step_with_a_splat_stays(%v: i32) -> !r {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %a = stream.async.splat %v : i32 -> !r{%c8}
  %b = stream.async.slice %a[%c1 to %c5] : !r{%c8} -> !r{%c4}
  util.return %b : !r
}

// CHECK-LABEL: @updates_from_splats_become_one_fill
// CHECK: stream.async.fill %c0_i8, %arg0[%c0 to %c8 for %c8]
// CHECK-NEXT: util.return
util.func @updates_from_splats_become_one_fill(%x: !r, %n: index) -> !r {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %zeros = stream.async.constant : !r{%c4} = dense<0> : tensor<1xi32>
  %a = stream.async.update %zeros, %x[%c0 to %c4] : !r{%c4} -> %x as !r{%n}
  %b = stream.async.update %zeros, %a[%c4 to %c8] : !r{%c4} -> %a as !r{%n}
  util.return %b : !r
}

// CHECK-LABEL: @chain_of_host_waits_becomes_one
// CHECK-NEXT: %[[READY:.+]] = stream.timepoint.await %arg2 => %arg0
// CHECK-NEXT: util.return %[[READY]]
util.func @chain_of_host_waits_becomes_one(%x: !r, %n: index, %t: !stream.timepoint) -> !r {
  %a = stream.timepoint.await %t => %x : !r{%n}
  %b = stream.timepoint.await %t => %a : !r{%n}
  util.return %b : !r
}
