#device_target_bare = #hal.device.target<"bare"> : !hal.device
#executable_target_vmvx_bytecode_fb = #hal.executable.target<"vmvx", "vmvx-bytecode-fb", {a = 1 : i64}>
#device_target_local_task_1_ = #hal.device.target<"local-task", {ordinal = 1 : index}, [#executable_target_vmvx_bytecode_fb]> : !hal.device
module attributes {test.affinities = #hal.device.optimal<[#hal.device.affinity<@a, [1, 63]>, #hal.device.promise<@b>, #hal.device.promise<@c, [0]>]>, test.alias = [#hal.device.alias<"vulkan"> : !hal.device, #hal.device.alias<"hip"[3], {a = 1 : i64}> : !hal.device], test.convention = #hal.abi.convention<coarse_fences>, test.devices = #hal.device.select<[#device_target_local_task_1_, #device_target_bare, #hal.device.ordinal<2> : !hal.device, #hal.device.fallback<@other> : !hal.device]> : !hal.device, test.topology = #hal.device.topology<links = [(@a -> @b = {unified_memory = true, transparent_access = true}), (@b -> @a = {})]>} {
}

// -----
module {
  func.func private @types(!hal.allocator, !hal.buffer, !hal.buffer_view, !hal.channel, !hal.command_buffer, !hal.device, !hal.event, !hal.executable, !hal.fence, !hal.file, !hal.semaphore)
}

// -----
module {
  func.func @buffers(%arg0: !hal.device, %arg1: i64, %arg2: index, %arg3: !util.buffer, %arg4: i32) {
    %memory_type = hal.memory_type<"HostVisible|DeviceVisible|DeviceLocal"> : i32
    %memory_type_0 = hal.memory_type<"HostVisible|HostCoherent|HostLocal"> : i32
    %memory_type_1 = hal.memory_type<"None"> : i32
    %buffer_usage = hal.buffer_usage<"TransferSource|TransferTarget|Transfer|DispatchStorageRead|DispatchStorageWrite|DispatchStorage|MappingScoped|MappingAccessRandom|Mapping"> : i32
    %buffer_usage_2 = hal.buffer_usage<TransferSource> : i32
    %allocator = hal.device.allocator<%arg0 : !hal.device> : !hal.allocator
    %device, %queue_affinity = hal.allocator.select from([
      (%arg0, %arg1 : !hal.device, i64),
      (%arg0, %arg1 : !hal.device, i64)
    ]) type(%memory_type) usage(%buffer_usage) : !hal.device, i64
    %memory_types, %buffer_usage_3 = hal.allocator.resolve_memory_properties for(#hal.device.affinity<@a>) lifetime(transient) : i32, i32
    %memory_types_4, %buffer_usage_5 = hal.allocator.resolve_memory_properties lifetime("*") : i32, i32
    %buffer = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%arg1) type(%memory_type) usage(%buffer_usage) : !hal.buffer{%arg2}
    %did_import, %mapped = hal.allocator.import<%allocator : !hal.allocator> source(%arg3 : !util.buffer)[%arg2, %arg2] affinity(%arg1) type(%memory_type) usage(%buffer_usage) : i1, !hal.buffer
    hal.buffer.assert<%buffer : !hal.buffer> message("m") allocator(%allocator : !hal.allocator) minimum_length(%arg2) type(DeviceVisible) usage("TransferSource|TransferTarget|Transfer|DispatchStorageRead|DispatchStorageWrite|DispatchStorage")
    hal.buffer.allocation.preserve<%buffer : !hal.buffer>
    %was_terminal = hal.buffer.allocation.discard<%buffer : !hal.buffer> : i1
    %is_terminal = hal.buffer.allocation.is_terminal<%buffer : !hal.buffer> : i1
    %buffer_6 = hal.buffer.subspan<%buffer : !hal.buffer>[%arg2, %arg2] : !hal.buffer
    %length = hal.buffer.length<%buffer : !hal.buffer> : index
    %0 = hal.buffer.load<%buffer : !hal.buffer>[%arg2] : f32
    hal.buffer.store<%buffer : !hal.buffer>[%arg2] value(%0 : f32)
    %element_type_f32 = hal.element_type<f32> : i32
    %element_type_complex3Cf323E = hal.element_type<complex<f32>> : i32
    %dense_row_major = hal.encoding_type<dense_row_major> : i32
    %view = hal.buffer_view.create buffer(%buffer : !hal.buffer)[%arg2, %arg2] shape([%arg2, %length]) type(%element_type_f32) encoding(%dense_row_major) : !hal.buffer_view
    hal.buffer_view.assert<%view : !hal.buffer_view> message("m") shape([]) type(%element_type_f32) encoding(%dense_row_major)
    %buffer_7 = hal.buffer_view.buffer<%view : !hal.buffer_view> : !hal.buffer
    %1 = hal.buffer_view.element_type<%view : !hal.buffer_view> : i32
    %2 = hal.buffer_view.encoding_type<%view : !hal.buffer_view> : i32
    %3 = hal.buffer_view.rank<%view : !hal.buffer_view> : index
    %4 = hal.buffer_view.dim<%view : !hal.buffer_view>[1] : index
    hal.buffer_view.trace "k" = %view, %view : !hal.buffer_view, !hal.buffer_view
    return
  }
}

// -----
module {
  func.func @commands(%arg0: !hal.device, %arg1: i64, %arg2: index, %arg3: !util.buffer, %arg4: i32, %arg5: !hal.buffer, %arg6: !hal.executable) {
    %channel = hal.channel.create device(%arg0 : !hal.device) affinity(%arg1) flags("None") id(%arg3) group(%arg3) rank(%arg4) count(%arg4) : !hal.channel
    %channel_0 = hal.channel.split<%channel : !hal.channel> color(%arg4) key(%arg4) flags(Reserved) : !hal.channel
    %ccl_rank, %ccl_count = hal.channel.rank_and_count<%channel : !hal.channel> : i32, i32
    %cmd = hal.command_buffer.create device(%arg0 : !hal.device) mode("OneShot|AllowInlineExecution") categories("Transfer|Dispatch") affinity(%arg1) bindings(%arg2) : !hal.command_buffer
    %0 = hal.command_buffer.device<%cmd : !hal.command_buffer> : !hal.device
    hal.command_buffer.begin_debug_group<%cmd : !hal.command_buffer> label("g")
    hal.command_buffer.fill_buffer<%cmd : !hal.command_buffer> target(%arg2 : index)[%arg2, %arg2] pattern(%arg4 : i32) flags("None")
    hal.command_buffer.update_buffer<%cmd : !hal.command_buffer> source(%arg3 : !util.buffer{%arg2})[%arg2] target(%arg5 : !hal.buffer)[%arg2] length(%arg2) flags("None")
    hal.command_buffer.copy_buffer<%cmd : !hal.command_buffer> source(%arg2 : index)[%arg2] target(%arg5 : !hal.buffer)[%arg2] length(%arg2) flags("None")
    hal.command_buffer.execution_barrier<%cmd : !hal.command_buffer> source("Dispatch|Transfer|CommandRetire") target(CommandIssue) flags("None")
    hal.command_buffer.flush_buffer<%cmd : !hal.command_buffer> target(%arg5 : !hal.buffer)[%arg2, %arg2]
    hal.command_buffer.invalidate_buffer<%cmd : !hal.command_buffer> target(%arg2 : index)[%arg2, %arg2]
    hal.command_buffer.collective<%cmd : !hal.command_buffer> channel(%channel : !hal.channel) op(<all_reduce with sum : f32>) send(%arg5 : !hal.buffer)[%arg2, %arg2] recv(%arg2 : index)[%arg2, %arg2] count(%arg2)
    hal.command_buffer.collective<%cmd : !hal.command_buffer> channel(%channel : !hal.channel) op(<send : si8>) param(%arg4 : i32) send(%arg5 : !hal.buffer)[%arg2, %arg2] count(%arg2)
    hal.command_buffer.dispatch<%cmd : !hal.command_buffer> target(%arg6 : !hal.executable)[%arg1] workgroups([%arg2, %arg2, %arg2]) constants([%arg4, %arg4]) bindings([
      (%arg5 : !hal.buffer)[%arg2, %arg2], 
      (%arg2 : index)[%arg2, %arg2]
    ]) flags("None")
    hal.command_buffer.dispatch.indirect<%cmd : !hal.command_buffer> target(%arg6 : !hal.executable)[%arg1] workgroups(%arg5 : !hal.buffer)[%arg2] bindings([
      (%arg5 : !hal.buffer)[%arg2, %arg2]
    ]) flags("None")
    hal.command_buffer.end_debug_group<%cmd : !hal.command_buffer>
    hal.command_buffer.finalize<%cmd : !hal.command_buffer>
    return
  }
}

// -----
module {
  func.func @queues(%arg0: i64, %arg1: index, %arg2: !util.buffer, %arg3: i32, %arg4: !hal.command_buffer) {
    %device_count = hal.devices.count : index
    %device_n = hal.devices.get %arg1 : !hal.device
    %c1 = arith.constant 1 : index
    %device_1 = hal.devices.get %c1 : !hal.device
    %device, %allocator, %queue_affinity = hal.device.resolve on(#hal.device.affinity<@a>) : !hal.device, !hal.allocator, i64
    %device_0 = hal.device.resolve : !hal.device
    %ok, %value = hal.device.query<%device_n : !hal.device> key("a" :: "b") : i1, i32 = 4 : i32
    %0 = hal.device.memoize<%device_n : !hal.device> affinity(%arg0) -> index {
      hal.return %arg1 : index
    }
    %fence = hal.fence.create device(%device_n : !hal.device) flags("None") : !hal.fence
    %fence_1 = hal.fence.join at([%fence, %fence]) flags("None") -> !hal.fence
    %1 = hal.fence.query<%fence : !hal.fence> : i32
    hal.fence.signal<%fence : !hal.fence>
    hal.fence.fail<%fence : !hal.fence> status(%arg3)
    %status = hal.fence.await until([%fence, %fence_1]) timeout_millis(%arg3) flags("None") : i32
    %memory_file = hal.ex.file.from_memory device(%device_n : !hal.device) affinity(%arg0) access("Read|Write") buffer(%arg2 : !util.buffer)[%arg1 for %arg1] flags(%arg3) : !hal.file
    %transient_buffer = hal.device.queue.alloca<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) pool(%arg0) type(%arg3) usage(%arg3) flags(IndeterminateLifetime) : !hal.buffer{%arg1}
    hal.device.queue.fill<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) target(%transient_buffer : !hal.buffer)[%arg1] length(%arg1) pattern(%arg3 : i32) flags("None")
    hal.device.queue.update<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) source(%arg2 : !util.buffer)[%arg1] target(%transient_buffer : !hal.buffer)[%arg1] length(%arg1) flags("None")
    hal.device.queue.copy<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) source(%transient_buffer : !hal.buffer)[%arg1] target(%transient_buffer : !hal.buffer)[%arg1] length(%arg1) flags("None")
    hal.device.queue.read<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) source(%memory_file : !hal.file)[%arg0] target(%transient_buffer : !hal.buffer)[%arg1] length(%arg1) flags("None")
    hal.device.queue.write<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) source(%transient_buffer : !hal.buffer)[%arg1] target(%memory_file : !hal.file)[%arg0] length(%arg1) flags("None")
    hal.device.queue.barrier<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) flags("None")
    hal.device.queue.execute<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) commands(%arg4) flags("None")
    hal.device.queue.execute.indirect<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) commands(%arg4) bindings([
      (%transient_buffer : !hal.buffer)[%arg1, %arg1], 
      (%transient_buffer : !hal.buffer)[%arg1, %device_count]
    ]) flags("None")
    hal.device.queue.dealloca<%device_n : !hal.device> affinity(%arg0) wait(%fence) signal(%fence_1) buffer(%transient_buffer : !hal.buffer) flags(PreferOrigin)
    hal.device.queue.flush<%device_n : !hal.device> affinity(%arg0)
    return
  }
}

// -----
#executable_target_b = #hal.executable.target<"a", "b">
#executable_target_embedded_elf_x86_64 = #hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">
#pipeline_layout = #hal.pipeline.layout<constants = 2, bindings = [#hal.pipeline.binding<storage_buffer, "ReadOnly|Indirect">, #hal.pipeline.binding<uniform_buffer>], flags = Indirect>
#pipeline_layout1 = #hal.pipeline.layout<bindings = []>
module {
  hal.executable private @ex attributes {a} {
    hal.executable.variant public @cpu target(#executable_target_embedded_elf_x86_64) objects([#hal.executable.object<{path = "a.o"}>, #hal.executable.object<{path = "b.o", data = dense<1> : vector<4xi8>}>]) sources({k = #hal.executable.object<{path = "k.c"}>}) {
      hal.executable.condition(%arg0: !hal.device) -> i1 {
        %ok, %value = hal.device.query<%arg0 : !hal.device> key("a" :: "b") : i1, i32
        hal.return %ok : i1
      }
      hal.executable.constant.block(%arg0: !hal.device) -> (i32, i32) as ("a", "b") {
        %c1_i32 = arith.constant 1 : i32
        hal.return %c1_i32, %c1_i32 : i32, i32
      }
      hal.executable.constant.block() -> i32 as "c" attributes {z} {
        %c1_i32 = arith.constant 1 : i32
        hal.return %c1_i32 : i32
      }
      hal.executable.export public @fast ordinal(0) layout(#pipeline_layout) condition(%arg0: !hal.device, %arg1: index) -> i1 {
        %true = arith.constant true
        hal.return %true : i1
      } fallback(@main) count(%arg0: !hal.device, %arg1: index) -> (index, index, index) {
        hal.return %arg1, %arg1, %arg1 : index, index, index
      } <workgroup_size = [4 : index, 1 : index, 1 : index], subgroup_size = 32, workgroup_local_memory = 16, source_locs = {a = 1 : i64}> attributes {z}
      hal.executable.export public @main ordinal(1) layout(#pipeline_layout) count(%arg0: !hal.device, %arg1: index) -> (index, index, index) {
        hal.return %arg1, %arg1, %arg1 : index, index, index
      }
      builtin.module {
        func.func @main(%arg0: memref<64xi8>) {
          %0 = hal.executable.constant.load "a" : i32
          %workgroup_id_x = hal.interface.workgroup.id[0] : index
          %workgroup_count_y = hal.interface.workgroup.count[1] upper_bound 8 : index
          %workgroup_size_z = hal.interface.workgroup.size[2] : index
          %1 = hal.interface.constant.load layout(#pipeline_layout) ordinal(1) alignment(4) values([4 : i32, 8 : i32]) : i32
          %2 = hal.interface.binding.subspan layout(#pipeline_layout) binding(0) alignment(64) offset(%workgroup_id_x) flags("ReadOnly|Indirect") : memref<?xf32, #hal.descriptor_type<storage_buffer>>{%workgroup_count_y}
          %3 = hal.interface.binding.subspan layout(#pipeline_layout) binding(1) : memref<4xf32>
          %4 = hal.instrument.workgroup[%arg0 : memref<64xi8>] dispatch(%0) : index
          hal.instrument.print[%arg0 : memref<64xi8> for %4] "x %d" * (%0 : i32)
          %5 = hal.instrument.value[%arg0 : memref<64xi8> for %4] 3 : i8 = %0 : i32
          %6 = hal.instrument.memory.load[%arg0 : memref<64xi8> for %4] %3[%workgroup_id_x], %0 : memref<4xf32>, i32
          %7 = hal.instrument.memory.store[%arg0 : memref<64xi8> for %4] %3[%workgroup_id_x], %0 : memref<4xf32>, i32
          return
        }
      }
    }
    hal.executable.binary public @bin <format = "elf", data = dense<1> : vector<4xi8>, mime_type = "x/y">
  }
  hal.executable.source private @src <objects = <{#executable_target_embedded_elf_x86_64 = [#hal.executable.object<{path = "a.o"}>], #executable_target_b = []}>> {
    hal.executable.export public @bare layout(#pipeline_layout1)
  }
  hal.executable public lazy @lz {
  }
  func.func @use(%arg0: !hal.device, %arg1: i64, %arg2: i32, %arg3: index) {
    %executable = hal.executable.create device(%arg0 : !hal.device) affinity(%arg1) target(@ex::@bin) constants([%arg2]) : !hal.executable
    %exe = hal.executable.lookup device(%arg0 : !hal.device) executable(@ex) : !hal.executable
    %ordinal = hal.executable.export.ordinal target(@ex::@cpu::@main) : index
    %function_id = hal.executable.lookup.function target(%executable : !hal.executable) function(@ex::@cpu::@main) : i64
    %workgroup_x, %workgroup_y, %workgroup_z = hal.executable.calculate_workgroups device(%arg0 : !hal.device) target(@ex::@cpu::@main) workload([%arg3]) : index, index, index
    return
  }
}

// -----
#executable_target_a = #hal.executable.target<"a", "a">
#executable_target_b = #hal.executable.target<"b", "b">
#pipeline_layout = #hal.pipeline.layout<constants = 1, bindings = [#hal.pipeline.binding<storage_buffer>]>
module {
  func.func @tensors(%arg0: !hal.buffer_view, %arg1: !hal.fence, %arg2: index, %arg3: !hal.buffer) {
    %0 = hal.tensor.import on(#hal.device.promise<@a>) wait(%arg1) => consume %arg0 offset(%arg2) "in" : !hal.buffer_view -> tensor<?xf32> as tensor<?xi32>{%arg2}
    %1 = hal.tensor.alias on(#hal.device.promise<@a>) wait(%arg1) => %0 : tensor<?xi32>{%arg2} to %arg3 : !hal.buffer
    %2 = hal.tensor.transients on(#hal.device.promise<@a>) %1 : tensor<?xi32>{%arg2} from %arg3 : !hal.buffer
    %3 = hal.tensor.barrier join(%2 : tensor<?xi32>) => %arg1 : !hal.fence
    %4 = hal.tensor.export on(#hal.device.promise<@a>) %3 "out" : tensor<?xi32>{%arg2} -> !hal.buffer_view
    %5:2 = hal.dispatch.extern "main"[%arg2](%0, %arg2) : (tensor<?xi32>{%arg2}, index) -> (%0{%arg2}, tensor<4xf32>) count(%arg4: !hal.device, %arg5: index) -> (index, index, index) {
      hal.return %arg5, %arg5, %arg5 : index, index, index
    } layout(#pipeline_layout) objects({
      #executable_target_a ordinal(1) = [#hal.executable.object<{path = "a.o"}>],
      #executable_target_b if(%arg4: !hal.device) -> i1 {
        %true = arith.constant true
        hal.return %true : i1
      } ordinal(2) = []
    }) <workgroup_size = [1 : index, 1 : index, 1 : index], subgroup_size = 4, workgroup_local_memory = 8> attributes {z}
    return
  }
}
