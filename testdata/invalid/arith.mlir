// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%f: f32) {
  // expected-error @+1 {{signless integer}}
  %0 = arith.addi %f, %f : f32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{a float}}
  %0 = arith.addf %i, %i : i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{signless}}
  %0 = arith.constant 1 : ui8
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{value of type i32}}
  %0 = "arith.constant"() <{value = 1 : i32}> : () -> i64
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs an integer, a float}}
  %0 = arith.constant "text"
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{scalable}}
  %0 = arith.constant dense<[1, 2]> : vector<[2]xi32>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{must be greater}}
  %0 = arith.extsi %i : i32 to i32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{signless integer}}
  %0 = arith.extui %i : i32 to index
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{must be smaller}}
  %0 = arith.truncf %f : f32 to f64
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{must be the same}}
  %0 = arith.bitcast %f : f32 to i64
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{different formats}}
  %0 = arith.convertf %f : f32 to f32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{just one must be of index}}
  %0 = arith.index_cast %i : i32 to i64
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{same shape}}
  %0 = arith.fptosi %t : tensor<4xf32> to tensor<5xi32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{same shape}}
  %0 = arith.fptosi %t : tensor<4xf32> to vector<4xi32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{same shape}}
  %0 = arith.fptosi %t : tensor<4xf32> to tensor<?xi32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{same shape}}
  %0 = arith.fptosi %t : tensor<4xf32> to i32
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{predicate}}
  %0 = "arith.cmpi"(%i, %i) <{predicate = 10}> : (i32, i32) -> i1
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{tensor<4xi1>}}
  %0 = "arith.cmpf"(%t, %t) <{predicate = 1}> : (tensor<4xf32>, tensor<4xf32>) -> i1
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  %m = arith.constant dense<true> : tensor<2xi1>
  // expected-error @+1 {{as its condition}}
  %0 = arith.select %m, %t, %t : tensor<2xi1>, tensor<4xf32>
  return
}

// -----

func.func @f(%i: i32) {
  // expected-error @+1 {{to be i1}}
  %0:2 = arith.addui_extended %i, %i : i32, i32
  return
}
