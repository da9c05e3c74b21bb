module {
  util.global private @weight = #flow.parameter.named<"model"::"w", {a = 1 : i64}> : tensor<4xf32>
  util.global private @bias = #flow.parameter.named<"b"> : tensor<4xf32>
  flow.executable private @kernels attributes {x} {
    flow.executable.export public @scale as("other") workgroups(%arg0: index) -> (index, index, index) {
      flow.return %arg0, %arg0, %arg0 : index, index, index
    } attributes {x}
    flow.executable.export public @plain 
  }
  flow.func private @external(%arg0: tensor<?xf32> {x.a}, %arg1: index) -> (%arg0, i32) attributes {x}
  util.func public @dispatches(%arg0: tensor<?xf32>, %arg1: index, %arg2: !flow.dummy) {
    %0 = flow.dispatch @kernels::@other[%arg1](%arg0) {x} : (tensor<?xf32>{%arg1}) -> %arg0{%arg1}
    %1 = flow.dispatch {@kernels::@plain, @kernels::@plain}(%arg1) : (index) -> tensor<4xf32>
    %2:2 = flow.call @external(%arg0, %arg1) {x} : (tensor<?xf32>{%arg1}, index) -> (%arg0{%arg1}, i32)
    %3 = flow.dispatch.region[%arg1] -> (tensor<?xf32>{%arg1}) attributes {x} {
      flow.return %arg0 : tensor<?xf32>
    } count(%arg3: index) -> (index, index, index) {
      flow.return %arg3, %arg3, %arg3 : index, index, index
    }
    flow.dispatch.region -> () {
    }
    %4 = flow.dispatch.workgroups[%arg1](%arg0, %arg1) : (tensor<?xf32>{%arg1}, index) -> tensor<?xf32>{%arg1} attributes {x} =
        (%arg3: !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>, %arg4: index, %arg5: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>) {
      %workgroup_id_0 = flow.dispatch.workgroup.id[0] {x} : index
      %workgroup_count_1 = flow.dispatch.workgroup.count[1] : index
      %workgroup_size_2 = flow.dispatch.workgroup.size[2] : index
      %5 = flow.dispatch.tie_shape %arg3 {x} : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%arg4}
      flow.return {x}
    } count(%arg3: index) -> (index, index, index) {
      flow.return %arg3, %arg3, %arg3 : index, index, index
    }
    util.return
  }
  util.func public @tensors(%arg0: tensor<?xf32>, %arg1: index, %arg2: f32, %arg3: !util.buffer, %arg4: i64) {
    %0 = flow.tensor.constant {x} dense<1.000000e+00> : tensor<4xf32>
    %1 = flow.tensor.dynamic_constant {x} dense<1.000000e+00> : tensor<4xf32> -> tensor<?xf32>
    %2 = flow.tensor.tie_shape %arg0 {x} : tensor<?xf32>{%arg1}
    %3 = flow.tensor.reshape %arg0 : tensor<?xf32>{%arg1} -> tensor<1x?xf32>{%arg1} attributes {x}
    %4 = flow.tensor.bitcast %arg0 : tensor<?xf32>{%arg1} -> tensor<?xi32>{%arg1} attributes {x}
    %5 = flow.tensor.load %arg0[%arg1] : tensor<?xf32>{%arg1} attributes {x}
    %6 = flow.tensor.store %arg2, %arg0[%arg1] : tensor<?xf32>{%arg1} attributes {x}
    %7 = flow.tensor.alloca : tensor<?xf32>{%arg1} attributes {x}
    %8 = flow.tensor.empty : tensor<?xf32>{%arg1} attributes {x}
    %9 = flow.tensor.splat %arg2 : tensor<?xf32>{%arg1} attributes {x}
    %10 = flow.tensor.clone %arg0 : tensor<?xf32>{%arg1} attributes {x}
    %11 = flow.tensor.encode %arg0 : tensor<?xf32>{%arg1} -> tensor<?xf32>{%arg1} attributes {x}
    %12 = flow.tensor.barrier %arg0 : tensor<?xf32>{%arg1} on "here" attributes {x}
    %13 = flow.tensor.transfer %arg0 : tensor<?xf32>{%arg1} to "there" attributes {x}
    %14 = flow.tensor.slice %arg0[%arg1 for %arg1] : tensor<?xf32>{%arg1} -> tensor<4xf32> attributes {x}
    %15 = flow.tensor.update %0, %arg0[%arg1] : tensor<4xf32> -> %arg0 as tensor<?xf32>{%arg1} attributes {x}
    flow.tensor.trace "seen" = [%0 : tensor<4xf32>, %arg0 : tensor<?xf32>{%arg1}] attributes {x}
    flow.tensor.trace "one" = [%0 : tensor<4xf32>]
    %16 = flow.parameter.load %arg3::%arg3[%arg4] : tensor<?xf32>{%arg1} attributes {x}
    %17 = flow.parameter.write %arg0 -> %arg3[%arg4] : tensor<?xf32>{%arg1} attributes {x}
    util.return
  }
  util.func public @collectives(%arg0: tensor<4xf32>, %arg1: index) {
    %default_channel = flow.channel.default "group" : !flow.channel
    %channel = flow.channel.split %default_channel, %arg1, %arg1 : !flow.channel -> !flow.channel
    %channel_rank = flow.channel.rank %channel : index
    %channel_count = flow.channel.count %channel : index
    %0 = flow.collective.all_gather f32, %arg0, %arg0, %channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %1 = flow.collective.all_reduce sum, f32, %arg0, %arg0, %channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %2 = flow.collective.all_to_all ui8, %arg0, %arg0, %channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %3 = flow.collective.reduce_scatter maximum, bf16, %arg0, %arg0, %channel : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %arg0 as tensor<4xf32>
    %4 = flow.collective.send_recv si32, %arg0, %arg0, %channel, %arg1, %arg1 : (tensor<4xf32>, tensor<4xf32>, !flow.channel, index, index) -> %arg0 as tensor<4xf32>
    util.return
  }
}

