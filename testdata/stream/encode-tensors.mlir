// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-specialize-encodings --iree-stream-encode-host-tensors --iree-stream-encode-device-tensors --iree-stream-materialize-encodings %s | FileCheck %s

// Nibbles are packed, booleans only on request, and odd widths are rounded up.
// CHECK-LABEL: @sizes_follow_the_storage_of_elements
// CHECK: util.return %c3, %c9, %c2, %c24, %c8
util.func public @sizes_follow_the_storage_of_elements() -> (index, index, index, index, index) {
  %0 = stream.tensor.sizeof tensor<5xi4> : index
  %1 = stream.tensor.sizeof tensor<9xi1> : index
  %2 = stream.tensor.sizeof tensor<9xi1, #iree_encoding.packed_storage> : index
  %3 = stream.tensor.sizeof tensor<3xi33> : index
  %4 = stream.tensor.sizeof tensor<2xf32, #iree_encoding.identity> : index
  util.return %0, %1, %2, %3, %4 : index, index, index, index, index
}

// -----

// Element [1, 1] is the sixth.
// CHECK-LABEL: @a_fill_covers_only_its_box
// CHECK: stream.async.fill %arg2, %arg0[%c20 to %c24 for %c4]
util.func public @a_fill_covers_only_its_box(%r: !stream.resource<*>, %n: index, %v: i32) -> !stream.resource<*> {
  %c1 = arith.constant 1 : index
  %0 = stream.tensor.fill %v, %r[%c1, %c1 for %c1, %c1] : i32 -> tensor<3x4xi32> in %r as !stream.resource<*>{%n}
  util.return %0 : !stream.resource<*>
}

// -----

// A fill writes whole bytes: 51 is 0x33.
// CHECK-LABEL: @packed_splat_repeats_its_nibble
// CHECK: stream.async.splat %c51_i8
util.func public @packed_splat_repeats_its_nibble(%n: index) -> !stream.resource<*> {
  %c3 = arith.constant 3 : i4
  %0 = stream.tensor.splat %c3 : i4 -> tensor<8xi4> in !stream.resource<*>{%n}
  util.return %0 : !stream.resource<*>
}

// -----

util.func public @half_a_byte(%r: !stream.resource<*>, %n: index, %v: i4) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{starts or ends within a byte}}
  %0 = stream.tensor.fill %v, %r[%c1 for %c1] : i4 -> tensor<8xi4> in %r as !stream.resource<*>{%n}
  util.return
}

// -----

// The kernel must see them as the host stores them.
// CHECK-LABEL: @booleans_are_bytes
// CHECK: stream.binding.subspan {{.+}}tensor<4xi8>>
// CHECK: %[[NARROW:.+]] = arith.trunci {{.+}} to tensor<4xi1>
// CHECK: %[[WIDE:.+]] = arith.extui %[[NARROW]]
// CHECK: store %[[WIDE]]
stream.executable private @booleans_are_bytes {
  builtin.module {
    func.func @f(%b: !stream.binding, %at: index) {
      %0 = stream.binding.subspan %b[%at] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi1>>
      %1 = iree_tensor_ext.dispatch.tensor.load %0, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi1>> -> tensor<4xi1>
      iree_tensor_ext.dispatch.tensor.store %1, %0, offsets = [0], sizes = [4], strides = [1] : tensor<4xi1> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi1>>
      return
    }
  }
}

// -----

#open = #iree_encoding.testing<>
util.global private @plain = #hal.device.target<"local", [#hal.executable.target<"a", "b">]> : !hal.device
util.global private @one = #hal.device.target<"local", [#hal.executable.target<"a", "b", {iree.encoding.resolver = #iree_encoding.specialization_resolver<1>}>]> : !hal.device
// CHECK-DAG: #[[PLAIN:.+]] = #iree_encoding.testing<layouts = [#iree_encoding.identity]>
// CHECK-DAG: #[[ONE:.+]] = #iree_encoding.testing<layouts = [#iree_encoding.specialized<1, tensor<4xf32>>]>
// CHECK: stream.executable private @e {
// CHECK: tensor<4xf32, #[[PLAIN]]>
// CHECK: stream.executable private @e_dup0 {
// CHECK: tensor<4xf32, #[[ONE]]>
stream.executable private @e {
  stream.executable.export public @f
  builtin.module {
    func.func @f(%b: !stream.binding, %at: index) {
      %0 = stream.binding.subspan %b[%at] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xf32, #open>>
      return
    }
  }
}
// CHECK: iree_encoding.set_encoding {{.+}} -> tensor<4xf32, #[[ONE]]>
// CHECK: @a_layout_for_each_device
util.func public @a_layout_for_each_device(%r: !stream.resource<*>, %n: index) {
  // CHECK: stream.async.dispatch on(#hal.device.affinity<@plain>) @e::@f(%arg0
  %0 = stream.tensor.encode on(#hal.device.affinity<@plain>) %r : tensor<4xf32> in !stream.resource<*>{%n} -> tensor<4xf32, #open> in !stream.resource<*>{%n}
  stream.tensor.dispatch on(#hal.device.affinity<@plain>) @e::@f(%0, %n) : (tensor<4xf32, #open> in !stream.resource<*>{%n}, index) -> ()
  // CHECK: %[[ENCODED:.+]] = stream.async.dispatch {{.+}} @_encoding_0::
  // CHECK: stream.async.dispatch on(#hal.device.affinity<@one>) @e_dup0::@f(%[[ENCODED]]
  %1 = stream.tensor.encode on(#hal.device.affinity<@one>) %r : tensor<4xf32> in !stream.resource<*>{%n} -> tensor<4xf32, #open> in !stream.resource<*>{%n}
  stream.tensor.dispatch on(#hal.device.affinity<@one>) @e::@f(%1, %n) : (tensor<4xf32, #open> in !stream.resource<*>{%n}, index) -> ()
  util.return
}

// -----

util.global private @cpu = #hal.device.target<"local", [#hal.executable.target<"a", "b", {iree.encoding.resolver = #iree_cpu.cpu_encoding_resolver<>}>]> : !hal.device
util.func public @data_tiling() {
  // expected-error @+2 {{takes tensor<4xf32> in a layout that only the target's code generator knows}}
  // expected-note @unknown {{pyrepro-compile takes such a model}}
  %0 = stream.tensor.sizeof on(#hal.device.affinity<@cpu>) tensor<4xf32, #iree_encoding.testing<>> : index
  util.return
}
