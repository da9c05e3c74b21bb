// inputs: 6
// Each tile is divided by its largest magnitude, read back as a scalar.
func.func @scalar_readback(
    %x: memref<6144xf32, #hivm.address_space<gm>>,
    %y: memref<6144xf32, #hivm.address_space<gm>>,
    %peaks: memref<6xf32, #hivm.address_space<gm>>,
    %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c4096_i64 = arith.constant 4096 : i64
  %c8192_i64 = arith.constant 8192 : i64
  %c8224_i64 = arith.constant 8224 : i64
  %cst1 = arith.constant 0.000000000e+00 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %cst6 = arith.constant 1.000000000e+00 : f32
  %u = hivm.hir.pointer_cast(%c0_i64) : memref<1024xf32, #hivm.address_space<ub>>
  %w = hivm.hir.pointer_cast(%c4096_i64) : memref<1024xf32, #hivm.address_space<ub>>
  %peak = hivm.hir.pointer_cast(%c8192_i64) : memref<1xf32, #hivm.address_space<ub>>
  %log = hivm.hir.pointer_cast(%c8224_i64) : memref<6xf32, #hivm.address_space<ub>>
  hivm.hir.vbrc ins(%cst1 : f32) outs(%log : memref<6xf32, #hivm.address_space<ub>>)
  scf.for %i2 = %c0 to %n step %c1 {
    %v3 = arith.muli %i2, %c1024 : index
    %view4 = memref.subview %x[%v3] [1024] [1] : memref<6144xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view4 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%u : memref<1024xf32, #hivm.address_space<ub>>)
    hivm.hir.vabs ins(%u : memref<1024xf32, #hivm.address_space<ub>>) outs(%w : memref<1024xf32, #hivm.address_space<ub>>)
    hivm.hir.vreduce <max> ins(%w : memref<1024xf32, #hivm.address_space<ub>>) outs(%peak : memref<1xf32, #hivm.address_space<ub>>) reduce_dims = [0]
    %v5 = memref.load %peak[%c0] : memref<1xf32, #hivm.address_space<ub>>
    memref.store %v5, %log[%i2] : memref<6xf32, #hivm.address_space<ub>>
    %v7 = arith.divf %cst6, %v5 : f32
    hivm.hir.vmul ins(%u, %v7 : memref<1024xf32, #hivm.address_space<ub>>, f32) outs(%w : memref<1024xf32, #hivm.address_space<ub>>)
    %v8 = arith.muli %i2, %c1024 : index
    %view9 = memref.subview %y[%v8] [1024] [1] : memref<6144xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%w : memref<1024xf32, #hivm.address_space<ub>>) outs(%view9 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
  }
  hivm.hir.store ins(%log : memref<6xf32, #hivm.address_space<ub>>) outs(%peaks : memref<6xf32, #hivm.address_space<gm>>)
  return
}
