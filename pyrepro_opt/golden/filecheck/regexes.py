"""Reads POSIX extended regular expressions, as strictly as LLVM does."""

import re
from functools import cache

from pyrepro_opt.golden.filecheck.automata import Anchor, Chain, Choice, OneOf, Part, Repeat
from pyrepro_opt.golden.filecheck.errors import PatternError

_ALL_BUT_NEWLINE = frozenset(map(chr, range(256))) - {"\n"}
_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": " \t", "cntrl": "\1-\37\177", "digit": "0-9",
    "graph": "!-~", "lower": "a-z", "print": " -~", "punct": "!-/:-@[-`{-~", "space": "\t-\r ",
    "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip
_SHORT_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_REPEAT = r"[*+?]|\{[0-9]"
_MOST_REPEATS = 255


@cache
def one_character(character: str, ignore_case: bool) -> OneOf:
    return OneOf(_both_cases({character}) if ignore_case else character)


def _both_cases(characters: set[str]) -> set[str]:
    return characters | {each.swapcase() for each in characters if each.isascii()}


@cache
def read_regex(text: str, ignore_case: bool) -> tuple[list[Part], int]:
    """The parts that must match one after the other, and the number of parentheses."""
    reader = _Reader(text, ignore_case)
    parts = reader.alternatives()
    if reader.take(r"\)"):
        raise reader.error("a ')' closes nothing")
    return parts, reader.groups


def _as_one(parts: list[Part]) -> Part:
    return parts[0] if len(parts) == 1 else Chain(parts)


class _Reader:
    def __init__(self, text: str, ignore_case: bool) -> None:
        self._text, self._ignore_case = text, ignore_case
        self._at = 0
        self.groups = 0

    def error(self, why: str) -> PatternError:
        return PatternError(f"invalid regular expression '{self._text}': {why}")

    def sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL).match(self._text, self._at)

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.sees(pattern):
            self._at = match.end()
        return match

    def alternatives(self) -> list[Part]:
        branches = [self._branch()]
        while self.take(r"\|"):
            branches.append(self._branch())
        if len(branches) == 1:
            return branches[0]
        parts = [_as_one(branch) for branch in branches]
        singles = [part for part in parts if isinstance(part, OneOf)]
        if len(singles) == len(parts):  # As one set, it repeats much faster.
            return [OneOf(each for single in singles for each in single.characters)]
        return [Choice(parts)]

    def _branch(self) -> list[Part]:
        start = self._at
        parts: list[Part] = []
        while self.sees("[^|)]"):
            if self.take(r"\^"):
                parts.append(Anchor("^"))
            else:
                parts += self._repeated(self._atom())
        if self._at == start:
            raise self.error("it, or one side of a '|', is empty")
        return parts

    def _atom(self) -> list[Part]:
        if self.sees(_REPEAT):
            raise self.error(f"'{self._text[self._at]}' follows nothing that it can repeat")
        if self.take(r"\("):
            self.groups += 1
            parts = [] if self.sees(r"\)|\Z") else self.alternatives()
            if not self.take(r"\)"):
                raise self.error("a '(' is not closed")
            return parts
        if anchor := self.take(r"(\$)|\[\[:([<>]):\]\]"):
            return [Anchor(anchor[1] or anchor[2])]
        if self.take(r"\["):
            return [self._bracket()]
        if self.take(r"\."):
            return [OneOf(_ALL_BUT_NEWLINE)]
        if self.sees(r"\\[1-9]"):
            raise self.error("to match the same text again, capture it in a variable")
        if character := self.take(r"\\.|[^\\]"):
            return [one_character(character[0][-1], self._ignore_case)]
        raise self.error("it ends in a backslash")

    def _repeated(self, atom: list[Part]) -> list[Part]:
        if not self.sees(_REPEAT):
            return atom
        if sign := self.take("[*+?]"):
            return [Repeat(_as_one(atom), *_SHORT_REPEATS[sign[0]])]
        counts = self.take(r"\{([0-9]{1,9})(,([0-9]{0,9}))?\}")
        if counts is None:
            raise self.error("expected {N}, {N,} or {N,M}; before '}}', put it in parentheses")
        least = int(counts[1])
        most = least if not counts[2] else int(counts[3]) if counts[3] else None
        if not least <= (least if most is None else most) <= _MOST_REPEATS:
            raise self.error(f"the counts of {counts[0]} must rise, up to {_MOST_REPEATS}")
        return [Repeat(_as_one(atom), least, most)]

    def _bracket(self) -> OneOf:
        is_inverse = self.take(r"\^")
        members = set(first[0]) if (first := self.take(r"[\]-]")) else set()
        while not (last := self.take(r"(-?)\]")):
            members |= self._members()
        members |= set(last[1])
        if self._ignore_case:
            members = _both_cases(members)
        return OneOf(_ALL_BUT_NEWLINE - members if is_inverse else members)

    def _members(self) -> set[str]:
        if self.take(r"\[:"):
            name = self.take(r"([a-z]+):\]")
            if name is None or name[1] not in _CLASSES:
                raise self.error(f"the classes of characters are {', '.join(_CLASSES)}")
            ranges = re.findall("(?s)(.)(?:-(.))?", _CLASSES[name[1]])
            return {each for low, high in ranges for each in _between(low, high or low)}
        if equivalent := self.take(r"\[=([^\]-])=\]"):
            return {equivalent[1]}
        if self.sees(r"-|\[="):
            raise self.error(
                "in brackets, put a '-' first or last, and a '[' anywhere but before '='"
            )
        low = self._member()
        high = self._member() if self.take(r"-(?!\])") else low
        if low > high:
            raise self.error(f"the range {low}-{high} runs backward")
        return _between(low, high)

    def _member(self) -> str:
        member = self.take(r"\[\.(.)\.\]|(?!\[\.)(.)")
        if member is None:
            raise self.error("a '[' is not closed")
        return member[1] or member[2]


def _between(low: str, high: str) -> set[str]:
    return set(map(chr, range(ord(low), ord(high) + 1)))
