// pyrepro-lint: launch --grid=2,2,1 --input=12000xf16 --input=11520xf16 --input=2400xf16 --input=50 --input=48 --input=240
// Matmul: a 2-D grid, with M, N and K masked
module {
  func.func @matmul_plain(%lock: memref<?xi8>, %workspace: memref<?xi8>, %a: memref<?xf16> {tt.divisibility = 16 : i32}, %b: memref<?xf16> {tt.divisibility = 16 : i32}, %y: memref<?xf16> {tt.divisibility = 16 : i32}, %M: i32, %N: i32, %K: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "mix", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c32_i32 = arith.constant 32 : i32
    %c32_index = arith.constant 32 : index
    %c0p0_f32 = arith.constant 0.0 : f32
    %c0p0_f16 = arith.constant 0.0 : f16
    %v14 = arith.index_cast %M : i32 to index
    %v15 = arith.index_cast %N : i32 to index
    %v16 = arith.index_cast %K : i32 to index
    %v18 = arith.muli %pidx, %c32_i32 : i32
    %v19 = arith.index_cast %v18 : i32 to index
    %v20 = arith.muli %pidy, %c32_i32 : i32
    %v21 = arith.index_cast %v20 : i32 to index
    %v23 = arith.addi %v19, %c32_index : index
    %v24 = arith.maxsi %v19, %v14 : index
    %v25 = arith.minsi %v23, %v24 : index
    %v26 = arith.subi %v25, %v19 : index
    %v27 = arith.addi %v21, %c32_index : index
    %v28 = arith.maxsi %v21, %v15 : index
    %v29 = arith.minsi %v27, %v28 : index
    %v30 = arith.subi %v29, %v21 : index
    %v32 = tensor.empty() : tensor<32x32xf32>
    %v33 = linalg.fill ins(%c0p0_f32 : f32) outs(%v32 : tensor<32x32xf32>) -> tensor<32x32xf32>
    %v36 = scf.for %v34 = %c0_i32 to %K step %c32_i32 iter_args(%v35 = %v33) -> (tensor<32x32xf32>) : i32 {
      %v37 = arith.index_cast %v34 : i32 to index
      %v38 = arith.addi %v37, %c32_index : index
      %v39 = arith.maxsi %v37, %v16 : index
      %v40 = arith.minsi %v38, %v39 : index
      %v41 = arith.subi %v40, %v37 : index
      %v42 = arith.muli %v19, %v16 : index
      %v43 = arith.addi %v42, %v37 : index
      %v44 = memref.reinterpret_cast %a to offset: [%v43], sizes: [32, 32], strides: [%v16, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v45 = memref.alloc() : memref<32x32xf16>
      %v46 = arith.cmpi slt, %v26, %c32_index : index
      %v47 = arith.cmpi slt, %v41, %c32_index : index
      %v48 = arith.ori %v46, %v47 : i1
      scf.if %v48 {
        linalg.fill ins(%c0p0_f16 : f16) outs(%v45 : memref<32x32xf16>)
      } {hivm.unlikely_condition}
      %v50 = memref.subview %v44[0, 0] [%v26, %v41] [1, 1] : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[?, 1], offset: ?>>
      %v51 = memref.subview %v45[0, 0] [%v26, %v41] [1, 1] : memref<32x32xf16> to memref<?x?xf16, strided<[32, 1]>>
      memref.copy %v50, %v51 : memref<?x?xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[32, 1]>>
      %v52 = bufferization.to_tensor %v45 restrict writable : memref<32x32xf16>
      %v53 = arith.muli %v37, %v15 : index
      %v54 = arith.addi %v53, %v21 : index
      %v55 = memref.reinterpret_cast %b to offset: [%v54], sizes: [32, 32], strides: [%v15, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
      %v56 = memref.alloc() : memref<32x32xf16>
      %v57 = arith.cmpi slt, %v41, %c32_index : index
      %v58 = arith.cmpi slt, %v30, %c32_index : index
      %v59 = arith.ori %v57, %v58 : i1
      scf.if %v59 {
        linalg.fill ins(%c0p0_f16 : f16) outs(%v56 : memref<32x32xf16>)
      } {hivm.unlikely_condition}
      %v60 = memref.subview %v55[0, 0] [%v41, %v30] [1, 1] : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[?, 1], offset: ?>>
      %v61 = memref.subview %v56[0, 0] [%v41, %v30] [1, 1] : memref<32x32xf16> to memref<?x?xf16, strided<[32, 1]>>
      memref.copy %v60, %v61 : memref<?x?xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[32, 1]>>
      %v62 = bufferization.to_tensor %v56 restrict writable : memref<32x32xf16>
      %v63 = linalg.matmul {input_precison = "ieee"} ins(%v52, %v62 : tensor<32x32xf16>, tensor<32x32xf16>) outs(%v35 : tensor<32x32xf32>) -> tensor<32x32xf32>
      scf.yield %v63 : tensor<32x32xf32>
    }
    %v64 = arith.muli %v19, %v15 : index
    %v65 = arith.addi %v64, %v21 : index
    %v66 = arith.truncf %v36 : tensor<32x32xf32> to tensor<32x32xf16>
    %v67 = memref.reinterpret_cast %y to offset: [%v65], sizes: [32, 32], strides: [%v15, 1] : memref<?xf16> to memref<32x32xf16, strided<[?, 1], offset: ?>>
    %v68 = tensor.extract_slice %v66[0, 0] [%v26, %v30] [1, 1] : tensor<32x32xf16> to tensor<?x?xf16>
    %v69 = memref.subview %v67[0, 0] [%v26, %v30] [1, 1] : memref<32x32xf16, strided<[?, 1], offset: ?>> to memref<?x?xf16, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %v68 in writable %v69 : (tensor<?x?xf16>, memref<?x?xf16, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}
