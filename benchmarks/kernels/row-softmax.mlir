// inputs: 6
// Softmax of each row, 8 rows at a time.
func.func @row_softmax(
    %x: memref<48x256xf32, #hivm.address_space<gm>>,
    %y: memref<48x256xf32, #hivm.address_space<gm>>,
    %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c8192_i64 = arith.constant 8192 : i64
  %c16384_i64 = arith.constant 16384 : i64
  %c24576_i64 = arith.constant 24576 : i64
  %c24608_i64 = arith.constant 24608 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %u = hivm.hir.pointer_cast(%c0_i64) : memref<8x256xf32, #hivm.address_space<ub>>
  %e = hivm.hir.pointer_cast(%c8192_i64) : memref<8x256xf32, #hivm.address_space<ub>>
  %r = hivm.hir.pointer_cast(%c16384_i64) : memref<8x256xf32, #hivm.address_space<ub>>
  %peak = hivm.hir.pointer_cast(%c24576_i64) : memref<8x1xf32, #hivm.address_space<ub>>
  %total = hivm.hir.pointer_cast(%c24608_i64) : memref<8x1xf32, #hivm.address_space<ub>>
  scf.for %i1 = %c0 to %n step %c1 {
    %v2 = arith.muli %i1, %c8 : index
    %view3 = memref.subview %x[%v2, 0] [8, 256] [1, 1] : memref<48x256xf32, #hivm.address_space<gm>> to memref<8x256xf32, strided<[256, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view3 : memref<8x256xf32, strided<[256, 1], offset: ?>, #hivm.address_space<gm>>) outs(%u : memref<8x256xf32, #hivm.address_space<ub>>)
    hivm.hir.vreduce <max> ins(%u : memref<8x256xf32, #hivm.address_space<ub>>) outs(%peak : memref<8x1xf32, #hivm.address_space<ub>>) reduce_dims = [1]
    hivm.hir.vsub ins(%u, %peak : memref<8x256xf32, #hivm.address_space<ub>>, memref<8x1xf32, #hivm.address_space<ub>>) outs(%e : memref<8x256xf32, #hivm.address_space<ub>>) broadcast = [1]
    hivm.hir.vexp ins(%e : memref<8x256xf32, #hivm.address_space<ub>>) outs(%e : memref<8x256xf32, #hivm.address_space<ub>>)
    hivm.hir.vreduce <sum> ins(%e : memref<8x256xf32, #hivm.address_space<ub>>) outs(%total : memref<8x1xf32, #hivm.address_space<ub>>) reduce_dims = [1]
    hivm.hir.vdiv ins(%e, %total : memref<8x256xf32, #hivm.address_space<ub>>, memref<8x1xf32, #hivm.address_space<ub>>) outs(%r : memref<8x256xf32, #hivm.address_space<ub>>) broadcast = [1]
    %v4 = arith.muli %i1, %c8 : index
    %view5 = memref.subview %y[%v4, 0] [8, 256] [1, 1] : memref<48x256xf32, #hivm.address_space<gm>> to memref<8x256xf32, strided<[256, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%r : memref<8x256xf32, #hivm.address_space<ub>>) outs(%view5 : memref<8x256xf32, strided<[256, 1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
