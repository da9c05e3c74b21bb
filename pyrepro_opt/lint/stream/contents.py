"""The rules on which bytes of a buffer an op touches, and what it finds there."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.timeline.evidence import (
    MissingSlot,
    OneAccess,
    Overrun,
    PastBinding,
    RaggedFill,
)
from pyrepro_opt.analysis.timeline.findings import Hazard, Note
from pyrepro_opt.analysis.timeline.spans import least
from pyrepro_opt.dialects.stream.async_ops import AsyncConstant
from pyrepro_opt.dialects.stream.resource import ResourceConstants
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType, bit_width
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.stream.rule import StreamFacts, StreamRule, Words, does, origin, shared_bytes


class StreamOutOfBounds(rules.OutOfBounds, StreamRule):
    """A range leaves its resource, an executable its binding, or a constant its storage.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
    -     stream.cmd.fill %v, %x[%c64 for %c64] : i32 -> !buffer{%c64}
    +     stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def find(cls, function: Function, facts: StreamFacts) -> Iterator[Finding]:
        yield from super().find(function, facts)
        for single in function.walk(AsyncConstant):
            yield from cls._oversized(single, single.value, single.result_size)
        for several in function.walk(ResourceConstants):
            for value, size in zip(several.values, several.result_sizes, strict=True):
                yield from cls._oversized(several, value, size)

    @classmethod
    def _oversized(cls, op: Op, value: Attribute, size: Value) -> Iterator[Finding]:
        type, room = getattr(value, "type", None), size.constant_int
        if isinstance(type, TensorType) and not type.encoding and room is not None:
            least_bytes = (type.count or 0) * (bit_width(type.element) or 0) // 8
            if least_bytes > room:
                what = f"{least_bytes} bytes of data for a resource of size {room}"
                yield cls.at(op, f"'{op.name}' has {what}")

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Overrun | PastBinding | MissingSlot) -> Words:
        op = f"'{hazard.op.name}'"
        if isinstance(evidence, MissingSlot):
            passes = Note(evidence.submission, f"this passes {counted(evidence.slots, 'binding')}")
            return f"{op} names slot {evidence.slot} of a binding table", passes
        if isinstance(evidence, PastBinding):
            access, span, binding, is_sure = evidence
            if not is_sure:
                return f"{op} may go past the end of a binding", origin(access)
            message = f"{does(access, [span])}, but is given only {shared_bytes(binding)}"
            return message, origin(access)
        span, size, buffer, is_sure = evidence
        if not is_sure:
            return f"{op} may go outside of its resource", origin(buffer)
        if (length := span.end - span.start).high < 0:
            return f"{op} has the negative length {least(length)}", origin(buffer)
        return f"{op} uses {shared_bytes(span)} of a resource of size {least(size)}", origin(buffer)


class MisalignedFill(StreamRule, name="misaligned-fill", severity="error"):
    """A fill starts or ends in the middle of its pattern.

    The runtime refuses an offset or a length that is not a multiple of the pattern's size. The
    offset counts from the start of the allocation, through any subviews.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
    -   %at = arith.constant 2 : index
    +   %at = arith.constant 4 : index
        %c8 = arith.constant 8 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%at for %c8] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: RaggedFill) -> Words:
        what, number, width, is_sure = evidence
        shown = what if number.constant is None else f"{what}, {number.constant},"
        pattern = f"'{hazard.op.name}' repeats {width} bytes"
        return (f"{pattern}, but its {shown} {'is' if is_sure else 'may be'} no multiple of that",)


class OverlappingCopy(StreamRule, name="overlapping-copy", severity="error"):
    """A copy's source and target share bytes.

    A device copies in no set order, so the runtime refuses it. Go through a second buffer.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer) -> !stream.timepoint {
    -   %to = arith.constant 16 : index
    +   %to = arith.constant 32 : index
        %c0 = arith.constant 0 : index
        %c32 = arith.constant 32 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.copy %x[%c0], %x[%to], %c32 : !buffer{%c64} -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: OneAccess) -> Words:
        message = f"{does(evidence.access, evidence.spans)}, which it also reads"
        if not evidence.is_sure:
            message = f"'{hazard.op.name}' may write bytes that it also reads"
        return message, origin(evidence.access)


class WriteToConstant(StreamRule, name="write-to-constant", severity="warning"):
    """Work writes to a constant resource.

    Constants are shared between calls, and may be mapped read-only from a file. Only an initializer
    should fill them.

    Example:
    - !buffer = !stream.resource<constant>
    + !buffer = !stream.resource<variable>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: OneAccess) -> Words:
        return hazard.message, origin(evidence.access)


class StreamUninitializedRead(rules.UninitializedRead, StreamRule):
    """No byte of the range has been written since its allocation.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%out: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
        %done = stream.cmd.execute await(%made) =>
            with(%r as %x: !buffer{%c64}, %out as %y: !buffer{%c64}) {
    +     stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
          stream.cmd.copy %x[%c0], %y[%c0], %c64 : !buffer{%c64} -> !buffer{%c64}
        } => !stream.timepoint
        %freed = stream.resource.dealloca await(%done) => %r : !buffer{%c64} => !stream.timepoint
        util.return %freed : !stream.timepoint
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: OneAccess) -> Words:
        access = evidence.access
        return f"{does(access, evidence.spans)}, which nothing has written", origin(access)
