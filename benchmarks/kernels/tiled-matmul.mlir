// inputs: 3 4
// c = a @ b in 64x64x64 tiles, with double-buffered L1.
func.func @tiled_matmul(
    %a: memref<192x256xf16, #hivm.address_space<gm>>,
    %b: memref<256x64xf16, #hivm.address_space<gm>>,
    %c: memref<192x64xf32, #hivm.address_space<gm>>,
    %row_tiles: index,
    %k_tiles: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0_i64 = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8192_i64 = arith.constant 8192 : i64
  %c16384_i64 = arith.constant 16384 : i64
  %c24576_i64 = arith.constant 24576 : i64
  %c64 = arith.constant 64 : index
  %acc = hivm.hir.pointer_cast(%c0_i64) : memref<4x4x16x16xf32, #hivm.address_space<cc>>
  scf.for %i1 = %c0 to %row_tiles step %c1 {
    scf.for %i2 = %c0 to %k_tiles step %c1 {
      %l = hivm.hir.pointer_cast(%c0_i64, %c8192_i64) : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      annotation.mark %l {hivm.multi_buffer = 2 : i32} : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      %r = hivm.hir.pointer_cast(%c16384_i64, %c24576_i64) : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      annotation.mark %r {hivm.multi_buffer = 2 : i32} : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>
      %v3 = arith.muli %i1, %c64 : index
      %v4 = arith.muli %i2, %c64 : index
      %view5 = memref.subview %a[%v3, %v4] [64, 64] [1, 1] : memref<192x256xf16, #hivm.address_space<gm>> to memref<64x64xf16, strided<[256, 1], offset: ?>, #hivm.address_space<gm>>
      hivm.hir.nd2nz {dst_continuous} ins(%view5 : memref<64x64xf16, strided<[256, 1], offset: ?>, #hivm.address_space<gm>>) outs(%l : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>)
      %v6 = arith.muli %i2, %c64 : index
      %view7 = memref.subview %b[%v6, 0] [64, 64] [1, 1] : memref<256x64xf16, #hivm.address_space<gm>> to memref<64x64xf16, strided<[64, 1], offset: ?>, #hivm.address_space<gm>>
      hivm.hir.nd2nz {dst_continuous} ins(%view7 : memref<64x64xf16, strided<[64, 1], offset: ?>, #hivm.address_space<gm>>) outs(%r : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>)
      %v8 = arith.cmpi eq, %i2, %c0 : index
      hivm.hir.mmadL1 ins(%l, %r, %v8, %c64, %c64, %c64 : memref<4x4x16x16xf16, #hivm.address_space<cbuf>>, memref<4x4x16x16xf16, #hivm.address_space<cbuf>>, i1, index, index, index) outs(%acc : memref<4x4x16x16xf32, #hivm.address_space<cc>>)
    }
    %v9 = arith.muli %i1, %c64 : index
    %view10 = memref.subview %c[%v9, 0] [64, 64] [1, 1] : memref<192x64xf32, #hivm.address_space<gm>> to memref<64x64xf32, strided<[64, 1], offset: ?>, #hivm.address_space<gm>>
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%acc : memref<4x4x16x16xf32, #hivm.address_space<cc>>) outs(%view10 : memref<64x64xf32, strided<[64, 1], offset: ?>, #hivm.address_space<gm>>)
  }
  return
}
