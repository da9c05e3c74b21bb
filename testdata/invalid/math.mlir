// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%i: i32) {
  // expected-error @+1 {{a float}}
  %0 = math.exp %i : i32
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{signless integer}}
  %0 = math.ctpop %f : f32
  return
}

// -----

func.func @f(%i: i32, %t: tensor<4xf32>) {
  // expected-error @+1 {{same shape}}
  %0 = math.fpowi %t, %i : tensor<4xf32>, i32
  return
}
