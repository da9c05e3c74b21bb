module {
  func.func @f(%arg0: tensor<4xf32>) {
    %0 = mathExt.ilogb %arg0 : tensor<4xf32>
    %1 = mathExt.ldexp %0, %arg0 : tensor<4xf32>
    %2 = mathExt.lgamma %1 : tensor<4xf32>
    return
  }
}
