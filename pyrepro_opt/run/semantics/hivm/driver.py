"""Turns an op's effects into tasks on the pipes. All that an op adds is its arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product, zip_longest
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import Mode, Region, Task
from pyrepro_opt.dialects.hivm import machine, scalar, sync
from pyrepro_opt.dialects.hivm.cube import UnitFlagged
from pyrepro_opt.dialects.hivm.dma import NZ2ND, Fixpipe, Store
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.ir import effects
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.effects import AtomicWrite, Effect, Flag, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I8, ShapedType
from pyrepro_opt.numerics.arrays import Array, as_array
from pyrepro_opt.run.cores import Core, this_core
from pyrepro_opt.run.coupling import twin_of
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.memrefs import MemRef, out_of_bounds
from pyrepro_opt.run.unit_flags import Use


def _atomic_mode(control_bits: Mapping[int, bool]) -> tuple[str, Type] | None:
    type, kind = (
        sum([control_bits.get(bit, False) << place for place, bit in enumerate(bits)])
        for bits in (scalar.ATOMIC_TYPE_BITS, scalar.ATOMIC_KIND_BITS)
    )
    if type >= len(scalar.ATOMIC_TYPES) or (type and kind >= len(scalar.ATOMIC_KINDS)):
        return "no known kind", I8
    element = scalar.ATOMIC_TYPES[type]
    return (scalar.ATOMIC_KINDS[kind], element) if element else None


class Data:
    """The operands of one op as arrays: `data[op.src]` to read, and `data.outs` to change."""

    def __init__(self, op: Work, frame: Frame, core: Core) -> None:
        self.op = op
        self.options = frame.machine.options
        self._core = core
        self.atomic_mode = _atomic_mode(core.control_bits)
        """The kind and the type of the update that every store to global memory now is."""
        self._values = {operand: frame[operand] for operand in (*op.operands, *op.scratch)}
        self._read_earlier: dict[Value, Array] = {}
        self._changed: list[tuple[MemRef, Array]] = []
        self.outs: list[Array] = []

    def __getitem__(self, value: Value) -> Array:
        held = self._read_earlier.get(value, self._values[value])
        if isinstance(held, MemRef):
            held = held.array()
        elif not isinstance(value.type, ShapedType):
            held = as_array(held, value.type)
        array: Array = held.view()
        array.flags.writeable = False
        return array

    def all(self, values: Sequence[Value]) -> list[Array]:
        return [self[value] for value in values]

    def is_global(self, value: Value) -> bool:
        """Before there are address spaces, only the op can tell."""
        space = machine.space_of(value.type)
        if space is None and isinstance(self.op, Store | Fixpipe | NZ2ND):
            return value is self.op.dst and value.type.is_mutable
        return space == machine.GLOBAL

    def number(self, item: Value | int | None, default: int = 0) -> int:
        return default if item is None else item if isinstance(item, int) else int(self[item])

    def writable(self, value: Value) -> Array:
        """A memref's own elements, or a copy of a tensor."""
        held = self._values[value]
        return self._to_change(held) if isinstance(held, MemRef) else np.array(held)

    def on_second_vector_core(self, value: Value) -> Array:
        """The elements to change at an output's address in the block's other vector buffer."""
        held, core = self._values[value], self._core
        others = [each for each in core.siblings(machine.VECTOR) if each.sub_block]
        buffer = twin_of(held.buffer, others[0]) if others and isinstance(held, MemRef) else None
        if buffer is None:
            raise ValueError("cannot be run: two destinations need a mixed kernel, and an address")
        twin = held._replace(buffer=buffer)
        core.device.touch(twin.region(self.op), Mode.WRITE)
        return self._to_change(twin)

    def left_of(self, value: Value, width: int) -> Array:
        """The elements to change just before each row of an output."""
        held = self._values[value]
        if not isinstance(held, MemRef):
            return np.empty((*held.shape[:-1], 0), held.dtype)
        start = held.offset - width * held.strides[-1]
        margin = held.laid_out(start, (*held.sizes[:-1], width), held.strides)
        self._core.device.touch(margin.region(self.op), Mode.WRITE)
        return self._to_change(margin)

    def offset_of(self, value: Value) -> int:
        return int(self._values[value].offset)

    def pointed_at(self, value: Value, offsets: Array, mode: Mode) -> tuple[Array, Array]:
        """All elements of a memref's allocation, and the places among them of some offsets from its
        first one. Only those count as touched."""
        held = self._values[value]
        whole = held.laid_out(0, [8 * len(held.allocation) // held.bits], [1])
        places = self.checked(offsets.astype(np.int64) + held.offset, whole.sizes[0])
        ordered = np.unique(places)
        for run in (
            np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1) if places.size else ()
        ):
            self._core.device.touch(whole.box([int(run[0])], [len(run)], [1]).region(self.op), mode)
        return whole.array() if mode is Mode.READ else self._to_change(whole), places

    def _to_change(self, memref: MemRef) -> Array:
        self._changed.append((memref, memref.array()))
        return self._changed[-1][1]

    def put(self, *arrays: Array) -> None:
        """Fills the outputs with arrays of just their shapes. Later arrays may go unused."""
        if len(self.outs) > len(arrays):
            raise ValueError(f"has {len(self.outs)} outputs, but can fill only {len(arrays)}")
        for out, array in zip(self.outs, arrays, strict=False):
            if out.shape != array.shape:
                raise ValueError(f"gives the shape {list(array.shape)} for {list(out.shape)}")
            out[...] = array

    def checked(self, indices: Array, size: int) -> Array:
        """The indices, which must all be below `size`."""
        wrong = indices[(indices < 0) | (indices >= size)]
        if wrong.size:
            raise out_of_bounds(self.op, f"element {wrong[0]} of {size}")
        return indices

    def read_now(self, value: Value) -> None:
        """Keeps an input for a later pipe, since its buffer may be reused by then."""
        self._read_earlier[value] = self[value].copy()

    def compute(self, arithmetic: Arithmetic) -> None:
        self.outs = [self.writable(value) for value in self.op.outputs]
        try:
            arithmetic(self.op, self)
        except ValueError as error:
            # By now the interpreter is at some later op.
            raise self.op.error(str(error)) from error
        except (IndexError, TypeError) as error:
            # The vendor's verifier lets operands pass that fit no arithmetic, and so does ours.
            raise self.op.error(f"cannot be run on these operands: {error}") from error
        for memref, array in self._changed:
            memref.keep(array)
        self.options.on_work(self.op)


Arithmetic = Callable[[Any, Data], None]


def computes(*ops: type[Work]) -> Callable[[Arithmetic], Arithmetic]:
    """Makes `arithmetic(op, data)` what fills the outputs of these ops, or families of ops."""

    def register(arithmetic: Arithmetic) -> Arithmetic:
        semantics(*ops)(partial(perform, arithmetic))
        return arithmetic

    return register


@dataclass(frozen=True)
class Refusal:
    """The semantics of an op that has none. The reference page gives the reason too."""

    why: str

    def __call__(self, op: Op, frame: Frame) -> None:
        raise ValueError(f"cannot be run: {self.why}")


def cannot_run(why: str, *ops: type[Op]) -> None:
    semantics(*ops)(Refusal(why))


class _BufferUse(NamedTuple):
    value: Value
    region: Region
    mode: Mode
    size: int


def _access(effect: Read | Write, frame: Frame, data: Data) -> _BufferUse:
    value = effect.buffer
    assert isinstance(value, Value)
    mode = Mode.READ if isinstance(effect, Read) else Mode.WRITE
    is_global = data.atomic_mode is not None and data.is_global(value)
    if isinstance(effect, AtomicWrite) or (is_global and mode is Mode.WRITE):
        mode = Mode.ATOMIC
    return _BufferUse(value, frame[value].region(data.op), mode, frame[value].byte_size)


def _pipe_if_access(effect: Effect) -> str | None:
    return machine.pipe_of(effect.on) if isinstance(effect, Read | Write) else None


def _unit_flag_use(op: Work, frame: Frame) -> Use | None:
    """The first mode whose condition holds is the op's. With none, it uses no unit flags."""
    if not isinstance(op, UnitFlagged) or not op.unit_flag_mode:
        return None
    choices = zip(op.unit_flag_mode, frame.all(op.unit_flag_cond) or [True], strict=True)
    mode = next((mode for mode, holds in choices if holds), "DISABLED")
    accumulator = frame[op.accumulator]
    if not (mode.startswith("ENABLED") and isinstance(accumulator, MemRef)):
        return None
    return Use(accumulator.region(op), isinstance(op, Fixpipe), mode == "ENABLED_WITH_UPDATE")


def perform(arithmetic: Arithmetic, op: Work, frame: Frame) -> Sequence[Any] | None:
    """Each run of accesses on one pipe is a task. The last one follows the others and computes."""
    if op.pipe is None:
        raise ValueError("cannot be run: no pipe joins these two memories")
    core = this_core()
    if not core.is_in_order:
        _check_inner_flags(op, core, frame)
    data = Data(op, frame, core)
    steps = [(pipe, list(group)) for pipe, group in groupby(op.effects(), _pipe_if_access)]
    if (use := _unit_flag_use(op, frame)) and use.is_reader:
        # It frees the accumulator once it has read it, and its output may be written much later.
        steps = [(_pipe_if_access(effect), [effect]) for effect in op.effects()]
    last = max([index for index, (pipe, _) in enumerate(steps) if pipe], default=None)
    tasks: list[Task] = []
    for index, (pipe, group) in enumerate(steps):
        if pipe is None:
            for effect in group:
                _synchronize(op, effect, core, frame)
            continue
        # An effect with a part is only a bound. The arithmetic touches those bytes itself.
        wholes = [e for e in group if isinstance(e, Read | Write) and e.part is None]
        accesses = [_access(e, frame, data) for e in wholes]
        finish = arithmetic if index == last else None
        amount = max([access.size for access in accesses], default=0)
        if pipe == machine.PIPE_M and op.multiply_adds:
            amount = int(np.prod(frame.all(op.multiply_adds)))
        action = partial(_stage, core, data, accesses, finish)
        after = _behind_reads(op, core, frame, tasks) if finish and tasks else []
        flagged = use if use and any(e.region == use.accumulator for e in accesses) else None
        if flagged:
            after = [*after, *core.unit_flags.awaited(flagged)]
        tasks.append(core.issue(op, pipe, action, after, max(amount, 0)))
        if flagged:
            core.unit_flags.note(flagged, tasks[-1])
            use = None
    if not tasks:
        data.compute(arithmetic)
    elif op.results or core.is_in_order:
        core.coroutine.finish(tasks[-1])
    if not op.results:
        return None
    return [out for out, v in zip(data.outs, op.outputs, strict=True) if not v.type.is_mutable]


def _check_inner_flags(op: Work, core: Core, frame: Frame) -> None:
    """An op takes a flag that it is lent and puts it back. It raises and drains its own."""
    for flag, lent in zip_longest(op.inner_flags(), frame.all(op.lent_ids), fillvalue=None):
        if flag and lent is not None and lent >= 0:
            core.expect_raised(op, flag, lent)
        elif flag and (id := frame.all([flag.id])[0]) >= 0:
            core.expect_down(op, flag, id)


def _behind_reads(op: Work, core: Core, frame: Frame, reads: list[Task]) -> list[Task]:
    """What an op's write waits for. It needs the data, but other ops cannot rely on that."""
    if core.is_in_order or op.input_pipe in (None, op.pipe) or op.is_composite:
        return reads
    read, written = (
        [frame[each].region(op) for each in memrefs(values)]
        for values in (op.inputs, [*op.outputs, *op.scratch])
    )
    is_in_place = any(
        mine is theirs and a.start < b.stop and b.start < a.stop
        for (mine, a), (theirs, b) in product(read, written)
    )
    return reads if is_in_place else [core.device.outlast(reads, origin=op)]


def _stage(core: Core, data: Data, accesses: list[_BufferUse], finish: Arithmetic | None) -> None:
    for access in accesses:
        core.device.touch(access.region, access.mode)
        if not finish:
            data.read_now(access.value)
    if finish:
        data.compute(finish)


def _synchronize(op: Op, effect: Effect, core: Core, frame: Frame) -> None:
    match effect:
        case effects.Signal(Flag() as flag) | effects.Wait(Flag() as flag):
            (id,) = frame.all([flag.id])
            if id >= 0:
                (core.signal if isinstance(effect, effects.Signal) else core.wait)(op, flag, id)
        case effects.Barrier(on):
            core.barrier(op, machine.pipe_of(on))
        case effects.SignalPeers(id, peers, on):
            core.grid.signal_peers(op, core, machine.pipe_of(on), frame.all([id])[0], peers)
        case effects.WaitPeers(id, on):
            core.wait_for_peers(op, machine.pipe_of(on), *frame.all([id]))


@semantics(sync.FlagOp, sync.PipeBarrier, sync.PeerFlagOp, sync.SyncBlock)
def synchronize(op: Op, frame: Frame) -> None:
    for effect in op.effects():
        _synchronize(op, effect, this_core(), frame)
