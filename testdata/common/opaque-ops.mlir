// RUN: pyrepro-opt --canonicalize --cse %s | FileCheck %s
// RUN: pyrepro-opt %s | pyrepro-opt --mlir-print-op-generic | pyrepro-opt --canonicalize --cse | FileCheck %s

// CHECK: #map = affine_map<(d0) -> (d0)>
#identity = affine_map<(i) -> (i)>

// Names inside an op at the top stay as written.
// CHECK: llvm.func @twice(%x: i32) -> i32 {
// CHECK-NEXT: %sum = llvm.add %x, %x : i32
llvm.func @twice(%x: i32) -> i32 {
  %sum = llvm.add %x, %x : i32
  llvm.return %sum : i32
}

// Values, blocks and aliases are renamed. An unused opaque op stays, and two equal ones stay two.
// CHECK-LABEL: @renamed
// CHECK: %0 = arith.addi %arg1, %arg1
// CHECK: %1 = vector.load %arg0[%0] {permutation_map = #map}
// CHECK-NEXT: : memref<8xf32>, vector<4xf32>
// CHECK: %2 = vector.splat %arg2
// CHECK: %3 = vector.splat %arg2
// CHECK: %4:2 = gpu.warp_execute_on_lane_0(%0)[32]
// CHECK-NEXT: %[[OWN:_0]] = vector.extract %1[0]
// CHECK-NEXT: gpu.yield %[[OWN]], %[[OWN]]
// CHECK: llvm.br ^bb1(%4#1 : f32)
func.func @renamed(%memory: memref<8xf32>, %i: index, %pad: f32) -> f32 {
  %place = arith.addi %i, %i : index
  %row = vector.load %memory[%place] {permutation_map = #identity}
      : memref<8xf32>, vector<4xf32>
  %a = vector.splat %pad : vector<4xf32>
  %b = vector.splat %pad : vector<4xf32>
  %pair:2 = gpu.warp_execute_on_lane_0(%place)[32] -> (f32, f32) {
    %0 = vector.extract %row[0] : f32 from vector<4xf32>  // }
    gpu.yield %0, %0 : f32, f32
  }
  llvm.br ^next(%pair#1 : f32)
^next(%result: f32):
  return %result : f32
}

// A clause on a line of its own belongs to the op above it.
// CHECK-LABEL: @clauses
// CHECK: %0 = stablehlo.while(%it = %arg0)
// CHECK-NEXT: cond {
// CHECK: %1 = stablehlo.reduce(%arg1 init: %0)
// CHECK-NEXT: reducer(%x: tensor<i1>, %y: tensor<i1>)
// CHECK: return %1
func.func @clauses(%start: tensor<i1>, %all: tensor<4xi1>) -> tensor<i1> {
  %last = stablehlo.while(%it = %start) : tensor<i1>
  cond {
    stablehlo.return %it : tensor<i1>
  } do {
    stablehlo.return %it : tensor<i1>
  }
  %any = stablehlo.reduce(%all init: %last) across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
   reducer(%x: tensor<i1>, %y: tensor<i1>)  {
    stablehlo.return %x : tensor<i1>
  }
  return %any : tensor<i1>
}
