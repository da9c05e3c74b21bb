// RUN: pyrepro-opt --iree-stream-layout-slices --canonicalize %s | FileCheck %s

// Each pack gives its length, and then the offset of each slice.

// One slice is dead before the other is born.
// CHECK-LABEL: @slices_that_take_turns_share_bytes
// CHECK: util.return %c128, %c0, %c0 :
util.func @slices_that_take_turns_share_bytes() -> (index, index, index) {
  %n = arith.constant 128 : index
  %p:3 = stream.resource.pack slices({[0, 1] = %n, [2, 3] = %n}) : index
  util.return %p#0, %p#1, %p#2 : index, index, index
}

// A life includes both of its ends.
// CHECK-LABEL: @slices_that_meet_in_one_wave_lie_apart
// CHECK: util.return %c256, {{%c0, %c128|%c128, %c0}} :
util.func @slices_that_meet_in_one_wave_lie_apart() -> (index, index, index) {
  %n = arith.constant 128 : index
  %p:3 = stream.resource.pack slices({[0, 1] = %n, [1, 2] = %n}) : index
  util.return %p#0, %p#1, %p#2 : index, index, index
}

// The device says how a binding must be aligned.
// CHECK-LABEL: @offsets_are_aligned
// CHECK: util.return %c32, {{%c0, %c16|%c16, %c0}} :
util.func @offsets_are_aligned() -> (index, index, index)
    attributes {stream.resources = #stream.resource_config<{min_buffer_offset_alignment = 16, min_buffer_range_alignment = 16}>} {
  %n = arith.constant 3 : index
  %p:3 = stream.resource.pack slices({[0, 0] = %n, [0, 0] = %n}) : index
  util.return %p#0, %p#1, %p#2 : index, index, index
}

// A size that only a run knows must not move the slices of known size.
// CHECK-LABEL: @unknown_size_lies_above_the_known
// CHECK: util.return %c128, %c0 :
util.func @unknown_size_lies_above_the_known(%unknown: index) -> (index, index) {
  %n = arith.constant 128 : index
  %p:3 = stream.resource.pack slices({[0, 1] = %unknown, [0, 1] = %n}) : index
  util.return %p#1, %p#2 : index, index
}

// The same value is the same size, whatever it is.
// CHECK-LABEL: @equal_unknown_sizes_share_a_row
// CHECK: util.return %c0, %c0 :
util.func @equal_unknown_sizes_share_a_row(%n: index) -> (index, index) {
  %p:3 = stream.resource.pack slices({[0, 1] = %n, [2, 3] = %n}) : index
  util.return %p#1, %p#2 : index, index
}

// The pack may be a part of a larger buffer.
// CHECK-LABEL: @layout_starts_at_the_given_offset
// CHECK: util.return %c512 :
util.func @layout_starts_at_the_given_offset() -> index {
  %n = arith.constant 128 : index
  %base = arith.constant 512 : index
  %p:2 = stream.resource.pack offset(%base) slices({[0, 1] = %n}) : index
  util.return %p#1 : index
}
