"""What every rule for Stream and HAL is given, and the phrases that several of them use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from pyrepro_opt.analysis.memory.dispatches import DispatchFootprints
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.analysis.stream.launch.signature import Signatures
from pyrepro_opt.analysis.stream.launch.table import LaunchTable
from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.findings import Analysis, Assumption, Hazard, Note
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode
from pyrepro_opt.analysis.timeline.spans import LAST_BYTE, ByteRange
from pyrepro_opt.analysis.timeline.walk import MakeHost
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding, Rule


class StreamFacts:
    """What one walk over a program's host code has found."""

    def __init__(self, root: Op, make_host: MakeHost) -> None:
        self.launch_table = LaunchTable(root)
        self.assumed: dict[Function, set[Assumption]] = {}
        self.analysis: Analysis = analyse(
            root, make_host=make_host, watch=self.launch_table.watch, assumed=self.assumed
        )
        self.signatures = cache(Signatures().of)
        self.footprints = DispatchFootprints()


class StreamRule(Rule):
    """By default it finds the hazards whose kind is its name, and `describe` words each."""

    @classmethod
    def find(cls, function: Function, facts: StreamFacts) -> Iterator[Finding]:
        for hazard in facts.analysis.hazards.get(function, ()):
            if hazard.kind == cls.name:
                message, *notes = cls.describe(hazard, hazard.evidence)
                finding = cls.at(hazard.op, message, is_certain=hazard.is_certain)
                for note in filter(None, (*notes, *hazard.path, hazard.doubt)):
                    finding = finding.note(*note)
                yield finding.repaired_by(*hazard.repair.note()) if hazard.repair else finding

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Any) -> Words:
        return (hazard.message,)


Words = tuple[str, *tuple[Note | None, ...]]
"""A message and its notes, of which a None is left out."""


def least(value: Symbolic) -> int:
    """Its value for the smallest dynamic sizes that are not zero."""
    smallest = {atom: int(min(max(atom.low, atom.divisor), atom.high)) for atom in value.unknowns}
    return value.substitute(smallest).offset


def shared_bytes(*spans: ByteRange) -> str:
    """The bytes that are in all of the spans."""
    start = max(least(span.start) for span in spans)
    end = min(least(span.end) for span in spans)
    if start >= end or end >= LAST_BYTE:
        return "bytes"
    is_dynamic = any(span.unknowns for span in spans)
    return f"bytes {start}..{end}{' (at the smallest dynamic sizes)' * is_dynamic}"


def does(access: BufferAccess, spans: Sequence[ByteRange] = ()) -> str:
    if isinstance(access.op, Return):
        return f"'{access.op.name}' hands the caller a buffer"
    has_bytes = spans and access.mode in (Mode.READ, Mode.WRITE)
    what = f"{shared_bytes(*spans)} of a buffer" if has_bytes else "a buffer"
    return f"'{access.op.name}' {access.mode.value} {what}"


def at_other(hazard: Hazard, text: str) -> Note | None:
    return Note(hazard.other, text) if hazard.other else None


def origin(buffer: BufferAccess | Value) -> Note:
    value = buffer if isinstance(buffer, Value) else buffer.ref.buffer.origin
    return Note(value, "the buffer comes from here")
