// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f() {
  // expected-error @+1 {{needs 1 size for memref<?xf32>, but has 0}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs 'alignment' to be a power of two of type i64, but it is 3 : i64}}
  %0 = memref.alloc() alignment = 3 : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs 1 symbol for its layout, but has 0}}
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{gives the layout strided<[8, 1], offset: 8>, which does not fit memref<2x8xf32>}}
  %0 = memref.subview %m[1, 0] [2, 8] [1, 1] : memref<4x8xf32> to memref<2x8xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{gives the layout strided<[8, 1]>, which does not fit memref<4xf32>}}
  %0 = memref.subview %m[0, 0] [4, 1] [1, 1] : memref<4x8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{needs memref<4x8xf32> and memref<2x8xf32, 1> to be in the same memory space}}
  %0 = memref.subview %m[0, 0] [2, 8] [1, 1] : memref<4x8xf32> to memref<2x8xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>, %i: index) {
  // expected-error @+1 {{needs a memref of i8 and of rank 1, not memref<4x8xf32>}}
  %0 = memref.view %m[%i][] : memref<4x8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{has the offset [1], unlike memref<2xf32>}}
  %0 = memref.reinterpret_cast %m to offset: [1], sizes: [2], strides: [1] : memref<4x8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{cannot cast memref<4x8xf32> to memref<4x8xf32, strided<[9, 1]>>, whose layout differs}}
  %0 = memref.cast %m : memref<4x8xf32> to memref<4x8xf32, strided<[9, 1]>>
  return
}

// -----

func.func @f(%m: memref<4x8xf32, strided<[9, 1]>>) {
  // expected-error @+1 {{cannot merge the axes [0, 1], which are not contiguous}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32, strided<[9, 1]>> into memref<32xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{does not turn memref<4x8xf32> into memref<8x4xf32>}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>) {
  // expected-error @+1 {{needs memref<4x8xf32> and memref<?x8xf32, 1> to differ in their memory space only}}
  %0 = memref.memory_space_cast %m : memref<4x8xf32> to memref<?x8xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>, %i: index) {
  // expected-error @+1 {{needs one index for each axis of memref<4x8xf32>, but has 1}}
  %0 = memref.load %m[%i] : memref<4x8xf32>
  return
}

// -----

func.func @f(%m: memref<4x8xf32>, %n: memref<4xf32>) {
  // expected-error @+1 {{needs memref<4x8xf32> and memref<4xf32> to have the same shape}}
  memref.copy %m, %n : memref<4x8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %f: f32) {
  // expected-error @+1 {{needs an integer for 'addi', not f32}}
  %0 = memref.atomic_rmw addi %f, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f() {
  // expected-note @+2 {{if this is a part of a progr}}
  // expected-error @+1 {{names @nothing, which is not defined}}
  %0 = memref.get_global @nothing : memref<f32>
  return
}

// -----

func.func @f(%m: memref<f32>, %i: index) {
  // expected-error @+1 {{needs both a stride and the length of a run, or neither}}
  memref.dma_start %m[], %m[], %i, %m[], %i : memref<f32>, memref<f32>, memref<f32>
  return
}
