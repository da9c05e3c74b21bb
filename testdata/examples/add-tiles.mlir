// c = a + b in %n tiles of four, as a kernel is before sync and memory planning.
!global = memref<16xf32, #hivm.address_space<gm>>
!window = memref<4xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!tile = memref<4xf32, #hivm.address_space<ub>>
func.func @add_tiles(%a: !global, %b: !global, %c: !global, %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %x = memref.alloc() : !tile
  %y = memref.alloc() : !tile
  %sum = memref.alloc() : !tile
  scf.for %i = %c0 to %n step %c1 {
    %start = arith.muli %i, %c4 : index
    %from_a = memref.subview %a[%start] [4] [1] : !global to !window
    %from_b = memref.subview %b[%start] [4] [1] : !global to !window
    %to_c = memref.subview %c[%start] [4] [1] : !global to !window
    hivm.hir.load ins(%from_a : !window) outs(%x : !tile)
    hivm.hir.load ins(%from_b : !window) outs(%y : !tile)
    hivm.hir.vadd ins(%x, %y : !tile, !tile) outs(%sum : !tile)
    hivm.hir.store ins(%sum : !tile) outs(%to_c : !window)
  }
  return
}
