// RUN: pyrepro-opt --split-input-file --iree-stream-forward-stores %s | FileCheck %s

// The fill moves up, and the producer stores into the rows of it that hold the box.
// CHECK-LABEL: util.func public @producer_stores_into_the_padded_buffer
// CHECK: %[[ZEROS:.+]] = stream.async.splat
// CHECK: %[[PADDED:.+]] = stream.async.dispatch @produce_placed::{{.+}} %[[ZEROS]][%c40 to %c360 for %c320]
// CHECK-NEXT: util.return %[[PADDED]]
// CHECK: tensor.store {{.+}} offsets = [0, 1], sizes = [8, 8], {{.+}}readwrite:tensor<8x10xf32>
// CHECK-NOT: @pad
!r = !stream.resource<transient>
util.func public @producer_stores_into_the_padded_buffer(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c400 = arith.constant 400 : index
  %zero = arith.constant 0 : i32
  %x = stream.async.dispatch @produce::@produce(%arg[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  %zeros = stream.async.splat %zero : i32 -> !r{%c400}
  %padded = stream.async.dispatch @pad::@pad(%zeros[%c0 to %c400 for %c400], %x[%c0 to %c256 for %c256]) : (!r{%c400}, !r{%c256}) -> %zeros{%c400}
  util.return %padded : !r
}
stream.executable private @produce {
  stream.executable.export public @produce workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @produce(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %y = arith.negf %x : tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}
stream.executable private @pad {
  stream.executable.export public @pad workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @pad(%out_binding: !stream.binding, %x_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [1, 1], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      return
    }
  }
}

// -----

// The caller needs the tensor by itself.
// CHECK-LABEL: util.func public @returned_tensor_is_copied
// CHECK: @produce::@produce(
// CHECK: @pad::@pad(
!r = !stream.resource<transient>
util.func public @returned_tensor_is_copied(%arg: !r) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c400 = arith.constant 400 : index
  %zero = arith.constant 0 : i32
  %x = stream.async.dispatch @produce::@produce(%arg[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  %zeros = stream.async.splat %zero : i32 -> !r{%c400}
  %padded = stream.async.dispatch @pad::@pad(%zeros[%c0 to %c400 for %c400], %x[%c0 to %c256 for %c256]) : (!r{%c400}, !r{%c256}) -> %zeros{%c400}
  util.return %x, %padded : !r, !r
}
stream.executable private @produce {
  stream.executable.export public @produce workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @produce(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %y = arith.negf %x : tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}
stream.executable private @pad {
  stream.executable.export public @pad workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @pad(%out_binding: !stream.binding, %x_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [1, 1], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      return
    }
  }
}

// -----

// The first copy would overwrite a part of the second, if that were in its place early.
// CHECK-LABEL: util.func public @overlapping_boxes_are_copied
// CHECK: @produce::@produce(
// CHECK: @corner::@corner(
// CHECK: @pad::@pad(
!r = !stream.resource<transient>
util.func public @overlapping_boxes_are_copied(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c400 = arith.constant 400 : index
  %zero = arith.constant 0 : i32
  %x = stream.async.dispatch @produce::@produce(%arg[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  %zeros = stream.async.splat %zero : i32 -> !r{%c400}
  %first = stream.async.dispatch @corner::@corner(%zeros[%c0 to %c400 for %c400], %arg[%c0 to %c256 for %c256]) : (!r{%c400}, !r{%c256}) -> %zeros{%c400}
  %padded = stream.async.dispatch @pad::@pad(%first[%c0 to %c400 for %c400], %x[%c0 to %c256 for %c256]) : (!r{%c400}, !r{%c256}) -> %first{%c400}
  util.return %padded : !r
}
stream.executable private @produce {
  stream.executable.export public @produce workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @produce(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %y = arith.negf %x : tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}
stream.executable private @pad {
  stream.executable.export public @pad workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @pad(%out_binding: !stream.binding, %x_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [1, 1], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      return
    }
  }
}
stream.executable private @corner {
  stream.executable.export public @corner workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @corner(%out_binding: !stream.binding, %x_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      return
    }
  }
}

// -----

// Rows of 16 elements are no boxes of a buffer whose rows hold 8 of them.
// CHECK-LABEL: util.func public @producer_with_other_rows_is_copied
// CHECK: @produce::@produce(
// CHECK: @pad::@pad(
!r = !stream.resource<transient>
util.func public @producer_with_other_rows_is_copied(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c400 = arith.constant 400 : index
  %zero = arith.constant 0 : i32
  %x = stream.async.dispatch @produce::@produce(%arg[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  %zeros = stream.async.splat %zero : i32 -> !r{%c400}
  %padded = stream.async.dispatch @pad::@pad(%zeros[%c0 to %c400 for %c400], %x[%c0 to %c256 for %c256]) : (!r{%c400}, !r{%c256}) -> %zeros{%c400}
  util.return %padded : !r
}
stream.executable private @produce {
  stream.executable.export public @produce workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @produce(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x16xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [4, 16], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x16xf32>> -> tensor<4x16xf32>
      %empty = tensor.empty() : tensor<4x16xf32>
      %y = linalg.softmax dimension(1) ins(%x : tensor<4x16xf32>) outs(%empty : tensor<4x16xf32>) -> tensor<4x16xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x16xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [4, 16], strides = [1, 1] : tensor<4x16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x16xf32>>
      return
    }
  }
}
stream.executable private @pad {
  stream.executable.export public @pad workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @pad(%out_binding: !stream.binding, %x_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [1, 1], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<10x10xf32>>
      return
    }
  }
}
