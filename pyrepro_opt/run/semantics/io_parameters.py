"""External weights, at the level of HAL."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyrepro_opt.dialects.io_parameters import Gather, Load
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.extents import buffer_name
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.parameters import Parameters
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.hal.buffers import Allocator, present
from pyrepro_opt.run.semantics.hal.queues import between_fences


def _read(op: Load | Gather, frame: Frame) -> list[Array]:
    scope, parameters = frame[op.scope].text if op.scope else "", frame.machine.state(Parameters)
    places = zip(*map(frame.all, (op.keys, op.parameter_offsets, op.lengths)), strict=True)
    return [parameters.read(scope, key.text, offset, length) for key, offset, length in places]


@semantics(Load)
def load(op: Load, frame: Frame) -> Sequence[Any]:
    device, allocator = frame.machine.device, frame.machine.state(Allocator)
    between_fences(op, frame, device.join)
    return [
        allocator.adopt(device.wrap(each, buffer_name(op)), op, frame) for each in _read(op, frame)
    ]


@semantics(Gather)
def gather(op: Gather, frame: Frame) -> None:
    whole, arrays = present(frame[op.buffer]), _read(op, frame)
    targets = [whole.part(*frame.all(part)) for part in op.ranges()]
    between_fences(op, frame, partial(frame.machine.state(Queue).write, op, targets, arrays))
