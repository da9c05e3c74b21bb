// pyrepro-lint: launch --grid=2,2,1 --input=11648xf16 --input=9984xf16 --input=2688xf32 --input=2688xf16 --input=56 --input=48 --input=208
// Matmul, then a scale, ReLU and a residual on the vector cores
module {
  func.func @matmul_residual(%lock: memref<?xi8>, %workspace: memref<?xi8>, %a: memref<?xf16> {tt.divisibility = 16 : i32}, %b: memref<?xf16> {tt.divisibility = 16 : i32}, %r: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf16> {tt.divisibility = 16 : i32}, %M: i32, %N: i32, %K: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c32_i32 = arith.constant 32 : i32
    %c32_index = arith.constant 32 : index
    %c0p0_f32 = arith.constant 0.0 : f32
    %c0p0_f16 = arith.constant 0.0 : f16
    %c0p25_f32 = arith.constant 0.25 : f32
    %v15 = arith.index_cast %M : i32 to index
    %v16 = arith.index_cast %N : i32 to index
    %v17 = arith.index_cast %K : i32 to index
    %v19 = arith.muli %pidx, %c32_i32 : i32
    %v20 = arith.index_cast %v19 : i32 to index
    %v21 = arith.muli %pidy, %c32_i32 : i32
    %v22 = arith.index_cast %v21 : i32 to index
    %v24 = arith.addi %v20, %c32_index : index
    %v25 = arith.maxsi %v20, %v15 : index
    %v26 = arith.minsi %v24, %v25 : index
    %v27 = arith.subi %v26, %v20 : index
    %v28 = arith.addi %v22, %c32_index : index
    %v29 = arith.maxsi %v22, %v16 : index
    %v30 = arith.minsi %v28, %v29 : index
    %v31 = arith.subi %v30, %v22 : index
    %v33 = tensor.empty() : tensor<32x32xf32>
    %v34 = linalg.fill ins(%c0p0_f32 : f32) outs(%v33 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v37 = scf.for %v35 = %c0_i32 to %K step %c32_i32 iter_args(%v36 = %v34) -> (tensor<32x32xf32>) : i32 {
      %v38 = arith.index_cast %v35 : i32 to index
      %v39 = arith.addi %v38, %c32_index : index
      %v40 = arith.maxsi %v38, %v17 : index
      %v41 = arith.minsi %v39, %v40 : index
      %v42 = arith.subi %v41, %v38 : index
      %v43 = arith.muli %v20, %v17 : index
      %v44 = arith.addi %v43, %v38 : index
      %v45 = memref.reinterpret_cast %a to offset: [%v44], sizes: [32, 32], strides: [%v17, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v46 = memref.alloc() : memref<32x32xf16>
      %v47 = arith.cmpi slt, %v27, %c32_index : index
      %v48 = arith.cmpi slt, %v42, %c32_index : index
      %v49 = arith.ori %v47, %v48 : i1
      scf.if %v49 {
        linalg.fill ins(%c0p0_f16 : f16) outs(%v46 : memref<32x32xf16>)
      } {hivm.unlikely_condition}
      %v51 = memref.subview %v45[0, 0] [%v27, %v42] [1, 1] : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[?, 1], offset: ?>>
      %v52 = memref.subview %v46[0, 0] [%v27, %v42] [1, 1] : memref<32x32xf16> to memref<?x?xf16, strided<[32, 1]>>
      memref.copy %v51, %v52 : memref<?x?xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[32, 1]>>
      %v53 = bufferization.to_tensor %v46 restrict writable : memref<32x32xf16>
      %v54 = arith.muli %v38, %v16 : index
      %v55 = arith.addi %v54, %v22 : index
      %v56 = memref.reinterpret_cast %b to offset: [%v55], sizes: [32, 32], strides: [%v16, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v57 = memref.alloc() : memref<32x32xf16>
      %v58 = arith.cmpi slt, %v42, %c32_index : index
      %v59 = arith.cmpi slt, %v31, %c32_index : index
      %v60 = arith.ori %v58, %v59 : i1
      scf.if %v60 {
        linalg.fill ins(%c0p0_f16 : f16) outs(%v57 : memref<32x32xf16>)
      } {hivm.unlikely_condition}
      %v61 = memref.subview %v56[0, 0] [%v42, %v31] [1, 1] : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[?, 1], offset: ?>>
      %v62 = memref.subview %v57[0, 0] [%v42, %v31] [1, 1] : memref<32x32xf16> to memref<?x?xf16, strided<[32, 1]>>
      memref.copy %v61, %v62 : memref<?x?xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[32, 1]>>
      %v63 = bufferization.to_tensor %v57 restrict writable : memref<32x32xf16>
      %v64 = linalg.matmul {input_precison = "ieee"} ins(%v53, %v63 : tensor<32x32xf16>, tensor<32x32xf16>) outs(%v36 : tensor<32x32xf32>) -> tensor<32x32xf32>
      scf.yield %v64 : tensor<32x32xf32>
    }
    %v65 = arith.muli %v20, %v16 : index
    %v66 = arith.addi %v65, %v22 : index
    %v68 = tensor.empty() : tensor<32x32xf32>
    %v69 = linalg.fill ins(%c0p25_f32 : f32) outs(%v68 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v70 = arith.mulf %v37, %v69 : tensor<32x32xf32>
    %v71 = tensor.empty() : tensor<32x32xf32>
    %v72 = linalg.fill ins(%c0p0_f32 : f32) outs(%v71 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v73 = arith.maximumf %v70, %v72 : tensor<32x32xf32>
    %v74 = memref.reinterpret_cast %r to offset: [%v66], sizes: [32, 32], strides: [%v16, 1] : memref<?xf32> to memref<32x32xf32, strided<[?, 1], offset: ?>>
    %v75 = memref.alloc() : memref<32x32xf32>
    %v76 = arith.cmpi slt, %v27, %c32_index : index
    %v77 = arith.cmpi slt, %v31, %c32_index : index
    %v78 = arith.ori %v76, %v77 : i1
    scf.if %v78 {
      linalg.fill ins(%c0p0_f32 : f32) outs(%v75 : memref<32x32xf32>)
    } {hivm.unlikely_condition}
    %v79 = memref.subview %v74[0, 0] [%v27, %v31] [1, 1] : memref<32x32xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    %v80 = memref.subview %v75[0, 0] [%v27, %v31] [1, 1] : memref<32x32xf32> to memref<?x?xf32, strided<[32, 1]>>
    memref.copy %v79, %v80 : memref<?x?xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[32, 1]>>
    %v81 = bufferization.to_tensor %v75 restrict writable : memref<32x32xf32>
    %v82 = arith.addf %v73, %v81 : tensor<32x32xf32>
    %v83 = arith.truncf %v82 : tensor<32x32xf32> to tensor<32x32xf16>
    %v84 = memref.reinterpret_cast %y to offset: [%v66], sizes: [32, 32], strides: [%v16, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
    %v85 = tensor.extract_slice %v83[0, 0] [%v27, %v31] [1, 1] : tensor<32x32xf16> to tensor<?x?xf16>
    %v86 = memref.subview %v84[0, 0] [%v27, %v31] [1, 1] : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %v85 in writable %v86 : (tensor<?x?xf16>, memref<?x?xf16, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}
