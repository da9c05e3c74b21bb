// RUN: pyrepro-opt %s --split-input-file --convert-to-stream --refine-usage | FileCheck %s

// A model's mutable argument arrives as a copy that is written and then copied back.
// CHECK-LABEL: @argument
// CHECK:     %[[CACHE:.+]] = stream.tensor.import {{.*}}consume %arg0
// CHECK-NOT: stream.async.clone
// CHECK:     stream.async.update %{{.+}}, %[[CACHE]][%c16{{.*}} to %c32
// CHECK-NOT: stream.async.update
util.func public @argument(%view: !hal.buffer_view, %row_view: !hal.buffer_view) -> !hal.buffer_view {
  %c4 = arith.constant 4 : index
  %cache = hal.tensor.import %view : !hal.buffer_view -> tensor<4096xi32>
  %row = hal.tensor.import %row_view : !hal.buffer_view -> tensor<4xi32>
  %put = flow.tensor.update %row, %cache[%c4] : tensor<4xi32> -> %cache as tensor<4096xi32>
  %kept = hal.tensor.alias %put : tensor<4096xi32> to %view : !hal.buffer_view
  %out = hal.tensor.export %kept : tensor<4096xi32> -> !hal.buffer_view
  util.return %out : !hal.buffer_view
}

// -----

// The old contents are read after the write, so that needs its own memory.
// CHECK-LABEL: @old_contents_are_read
// CHECK: stream.async.clone
util.func public @old_contents_are_read(%view: !hal.buffer_view, %row_view: !hal.buffer_view)
    -> (!hal.buffer_view, !hal.buffer_view) {
  %c4 = arith.constant 4 : index
  %cache = hal.tensor.import %view : !hal.buffer_view -> tensor<4096xi32>
  %row = hal.tensor.import %row_view : !hal.buffer_view -> tensor<4xi32>
  %put = flow.tensor.update %row, %cache[%c4] : tensor<4xi32> -> %cache as tensor<4096xi32>
  %old = flow.tensor.slice %cache[%c4 for %c4] : tensor<4096xi32> -> tensor<4xi32>
  %kept = hal.tensor.alias %put : tensor<4096xi32> to %view : !hal.buffer_view
  %out = hal.tensor.export %kept : tensor<4096xi32> -> !hal.buffer_view
  %old_out = hal.tensor.export %old : tensor<4xi32> -> !hal.buffer_view
  util.return %out, %old_out : !hal.buffer_view, !hal.buffer_view
}

// -----

// Only the row that is returned is copied.
// CHECK-LABEL: @global
// CHECK-NOT: stream.async.clone
// CHECK:     stream.async.update {{.*}}!stream.resource<variable>{%c16384
// CHECK-NOT: stream.async.clone
// CHECK:     stream.async.copy {{.*}}!stream.resource<external>{%c16
util.global private mutable @cache = dense<7> : tensor<4096xi32>
util.func public @global(%row_view: !hal.buffer_view) -> !hal.buffer_view {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %row = hal.tensor.import %row_view : !hal.buffer_view -> tensor<4xi32>
  %cache = util.global.load @cache : tensor<4096xi32>
  %put = flow.tensor.update %row, %cache[%c4] : tensor<4xi32> -> %cache as tensor<4096xi32>
  util.global.store %put, @cache : tensor<4096xi32>
  %seen = flow.tensor.slice %put[%c2 for %c4] : tensor<4096xi32> -> tensor<4xi32>
  %out = hal.tensor.export %seen : tensor<4xi32> -> !hal.buffer_view
  util.return %out : !hal.buffer_view
}
