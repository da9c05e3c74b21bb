module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" : #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 1572864 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>>>, hacc.hivmc_version = #hacc.hivmc_version<"0.2.0">, hacc.target = #hacc.target<"Ascend910B4">} {
  func.func private @tiling() attributes {hacc.dummy_func = #hacc.dummy_func, hacc.function_kind = #hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<tiling_function>}
  func.func @kernel(%arg0: memref<4xf32> {hacc.arg_type = #hacc.arg_type<input>, hacc.input_idx = #hacc.input_idx<0>}, %arg1: memref<4xf32> {hacc.output_idx = #hacc.output_idx<1>}) attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>, hacc.tiling_function = #hacc.tiling_function<@tiling>} {
    return
  }
}
