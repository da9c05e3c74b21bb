// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

util.func @f(%t: tensor<2xi32>) {
  // expected-error @+1 {{needs 'lhs' to be a !hal.buffer_view or a tensor, each element a float, not tensor<2xi32>}}
  check.expect_almost_eq(%t, %t) : tensor<2xi32>
  util.return
}

// -----

util.func @f(%t: tensor<2xi32>) {
  // expected-error @+1 {{needs a value of type tensor<2xi32>, not tensor<3xi32>}}
  check.expect_eq_const(%t, dense<1> : tensor<3xi32>) : tensor<2xi32>
  util.return
}
