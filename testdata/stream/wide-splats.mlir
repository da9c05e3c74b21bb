// RUN: pyrepro-opt %s -o %t --convert-to-stream --refine-usage --schedule-execution --inject-sync --reuse-allocations --run | FileCheck %s
// RUN: FileCheck %s --check-prefix=PLAN < %t

// An element of 16 bytes whose halves are the same needs only a fill. Any other takes a dispatch.
// CHECK: result[0]: 4xf64=0 0 0 0{{$}}
// CHECK: result[1]: 4xf64=1.5 -2 1.5 -2{{$}}
// PLAN-LABEL: @main
// PLAN-DAG: stream.cmd.fill
// PLAN-DAG: stream.cmd.dispatch @__builtin_splat_i128
util.func public @main() -> (!hal.buffer_view, !hal.buffer_view) {
  %zero = complex.constant [0.0, 0.0] : complex<f64>
  %other = complex.constant [1.5, -2.0] : complex<f64>
  %zeros = flow.tensor.splat %zero : tensor<2xcomplex<f64>>
  %others = flow.tensor.splat %other : tensor<2xcomplex<f64>>
  %a = flow.tensor.bitcast %zeros : tensor<2xcomplex<f64>> -> tensor<4xf64>
  %b = flow.tensor.bitcast %others : tensor<2xcomplex<f64>> -> tensor<4xf64>
  %x = hal.tensor.export %a : tensor<4xf64> -> !hal.buffer_view
  %y = hal.tensor.export %b : tensor<4xf64> -> !hal.buffer_view
  util.return %x, %y : !hal.buffer_view, !hal.buffer_view
}
