// inputs: 8
// y = 2|x|, double-buffered by hand: the half in use is i mod 2.
func.func @ping_pong_subview(
    %x: memref<16384xf32, #hivm.address_space<gm>>,
    %y: memref<16384xf32, #hivm.address_space<gm>>,
    %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c16384_i64 = arith.constant 16384 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c2048 = arith.constant 2048 : index
  %cst9 = arith.constant 2.000000000e+00 : f32
  %ins = hivm.hir.pointer_cast(%c0_i64) : memref<4096xf32, #hivm.address_space<ub>>
  %outs = hivm.hir.pointer_cast(%c16384_i64) : memref<4096xf32, #hivm.address_space<ub>>
  scf.for %i1 = %c0 to %n step %c1 {
    %v2 = arith.remui %i1, %c2 : index
    %v3 = arith.muli %v2, %c2048 : index
    %view4 = memref.subview %ins[%v3] [2048] [1] : memref<4096xf32, #hivm.address_space<ub>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>
    %v5 = arith.muli %v2, %c2048 : index
    %view6 = memref.subview %outs[%v5] [2048] [1] : memref<4096xf32, #hivm.address_space<ub>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>
    %v7 = arith.muli %i1, %c2048 : index
    %view8 = memref.subview %x[%v7] [2048] [1] : memref<16384xf32, #hivm.address_space<gm>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view8 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%view4 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>)
    hivm.hir.vabs ins(%view4 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>) outs(%view6 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>)
    hivm.hir.vmul ins(%view6, %cst9 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>, f32) outs(%view6 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>)
    %v10 = arith.muli %i1, %c2048 : index
    %view11 = memref.subview %y[%v10] [2048] [1] : memref<16384xf32, #hivm.address_space<gm>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%view6 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>) outs(%view11 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
