// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%i: index) {
  // expected-error @+1 {{needs 0 dimensions and 1 symbol, but has 1 and 0}}
  %0 = affine.apply affine_map<()[s0] -> (s0)>(%i)
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{needs a map with one result, not 2}}
  %0 = affine.apply affine_map<(d0) -> (d0, 1)>(%i)
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{needs 2 operands for affine_map<(d0, d1) -> (d0, d1)>, but has 1}}
  %0 = affine.min affine_map<(d0, d1) -> (d0, d1)>(%i)
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{needs a basis of positive numbers}}
  %0:2 = affine.delinearize_index %i into (0, 4) : index, index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{needs 2 or 3 indices for its basis, and at least 1}}
  %0 = affine.linearize_index [%i] by (2, 4) : index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{needs 'min' before a bound with several results}}
  affine.for %j = 0 to affine_map<(d0) -> (d0, 4)>(%i) {
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a positive step, not -1}}
  affine.for %j = 0 to 4 step -1 {
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{a product of two dimensions is not affine}}
  %0 = affine.load %m[%i * %i] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index) {
  // expected-error @+1 {{needs one index for each axis of memref<4xf32>, but has 2}}
  %0 = affine.load %m[%i, 0] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-note @+1 {{it is this one}}
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{uses a value as a symbol that is not one}}
    %0 = affine.load %m[symbol(%i)] : memref<4xf32>
  }
  return
}

// -----

func.func @f(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    // expected-note @+1 {{it is this one}}
    %0 = affine.load %m[%i] : memref<4xindex>
    // expected-error @+1 {{uses a value as a dimension that is not one}}
    %1 = affine.load %m[%0] : memref<4xindex>
  }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{has results, so it needs an 'else'}}
  %0 = affine.if affine_set<(d0) : (d0 == 0)>(%i) -> index {
    affine.yield %i : index
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a lower bound, an upper bound and a step for each index}}
  affine.parallel (%i, %j) = (0) to (4, 4) {
  }
  return
}
