// RUN: pyrepro-opt --split-input-file --iree-stream-materialize-encodings %s | FileCheck %s

!any = !stream.resource<*>
#tiled = #iree_encoding.testing<layouts = [#iree_encoding.specialized<1, tensor<4xf32>>]>

// Only a kernel can move the elements.
// CHECK-LABEL: module @new_layout_takes_a_dispatch
// CHECK: iree_encoding.set_encoding
// CHECK: stream.async.dispatch @_encoding_0::
// CHECK-NOT: stream.tensor.encode
module @new_layout_takes_a_dispatch {
  util.func @f(%r: !any, %n: index) -> !any {
    %0 = stream.tensor.encode %r : tensor<4xf32> in !any{%n} -> tensor<4xf32, #tiled> in !any{%n}
    util.return %0 : !any
  }
}

// -----

!any = !stream.resource<*>

// The bytes are where they should be.
// CHECK-LABEL: module @identity_layout_takes_none
// CHECK-NOT: stream.{{executable|async.dispatch|tensor.encode}}
module @identity_layout_takes_none {
  util.func @f(%r: !any, %n: index) -> !any {
    %0 = stream.tensor.encode %r : tensor<4xf32> in !any{%n} -> tensor<4xf32, #iree_encoding.identity> in !any{%n}
    util.return %0 : !any
  }
}
