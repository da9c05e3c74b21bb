// Row sums, column maxima and a transpose of a tile whose rows do not fill whole registers
module {
  func.func @odd_tiles(%lock: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32>, %sums: memref<?xf32>, %tops: memref<?xf32>, %turned: memref<?xf16>, %gridx: i32, %gridy: i32, %gridz: i32, %pidx: i32, %pidy: i32, %pidz: i32) attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local", mix_mode = "aiv", parallel_mode = "simd"} {
    %zero = arith.constant 0.0 : f32
    %least = arith.constant 0xFF800000 : f32
    %from = memref.reinterpret_cast %x to offset: [0], sizes: [5, 150], strides: [150, 1] : memref<?xf32> to memref<5x150xf32, strided<[150, 1]>>
    %buffer = memref.alloc() : memref<5x150xf32>
    memref.copy %from, %buffer : memref<5x150xf32, strided<[150, 1]>> to memref<5x150xf32>
    %tile = bufferization.to_tensor %buffer restrict writable : memref<5x150xf32>
    %squares = arith.mulf %tile, %tile : tensor<5x150xf32>
    %column = tensor.empty() : tensor<5xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%column : tensor<5xf32>) -> tensor<5xf32>
    %sum = linalg.reduce { arith.addf } ins(%squares : tensor<5x150xf32>) outs(%zeros : tensor<5xf32>) dimensions = [1]
    %row = tensor.empty() : tensor<150xf32>
    %lows = linalg.fill ins(%least : f32) outs(%row : tensor<150xf32>) -> tensor<150xf32>
    %top = linalg.reduce { arith.maximumf } ins(%tile : tensor<5x150xf32>) outs(%lows : tensor<150xf32>) dimensions = [0]
    %tall = tensor.empty() : tensor<150x5xf32>
    %swapped = linalg.transpose ins(%squares : tensor<5x150xf32>) outs(%tall : tensor<150x5xf32>) permutation = [1, 0]
    %halves = arith.truncf %swapped : tensor<150x5xf32> to tensor<150x5xf16>
    %to_sums = memref.reinterpret_cast %sums to offset: [0], sizes: [5], strides: [1] : memref<?xf32> to memref<5xf32, strided<[1]>>
    bufferization.materialize_in_destination %sum in writable %to_sums : (tensor<5xf32>, memref<5xf32, strided<[1]>>) -> ()
    %to_tops = memref.reinterpret_cast %tops to offset: [0], sizes: [150], strides: [1] : memref<?xf32> to memref<150xf32, strided<[1]>>
    bufferization.materialize_in_destination %top in writable %to_tops : (tensor<150xf32>, memref<150xf32, strided<[1]>>) -> ()
    %to_turned = memref.reinterpret_cast %turned to offset: [0], sizes: [150, 5], strides: [5, 1] : memref<?xf16> to memref<150x5xf16, strided<[5, 1]>>
    bufferization.materialize_in_destination %halves in writable %to_turned : (tensor<150x5xf16>, memref<150x5xf16, strided<[5, 1]>>) -> ()
    return
  }
}
