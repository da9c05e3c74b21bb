// pyrepro-lint: launch --grid=2,1,1 --input=2048xf16 --input=8192xf16 --input=8192xf16 --input=2048xf16 --input=256
// Flash attention, forward
module {
  func.func @flash_attention(%lock: memref<?xi8>, %workspace: memref<?xi8>, %q: memref<?xf16> {tt.divisibility = 16 : i32}, %k: memref<?xf16> {tt.divisibility = 16 : i32}, %v: memref<?xf16> {tt.divisibility = 16 : i32}, %o: memref<?xf16> {tt.divisibility = 16 : i32}, %n: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c1024_i32 = arith.constant 1024 : i32
    %c0p0_f32 = arith.constant 0.0 : f32
    %c0xFF800000_f32 = arith.constant 0xFF800000 : f32
    %c32_i32 = arith.constant 32 : i32
    %c0p125_f32 = arith.constant 0.125 : f32
    %v14 = arith.muli %pidx, %c1024_i32 : i32
    %v15 = arith.index_cast %v14 : i32 to index
    %v16 = memref.reinterpret_cast %q to offset: [%v15], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
    %v17 = memref.alloc() : memref<32x32xf16>
    memref.copy %v16, %v17 : memref<32x32xf16, strided<[32, 1], offset: ?>> to memref<32x32xf16>
    %v18 = bufferization.to_tensor %v17 restrict writable : memref<32x32xf16>
    %v20 = tensor.empty() : tensor<32x32xf32>
    %v21 = linalg.fill ins(%c0p0_f32 : f32) outs(%v20 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v22 = tensor.empty() : tensor<32xf32>
    %v23 = linalg.fill ins(%c0p0_f32 : f32) outs(%v22 : tensor<32xf32>) -> tensor<32xf32>
    %v25 = tensor.empty() : tensor<32xf32>
    %v26 = linalg.fill ins(%c0xFF800000_f32 : f32) outs(%v25 : tensor<32xf32>) -> tensor<32xf32>
    %v31, %v32, %v33 = scf.for %v27 = %c0_i32 to %n step %c32_i32 iter_args(%v28 = %v21, %v29 = %v23, %v30 = %v26) -> (tensor<32x32xf32>, tensor<32xf32>, tensor<32xf32>) : i32 {
      %v35 = arith.muli %v27, %c32_i32 : i32
      %v36 = arith.index_cast %v35 : i32 to index
      %v37 = memref.reinterpret_cast %k to offset: [%v36], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
      %v38 = memref.alloc() : memref<32x32xf16>
      memref.copy %v37, %v38 : memref<32x32xf16, strided<[32, 1], offset: ?>> to memref<32x32xf16>
      %v39 = bufferization.to_tensor %v38 restrict writable : memref<32x32xf16>
      %v40 = tensor.empty() : tensor<32x32xf16>
      %v41 = linalg.transpose ins(%v39 : tensor<32x32xf16>) outs(%v40 : tensor<32x32xf16>) permutation = [1, 0]
      %v42 = linalg.matmul {input_precison = "ieee"} ins(%v18, %v41 : tensor<32x32xf16>, tensor<32x32xf16>) outs(%v21 : tensor<32x32xf32>) -> tensor<32x32xf32>
      %v44 = tensor.empty() : tensor<32x32xf32>
      %v45 = linalg.fill ins(%c0p125_f32 : f32) outs(%v44 : tensor<32x32xf32>) -> tensor<32x32xf32>
      %v46 = arith.mulf %v42, %v45 : tensor<32x32xf32>
      %v47 = tensor.empty() : tensor<32xf32>
      %v48 = linalg.fill ins(%c0xFF800000_f32 : f32) outs(%v47 : tensor<32xf32>) -> tensor<32xf32>
      %v49 = linalg.reduce ins(%v46 : tensor<32x32xf32>) outs(%v48 : tensor<32xf32>) dimensions = [1]
        (%lhs: f32, %rhs: f32) {
          %both = arith.maxnumf %lhs, %rhs : f32
          linalg.yield %both : f32
        }
      %v50 = arith.maxnumf %v30, %v49 : tensor<32xf32>
      %v51 = tensor.empty() : tensor<32x32xf32>
      %v52 = linalg.broadcast ins(%v50 : tensor<32xf32>) outs(%v51 : tensor<32x32xf32>) dimensions = [1]
      %v53 = arith.subf %v46, %v52 : tensor<32x32xf32>
      %v54 = math.exp %v53 : tensor<32x32xf32>
      %v55 = arith.subf %v30, %v50 : tensor<32xf32>
      %v56 = math.exp %v55 : tensor<32xf32>
      %v57 = arith.mulf %v29, %v56 : tensor<32xf32>
      %v58 = tensor.empty() : tensor<32xf32>
      %v59 = linalg.fill ins(%c0p0_f32 : f32) outs(%v58 : tensor<32xf32>) -> tensor<32xf32>
      %v60 = linalg.reduce ins(%v54 : tensor<32x32xf32>) outs(%v59 : tensor<32xf32>) dimensions = [1]
        (%lhs: f32, %rhs: f32) {
          %both = arith.addf %lhs, %rhs : f32
          linalg.yield %both : f32
        }
      %v61 = arith.addf %v57, %v60 : tensor<32xf32>
      %v62 = memref.reinterpret_cast %v to offset: [%v36], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
      %v63 = memref.alloc() : memref<32x32xf16>
      memref.copy %v62, %v63 : memref<32x32xf16, strided<[32, 1], offset: ?>> to memref<32x32xf16>
      %v64 = bufferization.to_tensor %v63 restrict writable : memref<32x32xf16>
      %v65 = arith.truncf %v54 : tensor<32x32xf32> to tensor<32x32xf16>
      %v66 = tensor.empty() : tensor<32x32xf32>
      %v67 = linalg.broadcast ins(%v56 : tensor<32xf32>) outs(%v66 : tensor<32x32xf32>) dimensions = [1]
      %v68 = arith.mulf %v28, %v67 : tensor<32x32xf32>
      %v69 = linalg.matmul {input_precison = "ieee"} ins(%v65, %v64 : tensor<32x32xf16>, tensor<32x32xf16>) outs(%v68 : tensor<32x32xf32>) -> tensor<32x32xf32>
      scf.yield %v69, %v61, %v50 : tensor<32x32xf32>, tensor<32xf32>, tensor<32xf32>
    }
    %v70 = tensor.empty() : tensor<32x32xf32>
    %v71 = linalg.broadcast ins(%v32 : tensor<32xf32>) outs(%v70 : tensor<32x32xf32>) dimensions = [1]
    %v72 = arith.divf %v31, %v71 : tensor<32x32xf32>
    %v73 = arith.truncf %v72 : tensor<32x32xf32> to tensor<32x32xf16>
    %v74 = memref.reinterpret_cast %o to offset: [%v15], sizes: [32, 32], strides: [32, 1] : memref<?xf16> to memref<32x32xf16, strided<[32, 1], offset: ?>>
    bufferization.materialize_in_destination %v73 in writable %v74 : (tensor<32x32xf16>, memref<32x32xf16, strided<[32, 1], offset: ?>>) -> ()
    return
  }
}
