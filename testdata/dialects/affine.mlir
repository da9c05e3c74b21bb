#map = affine_map<(d0)[s0] -> (d0 * 4 + s0)>
#map1 = affine_map<()[s0] -> (s0, 4)>
#map2 = affine_map<(d0) -> (d0, 4)>
#map3 = affine_map<(d0) -> (d0, 1)>
#map4 = affine_map<()[s0] -> (s0, 8)>
#map5 = affine_map<(d0) -> (d0)>
#set = affine_set<(d0)[s0] : (-d0 + s0 >= 0)>
#set1 = affine_set<(d0) : (d0 == 0)>
module {
  func.func @indices(%arg0: index, %arg1: index) {
    %0 = affine.apply #map(%arg0)[%arg1] {tag}
    %1 = affine.min #map1()[%arg1] {tag}
    %2 = affine.max #map2(%arg0)
    %3:2 = affine.delinearize_index %arg0 into (%arg1, 4) {tag} : index, index
    %4 = affine.linearize_index disjoint [%arg0, %arg0] by (%arg1, 4) {tag} : index
    %5 = affine.linearize_index [%arg0, %arg0] by (4) : index
    return
  }
  func.func @loops(%arg0: memref<8x8xf32>, %arg1: index, %arg2: f32, %arg3: memref<32xf32, 1>, %arg4: memref<1xi32>) {
    affine.for %arg5 = 0 to %arg1 step 2 {
      %1 = affine.for %arg6 = max #map3(%arg5) to min #map4()[%arg1] iter_args(%arg7 = %arg2) -> (f32) {
        %4 = affine.load %arg0[%arg5 + 1, %arg6 * -2 + symbol(%arg1) + %arg5] {tag} : memref<8x8xf32>
        affine.yield {tag} %4 : f32
      } {tag}
      affine.for %arg6 = #map5(%arg5) to -4 {
      }
      affine.if #set(%arg5)[%arg1] {
        affine.store %1, %arg0[%arg5 floordiv 2, 0] : memref<8x8xf32>
      } {tag}
      %2 = affine.if #set1(%arg5) -> f32 {
        affine.yield %arg2 : f32
      } else {
        affine.yield %1 : f32
      }
      %3 = affine.vector_load %arg0[%arg5, 0] : memref<8x8xf32>, vector<4xf32>
      affine.vector_store %3, %arg0[%arg5, 4] : memref<8x8xf32>, vector<4xf32>
      affine.prefetch %arg0[%arg5, %arg1], write, locality<0>, instr {tag} : memref<8x8xf32>
      affine.dma_start %arg0[%arg5, 0], %arg3[%arg5 * 2], %arg4[0], %arg1, %arg1, %arg1 : memref<8x8xf32>, memref<32xf32, 1>, memref<1xi32>
      affine.dma_wait %arg4[0], %arg1 : memref<1xi32>
    }
    %0 = affine.parallel (%arg5, %arg6) = (0, max(%arg1, 1)) to (min(symbol(%arg1), 8, symbol(%arg1) + 1), 8) step (1, 2) reduce ("addf") -> (f32) {
      affine.yield %arg2 : f32
    } {tag}
    affine.parallel (%arg5) = (0) to (4) {
    }
    return
  }
}

