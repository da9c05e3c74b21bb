import numpy as np
import pytest

from pyrepro_opt import IRError, load, parse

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
BARRIER = (
    f'hal.command_buffer.execution_barrier{CB} source(Transfer) target(Dispatch) flags("None")'
)
FINALIZE = f"hal.command_buffer.finalize{CB}"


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


def run(
    *lines,
    mode="OneShot",
    usage="Transfer|DispatchStorage",
    memory="DeviceLocal",
    done="%first",
    executable=ADD,
):
    fence = 'hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence'
    newline = "\n"
    text = f"""{executable}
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
          categories("Transfer|Dispatch") affinity(%any) : !hal.command_buffer
      {newline.join(lines)}
      %status = hal.fence.await until([{done}]) timeout_millis(%seven) flags("None") : i32
      util.return %buffer : !hal.buffer
    }}"""
    (raw,) = load(parse(text), schedule="adversarial").call("main").results
    return raw.view(np.int32).tolist()


def test_barrier_orders_commands():
    assert run(FILL, BARRIER, dispatch(), FINALIZE, submit())[:4] == [7, 7, 14, 14]


def test_reusable_command_buffer_takes_a_new_table_each_time():
    start = (
        f"hal.device.queue.fill{DEVICE} wait(%none) signal(%first)"
        ' target(%buffer : !hal.buffer)[%c0] length(%c8) pattern(%seven : i32) flags("None")',
        '%third = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence',
    )
    twice = submit("%first", "%second", "%c0"), submit("%second", "%third", "%c8")
    got = run(*start, dispatch("%c0 : index"), FINALIZE, *twice, mode="None", done="%third")
    assert got == [7, 7, 14, 14, 21, 21]


@pytest.mark.parametrize(
    ("lines", "settings", "message"),
    [
        ([FILL, dispatch(), FINALIZE, submit()], {}, "race: "),
        ([FILL, FINALIZE, submit()], {"done": "%none"}, "race: "),
        ([FILL, FINALIZE, submit()], {"done": "%second"}, "deadlock: "),
        ([FILL, submit()], {}, "not finalized"),
        ([FINALIZE, FILL], {}, "finalized already"),
        ([FINALIZE, submit(), submit("%first", "%second")], {}, "OneShot .* second time"),
        (
            [FILL, FINALIZE, submit()],
            {"usage": "DispatchStorage"},
            "needs the usage TransferTarget",
        ),
        ([FILL, FINALIZE, submit()], {"memory": "HostLocal"}, "not DeviceVisible"),
        ([dispatch("%c1 : index"), FINALIZE, submit(slot="%c0")], {}, "slot 1 of a binding table"),
        ([dispatch(), FINALIZE, submit()], {"executable": COMPILED}, "is machine code already"),
    ],
)
def test_fault(lines, settings, message):
    with pytest.raises(IRError, match=message):
        run(*lines, **settings)
