// RUN: pyrepro-opt --split-input-file '--iree-stream-slice-chains=limit=0 most-slices=2' %s | FileCheck %s

// Seven rows are cut into three and four. Only the sums exist whole.
// CHECK-LABEL: util.func public @rows_exist_one_slice_at_a_time
// CHECK: %[[THREE:.+]] = stream.async.dispatch @spread_slice::{{.+}} -> !stream.resource<transient>{%c768}
// CHECK: %[[SOME:.+]] = stream.async.dispatch @sum_slice::{{.+}}(%[[THREE]][
// CHECK: %[[FOUR:.+]] = stream.async.dispatch @spread_slice_0::{{.+}} -> !stream.resource<transient>{%c1024}
// CHECK: %[[ALL:.+]] = stream.async.dispatch @sum_slice_0::{{.+}}(%[[FOUR]][{{.+}} -> %[[SOME]]{
// CHECK-NEXT: util.return %[[ALL]]
!r = !stream.resource<transient>
util.func public @rows_exist_one_slice_at_a_time(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c28 = arith.constant 28 : index
  %c1792 = arith.constant 1792 : index
  %wide = stream.async.dispatch @spread::@spread(%arg[%c0 to %c28 for %c28]) : (!r{%c28}) -> !r{%c1792}
  %sums = stream.async.dispatch @sum::@sum(%wide[%c0 to %c1792 for %c1792]) : (!r{%c1792}) -> !r{%c28}
  util.return %sums : !r
}
stream.executable private @spread {
  stream.executable.export public @spread workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @spread(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<7xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0], sizes = [7], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<7xf32>> -> tensor<7xf32>
      %empty = tensor.empty() : tensor<7x64xf32>
      %y = linalg.broadcast ins(%x : tensor<7xf32>) outs(%empty : tensor<7x64xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7x64xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [7, 64], strides = [1, 1] : tensor<7x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7x64xf32>>
      return
    }
  }
}
stream.executable private @sum {
  stream.executable.export public @sum workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @sum(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<7x64xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [7, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<7x64xf32>> -> tensor<7x64xf32>
      %empty = tensor.empty() : tensor<7xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<7xf32>) -> tensor<7xf32>
      %y = linalg.reduce { arith.addf } ins(%x : tensor<7x64xf32>) outs(%zeros : tensor<7xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0], sizes = [7], strides = [1] : tensor<7xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7xf32>>
      return
    }
  }
}

// -----

// Seven rows of the result need nine of the input, so two are computed twice. The slices are of
// one size, and share their executables.
// CHECK-LABEL: util.func public @stripes_have_halos
// CHECK: @spread_slice::{{.+}} -> !stream.resource<transient>{%c2304}
// CHECK: @conv_slice::
// CHECK: @spread_slice::{{.+}} -> !stream.resource<transient>{%c2304}
// CHECK: @conv_slice::
!r = !stream.resource<transient>
util.func public @stripes_have_halos(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c56 = arith.constant 56 : index
  %c64 = arith.constant 64 : index
  %c4096 = arith.constant 4096 : index
  %wide = stream.async.dispatch @spread::@spread(%arg[%c0 to %c64 for %c64]) : (!r{%c64}) -> !r{%c4096}
  %y = stream.async.dispatch @conv::@conv(%wide[%c0 to %c4096 for %c4096]) : (!r{%c4096}) -> !r{%c56}
  util.return %y : !r
}
stream.executable private @spread {
  stream.executable.export public @spread workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @spread(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<16xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0], sizes = [16], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16xf32>> -> tensor<16xf32>
      %empty = tensor.empty() : tensor<16x64xf32>
      %y = linalg.broadcast ins(%x : tensor<16xf32>) outs(%empty : tensor<16x64xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16x64xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [16, 64], strides = [1, 1] : tensor<16x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16x64xf32>>
      return
    }
  }
}
stream.executable private @conv {
  stream.executable.export public @conv workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @conv(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x64xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [16, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x64xf32>> -> tensor<16x64xf32>
      %empty = tensor.empty() : tensor<14x1xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<14x1xf32>) -> tensor<14x1xf32>
      %taps = arith.constant dense<1.0> : tensor<3x64xf32>
      %y = linalg.conv_2d ins(%x, %taps : tensor<16x64xf32>, tensor<3x64xf32>) outs(%zeros : tensor<14x1xf32>) -> tensor<14x1xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<14x1xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [14, 1], strides = [1, 1] : tensor<14x1xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<14x1xf32>>
      return
    }
  }
}

// -----

// A sum keeps its order, so a chain is not cut along an axis that is reduced.
// CHECK-LABEL: util.func public @reduced_axes_stay_whole
// CHECK-NOT: _slice::
!r = !stream.resource<transient>
util.func public @reduced_axes_stay_whole(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c28 = arith.constant 28 : index
  %c1792 = arith.constant 1792 : index
  %wide = stream.async.dispatch @spread::@spread(%arg[%c0 to %c28 for %c28]) : (!r{%c28}) -> !r{%c1792}
  %sums = stream.async.dispatch @sum::@sum(%wide[%c0 to %c1792 for %c1792]) : (!r{%c1792}) -> !r{%c4}
  util.return %sums : !r
}
stream.executable private @spread {
  stream.executable.export public @spread workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @spread(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<7xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0], sizes = [7], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<7xf32>> -> tensor<7xf32>
      %empty = tensor.empty() : tensor<7x64xf32>
      %y = linalg.broadcast ins(%x : tensor<7xf32>) outs(%empty : tensor<7x64xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7x64xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [7, 64], strides = [1, 1] : tensor<7x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7x64xf32>>
      return
    }
  }
}
stream.executable private @sum {
  stream.executable.export public @sum workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @sum(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<448xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0], sizes = [448], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<448xf32>> -> tensor<448xf32>
      %empty = tensor.empty() : tensor<1xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1xf32>) -> tensor<1xf32>
      %taps = arith.constant dense<1.0> : tensor<448xf32>
      %y = linalg.conv_1d ins(%x, %taps : tensor<448xf32>, tensor<448xf32>) outs(%zeros : tensor<1xf32>) -> tensor<1xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<1xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0], sizes = [1], strides = [1] : tensor<1xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<1xf32>>
      return
    }
  }
}

// -----

// What leaves the function exists whole anyway.
// CHECK-LABEL: util.func public @returned_tensor_stays_whole
// CHECK-NOT: _slice::
!r = !stream.resource<transient>
util.func public @returned_tensor_stays_whole(%arg: !r) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %c28 = arith.constant 28 : index
  %c1792 = arith.constant 1792 : index
  %wide = stream.async.dispatch @spread::@spread(%arg[%c0 to %c28 for %c28]) : (!r{%c28}) -> !r{%c1792}
  %sums = stream.async.dispatch @sum::@sum(%wide[%c0 to %c1792 for %c1792]) : (!r{%c1792}) -> !r{%c28}
  util.return %wide, %sums : !r, !r
}
stream.executable private @spread {
  stream.executable.export public @spread workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @spread(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<7xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0], sizes = [7], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<7xf32>> -> tensor<7xf32>
      %empty = tensor.empty() : tensor<7x64xf32>
      %y = linalg.broadcast ins(%x : tensor<7xf32>) outs(%empty : tensor<7x64xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7x64xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [7, 64], strides = [1, 1] : tensor<7x64xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7x64xf32>>
      return
    }
  }
}
stream.executable private @sum {
  stream.executable.export public @sum workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @sum(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<7x64xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [7, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<7x64xf32>> -> tensor<7x64xf32>
      %empty = tensor.empty() : tensor<7xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<7xf32>) -> tensor<7xf32>
      %y = linalg.reduce { arith.addf } ins(%x : tensor<7x64xf32>) outs(%zeros : tensor<7xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0], sizes = [7], strides = [1] : tensor<7xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<7xf32>>
      return
    }
  }
}

// -----

// IREE cannot compile a softmax of a single long row, so these two rows stay together.
// CHECK-LABEL: util.func public @long_softmax_keeps_two_rows
// CHECK-NOT: _slice::
!r = !stream.resource<transient>
util.func public @long_softmax_keeps_two_rows(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c400000 = arith.constant 400000 : index
  %wide = stream.async.dispatch @spread::@spread(%arg[%c0 to %c8 for %c8]) : (!r{%c8}) -> !r{%c400000}
  %sums = stream.async.dispatch @sum::@sum(%wide[%c0 to %c400000 for %c400000]) : (!r{%c400000}) -> !r{%c8}
  util.return %sums : !r
}
stream.executable private @spread {
  stream.executable.export public @spread workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @spread(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<2xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0], sizes = [2], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2xf32>> -> tensor<2xf32>
      %empty = tensor.empty() : tensor<2x50000xf32>
      %rows = linalg.broadcast ins(%x : tensor<2xf32>) outs(%empty : tensor<2x50000xf32>) dimensions = [1]
      %y = linalg.softmax dimension(1) ins(%rows : tensor<2x50000xf32>) outs(%empty : tensor<2x50000xf32>) -> tensor<2x50000xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x50000xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [2, 50000], strides = [1, 1] : tensor<2x50000xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2x50000xf32>>
      return
    }
  }
}
stream.executable private @sum {
  stream.executable.export public @sum workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @sum(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x50000xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [2, 50000], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<2x50000xf32>> -> tensor<2x50000xf32>
      %empty = tensor.empty() : tensor<2xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
      %y = linalg.reduce { arith.addf } ins(%x : tensor<2x50000xf32>) outs(%zeros : tensor<2xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0], sizes = [2], strides = [1] : tensor<2xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>
      return
    }
  }
}

// -----

// The first half of the padded tensor is only padding. That slice reads it and copies nothing.
// CHECK-LABEL: util.func public @slice_in_the_padding_has_no_copy
// CHECK: stream.async.splat
// CHECK-NOT: @pad
// CHECK: @sum_slice::
// CHECK: stream.async.splat
// CHECK: @pad_slice::
// CHECK: @sum_slice::
!r = !stream.resource<transient>
util.func public @slice_in_the_padding_has_no_copy(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1024 = arith.constant 1024 : index
  %c4096 = arith.constant 4096 : index
  %zero = arith.constant 0 : i32
  %zeros = stream.async.splat %zero : i32 -> !r{%c4096}
  %padded = stream.async.dispatch @pad::@pad(%zeros[%c0 to %c4096 for %c4096], %arg[%c0 to %c1024 for %c1024]) : (!r{%c4096}, !r{%c1024}) -> %zeros{%c4096}
  %sums = stream.async.dispatch @sum::@sum(%padded[%c0 to %c4096 for %c4096]) : (!r{%c4096}) -> !r{%c64}
  util.return %sums : !r
}
stream.executable private @pad {
  stream.executable.export public @pad workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @pad(%out_binding: !stream.binding, %x_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x64xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [4, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x64xf32>> -> tensor<4x64xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<16x64xf32>>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [12, 0], sizes = [4, 64], strides = [1, 1] : tensor<4x64xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<16x64xf32>>
      return
    }
  }
}
stream.executable private @sum {
  stream.executable.export public @sum workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @sum(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x64xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [16, 64], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<16x64xf32>> -> tensor<16x64xf32>
      %empty = tensor.empty() : tensor<16xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<16xf32>) -> tensor<16xf32>
      %y = linalg.reduce { arith.addf } ins(%x : tensor<16x64xf32>) outs(%zeros : tensor<16xf32>) dimensions = [1]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0], sizes = [16], strides = [1] : tensor<16xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<16xf32>>
      return
    }
  }
}
