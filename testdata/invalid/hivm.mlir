// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %u: memref<8x16xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{cannot move ub to gm}}
  hivm.hir.load ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%g : memref<8x16xf32, #hivm.address_space<gm>>)
  return
}

// -----

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %h: memref<8x16xf16, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs one element type, but has f32 and f16}}
  hivm.hir.load ins(%g : memref<8x16xf32, #hivm.address_space<gm>>) outs(%h : memref<8x16xf16, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %wide: memref<8x32xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{to have one shape}}
  hivm.hir.load ins(%g : memref<8x16xf32, #hivm.address_space<gm>>) outs(%wide : memref<8x32xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %wide: memref<8x32xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs a 'pad_value'}}
  hivm.hir.load ins(%g : memref<8x16xf32, #hivm.address_space<gm>>) outs(%wide : memref<8x32xf32, #hivm.address_space<ub>>) pad_mode = <PadValue>
  return
}

// -----

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %col: memref<8x1xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{can only lengthen the last axis}}
  hivm.hir.load ins(%g : memref<8x16xf32, #hivm.address_space<gm>>) outs(%col : memref<8x1xf32, #hivm.address_space<ub>>) pad_mode = <PadNull>
  return
}

// -----

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %u: memref<8x16xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{only ub to gm}}
  hivm.hir.store ins(%g : memref<8x16xf32, #hivm.address_space<gm>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs 2 inputs, but has 1}}
  hivm.hir.vadd ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %f: f32) {
  // expected-error @+1 {{needs input #0 to be a tensor or memref}}
  hivm.hir.vadd ins(%f, %u : f32, memref<8x16xf32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%t: tensor<8x16xf32>) {
  // expected-error @+1 {{needs 1 result, but has 0}}
  hivm.hir.vadd ins(%t, %t : tensor<8x16xf32>, tensor<8x16xf32>) outs(%t : tensor<8x16xf32>)
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %col: memref<8x1xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs the size 16 along axis 1, not 1}}
  hivm.hir.vadd ins(%u, %col : memref<8x16xf32, #hivm.address_space<ub>>, memref<8x1xf32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>) broadcast = [0]
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %flip: memref<16x8xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{cannot transpose its last axis}}
  hivm.hir.vabs ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%flip : memref<16x8xf32, #hivm.address_space<ub>>) transpose = [1, 0]
  return
}

// -----

func.func @f(%n: memref<8x16xi32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{cannot take i32, only f16, f32}}
  hivm.hir.vexp ins(%n : memref<8x16xi32, #hivm.address_space<ub>>) outs(%n : memref<8x16xi32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%n: memref<8x16xi32, #hivm.address_space<ub>>, %s: memref<8x16xi16, #hivm.address_space<ub>>) {
  // expected-error @+1 {{cannot convert i32 to i16 by floor}}
  hivm.hir.vcast ins(%n : memref<8x16xi32, #hivm.address_space<ub>>) outs(%s : memref<8x16xi16, #hivm.address_space<ub>>) round_mode = <floor>
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %wide: memref<8x32xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs axis 1 of}}
  hivm.hir.vbrc ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%wide : memref<8x32xf32, #hivm.address_space<ub>>) broadcast_dims = [1]
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %col: memref<8x1xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{does not fit the rank 2}}
  hivm.hir.vreduce <sum> ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%col : memref<8x1xf32, #hivm.address_space<ub>>) reduce_dims = [2]
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %col: memref<8x1xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs 2 outputs}}
  hivm.hir.vreduce <max_with_index_left> ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%col : memref<8x1xf32, #hivm.address_space<ub>>) reduce_dims = [1]
  return
}

// -----

func.func @f(%cube: memref<2x2x8xf32>) {
  // expected-error @+1 {{swaps just two axes}}
  hivm.hir.vtranspose ins(%cube : memref<2x2x8xf32>) outs(%cube : memref<2x2x8xf32>) permutation = [1, 2, 0]
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{sorts only along the last axis}}
  hivm.hir.vsort ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>) descending = false sort_axis = 0
  return
}

// -----

func.func @f(%l1: memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, %acc: memref<1x1x16x16xf32, #hivm.address_space<cc>>, %c: i1, %i: index, %l: i64) {
  // expected-error @+1 {{needs 7 'sync_related_args'}}
  hivm.hir.mmadL1 ins(%l1, %l1, %c, %i, %i, %i : memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, memref<1x1x16x16xf16, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%acc : memref<1x1x16x16xf32, #hivm.address_space<cc>>) sync_related_args(%l : i64)
  return
}

// -----

func.func @f(%m: memref<16x16xf16, #hivm.address_space<gm>>, %row: memref<16xf16, #hivm.address_space<gm>>) {
  // expected-error @+1 {{needs a 'descale' of length 1}}
  hivm.hir.matmul ins(%m, %m : memref<16x16xf16, #hivm.address_space<gm>>, memref<16x16xf16, #hivm.address_space<gm>>) outs(%m : memref<16x16xf16, #hivm.address_space<gm>>) descale = %row : memref<16xf16, #hivm.address_space<gm>> descale_mode = <DescalePerTensor>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs 'tcube_pipe' in mode ALL_CUBE}}
  hivm.hir.sync_block[<ALL_CUBE>, 1]
  return
}

// -----

func.func @f(%l: i64) {
  // expected-error @+1 {{needs 1 size for memref<?xf32>}}
  %0 = hivm.hir.pointer_cast(%l) : memref<?xf32>
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs 'hivm.pipe'}}
  hivm.hir.custom {hivm.tcore_type = #hivm.tcore_type<VECTOR>, symbol = "impl"} "mine" ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs 'hivm.pipe_out'}}
  hivm.hir.custom_macro {hivm.tcore_type = #hivm.tcore_type<VECTOR>, symbol = "impl", hivm.pipe_in = #hivm.pipe<PIPE_V>} "mine" ins(%u : memref<8x16xf32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%n: memref<8x16xi32, #hivm.address_space<ub>>, %l: i64) {
  // expected-error @+1 {{__builtin_histogram}}
  hivm.hir.custom "__builtin_histgram" ins(%n, %l : memref<8x16xi32, #hivm.address_space<ub>>, i64) outs(%n : memref<8x16xi32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%g: memref<8x16xf32, #hivm.address_space<gm>>, %u: memref<8x16xf32, #hivm.address_space<ub>>, %n: memref<8x16xi32, #hivm.address_space<ub>>) {
  // expected-error @+1 {{needs the operands of "__builtin_gather_load"}}
  hivm.hir.custom "__builtin_gather_load" ins(%g, %n : memref<8x16xf32, #hivm.address_space<gm>>, memref<8x16xi32, #hivm.address_space<ub>>) outs(%u : memref<8x16xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @f(%l: i64, %k: memref<1xi64>) {
  // expected-error @+1 {{has hivm.pipe = PIPE_M}}
  hivm.hir.custom {hivm.pipe = #hivm.pipe<PIPE_M>} "__builtin_histogram" ins(%k, %l : memref<1xi64>, i64) outs(%k : memref<1xi64>)
  return
}

// -----

func.func @f(%u: memref<8x16xf32, #hivm.address_space<ub>>, %l: i64) {
  // expected-error @+1 {{has 0 event slots}}
  hivm.hir.custom_macro {hivm.tcore_type = #hivm.tcore_type<VECTOR>, symbol = "impl", hivm.pipe_in = #hivm.pipe<PIPE_V>, hivm.pipe_out = #hivm.pipe<PIPE_V>} "mine" outs(%u : memref<8x16xf32, #hivm.address_space<ub>>) sync_related_args(%l : i64)
  return
}
