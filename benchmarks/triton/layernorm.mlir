// pyrepro-lint: launch --grid=2,1,1 --input=1500xf32 --input=100xf32 --input=100xf32 --input=1500xf32 --input=15 --input=100
// LayerNorm: persistent rows, masked columns
module {
  func.func @layernorm(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %w: memref<?xf32> {tt.divisibility = 16 : i32}, %b: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %rows: i32, %n: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c0_index = arith.constant 0 : index
    %c128_index = arith.constant 128 : index
    %c0p0_f32 = arith.constant 0.0 : f32
    %c1p0em5_f32 = arith.constant 1.0e-5 : f32
    %v15 = arith.index_cast %n : i32 to index
    %v17 = arith.addi %c0_index, %c128_index : index
    %v18 = arith.maxsi %c0_index, %v15 : index
    %v19 = arith.minsi %v17, %v18 : index
    %v20 = arith.subi %v19, %c0_index : index
    %v21 = arith.sitofp %n : i32 to f32
    %v22 = memref.reinterpret_cast %w to offset: [%c0_index], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %v23 = memref.alloc() : memref<128xf32>
    %v24 = arith.cmpi slt, %v20, %c128_index : index
    scf.if %v24 {
      linalg.fill ins(%c0p0_f32 : f32) outs(%v23 : memref<128xf32>)
    } {hivm.unlikely_condition}
    %v26 = memref.subview %v22[0] [%v20] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %v27 = memref.subview %v23[0] [%v20] [1] : memref<128xf32> to memref<?xf32, strided<[1]>>
    memref.copy %v26, %v27 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %v28 = bufferization.to_tensor %v23 restrict writable : memref<128xf32>
    %v29 = memref.reinterpret_cast %b to offset: [%c0_index], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
    %v30 = memref.alloc() : memref<128xf32>
    %v31 = arith.cmpi slt, %v20, %c128_index : index
    scf.if %v31 {
      linalg.fill ins(%c0p0_f32 : f32) outs(%v30 : memref<128xf32>)
    } {hivm.unlikely_condition}
    %v32 = memref.subview %v29[0] [%v20] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
    %v33 = memref.subview %v30[0] [%v20] [1] : memref<128xf32> to memref<?xf32, strided<[1]>>
    memref.copy %v32, %v33 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
    %v34 = bufferization.to_tensor %v30 restrict writable : memref<128xf32>
    scf.for %v35 = %pidx to %rows step %gridx : i32 {
      %v36 = arith.muli %v35, %n : i32
      %v37 = arith.index_cast %v36 : i32 to index
      %v38 = memref.reinterpret_cast %x to offset: [%v37], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
      %v39 = memref.alloc() : memref<128xf32>
      %v40 = arith.cmpi slt, %v20, %c128_index : index
      scf.if %v40 {
        linalg.fill ins(%c0p0_f32 : f32) outs(%v39 : memref<128xf32>)
      } {hivm.unlikely_condition}
      %v41 = memref.subview %v38[0] [%v20] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
      %v42 = memref.subview %v39[0] [%v20] [1] : memref<128xf32> to memref<?xf32, strided<[1]>>
      memref.copy %v41, %v42 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
      %v43 = bufferization.to_tensor %v39 restrict writable : memref<128xf32>
      %v44 = arith.mulf %v43, %v43 : tensor<128xf32>
      %v45 = tensor.empty() : tensor<f32>
      %v46 = linalg.fill ins(%c0p0_f32 : f32) outs(%v45 : tensor<f32>) -> tensor<f32>
      %v47 = linalg.reduce ins(%v43 : tensor<128xf32>) outs(%v46 : tensor<f32>) dimensions = [0]
        (%lhs: f32, %rhs: f32) {
          %both = arith.addf %lhs, %rhs : f32
          linalg.yield %both : f32
        }
      %v48 = tensor.extract %v47[] : tensor<f32>
      %v49 = arith.divf %v48, %v21 : f32
      %v50 = tensor.empty() : tensor<f32>
      %v51 = linalg.fill ins(%c0p0_f32 : f32) outs(%v50 : tensor<f32>) -> tensor<f32>
      %v52 = linalg.reduce ins(%v44 : tensor<128xf32>) outs(%v51 : tensor<f32>) dimensions = [0]
        (%lhs: f32, %rhs: f32) {
          %both = arith.addf %lhs, %rhs : f32
          linalg.yield %both : f32
        }
      %v53 = tensor.extract %v52[] : tensor<f32>
      %v54 = arith.divf %v53, %v21 : f32
      %v55 = arith.mulf %v49, %v49 : f32
      %v56 = arith.subf %v54, %v55 : f32
      %v57 = tensor.empty() : tensor<128xf32>
      %v58 = linalg.fill ins(%v56 : f32) outs(%v57 : tensor<128xf32>) -> tensor<128xf32>
      %v60 = tensor.empty() : tensor<128xf32>
      %v61 = linalg.fill ins(%c1p0em5_f32 : f32) outs(%v60 : tensor<128xf32>) -> tensor<128xf32>
      %v62 = arith.addf %v58, %v61 : tensor<128xf32>
      %v63 = math.sqrt %v62 : tensor<128xf32>
      %v64 = tensor.empty() : tensor<128xf32>
      %v65 = linalg.fill ins(%v49 : f32) outs(%v64 : tensor<128xf32>) -> tensor<128xf32>
      %v66 = arith.subf %v43, %v65 : tensor<128xf32>
      %v67 = arith.divf %v66, %v63 : tensor<128xf32>
      %v68 = arith.mulf %v67, %v28 : tensor<128xf32>
      %v69 = arith.addf %v68, %v34 : tensor<128xf32>
      %v70 = memref.reinterpret_cast %y to offset: [%v37], sizes: [128], strides: [1] : memref<?xf32> to memref<128xf32, strided<[1], offset: ?>>
      %v71 = tensor.extract_slice %v69[0] [%v20] [1] : tensor<128xf32> to tensor<?xf32>
      %v72 = memref.subview %v70[0] [%v20] [1] : memref<128xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
      bufferization.materialize_in_destination %v71 in writable %v72 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    }
    return
  }
}
