"""What HAL adds to the host's work: commands that act when their buffer is submitted, and
buffers that allow only some uses. Its fences and queues need only their declared effects."""

from __future__ import annotations

from pyrepro_opt.analysis.inputs import ArraySize
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.analysis.timeline.evidence import (
    Evidence,
    FenceFault,
    MissingSlot,
    RecordingFault,
    Refusal,
)
from pyrepro_opt.analysis.timeline.findings import Hazard, Kind
from pyrepro_opt.analysis.timeline.host import Host
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref, TrackedBuffer
from pyrepro_opt.analysis.timeline.narrowing import Touched
from pyrepro_opt.analysis.timeline.recordings import (
    Command,
    RecordedAccess,
    Recording,
    Replayed,
    clocks_of,
)
from pyrepro_opt.analysis.timeline.spans import EVERYTHING, ByteRange
from pyrepro_opt.analysis.timeline.state import Holder, State
from pyrepro_opt.dialects.hal import commands
from pyrepro_opt.dialects.hal.access import UsesBuffers
from pyrepro_opt.dialects.hal.buffers import BufferAssert, Traits
from pyrepro_opt.dialects.hal.fences import FenceCreate, FenceQuery, is_null
from pyrepro_opt.dialects.hal.queues import QueueOp, Submission
from pyrepro_opt.dialects.hal.stages import COMMAND_PROCESS
from pyrepro_opt.dialects.hal.types import BUFFER, COMMAND_BUFFER, FENCE
from pyrepro_opt.dialects.hal.views import BufferViewDim
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.effects import HOST, Bytes, Effect, Read, Signal, Unknown, Wait, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import CopiesRange
from pyrepro_opt.ir.op import Op


class HalHost(Host):
    def enter(self, state: State) -> None:
        super().enter(state)
        for argument, given in self.module.inputs.items():
            for op in argument.users if isinstance(given, ArraySize) else ():
                assert isinstance(given, ArraySize)
                if isinstance(op, BufferViewDim) and op.index in range(len(given.shape)):
                    self._settle(op.result, given.shape[op.index])

    def define(self, value: Value) -> None:
        if value.type is FENCE and is_null(value):
            self.state.clocks[value] = 0
        elif isinstance(value.op, Null):
            self.checks.assumed.add("handles are not null")
        super().define(value)

    def hand_on(self, source: Holder, target: Holder, to: State) -> None:
        """A fence that is signalled is just a timepoint, so its paths merge with a null one's."""
        super().hand_on(source, target, to)
        ref = to.refs.get(target)
        if ref and ref.buffer.origin.type is FENCE and ref.buffer not in to.promises:
            to.clocks[target] = to.histories[to.refs.pop(target).buffer].reached

    def _start(self, op: Op, effects: list[Effect]) -> None:
        state = self.state
        if isinstance(op, commands.CommandBufferCreate):
            state.refs[op.result] = Ref(buffer := state.new_buffer(op.result))
            state.recordings[buffer] = Recording(op)
        elif isinstance(op, commands.Recording):
            self._record(op)
        elif isinstance(op, BufferAssert):
            self._assert(op)
        elif isinstance(op, FenceQuery):
            # What follows may run only if the fence was found to be reached.
            state.doubt = op if self._clock(op.fence) & ~state.host else state.doubt
        else:
            if isinstance(op, QueueOp):
                self._expect_signaller(op)
                effects = [each for each in effects if not isinstance(each, Unknown)]
            super()._start(op, effects)

    def _work(self, op: Op, effects: list[Effect], accesses: list[BufferAccess]) -> None:
        if isinstance(op, Submission):
            self._submit(op, accesses)
            return
        super()._work(op, effects, accesses)
        for effect, usage in op.accesses() if isinstance(op, UsesBuffers) else ():
            assert isinstance(effect.buffer, Value)
            self._expect_usage(op, self._ref(effect.buffer).buffer, usage, effect.on == HOST)
        made = [each for each in op.results if each.type is BUFFER]
        if made and (traits := Traits.asked_by(op)):
            for each in made:
                self._ref(each).buffer.traits = traits

    def _signal(self, op: Op, event: Value, clock: int) -> None:
        if not is_null(event):
            super()._signal(op, event, clock)

    def _opaque(self, op: Op) -> None:
        """Given a command buffer, it records what it does with its buffers for later."""
        given = [each for each in op.operands if each.type is COMMAND_BUFFER]
        for each in given:
            self.state.recordings.pop(self._ref(each).buffer, None)
            self.checks.cannot_see(op, "may record any commands")
        if not given:
            super()._opaque(op)

    def _recording(self, op: commands.Recording | Submission) -> Recording | None:
        """A null one has no commands. IREE's lookup of a memoized one falls back to that."""
        buffer = self._ref(op.command_buffer).buffer
        recording = self.state.recordings.get(buffer)
        if self.contents:
            self.contents.expect_present(op, buffer, self.state)
        if recording is None and not isinstance(buffer.origin.op, Null):
            self.checks.cannot_see(op, "takes a command buffer whose commands are not known")
        return recording

    def _record(self, op: commands.Recording) -> None:
        if (recording := self._recording(op)) is None:
            return
        if recording.finalized:
            self._misused(op, RecordingFault("finalized", recording.finalized))
        elif not isinstance(op, commands.Command):
            recording.finalized = op
        elif isinstance(op, commands.ExecutionBarrier):
            recording.add_barrier(op.order)
        else:
            if op.category & ~recording.creation.command_categories:
                self._misused(op, RecordingFault("wrong category", recording.creation))
            early = list(op.early_accesses())
            uses = {each: self._use(op, *each, is_whole=each in early) for each in op.accesses()}
            if early:
                recording.add(Command(COMMAND_PROCESS, tuple(filter(None, map(uses.get, early)))))
            if made := tuple(filter(None, uses.values())):
                recording.add(Command(op.stage, made, follows_last=bool(early)))

    def _use(
        self, op: Op, effect: Read | Write, usage: int, is_whole: bool
    ) -> RecordedAccess | None:
        value, part, numbers = effect.buffer, effect.part, self.state.numbers
        assert isinstance(value, Value) and isinstance(part, Bytes) and part.length is not None
        ref = self._ref(value) if value.type is BUFFER else None
        start, length = numbers.of(part.offset), self._length(part.length, part.offset, ref)
        whole = EVERYTHING if length is None else ByteRange(ZERO, length)
        touched: Touched = [(whole, None)]
        if not is_whole:
            touched = self.module.narrowing.touched(op, effect, whole.end, numbers)
        mode = Mode.READ if isinstance(effect, Read) else Mode.WRITE
        declared = None if length is None else whole.moved(start)
        spans, causes = [span.moved(start) for span, _ in touched], [each for _, each in touched]
        use = RecordedAccess(op, value, mode, usage, 0, declared, tuple(spans), causes)
        if ref:
            access = self._bound(use, ref)
            return use._replace(target=ref.buffer, declared=None, spans=tuple(access.spans))
        if (slot := numbers.of(value).constant) is None:
            self.checks.cannot_see(op, "names a slot that is not a constant")
            return None
        return use._replace(target=slot)

    def _length(self, length: Value | int, offset: Value | int, ref: Ref | None) -> Symbolic | None:
        """A negative one stands for the rest of the buffer."""
        numbers = self.state.numbers
        if (stated := numbers.of(length)).high >= 0:
            return stated
        return None if ref is None or ref.size is None else ref.size - numbers.of(offset)

    def _bound(self, use: RecordedAccess, ref: Ref) -> BufferAccess:
        access = Replayed(use, ref)
        self._expect_usage(use.op, ref.buffer, use.usage, on_host=False)
        if self.contents:
            self.contents.access(access, self.state)
        return access

    def _submit(self, op: Submission, accesses: list[BufferAccess]) -> None:
        if (recording := self._recording(op)) is None:
            return
        creation = recording.creation
        if not recording.finalized:
            self._misused(op, RecordingFault("not finalized", creation))
        elif recording.submitted:
            self._misused(op, RecordingFault("submitted", recording.submitted))
        elif creation.is_one_shot:
            recording.submitted = op
        table = self._table(op)
        for wave in recording.waves:
            members = [self._command(each, op, table) for each in wave if isinstance(each, Command)]
            self.checks.side_by_side(op, members, self.state, clocks=clocks_of(wave))
            accesses += [each for member in members for each in member]

    def _command(self, command: Command, op: Submission, table: list[Ref]) -> list[BufferAccess]:
        accesses = [each for use in command.uses if (each := self._replayed(use, op, table))]
        if self.contents and len(accesses) == 2 and isinstance(accesses[0].op, CopiesRange):
            self.contents.copy(accesses[0], accesses[1], self.state)
        elif self.contents:
            self.contents.dispatch(accesses, self.state)
        return [each for each in accesses if each.spans]

    def _table(self, op: Submission) -> list[Ref]:
        table = []
        for value, offset, stated in op.table:
            ref, start = self._ref(value), self.state.numbers.of(offset)
            length = self._length(stated, offset, ref)
            if length is not None and self.contents:
                self.contents.bounds(op, ByteRange(start, start + length), value, ref, self.state)
            table.append(Ref(ref.buffer, ref.offset + start, length))
        return table

    def _replayed(
        self, use: RecordedAccess, op: Submission, table: list[Ref]
    ) -> BufferAccess | None:
        if isinstance(use.target, TrackedBuffer):
            return Replayed(use, Ref(use.target))
        if 0 <= use.target < len(table):
            return self._bound(use, table[use.target])
        self._report("out-of-bounds", use.op, MissingSlot(use.target, op, len(table)))
        return None

    def _expect_usage(self, op: Op, buffer: TrackedBuffer, usage: int, on_host: bool) -> None:
        if not buffer.traits:
            self.checks.assumed.add("usage is allowed")
        elif why := buffer.traits.refusal(usage, on_host, "its buffer"):
            self._report("buffer-usage", op, Refusal(why, buffer.origin))

    def _assert(self, op: BufferAssert) -> None:
        ref, least = self._ref(op.buffer), self.state.numbers.of(op.minimum_length)
        if self.contents and ref.size is not None and (least - ref.size).low > 0:
            self.contents.bounds(op, ByteRange(ZERO, least), op.buffer, ref, self.state)
        if (buffer := ref.buffer).traits and (lacking := op.lacking(buffer.traits)):
            self._report(
                "buffer-usage", op, Refusal(f"needs its buffer to be {lacking}", buffer.origin)
            )

    def _expect_signaller(self, op: QueueOp) -> None:
        """Work may be submitted before its fence is signalled, but something must be able to."""
        fence = self._open_fence(self._clock(op.wait_fence))
        if fence and isinstance(fence.origin.op, FenceCreate) and _is_only_awaited(fence.origin):
            self._report("deadlock", op, FenceFault("never signalled", fence.origin))
            del self.state.promises[fence]
            self.state.doubt = op  # What that signal would have ordered is not known.

    def _misused(self, op: Op, evidence: RecordingFault) -> None:
        self._report("command-buffer-state", op, evidence)

    def _report(self, kind: Kind, op: Op, evidence: Evidence) -> None:
        self.checks.report(Hazard(kind, op, evidence), self.state)


def _is_only_awaited(fence: Value) -> bool:
    for user in fence.users:
        events = [each for each in user.effects() if isinstance(each, Wait | Signal)]
        if {type(each) for each in events if each.event is fence} != {Wait}:
            return False
    return True
