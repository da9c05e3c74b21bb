// RUN: pyrepro-opt %s --convert-to-stream --refine-usage --schedule-execution --inject-sync --reuse-allocations -o %t --run --schedule=adversarial --function=main --input='4xi32=1 2 3 4'  | FileCheck %s
// RUN: pyrepro-lint %t
// The second update overwrites the last two words of the first: 1 4 from x*x, then all of 2x.
// CHECK: result[0]: 6xi32=1 4 2 4 6 8{{$}}
!t = tensor<4xi32>
flow.executable private @both {
  flow.executable.export public @f workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @f(%a: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>>, %p: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>, %q: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>) {
      %a_in = iree_tensor_ext.dispatch.tensor.load %a, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>> -> tensor<4xi32>
      %init = tensor.empty() : tensor<4xi32>
      %p_out = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%a_in, %a_in : tensor<4xi32>, tensor<4xi32>) outs(%init : tensor<4xi32>) {
      ^bb0(%l: i32, %m: i32, %o: i32):
        %v = arith.addi %l, %m : i32
        linalg.yield %v : i32
      } -> tensor<4xi32>
      %q_out = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%a_in, %a_in : tensor<4xi32>, tensor<4xi32>) outs(%init : tensor<4xi32>) {
      ^bb0(%l: i32, %m: i32, %o: i32):
        %v = arith.muli %l, %m : i32
        linalg.yield %v : i32
      } -> tensor<4xi32>
      iree_tensor_ext.dispatch.tensor.store %p_out, %p, offsets = [0], sizes = [4], strides = [1] : tensor<4xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>
      iree_tensor_ext.dispatch.tensor.store %q_out, %q, offsets = [0], sizes = [4], strides = [1] : tensor<4xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>
      return
    }
  }
}
util.func public @main(%xv: !hal.buffer_view) -> (!hal.buffer_view) {
  %x = hal.tensor.import %xv "x" : !hal.buffer_view -> !t
  %k0 = arith.constant 0 : index
  %k2 = arith.constant 2 : index
  %s:2 = flow.dispatch @both::@f(%x) : (!t) -> (!t, !t)
  %z = flow.tensor.empty : tensor<6xi32>
  %z1 = flow.tensor.update %s#1, %z[%k0] : !t -> %z as tensor<6xi32>
  %z2 = flow.tensor.update %s#0, %z1[%k2] : !t -> %z1 as tensor<6xi32>
  %out0 = hal.tensor.export %z2 "out0" : tensor<6xi32> -> !hal.buffer_view
  util.return %out0 : !hal.buffer_view
}
