"""The transfers of `memref` and `affine`, which run beside the program until it waits for them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence

from pyrepro_opt.device import Buffer, Mode, Task
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_S, space_of
from pyrepro_opt.dialects.memref.accesses import StartsTransfer
from pyrepro_opt.dialects.memref.views import memref_type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.cores import running
from pyrepro_opt.run.interpreter import Frame, Machine
from pyrepro_opt.run.memrefs import MemRef

_ENGINE = "the DMA engine"
"""On a core it is a pipe of its own, which no flag can name."""


def _unawaited(machine: Machine) -> dict[tuple[Buffer, int], deque[Task]]:
    """By the place of their tag, oldest first."""
    return defaultdict(deque)


def _speed(memref: Value) -> int:
    """As in MLIR, a memory with a greater number is faster."""
    space = memref_type(memref).space
    is_on_chip = space_of(memref.type) not in (None, GLOBAL)
    return space.value if isinstance(space, IntegerAttr) else int(is_on_chip)


def start(op: StartsTransfer, frame: Frame, indices: Sequence[Sequence[int]]) -> None:
    """`indices` has the subscripts of each memref, in the order of the op's roles."""
    values = [value for value, _ in op.items()]
    source, target, tag = (
        frame[values[at]].element(indices[at], op)
        for at in map(op.roles.index, ("source", "target", "tag"))
    )
    count, runs = frame[values[op.roles.index("count")]], frame.all(values[len(op.roles) :])
    stride, run = runs or (1, 1)
    if source.dtype != target.dtype:
        raise ValueError(f"cannot copy the elements of {values[0].type} to {values[1].type}")
    if run < 1 or count % run:
        raise ValueError(f"cannot move {count} elements in runs of {run}")
    steps = (run, stride) if _speed(values[0]) > _speed(values[1]) else (stride, run)
    source, target = (
        side.laid_out(side.offset, (count // run, run), (step, 1))
        for side, step in zip((source, target), steps, strict=True)
    )
    device, regions = frame.machine.device, (source.region(op), target.region(op))

    def action() -> None:
        for region, mode in zip(regions, (Mode.READ, Mode.WRITE), strict=True):
            device.touch(region, mode, op)
        array = target.array()
        array[...] = source.array()
        target.keep(array)

    if core := running.get():
        after = [core.issue(op, PIPE_S, lambda: None)]
        task = core.issue(op, _ENGINE, action, after, source.byte_size)
    else:
        task = device.submit(action, name=f"'{op.name}'", origin=op)
    frame.machine.state(_unawaited)[tag.buffer, tag.start].append(task)


def wait(op: Op, frame: Frame, tag: MemRef) -> None:
    started = frame.machine.state(_unawaited)[tag.buffer, tag.start]
    if not started:
        raise op.error("deadlock: no transfer with its tag has started")
    if core := running.get():
        core.coroutine.finish(core.issue(op, PIPE_S, lambda: None, [started.popleft()]))
    else:
        frame.machine.device.wait(started.popleft(), origin=op)
