// RUN: pyrepro-opt --canonicalize %s | FileCheck %s

!any = !stream.resource<*>
!ext = !stream.resource<external>
!host = !stream.resource<staging>

// CHECK-LABEL: @import_undoes_export
// CHECK-NEXT: util.return %arg0
util.func @import_undoes_export(%r: !ext, %n: index) -> !ext {
  %view = stream.tensor.export %r : tensor<6xf32> in !ext{%n} -> !hal.buffer_view
  %back = stream.tensor.import %view : !hal.buffer_view -> tensor<2x3xf32> in !ext{%n}
  util.return %back : !ext
}

// CHECK-LABEL: @equal_imports_are_one
// CHECK-NEXT: %[[R:.+]] = stream.tensor.import
// CHECK-NEXT: %[[OTHER:.+]] = stream.tensor.import {{.+}} tensor<6xi32>
// CHECK-NEXT: util.return %[[R]], %[[R]], %[[OTHER]]
util.func @equal_imports_are_one(%view: !hal.buffer_view, %n: index) -> (!ext, !ext, !ext) {
  %a = stream.tensor.import %view : !hal.buffer_view -> tensor<6xf32> in !ext{%n}
  %b = stream.tensor.import %view : !hal.buffer_view -> tensor<6xf32> in !ext{%n}
  %c = stream.tensor.import %view : !hal.buffer_view -> tensor<6xi32> in !ext{%n}
  util.return %a, %b, %c : !ext, !ext, !ext
}

// CHECK-LABEL: @splat_takes_the_shortest_pattern
// CHECK: stream.tensor.splat %c0_i8 : i8
// CHECK: stream.tensor.splat %{{.+}} : f32
util.func @splat_takes_the_shortest_pattern(%n: index) -> (!any, !any) {
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %a = stream.tensor.splat %zero : f32 -> tensor<6xf32> in !any{%n}
  %b = stream.tensor.splat %minus_zero : f32 -> tensor<6xf32> in !any{%n}
  util.return %a, %b : !any, !any
}

// CHECK-LABEL: @one_load_downloads_one_element
// CHECK: %[[PART:.+]] = stream.tensor.slice %arg0[%arg2 for %c1] {{.+}} -> tensor<1xi32>
// CHECK-NEXT: %[[STAGED:.+]] = stream.async.transfer %[[PART]]
// CHECK-NEXT: stream.tensor.load %[[STAGED]][%c0]
util.func @one_load_downloads_one_element(%r: !ext, %n: index, %i: index) -> i32 {
  %copy = stream.tensor.clone %r : tensor<900xi32> in !ext{%n} -> tensor<900xi32> in !any{%n}
  %staged = stream.async.transfer %copy : !any{%n} -> !host{%n}
  %value = stream.tensor.load %staged[%i] : tensor<900xi32> in !host{%n} -> i32
  util.return %value : i32
}

// CHECK-LABEL: @import_takes_a_dim_that_its_user_states
// CHECK: hal.tensor.import {{.+}}{%arg2, %c5}
util.func @import_takes_a_dim_that_its_user_states(%view: !hal.buffer_view, %out: !hal.buffer, %m: index, %n: index) -> tensor<?x?xi8> {
  %t = hal.tensor.import %view : !hal.buffer_view -> tensor<?x?xi8>{%m, %n}
  %c5 = arith.constant 5 : index
  %kept = hal.tensor.alias %t : tensor<?x?xi8>{%m, %c5} to %out : !hal.buffer
  util.return %kept : tensor<?x?xi8>
}
