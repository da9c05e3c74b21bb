// RUN: pyrepro-opt --iree-stream-specialize-encodings --mlir-print-local-scope %s | FileCheck %s

#open = #iree_encoding.testing<>
util.global private @plain = #hal.device.target<"local", [#hal.executable.target<"a", "b">]> : !hal.device
util.global private @tiling = #hal.device.target<"local", [#hal.executable.target<"a", "b", {iree.encoding.resolver = #iree_encoding.specialization_resolver<1>}>]> : !hal.device

// The size of a tensor depends on how its device lays it out.
// CHECK-LABEL: @resolver_of_the_device_gives_the_layout
// CHECK-NEXT: layouts = [#iree_encoding.specialized<1, tensor<4xf32>>]
util.func @resolver_of_the_device_gives_the_layout() -> index {
  %0 = stream.tensor.sizeof on(#hal.device.affinity<@tiling>) tensor<4xf32, #open> : index
  util.return %0 : index
}

// Nothing asks for another.
// CHECK-LABEL: @device_without_a_resolver_keeps_the_plain_layout
// CHECK-NEXT: layouts = [#iree_encoding.identity]
util.func @device_without_a_resolver_keeps_the_plain_layout() -> index {
  %0 = stream.tensor.sizeof on(#hal.device.affinity<@plain>) tensor<4xf32, #open> : index
  util.return %0 : index
}

// An encoding is what leaves the layout open.
// CHECK-LABEL: @tensor_without_an_encoding_stays
// CHECK-NEXT: tensor<4xf32> : index
util.func @tensor_without_an_encoding_stays() -> index {
  %0 = stream.tensor.sizeof on(#hal.device.affinity<@tiling>) tensor<4xf32> : index
  util.return %0 : index
}
