// y = 2 * x over n elements, four to a program, as Triton's adapter for Ascend writes it.
func.func @scale(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32>, %y: memref<?xf32>, %n: i32,
    %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32)
    attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
  %four = arith.constant 4 : index
  %id = arith.index_cast %pidx : i32 to index
  %size = arith.index_cast %n : i32 to index
  %start = arith.muli %id, %four : index
  %left = arith.subi %size, %start : index
  %count = arith.minsi %left, %four : index
  %from = memref.reinterpret_cast %x to offset: [%start], sizes: [%count], strides: [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %tile = memref.alloc() : memref<4xf32>
  %masked = memref.subview %tile[0] [%count] [1] : memref<4xf32> to memref<?xf32, strided<[1]>>
  memref.copy %from, %masked : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
  %loaded = bufferization.to_tensor %tile restrict writable : memref<4xf32>
  %doubled = arith.addf %loaded, %loaded : tensor<4xf32>
  %kept = tensor.extract_slice %doubled[0] [%count] [1] : tensor<4xf32> to tensor<?xf32>
  %to = memref.reinterpret_cast %y to offset: [%start], sizes: [%count], strides: [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  bufferization.materialize_in_destination %kept in writable %to : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
  return
}
