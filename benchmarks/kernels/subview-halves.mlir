// inputs:
// Two disjoint halves of one buffer, then a window over both.
func.func @subview_halves(
    %x: memref<8192xf32, #hivm.address_space<gm>>,
    %y: memref<8192xf32, #hivm.address_space<gm>>,
    %z: memref<4096xf32, #hivm.address_space<gm>>)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c32768_i64 = arith.constant 32768 : i64
  %cst8 = arith.constant 3.000000000e+00 : f32
  %u = hivm.hir.pointer_cast(%c0_i64) : memref<8192xf32, #hivm.address_space<ub>>
  %w = hivm.hir.pointer_cast(%c32768_i64) : memref<4096xf32, #hivm.address_space<ub>>
  %view1 = memref.subview %u[0] [4096] [1] : memref<8192xf32, #hivm.address_space<ub>> to memref<4096xf32, strided<[1]>, #hivm.address_space<ub>>
  %view2 = memref.subview %u[4096] [4096] [1] : memref<8192xf32, #hivm.address_space<ub>> to memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<ub>>
  %view3 = memref.subview %x[0] [4096] [1] : memref<8192xf32, #hivm.address_space<gm>> to memref<4096xf32, strided<[1]>, #hivm.address_space<gm>>
  hivm.hir.load ins(%view3 : memref<4096xf32, strided<[1]>, #hivm.address_space<gm>>) outs(%view1 : memref<4096xf32, strided<[1]>, #hivm.address_space<ub>>)
  hivm.hir.vexp ins(%view1 : memref<4096xf32, strided<[1]>, #hivm.address_space<ub>>) outs(%view1 : memref<4096xf32, strided<[1]>, #hivm.address_space<ub>>)
  %view4 = memref.subview %y[0] [4096] [1] : memref<8192xf32, #hivm.address_space<gm>> to memref<4096xf32, strided<[1]>, #hivm.address_space<gm>>
  hivm.hir.store ins(%view1 : memref<4096xf32, strided<[1]>, #hivm.address_space<ub>>) outs(%view4 : memref<4096xf32, strided<[1]>, #hivm.address_space<gm>>)
  %view5 = memref.subview %x[4096] [4096] [1] : memref<8192xf32, #hivm.address_space<gm>> to memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<gm>>
  hivm.hir.load ins(%view5 : memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<gm>>) outs(%view2 : memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<ub>>)
  hivm.hir.vabs ins(%view2 : memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<ub>>) outs(%view2 : memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<ub>>)
  %view6 = memref.subview %y[4096] [4096] [1] : memref<8192xf32, #hivm.address_space<gm>> to memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<gm>>
  hivm.hir.store ins(%view2 : memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<ub>>) outs(%view6 : memref<4096xf32, strided<[1], offset: 4096>, #hivm.address_space<gm>>)
  %view7 = memref.subview %u[2048] [4096] [1] : memref<8192xf32, #hivm.address_space<ub>> to memref<4096xf32, strided<[1], offset: 2048>, #hivm.address_space<ub>>
  hivm.hir.vmul ins(%view7, %cst8 : memref<4096xf32, strided<[1], offset: 2048>, #hivm.address_space<ub>>, f32) outs(%w : memref<4096xf32, #hivm.address_space<ub>>)
  hivm.hir.store ins(%w : memref<4096xf32, #hivm.address_space<ub>>) outs(%z : memref<4096xf32, #hivm.address_space<gm>>)
  return
}
