// A right plan that IREE 3.14 miscompiles, unless the two fills have patterns of one length.
#executable_target_vmvx_bytecode_fb = #hal.executable.target<"vmvx", "vmvx-bytecode-fb", {iree.encoding.resolver = #iree_cpu.vmvx_encoding_resolver<>, ukernels = "none"}>
#device_target_local = #hal.device.target<"local", [#executable_target_vmvx_bytecode_fb]> : !hal.device
module attributes {stream.affinity.default = #hal.device.affinity<@a>} {
  util.global private @a = #device_target_local
  util.func public @f0(%arg0: !hal.buffer_view, %arg1: i32, %arg2: i32) -> (!hal.buffer_view, !hal.buffer_view) {
    %c0_i8 = arith.constant 0 : i8
    %c8 = arith.constant 8 : index
    %c128 = arith.constant 128 : index
    %c0 = arith.constant 0 : index
    %c9_i32 = arith.constant 9 : i32
    %c2 = arith.constant 2 : index
    %0 = arith.index_cast %arg2 : i32 to index
    %element_type_i32 = hal.element_type<i32> : i32
    %dense_row_major = hal.encoding_type<dense_row_major> : i32
    hal.buffer_view.assert<%arg0 : !hal.buffer_view> message("tensor") shape([%c8]) type(%element_type_i32) encoding(%dense_row_major)
    %1 = arith.andi %0, %c2 : index
    %2 = arith.cmpi eq, %1, %c0 : index
    %3 = scf.if %2 -> (!stream.resource<external>) {
      %result, %result_timepoint = stream.resource.alloca uninitialized : !stream.resource<external>{%c128} => !stream.timepoint
      %5 = stream.cmd.execute await(%result_timepoint) => with(%result as %arg3: !stream.resource<external>{%c128}) {
        stream.cmd.fill %c9_i32, %arg3[%c0 for %c128] : i32 -> !stream.resource<external>{%c128}
      } => !stream.timepoint
      %6 = stream.timepoint.await %5 => %result : !stream.resource<external>{%c128}
      %7 = util.optimization_barrier %6 : !stream.resource<external>
      scf.yield %7 : !stream.resource<external>
    } else {
      %result, %result_timepoint = stream.resource.alloca uninitialized : !stream.resource<external>{%c128} => !stream.timepoint
      %5 = stream.cmd.execute await(%result_timepoint) => with(%result as %arg3: !stream.resource<external>{%c128}) {
        stream.cmd.fill %c0_i8, %arg3[%c0 for %c128] : i8 -> !stream.resource<external>{%c128}
      } => !stream.timepoint
      %6 = stream.timepoint.await %5 => %result : !stream.resource<external>{%c128}
      %7 = util.optimization_barrier %6 : !stream.resource<external>
      scf.yield %7 : !stream.resource<external>
    }
    %4 = stream.tensor.export %3 : tensor<32xi32> in !stream.resource<external>{%c128} -> !hal.buffer_view
    util.return %4, %arg0 : !hal.buffer_view, !hal.buffer_view
  }
}
