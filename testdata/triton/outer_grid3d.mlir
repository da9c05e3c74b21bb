// Batched outer sums on a grid of three axes, masked
module {
  func.func @outer_grid3d(%lock: memref<?xi8>, %workspace: memref<?xi8>, %a: memref<?xf32> {tt.divisibility = 16 : i32}, %b: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %M: i32, %N: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c16_i32 = arith.constant 16 : i32
    %c64_i32 = arith.constant 64 : i32
    %c16_index = arith.constant 16 : index
    %c64_index = arith.constant 64 : index
    %c0_f32 = arith.constant 0.000000000e+00 : f32
    %c1_i32 = arith.constant 1 : i32
    %v1 = arith.muli %pidx, %c16_i32 : i32
    %v2 = arith.muli %pidy, %c64_i32 : i32
    %v3 = arith.index_cast %v1 : i32 to index
    %v4 = arith.addi %v3, %c16_index : index
    %v5 = arith.index_cast %M : i32 to index
    %v6 = arith.maxsi %v3, %v5 : index
    %v7 = arith.minsi %v4, %v6 : index
    %v8 = arith.subi %v7, %v3 : index
    %v9 = arith.index_cast %v2 : i32 to index
    %v10 = arith.addi %v9, %c64_index : index
    %v11 = arith.index_cast %N : i32 to index
    %v12 = arith.maxsi %v9, %v11 : index
    %v13 = arith.minsi %v10, %v12 : index
    %v14 = arith.subi %v13, %v9 : index
    %v15 = arith.muli %pidz, %M : i32
    %v16 = arith.addi %v15, %v1 : i32
    %v17 = arith.index_cast %v16 : i32 to index
    %v18 = memref.reinterpret_cast %a to offset: [%v17], sizes: [16], strides: [1] : memref<?xf32> to memref<16xf32, strided<[1], offset: ?>>
    %v19 = memref.alloc() : memref<16xf32>
    %v20 = arith.cmpi slt, %v8, %c16_index : index
    scf.if %v20 {
      linalg.fill ins(%c0_f32 : f32) outs(%v19 : memref<16xf32>)
    } {hivm.unlikely_condition}
    %v21 = memref.subview %v18[0] [%v8] [1] : memref<16xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %v22 = memref.subview %v19[0] [%v8] [1] : memref<16xf32> to memref<?xf32, strided<[1]>>
    memref.copy %v21, %v22 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %v23 = bufferization.to_tensor %v19 restrict writable : memref<16xf32>
    %v24 = arith.muli %pidz, %N : i32
    %v25 = arith.addi %v24, %v2 : i32
    %v26 = arith.index_cast %v25 : i32 to index
    %v27 = memref.reinterpret_cast %b to offset: [%v26], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
    %v28 = memref.alloc() : memref<64xf32>
    %v29 = arith.cmpi slt, %v14, %c64_index : index
    scf.if %v29 {
      linalg.fill ins(%c0_f32 : f32) outs(%v28 : memref<64xf32>)
    } {hivm.unlikely_condition}
    %v30 = memref.subview %v27[0] [%v14] [1] : memref<64xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %v31 = memref.subview %v28[0] [%v14] [1] : memref<64xf32> to memref<?xf32, strided<[1]>>
    memref.copy %v30, %v31 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %v32 = bufferization.to_tensor %v28 restrict writable : memref<64xf32>
    %v33 = arith.muli %pidz, %M : i32
    %v34 = arith.addi %v33, %v1 : i32
    %v35 = arith.muli %v34, %N : i32
    %v36 = arith.addi %v35, %v2 : i32
    %v37 = tensor.empty() : tensor<16x64xf32>
    %v38 = linalg.broadcast ins(%v23 : tensor<16xf32>) outs(%v37 : tensor<16x64xf32>) dimensions = [1]
    %v39 = tensor.empty() : tensor<16x64xf32>
    %v40 = linalg.broadcast ins(%v32 : tensor<64xf32>) outs(%v39 : tensor<16x64xf32>) dimensions = [0]
    %v41 = arith.addf %v38, %v40 : tensor<16x64xf32>
    %v42 = arith.index_cast %N : i32 to index
    %v43 = arith.index_cast %v36 : i32 to index
    %v44 = memref.reinterpret_cast %y to offset: [%v43], sizes: [16, 64], strides: [%v42, 1] : memref<?xf32> to memref<16x64xf32, strided<[?, 1], offset: ?>>
    %v45 = tensor.extract_slice %v41[0, 0] [%v8, %v14] [1, 1] : tensor<16x64xf32> to tensor<?x?xf32>
    %v46 = memref.subview %v44[0, 0] [%v8, %v14] [1, 1] : memref<16x64xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %v45 in writable %v46 : (tensor<?x?xf32>, memref<?x?xf32, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}
