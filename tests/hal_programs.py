"""Small HAL programs, for the runner and for the linter."""

LAYOUT = (
    "#hal.pipeline.layout<constants = 1, bindings = ["
    "#hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>"
)
TARGET = '#hal.executable.target<"vmvx", "vmvx-bytecode-fb">'
SOURCE, RESULT = (
    f"!iree_tensor_ext.dispatch.tensor<{a}only:tensor<2xi32>>" for a in ("read", "write")
)
BOX = "offsets = [0], sizes = [2], strides = [1]"
ADD = f"""
hal.executable private @add {{
  hal.executable.variant public @vmvx target({TARGET}) {{
    hal.executable.export public @run ordinal(0) layout({LAYOUT})
    builtin.module {{
      func.func @run() {{
        %n = hal.interface.constant.load layout({LAYOUT}) ordinal(0) : i32
        %a = hal.interface.binding.subspan layout({LAYOUT}) binding(0) : {SOURCE}
        %b = hal.interface.binding.subspan layout({LAYOUT}) binding(1) : {RESULT}
        %x = iree_tensor_ext.dispatch.tensor.load %a, {BOX} : {SOURCE} -> tensor<2xi32>
        %y = tensor.splat %n : tensor<2xi32>
        %z = arith.addi %x, %y : tensor<2xi32>
        iree_tensor_ext.dispatch.tensor.store %z, %b, {BOX} : tensor<2xi32> -> {RESULT}
        return
      }}
    }}
  }}
}}"""
COMPILED = """
hal.executable private @add {
  hal.executable.binary public @vmvx attributes {data = dense<0> : vector<4xi8>, format = "vmvx"}
}"""
CB, DEVICE = "<%cb : !hal.command_buffer>", "<%device : !hal.device> affinity(%any)"
FILL = (
    f"hal.command_buffer.fill_buffer{CB} target(%buffer : !hal.buffer)[%c0, %c8]"
    ' pattern(%seven : i32) flags("None")'
)
FINALIZE = f"hal.command_buffer.finalize{CB}"


def barrier(source, target):
    masks = f'source("{source}") target("{target}")'
    return f'hal.command_buffer.execution_barrier{CB} {masks} flags("None")'


BARRIER = barrier("Transfer", "Dispatch")


def dispatch(buffer="%buffer : !hal.buffer"):
    return (
        f"hal.command_buffer.dispatch{CB} target(%exe : !hal.executable)[%entry]"
        " workgroups([%c1, %c1, %c1]) constants([%seven])"
        f' bindings([({buffer})[%c0, %c8], ({buffer})[%c8, %c8]]) flags("None")'
    )


def submit(wait="%none", signal="%first", slot=None):
    op, table = (
        (".indirect", f"bindings([(%buffer : !hal.buffer)[{slot}, %c16]])") if slot else ("", "")
    )
    return (
        f"hal.device.queue.execute{op}{DEVICE} wait({wait}) signal({signal}) commands(%cb)"
        f' {table} flags("None")'
    )


def program(
    *lines,
    mode="OneShot",
    usage="Transfer|DispatchStorage",
    memory="DeviceLocal",
    categories="Transfer|Dispatch",
    done="%first",
    executable=ADD,
):
    fence = 'hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence'
    newline = "\n"
    return f"""{executable}
    util.func public @main() -> !hal.buffer {{
      {" ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 8, 16, 24))}
      %seven = arith.constant 7 : i32
      %any = arith.constant -1 : i64
      %entry = arith.constant 0 : i64
      %none = util.null : !hal.fence
      %device = hal.devices.get %c0 : !hal.device
      %allocator = hal.device.allocator<%device : !hal.device> : !hal.allocator
      %type = hal.memory_type<"{memory}"> : i32
      %usage = hal.buffer_usage<"{usage}"> : i32
      %buffer = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any) type(%type)
          usage(%usage) : !hal.buffer{{%c24}}
      %exe = hal.executable.lookup device(%device : !hal.device) executable(@add) : !hal.executable
      %first = {fence}
      %second = {fence}
      %cb = hal.command_buffer.create device(%device : !hal.device) mode("{mode}")
          categories("{categories}") affinity(%any) : !hal.command_buffer
      {newline.join(lines)}
      %status = hal.fence.await until([{done}]) timeout_millis(%seven) flags("None") : i32
      util.return %buffer : !hal.buffer
    }}"""
