// RUN: not pyrepro-opt --reuse-allocations %s 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: pyrepro-opt --reuse-allocations --chip=Ascend310B1 %s | FileCheck %s
// RUN: not pyrepro-opt --chip=Other %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// SMALL: error: {{.*}}UB
// CHECK: hivm.hir.pointer_cast
// UNKNOWN: the chip 'Other' is of no known family
!tile = memref<65536xf32, #hivm.address_space<ub>>
func.func @needs_256_kib() {
  %tile = memref.alloc() : !tile
  hivm.hir.vabs ins(%tile : !tile) outs(%tile : !tile)
  return
}
