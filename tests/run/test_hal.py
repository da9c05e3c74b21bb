import numpy as np
import pytest
from hal_programs import BARRIER, COMPILED, DEVICE, FILL, FINALIZE, dispatch, program, submit

from pyrepro_opt import IRError, load, parse


def run(*lines, **settings):
    (raw,) = load(parse(program(*lines, **settings)), schedule="adversarial").call("main").results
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
