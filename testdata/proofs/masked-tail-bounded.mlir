// Triton's length of a tail, min(i + B, max(i, n)) - i, lies in 0..B.
// RUN: pyrepro-lint --strict %s
!gm = memref<?x?xf16, strided<[?, 1], offset: ?>, #hivm.address_space<gm>>
!l1 = memref<2x2x16x16xf16, #hivm.address_space<cbuf>>
!part = memref<?x2x16x16xf16, strided<[512, 256, 16, 1]>, #hivm.address_space<cbuf>>
func.func @f(%x: !gm, %start: index, %n: index) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %a0 = arith.constant 0 : i64
  %a = hivm.hir.pointer_cast(%a0) : !l1
  %hi = affine.max affine_map<()[s0, s1] -> (s1, s0)>()[%start, %n]
  %end = affine.min affine_map<()[s0, s1] -> (s1 + 32, s0)>()[%hi, %start]
  %tiles = affine.apply affine_map<()[s0, s1] -> ((s0 - s1 + 15) floordiv 16)>()[%end, %start]
  %part = memref.subview %a[0, 0, 0, 0] [%tiles, 2, 16, 16] [1, 1, 1, 1] : !l1 to !part
  hivm.hir.nd2nz {dst_continuous} ins(%x : !gm) outs(%part : !part)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}
