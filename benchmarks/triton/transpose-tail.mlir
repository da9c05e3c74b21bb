// pyrepro-lint: launch --grid=2,2,1 --input=1120xf32 --input=1120xf32 --input=40 --input=28
// Transpose: a 2-D grid, masked
module {
  func.func @transpose_tail(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %M: i32, %N: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c32_i32 = arith.constant 32 : i32
    %c16_i32 = arith.constant 16 : i32
    %c32_index = arith.constant 32 : index
    %c16_index = arith.constant 16 : index
    %c0p0_f32 = arith.constant 0.0 : f32
    %v12 = arith.index_cast %M : i32 to index
    %v13 = arith.index_cast %N : i32 to index
    %v15 = arith.muli %pidx, %c32_i32 : i32
    %v16 = arith.index_cast %v15 : i32 to index
    %v18 = arith.muli %pidy, %c16_i32 : i32
    %v19 = arith.index_cast %v18 : i32 to index
    %v21 = arith.addi %v16, %c32_index : index
    %v22 = arith.maxsi %v16, %v12 : index
    %v23 = arith.minsi %v21, %v22 : index
    %v24 = arith.subi %v23, %v16 : index
    %v26 = arith.addi %v19, %c16_index : index
    %v27 = arith.maxsi %v19, %v13 : index
    %v28 = arith.minsi %v26, %v27 : index
    %v29 = arith.subi %v28, %v19 : index
    %v30 = arith.muli %v16, %v13 : index
    %v31 = arith.addi %v30, %v19 : index
    %v32 = memref.reinterpret_cast %x to offset: [%v31], sizes: [32, 16], strides: [%v13, 1] : memref<?xf32> to memref<32x16xf32, strided<[?, 1], offset: ?>>
    %v33 = memref.alloc() : memref<32x16xf32>
    %v34 = arith.cmpi slt, %v24, %c32_index : index
    %v35 = arith.cmpi slt, %v29, %c16_index : index
    %v36 = arith.ori %v34, %v35 : i1
    scf.if %v36 {
      linalg.fill ins(%c0p0_f32 : f32) outs(%v33 : memref<32x16xf32>)
    } {hivm.unlikely_condition}
    %v38 = memref.subview %v32[0, 0] [%v24, %v29] [1, 1] : memref<32x16xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    %v39 = memref.subview %v33[0, 0] [%v24, %v29] [1, 1] : memref<32x16xf32> to memref<?x?xf32, strided<[16, 1]>>
    memref.copy %v38, %v39 : memref<?x?xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[16, 1]>>
    %v40 = bufferization.to_tensor %v33 restrict writable : memref<32x16xf32>
    %v41 = tensor.empty() : tensor<16x32xf32>
    %v42 = linalg.transpose ins(%v40 : tensor<32x16xf32>) outs(%v41 : tensor<16x32xf32>) permutation = [1, 0]
    %v43 = arith.muli %v19, %v12 : index
    %v44 = arith.addi %v43, %v16 : index
    %v45 = memref.reinterpret_cast %y to offset: [%v44], sizes: [16, 32], strides: [%v12, 1] : memref<?xf32> to memref<16x32xf32, strided<[?, 1], offset: ?>>
    %v46 = tensor.extract_slice %v42[0, 0] [%v29, %v24] [1, 1] : tensor<16x32xf32> to tensor<?x?xf32>
    %v47 = memref.subview %v45[0, 0] [%v29, %v24] [1, 1] : memref<16x32xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %v46 in writable %v47 : (tensor<?x?xf32>, memref<?x?xf32, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}
