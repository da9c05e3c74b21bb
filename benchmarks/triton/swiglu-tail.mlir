// pyrepro-lint: launch --grid=2,1,1 --input=4000xf32 --input=4000xf32 --input=4000xf32 --input=4000
// SwiGLU: a grid-stride loop with a masked tail
module {
  func.func @swiglu_tail(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32> {tt.divisibility = 16 : i32}, %g: memref<?xf32> {tt.divisibility = 16 : i32}, %y: memref<?xf32> {tt.divisibility = 16 : i32}, %n: i32, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c256_i32 = arith.constant 256 : i32
    %c256_index = arith.constant 256 : index
    %c0p0_f32 = arith.constant 0.0 : f32
    %cm1p0_f32 = arith.constant -1.0 : f32
    %c1p0_f32 = arith.constant 1.0 : f32
    %v13 = arith.muli %pidx, %c256_i32 : i32
    %v14 = arith.muli %gridx, %c256_i32 : i32
    scf.for %v15 = %v13 to %n step %v14 : i32 {
      %v16 = arith.index_cast %v15 : i32 to index
      %v17 = arith.index_cast %n : i32 to index
      %v19 = arith.addi %v16, %c256_index : index
      %v20 = arith.maxsi %v16, %v17 : index
      %v21 = arith.minsi %v19, %v20 : index
      %v22 = arith.subi %v21, %v16 : index
      %v23 = memref.reinterpret_cast %x to offset: [%v16], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
      %v24 = memref.alloc() : memref<256xf32>
      %v25 = arith.cmpi slt, %v22, %c256_index : index
      scf.if %v25 {
        linalg.fill ins(%c0p0_f32 : f32) outs(%v24 : memref<256xf32>)
      } {hivm.unlikely_condition}
      %v27 = memref.subview %v23[0] [%v22] [1] : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
      %v28 = memref.subview %v24[0] [%v22] [1] : memref<256xf32> to memref<?xf32, strided<[1]>>
      memref.copy %v27, %v28 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
      %v29 = bufferization.to_tensor %v24 restrict writable : memref<256xf32>
      %v30 = memref.reinterpret_cast %g to offset: [%v16], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
      %v31 = memref.alloc() : memref<256xf32>
      %v32 = arith.cmpi slt, %v22, %c256_index : index
      scf.if %v32 {
        linalg.fill ins(%c0p0_f32 : f32) outs(%v31 : memref<256xf32>)
      } {hivm.unlikely_condition}
      %v33 = memref.subview %v30[0] [%v22] [1] : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
      %v34 = memref.subview %v31[0] [%v22] [1] : memref<256xf32> to memref<?xf32, strided<[1]>>
      memref.copy %v33, %v34 : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1]>>
      %v35 = bufferization.to_tensor %v31 restrict writable : memref<256xf32>
      %v37 = tensor.empty() : tensor<256xf32>
      %v38 = linalg.fill ins(%cm1p0_f32 : f32) outs(%v37 : tensor<256xf32>) -> tensor<256xf32>
      %v39 = arith.mulf %v35, %v38 : tensor<256xf32>
      %v40 = math.exp %v39 : tensor<256xf32>
      %v42 = tensor.empty() : tensor<256xf32>
      %v43 = linalg.fill ins(%c1p0_f32 : f32) outs(%v42 : tensor<256xf32>) -> tensor<256xf32>
      %v44 = arith.addf %v40, %v43 : tensor<256xf32>
      %v45 = arith.divf %v35, %v44 : tensor<256xf32>
      %v46 = arith.mulf %v29, %v45 : tensor<256xf32>
      %v47 = memref.reinterpret_cast %y to offset: [%v16], sizes: [256], strides: [1] : memref<?xf32> to memref<256xf32, strided<[1], offset: ?>>
      %v48 = tensor.extract_slice %v46[0] [%v22] [1] : tensor<256xf32> to tensor<?xf32>
      %v49 = memref.subview %v47[0] [%v22] [1] : memref<256xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
      bufferization.materialize_in_destination %v48 in writable %v49 : (tensor<?xf32>, memref<?xf32, strided<[1], offset: ?>>) -> ()
    }
    return
  }
}
