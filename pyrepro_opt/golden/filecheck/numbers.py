"""What stands between `[[#` and `]]`: a format, a variable to define and an expression."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from pyrepro_opt.golden.filecheck.errors import PatternError

NAME = r"\$?[A-Za-z_][A-Za-z0-9_]*"
_LITERAL = r"-?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0o[0-7]+|0[0-7]+|[1-9][0-9]*|0(?![0-9]))"
_FORMAT = re.compile(r"%(#?)(?:\.([0-9]{1,4}))?([udxX]?)")

Values = Mapping[str, str | int]


class Format(NamedTuple):
    letter: str = "u"
    digits: int = 0
    prefix: str = ""

    def __str__(self) -> str:
        digits = f".{self.digits}" if self.digits else ""
        return f"%{'#' if self.prefix else ''}{digits}{self.letter}"

    def regex(self) -> str:
        """Matches any number in this format."""
        rest = {"x": "9a-f", "X": "9A-F"}.get(self.letter, "9")
        start = "-?" if self.letter == "d" else self.prefix
        if self.digits:
            return f"{start}([1-{rest}][0-{rest}]*)?[0-{rest}]{{{self.digits}}}"
        return f"{start}[0-{rest}]+"

    def read(self, text: str) -> int:
        return int(text, 16 if self.letter in "xX" else 10)

    def write(self, number: int) -> str:
        if number < 0 and self.letter != "d":
            raise PatternError(f"{number} does not fit the format {self}; %d has a sign")
        digits = format(abs(number), self.letter.replace("u", "d")).zfill(self.digits)
        return f"{'-' if number < 0 else ''}{self.prefix}{digits}"


class Declarations:
    """What the checks read so far have said about variables."""

    def __init__(self) -> None:
        self.strings: set[str] = set()
        self.formats: dict[str, Format] = {}
        self.first_lines: dict[str, int | None] = {}

    def add_string(self, name: str) -> None:
        if name in self.formats:
            raise PatternError(f"{name} is already a numeric variable")
        self.strings.add(name)

    def add_number(self, name: str, form: Format, line: int | None) -> None:
        if name in self.strings:
            raise PatternError(f"{name} is already a string variable")
        if name not in self.formats:
            self.formats[name], self.first_lines[name] = form, line
        if self.formats[name] != form:
            raise PatternError(f"{name} had the format {self.formats[name]}, and now has {form}")


class Expression(NamedTuple):
    value: Callable[[Values], int]
    formats: frozenset[Format] = frozenset()
    """Those of its variables."""


class NumericBlock(NamedTuple):
    form: Format
    name: str | None
    expression: Expression | None


def _divide(dividend: int, divisor: int) -> int:
    if divisor == 0:
        raise PatternError("division by zero")
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": _divide,
    "min": min, "max": max,
}  # fmt: skip


def read_numeric_block(text: str, line: int | None, known: Declarations) -> NumericBlock:
    """`line` is that of the check, which the command line does not have."""
    form, is_explicit = Format(), False
    if head := re.match(r"([^(,]*),", text):
        form, is_explicit = _read_format(head[1].strip(" \t"))
        text = text[head.end() :]
    name = None
    if ":" in text:
        name, _, text = text.partition(":")
        name = name.strip(" \t")
        if not re.fullmatch(NAME, name):
            raise PatternError(f"'{name}' is no name for a numeric variable")
    expression = _Reader(text, line, known).whole() if text.strip(" \t") else None
    if expression and expression.formats and not is_explicit:
        if len(expression.formats) > 1:
            formats = " and ".join(sorted(map(str, expression.formats)))
            raise PatternError(f"'{text}' mixes {formats}, so it needs a format of its own")
        [form] = expression.formats
    if name:
        known.add_number(name, form, line)
    return NumericBlock(form, name, expression)


def _read_format(text: str) -> tuple[Format, bool]:
    """The format, and whether it names a conversion."""
    match = _FORMAT.fullmatch(text)
    if match is None or (match[1] and match[3] not in ("x", "X")):
        raise PatternError(f"'{text}' is no format such as %u, %d, %x, %.8X or %#x")
    return Format(match[3] or "u", int(match[2] or 0), "0x" if match[1] else ""), bool(match[3])


def _applied(function: str, left: Expression, right: Expression) -> Expression:
    return Expression(
        lambda values: _FUNCTIONS[function](left.value(values), right.value(values)),
        left.formats | right.formats,
    )


class _Reader:
    def __init__(self, text: str, line: int | None, known: Declarations) -> None:
        self._text, self._line, self._known = text, line, known
        self._at = 0

    def whole(self) -> Expression:
        self._take("==")
        expression = self._sum()
        self._expect(r"\Z", "'+', '-' or the end")
        return expression

    def _take(self, pattern: str) -> str | None:
        match = re.compile(rf"[ \t]*({pattern})").match(self._text, self._at)
        if match is None:
            return None
        self._at = match.end()
        return match[1]

    def _expect(self, pattern: str, wanted: str) -> str:
        found = self._take(pattern)
        if found is None:
            raise PatternError(
                f"expected {wanted} after '{self._text[: self._at]}' in '{self._text}'"
            )
        return found

    def _sum(self) -> Expression:
        total = self._operand()
        while sign := self._take("[+-]"):
            total = _applied("add" if sign == "+" else "sub", total, self._operand())
        return total

    def _operand(self) -> Expression:
        if self._take(r"\("):
            inner = self._sum()
            self._expect(r"\)", "')'")
            return inner
        if literal := self._take(_LITERAL):
            number = int(literal, 8 if re.match("-?0[0-7]", literal) else 0)
            return Expression(lambda _: number)
        name = self._expect(rf"{NAME}|@LINE\b", "a number, a variable or @LINE")
        return self._call(name) if self._take(r"\(") else self._variable(name)

    def _call(self, function: str) -> Expression:
        if function not in _FUNCTIONS:
            raise PatternError(f"{function} is no function; these are: {', '.join(_FUNCTIONS)}")
        left = self._sum()
        self._expect(",", "a second argument")
        right = self._sum()
        self._expect(r"\)", "')'")
        return _applied(function, left, right)

    def _variable(self, name: str) -> Expression:
        line = self._line
        if line is not None and self._known.first_lines.get(name) == line:
            raise PatternError(f"{name} cannot be used in the check that defines it")

        def value(values: Values) -> int:
            number = line if name == "@LINE" else values.get(name)
            if not isinstance(number, int):
                raise PatternError(f"undefined numeric variable: {name}")
            return number

        return Expression(value, frozenset([self._known.formats.setdefault(name, Format())]))
