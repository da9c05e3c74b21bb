// Column sums and maxima, combined across blocks by atomics
module {
  func.func @atomic_colstats(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %s: memref<?xf32> {tt.divisibility = 16 : i32}, %m: memref<?xf32> {tt.divisibility = 16 : i32}, %rows: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_f32 = arith.constant 0.000000000e+00 : f32
    %cminf_f32 = arith.constant 0xFF800000 : f32
    %c0_i32 = arith.constant 0 : i32
    %c8_i32 = arith.constant 8 : i32
    %c64_i32 = arith.constant 64 : i32
    %v1 = arith.muli %pidx, %rows : i32
    %v2 = tensor.empty() : tensor<64xf32>
    %v3 = linalg.fill ins(%c0_f32 : f32) outs(%v2 : tensor<64xf32>) -> tensor<64xf32>
    %v4 = tensor.empty() : tensor<64xf32>
    %v5 = linalg.fill ins(%cminf_f32 : f32) outs(%v4 : tensor<64xf32>) -> tensor<64xf32>
    %v9:2 = scf.for %v6 = %c0_i32 to %rows step %c8_i32 iter_args(%v7 = %v3, %v8 = %v5) -> (tensor<64xf32>, tensor<64xf32>) : i32 {
      %v10 = arith.addi %v1, %v6 : i32
      %v11 = arith.muli %v10, %c64_i32 : i32
      %v12 = arith.index_cast %v11 : i32 to index
      %v13 = memref.reinterpret_cast %x to offset: [%v12], sizes: [8, 64], strides: [64, 1] : memref<?xf32> to memref<8x64xf32, strided<[64, 1], offset: ?>>
      %v14 = memref.alloc() : memref<8x64xf32>
      memref.copy %v13, %v14 : memref<8x64xf32, strided<[64, 1], offset: ?>> to memref<8x64xf32>
      %v15 = bufferization.to_tensor %v14 restrict writable : memref<8x64xf32>
      %v16 = tensor.empty() : tensor<64xf32>
      %v17 = linalg.fill ins(%c0_f32 : f32) outs(%v16 : tensor<64xf32>) -> tensor<64xf32>
      %v21 = linalg.reduce ins(%v15 : tensor<8x64xf32>) outs(%v17 : tensor<64xf32>) dimensions = [0]
        (%v18: f32, %v19: f32) {
          %v20 = arith.addf %v18, %v19 : f32
          linalg.yield %v20 : f32
        }
      %v22 = arith.addf %v7, %v21 : tensor<64xf32>
      %v23 = tensor.empty() : tensor<64xf32>
      %v24 = linalg.fill ins(%cminf_f32 : f32) outs(%v23 : tensor<64xf32>) -> tensor<64xf32>
      %v28 = linalg.reduce ins(%v15 : tensor<8x64xf32>) outs(%v24 : tensor<64xf32>) dimensions = [0]
        (%v25: f32, %v26: f32) {
          %v27 = arith.maximumf %v25, %v26 : f32
          linalg.yield %v27 : f32
        }
      %v29 = arith.maximumf %v8, %v28 : tensor<64xf32>
      scf.yield %v22, %v29 : tensor<64xf32>, tensor<64xf32>
    }
    %v30 = memref.reinterpret_cast %s to offset: [0], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1]>>
    hivm.hir.store ins(%v9#0 : tensor<64xf32>) outs(%v30 : memref<64xf32, strided<[1]>>) atomic = <add>
    %v31 = memref.reinterpret_cast %m to offset: [0], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1]>>
    hivm.hir.store ins(%v9#1 : tensor<64xf32>) outs(%v31 : memref<64xf32, strided<[1]>>) atomic = <max>
    return
  }
}
