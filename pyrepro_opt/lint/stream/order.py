"""The rules on accesses that no timepoint, fence or barrier orders."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from pyrepro_opt.analysis.memory.dispatches import BindingAccess, is_in_step, overwrites_its_input
from pyrepro_opt.analysis.timeline.checks import why_unknown
from pyrepro_opt.analysis.timeline.findings import Hazard, Note, Unordered
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode
from pyrepro_opt.analysis.timeline.spans import ByteRange, Truth
from pyrepro_opt.dialects.hal.queues import Submission
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.stream.rule import StreamRule, Words, at_other, does, origin


class OwnRace(NamedTuple):
    """A dispatch stores bytes that its other workgroups use."""

    access: BufferAccess
    spans: tuple[ByteRange, ByteRange]
    other: BindingAccess
    store: BindingAccess


def own_races(accesses: Sequence[BufferAccess], overlap: Callable[..., Truth]) -> Iterator[Hazard]:
    """A dispatch's workgroups run in any order, so what it stores through one subspan it may use
    through another only if it loads each element just where it stores it. Through the same
    subspan it may also reduce the element's row."""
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
        if not store.writes or reader.ref.buffer is not writer.ref.buffer:
            continue
        is_own = (load.binding, load.subspan) == (store.binding, store.subspan)
        if is_own and not overwrites_its_input(load, store):
            continue
        truth = overlap(a, b, (*reader.guards(a), *writer.guards(b)))
        if truth is Truth.NO or (a.start == b.start and is_in_step(load, store)):
            continue
        bound = [each.declared.moved(each.ref.offset) for each in (reader, writer) if each.declared]
        if truth is not Truth.YES and bound[1:] and overlap(*bound, ()) is Truth.NO:
            continue  # They meet only if one leaves its binding, which `out-of-bounds` reports.
        doubt = None if truth is Truth.YES else why_unknown([a, b], writer.op)
        if doubt is None and a.start == b.start and not load.writes:
            why = "it is not known that each element is read only where it is written"
            doubt = Note(load.op or writer.op, why)
        evidence = OwnRace(writer, (a, b), load, store)
        yield Hazard("race", writer.op, evidence, doubt=doubt)


def unordered(evidence: Unordered, message: str, names_bytes: bool = True) -> Words:
    """`message` is for two accesses that surely meet."""
    _, earlier, later, spans, truth = evidence.conflict
    other = does(earlier, spans if names_bytes else ())
    if truth is not Truth.YES:
        message = f"'{later.op.name}' {later.mode.value} bytes that unordered work may also use"
        other = f"this {earlier.mode.value} the same buffer"
    task, cause = evidence.task, "this submission does not wait for that"
    if evidence.is_same_task and isinstance(task, Submission):
        cause = "this runs the two with no execution barrier between their stages"
    elif evidence.is_same_task:
        cause = "the two run side by side in this region"
    return (
        message,
        Note(earlier.op, other),
        None if task is later.op else Note(task, cause),
        None if later.ref.buffer.origin.op is earlier.op else origin(later),
    )


class StreamRace(rules.Race, StreamRule):
    """Between submissions, members of a concurrent region, commands, or a dispatch's workgroups.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %first = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
    -   %second = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
    +   %second = stream.cmd.execute await(%first) => with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        %both = stream.timepoint.join max(%first, %second) => !stream.timepoint
        util.return %both : !stream.timepoint
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Unordered | OwnRace) -> Words:
        if isinstance(evidence, OwnRace):
            written, spans, other, store = evidence
            uses = "store" if other.writes else "load"
            return (
                f"{does(written, spans)} through binding #{store.binding}, which other workgroups"
                f" {uses} through binding #{other.binding}",
                Note(store.op, "this stores them") if store.op else None,
                Note(other.op, f"this {uses}s them") if other.op else None,
                origin(written),
            )
        access = does(evidence.conflict.later, evidence.conflict.spans)
        if evidence.is_same_task:
            return unordered(evidence, f"{access} beside another access to them")
        return unordered(evidence, f"{access}, and nothing orders it after an earlier access")


class NotReady(StreamRule, name="not-ready", severity="error"):
    """A result is used before its timepoint is reached.

    An execution region returns at once. Its results hold their contents only for those who wait for
    its timepoint.

    Example:
      !buffer = !stream.resource<staging>
      util.func @f(%v: i32) -> i32 {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %done = stream.async.execute with() -> !buffer{%c64} {
          %0 = stream.async.splat %v : i32 -> !stream.resource<transient>{%c64}
          %1 = stream.async.transfer %0 : !stream.resource<transient>{%c64} -> !buffer{%c64}
          stream.yield %1 : !buffer{%c64}
        } => !stream.timepoint
    -   %first = stream.async.load %r[%c0] : !buffer{%c64} -> i32
    +   %ready = stream.timepoint.await %done => %r : !buffer{%c64}
    +   %first = stream.async.load %ready[%c0] : !buffer{%c64} -> i32
        util.return %first : i32
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Unordered | Value) -> Words:
        if isinstance(evidence, Value):
            message = "the function returns while an argument is still in use"
            return message, at_other(hazard, "this uses it")
        access = does(evidence.conflict.later, evidence.conflict.spans)
        return unordered(evidence, f"{access} before the work that writes it is complete")


class StreamRedundantSync(rules.RedundantSync, StreamRule):
    """A submission awaits what the host has already waited for.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer, %made: !stream.timepoint, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %ready = stream.timepoint.await %made => %r : !buffer{%c64}
    -   %done = stream.cmd.execute await(%made) => with(%ready as %x: !buffer{%c64}) {
    +   %done = stream.cmd.execute with(%ready as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """
