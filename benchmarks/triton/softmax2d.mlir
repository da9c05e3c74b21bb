// pyrepro-lint: launch --grid=3,1,1 --input=1000xf32 --input=1000xf32 --input=20 --input=50
// Softmax: 8 rows a block, both axes masked
module {
  func.func @softmax2d(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %rows: i32, %n: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c8_i32 = arith.constant 8 : i32
    %c8_index = arith.constant 8 : index
    %c0_index = arith.constant 0 : index
    %c64_index = arith.constant 64 : index
    %c0xFF800000_f32 = arith.constant 0xFF800000 : f32
    %c0p0_f32 = arith.constant 0.0 : f32
    %v12 = arith.index_cast %n : i32 to index
    %v14 = arith.muli %pidx, %c8_i32 : i32
    %v15 = arith.index_cast %v14 : i32 to index
    %v16 = arith.index_cast %rows : i32 to index
    %v18 = arith.addi %v15, %c8_index : index
    %v19 = arith.maxsi %v15, %v16 : index
    %v20 = arith.minsi %v18, %v19 : index
    %v21 = arith.subi %v20, %v15 : index
    %v24 = arith.addi %c0_index, %c64_index : index
    %v25 = arith.maxsi %c0_index, %v12 : index
    %v26 = arith.minsi %v24, %v25 : index
    %v27 = arith.subi %v26, %c0_index : index
    %v28 = arith.muli %v15, %v12 : index
    %v29 = memref.reinterpret_cast %x to offset: [%v28], sizes: [8, 64], strides: [%v12, 1] : memref<?xf32> to memref<8x64xf32, strided<[?, 1], offset: ?>>
    %v30 = memref.alloc() : memref<8x64xf32>
    %v31 = arith.cmpi slt, %v21, %c8_index : index
    %v32 = arith.cmpi slt, %v27, %c64_index : index
    %v33 = arith.ori %v31, %v32 : i1
    scf.if %v33 {
      linalg.fill ins(%c0xFF800000_f32 : f32) outs(%v30 : memref<8x64xf32>)
    } {hivm.unlikely_condition}
    %v35 = memref.subview %v29[0, 0] [%v21, %v27] [1, 1] : memref<8x64xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    %v36 = memref.subview %v30[0, 0] [%v21, %v27] [1, 1] : memref<8x64xf32> to memref<?x?xf32, strided<[64, 1]>>
    memref.copy %v35, %v36 : memref<?x?xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[64, 1]>>
    %v37 = bufferization.to_tensor %v30 restrict writable : memref<8x64xf32>
    %v38 = tensor.empty() : tensor<8xf32>
    %v39 = linalg.fill ins(%c0xFF800000_f32 : f32) outs(%v38 : tensor<8xf32>) -> tensor<8xf32>
    %v40 = linalg.reduce ins(%v37 : tensor<8x64xf32>) outs(%v39 : tensor<8xf32>) dimensions = [1]
      (%lhs: f32, %rhs: f32) {
        %both = arith.maxnumf %lhs, %rhs : f32
        linalg.yield %both : f32
      }
    %v41 = tensor.empty() : tensor<8x64xf32>
    %v42 = linalg.broadcast ins(%v40 : tensor<8xf32>) outs(%v41 : tensor<8x64xf32>) dimensions = [1]
    %v43 = arith.subf %v37, %v42 : tensor<8x64xf32>
    %v44 = math.exp %v43 : tensor<8x64xf32>
    %v46 = tensor.empty() : tensor<8xf32>
    %v47 = linalg.fill ins(%c0p0_f32 : f32) outs(%v46 : tensor<8xf32>) -> tensor<8xf32>
    %v48 = linalg.reduce ins(%v44 : tensor<8x64xf32>) outs(%v47 : tensor<8xf32>) dimensions = [1]
      (%lhs: f32, %rhs: f32) {
        %both = arith.addf %lhs, %rhs : f32
        linalg.yield %both : f32
      }
    %v49 = tensor.empty() : tensor<8x64xf32>
    %v50 = linalg.broadcast ins(%v48 : tensor<8xf32>) outs(%v49 : tensor<8x64xf32>) dimensions = [1]
    %v51 = arith.divf %v44, %v50 : tensor<8x64xf32>
    %v52 = memref.reinterpret_cast %y to offset: [%v28], sizes: [8, 64], strides: [%v12, 1] : memref<?xf32> to memref<8x64xf32, strided<[?, 1], offset: ?>>
    %v53 = tensor.extract_slice %v51[0, 0] [%v21, %v27] [1, 1] : tensor<8x64xf32> to tensor<?x?xf32>
    %v54 = memref.subview %v52[0, 0] [%v21, %v27] [1, 1] : memref<8x64xf32, strided<[?, 1], offset: ?>> to memref<?x?xf32, strided<[?, 1], offset: ?>>
    bufferization.materialize_in_destination %v53 in writable %v54 : (tensor<?x?xf32>, memref<?x?xf32, strided<[?, 1], offset: ?>>) -> ()
    return
  }
}
