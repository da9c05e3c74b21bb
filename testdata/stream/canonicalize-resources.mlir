// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

!r = !stream.resource<transient>
!w = !stream.resource<constant>
!t = !stream.timepoint

// CHECK-LABEL: @size_that_a_user_states
// CHECK: util.return %arg1,
util.func @size_that_a_user_states(%r: !r, %n: index, %m: index) -> (index, !r) {
  %size = stream.resource.size %r : !r
  %view = stream.resource.subview %r[%m] : !r{%n} -> !r{%m}
  util.return %size, %view : index, !r
}

// CHECK-LABEL: @size_that_is_stated_too_late
// CHECK: stream.resource.size %arg0
util.func @size_that_is_stated_too_late(%r: !r, %m: index) -> (index, !r) {
  %size = stream.resource.size %r : !r
  %n = arith.muli %m, %m : index
  %view = stream.resource.subview %r[%m] : !r{%n} -> !r{%m}
  util.return %size, %view : index, !r
}

// CHECK-LABEL: @size_of_a_choice
// CHECK-NEXT: %[[SIZE:.+]] = arith.select %arg0, %arg1, %arg2 : index
// CHECK-NEXT: util.return %[[SIZE]]
util.func @size_of_a_choice(%which: i1, %n: index, %m: index) -> index {
  %a = stream.resource.alloc uninitialized : !r{%n}
  %b = stream.resource.alloc uninitialized : !r{%m}
  %either = arith.select %which, %a, %b : !r
  %size = stream.resource.size %either : !r
  util.return %size : index
}

// CHECK-LABEL: @size_in_a_cast
// CHECK-NEXT: util.return %arg1, %arg0
util.func @size_in_a_cast(%r: !r, %n: index) -> (index, !r) {
  %pair = builtin.unrealized_conversion_cast %r, %n : !r, index to !r
  %size = stream.resource.size %pair : !r
  util.return %size, %pair : index, !r
}

// CHECK-LABEL: @choice_of_views_is_a_choice_of_offsets
// CHECK-NEXT: %[[AT:.+]] = arith.select %arg0, %arg3, %arg4 : index
// CHECK-NEXT: stream.resource.subview %arg1[%[[AT]]]
util.func @choice_of_views_is_a_choice_of_offsets(%which: i1, %r: !r, %n: index, %i: index, %j: index, %m: index) -> !r {
  %a = stream.resource.subview %r[%i] : !r{%n} -> !r{%m}
  %b = stream.resource.subview %r[%j] : !r{%n} -> !r{%m}
  %either = arith.select %which, %a, %b : !r
  util.return %either : !r
}

// CHECK-LABEL: @chained_frees_go_at_once
// CHECK-NEXT: %[[A:.+]] = stream.resource.dealloca await(%arg0) => %arg1
// CHECK-NEXT: %[[B:.+]] = stream.resource.dealloca await(%arg0) => %arg2
// CHECK-NEXT: %[[BOTH:.+]] = stream.timepoint.join max(%[[A]], %[[B]])
// CHECK-NEXT: util.return %[[BOTH]]
util.func @chained_frees_go_at_once(%idle: !t, %a: !r, %b: !r, %n: index) -> !t {
  %0 = stream.resource.dealloca await(%idle) => %a : !r{%n} => !t
  %1 = stream.resource.dealloca await(%0) => %b : !r{%n} => !t
  util.return %1 : !t
}

// It waits so that the two buffers need not exist together.
// CHECK-LABEL: @allocation_keeps_its_wait_for_a_free
// CHECK-NEXT: %[[FREED:.+]] = stream.resource.dealloca
// CHECK-NEXT: stream.resource.alloca uninitialized await(%[[FREED]])
util.func @allocation_keeps_its_wait_for_a_free(%idle: !t, %a: !r, %n: index) -> (!r, !t) {
  %freed = stream.resource.dealloca await(%idle) => %a : !r{%n} => !t
  %b, %ready = stream.resource.alloca uninitialized await(%freed) => !r{%n} => !t
  util.return %b, %ready : !r, !t
}

// CHECK-LABEL: @pack_starts_at_zero_and_is_in_order
// CHECK-NEXT: %[[PACK:.+]]:3 = stream.resource.pack slices
// CHECK-NEXT: [0, 3] = %arg2,
// CHECK-NEXT: [2, 5] = %arg1
// CHECK: %[[LATE:.+]] = arith.addi %arg0, %[[PACK]]#2
// CHECK-NEXT: %[[EARLY:.+]] = arith.addi %arg0, %[[PACK]]#1
// CHECK-NEXT: util.return %[[PACK]]#0, %[[LATE]], %[[EARLY]]
util.func @pack_starts_at_zero_and_is_in_order(%base: index, %n: index, %m: index) -> (index, index, index) {
  %0:3 = stream.resource.pack offset(%base) slices({[2, 5] = %n, [0, 3] = %m}) : index
  util.return %0#0, %0#1, %0#2 : index, index, index
}

// CHECK-LABEL: @later_storage_wins_and_keeps_the_wait
// CHECK-NEXT: stream.resource.transients await(%arg4) => %arg0 {{.+}} from %arg2
// CHECK-NEXT: util.return
util.func @later_storage_wins_and_keeps_the_wait(%r: !r, %first: !r, %second: !r, %n: index, %idle: !t) -> (!r, !t) {
  %a, %ta = stream.resource.transients await(%idle) => %r : !r{%n} from %first : !r{%n} => !t
  %b, %tb = stream.resource.transients await(%ta) => %a : !r{%n} from %second : !r{%n} => !t
  util.return %b, %tb : !r, !t
}

// CHECK-LABEL: @only_the_viewed_part_of_a_parameter_is_loaded
// CHECK: stream.async.parameter.load %arg0[%c96_i64] : !stream.resource<constant>{%c16}
// CHECK-NOT: subview
util.func @only_the_viewed_part_of_a_parameter_is_loaded(%key: !util.buffer) -> !w {
  %at = arith.constant 64 : i64
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %all, %done = stream.async.parameter.load %key[%at] : !w{%c256} => !t
  %ready = stream.timepoint.await %done => %all : !w{%c256}
  %part = stream.resource.subview %ready[%c32] : !w{%c256} -> !w{%c16}
  util.return %part : !w
}

// CHECK-LABEL: @channel_knows_what_it_was_told
// CHECK: %[[COUNT:.+]] = stream.channel.count
// CHECK-NEXT: util.return %arg0, %[[COUNT]]
util.func @channel_knows_what_it_was_told(%me: index) -> (index, index) {
  %channel = stream.channel.create rank(%me) : !stream.channel
  %rank = stream.channel.rank %channel : index
  %count = stream.channel.count %channel : index
  util.return %rank, %count : index, index
}
