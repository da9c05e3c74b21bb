// inputs: 8
// c = a + b in n tiles, with 1 copy of each buffer.
func.func @tiled_add(
    %a: memref<16384xf32, #hivm.address_space<gm>>,
    %b: memref<16384xf32, #hivm.address_space<gm>>,
    %c: memref<16384xf32, #hivm.address_space<gm>>,
    %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i64 = arith.constant 0 : i64
  %c8192_i64 = arith.constant 8192 : i64
  %c16384_i64 = arith.constant 16384 : i64
  %c2048 = arith.constant 2048 : index
  scf.for %i1 = %c0 to %n step %c1 {
    %x = hivm.hir.pointer_cast(%c0_i64) : memref<2048xf32, #hivm.address_space<ub>>
    %y = hivm.hir.pointer_cast(%c8192_i64) : memref<2048xf32, #hivm.address_space<ub>>
    %z = hivm.hir.pointer_cast(%c16384_i64) : memref<2048xf32, #hivm.address_space<ub>>
    %v2 = arith.muli %i1, %c2048 : index
    %view3 = memref.subview %a[%v2] [2048] [1] : memref<16384xf32, #hivm.address_space<gm>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view3 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%x : memref<2048xf32, #hivm.address_space<ub>>)
    %v4 = arith.muli %i1, %c2048 : index
    %view5 = memref.subview %b[%v4] [2048] [1] : memref<16384xf32, #hivm.address_space<gm>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view5 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%y : memref<2048xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%x, %y : memref<2048xf32, #hivm.address_space<ub>>, memref<2048xf32, #hivm.address_space<ub>>) outs(%z : memref<2048xf32, #hivm.address_space<ub>>)
    %v6 = arith.muli %i1, %c2048 : index
    %view7 = memref.subview %c[%v6] [2048] [1] : memref<16384xf32, #hivm.address_space<gm>> to memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%z : memref<2048xf32, #hivm.address_space<ub>>) outs(%view7 : memref<2048xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
