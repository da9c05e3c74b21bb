"""What HAL adds to the host's work: commands that act when their buffer is submitted. Its queues
need only their declared effects."""

from __future__ import annotations

from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.analysis.timeline.fences import FenceHost
from pyrepro_opt.analysis.timeline.findings import FenceFault, Hazard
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
from pyrepro_opt.dialects.hal import commands
from pyrepro_opt.dialects.hal.fences import FenceCreate
from pyrepro_opt.dialects.hal.queues import QueueOp, Submission
from pyrepro_opt.dialects.hal.stages import COMMAND_PROCESS
from pyrepro_opt.dialects.hal.types import BUFFER, COMMAND_BUFFER
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.effects import Bytes, Effect, Read, Signal, Unknown, Wait, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


class HalHost(FenceHost):
    def _start(self, op: Op, effects: list[Effect]) -> None:
        state = self.state
        if isinstance(op, commands.CommandBufferCreate):
            state.refs[op.result] = Ref(buffer := state.new_buffer(op.result))
            state.recordings[buffer] = Recording(op)
        elif isinstance(op, commands.Recording):
            self._record(op)
        else:
            if isinstance(op, QueueOp):
                self._expect_signaller(op)
                effects = [each for each in effects if not isinstance(each, Unknown)]
            super()._start(op, effects)

    def _work(self, op: Op, effects: list[Effect], accesses: list[BufferAccess]) -> None:
        if isinstance(op, Submission):
            self._submit(op, accesses)
        else:
            super()._work(op, effects, accesses)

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
        if recording is None and not isinstance(buffer.origin.op, Null):
            self.checks.cannot_see(op, "takes a command buffer whose commands are not known")
        return recording

    def _record(self, op: commands.Recording) -> None:
        if (recording := self._recording(op)) is None or recording.finalized:
            return
        if not isinstance(op, commands.Command):
            recording.finalized = op
        elif isinstance(op, commands.ExecutionBarrier):
            recording.add_barrier(op.order)
        else:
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
        self._touched(access := Replayed(use, ref))
        return access

    def _submit(self, op: Submission, accesses: list[BufferAccess]) -> None:
        if (recording := self._recording(op)) is None:
            return
        table = self._table(op)
        for wave in recording.waves:
            members = [self._command(each, op, table) for each in wave if isinstance(each, Command)]
            self.checks.side_by_side(op, members, self.state, clocks=clocks_of(wave))
            accesses += [each for member in members for each in member]

    def _command(self, command: Command, op: Submission, table: list[Ref]) -> list[BufferAccess]:
        accesses = [each for use in command.uses if (each := self._replayed(use, op, table))]
        return [each for each in accesses if each.spans]

    def _table(self, op: Submission) -> list[Ref]:
        table = []
        for value, offset, stated in op.table:
            ref, start = self._ref(value), self.state.numbers.of(offset)
            length = self._length(stated, offset, ref)
            table.append(Ref(ref.buffer, ref.offset + start, length))
        return table

    def _replayed(
        self, use: RecordedAccess, op: Submission, table: list[Ref]
    ) -> BufferAccess | None:
        if isinstance(use.target, TrackedBuffer):
            return Replayed(use, Ref(use.target))
        return self._bound(use, table[use.target]) if 0 <= use.target < len(table) else None

    def _expect_signaller(self, op: QueueOp) -> None:
        """Work may be submitted before its fence is signalled, but something must be able to."""
        fence = self._open_fence(self._clock(op.wait_fence))
        if fence and isinstance(fence.origin.op, FenceCreate) and _is_only_awaited(fence.origin):
            evidence = FenceFault("never signalled", fence.origin)
            self.checks.report(Hazard("deadlock", op, evidence), self.state)
            del self.state.promises[fence]
            self.state.doubt = op  # What that signal would have ordered is not known.


def _is_only_awaited(fence: Value) -> bool:
    for user in fence.users:
        events = [each for each in user.effects() if isinstance(each, Wait | Signal)]
        if {type(each) for each in events if each.event is fence} != {Wait}:
            return False
    return True
