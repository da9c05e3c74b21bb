"""The rules on what HAL's objects allow."""

from pyrepro_opt.lint.findings import Rule


class BufferUsage(Rule, name="buffer-usage", severity="error"):
    """A buffer is used in a way that its usage or memory type does not allow.

    The allocator places a buffer by what it is told. The runtime refuses any other use, or, with
    validation off, the device faults.

    Example:
      util.func @f(%allocator: !hal.allocator, %device: !hal.device, %done: !hal.fence, %v: i32) {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %any = arith.constant -1 : i64
        %now = util.null : !hal.fence
        %type = hal.memory_type<"DeviceLocal"> : i32
    -   %usage = hal.buffer_usage<"DispatchStorage"> : i32
    +   %usage = hal.buffer_usage<"DispatchStorage|TransferTarget"> : i32
        %b = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any)
            type(%type) usage(%usage) : !hal.buffer{%c64}
        hal.device.queue.fill<%device : !hal.device> affinity(%any) wait(%now) signal(%done)
            target(%b : !hal.buffer)[%c0] length(%c64) pattern(%v : i32) flags("None")
        util.return
      }
    """


class CommandBufferState(Rule, name="command-buffer-state", severity="error"):
    """A command buffer is submitted unfinished, or takes what it no longer or never could.

    It takes commands of its categories until it is finalized. Only then can it be submitted, and
    just once if its mode is OneShot.

    Example:
      util.func @f(%device: !hal.device, %ready: !hal.fence, %done: !hal.fence) {
        %any = arith.constant -1 : i64
        %cmd = hal.command_buffer.create device(%device : !hal.device) mode(OneShot)
            categories(Transfer) affinity(%any) : !hal.command_buffer
    +   hal.command_buffer.finalize<%cmd : !hal.command_buffer>
        hal.device.queue.execute<%device : !hal.device> affinity(%any) wait(%ready) signal(%done)
            commands(%cmd) flags("None")
        util.return
      }
    """
