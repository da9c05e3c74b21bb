// pyrepro-lint: launch --grid=2,1,1 --input=640xf32 --input=16xi32 --input=1024xf32
// Embedding: gathers rows by index
module {
  func.func @embedding_gather(%lock: memref<?xi8>, %workspace: memref<?xi8>, %src: memref<?xf32> {tt.divisibility = 16 : i32}, %ids: memref<?xi32> {tt.divisibility = 16 : i32}, %dst: memref<?xf32> {tt.divisibility = 16 : i32}, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c8_i32 = arith.constant 8 : i32
    %c0_index = arith.constant 0 : index
    %c8_index = arith.constant 8 : index
    %c1_index = arith.constant 1 : index
    %c64_index = arith.constant 64 : index
    %c2p0_f32 = arith.constant 2.0 : f32
    %v12 = arith.muli %pidx, %c8_i32 : i32
    %v13 = arith.index_cast %v12 : i32 to index
    %v14 = memref.reinterpret_cast %ids to offset: [%v13], sizes: [8], strides: [1] : memref<?xi32> to memref<8xi32, strided<[1], offset: ?>>
    %v15 = memref.alloc() : memref<8xi32>
    memref.copy %v14, %v15 : memref<8xi32, strided<[1], offset: ?>> to memref<8xi32>
    %v16 = bufferization.to_tensor %v15 restrict writable : memref<8xi32>
    scf.for %v19 = %c0_index to %c8_index step %c1_index : index {
      %v21 = tensor.extract %v16[%v19] : tensor<8xi32>
      %v22 = arith.index_cast %v21 : i32 to index
      %v23 = arith.addi %v13, %v19 : index
      %v25 = arith.muli %v22, %c64_index : index
      %v26 = arith.muli %v23, %c64_index : index
      %v27 = memref.reinterpret_cast %src to offset: [%v25], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
      %v28 = memref.alloc() : memref<64xf32>
      memref.copy %v27, %v28 : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
      %v29 = bufferization.to_tensor %v28 restrict writable : memref<64xf32>
      %v31 = tensor.empty() : tensor<64xf32>
      %v32 = linalg.fill ins(%c2p0_f32 : f32) outs(%v31 : tensor<64xf32>) -> tensor<64xf32>
      %v33 = arith.mulf %v29, %v32 : tensor<64xf32>
      %v34 = memref.reinterpret_cast %dst to offset: [%v26], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
      bufferization.materialize_in_destination %v33 in writable %v34 : (tensor<64xf32>, memref<64xf32, strided<[1], offset: ?>>) -> ()
    }
    return
  }
}
