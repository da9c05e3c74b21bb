module attributes {stream.resources = #stream.resource_config<{max_allocation_size = 1024, min_buffer_offset_alignment = 0, max_buffer_range = 0, min_buffer_range_alignment = 0, index_bits = 64, alias_mutable_bindings = false, memory_model = Unified}>} {
  util.global private @ready = #stream.timepoint<immediate> : !stream.timepoint
  util.global private @weights = #stream.parameter.named<"model"::"w", {hint = 1 : i64}> : tensor<4xf32>
  util.global private @bias = #stream.parameter.named<"b"> : tensor<4xf32>
  stream.executable private @code attributes {note} {
    stream.executable.export public @run workgroups(%arg0: index) -> (index, index, index) {
      stream.return %arg0, %arg0, %arg0 : index, index, index
    } attributes {note}
    stream.executable.export public @run as("again") 
    stream.executable.export public @run as("marked")  attributes {note}
    builtin.module {
      func.func @run(%arg0: !stream.binding, %arg1: index, %arg2: !stream.binding) {
        %0 = stream.binding.subspan %arg0[%arg1] : !stream.binding -> memref<?xf32>{%arg1}
        %workgroup_id_0 = stream.dispatch.workgroup.id[0] : index
        %workgroup_count_1 = stream.dispatch.workgroup.count[1] : index
        %workgroup_size_2 = stream.dispatch.workgroup.size[2] : index
        return
      }
    }
  }
  stream.async.func private @outside(%arg0: !stream.resource<*> {my.note}, %arg1: index) -> (%arg0, !stream.resource<*>)
  stream.cmd.func private @command(%arg0[%arg1 for %arg2]: !stream.resource<transient> {my.note}, %arg3: index) -> i32
  util.func public @tensors(%arg0: !util.buffer, %arg1: !stream.resource<*>, %arg2: !stream.resource<staging>, %arg3: index, %arg4: index, %arg5: f32, %arg6: i64) {
    %0 = stream.tensor.import on(#hal.device.promise<@device>) consume %arg0 : !util.buffer -> tensor<?xf32>{%arg4} in !stream.resource<external>{%arg3}
    %1 = stream.tensor.export %0 : tensor<?xf32>{%arg4} in !stream.resource<external>{%arg3} -> !util.buffer
    %2 = stream.tensor.sizeof on(#hal.device.promise<@device>) tensor<?xf32>{%arg4} : index
    %empty = stream.tensor.empty : tensor<4xf32> in !stream.resource<*>{%arg3}
    %cst = stream.tensor.constant : tensor<2xi8> in !stream.resource<*> = dense<[1, 2]> : tensor<2xi8>
    %3 = stream.tensor.splat %arg5 : f32 -> tensor<?xf32>{%arg4} in !stream.resource<*>{%arg3}
    %4 = stream.tensor.clone %arg1 : tensor<4xf32> in !stream.resource<*>{%arg3} -> tensor<?xi32>{%arg4} in !stream.resource<*>{%arg3}
    %5 = stream.tensor.encode %arg1 : tensor<4xf32> in !stream.resource<*>{%arg3} -> tensor<4xf32> in !stream.resource<*>{%arg4}
    %6 = stream.tensor.slice %arg1[%arg4 for %arg3] : tensor<4xf32> in !stream.resource<*>{%arg3} -> tensor<?xf32>{%arg3} in !stream.resource<*>{%arg4}
    %7 = stream.tensor.fill %arg5, %arg1[%arg4 for %arg3] : f32 -> tensor<?xf32>{%arg4} in %arg1 as !stream.resource<*>{%arg3}
    %8 = stream.tensor.update %empty, %arg1[%arg4] : tensor<4xf32> in !stream.resource<*>{%arg3} -> tensor<8xf32> in %arg1 as !stream.resource<*>{%arg4}
    %9 = stream.tensor.load %arg2[%arg4] : tensor<4xf32> in !stream.resource<staging>{%arg3} -> f32
    %10 = stream.tensor.store %arg5, %arg2 : f32 -> tensor<f32> in %arg2 as !stream.resource<staging>{%arg3}
    stream.tensor.trace "seen" = [
      %arg2 : tensor<?xf32>{%arg4} in !stream.resource<staging>{%arg3},
      %arg2 : tensor<f32> in !stream.resource<staging>{%arg3}
    ]
    %11:2 = stream.tensor.dispatch @code::@run[%arg3](%arg4, %arg1) : (index, tensor<?xf32>{%arg4} in !stream.resource<*>{%arg3}) -> (tensor<?xf32>{%arg4} in %arg1{%arg3}, tensor<2xf32> in !stream.resource<*>{%arg4})
    %12 = stream.tensor.parameter.load %arg0::%1[%arg6] : tensor<4xf32> in !stream.resource<*>{%arg3}
    %13 = stream.tensor.parameter.write %arg1 -> %arg0[%arg6] : tensor<?xf32>{%arg4} in !stream.resource<*>{%arg3}
    util.return
  }
  util.func public @values(%arg0: !stream.resource<*>, %arg1: !stream.resource<*>, %arg2: !stream.resource<staging>, %arg3: index, %arg4: index, %arg5: index, %arg6: i32, %arg7: !stream.timepoint, %arg8: !stream.channel) {
    %0 = stream.async.alloca on(#hal.device.promise<@device>) : !stream.resource<*>{%arg3}
    %cst = stream.async.constant await(%arg7) : !stream.resource<*>{%arg3} = dense<3> : tensor<2xi8>
    %1 = stream.async.splat await(%arg7) %arg6 : i32 -> !stream.resource<*>{%arg3}
    %2 = stream.async.clone %arg0 : !stream.resource<*>{%arg3} -> !stream.resource<external>{%arg3} attributes {note}
    %3 = stream.async.slice %arg0[%arg4 to %arg5] : !stream.resource<*>{%arg3} -> !stream.resource<*>{%arg5}
    %4 = stream.async.fill %arg6, %arg0[%arg4 to %arg5 for %arg3] : i32 -> %arg0 as !stream.resource<*>{%arg3}
    %5 = stream.async.update %arg1, %arg0[%arg4 to %arg5] : !stream.resource<*>{%arg5} -> %arg0 as !stream.resource<*>{%arg3}
    %6 = stream.async.copy %arg1[%arg4 to %arg5], %arg0[%arg5 to %arg3], %arg4 : !stream.resource<*>{%arg5} -> %arg0 as !stream.resource<*>{%arg3}
    %7 = stream.async.collective<reduce with sum : f32>[%arg3] on(#hal.device.promise<@device>) channel(%arg8) target(%arg6) %arg1[%arg4 to %arg5 for %arg3], %arg0[%arg4 to %arg5 for %arg3] : !stream.resource<*>{%arg3} -> %arg0 as !stream.resource<*>{%arg3}
    %8 = stream.async.barrier %arg0 : !stream.resource<*>{%arg3}
    %9 = stream.async.cast on(#hal.device.promise<@device>) %arg0 : !stream.resource<*>{%arg3} -> !stream.resource<external>{%arg3} {note}
    %10 = stream.async.transfer on(#hal.device.promise<@device>) %arg0 : !stream.resource<*>{%arg3} from(#hal.device.promise<@a>) -> to(#hal.device.promise<@b>) !stream.resource<*>{%arg3} storage = reuse attributes {note}
    %11 = stream.async.transfer %arg0 : !stream.resource<*>{%arg3} from(#hal.device.promise<@a>) -> !stream.resource<staging>{%arg3} storage = copy
    %12 = stream.async.load %arg2[%arg4] : !stream.resource<staging>{%arg3} -> vector<2xf32>
    %13 = stream.async.store %arg6, %arg2[%arg4] : i32 -> %arg2 as !stream.resource<staging>{%arg3}
    %14:2 = stream.async.dispatch {@code::@run, @code::@again}[%arg3](%arg3, %arg0[%arg4 to %arg5 for %arg3]) {note} : (index, !stream.resource<*>{%arg3}) -> (%arg0{%arg3}, !stream.resource<*>{%arg5})
    %15 = stream.async.dispatch @code::@again(%arg0[%arg4 to %arg5 for %arg3]) : (!stream.resource<*>{%arg3}) -> !stream.resource<*>{%arg5}
    %16:2 = stream.async.call @outside(%arg0[%arg4 to %arg5 for %arg3], %arg3) : (!stream.resource<*>{%arg3}, index) -> (%arg0{%arg3}, !stream.resource<transient>{%arg5})
    %results:2, %result_timepoint = stream.async.execute on(#hal.device.promise<@device>) await(%arg7) => with(%arg0 as %arg9: !stream.resource<*>{%arg3}) -> (%arg0{%arg3}, !stream.resource<*>{%arg5}) {
      %17 = stream.async.concurrent with() -> !stream.resource<*>{%arg5} {
        %18 = stream.async.splat %arg6 : i32 -> !stream.resource<*>{%arg5}
        stream.yield %18 : !stream.resource<*>{%arg5}
      }
      stream.yield %arg9, %17 : !stream.resource<*>{%arg3}, !stream.resource<*>{%arg5}
    } => !stream.timepoint
    %result_timepoint_0 = stream.async.execute with() {
      stream.yield
    } => !stream.timepoint
    util.return
  }
  util.func public @commands(%arg0: !stream.resource<transient>, %arg1: index, %arg2: index, %arg3: i32, %arg4: !stream.timepoint, %arg5: !stream.channel) {
    %0 = stream.cmd.execute once on(#hal.device.promise<@device>) await(%arg4) => with(%arg0 as %arg6: !stream.resource<transient>{%arg1}) {
      stream.cmd.flush to(#hal.device.promise<@a>) %arg6[%arg2 for %arg1] : !stream.resource<transient>{%arg1}
      stream.cmd.invalidate from(#hal.device.promise<@a>) %arg6[%arg2 for %arg1] : !stream.resource<transient>{%arg1}
      stream.cmd.discard %arg6[%arg2 for %arg1] : !stream.resource<transient>{%arg1}
      stream.cmd.concurrent {
        stream.cmd.fill %arg3, %arg6[%arg2 for %arg1] : i32 -> !stream.resource<transient>{%arg1}
        stream.cmd.serial {
          stream.cmd.copy %arg6[%arg2], %arg6[%arg1], %arg2 : !stream.resource<transient>{%arg1} -> !stream.resource<transient>{%arg1}
        } attributes {note}
      }
      stream.cmd.collective<send : si8>[%arg1] channel(%arg5) param(%arg3 : i32) {
        ro %arg6[%arg2 for %arg1] : !stream.resource<transient>{%arg1}
      }
      stream.cmd.dispatch @code::@run[%arg1](%arg2 : index) {
        rw %arg6[%arg2 for %arg1] : !stream.resource<transient>{%arg1},
        wo %arg6[%arg1 for %arg2] : !stream.resource<transient>{%arg1}
      } attributes {note}
      stream.cmd.dispatch @elsewhere::@run {
        ro %arg6[%arg2 for %arg1] : !stream.resource<transient>{%arg1}
      }
      %1 = stream.cmd.call @command(rw %arg6[%arg2 for %arg1], %arg1) : (!stream.resource<transient>{%arg1}, index) -> i32
    } => !stream.timepoint
    util.return
  }
  util.func public @resources(%arg0: !stream.resource<transient>, %arg1: !stream.resource<staging>, %arg2: !util.buffer, %arg3: index, %arg4: index, %arg5: i32, %arg6: i64, %arg7: !stream.timepoint) {
    %0 = stream.resource.alloc uninitialized on(#hal.device.promise<@device>) : !stream.resource<external>{%arg3}
    %result, %result_timepoint = stream.resource.alloca uninitialized : !stream.resource<transient>{%arg3} => !stream.timepoint
    %result_0, %result_timepoint_1 = stream.resource.alloca uninitialized indeterminate on(#hal.device.promise<@device>) await(%arg7) => {note} !stream.resource<transient>{%arg3} => !stream.timepoint
    %1 = stream.resource.dealloca origin await(%arg7) => %arg0 : !stream.resource<transient>{%arg3} => !stream.timepoint
    stream.resource.retain %arg0 : !stream.resource<transient>{%arg3}
    %is_terminal = stream.resource.release %arg0 : !stream.resource<transient>{%arg3}
    %is_terminal_2 = stream.resource.is_terminal %arg0 : !stream.resource<transient>{%arg3}
    %2 = stream.resource.size %arg0 : !stream.resource<transient>
    %did_map, %result_3 = stream.resource.try_map %arg2[%arg4] : !util.buffer -> i1, !stream.resource<constant>{%arg3}
    %3 = stream.resource.load %arg1[%arg4] : !stream.resource<staging>{%arg3} -> i32
    stream.resource.store %arg5, %arg1[%arg4] : i32 -> !stream.resource<staging>{%arg3}
    %4:3 = stream.resource.pack on(#hal.device.promise<@device>) offset(%arg4) slices({
      [0, 2] = %arg3,
      [1, 4] = %arg4
    }) : index
    %5 = stream.resource.pack slices({}) : index
    %results:2, %result_timepoint_4 = stream.resource.constants : 
      !stream.resource<constant>{%arg3} = dense<1> : tensor<2xi8>,
      !stream.resource<constant>{%arg4} = #stream.parameter.named<"b"> : tensor<4xf32>
      => !stream.timepoint
    %6 = stream.resource.subview %arg0[%arg4] : !stream.resource<transient>{%arg3} -> !stream.resource<transient>{%arg4}
    %result_5, %result_timepoint_6 = stream.resource.transients await(%arg7) => %arg0 : !stream.resource<transient>{%arg3} from %0 : !stream.resource<external>{%arg3} => !stream.timepoint
    %file = stream.file.constant %arg2[%arg4 for %arg3] : !util.buffer{%arg3} -> !stream.file
    %7 = stream.file.read : %file[%arg6], %arg0[%arg4], %arg3 : !stream.file -> !stream.resource<transient>{%arg3} => !stream.timepoint
    %8 = stream.file.write await(%arg7) => %arg0[%arg4], %file[%arg6], %arg3 : !stream.resource<transient>{%arg3} -> !stream.file => !stream.timepoint
    util.return
  }
  util.func public @parameters(%arg0: !stream.resource<transient>, %arg1: !util.buffer, %arg2: !util.buffer, %arg3: index, %arg4: index, %arg5: index, %arg6: i64, %arg7: !stream.timepoint) {
    %result, %result_timepoint = stream.async.parameter.load await(%arg7) %arg1::%arg2[%arg6] : !stream.resource<constant>{%arg3} => !stream.timepoint
    %result_0, %result_timepoint_1 = stream.async.parameter.read %arg2[%arg6] -> %arg0[%arg4 to %arg5 for %arg3] : !stream.resource<transient>{%arg3} => !stream.timepoint
    %result_2, %result_timepoint_3 = stream.async.parameter.write %arg0[%arg4 to %arg5 for %arg3] -> %arg1::%arg2[%arg6] : !stream.resource<transient>{%arg3} => !stream.timepoint
    %result_4, %result_timepoint_5 = stream.async.parameter.gather {
      %arg2[%arg6] -> %arg0[%arg4 to %arg5 for %arg3] : !stream.resource<transient>{%arg3},
      %arg2[%arg6] -> %arg0[%arg5 to %arg3 for %arg4] : !stream.resource<transient>{%arg3}
    } : !stream.resource<transient> => !stream.timepoint
    %result_6, %result_timepoint_7 = stream.async.parameter.scatter await(%arg7) {
      %arg0[%arg4 to %arg5 for %arg3] : !stream.resource<transient>{%arg3} -> %arg1::%arg2[%arg6]
    } : !stream.resource<transient> => !stream.timepoint
    %results:2, %result_timepoint_8 = stream.cmd.parameter.load {
      %arg1::%arg2[%arg6] : !stream.resource<constant>{%arg3},
      %arg1::%arg2[%arg6] : !stream.resource<constant>{%arg4}
    } => !stream.timepoint
    %0 = stream.cmd.parameter.read await(%arg7) => %arg2[%arg6] -> %arg0[%arg4 for %arg3] : !stream.resource<transient>{%arg3} => !stream.timepoint
    %1 = stream.cmd.parameter.write %arg0[%arg4 for %arg3] : !stream.resource<transient>{%arg3} -> %arg1::%arg2[%arg6] => !stream.timepoint
    %2 = stream.cmd.parameter.gather on(#hal.device.promise<@device>) {
      %arg1::%arg2[%arg6] -> %arg0[%arg4 for %arg3] : !stream.resource<transient>{%arg3}
    } => !stream.timepoint
    %3 = stream.cmd.parameter.scatter await(%arg7) => {
      %arg0[%arg4 for %arg3] : !stream.resource<transient>{%arg3} -> %arg2[%arg6]
    } => !stream.timepoint
    util.return
  }
  util.func public @timeline(%arg0: !stream.resource<transient>, %arg1: !stream.resource<staging>, %arg2: index, %arg3: !stream.test.fence, %arg4: !util.buffer) {
    %0 = stream.timepoint.immediate => !stream.timepoint
    %1 = stream.timepoint.import on(#hal.device.promise<@device>) %arg3, %arg2 : (!stream.test.fence, index) => !stream.timepoint
    %2 = stream.timepoint.export %1 => (!stream.test.fence)
    stream.timepoint.chain_external %1 => (%arg3 : !stream.test.fence)
    %3 = stream.timepoint.join max(%0, %1) => !stream.timepoint
    %result, %result_timepoint = stream.timepoint.barrier %arg0 : !stream.resource<transient>{%arg2} => !stream.timepoint
    %4:2 = stream.timepoint.await sync %3 => %arg0, %arg1 : !stream.resource<transient>{%arg2}, !stream.resource<staging>{%arg2}
    %results, %result_timepoint_0 = stream.test.timeline_op await_limit(2) await(%0, %1) => with(%arg0) : (!stream.resource<transient>{%arg2}) -> !stream.resource<transient>{%arg2} => !stream.timepoint
    %5 = stream.test.timeline_aware(%arg0) waits(%2) signals(%arg3) : (!stream.resource<transient>) -> !stream.resource<transient>
    %channel = stream.channel.create on(#hal.device.promise<@device>) id(%arg4) group("all") rank(%arg2) count(%arg2) : !stream.channel
    %channel_1 = stream.channel.split %channel, %arg2, %arg2 : !stream.channel -> !stream.channel
    %ccl_rank = stream.channel.rank %channel_1 : index
    %ccl_count = stream.channel.count %channel_1 : index
    %6:2 = stream.context.resolve on(#hal.device.promise<@device>) : !hal.device, i64
    util.return
  }
}

