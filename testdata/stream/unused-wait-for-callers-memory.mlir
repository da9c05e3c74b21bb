// RUN: pyrepro-opt %s --canonicalize --cse | FileCheck %s
// RUN: pyrepro-opt %s --inject-sync --reuse-allocations --run --schedule=adversarial --input=4xi32=1 --input=5 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PLAN

// Nothing uses what the wait gives, but the caller counts on it for the fill.
// CHECK: stream.timepoint.await
// PLAN-NEXT: util.optimization_barrier
// CHECK-NEXT: util.return
// PLAN: arg[0]: 4xi32=5 5 5 5
!e = !stream.resource<external>
util.func public @main(%a: !hal.buffer_view, %v: i32) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 16 : index
  %x = stream.tensor.import %a : !hal.buffer_view -> tensor<4xi32> in !e{%n}
  %r, %t = stream.async.execute with(%x as %y: !e{%n}) -> %x{%n} {
    %f = stream.async.fill %v, %y[%c0 to %n for %n] : i32 -> %y as !e{%n}
    stream.yield %f : !e{%n}
  } => !stream.timepoint
  %w = stream.timepoint.await %t => %r : !e{%n}
  util.return
}
