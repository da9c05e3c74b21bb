// RUN: pyrepro-opt --iree-stream-tensor-transformation-pipeline %s -o %t.tensor
// RUN: FileCheck %s --check-prefix=TENSOR < %t.tensor
// RUN: pyrepro-opt --iree-stream-async-transformation-pipeline %t.tensor -o %t.async
// RUN: FileCheck %s --check-prefix=ASYNC < %t.async
// RUN: pyrepro-opt --iree-stream-async-transformation-pipeline=initialization-mode=async %t.tensor | FileCheck %s --check-prefix=LAZY
// RUN: pyrepro-opt --iree-stream-cmd-transformation-pipeline %t.async | FileCheck %s --check-prefix=CMD
// RUN: pyrepro-opt --iree-stream-transformation-pipeline %s | FileCheck %s --check-prefix=ALL

// ASYNC-LABEL: util.initializer
// ASYNC: stream.timepoint.await sync
// LAZY-LABEL: util.initializer
// LAZY-NOT: sync %
util.global private @weights = dense<[1.0, 2.0]> : tensor<2xf32>

// ALL-LABEL: func.func @kernel
// ALL-SAME: !stream.binding {stream.alignment = 64 : index}, %arg2: i32, %arg3: i32)
flow.executable private @e {
  flow.executable.export public @kernel
  builtin.module {
    func.func @kernel(%w: !iree_tensor_ext.dispatch.tensor<readonly:tensor<2xf32>>, %n: index, %out: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<2xf32>>) {
      %0 = util.optimization_barrier %n : index
      return
    }
  }
}

// TENSOR: stream.tensor.dispatch @e::@kernel
// ASYNC: stream.async.dispatch @e::@kernel
// CMD: stream.cmd.dispatch @e::@kernel(%arg0 : index)
// ALL: stream.cmd.dispatch @e::@kernel({{.+}} : i32, i32)
util.func public @main(%n: index) -> !hal.buffer_view {
  %w = util.global.load @weights : tensor<2xf32>
  %0 = flow.dispatch @e::@kernel(%w, %n) : (tensor<2xf32>, index) -> tensor<2xf32>
  %1 = hal.tensor.export %0 : tensor<2xf32> -> !hal.buffer_view
  util.return %1 : !hal.buffer_view
}
