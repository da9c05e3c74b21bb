"""Regular patterns over tokens, and the right-linear Lark grammar of one.

Each token in a pattern has a position, and the grammar has one rule a position: what may follow
it. So a parse is a list of positions, from which `capture` rebuilds the pattern's structure.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

Shape = Any
"""What a pattern captures, with each token's index in place of its value."""
Step = tuple[Callable[..., None], Shape]
"""A reader, and the tuple of its arguments or else the subscript of its only one."""


class Trace:
    """A parse that is being matched against its pattern."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = [*positions, -1]
        self.index = 0
        self.steps: list[Step] = []

    def enters(self, pattern: Pattern, base: int) -> bool:
        return 0 <= self.positions[self.index] - base < pattern.size


class Ends(NamedTuple):
    """The positions that a pattern can start and stop with, and whether it can be empty."""

    first: list[int]
    last: list[int]
    can_be_empty: bool


class Automaton:
    def __init__(self) -> None:
        self.keys: list[str] = []
        self.labels: list[str] = []
        self.follows: list[dict[int, None]] = []
        self.label = "token"

    def connect(self, sources: list[int], targets: list[int]) -> None:
        for source in sources:
            self.follows[source].update(dict.fromkeys(targets))


class Pattern:
    size: int
    """How many positions it has."""
    captures: bool
    key: str
    """Equal for patterns with the same grammar."""

    def link(self, automaton: Automaton) -> Ends:
        """Adds its positions."""
        raise NotImplementedError

    def capture(self, trace: Trace, base: int) -> Shape:
        """Consumes its part of a parse. Its first position is `base`."""
        raise NotImplementedError


class Terminal(Pattern):
    size = 1

    def __init__(self, key: str, captures: bool) -> None:
        self.key = key
        self.captures = captures

    def link(self, automaton: Automaton) -> Ends:
        position = len(automaton.keys)
        automaton.keys.append(self.key)
        automaton.labels.append(automaton.label)
        automaton.follows.append({})
        return Ends([position], [position], False)

    def capture(self, trace: Trace, base: int) -> Shape:
        trace.index += 1
        return trace.index - 1


class _Compound(Pattern):
    mark: str

    def __init__(self, *parts: Pattern) -> None:
        self.parts = parts
        *self.bases, self.size = accumulate([part.size for part in parts], initial=0)
        self.captures = any([part.captures for part in parts])  # noqa: C419
        self.key = f"{self.mark}( {' '.join([part.key for part in parts])} )"


class Series(_Compound):
    """Captures a tuple of what its parts capture, or just the one thing."""

    mark = "series"

    def link(self, automaton: Automaton) -> Ends:
        whole = Ends([], [], True)
        for part in self.parts:
            ends = part.link(automaton)
            automaton.connect(whole.last, ends.first)
            whole = Ends(
                whole.first + ends.first * whole.can_be_empty,
                whole.last * ends.can_be_empty + ends.last,
                whole.can_be_empty and ends.can_be_empty,
            )
        return whole

    def capture_each(self, trace: Trace, base: int) -> tuple[Shape, ...]:
        shapes = [p.capture(trace, base + b) for p, b in zip(self.parts, self.bases, strict=True)]
        return tuple([s for s, part in zip(shapes, self.parts, strict=True) if part.captures])

    def capture(self, trace: Trace, base: int) -> Shape:
        shapes = self.capture_each(trace, base)
        return shapes[0] if len(shapes) == 1 else shapes


class Choice(_Compound):
    """Captures what the part that matched does, or None if no text matched."""

    mark = "choice"

    def link(self, automaton: Automaton) -> Ends:
        each = [part.link(automaton) for part in self.parts]
        return Ends(
            [position for ends in each for position in ends.first],
            [position for ends in each for position in ends.last],
            any(ends.can_be_empty for ends in each),
        )

    def capture(self, trace: Trace, base: int) -> Shape:
        for part, offset in zip(self.parts, self.bases, strict=True):
            if trace.enters(part, base + offset):
                return part.capture(trace, base + offset)
        return None


NOTHING = Series()
COMMA = Terminal(",", captures=False)


class Repeat(_Compound):
    """An item one or more times, with a separator between. Captures a list."""

    def __init__(self, item: Pattern, separator: Pattern, can_be_empty: bool) -> None:
        self.mark = "any" if can_be_empty else "some"
        super().__init__(item, separator)

    def link(self, automaton: Automaton) -> Ends:
        item, separator = (part.link(automaton) for part in self.parts)
        automaton.connect(item.last, separator.first or item.first)
        automaton.connect(separator.last, item.first)
        return item._replace(can_be_empty=self.mark == "any")

    def capture(self, trace: Trace, base: int) -> Shape:
        (item, separator), shapes = self.parts, []
        while trace.enters(item, base):
            shapes.append(item.capture(trace, base))
            if separator.size:
                if not trace.enters(separator, base + item.size):
                    break
                trace.index += 1
        return shapes


class Handled(Pattern):
    """A pattern whose captures go to `read`, as its arguments after the draft."""

    captures = False

    def __init__(self, label: str, pattern: Pattern, read: Callable[..., None]) -> None:
        self.label = label
        self.series = pattern if isinstance(pattern, Series) else Series(pattern)
        self.read = read
        self.size = pattern.size
        self.key = pattern.key

    def link(self, automaton: Automaton) -> Ends:
        automaton.label = self.label
        ends = self.series.link(automaton)
        automaton.label = "token"
        return ends

    def capture(self, trace: Trace, base: int) -> Shape:
        shapes = self.series.capture_each(trace, base)
        subscript = _subscript(shapes[0]) if len(shapes) == 1 else None
        trace.steps.append((self.read, shapes if subscript is None else subscript))


def _subscript(shape: Shape) -> int | slice | None:
    """What takes a shape straight out of the tokens' values: one of them, or `a, b, c`."""
    if type(shape) is not list or not shape:
        return shape if type(shape) is int else None
    first = shape[0]
    if type(first) is int and shape == [*range(first, stop := first + 2 * len(shape), 2)]:
        return slice(first, stop, 2)
    return None


def fill(shape: Shape, values: Sequence[Any]) -> Any:
    """A shape with the tokens' values in it."""
    filled = []
    for part in shape:
        filled.append(
            values[part] if type(part) is int else None if part is None else fill(part, values)
        )
    return filled if type(shape) is list else tuple(filled)


def lark_grammar(pattern: Pattern) -> str:
    automaton = Automaton()
    ends = pattern.link(automaton)
    names = [f"{label}_{position}" for position, label in enumerate(automaton.labels)]
    declared = {key[1:-1]: None for key in automaton.keys if len(key) > 2 and key[0] == "<"}

    def rule(name: str, follows: Sequence[int], can_end: bool) -> str:
        keys = [automaton.keys[position] for position in follows]
        tokens = [key[1:-1] if key[1:-1] in declared else f'"{key}"' for key in keys]
        choices = [f"{token} {names[p]}" for token, p in zip(tokens, follows, strict=True)]
        return f"{name}: {' | '.join(choices + [''] * can_end)}".rstrip()

    lines = [rule("start", ends.first, ends.can_be_empty)]
    for position, follows in enumerate(automaton.follows):
        lines.append(rule(names[position], list(follows), position in ends.last))
    # Left to itself, Lark would call the word "type" TYPE, and take it for that token.
    clashing = [key for key in dict.fromkeys(automaton.keys) if key.upper() in declared]
    lines += [f'LITERAL_{number}: "{key}"' for number, key in enumerate(clashing)]
    if declared:
        lines.append(f"%declare {' '.join(declared)}")
    return "\n".join(lines) + "\n"


def position_of(rule: str) -> int:
    return int(rule.rpartition("_")[2])
