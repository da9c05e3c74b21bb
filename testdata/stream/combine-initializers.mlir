// RUN: pyrepro-opt --split-input-file --iree-stream-combine-initializers %s | FileCheck %s

// IREE would make the global immutable, and refuse the second store.
// CHECK-LABEL: module @only_the_last_store_is_left
// CHECK: util.initializer
// CHECK-NOT: util.{{initializer|global.store}}
// CHECK: util.global.store %c2_i32, @g
// CHECK-NOT: util.{{initializer|global.store}}
module @only_the_last_store_is_left {
  util.global private mutable @g : i32
  util.initializer {
    %one = arith.constant 1 : i32
    util.global.store %one, @g : i32
    util.return
  }
  util.initializer {
    %two = arith.constant 2 : i32
    util.global.store %two, @g : i32
    util.return
  }
}

// -----

// IREE has no quarrel with these.
// CHECK-LABEL: module @initializers_of_different_globals_stay_apart
// CHECK-COUNT-2: util.initializer
module @initializers_of_different_globals_stay_apart {
  util.global private mutable @g : i32
  util.global private mutable @h : i32
  util.initializer {
    %one = arith.constant 1 : i32
    util.global.store %one, @g : i32
    util.return
  }
  util.initializer {
    %two = arith.constant 2 : i32
    util.global.store %two, @h : i32
    util.return
  }
}

// -----

// Such a global stays mutable in IREE.
// CHECK-LABEL: module @global_that_a_call_stores_is_left_alone
// CHECK: @g = 1 : i32
module @global_that_a_call_stores_is_left_alone {
  util.global private mutable @g = 1 : i32
  util.initializer {
    %two = arith.constant 2 : i32
    util.global.store %two, @g : i32
    util.return
  }
  util.func public @set(%v: i32) {
    util.global.store %v, @g : i32
    util.return
  }
}
