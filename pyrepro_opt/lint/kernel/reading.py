"""Reads a function as the `Kernel` that the rules check."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import zip_longest

from pyrepro_opt.analysis.inputs import Inputs
from pyrepro_opt.analysis.kernel.program import Body, Step
from pyrepro_opt.analysis.kernel.whole import (
    BLOCK,
    BLOCKS,
    SUB_BLOCK,
    Birth,
    InnerEvent,
    Kernel,
    Meeting,
    Touch,
)
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, number
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm import launch, machine, scalar
from pyrepro_opt.dialects.hivm.dma import Transfer
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.dialects.memref.views import Dim
from pyrepro_opt.ir import effects
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.kernel.copies import inlined, sized
from pyrepro_opt.lint.kernel.exclusion import Exclusion


class ReadKernel(Kernel):
    def __init__(self, function: Function, inputs: Inputs | None = None) -> None:
        self.original = function
        arguments = function.regions[0].entry.arguments
        self._inputs = {e.index: inputs[e] for e in arguments if inputs and e in inputs}
        self.kind = machine.core_of(function) or machine.VECTOR
        self.is_mixed = launch.is_half(function)
        self.sub_blocks = launch.sub_blocks_of(function)
        self.touches = {}
        self.frees = {}
        self.meetings = []
        self.function = sized(function, inlined(function), self._inputs)
        self._exclusion = Exclusion(self.function)
        super().__init__(self.function, Integers(self._given))
        self.is_entry = is_entry(function)
        self.events = [event for event in self.events if event.family == event.pipes]
        self.riddles = [step for step in self.steps if step.pipe == machine.PIPE_ALL]

    def _given(self, value: Value) -> Symbolic | None:
        if self.is_argument(value) and isinstance(given := self._inputs.get(value.index), int):
            return number(given)
        match op := value.op:
            case scalar.GetBlockIdx():
                return BLOCK
            case scalar.GetBlockNum():
                return BLOCKS
            case scalar.GetSubBlockIdx():
                return SUB_BLOCK if self.sub_blocks > 1 or not self.is_mixed else ZERO
            case scalar.GetSubBlockNum() if self.is_mixed:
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
            is_store = isinstance(op, Transfer) and op.route[1] == machine.GLOBAL and writes
            is_atomic = isinstance(effect, effects.AtomicWrite) or (
                is_store and self._exclusion.is_in_atomic_mode(op)
            )
            extents, is_exact = footprints.of(buffer, part), footprints.is_exact(buffer, part)
            touch = Touch(buffer, part, extents, writes, is_atomic, is_exact, self._locks(op))
            self.touches.setdefault(step, []).append(touch)

    def _locks(self, op: Op) -> frozenset[Hashable]:
        """A lock whose variable lies at another place on each core excludes nothing."""
        places = [self.footprints.of(each) for each in self._exclusion.locks_around(op)]
        return frozenset([first for first, *others in places if first.is_fixed and not others])

    def _order_around_meeting(self, body: Body, op: Op, pipe: str) -> None:
        """The linter needs no such bound: it follows each access to its peers."""

    def _leaf(self, body: Body, op: Op) -> None:
        declared = list(op.effects())
        for effect in declared:
            if isinstance(effect, effects.Allocate):
                self._append(Birth(body, op, effect.buffer))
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
        peers = effect.peers if isinstance(effect, effects.SignalPeers) else None
        meeting = Meeting(body, op, self.integers.of(effect.id), machine.pipe_of(effect.on), peers)
        self._append(meeting)
        self.meetings.append(meeting)
