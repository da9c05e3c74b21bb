// RUN: pyrepro-opt --iree-stream-sync-initializers %s | FileCheck %s

!w = !stream.resource<constant>
util.global private @weights : !w

// CHECK-LABEL: util.initializer
// CHECK: stream.timepoint.await sync
util.initializer {
  %n = arith.constant 8 : index
  %w, %done = stream.resource.constants : !w{%n} = dense<[1, 2]> : tensor<2xi32> => !stream.timepoint
  %ready = stream.timepoint.await %done => %w : !w{%n}
  util.global.store %ready, @weights : !w
  util.return
}

// CHECK-LABEL: @function_may_still_defer_its_wait
// CHECK-NEXT: stream.timepoint.await %arg1
util.func @function_may_still_defer_its_wait(%w: !w, %done: !stream.timepoint, %n: index) -> !w {
  %ready = stream.timepoint.await %done => %w : !w{%n}
  util.return %ready : !w
}
