// inputs: 6 1
// Tiles of parity `odd` get a bias added; the others are exponentiated.
func.func @branch_in_loop(
    %x: memref<6144xf32, #hivm.address_space<gm>>,
    %bias: memref<1024xf32, #hivm.address_space<gm>>,
    %y: memref<6144xf32, #hivm.address_space<gm>>,
    %n: index,
    %odd: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c4096_i64 = arith.constant 4096 : i64
  %c8192_i64 = arith.constant 8192 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %c2 = arith.constant 2 : index
  %u = hivm.hir.pointer_cast(%c0_i64) : memref<1024xf32, #hivm.address_space<ub>>
  %w = hivm.hir.pointer_cast(%c4096_i64) : memref<1024xf32, #hivm.address_space<ub>>
  %r = hivm.hir.pointer_cast(%c8192_i64) : memref<1024xf32, #hivm.address_space<ub>>
  scf.for %i1 = %c0 to %n step %c1 {
    %v2 = arith.muli %i1, %c1024 : index
    %view3 = memref.subview %x[%v2] [1024] [1] : memref<6144xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view3 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%u : memref<1024xf32, #hivm.address_space<ub>>)
    %v4 = arith.remui %i1, %c2 : index
    %v5 = arith.cmpi eq, %v4, %odd : index
    scf.if %v5 {
      hivm.hir.load ins(%bias : memref<1024xf32, #hivm.address_space<gm>>) outs(%w : memref<1024xf32, #hivm.address_space<ub>>)
      hivm.hir.vadd ins(%u, %w : memref<1024xf32, #hivm.address_space<ub>>, memref<1024xf32, #hivm.address_space<ub>>) outs(%r : memref<1024xf32, #hivm.address_space<ub>>)
    } else {
      hivm.hir.vexp ins(%u : memref<1024xf32, #hivm.address_space<ub>>) outs(%r : memref<1024xf32, #hivm.address_space<ub>>)
    }
    %v6 = arith.muli %i1, %c1024 : index
    %view7 = memref.subview %y[%v6] [1024] [1] : memref<6144xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%r : memref<1024xf32, #hivm.address_space<ub>>) outs(%view7 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
