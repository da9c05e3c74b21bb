// RUN: pyrepro-opt %s | FileCheck %s
// RUN: pyrepro-opt %s --run --function=builtin --input='8xf32=0 1 2 3 4 5 6 7' \
// RUN:   --input='3x3xi64=3 0 0 1 2 0 0 0 0' | FileCheck %s --check-prefix=RESULT

// A macro of the user's names its pipes. bishengir-opt would also want a `symbol`.
// CHECK-LABEL: func.func @users
// CHECK: %[[INIT:.+]] = tensor.empty()
// CHECK: hivm.hir.custom_macro {hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>, hivm.vf_mode = #hivm.vf_mode<SIMD>} "my_custom_op" ins(
// CHECK-SAME: outs(%[[INIT]] : tensor<3x3xf32>) -> tensor<3x3xf32>
func.func @users(%arg0: memref<?xf32>, %arg1: tensor<3x3xi64>) -> tensor<3x3xf32> {
  %c1_i64 = arith.constant 1 : i64
  %c2_i64 = arith.constant 2 : i64
  %c4_i64 = arith.constant 4 : i64
  %c0_i32 = arith.constant 0 : i32
  %c2_i32 = arith.constant 2 : i32
  %empty = tensor.empty() : tensor<3x3xf32>
  %0 = hivm.hir.custom_macro
      {hivm.tcore_type = #hivm.tcore_type<VECTOR>, hivm.vf_mode = #hivm.vf_mode<SIMD>,
       hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>}
      "my_custom_op"
      ins(%arg0, %arg1, %c4_i64, %c0_i32, %c2_i64, %c1_i64, %c2_i32, %c2_i32, %c0_i32, %c0_i32
          : memref<?xf32>, tensor<3x3xi64>, i64, i32, i64, i64, i32, i32, i32, i32)
      outs(%empty : tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}

// A builtin needs no attributes, and prints none.
// RESULT: result[0]: 3x3xf32=[6 1 {{.+}}][2 5 {{.+}}]
// CHECK-LABEL: func.func @builtin
// CHECK: %[[INIT:.+]] = tensor.empty()
// CHECK: hivm.hir.custom_macro "__builtin_gather_load" ins(
// CHECK-SAME: outs(%[[INIT]] : tensor<3x3xf32>) -> tensor<3x3xf32>
func.func @builtin(%arg0: memref<?xf32>, %arg1: tensor<3x3xi64>) -> tensor<3x3xf32> {
  %c1_i64 = arith.constant 1 : i64
  %c2_i64 = arith.constant 2 : i64
  %c4_i64 = arith.constant 4 : i64
  %c0_i32 = arith.constant 0 : i32
  %c2_i32 = arith.constant 2 : i32
  %empty = tensor.empty() : tensor<3x3xf32>
  %0 = hivm.hir.custom_macro
      "__builtin_gather_load"
      ins(%arg0, %arg1, %c4_i64, %c0_i32, %c2_i64, %c1_i64, %c2_i32, %c2_i32, %c0_i32, %c0_i32
          : memref<?xf32>, tensor<3x3xi64>, i64, i32, i64, i64, i32, i32, i32, i32)
      outs(%empty : tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}
