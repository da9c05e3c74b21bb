"""The rules on what HAL's fences, buffers and command buffers allow."""

from __future__ import annotations

from typing import Literal, NamedTuple

from pyrepro_opt.analysis.timeline.findings import FenceFault, Hazard, Note
from pyrepro_opt.analysis.timeline.recordings import Recording
from pyrepro_opt.dialects.hal import commands
from pyrepro_opt.dialects.hal.commands import Command, CommandBufferCreate
from pyrepro_opt.dialects.hal.enums import COMMAND_CATEGORY
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.stream.rule import StreamRule, Words


class Refusal(NamedTuple):
    """A HAL buffer does not allow a use. `why` comes from its traits, and follows the op's name."""

    why: str
    origin: Value


class RecordingFault(NamedTuple):
    what: Literal["finalized", "wrong category", "not finalized", "submitted"]
    since: Op
    """The op that put the command buffer into that state."""


class FenceDeadlock(rules.Deadlock, StreamRule):
    """Nothing signals a fence, or only work that waits for it does.

    Example:
      util.func @f(%device: !hal.device, %forever: i32) {
        %fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
    +   hal.fence.signal<%fence : !hal.fence>
        %status = hal.fence.await until([%fence]) timeout_millis(%forever) flags("None") : i32
        util.return
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: FenceFault) -> Words:
        who = "the caller" if isinstance(hazard.op, Return) else f"'{hazard.op.name}'"
        what = {
            "circular": "signals a fence only after work that waits for that fence",
            "not yet signalled": "waits for a fence that nothing has signalled",
            "never signalled": "waits for a fence that nothing signals",
        }[evidence.what]
        return f"{who} {what}", Note(evidence.fence, "the fence comes from here")


class DoubleSignal(StreamRule, name="double-signal", severity="error"):
    """A fence is signalled twice.

    A fence stands for one moment. Those who wait for it go on at the first signal, and the second
    fails.

    Example:
      util.func @f(%done: !hal.fence) {
        hal.fence.signal<%done : !hal.fence>
    -   hal.fence.signal<%done : !hal.fence>
        util.return
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: FenceFault) -> Words:
        if evidence.what == "joined":
            return (f"'{hazard.op.name}' signals a fence that may stand for other work already",)
        return hazard.message, Note(evidence.fence, "the fence comes from here")


class BufferUsage(StreamRule, name="buffer-usage", severity="error"):
    """A buffer is used in a way that its usage or memory type does not allow.

    The allocator places a buffer by what it is told. The runtime refuses any other use, or, with
    validation off, the device faults.

    Example:
      util.func @f(%allocator: !hal.allocator, %device: !hal.device, %done: !hal.fence, %v: i32) {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %any = arith.constant -1 : i64
        %now = util.null : !hal.fence
        %type = hal.memory_type<"DeviceLocal"> : i32
    -   %usage = hal.buffer_usage<"DispatchStorage"> : i32
    +   %usage = hal.buffer_usage<"DispatchStorage|TransferTarget"> : i32
        %b = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any)
            type(%type) usage(%usage) : !hal.buffer{%c64}
        hal.device.queue.fill<%device : !hal.device> affinity(%any) wait(%now) signal(%done)
            target(%b : !hal.buffer)[%c0] length(%c64) pattern(%v : i32) flags("None")
        util.return
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Refusal) -> Words:
        made = Note(evidence.origin, "the buffer is made here")
        return f"'{hazard.op.name}' {evidence.why}", made


class CommandBufferState(StreamRule, name="command-buffer-state", severity="error"):
    """A command buffer is submitted unfinished, or takes what it no longer or never could.

    It takes commands of its categories until it is finalized. Only then can it be submitted, and
    just once if its mode is OneShot. A memoize region gives the same one each time.

    Example:
      util.func @f(%device: !hal.device, %ready: !hal.fence, %done: !hal.fence) {
        %any = arith.constant -1 : i64
        %cmd = hal.command_buffer.create device(%device : !hal.device) mode(OneShot)
            categories(Transfer) affinity(%any) : !hal.command_buffer
    +   hal.command_buffer.finalize<%cmd : !hal.command_buffer>
        hal.device.queue.execute<%device : !hal.device> affinity(%any) wait(%ready) signal(%done)
            commands(%cmd) flags("None")
        util.return
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: RecordingFault) -> Words:
        op, since = hazard.op, evidence.since
        if evidence.what == "finalized":
            what = "records into a command buffer that is finalized already"
            note = "it is finalized here"
        elif evidence.what == "not finalized":
            what = "submits a command buffer that is not finalized"
            note = "nothing ends the recording that starts here"
        elif evidence.what == "submitted":
            what = "submits a OneShot command buffer for the second time"
            note = "it is first submitted here"
        else:
            assert isinstance(op, Command) and isinstance(since, CommandBufferCreate)
            lacking = COMMAND_CATEGORY.names(op.category & ~since.command_categories)[0]
            what, note = f"needs a command buffer for {lacking}", "this one is not"
        return f"'{op.name}' {what}", Note(since, note)


def recording_fault(op: commands.Recording, recording: Recording) -> RecordingFault | None:
    if recording.finalized:
        return RecordingFault("finalized", recording.finalized)
    if not isinstance(op, Command) or isinstance(op, commands.ExecutionBarrier):
        return None
    lacking = op.category & ~recording.creation.command_categories
    return RecordingFault("wrong category", recording.creation) if lacking else None


def submission_fault(recording: Recording) -> RecordingFault | None:
    if not recording.finalized:
        return RecordingFault("not finalized", recording.creation)
    return RecordingFault("submitted", recording.submitted) if recording.submitted else None
