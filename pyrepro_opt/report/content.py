"""What a report holds, apart from how it is shown. Every string in it is plain text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from pyrepro_opt.ir.attributes import abridged
from pyrepro_opt.ir.locations import LocationAttr, NameLoc, UnknownLoc
from pyrepro_opt.ir.op import Op

Json: TypeAlias = dict[str, Any]
_LOCATION_PARTS = 16


class Heading(NamedTuple):
    text: str


class Lines(NamedTuple):
    """A cell of several lines."""

    main: Sequence[str]
    note: str = ""
    """A last one, which matters less."""


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Lines]]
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


class Bar(NamedTuple):
    name: str
    parts: Sequence[tuple[str, int]]
    """What it is made of, in bytes."""

    @property
    def size(self) -> int:
        return sum(size for _, size in self.parts)


class Bars(NamedTuple):
    title: str
    bars: Sequence[Bar]

    def table(self) -> Table:
        made_of = [[f"{size_text(n)} {kind}" for kind, n in each.parts if n] for each in self.bars]
        rows = [
            [size_text(each.size), each.name, " + ".join(parts)]
            for each, parts in zip(self.bars, made_of, strict=True)
        ]
        return Table(self.title, ["Size", "When", "Made of"], rows, 1)


class Curve(NamedTuple):
    name: str
    points: Sequence[tuple[int, int]]
    """Bytes at rising values."""


class Plot(NamedTuple):
    title: str
    variable: str
    curves: Sequence[Curve]
    """They have their points at the same values."""
    marked: int | None
    """A value to point out."""

    def table(self) -> Table:
        """Of the last value, and of those near a half, a quarter and so on."""
        sizes = [dict(each.points) for each in self.curves]
        values = list(sizes[0])
        chosen = {min(values, key=lambda v: abs(v - (values[-1] >> n))) for n in range(5)}
        rows = [
            [f"{value:,}", *[size_text(each[value]) for each in sizes]]
            for value in values
            if value in chosen or value == self.marked
        ]
        columns = [self.variable, *[each.name for each in self.curves]]
        return Table(self.title, columns, rows, len(columns))


Block: TypeAlias = str | Heading | Table | Lanes | Slab | Bars | Plot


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


def layer_of(op: Op) -> str | None:
    """The first name in the op's `loc(...)`, which is where JAX and ONNX put the layer."""
    origin = op.location.origin
    pending, seen = [origin] if isinstance(origin, LocationAttr) else [], set()
    while pending:
        if isinstance(location := pending.pop(), NameLoc) and location.name:
            return location.name
        if location not in seen:
            seen.add(location)
            pending += [e for e in location.children() if isinstance(e, LocationAttr)][::-1]
    return None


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


def short_name(op: Op) -> str:
    """IREE starts the name of each dispatch with that of its function."""
    return re.sub(r"^.*?_(?=dispatch_\d)|^@", "", op_name(op))


def layer_text(op: Op) -> str:
    """For a sentence: the user's name for it, or else ours without the shapes."""
    shapeless = re.sub(r"^(dispatch_\d+(?:_[a-z]+(?=_|$))*).*", r"\1", short_name(op))
    return f"{layer_of(op) or shapeless} (line {line_of(op)})"


def op_data(op: Op) -> Json:
    return {
        "op": op.name,
        "name": op_name(op),
        "location": str(op.location),
        "origin": origin_of(op),
    }
