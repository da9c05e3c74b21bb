// RUN: pyrepro-opt --iree-util-propagate-subranges %s | FileCheck %s

!r = !stream.resource<transient>

// CHECK: util.global private mutable @kept : !stream.resource<transient>
// CHECK-NEXT: @kept__storage_size
// CHECK-NEXT: @kept__offset
// CHECK-NEXT: @kept__length
util.global private mutable @kept : !r

// CHECK-LABEL: @view_is_stored_in_parts
// CHECK: util.global.store %arg0, @kept :
// CHECK-NEXT: util.global.store %arg1, @kept__storage_size
// CHECK-NEXT: util.global.store %arg2, @kept__offset
// CHECK-NEXT: util.global.store %arg3, @kept__length
util.func public @view_is_stored_in_parts(%r: !r, %size: index, %at: index, %n: index) {
  %view = stream.resource.subview %r[%at] : !r{%size} -> !r{%n}
  util.global.store %view, @kept : !r
  util.return
}

// CHECK-LABEL: @view_is_taken_after_the_branch
// CHECK: %[[R:.+]]:4 = scf.if
// CHECK: scf.yield %arg0, %arg1, %arg2, %arg3
// CHECK: scf.yield %arg0, %[[SIZE:.+]], %c0, %[[SIZE]] :
// CHECK: %[[VIEW:.+]] = stream.resource.subview %[[R]]#0[%[[R]]#2]
// CHECK-NEXT: util.return %[[VIEW]]
util.func public @view_is_taken_after_the_branch(%r: !r, %size: index, %at: index, %n: index, %which: i1) -> !r {
  %0 = scf.if %which -> !r {
    %view = stream.resource.subview %r[%at] : !r{%size} -> !r{%n}
    scf.yield %view : !r
  } else {
    scf.yield %r : !r
  }
  util.return %0 : !r
}

// CHECK-LABEL: @host_buffers_too
// CHECK-SAME: (%arg0: !util.buffer, %arg1: index, %arg2: index, %arg3: index)
// CHECK: util.return %arg0, %arg1, %arg2, %arg3
util.func private @host_buffers_too(%b: !util.buffer) -> !util.buffer {
  util.return %b : !util.buffer
}
