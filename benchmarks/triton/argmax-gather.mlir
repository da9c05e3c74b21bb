// pyrepro-lint: launch --grid=2,1,1 --input=1024xf32 --input=1024xf32 --input=16xi32 --input=128xf32
// The argmax of each row, then a gather at it
module {
  func.func @argmax_gather(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %w: memref<?xf32> {tt.divisibility = 16 : i32}, %idx: memref<?xi32> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c512_i32 = arith.constant 512 : i32
    %c0_index = arith.constant 0 : index
    %c1_index = arith.constant 1 : index
    %c0xFF800000_f32 = arith.constant 0xFF800000 : f32
    %cm1_i32 = arith.constant -1 : i32
    %c8_i32 = arith.constant 8 : i32
    %c64_i32 = arith.constant 64 : i32
    %v13 = arith.muli %pidx, %c512_i32 : i32
    %v14 = arith.index_cast %v13 : i32 to index
    %v15 = memref.reinterpret_cast %x to offset: [%v14], sizes: [8, 64], strides: [64, 1] : memref<?xf32> to memref<8x64xf32, strided<[64, 1], offset: ?>>
    %v16 = memref.alloc() : memref<8x64xf32>
    memref.copy %v15, %v16 : memref<8x64xf32, strided<[64, 1], offset: ?>> to memref<8x64xf32>
    %v17 = bufferization.to_tensor %v16 restrict writable : memref<8x64xf32>
    %v18 = memref.reinterpret_cast %w to offset: [%v14], sizes: [8, 64], strides: [64, 1] : memref<?xf32> to memref<8x64xf32, strided<[64, 1], offset: ?>>
    %v19 = memref.alloc() : memref<8x64xf32>
    memref.copy %v18, %v19 : memref<8x64xf32, strided<[64, 1], offset: ?>> to memref<8x64xf32>
    %v20 = bufferization.to_tensor %v19 restrict writable : memref<8x64xf32>
    %v23 = tensor.empty() : tensor<64xi32>
    %v24 = hfusion.arange offset[%c0_index] strides[%c1_index] outs(%v23 : tensor<64xi32>) -> tensor<64xi32>
    %v25 = tensor.empty() : tensor<8x64xi32>
    %v26 = linalg.broadcast ins(%v24 : tensor<64xi32>) outs(%v25 : tensor<8x64xi32>) dimensions = [0]
    %v28 = tensor.empty() : tensor<8xf32>
    %v29 = linalg.fill ins(%c0xFF800000_f32 : f32) outs(%v28 : tensor<8xf32>) -> tensor<8xf32>
    %v31 = tensor.empty() : tensor<8xi32>
    %v32 = linalg.fill ins(%cm1_i32 : i32) outs(%v31 : tensor<8xi32>) -> tensor<8xi32>
    %v33, %v34 = hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <max> ins(%v17, %v26 : tensor<8x64xf32>, tensor<8x64xi32>) outs(%v29, %v32 : tensor<8xf32>, tensor<8xi32>) dimensions = [1] -> tensor<8xf32>, tensor<8xi32>
    %v36 = arith.muli %pidx, %c8_i32 : i32
    %v37 = arith.index_cast %v36 : i32 to index
    %v38 = memref.reinterpret_cast %idx to offset: [%v37], sizes: [8], strides: [1] : memref<?xi32> to memref<8xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %v34 in writable %v38 : (tensor<8xi32>, memref<8xi32, strided<[1], offset: ?>>) -> ()
    %v39 = tensor.empty() : tensor<8x8xi32>
    %v40 = linalg.broadcast ins(%v34 : tensor<8xi32>) outs(%v39 : tensor<8x8xi32>) dimensions = [1]
    %v41 = tensor.empty() : tensor<8x8xf32>
    %v42 = hfusion.gather ins(%v20, %v40 : tensor<8x64xf32>, tensor<8x8xi32>) outs(%v41 : tensor<8x8xf32>) axis = 1 -> tensor<8x8xf32>
    %v44 = arith.muli %pidx, %c64_i32 : i32
    %v45 = arith.index_cast %v44 : i32 to index
    %v46 = memref.reinterpret_cast %y to offset: [%v45], sizes: [8, 8], strides: [8, 1] : memref<?xf32> to memref<8x8xf32, strided<[8, 1], offset: ?>>
    bufferization.materialize_in_destination %v42 in writable %v46 : (tensor<8x8xf32>, memref<8x8xf32, strided<[8, 1], offset: ?>>) -> ()
    return
  }
}
