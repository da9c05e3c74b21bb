// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f() {
  // expected-error @+1 {{two numbers of type f32}}
  %0 = complex.constant [1.0, 2.0] : complex<f32>
  return
}

// -----

func.func @f(%z: complex<f32>) {
  // expected-error @+1 {{another width}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{just one}}
  %0 = complex.bitcast %f : f32 to i32
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{complex number}}
  %0 = complex.add %f, %f : f32
  return
}
