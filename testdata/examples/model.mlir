// Two layers and a softmax with a dynamic batch, as a model is before iree-compile.
!batch = tensor<?x4xf32>
func.func @main(%x: !batch) -> !batch {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 0.0], [0.5, -1.0, 0.0, 1.0],
                             [2.0, 0.0, 1.0, 1.0], [-1.0, 1.0, 0.25, 2.0]]> : tensor<4x4xf32>
  %rows = tensor.dim %x, %c0 : !batch
  %empty = tensor.empty(%rows) : !batch
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !batch) -> !batch
  %first = linalg.matmul ins(%x, %w : !batch, tensor<4x4xf32>) outs(%zeros : !batch) -> !batch
  %second = linalg.matmul ins(%first, %w : !batch, tensor<4x4xf32>) outs(%zeros : !batch) -> !batch
  %y = linalg.softmax dimension(1) ins(%second : !batch) outs(%empty : !batch) -> !batch
  return %y : !batch
}
