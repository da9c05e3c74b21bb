// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{'else' block}}
  %0 = scf.if %c -> i32 {
    scf.yield %i : i32
  }
  return
}

// -----

func.func @f(%i: i32, %f: f32, %c: i1) {
  // expected-error @+1 {{is handed (f32)}}
  %0 = scf.if %c -> i32 {
    scf.yield %i : i32
  } else {
    // expected-note @+1 {{here}}
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{is handed (i32)}}
  scf.if %c {
    // expected-note @+1 {{here}}
    scf.yield %i : i32
  }
  return
}

// -----

func.func @f(%i: i32, %f: f32, %x: index) {
  // expected-error @+1 {{is handed (f32)}}
  %0 = scf.for %k = %x to %x step %x iter_args(%a = %i) -> i32 {
    // expected-note @+1 {{here}}
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f(%i: i32, %x: index) {
  // expected-error @+1 {{is handed}}
  %0 = scf.for %k = %x to %x step %x iter_args(%a = %i) -> i32 {
    // expected-note @+1 {{here}}
    scf.yield
  }
  return
}

// -----

func.func @f(%i: i32, %x: index) {
  // expected-error @+1 {{carries 1 value}}
  %0 = scf.for %k = %x to %x step %x iter_args(%a = %i) -> (i32, i32) {
  }
  return
}

// -----

func.func @f(%x: index) {
  // expected-error @+1 {{counter}}
  "scf.for"(%x, %x, %x) ({
  ^bb0(%k: i32):
    scf.yield
  }) : (index, index, index) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{scf.condition}}
  scf.while : () -> () {
    // expected-note @+1 {{here}}
    scf.yield
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{is handed (i32)}}
  %0 = scf.while : () -> i32 {
    // expected-note @+1 {{here}}
    scf.condition(%c) %i : i32
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f(%i: i32, %f: f32, %c: i1) {
  // expected-error @+1 {{is handed (f32)}}
  scf.while (%a = %i) : (i32) -> () {
    scf.condition(%c)
  } do {
    // expected-note @+1 {{here}}
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f(%x: index) {
  // expected-error @+1 {{same value}}
  scf.index_switch %x
  case 1 {
    scf.yield
  }
  case 1 {
    scf.yield
  }
  default {
  }
  return
}

// -----

func.func @f(%f: f32, %x: index) {
  // expected-error @+1 {{is handed (f32)}}
  %0 = scf.index_switch %x -> i32
  default {
    // expected-note @+1 {{here}}
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{is handed (f32)}}
  %0 = scf.execute_region -> i32 {
    // expected-note @+1 {{here}}
    scf.yield %f : f32
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{at least one block}}
  scf.execute_region {
  }
  return
}

// -----

func.func @f(%x: index) {
  %0 = arith.constant 0 : index
  // expected-error @+1 {{positive}}
  scf.parallel (%k) = (%x) to (%x) step (%0) {
  }
  return
}

// -----

func.func @f(%f: f32, %x: index) {
  // expected-error @+1 {{one reduction for each result}}
  %0 = scf.parallel (%k) = (%x) to (%x) step (%x) init (%f) -> f32 {
  }
  return
}

// -----

func.func @f(%i: i32, %f: f32, %x: index) {
  %0 = scf.parallel (%k) = (%x) to (%x) step (%x) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%a: f32, %b: f32):
      // expected-error @+1 {{must be f32}}
      scf.reduce.return %i : i32
    }
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{one entry for each}}
  scf.forall (%k, %l) in (2, 2) {
  } {mapping = [#gpu.thread<x>]}
  return
}

// -----

func.func @f(%i: i32) {
  scf.forall (%k) in (2) {
    // expected-error @+1 {{update a tensor}}
    scf.forall.in_parallel {
      %0 = arith.addi %i, %i : i32
    }
  }
  return
}

// -----

func.func @f(%c: i1) {
  scf.execute_region {
    // expected-error @+1 {{scf.while}}
    scf.condition(%c)
  }
  return
}
