module {
  util.func public @expectations(%arg0: !hal.device, %arg1: i32, %arg2: tensor<2xi32>, %arg3: tensor<2xf32>, %arg4: !hal.buffer_view) {
    check.expect_true(%arg1) {x} : i32
    check.expect_false(%arg1) : i32
    check.expect_all_true<%arg0>(%arg4) : !hal.buffer_view
    check.expect_eq(%arg2, %arg2) {x} : tensor<2xi32>
    check.expect_eq_const<%arg0>(%arg2, dense<1> : tensor<2xi32>) : tensor<2xi32>
    check.expect_almost_eq(%arg3, %arg3) : tensor<2xf32>
    check.expect_almost_eq(%arg3, %arg3, atol 5.000000e-01) : tensor<2xf32>
    check.expect_almost_eq_const(%arg3, dense<1.000000e+00> : tensor<2xf32>, atol 2.500000e-01, rtol 5.000000e-01) : tensor<2xf32>
    util.return
  }
}

