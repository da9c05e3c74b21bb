// The argmin along each axis
module {
  func.func @argmin_axes(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %i: memref<?xi32> {tt.divisibility = 16 : i32}, %j: memref<?xi32> {tt.divisibility = 16 : i32}, %v: memref<?xf32> {tt.divisibility = 16 : i32}, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c512_i32 = arith.constant 512 : i32
    %c32_i32 = arith.constant 32 : i32
    %c0_index = arith.constant 0 : index
    %c1_index = arith.constant 1 : index
    %cinf_f32 = arith.constant 0x7F800000 : f32
    %cm1_i32 = arith.constant -1 : i32
    %c16_i32 = arith.constant 16 : i32
    %c1_i32 = arith.constant 1 : i32
    %v1 = arith.muli %pidx, %c512_i32 : i32
    %v2 = arith.index_cast %v1 : i32 to index
    %v3 = memref.reinterpret_cast %x to offset: [%v2], sizes: [16, 32], strides: [32, 1] : memref<?xf32> to memref<16x32xf32, strided<[32, 1], offset: ?>>
    %v4 = memref.alloc() : memref<16x32xf32>
    memref.copy %v3, %v4 : memref<16x32xf32, strided<[32, 1], offset: ?>> to memref<16x32xf32>
    %v5 = bufferization.to_tensor %v4 restrict writable : memref<16x32xf32>
    %v6 = arith.muli %pidx, %c32_i32 : i32
    %v7 = tensor.empty() : tensor<16xi32>
    %v8 = hfusion.arange offset[%c0_index] strides[%c1_index] outs(%v7 : tensor<16xi32>) -> tensor<16xi32>
    %v9 = tensor.empty() : tensor<16x32xi32>
    %v10 = linalg.broadcast ins(%v8 : tensor<16xi32>) outs(%v9 : tensor<16x32xi32>) dimensions = [1]
    %v11 = tensor.empty() : tensor<32xf32>
    %v12 = linalg.fill ins(%cinf_f32 : f32) outs(%v11 : tensor<32xf32>) -> tensor<32xf32>
    %v13 = tensor.empty() : tensor<32xi32>
    %v14 = linalg.fill ins(%cm1_i32 : i32) outs(%v13 : tensor<32xi32>) -> tensor<32xi32>
    %v15, %v16 = hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <min> ins(%v5, %v10 : tensor<16x32xf32>, tensor<16x32xi32>) outs(%v12, %v14 : tensor<32xf32>, tensor<32xi32>) dimensions = [0] -> tensor<32xf32>, tensor<32xi32>
    %v17 = arith.index_cast %v6 : i32 to index
    %v18 = memref.reinterpret_cast %i to offset: [%v17], sizes: [32], strides: [1] : memref<?xi32> to memref<32xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %v16 in writable %v18 : (tensor<32xi32>, memref<32xi32, strided<[1], offset: ?>>) -> ()
    %v19 = tensor.empty() : tensor<32xi32>
    %v20 = hfusion.arange offset[%c0_index] strides[%c1_index] outs(%v19 : tensor<32xi32>) -> tensor<32xi32>
    %v21 = tensor.empty() : tensor<16x32xi32>
    %v22 = linalg.broadcast ins(%v20 : tensor<32xi32>) outs(%v21 : tensor<16x32xi32>) dimensions = [0]
    %v23 = tensor.empty() : tensor<16xf32>
    %v24 = linalg.fill ins(%cinf_f32 : f32) outs(%v23 : tensor<16xf32>) -> tensor<16xf32>
    %v25 = tensor.empty() : tensor<16xi32>
    %v26 = linalg.fill ins(%cm1_i32 : i32) outs(%v25 : tensor<16xi32>) -> tensor<16xi32>
    %v27, %v28 = hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <min> ins(%v5, %v22 : tensor<16x32xf32>, tensor<16x32xi32>) outs(%v24, %v26 : tensor<16xf32>, tensor<16xi32>) dimensions = [1] -> tensor<16xf32>, tensor<16xi32>
    %v29 = arith.muli %pidx, %c16_i32 : i32
    %v30 = arith.index_cast %v29 : i32 to index
    %v31 = memref.reinterpret_cast %j to offset: [%v30], sizes: [16], strides: [1] : memref<?xi32> to memref<16xi32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %v28 in writable %v31 : (tensor<16xi32>, memref<16xi32, strided<[1], offset: ?>>) -> ()
    %v32 = arith.muli %pidx, %c16_i32 : i32
    %v33 = arith.index_cast %v32 : i32 to index
    %v34 = memref.reinterpret_cast %v to offset: [%v33], sizes: [16], strides: [1] : memref<?xf32> to memref<16xf32, strided<[1], offset: ?>>
    bufferization.materialize_in_destination %v27 in writable %v34 : (tensor<16xf32>, memref<16xf32, strided<[1], offset: ?>>) -> ()
    return
  }
}
