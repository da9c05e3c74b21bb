"""Addresses, registers and the other work of the scalar unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrepro_opt.device import Flag
from pyrepro_opt.dialects.hivm import scalar, sync
from pyrepro_opt.dialects.hivm.launch import is_over_sub_blocks
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_ALL, PIPE_S, chip_of, space_of
from pyrepro_opt.dialects.memref.views import memref_type
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.numerics.arrays import as_array, dtype_of, like
from pyrepro_opt.run import addresses
from pyrepro_opt.run.cores import this_core
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.memrefs import MemRef
from pyrepro_opt.run.semantics.hivm.driver import cannot_run
from pyrepro_opt.run.semantics.memref import allocated, placed, read
from pyrepro_opt.run.values import show_array


def in_turn(op: Op, choices: Sequence[Value], frame: Frame) -> int:
    """The address of a multi-buffer in this iteration."""
    around = op.ancestors() if len(choices) > 1 else ()
    loops = [e for e in around if isinstance(e, Structured) and e.is_loop]
    loops = [each for each in loops if not is_over_sub_blocks(each)]
    nest = [each for each in loops if isinstance(each, For)]
    number, weight = 0, 1
    if loops and (nest != loops or chip_of(op).has_running_counters):
        number = frame.trips.get(loops[0], 0)
    else:
        for loop in nest:
            counter, lower, upper, step = frame.all([loop.counter, *loop.operands[:3]])
            number += weight * ((counter - lower) // step)
            weight *= -((lower - upper) // step)
    return int(frame[choices[number % len(choices)]])


@semantics(scalar.PointerCast)
def pointer_cast(op: scalar.PointerCast, frame: Frame) -> Sequence[Any]:
    type, address = memref_type(op.memref), in_turn(op, op.addrs, frame)
    sizes, space = frame.all(merged(type.shape, op.dynamic_sizes)), space_of(type)
    if space == GLOBAL or (space is None and addresses.is_global(address)):
        buffer, start = addresses.place_of(frame.machine, address)
        # As with any pointer, its views may reach all that follows it.
        memref = placed(type, sizes, lambda size: (buffer, start))
        return [memref._replace(allocation=range(start, buffer.size))]
    return [placed(type, sizes, lambda size: (this_core().memory(space or "ub"), address))]


@semantics(scalar.Bitcast)
def bitcast(op: scalar.Bitcast, frame: Frame) -> Sequence[Any]:
    source, dtype = frame[op.source], dtype_of(op.converted.type)
    if dtype_of(op.source.type).itemsize != dtype.itemsize:
        raise ValueError(f"cannot view {op.source.type} as {op.converted.type}")
    if isinstance(source, MemRef):
        return [source._replace(dtype=dtype)]
    return [like(as_array(source, op.source.type).view(dtype), [source])]


@semantics(scalar.GetBlockIdx)
def get_block_idx(op: Op, frame: Frame) -> Sequence[Any]:
    return [this_core().block]


@semantics(scalar.GetBlockNum)
def get_block_num(op: Op, frame: Frame) -> Sequence[Any]:
    return [this_core().grid.blocks]


@semantics(scalar.GetSubBlockIdx)
def get_sub_block_idx(op: Op, frame: Frame) -> Sequence[Any]:
    return [this_core().sub_block]


@semantics(scalar.GetSubBlockNum)
def get_sub_block_num(op: Op, frame: Frame) -> Sequence[Any]:
    core = this_core()
    return [len(core.siblings(core.kind))]


@semantics(scalar.GetSysCnt)
def get_sys_cnt(op: Op, frame: Frame) -> Sequence[Any]:
    return [int(frame.machine.device.now)]


@semantics(scalar.Control)
def control(op: scalar.Control, frame: Frame) -> None:
    """The simulated core has a control register, but no masks or caches."""
    if op.control_bits:
        this_core().control_bits.update(op.control_bits)


@semantics(scalar.Debug)
def debug(op: scalar.Debug, frame: Frame) -> None:
    value = frame[op.arg]
    if isinstance(value, MemRef):
        value = read(op, frame, value)
    elif not isinstance(op.arg.type, ShapedType):
        value = as_array(value, op.arg.type)
    if op.debugtype != "assert":
        frame.machine.options.on_print(op, f"{op.prefix}{show_array(value)}")
    elif not np.all(value):
        raise ValueError(f"fails: {op.prefix}")


@semantics(sync.CreateSyncBlockLock)
def create_lock(op: sync.CreateSyncBlockLock, frame: Frame) -> Sequence[Any]:
    type, made = memref_type(op.memref), this_core().grid.lock_variables
    if op not in made:
        made[op] = allocated(frame.machine, type, type.shape, "a lock")
    return [made[op]]


@semantics(sync.SyncBlockLock, sync.SyncBlockUnlock)
def lock(op: sync.LockOp, frame: Frame) -> None:
    """Cores get the lock in the order in which they ask for it."""
    core, variable = this_core(), frame[op.lock_var]
    place, locks = (variable.buffer, variable.start), core.grid.locks
    if place not in locks:
        locks[place] = Flag("the release of a lock")
        core.pipes.raise_flag(locks[place], core.device.immediate)
    if isinstance(op, sync.SyncBlockLock):
        core.pipes.wait_flag(PIPE_S, locks[place], op)
    else:
        core.barrier(op, PIPE_ALL)
        core.pipes.set_flag(PIPE_S, locks[place], op)


@semantics(sync.FreeLockVar)
def free_lock(op: Op, frame: Frame) -> None:
    """Here a core that never asks for a lock holds up no other."""


cannot_run("only ops of `llvm` make its pointer, and those do not run", scalar.LoadScalar)
