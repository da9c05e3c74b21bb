// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%i: index) {
  // expected-error @+1 {{needs 0 sizes for tensor<4xf32>, but has 1}}
  %0 = tensor.empty(%i) : tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{cannot cast tensor<4xf32> to tensor<5xf32>, whose shape differs}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{needs tensor<4xf32> and tensor<4xi32> to have the same elements}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<4xi32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{needs integers or floats of one width, not f32 and i16}}
  %0 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @f(%t: tensor<f32>, %i: index) {
  // expected-error @+1 {{needs 'source' to be a tensor that has an axis, not tensor<f32>}}
  %0 = tensor.dim %t, %i : tensor<f32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{needs one index for each axis of tensor<4xf32>, but has 0}}
  %0 = tensor.extract %t[] : tensor<4xf32>
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{needs 2 elements, but has 1}}
  %0 = tensor.from_elements %f : tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{has the sizes [2], which do not fit tensor<3xf32>}}
  %0 = tensor.extract_slice %t[0] [2] [1] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{reaches index 4 on axis 0, outside of tensor<4xf32>}}
  %0 = tensor.extract_slice %t[1] [2] [3] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{cannot have the negative offset -1}}
  %0 = tensor.extract_slice %t[-1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{needs a list of offsets of length 1, not 2}}
  %0 = tensor.insert_slice %t into %t[0, 0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{needs its groups to list each axis of tensor<2x3xf32>, in order}}
  %0 = tensor.collapse_shape %t [[1, 0]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{needs tensor<?xf32> to have the shape [6]}}
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>) {
  // expected-error @+1 {{has the output shape [3, 2], unlike tensor<2x3xf32>}}
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [3, 2] : tensor<6xf32> into tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %s: tensor<1xi32>) {
  // expected-error @+1 {{needs tensor<6xf32> and tensor<5xf32> to have as many elements}}
  %0 = tensor.reshape %t(%s) : (tensor<6xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>) {
  // expected-error @+1 {{joins to the shape [12], not to tensor<6xf32>}}
  %0 = tensor.concat dim(0) %t, %t : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %f: f32) {
  // expected-error @+1 {{pads to the shape [8], not to tensor<?xf32>}}
  %0 = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %f : f32
  } : tensor<6xf32> to tensor<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{yielded value #0 must be f32, but is index}}
  %0 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %at: tensor<2x1xi32>) {
  // expected-error @+1 {{needs slices of the shape [2, 1] or [2], not tensor<3xf32>}}
  %0 = tensor.gather %t[%at] gather_dims([0]) : (tensor<6xf32>, tensor<2x1xi32>) -> tensor<3xf32>
  return
}
