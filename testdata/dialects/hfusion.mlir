module {
  func.func @f(%arg0: tensor<4x8xf32>, %arg1: tensor<4x8xi32>, %arg2: tensor<4x8xi1>, %arg3: f32, %arg4: index, %arg5: tensor<4xf32>, %arg6: tensor<4xi32>, %arg7: memref<4x8xf32>, %arg8: tensor<4x8xf16>, %arg9: i1, %arg10: memref<?xf32>, %arg11: i32) {
    %0 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<relu>} ins(%arg0 : tensor<4x8xf32>) outs(%arg0 : tensor<4x8xf32>) -> tensor<4x8xf32>
    %1 = hfusion.elemwise_binary {fun = #hfusion.binary_fn<maxf>} ins(%arg0, %arg3 : tensor<4x8xf32>, f32) outs(%arg0 : tensor<4x8xf32>) -> tensor<4x8xf32>
    %2 = hfusion.compare {compare_fn = #hfusion.compare_fn<vne>} ins(%arg0, %arg3 : tensor<4x8xf32>, f32) outs(%arg2 : tensor<4x8xi1>) -> tensor<4x8xi1>
    %3 = hfusion.select ins(%arg2, %arg0, %arg3 : tensor<4x8xi1>, tensor<4x8xf32>, f32) outs(%arg0 : tensor<4x8xf32>) -> tensor<4x8xf32>
    %4 = hfusion.cast {round_mode = #hfusion.round_mode<floor>} ins(%arg0 : tensor<4x8xf32>) outs(%arg1 : tensor<4x8xi32>) -> tensor<4x8xi32>
    %5 = hfusion.cast ins(%arg0 : tensor<4x8xf32>) outs(%arg0 : tensor<4x8xf32>) -> tensor<4x8xf32>
    %6 = hfusion.bitcast ins(%arg0 : tensor<4x8xf32>) outs(%arg1 : tensor<4x8xi32>) -> tensor<4x8xi32>
    %7 = hfusion.arange offset[%arg4] strides[%arg4, %arg4] outs(%arg1 : tensor<4x8xi32>) -> tensor<4x8xi32>
    %8 = hfusion.arange strides[%arg4, %arg4] outs(%arg1 : tensor<4x8xi32>) -> tensor<4x8xi32>
    %9:2 = hfusion.reduce_with_index {tie_break_left = true, unsigned_src = false} <max> ins(%arg0, %arg1 : tensor<4x8xf32>, tensor<4x8xi32>) outs(%arg5, %arg6 : tensor<4xf32>, tensor<4xi32>) dimensions = [1]  -> tensor<4xf32>, tensor<4xi32>
    %10:2 = hfusion.reduce_with_index {tie_break_left = false} <min> ins(%arg1 : tensor<4x8xi32>) outs(%arg6, %arg6 : tensor<4xi32>, tensor<4xi32>) dimensions = [1]  -> tensor<4xi32>, tensor<4xi32>
    %11 = hfusion.gather {x} ins(%arg0, %arg1 : tensor<4x8xf32>, tensor<4x8xi32>) outs(%arg0 : tensor<4x8xf32>) axis = 1 -> tensor<4x8xf32>
    %12 = hfusion.load ins(%arg0 : tensor<4x8xf32>) outs(%arg0 : tensor<4x8xf32>) -> tensor<4x8xf32>
    hfusion.store {atomic_kind = #hfusion.atomic_kind<add>} ins(%arg7 : memref<4x8xf32>) outs(%arg7 : memref<4x8xf32>)
    hfusion.atomic_rmw ins(%arg7 : memref<4x8xf32>) outs(%arg7 : memref<4x8xf32>) atomic_kind = <add>
    hfusion.atomic_xchg ins(%arg7 : memref<4x8xf32>) outs(%arg7 : memref<4x8xf32>)
    hfusion.atomic_cas ins(%arg7, %arg7 : memref<4x8xf32>, memref<4x8xf32>) outs(%arg7 : memref<4x8xf32>)
    %13 = hfusion.cumsum %arg0 : tensor<4x8xf32> cum_dims = [0] reverse = true -> tensor<4x8xf32>
    %14 = hfusion.cumprod %arg0 : tensor<4x8xf32> cum_dims = [0] reverse = false -> tensor<4x8xf32>
    %15 = hfusion.sort ins(%arg0 : tensor<4x8xf32>) descending = false sort_axis = 1 -> tensor<4x8xf32>
    %16 = hfusion.flip %arg0 : tensor<4x8xf32> flip_axis = 1 -> tensor<4x8xf32>
    %17 = hfusion.interleave %arg0, %arg0 : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x16xf32>
    %18 = hfusion.deinterleave %arg0 channel<0> : tensor<4x8xf32> -> tensor<4x4xf32>
    %19 = hfusion.isfinite %arg0 : tensor<4x8xf32> -> tensor<4x8xi1>
    %low, %high = hfusion.mulext %arg1, %arg1 : tensor<4x8xi32>
    %low_0, %high_1 = hfusion.mulextui %arg1, %arg1 : tensor<4x8xi32>
    hfusion.print "x" {hex = false} %arg0 : tensor<4x8xf32>
    hfusion.assert "x" %arg9 : i1
    hfusion.barrier
    %20 = hfusion.histogram %arg6, 4 : tensor<4xi32> -> tensor<4xi32>
    return
  }
}
