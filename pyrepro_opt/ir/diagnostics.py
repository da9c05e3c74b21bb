"""Places in the text, and what we have to say about them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, Protocol, Self

from pyrepro_opt.ir.tuples import NamedTuple

if TYPE_CHECKING:
    from pyrepro_opt.ir.attributes import Attribute

Severity = Literal["error", "warning", "note", "remark"]


class Source:
    """A named text. A part of a file knows its first line, and the line of its split marker."""

    def __init__(self, name: str, text: str, first_line: int = 1, split_line: int = 0) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line
        self.split_line = split_line

    @cached_property
    def _line_starts(self) -> list[int]:
        ending = r"\r\r?\n|[\r\n]" if "\r" in self.text else "\n"  # A literal is found faster.
        return [0, *(match.end() for match in re.finditer(ending, self.text))]

    def line_and_column(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._line_starts, offset) - 1
        return index + self.first_line, offset - self._line_starts[index] + 1

    def line_at(self, offset: int) -> str:
        index = bisect_right(self._line_starts, offset)
        start, end, *_ = *self._line_starts[index - 1 : index + 1], len(self.text)
        return self.text[start:end].rstrip("\r\n")


class Location(NamedTuple):
    """Where something stands in the text that we read, and the `loc(...)` that it had there."""

    source: Source | None = None
    offset: int = 0
    origin: Attribute | None = None

    def __str__(self) -> str:
        if self.source is None:
            return "<unknown>"
        line, column = self.source.line_and_column(self.offset)
        return f"{self.source.name}:{line}:{column}"


NOWHERE = Location()
location_of: Callable[[tuple[Source, int, Attribute | None]], Location]
location_of = partial(tuple.__new__, Location)
"""As `Location(*fields)`, in half the time: the reader makes one for each op."""


class Located(Protocol):
    @property
    def location(self) -> Location: ...


class Diagnostic(NamedTuple):
    severity: Severity
    location: Location
    message: str
    notes: tuple[Diagnostic, ...] = ()

    def note(self, where: Located | Location, message: str) -> Diagnostic:
        location = where if isinstance(where, Location) else where.location
        return self._replace(notes=(*self.notes, Diagnostic("note", location, message)))

    def __str__(self) -> str:
        own = f"{self.location}: {self.severity}: {self.message}"
        return "\n".join([own, *map(str, self.notes)])


class Multiline(str):
    """A message that we wrote on several lines. In any other message, a line break came from the
    input, and is not shown as one."""


class IRError(Exception):
    """The input is wrong, or a pass or a run cannot go on with it."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(location, message)
        self.diagnostic = Diagnostic("error", location, message)

    def note(self, where: Located | Location, message: str) -> Self:
        self.diagnostic = self.diagnostic.note(where, message)
        return self

    def __str__(self) -> str:
        return str(self.diagnostic)


class UsageError(Exception):
    """The call is wrong, whatever the input: an unknown pass, a bad option."""


_listener: ContextVar[Callable[[Diagnostic], None] | None] = ContextVar("listener", default=None)


def emit(diagnostic: Diagnostic) -> None:
    """Hands a warning or a remark to whoever listens. Errors are raised instead."""
    if listener := _listener.get():
        listener(diagnostic)


@contextmanager
def listening(listener: Callable[[Diagnostic], None]) -> Iterator[None]:
    """Calls `listener` with each warning and remark that is emitted inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def nearest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name, or nothing if no name is close."""
    from difflib import get_close_matches

    close = get_close_matches(name, sorted(known), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""


def plain(text: str) -> str:
    """Text from the input, with nothing left in it that a terminal or a browser would act on."""
    controls = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"
    directions = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
    return re.sub(f"[{controls}{directions}\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def one_line(text: str) -> str:
    """As `plain`, and without line breaks, so that the input cannot forge a message of ours."""
    return plain(text).replace("\n", "\ufffd")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
