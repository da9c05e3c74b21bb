"""Regular expressions over tokens, and the right-linear Lark grammar of one.

The grammar comes from Glushkov's construction. Each token in the expression gets a number, its
position, and each position gets one rule, which lists the tokens that may follow it. A parse is
then just the list of the positions that it went through. `capture` walks the expression along that
list to find out which tokens belong to which directive.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyrepro_opt.ir.tuples import NamedTuple

Captured = Any
"""What a pattern matched, as nested tuples and lists of the indices of tokens in the statement.
None stands for an option that is absent."""
Step = tuple[Callable[..., None], Captured]
"""A directive's `read`, and where its arguments lie among the statement's tokens: a tuple with an
entry for each, or for a single argument, an index or a slice."""
ABSENT = -1
"""The index for an option that is absent: the reader puts None after the tokens."""


class Trace:
    """The positions of one parse, how many of them `capture` has taken, and the steps so far."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = [*positions, -1]
        self.index = 0
        self.steps: list[Step] = []

    def enters(self, pattern: TokenPattern, base: int) -> bool:
        return 0 <= self.positions[self.index] - base < pattern.size


class Ends(NamedTuple):
    """The positions that a pattern can start and stop with, and whether it can be empty."""

    first: list[int]
    last: list[int]
    can_be_empty: bool


class Automaton:
    """For each position: its token, a name for its rule, and the positions that may follow."""

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.labels: list[str] = []
        self.follows: list[dict[int, None]] = []
        self.label = "token"

    def connect(self, sources: list[int], targets: list[int]) -> None:
        for source in sources:
            self.follows[source].update(dict.fromkeys(targets))


class TokenPattern:
    size: int
    """How many positions it has."""
    captures: bool
    key: str
    """Equal for patterns with the same grammar."""

    def link(self, automaton: Automaton) -> Ends:
        """Adds its positions to the automaton, and the edges between them."""
        raise NotImplementedError

    def capture(self, trace: Trace, base: int) -> Captured:
        """Consumes its part of a parse. Its first position is `base`."""
        raise NotImplementedError


class Terminal(TokenPattern):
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

    def capture(self, trace: Trace, base: int) -> Captured:
        trace.index += 1
        return trace.index - 1


class _Compound(TokenPattern):
    mark: str

    def __init__(self, *parts: TokenPattern) -> None:
        self.parts = parts
        self.placed: list[tuple[TokenPattern, int]] = []
        """Each part, with its first position among those of the whole."""
        size, captures, keys = 0, False, []
        for part in parts:
            self.placed.append((part, size))
            size += part.size
            captures |= part.captures
            keys.append(part.key)
        self.size, self.captures, self.key = size, captures, f"{self.mark}( {' '.join(keys)} )"


class Concatenation(_Compound):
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

    def capture_each(self, trace: Trace, base: int) -> tuple[Captured, ...]:
        captured = []
        for part, offset in self.placed:
            indices = part.capture(trace, base + offset)
            if part.captures:
                captured.append(indices)
        return tuple(captured)

    def capture(self, trace: Trace, base: int) -> Captured:
        captured = self.capture_each(trace, base)
        return captured[0] if len(captured) == 1 else captured


class Alternation(_Compound):
    """Captures what the part that matched does, or None if no text matched."""

    mark = "choice"

    def link(self, automaton: Automaton) -> Ends:
        each = [part.link(automaton) for part in self.parts]
        return Ends(
            [position for ends in each for position in ends.first],
            [position for ends in each for position in ends.last],
            any(ends.can_be_empty for ends in each),
        )

    def capture(self, trace: Trace, base: int) -> Captured:
        for part, offset in self.placed:
            if trace.enters(part, base + offset):
                return part.capture(trace, base + offset)
        return None


NOTHING = Concatenation()
COMMA = Terminal(",", captures=False)


class Repetition(_Compound):
    """An item one or more times, with a separator between. Captures a list."""

    def __init__(self, item: TokenPattern, separator: TokenPattern, can_be_empty: bool) -> None:
        self.mark = "any" if can_be_empty else "some"
        super().__init__(item, separator)

    def link(self, automaton: Automaton) -> Ends:
        item, separator = (part.link(automaton) for part in self.parts)
        automaton.connect(item.last, separator.first or item.first)
        automaton.connect(separator.last, item.first)
        return item._replace(can_be_empty=self.mark == "any")

    def capture(self, trace: Trace, base: int) -> Captured:
        (item, separator), captured = self.parts, []
        while trace.enters(item, base):
            captured.append(item.capture(trace, base))
            if separator.size:
                if not trace.enters(separator, base + item.size):
                    break
                trace.index += 1
        return captured


class SemanticAction(TokenPattern):
    """A pattern whose captures go to `read`, as its arguments after the draft."""

    captures = False

    def __init__(self, label: str, pattern: TokenPattern, read: Callable[..., None]) -> None:
        self.label = label
        self.parts = pattern if isinstance(pattern, Concatenation) else Concatenation(pattern)
        self.read = read
        self.size = pattern.size
        self.key = pattern.key

    def link(self, automaton: Automaton) -> Ends:
        automaton.label = self.label
        ends = self.parts.link(automaton)
        automaton.label = "token"
        return ends

    def capture(self, trace: Trace, base: int) -> Captured:
        arguments = _compact(self.parts.capture_each(trace, base))
        is_single = len(arguments) == 1 and type(arguments[0]) in (int, slice)
        trace.steps.append((self.read, arguments[0] if is_single else arguments))


def _compact(indices: Captured) -> Captured:
    """The same with `ABSENT` for None, and a slice for each plain list, `a, b, c`."""
    if indices is None or type(indices) is int:
        return ABSENT if indices is None else indices
    if type(indices) is list:
        first = indices[0] if indices and type(indices[0]) is int else 0
        if indices == [*range(first, stop := first + 2 * len(indices), 2)]:
            return slice(first, stop, 2)
    return type(indices)(map(_compact, indices))


def fill(indices: Captured, values: Sequence[Any]) -> Any:
    """The same nesting, with each index or slice replaced by those tokens' values."""
    filled = []
    for part in indices:
        is_flat = type(part) is int or type(part) is slice
        filled.append(values[part] if is_flat else fill(part, values))
    return filled if type(indices) is list else tuple(filled)


def lark_grammar(pattern: TokenPattern) -> str:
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
