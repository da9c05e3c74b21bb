// RUN: pyrepro-opt --hivm-inject-block-sync %s | FileCheck %s

!gm = memref<16x16xf32, #hivm.address_space<gm>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>
!l1 = memref<1x1x16x16xf32, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>

// The cores run side by side, and meet only in global memory.
// CHECK-LABEL: @vector_core_waits_for_what_the_cube_wrote
// CHECK: hivm.hir.fixpipe
// CHECK-NEXT: sync_block_set[<CUBE>, <PIPE_FIX>, <{{.+}}>] flag = [[#FLAG:]]
// CHECK-NEXT: sync_block_wait[<VECTOR>, <PIPE_FIX>, <{{.+}}>] flag = [[#FLAG]]
// CHECK-NEXT: hivm.hir.load
func.func @vector_core_waits_for_what_the_cube_wrote(%shared: !gm)
    attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<MIX>} {
  %c = memref.alloc() : !l0c
  %u = memref.alloc() : !ub
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !l0c) outs(%shared : !gm)
  hivm.hir.load ins(%shared : !gm) outs(%u : !ub)
  return
}

// The reader must see the old bytes.
// CHECK-LABEL: @cube_waits_before_it_overwrites_what_is_read
// CHECK: hivm.hir.load
// CHECK-NEXT: sync_block_set[<VECTOR>, <PIPE_MTE2>,
// CHECK-NEXT: sync_block_wait[<CUBE>,
// CHECK-NEXT: hivm.hir.fixpipe
func.func @cube_waits_before_it_overwrites_what_is_read(%shared: !gm)
    attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<MIX>} {
  %c = memref.alloc() : !l0c
  %u = memref.alloc() : !ub
  hivm.hir.load ins(%shared : !gm) outs(%u : !ub)
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !l0c) outs(%shared : !gm)
  return
}

// Only a write makes a hazard.
// CHECK-LABEL: @cores_that_only_read_the_same_bytes_need_no_flag
// CHECK-NOT: sync_block
func.func @cores_that_only_read_the_same_bytes_need_no_flag(%shared: !gm)
    attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<MIX>} {
  %a = memref.alloc() : !l1
  %u = memref.alloc() : !ub
  hivm.hir.nd2nz {dst_continuous} ins(%shared : !gm) outs(%a : !l1)
  hivm.hir.load ins(%shared : !gm) outs(%u : !ub)
  return
}

// That is the job of hivm-inject-sync.
// CHECK-LABEL: @hazard_within_one_core_gets_no_flag_between_cores
// CHECK-NOT: sync_block
func.func @hazard_within_one_core_gets_no_flag_between_cores(%shared: !gm)
    attributes {hacc.entry, hivm.func_core_type = #hivm.func_core_type<MIX>} {
  %a = memref.alloc() : !l1
  %c = memref.alloc() : !l0c
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !l0c) outs(%shared : !gm)
  hivm.hir.nd2nz {dst_continuous} ins(%shared : !gm) outs(%a : !l1)
  return
}
