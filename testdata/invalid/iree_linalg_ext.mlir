// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @batch_size(%a: tensor<4x4xf32>, %i: tensor<3x1xi32>) {
  // expected-error @+1 {{needs its indices to have the shape [4, 1]}}
  %0 = iree_linalg_ext.gather dimension_map = [0] ins(%a, %i : tensor<4x4xf32>, tensor<3x1xi32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @comparator(%a: tensor<4xf32>) {
  // expected-error @+1 {{yielded value #0 must be i1, but is f32}}
  %0 = iree_linalg_ext.sort dimension(0) ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    iree_linalg_ext.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @axis(%a: tensor<4xf32>, %t: tensor<f32>) {
  // expected-error @+1 {{needs 'dimension' to be distinct axes below 1, not [1]}}
  %0:2 = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%a : tensor<4xf32>) outs(%a, %t : tensor<4xf32>, tensor<f32>) {
  ^bb0(%x: f32, %y: f32):
    iree_linalg_ext.yield %x : f32
  } -> tensor<4xf32>, tensor<f32>
  return
}

// -----

func.func @length(%stage: index, %a: tensor<6xf32>) {
  // expected-error @+1 {{needs a last axis whose size is a power of two}}
  %0:2 = iree_linalg_ext.fft ins(%stage : index) outs(%a, %a : tensor<6xf32>, tensor<6xf32>) : tensor<6xf32>, tensor<6xf32>
  return
}

// -----

#map = affine_map<(d0) -> (d0)>
func.func @negative_loop(%a: tensor<4xf32>) {
  %0 = iree_linalg_ext.custom_op {indexing_maps = [#map], iterator_types = [#iree_linalg_ext.iterator_type<parallel>]} outs(%a : tensor<4xf32>) {
  ^bb0(%tile: tensor<?xf32>):
    // expected-error @+1 {{asks for loop -1, but has only 1 loop around it}}
    %1 = iree_linalg_ext.index -1 : index
    iree_linalg_ext.yield %tile : tensor<?xf32>
  } -> tensor<4xf32>
  return
}
