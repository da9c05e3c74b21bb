module {
  func.func @whole(%arg0: tensor<4x?xf32>, %arg1: tensor<*xf32>, %arg2: index, %arg3: f32, %arg4: tensor<1xindex>) {
    %0 = tensor.empty(%arg2) {tag} : tensor<4x?xf32>
    %1 = tensor.empty() : tensor<f32>
    %2 = tensor.bitcast %arg0 : tensor<4x?xf32> to tensor<4x?xi32>
    %cast = tensor.cast %arg1 {tag} : tensor<*xf32> to tensor<4x8xf32>
    %dim = tensor.dim {tag} %arg0, %arg2 : tensor<4x?xf32>
    %rank = tensor.rank %arg1 {tag} : tensor<*xf32>
    %extracted = tensor.extract %arg0[%arg2, %arg2] {tag} : tensor<4x?xf32>
    %inserted = tensor.insert %arg3 into %arg0[%arg2, %arg2] {tag} : tensor<4x?xf32>
    %from_elements = tensor.from_elements %arg3, %arg3 {tag} : tensor<2x1xf32>
    %splat = tensor.splat %arg3 {tag} : tensor<4xf32>
    %splat_0 = tensor.splat %arg3[%arg2] : tensor<4x?xf32>
    %concat = tensor.concat dim(1) %arg0, %cast {tag} : (tensor<4x?xf32>, tensor<4x8xf32>) -> tensor<4x?xf32>
    %reshape = tensor.reshape %arg0(%arg4) {tag} : (tensor<4x?xf32>, tensor<1xindex>) -> tensor<?xf32>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] {tag} : tensor<4x?xf32> into tensor<?xf32>
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [4, %arg2, 2] {tag} : tensor<4x?xf32> into tensor<4x?x2xf32>
    %expanded_1 = tensor.expand_shape %1 [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
    %generated = tensor.generate %arg2 {
    ^bb0(%arg5: index, %arg6: index):
      tensor.yield %arg3 : f32
    } {tag} : tensor<4x?xf32>
    %from_elements_2 = tensor.from_elements  : tensor<0xf32>
    return
  }
  func.func @parts(%arg0: tensor<4x?xf32>, %arg1: index, %arg2: f32, %arg3: tensor<3x1xi32>, %arg4: tensor<4x8xf32>) {
    %extracted_slice = tensor.extract_slice %arg0[1, %arg1] [1, %arg1] [1, 2] {tag} : tensor<4x?xf32> to tensor<?xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[1, %arg1] [1, %arg1] [1, 2] {tag} : tensor<?xf32> into tensor<4x?xf32>
    %padded = tensor.pad %arg0 nofold low[1, %arg1] high[2, 0] {
    ^bb0(%arg5: index, %arg6: index):
      tensor.yield %arg2 {tag} : f32
    } {tag} : tensor<4x?xf32> to tensor<7x?xf32>
    %padded_0 = tensor.pad %arg4 low[1, 0] high[2, 0] {
    ^bb0(%arg5: index, %arg6: index):
      tensor.yield %arg2 : f32
    } : tensor<4x8xf32> to tensor<7x8xf32>
    %gather = tensor.gather %arg4[%arg3] gather_dims([0]) unique {tag} : (tensor<4x8xf32>, tensor<3x1xi32>) -> tensor<3x8xf32>
    %scatter = tensor.scatter %gather into %arg4[%arg3] scatter_dims([0]) unique {tag} : (tensor<3x8xf32>, tensor<4x8xf32>, tensor<3x1xi32>) -> tensor<4x8xf32>
    %0 = scf.forall (%arg5) in (4) shared_outs(%arg6 = %arg0) -> (tensor<4x?xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %extracted_slice into %arg6[%arg5, 0] [1, %arg1] [1, 1] : tensor<?xf32> into tensor<4x?xf32>
      }
    }
    return
  }
}

