// pyrepro-lint: launch --grid=2,1,2 --input=32768xf16 --input=16384xf16 --input=2048xf32 --input=64 --input=32 --input=512
// Split-K matmul: a 3-D grid and an atomic add
module {
  func.func @matmul_splitk(%lock: memref<?xi8>, %workspace: memref<?xi8>, %a: memref<?xf16> {tt.divisibility = 16 : i32}, %b: memref<?xf16> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %M: i32, %N: i32, %K: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c32_i32 = arith.constant 32 : i32
    %c0p0_f32 = arith.constant 0.0 : f32
    %v14 = arith.divsi %K, %gridz : i32
    %v15 = arith.muli %pidz, %v14 : i32
    %v16 = arith.addi %v15, %v14 : i32
    %v17 = arith.index_cast %M : i32 to index
    %v18 = arith.index_cast %N : i32 to index
    %v19 = arith.index_cast %K : i32 to index
    %v21 = arith.muli %pidx, %c32_i32 : i32
    %v22 = arith.index_cast %v21 : i32 to index
    %v23 = arith.muli %pidy, %c32_i32 : i32
    %v24 = arith.index_cast %v23 : i32 to index
    %v26 = tensor.empty() : tensor<32x32xf32>
    %v27 = linalg.fill ins(%c0p0_f32 : f32) outs(%v26 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v30 = scf.for %v28 = %v15 to %v16 step %c32_i32 iter_args(%v29 = %v27) -> (tensor<32x32xf32>) : i32 {
      %v31 = arith.index_cast %v28 : i32 to index
      %v32 = arith.muli %v22, %v19 : index
      %v33 = arith.addi %v32, %v31 : index
      %v34 = memref.reinterpret_cast %a to offset: [%v33], sizes: [32, 32], strides: [%v19, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v35 = memref.alloc() : memref<32x32xf16>
      memref.copy %v34, %v35 : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<32x32xf16>
      %v36 = bufferization.to_tensor %v35 restrict writable : memref<32x32xf16>
      %v37 = arith.muli %v31, %v18 : index
      %v38 = arith.addi %v37, %v24 : index
      %v39 = memref.reinterpret_cast %b to offset: [%v38], sizes: [32, 32], strides: [%v18, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v40 = memref.alloc() : memref<32x32xf16>
      memref.copy %v39, %v40 : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<32x32xf16>
      %v41 = bufferization.to_tensor %v40 restrict writable : memref<32x32xf16>
      %v42 = linalg.matmul {input_precison = "ieee"} ins(%v36, %v41 : tensor<32x32xf16>, tensor<32x32xf16>) outs(%v29 : tensor<32x32xf32>) -> tensor<32x32xf32>
      scf.yield %v42 : tensor<32x32xf32>
    }
    %v43 = arith.muli %v22, %v18 : index
    %v44 = arith.addi %v43, %v24 : index
    %v45 = memref.reinterpret_cast %y to offset: [%v44], sizes: [32, 32], strides: [%v18, 1] : memref<?xf32> to memref<32x32xf32, strided<[?, 1], offset: ?>>
    hivm.hir.store ins(%v30 : tensor<32x32xf32>) outs(%v45 : memref<32x32xf32, strided<[?, 1], offset: ?>>) atomic = <add>
    return
  }
}
