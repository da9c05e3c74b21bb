// RUN: pyrepro-opt --split-input-file --iree-util-fold-globals %s | FileCheck %s

// CHECK-NOT: util.global
// CHECK-LABEL: @set_once_by_an_initializer
// CHECK-NEXT: %[[N:.+]] = arith.constant 48 : index
// CHECK-NEXT: util.return %[[N]]
util.global private mutable @size : index
util.global private mutable @unread : index
util.initializer {
  %n = arith.constant 48 : index
  util.global.store %n, @size : index
  util.global.store %n, @unread : index
  util.return
}
util.func @set_once_by_an_initializer() -> index {
  %n = util.global.load @size : index
  util.return %n : index
}

// -----

// The first call must still see that it has not been set.
// CHECK-LABEL: @set_by_a_call
// CHECK: util.global.load @was_called
// CHECK: util.global.store
util.global private mutable @was_called : i1
util.func @set_by_a_call() -> i1 {
  %before = util.global.load @was_called : i1
  %true = arith.constant true
  util.global.store %true, @was_called : i1
  util.return %before : i1
}

// -----

// CHECK: util.global private @device
// CHECK-LABEL: @named_only_in_an_affinity
util.global private @device : !hal.device
util.func @named_only_in_an_affinity() attributes {stream.affinity = #hal.device.affinity<@device>} {
  util.return
}
