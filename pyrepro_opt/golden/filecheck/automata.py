"""The parts of a regular expression, as steps between sets of places in a text.

POSIX wants the longest match, where Python's `re` gives the first that it finds, and can take
exponential time to find none. So we follow all ways to match at once. A set of places is an int,
whose bit N stands for the place before character N. A step over one character is then a mask and
a shift, for all places together.
"""

from collections.abc import Iterable
from functools import cache

WORD = frozenset("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz")
NEWLINE = frozenset("\n")


@cache
def _digits_for(characters: frozenset[str]) -> bytes:
    digits = bytearray(b"0" * 256)
    for character in characters:
        digits[ord(character)] = ord("1")
    return bytes(digits)


class Tape:
    """A text to search. Its two ends count as the ends of lines."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.everywhere = (2 << len(text)) - 1
        self._reversed = text.encode("latin-1")[::-1]
        self._masks: dict[frozenset[str], int] = {}

    def before(self, characters: frozenset[str]) -> int:
        """The places that one of `characters` follows."""
        if characters not in self._masks:
            digits = self._reversed.translate(_digits_for(characters))
            self._masks[characters] = int(digits or b"0", 2)
        return self._masks[characters]


class Part:
    spans_lines = False

    def step(self, tape: Tape, places: int, forward: bool) -> int:
        """Where a match can end if it starts at `places`. Backward, where it can start."""
        raise NotImplementedError


class OneOf(Part):
    def __init__(self, characters: Iterable[str]) -> None:
        self.characters = frozenset(characters)
        self.spans_lines = "\n" in self.characters

    def step(self, tape: Tape, places: int, forward: bool) -> int:
        mask = tape.before(self.characters)
        return (places & mask) << 1 if forward else (places >> 1) & mask

    def run(self, tape: Tape, places: int, forward: bool) -> int:
        """Any number of steps, in strides that double."""
        fits, stride = tape.before(self.characters), 1
        while fits:
            places |= (places & fits) << stride if forward else (places >> stride) & fits
            fits &= fits >> stride
            stride *= 2
        return places


class Anchor(Part):
    """`^` and `$` are the ends of a line, and `<` and `>` those of a word."""

    def __init__(self, sign: str) -> None:
        self._sign = sign

    def step(self, tape: Tape, places: int, forward: bool) -> int:
        if self._sign == "^":
            return places & (tape.before(NEWLINE) << 1 | 1)
        if self._sign == "$":
            return places & (tape.before(NEWLINE) | 1 << len(tape.text))
        word = tape.before(WORD)
        return places & (word & ~(word << 1) if self._sign == "<" else word << 1 & ~word)


class Chain(Part):
    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = list(parts)
        self.spans_lines = any(part.spans_lines for part in self.parts)

    def step(self, tape: Tape, places: int, forward: bool) -> int:
        for part in self.parts if forward else reversed(self.parts):
            if not places:
                break
            places = part.step(tape, places, forward)
        return places


class Choice(Part):
    def __init__(self, branches: list[Part]) -> None:
        self._branches = branches
        self.spans_lines = any(branch.spans_lines for branch in branches)

    def step(self, tape: Tape, places: int, forward: bool) -> int:
        reached = 0
        for branch in self._branches:
            reached |= branch.step(tape, places, forward)
        return reached


class Repeat(Part):
    def __init__(self, body: Part, least: int, most: int | None) -> None:
        self._body, self._least, self._most = body, least, most
        self.spans_lines = body.spans_lines

    def step(self, tape: Tape, places: int, forward: bool) -> int:
        for _ in range(self._least):
            places = places and self._body.step(tape, places, forward)
        if self._most is None and isinstance(self._body, OneOf):
            return self._body.run(tape, places, forward)
        fresh, count = places, self._least
        while fresh and count != self._most:
            fresh = self._body.step(tape, fresh, forward) & ~places
            places |= fresh
            count += 1
        return places


class Echo(Chain):
    """The very text that the parts from `first` up to `last` of the same search have matched.

    As a step it is only those parts again. `search` then keeps the ways in which the texts agree.
    """

    def __init__(self, earlier: list[Part], first: int, last: int) -> None:
        super().__init__(earlier[first:last])
        self.first, self.last = first, last


def search(parts: list[Part], tape: Tape) -> list[int] | None:
    """The leftmost match, the longest there, as the places between its parts and at its ends."""
    whole = Chain(parts)
    starts = whole.step(tape, tape.everywhere, False)
    while starts:
        start = (starts & -starts).bit_length() - 1
        ends = whole.step(tape, 1 << start, True)
        while ends:
            end = ends.bit_length() - 1
            if cuts := _divide(parts, tape, start, end):
                return cuts
            ends ^= 1 << end
        starts ^= 1 << start
    return None


def _divide(parts: list[Part], tape: Tape, start: int, end: int) -> list[int] | None:
    """Gives each part in turn as much as it can take. Only an echo can make us take that back."""
    viable = [1 << end]
    for part in reversed(parts):
        viable.append(part.step(tape, viable[-1], False))
    viable.reverse()
    echoed = [cut for part in parts if isinstance(part, Echo) for cut in (part.first, part.last)]
    tried: set[tuple[int, ...]] = set()
    cuts: list[int] = []
    untried = [1 << start]  # The places left for each cut, and for the next.
    while untried:
        if not untried[-1]:
            untried.pop()
            del cuts[-1:]
            continue
        index, place = len(cuts), untried[-1].bit_length() - 1
        untried[-1] ^= 1 << place
        state = (index, place, *(cuts[cut] for cut in echoed if cut < index))
        if state in tried:
            continue
        tried.add(state)
        cuts.append(place)
        if index == len(parts):
            return cuts
        part = parts[index]
        if isinstance(part, Echo):
            text = tape.text[cuts[part.first] : cuts[part.last]]
            ends = 1 << place + len(text) if tape.text.startswith(text, place) else 0
        else:
            ends = part.step(tape, 1 << place, True)
        untried.append(ends & viable[index + 1])
    return None
