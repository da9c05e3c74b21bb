"""Reads a function as the `Kernel` that one kind of core runs."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import zip_longest
from math import inf

from pyrepro_opt.analysis.kernel.outlined import VECTOR_FUNCTION
from pyrepro_opt.analysis.kernel.places import SUB_BLOCK
from pyrepro_opt.analysis.kernel.program import Body, Step
from pyrepro_opt.analysis.kernel.turns import KernelIntegers
from pyrepro_opt.analysis.kernel.whole import Birth, InnerEvent, Kernel, Meeting, Touch
from pyrepro_opt.analysis.kernel.witness.search import inputs_in
from pyrepro_opt.analysis.numbers.integers import Given, Integers, width_of
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic, number, wrapped
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm import machine, scalar
from pyrepro_opt.dialects.hivm.cube import UnitFlagged
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.launch import is_half, is_mixed_in_one, is_over_sub_blocks
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.dialects.memref.views import Dim
from pyrepro_opt.ir import effects
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.kernel.exclusion import Exclusion
from pyrepro_opt.lint.kernel.launches import Launch, Role


class _LaunchedIntegers(KernelIntegers):
    """What follows from the launch alone wraps as its type says, so an overflow shows."""

    def _fitted(self, term: Symbolic, result: Value) -> Symbolic:
        is_settled = not inputs_in(term) and term.high - term.low < inf
        if is_settled and width_of(result) == 32:
            return wrapped(term, 1 << 32)
        return super()._fitted(term, result)

    def _with(self, given: Given) -> Integers:
        return _LaunchedIntegers(given)


class ReadKernel(Kernel):
    def __init__(self, launch: Launch, role: Role) -> None:
        self._launch = launch
        self.original, self.function, self.kind, self.is_before_sync = role
        self.place, self.is_launched = launch.place, launch.is_given
        self.is_mixed = launch.is_unsplit or is_half(self.original)
        self.sub_blocks = launch.sub_blocks(role)
        self.touches, self.frees, self.meetings, self.unit_flags = {}, {}, [], {}
        self.vector_work = {op for op in self.function.walk() if VECTOR_FUNCTION in op.attributes}
        self._exclusion = Exclusion(self.function)
        integers = _LaunchedIntegers if launch.is_given else KernelIntegers
        core = self.kind if launch.is_unsplit else None
        super().__init__(self.function, integers(self._given), core)
        self.is_entry = is_entry(self.original)
        self.riddles = [step for step in self.steps if step.pipe == machine.PIPE_ALL]

    def _given(self, value: Value) -> Symbolic | None:
        if (known := self._launch.numbers.get(value)) is not None:
            return known
        loop = value.block.parent
        if value.op is None and value.index == 0 and loop and is_over_sub_blocks(loop):
            return SUB_BLOCK
        match op := value.op:
            case scalar.GetBlockIdx():
                return self.place.block
            case scalar.GetBlockNum():
                return self.place.blocks
            case scalar.GetSubBlockIdx():
                return SUB_BLOCK if self.sub_blocks > 1 else ZERO
            case scalar.GetSubBlockNum() if self.is_mixed or self.sub_blocks > 1:
                return number(self.sub_blocks)
            case Dim():
                return self.size_of(op.source, op.index.constant_int)
        return None

    def _touch(
        self, body: Body, op: Op, pipe: str, buffer: Value, effect: effects.Read | effects.Write
    ) -> None:
        super()._touch(body, op, pipe, buffer, effect)
        if memrefs([buffer]) and isinstance(step := self.nodes[-1], Step):
            footprints, part = self.footprints, effect.part
            writes = isinstance(effect, effects.Write)
            is_store = isinstance(op, Transfer) and op.route[1] in (machine.GLOBAL, None) and writes
            is_atomic = isinstance(effect, effects.AtomicWrite) or (
                is_store and self._exclusion.is_in_atomic_mode(op)
            )
            extents, is_exact = footprints.of(buffer, part), footprints.is_exact(buffer, part)
            touch = Touch(buffer, part, extents, writes, is_atomic, is_exact, self._locks(op))
            self.touches.setdefault(step, []).append(touch)
            if (
                self._uses_unit_flags(op)
                and isinstance(op, UnitFlagged)
                and buffer is op.accumulator
            ):
                conditions = [*map(self.integers.of, op.unit_flag_cond)] or [ONE]
                self.unit_flags[step] = [*zip(conditions, op.unit_flag_mode or (), strict=True)]

    def _uses_unit_flags(self, op: Op) -> bool:
        return isinstance(op, UnitFlagged) and op.uses_unit_flags and not self.is_before_sync

    def _unknown(self, body: Body, op: Op, inner: Op) -> None:
        """The proofs take no order from unit flags, and leave them to the runs."""
        if not (op is inner and self._uses_unit_flags(op)):
            super()._unknown(body, op, inner)

    def _locks(self, op: Op) -> frozenset[Hashable]:
        """A lock whose variable lies at another place on each core excludes nothing."""
        places = [self.footprints.of(each) for each in self._exclusion.locks_around(op)]
        return frozenset([first for first, *others in places if first.is_fixed and not others])

    def _order_around_meeting(self, body: Body, op: Op, pipe: str) -> None:
        """The linter needs no such bound: it follows each access to its peers."""

    def _compound(self, body: Body, op: Structured) -> None:
        if is_over_sub_blocks(op):
            self._one_trip(body, op)
        else:
            super()._compound(body, op)

    def _one_trip(self, body: Body, loop: Op) -> None:
        for op in [*loop.regions[0].entry.ops][:-1]:
            if isinstance(op, Structured):
                self._compound(body, op)
            elif not op.is_pure and self._runs_here(op):
                self._leaf(body, op)

    def _leaf(self, body: Body, op: Op) -> None:
        if op.regions and is_over_sub_blocks(op):
            self._one_trip(body, op)
            return
        declared = list(op.effects())
        for effect in declared:
            if isinstance(effect, effects.Allocate):
                self._append(Birth(body, op, effect.buffer))
        if self.is_before_sync:
            self._in_order(body, op)
        else:
            self._inner_events(body, op, is_before=True)
            super()._leaf(body, op)
            self._inner_events(body, op, is_before=False)
        for effect in declared:
            if isinstance(effect, effects.Free):
                self._append(step := Step(body, op, 0, machine.PIPE_S))
                self._touch(body, op, step.pipe, effect.buffer, effects.Write(effect.buffer))
                self.frees[step] = effect.buffer
            elif isinstance(effect, effects.SignalPeers | effects.WaitPeers):
                self._meet(body, op, effect)

    def _in_order(self, body: Body, op: Op) -> None:
        """Until a kernel is synced it means what its text says, as if the scalar pipe did all."""
        for inner in op.walk() if op.regions else (op,):
            declared = inner.effects()
            if isinstance(inner, Work) and inner.pipe is None:  # It has no address spaces yet.
                declared = [*inner.reads(inner.inputs), *inner.writes()]
            for effect in declared:
                if isinstance(effect, effects.Unknown):
                    self._unknown(body, op, inner)
                elif isinstance(effect, effects.Read | effects.Write):
                    for buffer in [effect.buffer] if isinstance(effect.buffer, Value) else ():
                        self._touch(body, op, machine.PIPE_S, buffer, effect)

    def _inner_events(self, body: Body, op: Op, is_before: bool) -> None:
        """An op takes a flag that it is given and puts it back. It raises and drains its own."""
        for flag, lent in (
            zip_longest(op.inner_flags(), op.lent_ids) if isinstance(op, Work) else ()
        ):
            if flag:
                is_lent = lent is not None and self.integers.of(lent).high >= 0
                id = self.integers.of(lent if is_lent else flag.id)
                pipes = flag.source, flag.target
                if set(pipes) <= set(machine.PIPES):
                    self._append(InnerEvent(body, op, 0, is_before != is_lent, pipes, id))

    def _meet(self, body: Body, op: Op, effect: effects.SignalPeers | effects.WaitPeers) -> None:
        if self.is_before_sync and is_mixed_in_one(self.original):
            return  # The order of the text holds between its two kinds of work too.
        peers = effect.peers if isinstance(effect, effects.SignalPeers) else None
        pipe = machine.PIPE_S if self.is_before_sync else machine.pipe_of(effect.on)
        self._append(meeting := Meeting(body, op, self.integers.of(effect.id), pipe, peers))
        self.meetings.append(meeting)
