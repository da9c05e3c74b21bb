// The deallocation awaits the allocation, where it should await the fill.
!buffer = !stream.resource<transient>
util.func @clear(%zero: i32) -> !stream.timepoint {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %scratch, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
  %done = stream.cmd.execute await(%made) => with(%scratch as %x: !buffer{%c64}) {
    stream.cmd.fill %zero, %x[%c0 for %c64] : i32 -> !buffer{%c64}
  } => !stream.timepoint
  %freed = stream.resource.dealloca await(%made) => %scratch : !buffer{%c64} => !stream.timepoint
  util.return %freed : !stream.timepoint
}
