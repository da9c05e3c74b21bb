"""The pattern of one check: fixed text, `{{regular expressions}}` and `[[variables]]`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyrepro_opt.golden.filecheck.automata import Chain, Echo, Part, Tape, search
from pyrepro_opt.golden.filecheck.errors import PatternError
from pyrepro_opt.golden.filecheck.numbers import NAME, Declarations, Values, read_numeric_block
from pyrepro_opt.golden.filecheck.options import Options
from pyrepro_opt.golden.filecheck.regexes import one_character, read_regex

# Of three or more opening brackets, the last two open the variable.
_OPENING = re.compile(r"\{\{|\[\[(?!\[)")
_BARE_LINE = re.compile("@LINE([+-][0-9]+)?")
# LLVM matches a variable again on its own line by a back-reference, which has one digit.
MOST_GROUPS = 9


class Span(NamedTuple):
    start: int
    end: int


class Substitution(NamedTuple):
    """Text that is known only once the checks before have matched."""

    source: str
    text: Callable[[Values], str]


class _Capture(NamedTuple):
    """The pieces from `first` up to `last` give a variable its value."""

    first: int
    last: int
    group: int
    read: Callable[[str], str | int]


class Pattern:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._pieces: list[str | Substitution | Part | _Capture] = []
        self._captures: dict[str, _Capture] = {}
        self._groups = 0

    @property
    def substitutions(self) -> list[Substitution]:
        return [piece for piece in self._pieces if isinstance(piece, Substitution)]

    @property
    def defines_strings(self) -> bool:
        return any(capture.read is str for capture in self._captures.values())

    def add_text(self, text: str) -> None:
        self._pieces.append(text)

    def add_regex(self, text: str) -> None:
        parts, groups = read_regex(text, self._options.ignore_case)
        self._pieces += parts
        self._groups += groups

    def add_source(self, text: str, line: int | None, known: Declarations) -> None:
        """Reads what a check on `line` has after its colon."""
        while opening := _OPENING.search(text):
            self.add_text(text[: opening.start()])
            text = text[opening.end() :]
            end = text.find("}}") if opening[0] == "{{" else _end_of_variable(text)
            if end < 0:
                raise PatternError(f"'{opening[0]}' is not closed")
            inside, text = text[:end], text[end + 2 :]
            if opening[0] == "{{":
                self._groups += "|" in inside
                self.add_regex(inside)
            elif inside.startswith("#"):
                self._add_number(inside[1:], line, known)
            elif bare_line := _BARE_LINE.fullmatch(inside):
                self._add_number(f"@LINE{int(bare_line[1] or 0):+}", line, known)
            else:
                self._add_string(inside, known)
        self.add_text(text)

    def _add_string(self, text: str, known: Declarations) -> None:
        name, colon, regex = text.partition(":")
        if not re.fullmatch(NAME, name):
            raise PatternError(
                f"'{name}' is no name for a variable; to match '[[', write "
                + r"{{\[\[}} or add {LITERAL} to the directive"
            )
        if colon:
            known.add_string(name)
            self._groups += 1
            first, group = len(self._pieces), self._groups
            if regex:
                self.add_regex(regex)
            self._captures[name] = _Capture(first, len(self._pieces), group, str)
        elif name in self._captures and self._captures[name].read is str:
            if self._captures[name].group > MOST_GROUPS:
                raise PatternError(
                    f"only the first {MOST_GROUPS} captures of a check can be used in it, and "
                    f"{name} is a later one: go on in a -SAME line"
                )
            self._pieces.append(self._captures[name])
        else:
            self._pieces.append(Substitution(name, lambda values: _string(name, values)))

    def _add_number(self, text: str, line: int | None, known: Declarations) -> None:
        form, name, expression = read_numeric_block(text, line, known)
        self._groups += name is not None
        first, group = len(self._pieces), self._groups
        if expression is None:
            self.add_regex(form.regex())
        else:
            value = expression.value
            self._pieces.append(Substitution(text, lambda values: form.write(value(values))))
        if name:
            self._captures[name] = _Capture(first, len(self._pieces), group, form.read)

    def find(self, output: str, within: Span, values: dict[str, str | int]) -> Span | None:
        """The first match, whose captures go into `values`."""
        pieces = [
            piece.text(values) if isinstance(piece, Substitution) else piece
            for piece in self._pieces
        ]
        if not any(pieces) and not self._captures:  # As in LLVM, empty variables alone never match.
            return None
        texts = [piece for piece in pieces if isinstance(piece, str)]
        ignore_case = self._options.ignore_case
        if len(texts) == len(pieces) and not self._captures and not ignore_case:
            text = "".join(texts)
            start = output.find(text, *within)
            return Span(start, start + len(text)) if start >= 0 else None

        parts: list[Part] = []
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(Chain(one_character(each, ignore_case) for each in piece))
            elif isinstance(piece, _Capture):
                parts.append(Echo(parts, piece.first, piece.last))
            else:
                parts.append(piece)
        clue = "" if ignore_case else max(texts, key=len, default="")
        spans_lines = any(part.spans_lines for part in parts)
        for start, end in [within] if spans_lines else _lines_with(clue, output, within):
            if cuts := search(parts, Tape(output[start:end])):
                for name, (first, last, _, read) in self._captures.items():
                    values[name] = read(output[start + cuts[first] : start + cuts[last]])
                return Span(start + cuts[0], start + cuts[-1])
        return None


def _string(name: str, values: Values) -> str:
    text = values.get(name)
    if not isinstance(text, str):
        raise PatternError(f"undefined variable: {name}")
    return text


def _end_of_variable(text: str) -> int:
    """Where the `]]` is that no bracket of a regular expression accounts for, or -1."""
    depth = 0
    for token in re.finditer(r"\\.|\[|\]", text):
        if token[0] == "]" and depth == 0:
            return token.start() if text.startswith("]]", token.start()) else -1
        depth += {"[": 1, "]": -1}.get(token[0], 0)
    return -1


def _lines_with(clue: str, output: str, within: Span) -> Iterator[Span]:
    """The lines that hold `clue`, as far as they lie `within`."""
    start = within.start
    while (found := output.find(clue, start, within.end)) >= 0:
        newline = output.find("\n", found, within.end)
        end = within.end if newline < 0 else newline
        yield Span(max(start, output.rfind("\n", start, found) + 1), end)
        start = end + 1
