// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

util.func @f(%t: tensor<?xf32>) {
  // expected-error @+1 {{needs 1 size for its operand, but has 0}}
  %0 = flow.tensor.clone %t : tensor<?xf32>
  util.return
}

// -----

util.func @f(%t: tensor<?xf32>, %n: index) {
  // expected-error @+1 {{needs 1 size in braces after tensor<?xf32>, but has 0}}
  %0 = flow.dispatch @a::@b(%t) : (tensor<?xf32>) -> tensor<4xf32>
  util.return
}

// -----

util.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{cannot change the width of elements, as from f32 to f16}}
  %0 = flow.tensor.reshape %t : tensor<4xf32> -> tensor<8xf16>
  util.return
}

// -----

util.func @f(%t: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs tensor<4xf32> and tensor<2xi32> to have one element type}}
  %0 = flow.tensor.slice %t[%n for %n] : tensor<4xf32> -> tensor<2xi32>
  util.return
}

// -----

util.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{cannot change the rank or elements, as from tensor<4xf32> to tensor<2x2xf32>}}
  %0 = flow.tensor.encode %t : tensor<4xf32> -> tensor<2x2xf32>
  util.return
}

// -----

util.func @f(%t: tensor<4xf32>) {
  %0 = flow.dispatch.region -> (tensor<2xf32>) {
    // expected-error @+1 {{operand #0 must be tensor<2xf32>, but is tensor<4xf32>}}
    flow.return %t : tensor<4xf32>
  }
  util.return
}

// -----

flow.executable @e {
  flow.executable.export @x workgroups(%n: index) -> (index, index, index) {
    flow.return %n, %n, %n : index, index, index
  }
}
util.func @f(%n: index) {
  // expected-error @+1 {{needs 1 workload value, but has 2}}
  flow.dispatch @e::@x[%n, %n]() : () -> ()
  util.return
}

// -----

flow.func private @g(%a: i32)
util.func @f(%n: index) {
  // expected-error @+1 {{argument #0 must be i32, but is index}}
  flow.call @g(%n) : (index) -> ()
  util.return
}
