// RUN: pyrepro-opt %s --run --cores=2 --schedule=adversarial \
// RUN:   --input='4xf32=1 -2 3 -4' --input=4xf32=0 | FileCheck %s
// RUN: grep -v '_flag.<PIPE_V>' %s | not pyrepro-opt --run --input=4xf32=1 --input=4xf32=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RACE

// CHECK: arg[1]: 4xf32=2 4 6 8
// RACE: error: race: {{.+}} bytes [0, 16) of UB
// RACE: note: this is

!gm = memref<4xf32, #hivm.address_space<gm>>
!ub = memref<4xf32, #hivm.address_space<ub>>

// Each block adds |x| to y.
func.func @add_abs(%x: !gm, %y: !gm) attributes {hacc.entry} {
  %address = arith.constant 0 : i64
  %tile = hivm.hir.pointer_cast(%address) : !ub
  hivm.hir.load ins(%x : !gm) outs(%tile : !ub)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vabs ins(%tile : !ub) outs(%tile : !ub)
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%tile : !ub) outs(%y : !gm) atomic = <add>
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}
