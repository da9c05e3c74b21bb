"""The rules on which bytes of a buffer an op touches, and what it finds there."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from math import gcd
from typing import Literal, NamedTuple

from pyrepro_opt.analysis.numbers.prover import is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.analysis.timeline.checks import Checks, why_unknown
from pyrepro_opt.analysis.timeline.findings import Hazard, Note, OneAccess
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref
from pyrepro_opt.analysis.timeline.spans import ByteRange, Truth, exceeds, overlap
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.dialects.stream.async_ops import AsyncConstant
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.resource import ResourceConstants
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import FillsRange, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType, bit_width
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.stream.rule import (
    StreamFacts,
    StreamRule,
    Words,
    does,
    least,
    origin,
    shared_bytes,
)


class Overrun(NamedTuple):
    """A range does not lie within the `size` bytes of the buffer that `origin` first names."""

    span: ByteRange
    size: Symbolic
    origin: Value
    is_sure: bool


class PastBinding(NamedTuple):
    """An executable touches `span`, but the dispatch binds only `binding`."""

    access: BufferAccess
    span: ByteRange
    binding: ByteRange
    is_sure: bool


class MissingSlot(NamedTuple):
    slot: int
    submission: Op
    slots: int


class RaggedFill(NamedTuple):
    """The start or the length of a fill is not a multiple of its pattern's width."""

    what: Literal["offset", "length"]
    number: Symbolic
    width: int
    is_sure: bool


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


class Contents:
    """Finds the hazards of these rules during a walk, and notes what it takes on trust."""

    def __init__(self, checks: Checks) -> None:
        self._checks = checks
        # The layers of a model ask the same questions again and again.
        self._exceeds = cache(exceeds)

    def access(self, access: BufferAccess, state: State) -> None:
        op, ref, history = access.op, access.ref, state.histories[access.ref.buffer]
        report = self._checks.report
        if (declared := access.declared) and self.bounds(op, declared, access.value, ref, state):
            self._within_binding(access, declared.moved(ref.offset), state)
        if access.mode is Mode.WRITE:
            if declared and isinstance(op, FillsRange):
                self._fill(op, declared.moved(ref.offset), state)
            if history.written is not None:
                for span in access.spans:
                    _note_written(history.written, span)
            is_constant = lifetime_of(access.value) == "constant" and ref.buffer.is_foreign
            if is_constant and self._checks.function.symbol_name:  # An initializer may fill one in.
                report(Hazard("write-to-constant", op, OneAccess(access)), state)
        elif history.written is not None and not history.freed:
            for span in [each for each in access.spans if _is_blank(history.written, each)]:
                report(Hazard("uninitialized-read", op, OneAccess(access, (span,))), state)

    def bounds(self, op: Op, span: ByteRange, value: Value, ref: Ref, state: State) -> bool:
        """Whether a range of a value is surely inside it. The size that the op states counts,
        unless the real one is known to be too small."""
        numbers, size, assumed = state.numbers, ref.size, self._checks.assumed
        given = numbers.guards(span.start, span.end)
        if any(atom.magnitude < atom.high for atom in span.unknowns):
            assumed.add("sizes do not overflow")
        truth = Truth.MAYBE if size is None else self._exceeds(span, size, tuple(given))
        if truth is Truth.MAYBE:
            stated = op.sizes().get(value) if isinstance(op, StreamOp) else None
            # HAL states a size only as the length of a range at a constant offset.
            is_hal_size = not isinstance(op, StreamOp) and span.start.constant is not None
            if stated or is_hal_size or size is None:
                assumed.add("sizes are right")
                size = numbers.of(stated) if stated else span.end
                truth = self._exceeds(span, size, tuple(given))
        assert size is not None
        lower = span.start, span.end - span.start
        if any(each.high < 0 for each in lower):
            truth = Truth.YES
        elif truth is Truth.NO:
            if all(is_nonnegative(each, given) for each in lower):
                return True
            truth = Truth.MAYBE
        evidence = Overrun(span, size, ref.buffer.origin, truth is Truth.YES)
        doubt = None if evidence.is_sure else why_unknown([span, ByteRange(size, size)], op)
        self._checks.report(Hazard("out-of-bounds", op, evidence, doubt=doubt), state)
        return False

    def allocation(self, op: Op, buffer: Value, size: Symbolic, state: State) -> None:
        if size.high < 0:
            evidence = Overrun(ByteRange(ZERO, size), size, buffer, is_sure=True)
            self._checks.report(Hazard("out-of-bounds", op, evidence), state)

    def copy(self, read: BufferAccess, write: BufferAccess, state: State) -> None:
        """The two accesses of an op that `CopiesRange`.

        Before allocation a resource is a value, so its copy onto itself is well defined. Once it is
        scheduled, though, no pass need come that gives the source a buffer of its own.
        """
        op = write.op
        is_of_values = isinstance(op, StreamOp) and op.phase == "async"
        if read.ref.buffer is not write.ref.buffer:
            return
        if is_of_values and not isinstance(op.parent, WorkRegion):
            return
        (source,), (target,) = read.spans, write.spans
        if (
            truth := overlap(source, target, write.guards(source) + write.guards(target))
        ) is not Truth.NO:
            evidence = OneAccess(write, (source, target), truth is Truth.YES)
            doubt = None if evidence.is_sure else why_unknown([source, target], op)
            if is_of_values:
                doubt = doubt or Note(op, "it is a fault if allocation leaves both in one buffer")
            self._checks.report(Hazard("overlapping-copy", op, evidence, doubt=doubt), state)

    def _within_binding(self, access: BufferAccess, binding: ByteRange, state: State) -> None:
        given = access.guards(binding)
        for span in access.spans:
            truth = self._exceeds(span, binding.end, tuple(given))
            if truth is Truth.NO:  # A kernel may count back from the start, too.
                truth = self._exceeds(span._replace(end=binding.start), span.start, tuple(given))
            if truth is not Truth.NO:
                evidence = PastBinding(access, span, binding, span.is_exact and truth is Truth.YES)
                doubt = None if evidence.is_sure else why_unknown([span, binding], access.op)
                hazard = Hazard("out-of-bounds", access.op, evidence, doubt=doubt)
                self._checks.report(hazard, state)

    def _fill(self, op: FillsRange, span: ByteRange, state: State) -> None:
        """The offset counts from the start of the allocation, as it does once views are folded."""
        width, length = op.pattern_width, span.end - span.start
        if length == ZERO:
            return
        sizes = op.sizes().values() if isinstance(op, StreamOp) else ()
        for what, number in (("offset", span.start), ("length", length)):
            if number.divisor % width == 0:
                continue
            is_sure = number.offset % gcd(number.period, width) != 0
            if what == "length" and not is_sure and length in map(state.numbers.of, sizes):
                self._checks.assumed.add("sizes are whole")
                continue
            evidence = RaggedFill(
                "length" if what == "length" else "offset", number, width, is_sure
            )
            doubt = None if is_sure else why_unknown([ByteRange(number, number)], op)
            self._checks.report(Hazard("misaligned-fill", op, evidence, doubt=doubt), state)


def _note_written(written: list[tuple[int, int]], span: ByteRange) -> None:
    low, high = span.limits
    first = bisect_left(written, low, key=lambda each: each[1])
    last = bisect_right(written, high, key=lambda each: each[0])
    if first < last:
        low, high = min(low, written[first][0]), max(high, written[last - 1][1])
    written[first:last] = [(low, high)]


def _is_blank(written: list[tuple[int, int]], span: ByteRange) -> bool:
    """Whether the span has bytes, and nothing can have written any of them."""
    low, high = span.limits
    after = bisect_right(written, low, key=lambda each: each[1])
    return span.is_exact and low < high and (after == len(written) or written[after][0] >= high)
