"""The checks that need the bytes of every access, and not only of those that are unordered.

They are what `checks_contents` turns on: bounds, fills, copies, and what has been written. Where
one of them takes something on trust, it adds that to the walk's assumptions.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from math import gcd

from pyrepro_opt.analysis.memory.dispatches import is_in_step
from pyrepro_opt.analysis.numbers.prover import is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic
from pyrepro_opt.analysis.timeline.checks import Checks, why_unknown
from pyrepro_opt.analysis.timeline.evidence import (
    OneAccess,
    Overrun,
    OwnRace,
    PastBinding,
    RaggedFill,
)
from pyrepro_opt.analysis.timeline.findings import Hazard, Note
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref, TrackedBuffer
from pyrepro_opt.analysis.timeline.spans import ByteRange, Truth, exceeds, overlap
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.analysis.timeline.witness import only_arguments_decide
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import FillsRange
from pyrepro_opt.ir.op import Op


class Contents:
    def __init__(self, checks: Checks) -> None:
        self._checks = checks
        self._outside: set[Value] = set()
        """The origins of the buffers from outside that were touched."""
        self._has_argument = self._has_write = False
        # The layers of a model ask the same questions again and again.
        self._exceeds, self._overlap = cache(exceeds), cache(overlap)

    def access(self, access: BufferAccess, state: State) -> None:
        op, ref, history = access.op, access.ref, state.histories[access.ref.buffer]
        report = self._checks.report
        if ref.buffer.is_foreign:
            self._from_outside(access, state)
        if (declared := access.declared) and self.bounds(op, declared, access.value, ref, state):
            self._within_binding(access, declared.moved(ref.offset), state)
        if access.mode is Mode.WRITE:
            if declared and isinstance(op, FillsRange):
                self._fill(op, declared.moved(ref.offset), state)
            for span in access.spans if history.written is not None else ():
                history.note_written(span)
            is_constant = lifetime_of(access.value) == "constant" and ref.buffer.is_foreign
            if is_constant and self._checks.function.symbol_name:  # An initializer may fill one in.
                report(Hazard("write-to-constant", op, OneAccess(access)), state)
        elif history.written is not None and not history.freed:
            for span in filter(history.is_blank, access.spans):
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

    def dispatch(self, accesses: Sequence[BufferAccess], state: State) -> None:
        """Its workgroups run in any order, so what it stores through one subspan it may use through
        another only if it loads each element just where it stores it."""
        written = {each.ref.buffer for each in accesses if each.mode is Mode.WRITE}
        touched = {
            cause: (access, span)
            for access in accesses
            if access.ref.buffer in written
            for span, cause in zip(access.spans, access.causes, strict=False)
            if cause
        }
        for load, store in combinations(sorted(touched, key=lambda each: each.writes), 2):
            (reader, a), (writer, b) = touched[load], touched[store]
            is_own = (load.binding, load.subspan) == (store.binding, store.subspan)
            if is_own or not store.writes or reader.ref.buffer is not writer.ref.buffer:
                continue
            truth = self._overlap(a, b, (*reader.guards(a), *writer.guards(b)))
            if truth is Truth.NO or (a.start == b.start and is_in_step(load, store)):
                continue
            doubt = None if truth is Truth.YES else why_unknown([a, b], writer.op)
            if doubt is None and a.start == b.start and not load.writes:
                why = "it is not known that each element is read only where it is written"
                doubt = Note(load.op or writer.op, why)
            evidence = OwnRace(writer, (a, b), load, store)
            self._checks.report(Hazard("race", writer.op, evidence, doubt=doubt), state)

    def expect_present(self, op: Op, buffer: TrackedBuffer, state: State) -> None:
        """IREE falls back to null where a device is not the one that it compiled for, so only a
        null that the function's own arguments lead to is a fault."""
        checks = self._checks
        if isinstance(buffer.origin.op, Null) and only_arguments_decide(state, checks.function):
            checks.report(Hazard("null-handle", op, buffer.origin), state)

    def _from_outside(self, access: BufferAccess, state: State) -> None:
        origin, assumed = access.ref.buffer.origin, self._checks.assumed
        self.expect_present(access.op, access.ref.buffer, state)
        if access.ref.size is None:
            assumed.add("sizes are right")
        self._outside.add(origin)
        self._has_write |= access.mode is Mode.WRITE
        if origin.op is None:
            self._has_argument = True
            assumed.add("buffers are ready")
        if self._has_argument and self._has_write and len(self._outside) > 1:
            assumed.add("buffers are apart")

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
