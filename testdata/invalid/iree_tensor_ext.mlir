// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

util.func @f(%b: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>) {
  // expected-error @+1 {{needs 1 size for its binding, but has 0}}
  %0 = iree_tensor_ext.dispatch.tensor.load %b, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>> -> tensor<4xf32>
  util.return
}

// -----

util.func @f(%b: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %n: index, %t: tensor<4xf32>) {
  // expected-error @+1 {{cannot write to a readonly binding}}
  iree_tensor_ext.dispatch.tensor.store %t, %b, offsets = [0], sizes = [4], strides = [1] : tensor<4xf32> -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%n}
  util.return
}

// -----

util.func @f(%b: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %n: index) {
  // expected-error @+1 {{needs a list of offsets of length 1, not 2}}
  %0 = iree_tensor_ext.dispatch.tensor.load %b, offsets = [0, 0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%n} -> tensor<4xf32>
  util.return
}

// -----

util.func @f(%t: tensor<2x4xf32>) {
  // expected-error @+1 {{needs tensor<2x4xf32> to have a #iree_tensor_ext.ragged_shape}}
  %0 = iree_tensor_ext.linearize_ragged_dims %t : tensor<2x4xf32> -> tensor<8xf32>
  util.return
}
