"""FileCheck's command line, in LLVM's style: one dash or two, and `=` or a space before a value."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyrepro_opt.golden.filecheck.errors import CallError

_SWITCHES = (
    "allow-deprecated-dag-overlap", "allow-empty", "allow-unused-prefixes", "color",
    "enable-var-scope", "ignore-case", "match-full-lines", "strict-whitespace", "v", "vv",
)  # fmt: skip
_TRUE, _FALSE = ("1", "true", "True", "TRUE", ""), ("0", "false", "False", "FALSE")
# Each option that takes a value, with the values that it may have.
_VALUES = {
    "D": ".*=.*",
    "check-prefix": ".*",
    "check-prefixes": ".*",
    "comment-prefixes": ".*",
    "dump-input": "always|fail|never",
    "dump-input-context": "[0-9]{1,9}",
    "dump-input-filter": "all|annotation-full|annotation|error",
    "implicit-check-not": ".*",
    "input-file": ".*",
}
OPTION_NAMES = sorted((*_SWITCHES, *_VALUES))


class Options(NamedTuple):
    check_file: str
    input_file: str
    check_prefixes: list[str]
    comment_prefixes: list[str]
    has_default_prefix: bool
    definitions: list[str]
    implicit_nots: list[str]
    allow_dag_overlap: bool
    allow_empty: bool
    allow_unused_prefixes: bool
    enable_var_scope: bool
    ignore_case: bool
    match_full_lines: bool
    strict_whitespace: bool
    verbose: bool
    dump_input: str
    lines_around: int | None
    """How much output to show on each side of a failure. None is all of it."""


def parse_options(arguments: Sequence[str]) -> Options:
    given: dict[str, list[str]] = {name: [] for name in ("", *OPTION_NAMES)}
    for name, value in _pairs(arguments):
        given[name].append(value)
    if len(given[""]) != 1:
        raise CallError(f"expected one file of checks, such as %s, but got {len(given[''])}")

    def is_on(switch: str) -> bool:
        return bool(given[switch]) and given[switch][-1] in _TRUE

    def listed(option: str) -> list[str]:
        return [item for value in given[option] for item in value.split(",")]

    def patterns(option: str) -> list[str]:
        return [os.fsencode(value).decode("latin-1") for value in given[option]]

    check_prefixes = given["check-prefix"] + listed("check-prefixes")
    dump = next(
        (each for each in ("always", "fail", "never") if each in given["dump-input"]), "fail"
    )
    filters = given["dump-input-filter"]
    shows_all = "all" in filters or (dump == "always" and not filters)
    return Options(
        check_file=given[""][0],
        input_file=["-", *given["input-file"]][-1],
        check_prefixes=check_prefixes or ["CHECK"],
        comment_prefixes=listed("comment-prefixes") or ["COM", "RUN"],
        has_default_prefix=not check_prefixes,
        definitions=patterns("D"),
        implicit_nots=patterns("implicit-check-not"),
        allow_dag_overlap=is_on("allow-deprecated-dag-overlap"),
        allow_empty=is_on("allow-empty"),
        allow_unused_prefixes=is_on("allow-unused-prefixes"),
        enable_var_scope=is_on("enable-var-scope"),
        ignore_case=is_on("ignore-case"),
        match_full_lines=is_on("match-full-lines"),
        strict_whitespace=is_on("strict-whitespace"),
        verbose=is_on("v") or is_on("vv"),
        dump_input=dump,
        lines_around=None if shows_all else max(map(int, given["dump-input-context"]), default=20),
    )


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each option's name and value. The file of checks has the empty name."""
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            yield "", word
            continue
        option = word.removeprefix("-").removeprefix("-")
        name, equals, value = option.partition("=")
        if option.startswith("D"):
            name, equals, value = "D", "=", option[1:]
        if name in _SWITCHES:
            allowed = "|".join(_TRUE + _FALSE)
        elif name in _VALUES:
            allowed = _VALUES[name]
            if not equals and (value := next(words, "\0")) == "\0":
                raise CallError(f"{word} needs a value")
        else:
            raise CallError(f"{word} is no option; --help lists them")
        if not re.fullmatch(allowed, value, re.DOTALL):
            if name == "D":
                raise CallError(f"expected -DNAME=VALUE, but got {word}")
            raise CallError(
                f"--{name} cannot be '{value}': it must match {allowed.replace('||', '|')}"
            )
        yield name, value
