"""Queue operations. Each waits for one fence and signals another, and nothing else orders them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyrepro_opt.device import Task
from pyrepro_opt.dialects.hal import (
    queues,
)
from pyrepro_opt.run.extents import buffer_name
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.hal.buffers import Allocator, bound, present
from pyrepro_opt.run.semantics.hal.commands import command_buffer, copy, fill, snapshot
from pyrepro_opt.run.semantics.hal.fences import reached, signal


def between_fences(op: Any, frame: Frame, submit: Callable[[Sequence[Task]], Task]) -> None:
    queue, after = frame.machine.state(Queue), reached([frame[op.wait_fence]], frame.machine)
    done = queue.submission(op, None, after, lambda: queue.add(op, submit))
    signal(frame[op.signal_fence], [done], op, frame.machine)


@semantics(queues.FileFromMemory)
def file_from_memory(op: queues.FileFromMemory, frame: Frame) -> Sequence[Any]:
    return [frame[op.buffer].part(frame[op.offset], frame[op.length])]


@semantics(queues.QueueFlush)
def flush(op: queues.QueueFlush, frame: Frame) -> None:
    """The simulated device holds no submission back."""


@semantics(queues.QueueBarrier)
def barrier(op: queues.QueueBarrier, frame: Frame) -> None:
    between_fences(op, frame, frame.machine.device.join)


@semantics(queues.QueueAlloca)
def alloca(op: queues.QueueAlloca, frame: Frame) -> Sequence[Any]:
    machine, after = frame.machine, reached([frame[op.wait_fence]], frame.machine)
    buffer, ready = machine.device.alloc_async(frame[op.result_size], after, buffer_name(op), op)
    signal(frame[op.signal_fence], [ready], op, machine)
    return [machine.state(Allocator).adopt(buffer, op, frame)]


@semantics(queues.QueueDealloca)
def dealloca(op: queues.QueueDealloca, frame: Frame) -> None:
    buffer = present(frame[op.buffer]).buffer
    between_fences(op, frame, lambda after: frame.machine.device.free_async(buffer, after, op))


@semantics(queues.QueueFill)
def queue_fill(op: queues.QueueFill, frame: Frame) -> None:
    between_fences(op, frame, partial(fill, op, frame, bound(op, frame)))


@semantics(queues.QueueTransfer)
def transfer(op: Any, frame: Frame) -> None:
    """Between buffers, files and host memory, which are all ranges of bytes here."""
    bound(op, frame)
    frame = snapshot(op, frame)
    sides = (op.source, op.source_offset), (op.target, op.target_offset)
    ranges = [present(frame[whole]).part(frame[at], frame[op.length]) for whole, at in sides]
    between_fences(op, frame, partial(copy, op, frame, ranges))


@semantics(queues.Submission)
def execute(op: queues.Submission, frame: Frame) -> None:
    table = [
        present(buffer).part(offset, None if length < 0 else length)
        for buffer, offset, length in map(frame.all, op.table)
    ]
    between_fences(op, frame, partial(command_buffer(op, frame).submit, table))
