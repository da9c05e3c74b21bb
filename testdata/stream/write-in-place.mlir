// RUN: pyrepro-opt --split-input-file --iree-stream-write-in-place %s | FileCheck %s

// Each element of the residual goes only into the one that replaces it. The two share one subspan.
// CHECK-LABEL: util.func public @residual_is_overwritten
// CHECK: %[[X:.+]] = stream.async.clone
// CHECK: @layer_in_place::@layer_in_place({{.+}} -> %[[X]]{
// CHECK: func.func @layer_in_place(%{{[a-z0-9]+}}: !stream.binding, %{{[a-z0-9]+}}: !stream.binding)
// CHECK: %[[BOTH:.+]] = stream.binding.subspan {{.+}}readwrite
// CHECK: tensor.load %[[BOTH]],
// CHECK: tensor.store %{{.+}}, %[[BOTH]],
!r = !stream.resource<transient>
util.func public @residual_is_overwritten(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256], %arg[%c0 to %c256 for %c256]) : (!r{%c256}, !r{%c256}) -> !r{%c256}
  util.return %y : !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %w_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %w_span = stream.binding.subspan %w_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %w = iree_tensor_ext.dispatch.tensor.load %w_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
      %product = linalg.matmul ins(%w, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
      %y = arith.addf %product, %x : tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}

// -----

// A later op still needs the input.
// CHECK-LABEL: util.func public @live_input_is_kept
// CHECK: @layer::@layer({{.+}} -> !stream.resource
!r = !stream.resource<transient>
util.func public @live_input_is_kept(%arg: !r) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256], %arg[%c0 to %c256 for %c256]) : (!r{%c256}, !r{%c256}) -> !r{%c256}
  util.return %x, %y : !r, !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %w_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %w_span = stream.binding.subspan %w_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %w = iree_tensor_ext.dispatch.tensor.load %w_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
      %product = linalg.matmul ins(%w, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
      %y = arith.addf %product, %x : tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}

// -----

// A row of the left operand is read again for each column of the result.
// CHECK-LABEL: util.func public @left_operand_is_kept
// CHECK: @layer::@layer({{.+}} -> !stream.resource
!r = !stream.resource<transient>
util.global private @device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device
util.func public @left_operand_is_kept(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256], %arg[%c0 to %c256 for %c256]) : (!r{%c256}, !r{%c256}) -> !r{%c256}
  util.return %y : !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %w_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %w_span = stream.binding.subspan %w_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %w = iree_tensor_ext.dispatch.tensor.load %w_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
      %y = linalg.matmul ins(%x, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}

// -----

// Another workgroup reads the element that this one would replace.
// CHECK-LABEL: util.func public @transposed_input_is_kept
// CHECK: @layer::@layer({{.+}} -> !stream.resource
!r = !stream.resource<transient>
util.global private @device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device
util.func public @transposed_input_is_kept(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  util.return %y : !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %y = linalg.transpose ins(%x : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) permutation = [1, 0]
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}

// -----

// On a CPU, one workgroup has all of a row.
// CHECK-LABEL: util.func public @softmax_is_in_place_on_a_cpu
// CHECK: %[[X:.+]] = stream.async.clone
// CHECK: @layer_in_place::@layer_in_place({{.+}} -> %[[X]]{
!r = !stream.resource<transient>
util.global private @device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device
util.func public @softmax_is_in_place_on_a_cpu(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  util.return %y : !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %y = linalg.softmax dimension(1) ins(%x : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}

// -----

// Nothing promises that elsewhere.
// CHECK-LABEL: util.func public @softmax_is_kept_on_a_gpu
// CHECK: @layer::@layer({{.+}} -> !stream.resource
!r = !stream.resource<transient>
util.global private @device = #hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb">]> : !hal.device
util.func public @softmax_is_kept_on_a_gpu(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  util.return %y : !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %y = linalg.softmax dimension(1) ins(%x : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}

// -----

// IREE would share axis 1 out among workgroups, and each would compute the first softmax anew.
// CHECK-LABEL: util.func public @rows_of_two_kinds_are_kept
// CHECK: @layer::@layer({{.+}} -> !stream.resource
!r = !stream.resource<transient>
util.global private @device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device
util.func public @rows_of_two_kinds_are_kept(%arg: !r) -> !r {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256]) : (!r{%c256}) -> !r{%c256}
  util.return %y : !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x4x4xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0, 0], sizes = [4, 4, 4], strides = [1, 1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4x4x4xf32>> -> tensor<4x4x4xf32>
      %empty = tensor.empty() : tensor<4x4x4xf32>
      %first = linalg.softmax dimension(1) ins(%x : tensor<4x4x4xf32>) outs(%empty : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
      %y = linalg.softmax dimension(2) ins(%first : tensor<4x4x4xf32>) outs(%empty : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x4x4xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0, 0], sizes = [4, 4, 4], strides = [1, 1, 1] : tensor<4x4x4xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4x4x4xf32>>
      return
    }
  }
}

// -----

// The peak is at the larger buffer that follows, so a tie would gain nothing.
// CHECK-LABEL: util.func public @input_below_the_peak_is_kept
// CHECK: @layer::@layer({{.+}} -> !stream.resource
!r = !stream.resource<transient>
util.func public @input_below_the_peak_is_kept(%arg: !r) -> (!r, !r) {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %c1024 = arith.constant 1024 : index
  %zero = arith.constant 0 : i32
  %x = stream.async.clone %arg : !r{%c256} -> !r{%c256}
  %y = stream.async.dispatch @layer::@layer(%x[%c0 to %c256 for %c256], %arg[%c0 to %c256 for %c256]) : (!r{%c256}, !r{%c256}) -> !r{%c256}
  %large = stream.async.splat %zero : i32 -> !r{%c1024}
  util.return %y, %large : !r, !r
}
stream.executable private @layer {
  stream.executable.export public @layer workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @layer(%x_binding: !stream.binding, %w_binding: !stream.binding, %out_binding: !stream.binding) {
      %c0 = arith.constant 0 : index
      %x_span = stream.binding.subspan %x_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %x = iree_tensor_ext.dispatch.tensor.load %x_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %w_span = stream.binding.subspan %w_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>>
      %w = iree_tensor_ext.dispatch.tensor.load %w_span, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8x8xf32>> -> tensor<8x8xf32>
      %empty = tensor.empty() : tensor<8x8xf32>
      %zero = arith.constant 0.0 : f32
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
      %product = linalg.matmul ins(%w, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
      %y = arith.addf %product, %x : tensor<8x8xf32>
      %out = stream.binding.subspan %out_binding[%c0] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0, 0], sizes = [8, 8], strides = [1, 1] : tensor<8x8xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<8x8xf32>>
      return
    }
  }
}
