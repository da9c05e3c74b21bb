// x times w transposed, plus a bias, then GELU
module {
  func.func @matmul_bias_gelu(%lock: memref<?xi8>, %workspace: memref<?xi8>, %a: memref<?xf16> {tt.divisibility = 16 : i32}, %w: memref<?xf16> {tt.divisibility = 16 : i32}, %bias: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf16> {tt.divisibility = 16 : i32}, %K: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix", parallel_mode = "simd"} {
    %c32_i32 = arith.constant 32 : i32
    %c0_f32 = arith.constant 0.000000000e+00 : f32
    %c0_i32 = arith.constant 0 : i32
    %c64_i32 = arith.constant 64 : i32
    %c0p5_f32 = arith.constant 5.000000000e-01 : f32
    %c0p70710678_f32 = arith.constant 7.071067800e-01 : f32
    %c1_f32 = arith.constant 1.000000000e+00 : f32
    %c1_i32 = arith.constant 1 : i32
    %v1 = arith.muli %pidx, %c32_i32 : i32
    %v2 = arith.muli %pidy, %c32_i32 : i32
    %v3 = tensor.empty() : tensor<32x32xf32>
    %v4 = linalg.fill ins(%c0_f32 : f32) outs(%v3 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v7:1 = scf.for %v5 = %c0_i32 to %K step %c32_i32 iter_args(%v6 = %v4) -> (tensor<32x32xf32>) : i32 {
      %v8 = arith.muli %v1, %K : i32
      %v9 = arith.addi %v8, %v5 : i32
      %v10 = arith.index_cast %K : i32 to index
      %v11 = arith.index_cast %v9 : i32 to index
      %v12 = memref.reinterpret_cast %a to offset: [%v11], sizes: [32, 32], strides: [%v10, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v13 = memref.alloc() : memref<32x32xf16>
      memref.copy %v12, %v13 : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<32x32xf16>
      %v14 = bufferization.to_tensor %v13 restrict writable : memref<32x32xf16>
      %v15 = arith.muli %v2, %K : i32
      %v16 = arith.addi %v15, %v5 : i32
      %v17 = arith.index_cast %K : i32 to index
      %v18 = arith.index_cast %v16 : i32 to index
      %v19 = memref.reinterpret_cast %w to offset: [%v18], sizes: [32, 32], strides: [%v17, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v20 = memref.alloc() : memref<32x32xf16>
      memref.copy %v19, %v20 : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<32x32xf16>
      %v21 = bufferization.to_tensor %v20 restrict writable : memref<32x32xf16>
      %v22 = tensor.empty() : tensor<32x32xf16>
      %v23 = linalg.transpose ins(%v21 : tensor<32x32xf16>) outs(%v22 : tensor<32x32xf16>) permutation = [1, 0]
      %v24 = linalg.matmul {input_precison = "ieee"} ins(%v14, %v23 : tensor<32x32xf16>, tensor<32x32xf16>) outs(%v6 : tensor<32x32xf32>) -> tensor<32x32xf32>
      scf.yield %v24 : tensor<32x32xf32>
    }
    %v25 = arith.index_cast %v2 : i32 to index
    %v26 = memref.reinterpret_cast %bias to offset: [%v25], sizes: [32], strides: [1] : memref<?xf32> to memref<32xf32, strided<[1], offset: ?>>
    %v27 = memref.alloc() : memref<32xf32>
    memref.copy %v26, %v27 : memref<32xf32, strided<[1], offset: ?>> to memref<32xf32>
    %v28 = bufferization.to_tensor %v27 restrict writable : memref<32xf32>
    %v29 = tensor.empty() : tensor<32x32xf32>
    %v30 = linalg.broadcast ins(%v28 : tensor<32xf32>) outs(%v29 : tensor<32x32xf32>) dimensions = [0]
    %v31 = arith.addf %v7#0, %v30 : tensor<32x32xf32>
    %v32 = arith.muli %v1, %c64_i32 : i32
    %v33 = arith.addi %v32, %v2 : i32
    %v34 = tensor.empty() : tensor<32x32xf32>
    %v35 = linalg.fill ins(%c0p5_f32 : f32) outs(%v34 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v36 = arith.mulf %v31, %v35 : tensor<32x32xf32>
    %v37 = tensor.empty() : tensor<32x32xf32>
    %v38 = linalg.fill ins(%c0p70710678_f32 : f32) outs(%v37 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v39 = arith.mulf %v31, %v38 : tensor<32x32xf32>
    %v40 = math.erf %v39 : tensor<32x32xf32>
    %v41 = tensor.empty() : tensor<32x32xf32>
    %v42 = linalg.fill ins(%c1_f32 : f32) outs(%v41 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v43 = arith.addf %v40, %v42 : tensor<32x32xf32>
    %v44 = arith.mulf %v36, %v43 : tensor<32x32xf32>
    %v45 = arith.truncf %v44 : tensor<32x32xf32> to tensor<32x32xf16>
    %v46 = arith.index_cast %v33 : i32 to index
    %v47 = memref.reinterpret_cast %y to offset: [%v46], sizes: [32, 32], strides: [64, 1] : memref<?xf16> to memref<32x32xf16, strided<[64, 1], offset: ?>>
    bufferization.materialize_in_destination %v45 in writable %v47 : (tensor<32x32xf16>, memref<32x32xf16, strided<[64, 1], offset: ?>>) -> ()
    return
  }
}
