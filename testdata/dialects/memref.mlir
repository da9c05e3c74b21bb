module {
  memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> alignment = 64 {tag}
  memref.global @state : memref<4xi32> = uninitialized
  memref.global "private" @outside : memref<4xi32>
  memref.global @weights : memref<2xi8> = dense_resource<blob>
  func.func @lifetime(%arg0: index) {
    %alloc = memref.alloc(%arg0) alignment = 64 {tag} : memref<?xf32>
    %alloca = memref.alloca()[%arg0] alignment = 64 : memref<4xf32, strided<[1], offset: ?>>
    %0 = memref.realloc %alloc(%arg0) alignment = 8 : memref<?xf32> to memref<?xf32>
    %1 = memref.realloc %0 : memref<?xf32> to memref<8xf32>
    %assume_align = memref.assume_alignment %alloc, 4 : memref<?xf32>
    %2:2 = memref.distinct_objects %alloc, %alloca : memref<?xf32>, memref<4xf32, strided<[1], offset: ?>>
    memref.dealloc %1 {tag} : memref<8xf32>
    %3 = memref.get_global @table : memref<2xf32> {tag}
    %4 = memref.alloca_scope  -> (index) {
      memref.alloca_scope.return {tag} %arg0 : index
    } {tag}
    memref.alloca_scope  {
    }
    return
  }
  func.func @views(%arg0: memref<4x8xf32>, %arg1: memref<256xi8>, %arg2: index, %arg3: memref<1xindex>) {
    %subview = memref.subview %arg0[1, %arg2] [1, 4] [1, 2] {tag} : memref<4x8xf32> to memref<4xf32, strided<[2], offset: ?>>
    %view = memref.view %arg1[%arg2][%arg2] {tag} : memref<256xi8> to memref<?x4xf32>
    %cast = memref.cast %arg0 {tag} : memref<4x8xf32> to memref<*xf32>
    %reinterpret_cast = memref.reinterpret_cast %cast to offset: [%arg2], sizes: [2, %arg2], strides: [8, 1] {tag} : memref<*xf32> to memref<2x?xf32, strided<[8, 1], offset: ?>>
    %collapse_shape = memref.collapse_shape %arg0 [[0, 1]] : memref<4x8xf32> into memref<32xf32>
    %expand_shape = memref.expand_shape %view [[0, 1], [2]] output_shape [%arg2, 2, 4] : memref<?x4xf32> into memref<?x2x4xf32>
    %reshape = memref.reshape %arg0(%arg3) : (memref<4x8xf32>, memref<1xindex>) -> memref<32xf32>
    %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) {tag} : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
    %memspacecast = memref.memory_space_cast %arg0 : memref<4x8xf32> to memref<4x8xf32, 1>
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x8xf32> -> memref<f32>, index, index, index, index, index {tag}
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4x8xf32> -> index {tag}
    %dim = memref.dim {tag} %arg0, %arg2 : memref<4x8xf32>
    %0 = memref.rank %cast : memref<*xf32>
    return
  }
  func.func @accesses(%arg0: memref<4x8xf32>, %arg1: memref<32xf32, 1>, %arg2: memref<1xi32>, %arg3: index, %arg4: f32) {
    %0 = memref.load %arg0[%arg3, %arg3] alignment(8) nontemporal(true) invariant(true) {tag} : memref<4x8xf32>
    memref.store %arg4, %arg0[%arg3, %arg3] alignment(8) nontemporal(true) : memref<4x8xf32>
    %1 = memref.load %arg0[%arg3, %arg3] : memref<4x8xf32>
    memref.copy %arg0, %arg0 {tag} : memref<4x8xf32> to memref<4x8xf32>
    %2 = memref.atomic_rmw addf %arg4, %arg0[%arg3, %arg3] {tag} : (f32, memref<4x8xf32>) -> f32
    %3 = memref.generic_atomic_rmw %arg0[%arg3, %arg3] : memref<4x8xf32> {
    ^bb0(%arg5: f32):
      memref.atomic_yield %arg5 {tag} : f32
    } {tag}
    memref.prefetch %arg0[%arg3, %arg3], read, locality<3>, data : memref<4x8xf32>
    memref.dma_start %arg0[%arg3, %arg3], %arg1[%arg3], %arg3, %arg2[%arg3], %arg3, %arg3 : memref<4x8xf32>, memref<32xf32, 1>, memref<1xi32>
    memref.dma_wait %arg2[%arg3], %arg3 {tag} : memref<1xi32>
    return
  }
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x010000000102"
    }
  }
#-}

