// inputs: 5 4
// y[i] = seed[i] + the first min(i, m) tiles of x: the inner loop may not run.
func.func @nested_zero_trip(
    %x: memref<4096xf32, #hivm.address_space<gm>>,
    %seed: memref<5120xf32, #hivm.address_space<gm>>,
    %y: memref<5120xf32, #hivm.address_space<gm>>,
    %n: index,
    %m: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c4096_i64 = arith.constant 4096 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %acc = hivm.hir.pointer_cast(%c0_i64) : memref<1024xf32, #hivm.address_space<ub>>
  %u = hivm.hir.pointer_cast(%c4096_i64) : memref<1024xf32, #hivm.address_space<ub>>
  scf.for %i1 = %c0 to %n step %c1 {
    %v2 = arith.muli %i1, %c1024 : index
    %view3 = memref.subview %seed[%v2] [1024] [1] : memref<5120xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view3 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%acc : memref<1024xf32, #hivm.address_space<ub>>)
    %v4 = arith.minsi %i1, %m : index
    scf.for %i5 = %c0 to %v4 step %c1 {
      %v6 = arith.muli %i5, %c1024 : index
      %view7 = memref.subview %x[%v6] [1024] [1] : memref<4096xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      hivm.hir.load ins(%view7 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%u : memref<1024xf32, #hivm.address_space<ub>>)
      hivm.hir.vadd ins(%acc, %u : memref<1024xf32, #hivm.address_space<ub>>, memref<1024xf32, #hivm.address_space<ub>>) outs(%acc : memref<1024xf32, #hivm.address_space<ub>>)
    }
    %v8 = arith.muli %i1, %c1024 : index
    %view9 = memref.subview %y[%v8] [1024] [1] : memref<5120xf32, #hivm.address_space<gm>> to memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%acc : memref<1024xf32, #hivm.address_space<ub>>) outs(%view9 : memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
