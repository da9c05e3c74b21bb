// RUN: pyrepro-opt --iree-stream-dump-statistics=output-file=- %s -o %t | FileCheck %s
// RUN: pyrepro-opt --iree-stream-dump-statistics='output-format=csv output-file=%t.csv' %s -o %t
// RUN: FileCheck %s --check-prefix=CSV < %t.csv

!r = !stream.resource<transient>

// CHECK: Submissions: 1, using cumulative minimum 64 B
// CHECK-NEXT: DMA Fills: 1
// CHECK: Dispatches: 1

// CSV: 0,0,0,0,0,1,64,1,0,1,0,0
// CSV: ; builtin.module > util.func @a_fill_and_a_dispatch > stream.cmd.execute
// CSV: 1,"fill",,64,,,,
// CSV-NEXT: 1,"dispatch","@e::@f",,64,"64;?",0,1
util.func @a_fill_and_a_dispatch(%n: index, %byte: i8) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %a, %ta = stream.resource.alloca uninitialized : !r{%c64} => !stream.timepoint
  %b, %tb = stream.resource.alloca uninitialized await(%ta) => !r{%n} => !stream.timepoint
  %done = stream.cmd.execute await(%tb) => with(%a as %x: !r{%c64}, %b as %y: !r{%n}) {
    stream.cmd.concurrent {
      stream.cmd.fill %byte, %x[%c0 for %c64] : i8 -> !r{%c64}
      stream.cmd.dispatch @e::@f[%c64, %n] {
        wo %y[%c0 for %n] : !r{%n}
      }
    }
  } => !stream.timepoint
  util.return
}
