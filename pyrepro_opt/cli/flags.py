"""Declares a command's flags, and reads them as LLVM's tools do.

A flag takes one dash or two. Its value follows `=` or is the next word, and a switch takes `=true`
or `=false`. Libraries read flags otherwise, and importing click was a tenth of a short call.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyrepro_opt.ir.diagnostics import UsageError

Decorator = Callable[[Callable[..., int]], Callable[..., int]]
Convert = Callable[[str], object]
"""Raises ValueError with words that follow the quoted text: "is not a number"."""

_TRUTHS = {
    **dict.fromkeys(("true", "1", "yes", "on", "t", "y"), True),
    **dict.fromkeys(("false", "0", "no", "off", "f", "n", ""), False),
}


def truth(text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise ValueError("is neither true nor false")
    return _TRUTHS[text.lower()]


def number(kind: type[float], least: int, most: int | None = None) -> Convert:
    def convert(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            raise ValueError(f"is not {'an integer' if kind is int else 'a number'}") from None
        if not value >= least or (most is not None and value > most):
            raise ValueError(f"is not in the range {least}<=x{f'<={most}' if most else ''}")
        return value

    return convert


def path(text: str) -> str:
    """A file, a folder, or `-` for standard input."""
    if text != "-" and not os.path.exists(text):
        raise ValueError("does not exist")
    return text


def file(text: str) -> str:
    if os.path.isdir(text):
        raise ValueError("is a directory")
    return path(text)


def weights(text: str) -> str:
    """`[SCOPE=]FILE`. A run opens it only when it needs a weight, so a slip could go unseen."""
    path(text.partition("=")[2] or text)
    return text


COUNT, SOME = number(int, 0), number(int, 1)


class Flag:
    def __init__(
        self,
        section: str,
        *names: str,
        help: str,
        metavar: str = "",
        type: Convert = str,
        default: object = None,
        multiple: bool = False,
        choices: Sequence[str] = (),
        bare: str | None = None,
    ) -> None:
        """A last name without dashes is what the command gets it as. A `metavar` of the form
        `a|b` lists its `choices`. With `bare`, which it then is, its value may be left out."""
        self.section, self.help, self.metavar = section, help, metavar
        self.names = [name for name in names if name[0] == "-"]
        self.key = names[-1].lstrip("-").replace("-", "_")
        self.negation = ""
        self.choices = choices or (metavar.split("|") if "|" in metavar else ())
        self.convert, self.bare, self.multiple = type, bare, multiple
        self.default = () if multiple else default

    def value_of(self, text: str) -> object:
        try:
            if self.choices and text not in self.choices:
                raise ValueError(f"is not one of {', '.join(filter(None, self.choices))}")
            return self.convert(text)
        except ValueError as error:
            raise UsageError(f"{self.names[-1]}: '{text}' {error}") from None


class Section:
    """Declares flags under one heading of the help, as decorators of a command's function."""

    def __init__(self, title: str) -> None:
        self.title = title

    def value(self, *names: str, metavar: str, help: str, **more: Any) -> Decorator:
        return _adding(Flag(self.title, *names, metavar=metavar, help=help, **more))

    def flag(self, names: str, help: str, default: bool | None = False) -> Decorator:
        """A switch: `--a`, or `--a/--no-a`. Without a help, it is not listed."""
        name, _, negation = names.partition("/")
        flag = Flag(self.title, name, help=help, type=truth, default=default, bare="true")
        flag.negation = negation
        return _adding(flag)


def _adding(flag: Flag) -> Decorator:
    def add(function: Callable[..., int]) -> Callable[..., int]:
        vars(function).setdefault("flags", []).insert(0, flag)
        return function

    return add


def read_flags(
    flags: Sequence[Flag], words: Iterator[str], can_glue: bool
) -> tuple[dict[str, Any], list[str]]:
    """The value of each flag, and the other words up to a `--`. `can_glue` allows `-j4`."""
    named = {
        name.lstrip("-"): flag for flag in flags for name in (*flag.names, flag.negation) if name
    }
    given: dict[str, Any] = {flag.key: flag.default for flag in flags}
    others = []
    for word in words:
        if word == "--":
            break
        name, has_value, text = word.lstrip("-").partition("=")
        name = name.replace("_", "-")  # As iree-run-module spells its flags.
        is_unknown = word[:1] == "-" and name not in named
        if can_glue and is_unknown and (short := named.get(word[1:2])) and short.metavar:
            name, has_value, text = word[1], "=", word[2:]
        if not (word[:1] == "-" and (flag := named.get(name))):
            others.append(word)
            continue
        if (spelled := text if has_value else flag.bare or next(words, None)) is None:
            raise UsageError(f"{flag.names[-1]} needs a value")
        value = flag.value_of(spelled)
        if name == flag.negation[2:]:
            value = not value
        given[flag.key] = (*given[flag.key], value) if flag.multiple else value
    return given, others


def is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"
