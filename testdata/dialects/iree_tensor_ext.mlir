module {
  util.func public @bindings(%arg0: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x4xf32>>, %arg1: index, %arg2: !iree_tensor_ext.dispatch.tensor<readonly:f32>) {
    %0 = iree_tensor_ext.dispatch.tensor.load %arg0, offsets = [%arg1, 0], sizes = [1, 4], strides = [1, 1] {x} : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x4xf32>>{%arg1} -> tensor<4xf32>
    iree_tensor_ext.dispatch.tensor.store %0, %arg0, offsets = [0, 0], sizes = [1, 4], strides = [%arg1, 1] {x} : tensor<4xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?x4xf32>>{%arg1}
    %1 = iree_tensor_ext.dispatch.workload.ordinal {x} %arg1, 0 : index
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice {x}(%arg1)
    %result_x, %result_y, %result_z = iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier {x} workgroups(%x, %y, %z) workload(%arg1)
    util.return
  }
  util.func public @tensors(%arg0: tensor<?xf32>, %arg1: index, %arg2: tensor<?xindex>) attributes {dims = #iree_tensor_ext.sparse_iteration_dims<[0, 1]>} {
    %0 = iree_tensor_ext.bitcast %arg0 : tensor<?xf32>{%arg1} -> tensor<?xi32>{%arg1} attributes {x}
    %1 = iree_tensor_ext.compute_barrier.start %arg0 : tensor<?xf32>{%arg1} -> tensor<?xf32> attributes {x}
    %2 = iree_tensor_ext.compute_barrier.end %arg0 : tensor<?xf32>{%arg1} -> tensor<?xf32>
    %3 = iree_tensor_ext.cast_to_ragged_shape %arg0 ragged_dim(0) column_lengths(%arg2) num_ragged_rows(%arg1) {x} : (tensor<?xf32>{%arg1}, tensor<?xindex>) -> tensor<?x?xf32, #iree_tensor_ext.ragged_shape<0>>
    %4 = iree_tensor_ext.linearize_ragged_dims %3 {x} : tensor<?x?xf32, #iree_tensor_ext.ragged_shape<0>> -> tensor<?xf32>{%arg1}
    util.return
  }
}

