// RUN: pyrepro-opt --iree-stream-encode-device-tensors %s | FileCheck %s

// The host gives each element eight bytes.
// CHECK-LABEL: @odd_width_is_loaded_wide_and_truncated
// CHECK: %[[WIDE:.+]] = iree_tensor_ext.dispatch.tensor.load {{.+}} -> tensor<4xi64>
// CHECK-NEXT: arith.trunci %[[WIDE]] : tensor<4xi64> to tensor<4xi33>
stream.executable private @odd_width_is_loaded_wide_and_truncated {
  builtin.module {
    func.func @f(%b: !stream.binding, %at: index) -> tensor<4xi33> {
      %0 = stream.binding.subspan %b[%at] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi33>>
      %1 = iree_tensor_ext.dispatch.tensor.load %0, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi33>> -> tensor<4xi33>
      return %1 : tensor<4xi33>
    }
  }
}

// The host packs two of them in a byte, as the kernel expects.
// CHECK-LABEL: @nibbles_stay_packed
// CHECK: stream.binding.subspan {{.+}}tensor<4xi4>>
// CHECK-NOT: arith.trunci
stream.executable private @nibbles_stay_packed {
  builtin.module {
    func.func @f(%b: !stream.binding, %at: index) -> tensor<4xi4> {
      %0 = stream.binding.subspan %b[%at] : !stream.binding -> !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi4>>
      %1 = iree_tensor_ext.dispatch.tensor.load %0, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi4>> -> tensor<4xi4>
      return %1 : tensor<4xi4>
    }
  }
}
