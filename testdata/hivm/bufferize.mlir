// RUN: pyrepro-opt --hivm-bufferize --split-input-file --verify-diagnostics %s | FileCheck %s
// RUN: pyrepro-opt --refine-usage --split-input-file --verify-diagnostics %s | FileCheck %s

!t = tensor<8xf32>

// The vector unit works in UB, so the data is loaded and stored.
// CHECK-LABEL: @arguments_and_results_are_global
// CHECK-SAME: (%[[X:.+]]: memref<8xf32, #hivm.address_space<gm>>) -> memref<8xf32, #hivm.address_space<gm>>
// CHECK: load ins(%[[X]] : {{.*}}) outs(%[[IN:.+]] : memref<8xf32, #hivm.address_space<ub>>)
// CHECK-NEXT: vadd ins(%[[IN]], %[[IN]] : {{.*}}) outs(%[[SUM:.+]] :
// CHECK-NEXT: vabs ins(%[[SUM]] : {{.*}}) outs(%[[SUM]] :
// CHECK: store ins(%[[SUM]] : {{.*}}) outs(%[[OUT:.+]] :
// CHECK-NEXT: return %[[OUT]]
func.func @arguments_and_results_are_global(%x: !t) -> !t {
  %sum = hivm.hir.vadd ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  %e = tensor.empty() : !t
  %r = hivm.hir.vabs ins(%sum : !t) outs(%e : !t) -> !t
  return %r : !t
}

// The caller still needs its input.
// CHECK-LABEL: @only_an_output_argument_is_written
// CHECK-SAME: %[[OUT:[a-z0-9]+]]: {{[^%]*}}output
// CHECK: store {{.*}} outs(%[[OUT]] :
// CHECK-NEXT: %[[NEW:.+]] = memref.alloc() : memref<8xf32, #hivm.address_space<gm>>
// CHECK-NEXT: store {{.*}} outs(%[[NEW]] :
// CHECK-NEXT: return %[[OUT]], %[[NEW]]
func.func @only_an_output_argument_is_written(
    %x: !t, %y: !t {hacc.arg_type = #hacc.arg_type<output>}) -> (!t, !t) {
  %ones = arith.constant dense<1.0> : !t
  %a = hivm.hir.store ins(%ones : !t) outs(%y : !t) -> !t
  %b = hivm.hir.store ins(%ones : !t) outs(%x : !t) -> !t
  return %a, %b : !t, !t
}

// A tensor is a value, and must not see the second load.
// CHECK-LABEL: @a_tensor_keeps_what_its_memref_held
// CHECK: load {{.*}} outs(%[[U:.+]] :
// CHECK: copy ins(%[[U]] : {{.*}}) outs(%[[OLD:.+]] :
// CHECK-NEXT: load {{.*}} outs(%[[U]] :
// CHECK-NEXT: store ins(%[[OLD]] :
func.func @a_tensor_keeps_what_its_memref_held(%x: memref<8xf32>, %y: memref<8xf32>) {
  %u = memref.alloc() : memref<8xf32>
  hivm.hir.load ins(%x : memref<8xf32>) outs(%u : memref<8xf32>)
  %old = bufferization.to_tensor %u restrict writable : memref<8xf32>
  hivm.hir.load ins(%y : memref<8xf32>) outs(%u : memref<8xf32>)
  bufferization.materialize_in_destination %old in writable %y : (!t, memref<8xf32>) -> ()
  return
}

// That saves a buffer and a copy in each iteration.
// CHECK-LABEL: @tiles_are_written_where_they_are_inserted
// CHECK-NOT: iter_args
// CHECK-NOT: hivm.hir.copy
// CHECK: %[[ROW:.+]] = memref.subview {{.*}} to memref<8xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>
// CHECK-NEXT: vbrc {{.*}} outs(%[[ROW]] :
// CHECK-NOT: hivm.hir.copy
func.func @tiles_are_written_where_they_are_inserted(%n: index, %v: f32) -> tensor<4x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = tensor.empty() : tensor<4x8xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%rows = %all) -> tensor<4x8xf32> {
    %e = tensor.empty() : !t
    %row = hivm.hir.vbrc ins(%v : f32) outs(%e : !t) -> !t
    %next = tensor.insert_slice %row into %rows[%i, 0] [1, 8] [1, 1] : !t into tensor<4x8xf32>
    scf.yield %next : tensor<4x8xf32>
  }
  return %r : tensor<4x8xf32>
}

// Whole rows are one run of bytes, and columns are not.
// CHECK-LABEL: @only_contiguous_axes_merge_in_place
// CHECK: %[[ROWS:.+]] = memref.subview %arg0[1, 0]
// CHECK-NEXT: memref.collapse_shape %[[ROWS]]
// CHECK: %[[COLUMNS:.+]] = memref.subview %arg0[0, 1]
// CHECK: load ins(%[[COLUMNS]] : {{.*}}) outs(%[[DENSE:.+]] :
// CHECK-NEXT: memref.collapse_shape %[[DENSE]]
func.func @only_contiguous_axes_merge_in_place(%x: tensor<4x4xf32>) -> !t {
  %rows = tensor.extract_slice %x[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  %a = tensor.collapse_shape %rows [[0, 1]] : tensor<2x4xf32> into !t
  %columns = tensor.extract_slice %x[0, 1] [4, 2] [1, 1] : tensor<4x4xf32> to tensor<4x2xf32>
  %b = tensor.collapse_shape %columns [[0, 1]] : tensor<4x2xf32> into !t
  %r = hivm.hir.vadd ins(%a, %b : !t, !t) outs(%a : !t) -> !t
  return %r : !t
}

// The pass goes by an op's declaration, not by its dialect.
// CHECK-LABEL: @any_op_in_destination_style
// CHECK: linalg.fill {{.*}} outs(%[[U:.+]] : memref<?xf32, #hivm.address_space<ub>>)
// CHECK-NEXT: vabs ins(%[[U]] : {{.*}}) outs(%[[U]] :
func.func @any_op_in_destination_style(%n: index, %v: f32) -> tensor<?xf32> {
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%v : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %r = hivm.hir.vabs ins(%f : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

!a = tensor<16x16xf16>
!c = tensor<16x16xf32>

// A matmul reads L1 and writes L0C.
// CHECK-LABEL: @the_cube_has_its_own_memories
// CHECK: load {{.*}} outs({{.*}}<cbuf>>)
// CHECK: mmadL1 {{.*}} outs({{.*}}<cc>>)
// CHECK: fixpipe {{.*}} outs({{.*}}<gm>>)
func.func @the_cube_has_its_own_memories(%a: !a, %first: i1, %n: index) -> !c {
  %e = tensor.empty() : !c
  %p = hivm.hir.mmadL1 ins(%a, %a, %first, %n, %n, %n : !a, !a, i1, index, index, index) outs(%e : !c) -> !c
  %r = hivm.hir.fixpipe ins(%p : !c) outs(%e : !c) -> !c
  return %r : !c
}

// -----

// A callee's argument is in the space that its callers use.
// CHECK-LABEL: func.func private @callee
// CHECK-SAME: memref<8xf32, #hivm.address_space<ub>>
func.func private @callee(%u: memref<8xf32>) {
  hivm.hir.vabs ins(%u : memref<8xf32>) outs(%u : memref<8xf32>)
  return
}
// CHECK: @elsewhere(memref<8xf32, #hivm.address_space<gm>>)
func.func private @elsewhere(memref<8xf32>)
func.func @spaces_cross_calls(%x: memref<8xf32>) attributes {hacc.entry} {
  %u = memref.alloc() : memref<8xf32>
  hivm.hir.load ins(%x : memref<8xf32>) outs(%u : memref<8xf32>)
  call @callee(%u) : (memref<8xf32>) -> ()
  call @elsewhere(%x) : (memref<8xf32>) -> ()
  return
}

// -----

!a = tensor<16x16xf16>
!c = tensor<16x16xf32>

func.func @no_transfer_between_the_cores(%a: !a, %first: i1, %n: index) -> !c {
  %e = tensor.empty() : !c
  // expected-note @+1 {{this needs it in cc}}
  %p = hivm.hir.mmadL1 ins(%a, %a, %first, %n, %n, %n : !a, !a, i1, index, index, index) outs(%e : !c) -> !c
  // expected-error @+1 {{needs in ub what another op needs in cc}}
  %r = hivm.hir.vabs ins(%p : !c) outs(%e : !c) -> !c
  return %r : !c
}

// -----

!t = tensor<8xf32>

func.func @no_destination(%x: !t) -> !t {
  // expected-error @+1 {{has tensors that cannot be given buffers}}
  %sum = arith.addf %x, %x : !t
  %r = hivm.hir.vabs ins(%sum : !t) outs(%sum : !t) -> !t
  return %r : !t
}
