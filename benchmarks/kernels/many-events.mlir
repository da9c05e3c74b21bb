// inputs: 4
// Twelve loads in flight before the first is used: more than a pipe pair has ids.
func.func @many_events(
    %x: memref<24576xf32, #hivm.address_space<gm>>,
    %y: memref<2048xf32, #hivm.address_space<gm>>,
    %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c2048_i64 = arith.constant 2048 : i64
  %c4096_i64 = arith.constant 4096 : i64
  %c6144_i64 = arith.constant 6144 : i64
  %c8192_i64 = arith.constant 8192 : i64
  %c10240_i64 = arith.constant 10240 : i64
  %c12288_i64 = arith.constant 12288 : i64
  %c14336_i64 = arith.constant 14336 : i64
  %c16384_i64 = arith.constant 16384 : i64
  %c18432_i64 = arith.constant 18432 : i64
  %c20480_i64 = arith.constant 20480 : i64
  %c22528_i64 = arith.constant 22528 : i64
  %c24576_i64 = arith.constant 24576 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6144 = arith.constant 6144 : index
  %cst16 = arith.constant 0.000000000e+00 : f32
  %c512 = arith.constant 512 : index
  %part0 = hivm.hir.pointer_cast(%c0_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part1 = hivm.hir.pointer_cast(%c2048_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part2 = hivm.hir.pointer_cast(%c4096_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part3 = hivm.hir.pointer_cast(%c6144_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part4 = hivm.hir.pointer_cast(%c8192_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part5 = hivm.hir.pointer_cast(%c10240_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part6 = hivm.hir.pointer_cast(%c12288_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part7 = hivm.hir.pointer_cast(%c14336_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part8 = hivm.hir.pointer_cast(%c16384_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part9 = hivm.hir.pointer_cast(%c18432_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part10 = hivm.hir.pointer_cast(%c20480_i64) : memref<512xf32, #hivm.address_space<ub>>
  %part11 = hivm.hir.pointer_cast(%c22528_i64) : memref<512xf32, #hivm.address_space<ub>>
  %acc = hivm.hir.pointer_cast(%c24576_i64) : memref<512xf32, #hivm.address_space<ub>>
  scf.for %i1 = %c0 to %n step %c1 {
    %v2 = arith.muli %i1, %c6144 : index
    %view3 = memref.subview %x[%v2] [6144] [1] : memref<24576xf32, #hivm.address_space<gm>> to memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    %view4 = memref.subview %view3[0] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view4 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part0 : memref<512xf32, #hivm.address_space<ub>>)
    %view5 = memref.subview %view3[512] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view5 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part1 : memref<512xf32, #hivm.address_space<ub>>)
    %view6 = memref.subview %view3[1024] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view6 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part2 : memref<512xf32, #hivm.address_space<ub>>)
    %view7 = memref.subview %view3[1536] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view7 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part3 : memref<512xf32, #hivm.address_space<ub>>)
    %view8 = memref.subview %view3[2048] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view8 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part4 : memref<512xf32, #hivm.address_space<ub>>)
    %view9 = memref.subview %view3[2560] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view9 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part5 : memref<512xf32, #hivm.address_space<ub>>)
    %view10 = memref.subview %view3[3072] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view10 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part6 : memref<512xf32, #hivm.address_space<ub>>)
    %view11 = memref.subview %view3[3584] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view11 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part7 : memref<512xf32, #hivm.address_space<ub>>)
    %view12 = memref.subview %view3[4096] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view12 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part8 : memref<512xf32, #hivm.address_space<ub>>)
    %view13 = memref.subview %view3[4608] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view13 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part9 : memref<512xf32, #hivm.address_space<ub>>)
    %view14 = memref.subview %view3[5120] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view14 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part10 : memref<512xf32, #hivm.address_space<ub>>)
    %view15 = memref.subview %view3[5632] [512] [1] : memref<6144xf32, strided<[1], offset: ?>, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.load ins(%view15 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>) outs(%part11 : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vbrc ins(%cst16 : f32) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part0 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part1 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part2 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part3 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part4 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part5 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part6 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part7 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part8 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part9 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part10 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    hivm.hir.vadd ins(%acc, %part11 : memref<512xf32, #hivm.address_space<ub>>, memref<512xf32, #hivm.address_space<ub>>) outs(%acc : memref<512xf32, #hivm.address_space<ub>>)
    %v17 = arith.muli %i1, %c512 : index
    %view18 = memref.subview %y[%v17] [512] [1] : memref<2048xf32, #hivm.address_space<gm>> to memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.store ins(%acc : memref<512xf32, #hivm.address_space<ub>>) outs(%view18 : memref<512xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
