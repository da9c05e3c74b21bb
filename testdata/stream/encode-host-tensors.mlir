// RUN: pyrepro-opt --iree-stream-encode-host-tensors --canonicalize %s | FileCheck %s

!any = !stream.resource<*>

// Three elements of four bytes in each of %rows.
// CHECK-LABEL: @dynamic_size_is_a_product
// CHECK: %[[SIZE:.+]] = arith.muli %arg0, %c12
// CHECK-NEXT: util.return %[[SIZE]]
util.func @dynamic_size_is_a_product(%rows: index) -> index {
  %0 = stream.tensor.sizeof tensor<?x3xf32>{%rows} : index
  util.return %0 : index
}

// Rows lie one after the other, so whole rows are one range of bytes.
// CHECK-LABEL: @slice_of_rows_is_a_range
// CHECK: stream.async.slice %arg0[%c16 to %c48]
util.func @slice_of_rows_is_a_range(%r: !any, %n: index) -> !any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %0 = stream.tensor.slice %r[%c1, %c0 for %c2, %c4] : tensor<3x4xf32> in !any{%n} -> tensor<2x4xf32> in !any{%c32}
  util.return %0 : !any
}

// The last row starts after two of 16 bytes.
// CHECK-LABEL: @update_starts_at_its_row
// CHECK: stream.async.update %arg0, %arg1[%c32 to %c48]
util.func @update_starts_at_its_row(%row: !any, %r: !any, %n: index) -> !any {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %0 = stream.tensor.update %row, %r[%c2, %c0] : tensor<1x4xf32> in !any{%c16} -> tensor<3x4xf32> in %r as !any{%n}
  util.return %0 : !any
}

// Element [1, 2] is the seventh.
// CHECK-LABEL: @load_is_row_major
// CHECK: stream.async.load %arg0[%c24]
util.func @load_is_row_major(%r: !stream.resource<staging>, %n: index) -> f32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = stream.tensor.load %r[%c1, %c2] : tensor<3x4xf32> in !stream.resource<staging>{%n} -> f32
  util.return %0 : f32
}

// A device fills with integers only.
// CHECK-LABEL: @float_is_splatted_as_its_bits
// CHECK: %[[BITS:.+]] = arith.bitcast %arg0 : f32 to i32
// CHECK-NEXT: stream.async.splat %[[BITS]]
util.func @float_is_splatted_as_its_bits(%v: f32, %n: index) -> !any {
  %0 = stream.tensor.splat %v : f32 -> tensor<4xf32> in !any{%n}
  util.return %0 : !any
}

// Its contents are undefined, so nothing need write them.
// CHECK-LABEL: @empty_tensor_is_only_memory
// CHECK-NEXT: stream.async.alloca
// CHECK-NEXT: util.return
util.func @empty_tensor_is_only_memory(%n: index) -> !any {
  %0 = stream.tensor.empty : tensor<4xf32> in !any{%n}
  util.return %0 : !any
}
