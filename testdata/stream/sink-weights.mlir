// RUN: pyrepro-opt --split-input-file %s --iree-stream-sink-weights --symbol-dce | FileCheck %s

!weight = !stream.resource<constant>

// CHECK-NOT: @original
// CHECK: util.global private @shared
util.global private @original : !weight
util.global private @shared : !weight
util.global private @copies : !weight

// CHECK: util.initializer
// CHECK-NOT: dense<1>
// CHECK: util.global.store {{.*}}@shared
util.initializer {
  %c16 = arith.constant 16 : index
  %a = stream.async.constant : !weight{%c16} = dense<1> : tensor<4xi32>
  util.global.store %a, @original : !weight
  %b = stream.async.constant : !weight{%c16} = dense<2> : tensor<4xi32>
  util.global.store %b, @shared : !weight
  util.return
}

// A call reads the second weight too, so that one stays in its global.
// CHECK: util.initializer
// CHECK: %[[ORIGINAL:.+]] = stream.async.constant {{.*}}dense<1>
// CHECK: util.global.load @shared
// CHECK: stream.async.clone %[[ORIGINAL]]
util.initializer {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %a = util.global.load @original : !weight
  %b = util.global.load @shared : !weight
  %copy = stream.async.clone %a : !weight{%c16} -> !weight{%c16}
  %both = stream.async.update %b, %copy[%c0 to %c16] : !weight{%c16} -> %copy as !weight{%c16}
  util.global.store %both, @copies : !weight
  util.return
}

util.func public @main() -> (!weight, !weight) {
  %a = util.global.load @copies : !weight
  %b = util.global.load @shared : !weight
  util.return %a, %b : !weight, !weight
}

// -----

!weight = !stream.resource<constant>

// It would be uploaded twice.
// CHECK-LABEL: module @weight_that_two_initializers_read_stays
// CHECK: util.global.store %{{.+}}, @original
// CHECK-COUNT-2: util.global.load @original
module @weight_that_two_initializers_read_stays {
  util.global private @original : !weight
  util.global public @a : !weight
  util.global public @b : !weight
  util.initializer {
    %c16 = arith.constant 16 : index
    %0 = stream.async.constant : !weight{%c16} = dense<1> : tensor<4xi32>
    util.global.store %0, @original : !weight
    util.return
  }
  util.initializer {
    %0 = util.global.load @original : !weight
    util.global.store %0, @a : !weight
    util.return
  }
  util.initializer {
    %0 = util.global.load @original : !weight
    util.global.store %0, @b : !weight
    util.return
  }
}
