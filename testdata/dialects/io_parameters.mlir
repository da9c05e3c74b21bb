module {
  util.func public @transfers(%arg0: !hal.device, %arg1: i64, %arg2: !hal.fence, %arg3: !hal.fence, %arg4: i32, %arg5: !util.buffer, %arg6: !util.buffer, %arg7: index, %arg8: !hal.buffer) {
    %0:2 = io_parameters.load<%arg0 : !hal.device> affinity(%arg1) wait(%arg2) signal(%arg3) type(%arg4) usage(%arg4) {
      %arg6::%arg5[%arg1] : !hal.buffer{%arg7},
      %arg6::%arg5[%arg1] : !hal.buffer{%arg7}
    } attributes {x}
    io_parameters.gather<%arg0 : !hal.device> affinity(%arg1) wait(%arg2) signal(%arg3) {
      %arg5[%arg1] -> %arg8[%arg7 for %arg7] : !hal.buffer,
      %arg5[%arg1] -> %arg8[%arg7 for %arg7] : !hal.buffer
    }
    io_parameters.scatter<%arg0 : !hal.device> affinity(%arg1) wait(%arg2) signal(%arg3) {
      %arg8[%arg7 for %arg7] : !hal.buffer -> %arg6::%arg5[%arg1]
    }
    util.return
  }
}

