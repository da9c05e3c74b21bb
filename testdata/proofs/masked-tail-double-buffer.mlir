// Two tiles of that length do not overlap, so each has a flag of its own.
// RUN: pyrepro-opt %s --inject-sync | FileCheck %s
// CHECK: EVENT_ID1
!gm = memref<?xf32, #hivm.address_space<gm>>
!gpart = memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<256xf32, #hivm.address_space<ub>>
!upart = memref<?xf32, strided<[1]>, #hivm.address_space<ub>>
func.func @f(%x: !gm, %y: !gm, %n: index) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c256 = arith.constant 256 : index
  %a0 = arith.constant 0 : i64
  %a1 = arith.constant 1024 : i64
  scf.for %i = %c0 to %n step %c256 {
    %t = hivm.hir.pointer_cast(%a0, %a1) : !ub
    annotation.mark %t {hivm.multi_buffer = 2 : i32} : !ub
    %hi = affine.max affine_map<()[s0, s1] -> (s1, s0)>()[%i, %n]
    %end = affine.min affine_map<()[s0, s1] -> (s1 + 256, s0)>()[%hi, %i]
    %len = affine.apply affine_map<()[s0, s1] -> (s0 - s1)>()[%end, %i]
    %src = memref.subview %x[%i] [%len] [1] : !gm to !gpart
    %dst = memref.subview %y[%i] [%len] [1] : !gm to !gpart
    %part = memref.subview %t[0] [%len] [1] : !ub to !upart
    hivm.hir.load ins(%src : !gpart) outs(%part : !upart)
    hivm.hir.store ins(%part : !upart) outs(%dst : !gpart)
  }
  return
}
