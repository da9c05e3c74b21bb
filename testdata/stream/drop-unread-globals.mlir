// RUN: pyrepro-opt --split-input-file --iree-stream-drop-unread-globals %s | FileCheck %s

!v = !stream.resource<variable>
util.global private mutable @unread : !v
util.global private mutable @read : !v
util.global public mutable @shown : !v

// Nothing could tell that it was done.
// CHECK-LABEL: @store_goes_with_the_work_behind_it
// CHECK-NEXT: util.return
util.func @store_goes_with_the_work_behind_it(%n: index) {
  %0 = stream.async.dispatch @e::@f() : () -> !v{%n}
  util.global.store %0, @unread : !v
  util.return
}

// The caller needs the result.
// CHECK-LABEL: @work_with_another_user_stays
// CHECK-NEXT: stream.async.dispatch
// CHECK-NEXT: util.return
util.func @work_with_another_user_stays(%n: index) -> !v {
  %0 = stream.async.dispatch @e::@f() : () -> !v{%n}
  util.global.store %0, @unread : !v
  util.return %0 : !v
}

// The next call reads it.
// CHECK-LABEL: @store_to_a_global_that_is_read_stays
// CHECK: util.global.store
util.func @store_to_a_global_that_is_read_stays(%new: !v) -> !v {
  %old = util.global.load @read : !v
  util.global.store %new, @read : !v
  util.return %old : !v
}

// Another module may read it.
// CHECK-LABEL: @store_to_a_public_global_stays
// CHECK: util.global.store
util.func @store_to_a_public_global_stays(%new: !v) {
  util.global.store %new, @shown : !v
  util.return
}
