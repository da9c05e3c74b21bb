// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @inner_sizes(%a: tensor<4x3xf32>, %c: tensor<4x3xf32>) {
  // expected-error @+1 {{needs axis 0 of operand #1 to have the size 3, but it has 4}}
  %0 = linalg.matmul ins(%a, %a : tensor<4x3xf32>, tensor<4x3xf32>) outs(%c : tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @window_leaves_the_image(%a: tensor<4xf32>, %w: tensor<2xf32>) {
  // expected-error @+1 {{needs axis 0 of operand #0 to have the size 5, but it has 4}}
  %0 = linalg.conv_1d ins(%a, %w : tensor<4xf32>, tensor<2xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @no_result(%s: f32, %a: tensor<4xf32>) {
  // expected-error @+1 {{needs 1 result, but has 0}}
  linalg.fill ins(%s : f32) outs(%a : tensor<4xf32>)
  return
}

// -----

func.func @mixed(%a: tensor<4xf32>, %m: memref<4xf32>) {
  // expected-error @+1 {{mixes tensors and memrefs}}
  linalg.copy ins(%a : tensor<4xf32>) outs(%m : memref<4xf32>)
  return
}

// -----

func.func @yield_type(%a: memref<4xf32>, %i: i32) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : memref<4xf32>) {
  ^bb0(%old: f32):
    // expected-error @+1 {{operand #0 must be f32, but is i32}}
    linalg.yield %i : i32
  }
  return
}

// -----

func.func @no_such_loop(%a: memref<4xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : memref<4xindex>) {
  ^bb0(%old: index):
    // expected-error @+1 {{asks for loop 1, but has only 1 loop around it}}
    %0 = linalg.index 1 : index
    linalg.yield %0 : index
  }
  return
}

// -----

func.func @negative_loop(%a: memref<4xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : memref<4xindex>) {
  ^bb0(%old: index):
    // expected-error @+1 {{asks for loop -1, but has only 1 loop around it}}
    %0 = linalg.index -1 : index
    linalg.yield %0 : index
  }
  return
}

// -----

func.func @unsized_loop(%a: memref<4xf32>) {
  // expected-error @+1 {{has no operand that gives the size of loop d1}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} outs(%a : memref<4xf32>) {
  ^bb0(%old: f32):
    linalg.yield %old : f32
  }
  return
}

// -----

func.func @function_of_floats(%a: memref<4xi32>) {
  // expected-error @+1 {{cannot compute 'exp' on i32}}
  linalg.elementwise <exp> ins(%a : memref<4xi32>) outs(%a : memref<4xi32>)
  return
}

// -----

func.func @permutation(%a: memref<4x4xf32>) {
  // expected-error @+1 {{needs 'permutation' to be an order of 2 axes, not [1, 1]}}
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%a : memref<4x4xf32>) permutation = [1, 1]
  return
}

// -----

func.func @partial_tile(%a: tensor<9xf32>, %p: tensor<2x8xf32>) {
  // expected-error @+1 {{needs a padding value, since 8 does not divide 9}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [8] into %p : tensor<9xf32> -> tensor<2x8xf32>
  return
}
