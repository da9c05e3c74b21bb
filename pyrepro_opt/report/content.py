"""What a report holds, apart from how it is shown. Every string in it is plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from pyrepro_opt.ir.attributes import abridged
from pyrepro_opt.ir.locations import LocationAttr, UnknownLoc
from pyrepro_opt.ir.op import Op

Json: TypeAlias = dict[str, Any]
_LOCATION_PARTS = 16


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: int = 0
    """How many of the first columns hold numbers."""
    brief: int | None = None
    """How many rows are worth a terminal's room, if not all."""

    def without_blank_columns(self) -> Table:
        kept = [at for at in range(len(self.columns)) if any(row[at] for row in self.rows)]
        return self._replace(
            columns=[self.columns[at] for at in kept],
            rows=[[row[at] for at in kept] for row in self.rows],
            numeric=sum(at < self.numeric for at in kept),
        )


class Box(NamedTuple):
    """A rectangle of a chart: from `start` to `end` in time, and from `low` to `high`."""

    start: float
    end: float
    low: int
    high: int
    labels: Sequence[str]
    """The first that fits is drawn."""
    details: str
    is_marked: bool


class Lanes(NamedTuple):
    """Work by lane and time. A box's `low` is the number of its lane."""

    names: Sequence[str]
    boxes: Sequence[Box]
    end: float
    unit: str


class Slab(NamedTuple):
    """The buffers of one allocation, by offset and time."""

    title: str
    size: int
    boxes: Sequence[Box]
    moments: range
    peak: int
    """The moment at which the marked boxes are alive."""


Block: TypeAlias = str | Heading | Table | Lanes | Slab


class Report(NamedTuple):
    blocks: Sequence[Block]
    """For people: the terminal and the HTML page."""
    data: Json
    """For programs."""
    traces: Sequence[tuple[str, Sequence[Json]]] = ()
    """The name and the Chrome trace events of each run."""
    lists: Sequence[tuple[str, Sequence[Json]]] = ()
    """Named lists for the top of the JSON file, where those of all parts are joined."""


def size_text(size: float) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= scale:
            return f"{round(size / scale, 1 if size >= 10 * scale else 2):g} {unit}"
    return f"{size:.0f} B"


def origin_of(op: Op) -> str | None:
    """Where the op's `loc(...)` says that it comes from."""
    origin = op.location.origin
    if not isinstance(origin, LocationAttr) or isinstance(origin, UnknownLoc):
        return None
    if file := next(origin.files(), None):
        return f"{file.file}:{file.line}:{file.column}"
    return abridged(origin, _LOCATION_PARTS).removeprefix("loc(").removesuffix(")")


def line_of(op: Op) -> str:
    source, offset, _ = op.location
    return str(source.line_and_column(offset)[0]) if source else "?"


def op_name(op: Op) -> str:
    """Its name less the dialect's, or for a dispatch the name of what it runs."""
    if entry_points := getattr(op, "entry_points", None):
        return str(entry_points[0]).rpartition("::")[2]
    return op.name.rpartition(".")[2]


def op_text(op: Op) -> str:
    origin = origin_of(op)
    return f"{op_name(op)} (line {line_of(op)}{f', from {origin}' if origin else ''})"


def op_data(op: Op) -> Json:
    return {
        "op": op.name,
        "name": op_name(op),
        "location": str(op.location),
        "origin": origin_of(op),
    }
