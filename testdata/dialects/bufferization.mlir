module {
  func.func @f(%arg0: memref<?xf32, strided<[1], offset: ?>>, %arg1: tensor<?xf32>, %arg2: index, %arg3: i1, %arg4: memref<4xf32>) {
    %0 = bufferization.to_tensor %arg0 restrict writable {a} : memref<?xf32, strided<[1], offset: ?>>
    %1 = bufferization.to_memref %arg1 read_only {a} : memref<?xf32>
    %2 = bufferization.alloc_tensor(%arg2) {memory_space = 1 : i64} : tensor<?xf32>
    %3 = bufferization.alloc_tensor() copy(%arg1) size_hint=%arg2 : tensor<?xf32>
    %4 = bufferization.clone %arg4 {a} : memref<4xf32> to memref<?xf32>
    %5 = bufferization.materialize_in_destination %arg1 in %2 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    bufferization.materialize_in_destination %arg1 in restrict writable %arg0 {a} : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    bufferization.dealloc_tensor %3 : tensor<?xf32>
    %6 = bufferization.dealloc (%arg4 : memref<4xf32>) if (%arg3) retain (%4 : memref<?xf32>)
    return
  }
}
// -----
module {
  func.func @f(%arg0: memref<?xf32, strided<[1], offset: ?>>, %arg1: tensor<?xf32>, %arg2: index, %arg3: i1, %arg4: memref<4xf32>) {
    %0 = bufferization.to_tensor %arg0 restrict writable {a} : memref<?xf32, strided<[1], offset: ?>> to tensor<?xf32>
    %1 = bufferization.to_buffer %arg1 read_only {a} : tensor<?xf32> to memref<?xf32>
    %2 = bufferization.alloc_tensor(%arg2) <{memory_space = 1 : i64}> : tensor<?xf32>
    %3 = bufferization.alloc_tensor() copy(%arg1) size_hint=%arg2 : tensor<?xf32>
    %4 = bufferization.clone %arg4 {a} : memref<4xf32> to memref<?xf32>
    %5 = bufferization.materialize_in_destination %arg1 in %2 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    bufferization.materialize_in_destination %arg1 in restrict writable %arg0 {a} : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    bufferization.dealloc_tensor %3 : tensor<?xf32>
    %6 = bufferization.dealloc (%arg4 : memref<4xf32>) if (%arg3) retain (%4 : memref<?xf32>)
    return
  }
}
