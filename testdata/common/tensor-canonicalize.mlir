// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

// CHECK-LABEL: @known_sizes
// CHECK-SAME: (%[[N:.+]]: index)
// CHECK: %[[FOUR:.+]] = arith.constant 4 : index
// CHECK-NEXT: return %[[FOUR]], %[[N]], %[[N]]
func.func @known_sizes(%n: index) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = tensor.empty(%n) : tensor<4x?xf32>
  %cast = tensor.cast %empty : tensor<4x?xf32> to tensor<?x?xf32>
  %rows = tensor.dim %cast, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %cast, %c1 : tensor<?x?xf32>
  %buffer = memref.alloc(%n) : memref<?xf32>
  %length = memref.dim %buffer, %c0 : memref<?xf32>
  return %rows, %columns, %length : index, index, index
}

// CHECK-LABEL: @nothing_changes
// CHECK-SAME: (%[[T:.+]]: tensor<2x3xf32>, %[[M:.+]]: memref<4xf32>)
// CHECK-NEXT: return %[[T]], %[[M]]
func.func @nothing_changes(%t: tensor<2x3xf32>, %m: memref<4xf32>) -> (tensor<2x3xf32>, memref<4xf32>) {
  %all = tensor.extract_slice %t[0, 0] [2, 3] [1, 1] : tensor<2x3xf32> to tensor<2x3xf32>
  %flat = tensor.collapse_shape %all [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %back = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %row = tensor.extract_slice %back[1, 0] [1, 3] [1, 1] : tensor<2x3xf32> to tensor<3xf32>
  %same = tensor.insert_slice %row into %back[1, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<2x3xf32>
  %view = memref.subview %m[0] [4] [1] : memref<4xf32> to memref<4xf32>
  %cast = memref.cast %view : memref<4xf32> to memref<4xf32>
  return %same, %cast : tensor<2x3xf32>, memref<4xf32>
}

// The types are equal, but the sizes need not be.
// CHECK-LABEL: @dynamic_shapes_stay
// CHECK: tensor.collapse_shape
// CHECK: tensor.expand_shape
// CHECK: tensor.extract_slice
func.func @dynamic_shapes_stay(%t: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %square = tensor.expand_shape %flat [[0, 1]] output_shape [%n, %n] : tensor<?xf32> into tensor<?x?xf32>
  %part = tensor.extract_slice %square[0, 0] [%n, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  return %part : tensor<?x?xf32>
}

// CHECK-LABEL: @constant_indices
// CHECK: %[[THIRTY:.+]] = arith.constant 30 : i32
// CHECK-NEXT: return %[[THIRTY]]
func.func @constant_indices() -> i32 {
  %c5 = arith.constant 5 : index
  %table = arith.constant dense<[[10, 20], [30, 40]]> : tensor<2x2xi32>
  %half = affine.apply affine_map<(d0) -> (d0 ceildiv 2)>(%c5)
  %least = affine.min affine_map<(d0) -> (d0, 2)>(%half)
  %row, %column = affine.delinearize_index %least into (2, 2) : index, index
  %element = tensor.extract %table[%row, %column] : tensor<2x2xi32>
  return %element : i32
}

// CHECK-LABEL: @division_by_zero_stays
// CHECK: affine.apply
func.func @division_by_zero_stays() -> index {
  %c0 = arith.constant 0 : index
  %0 = affine.apply affine_map<()[s0] -> (4 floordiv s0)>()[%c0]
  return %0 : index
}
