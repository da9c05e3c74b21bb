// RUN: pyrepro-opt --convert-to-hal %s | FileCheck %s

!r = !stream.resource<transient>
util.global private @gpu : !hal.device

// The allocation may still be in its queue, and IREE's runtime hangs on a subspan of that.
// CHECK-LABEL: @command_takes_the_whole_buffer
// CHECK-NOT: hal.buffer.subspan
// CHECK: util.return
util.func public @command_takes_the_whole_buffer(%which: i1, %byte: i8) -> !stream.timepoint
    attributes {stream.affinity = #hal.device.affinity<@gpu>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %all, %ready = stream.resource.alloca uninitialized : !r{%c128} => !stream.timepoint
  %low = stream.resource.subview %all[%c0] : !r{%c128} -> !r{%c64}
  %high = stream.resource.subview %all[%c64] : !r{%c128} -> !r{%c64}
  cf.br ^loop(%low : !r)
^loop(%half: !r):
  %done = stream.cmd.execute await(%ready) => with(%half as %x: !r{%c64}) {
    stream.cmd.fill %byte, %x[%c0 for %c64] : i8 -> !r{%c64}
  } => !stream.timepoint
  cf.cond_br %which, ^loop(%high : !r), ^end
^end:
  util.return %done : !stream.timepoint
}
