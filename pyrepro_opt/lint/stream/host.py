"""Joins the timeline walk, to check each op for what only the linter reports.

The walk itself finds the hazards of order and of lifetimes. Each method here extends one of its
steps, and mostly asks a function that stands beside the rule.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from pyrepro_opt.analysis.inputs import Inputs
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, number
from pyrepro_opt.analysis.timeline.checks import Checks
from pyrepro_opt.analysis.timeline.findings import FenceFault, Hazard, Kind, Note
from pyrepro_opt.analysis.timeline.flow import is_fence
from pyrepro_opt.analysis.timeline.hal import HalHost
from pyrepro_opt.analysis.timeline.host import Module
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref, TrackedBuffer, span_of
from pyrepro_opt.analysis.timeline.recordings import Command, RecordedAccess, Recording
from pyrepro_opt.analysis.timeline.spans import ByteRange, overlap
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.dialects.hal import commands
from pyrepro_opt.dialects.hal.access import UsesBuffers
from pyrepro_opt.dialects.hal.buffers import BufferAssert, Traits
from pyrepro_opt.dialects.hal.fences import is_null
from pyrepro_opt.dialects.hal.queues import Submission
from pyrepro_opt.dialects.hal.types import BUFFER, FENCE
from pyrepro_opt.dialects.hal.views import BufferViewDim
from pyrepro_opt.dialects.stream.cmd import CacheCommand
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad
from pyrepro_opt.dialects.util.launches import Launcher
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.effects import HOST, Allocate, Bytes, Effect, View
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import CopiesRange
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.stream.contents import Contents, MissingSlot
from pyrepro_opt.lint.stream.hal import Refusal, recording_fault, submission_fault
from pyrepro_opt.lint.stream.lifetimes import takes_null
from pyrepro_opt.lint.stream.order import own_races

Setters = Callable[[Op], Mapping[Global | None, bool]]


class CheckingHost(HalHost):
    def __init__(self, module: Module, checks: Checks, inputs: Inputs, setters: Setters) -> None:
        super().__init__(module, checks)
        self._inputs = inputs
        self._setters = setters
        self._contents = Contents(checks)
        self._overlap = cache(overlap)  # The layers of a model ask the same again and again.
        self._idle_waits: dict[Op, bool] = {}
        """For each op that waits on a queue, whether the host had always waited already."""
        self._outside: set[Value] = set()
        """The origins of the buffers from outside that were touched."""
        self._has_argument = self._has_write = False

    def enter(self, state: State) -> None:
        """Puts in the numbers and sizes that the user gives."""
        super().enter(state)
        arguments = self.checks.function.regions[0].entry.arguments
        for argument, given in self._inputs.items():
            if isinstance(given, int):
                if argument in arguments:
                    self._settle(argument, given)
                continue
            if argument in arguments and (ref := state.refs.get(argument)):
                state.refs[argument] = ref._replace(size=number(given.bytes))
            for op in argument.users:
                if isinstance(op, BufferViewDim) and op.index in range(len(given.shape)):
                    self._settle(op.result, given.shape[op.index])

    def _settle(self, value: Value, given: int) -> None:
        if atom := self.module.integers.own_unknown(value):
            self.state.numbers = self.state.numbers.binding({atom: number(given)})

    def define(self, value: Value) -> None:
        if isinstance(value.op, Null) and value.type is not FENCE:
            self.checks.assumed.add("handles are not null")
        super().define(value)

    def lose(self, buffers: list[TrackedBuffer], state: State) -> None:
        for op in filter(None, [each.origin.op for each in buffers]):
            self.checks.report(Hazard("leak", op, other=self.checks.function), state)

    def finish(self) -> None:
        for op, is_idle in self._idle_waits.items():
            if is_idle:
                self.checks.hazards[op] = Hazard("redundant-sync", op)

    def _queued(self, op: Op, awaited: int) -> None:
        # A deallocation names its last use as a matter of form.
        is_idle = isinstance(op, WorkRegion) and not awaited & ~self.state.host
        self._idle_waits[op] = is_idle and self._idle_waits.get(op, True)
        super()._queued(op, awaited)

    def _start(self, op: Op, effects: list[Effect]) -> None:
        if not isinstance(op, BufferAssert):
            super()._start(op, effects)
            return
        ref, least = self._ref(op.buffer), self.state.numbers.of(op.minimum_length)
        self._expect_size(op, op.buffer, least)
        if ref.buffer.traits and (lacking := op.lacking(ref.buffer.traits)):
            why = f"needs its buffer to be {lacking}"
            self._report("buffer-usage", op, Refusal(why, ref.buffer.origin))

    def _work(self, op: Op, effects: list[Effect], accesses: list[BufferAccess]) -> None:
        first, state = len(accesses), self.state
        super()._work(op, effects, accesses)
        if isinstance(op, Submission):
            return
        if isinstance(op, Launcher):
            self._expect_no_own_race(accesses[first:])
        elif isinstance(op, CopiesRange):
            self._contents.copy(accesses[-2], accesses[-1], state)
        elif isinstance(op, CacheCommand):
            self._expect_inside(op, op.target, Bytes(op.target_offset, op.target_length))
        for effect, usage in op.accesses() if isinstance(op, UsesBuffers) else ():
            assert isinstance(effect.buffer, Value)
            self._expect_usage(op, self._ref(effect.buffer).buffer, usage, effect.on == HOST)
        made = [each for each in op.results if each.type is BUFFER]
        if made and (traits := Traits.asked_by(op)):
            for each in made:
                self._ref(each).buffer.traits = traits

    def _touched(self, access: BufferAccess) -> None:
        if access.ref.buffer.is_foreign:
            self._expect_present(access.op, access.ref.buffer)
            self._trust_the_outside(access)
        self._contents.access(access, self.state)

    def _trust_the_outside(self, access: BufferAccess) -> None:
        origin, assumed = access.ref.buffer.origin, self.checks.assumed
        if access.ref.size is None:
            assumed.add("sizes are right")
        self._outside.add(origin)
        self._has_write |= access.mode is Mode.WRITE
        if origin.op is None:
            self._has_argument = True
            assumed.add("buffers are ready")
        if self._has_argument and self._has_write and len(self._outside) > 1:
            assumed.add("buffers are apart")

    def _view(self, op: Op, view: View) -> None:
        super()._view(op, view)
        result, source, part = view
        if source not in self.state.refs:
            return
        if isinstance(part, Bytes):
            self._expect_inside(op, source, part)
        elif isinstance(op, StreamOp) and is_resource(source) != is_resource(result):
            for size in op.sizes().values():  # An import or an export needs as many bytes.
                self._expect_size(op, source, self.state.numbers.of(size))

    def _allocate(self, op: Op, effect: Allocate, accesses: list[BufferAccess]) -> None:
        super()._allocate(op, effect, accesses)
        state, value = self.state, effect.buffer
        if is_fence(value.type):
            return
        state.histories[state.refs[value].buffer].written = [] if is_resource(value) else None
        if effect.size is not None:
            self._contents.allocation(op, value, size := state.numbers.of(effect.size), state)
            state.refs[value] = state.refs[value]._replace(size=size)

    def _signal(self, op: Op, event: Value, clock: int) -> None:
        state = self.state
        if event.op is not op and not is_null(event):
            self.define(event)
            if ref := state.refs.get(event):
                if ref.buffer not in state.promises:
                    why = "it is not known what this signals"
                    doubt = Note(state.doubt, why) if state.doubt else None
                    evidence = FenceFault("signalled", ref.buffer.origin)
                    self._report("double-signal", op, evidence, doubt)
            elif state.clocks[event]:  # It is a join, or is signalled already, and is not null.
                doubt = Note(event, "it is not known which fences this stands for")
                self._report("double-signal", op, FenceFault("joined", event), doubt)
        super()._signal(op, event, clock)

    def _load(self, op: GlobalLoad) -> None:
        is_first = is_resource(op.result) and op.symbol.path[0] not in self.state.stored
        super()._load(op)
        variable = op.target() if is_first else None
        if not variable or not variable.parent or variable.initial_value is not None:
            return
        is_initialized = self._setters(variable.parent).get(variable)
        if is_initialized is None and not variable.is_public:
            self._report("null-handle", op, op.result)
        elif variable.is_mutable and not is_initialized:
            self.checks.assumed.add("handles are not null")

    def _recording(self, op: commands.Recording | Submission) -> Recording | None:
        self._expect_present(op, self._ref(op.command_buffer).buffer)
        if (recording := super()._recording(op)) is None:
            return None
        if not isinstance(op, Submission):
            fault = recording_fault(op, recording)
        elif not (fault := submission_fault(recording)) and recording.creation.is_one_shot:
            recording.submitted = op
        if fault:
            self._report("command-buffer-state", op, fault)
        return recording

    def _bound(self, use: RecordedAccess, ref: Ref) -> BufferAccess:
        self._expect_usage(use.op, ref.buffer, use.usage, on_host=False)
        return super()._bound(use, ref)

    def _table(self, op: Submission) -> list[Ref]:
        table = super()._table(op)
        for (value, offset, _), entry in zip(op.table, table, strict=True):
            if entry.size is not None:
                span = ByteRange(ZERO, entry.size).moved(self.state.numbers.of(offset))
                self._contents.bounds(op, span, value, self._ref(value), self.state)
        return table

    def _command(self, command: Command, op: Submission, table: list[Ref]) -> list[BufferAccess]:
        for use in command.uses:
            if isinstance(use.target, int) and use.target not in range(len(table)):
                self._report("out-of-bounds", use.op, MissingSlot(use.target, op, len(table)))
        accesses = super()._command(command, op, table)
        if len(accesses) == 2 and isinstance(accesses[0].op, CopiesRange):
            self._contents.copy(accesses[0], accesses[1], self.state)
        else:
            self._expect_no_own_race(accesses)
        return accesses

    def _expect_inside(self, op: Op, value: Value, part: Bytes) -> None:
        if span := span_of(part, self.state.numbers):
            self._contents.bounds(op, span, value, self._ref(value), self.state)

    def _expect_size(self, op: Op, value: Value, least: Symbolic) -> None:
        if (ref := self._ref(value)).size is not None and (least - ref.size).low > 0:
            self._contents.bounds(op, ByteRange(ZERO, least), value, ref, self.state)

    def _expect_no_own_race(self, accesses: list[BufferAccess]) -> None:
        for hazard in own_races(accesses, self._overlap):
            self.checks.report(hazard, self.state)

    def _expect_present(self, op: Op, buffer: TrackedBuffer) -> None:
        if takes_null(buffer, self.state, self.checks.function):
            self._report("null-handle", op, buffer.origin)

    def _expect_usage(self, op: Op, buffer: TrackedBuffer, usage: int, on_host: bool) -> None:
        if not buffer.traits:
            self.checks.assumed.add("usage is allowed")
        elif why := buffer.traits.refusal(usage, on_host, "its buffer"):
            self._report("buffer-usage", op, Refusal(why, buffer.origin))

    def _report(self, kind: Kind, op: Op, evidence: object, doubt: Note | None = None) -> None:
        self.checks.report(Hazard(kind, op, evidence, doubt=doubt), self.state)
