// RUN: pyrepro-opt --split-input-file --canonicalize %s | FileCheck %s

// CHECK-LABEL: @alignment_is_kept_only_where_it_may_round
// CHECK-SAME: (%[[X:.+]]: index)
// CHECK-DAG: %[[C128:.+]] = arith.constant 128
// CHECK: %[[A:.+]] = util.align %[[X]], %c64
// CHECK: %[[SUM:.+]] = arith.addi %[[A]], %[[C128]]
// CHECK: %[[B:.+]] = util.align %[[SUM]], %[[C128]]
// CHECK: util.return %[[SUM]], %[[B]], %[[C128]]
util.func @alignment_is_kept_only_where_it_may_round(%x: index) -> (index, index, index) {
  %c64 = arith.constant 64 : index
  %c65 = arith.constant 65 : index
  %c128 = arith.constant 128 : index
  %a = util.align %x, %c64 : index
  %sum = arith.addi %a, %c128 : index
  %same = util.align %sum, %c64 : index
  %wider = util.align %sum, %c128 : index
  %known = util.align %c65, %c64 : index
  util.return %same, %wider, %known : index, index, index
}

// -----

// CHECK-LABEL: @ranges_are_unsigned
// CHECK-DAG: %[[ONE:.+]] = arith.constant 1 : i32
// CHECK-DAG: %[[LAST:.+]] = arith.constant 12 : i32
// CHECK: util.return %[[ONE]], %[[ONE]], %[[LAST]]
util.func @ranges_are_unsigned() -> (i32, i32, i32) {
  %huge = arith.constant -1 : i32
  %c1 = arith.constant 1 : i32
  %c5 = arith.constant 5 : i32
  %c8 = arith.constant 8 : i32
  %least = util.range.min %huge, %c1, %c5 : i32
  %first, %last = util.range.extents [%c5 for %c8], [%c1 for %c1] : i32
  util.return %least, %first, %last : i32, i32, i32
}

// -----

// CHECK-LABEL: @assumptions_are_joined
// CHECK-SAME: (%[[X:.+]]: index, %{{.+}}: index)
// CHECK: %[[EXACT:.+]] = arith.constant 7
// CHECK: %[[ASSUMED:.+]] = util.assume.int %[[X]]<umin = 4, umax = 96, udiv = 12> : index
// CHECK: util.return %[[ASSUMED]], %[[ASSUMED]], %[[EXACT]]
util.func @assumptions_are_joined(%x: index, %y: index) -> index, index, index {
  %0:4 = util.assume.int %x<umin = 4, udiv = 4>, %x<umax = 96, udiv = 6>, %y<umin = 7, umax = 7>, %y<udiv = 7>
    : index, index, index, index
  util.return %0#0, %0#1, %0#2 : index, index, index
}

// -----

util.global private mutable @g : i32

// CHECK-LABEL: @store_of_what_was_just_loaded_goes
// CHECK-NEXT: util.return
util.func @store_of_what_was_just_loaded_goes() {
  %p = util.global.address @g : !util.ptr<i32>
  %old = util.global.load.indirect %p : !util.ptr<i32> -> i32
  util.global.store %old, @g : i32
  util.return
}

// CHECK-LABEL: @store_that_restores_stays
// CHECK: %[[OLD:.+]] = util.global.load @g
// CHECK: util.global.store %arg0, @g
// CHECK: util.global.store %[[OLD]], @g
util.func @store_that_restores_stays(%new: i32) {
  %old = util.global.load @g : i32
  util.global.store %new, @g : i32
  util.global.store %old, @g : i32
  util.return
}

// -----

// CHECK-LABEL: @subspan_becomes_an_offset
// CHECK-SAME: (%[[BUFFER:.+]]: !util.buffer, %[[SIZE:.+]]: index, %[[AT:.+]]: index, %[[N:.+]]: index)
// CHECK: %[[SUM:.+]] = arith.addi %[[AT]], %[[N]]
// CHECK: util.buffer.load %[[BUFFER]][%[[SUM]] for %[[N]]] : !util.buffer{%[[SIZE]]}
util.func @subspan_becomes_an_offset(%b: !util.buffer, %size: index, %at: index, %n: index) -> i32 {
  %span = util.buffer.subspan %b[%at] : !util.buffer{%size} -> !util.buffer{%n}
  %value = util.buffer.load %span[%n for %n] : !util.buffer{%n} -> i32
  util.return %value : i32
}

// -----

// CHECK-LABEL: @constants_move_into_a_format
// CHECK: util.string.format "layer.3.{}"(%arg0)
util.func @constants_move_into_a_format(%i: index) -> !util.buffer {
  %c3 = arith.constant 3 : index
  %key = util.string.format "layer.{1}.{0}"(%i, %c3) : (index, index) -> !util.buffer
  util.return %key : !util.buffer
}

// -----

// CHECK-LABEL: @casts_are_joined_and_know_their_dims
// CHECK-SAME: (%[[T:.+]]: tensor<?xf32>, %[[N:.+]]: index, %[[M:.+]]: index)
// CHECK-NEXT: %[[CAST:.+]] = flow.tensor.bitcast %[[T]] : tensor<?xf32>{%[[N]]} -> tensor<2x?xi32>{%[[M]]}
// CHECK-NEXT: util.return %[[CAST]], %[[M]]
util.func @casts_are_joined_and_know_their_dims(%t: tensor<?xf32>, %n: index, %m: index) -> (tensor<2x?xi32>, index) {
  %c1 = arith.constant 1 : index
  %bits = flow.tensor.bitcast %t : tensor<?xf32>{%n} -> tensor<?xi32>{%n}
  %rows = flow.tensor.reshape %bits : tensor<?xi32>{%n} -> tensor<2x?xi32>{%m}
  %dim = tensor.dim %rows, %c1 : tensor<2x?xi32>
  util.return %rows, %dim : tensor<2x?xi32>, index
}

// -----

// CHECK-LABEL: @constant_offsets_become_static
// CHECK: offsets = [2], sizes = [4], strides = [1]
util.func @constant_offsets_become_static(%b: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xf32>>) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = iree_tensor_ext.dispatch.tensor.load %b, offsets = [%c2], sizes = [4], strides = [%c1]
    : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xf32>> -> tensor<4xf32>
  util.return %t : tensor<4xf32>
}
