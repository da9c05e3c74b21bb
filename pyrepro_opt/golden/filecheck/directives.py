"""Finds the checks in a file, and those that the command line adds."""

import re
from typing import NamedTuple

from pyrepro_opt.golden.filecheck.errors import PatternError
from pyrepro_opt.golden.filecheck.numbers import NAME, Declarations, read_numeric_block
from pyrepro_opt.golden.filecheck.options import Options
from pyrepro_opt.golden.filecheck.pattern import Pattern

# What makes a check prefix a directive, with the mistakes that are errors and not plain text.
SUFFIX = (
    r"(?:(?P<dash>[-_])(?:(?P<kind>NEXT|SAME|NOT|DAG|LABEL|EMPTY)|COUNT-(?P<count>[0-9]{1,10})))?"
    r"(?P<literal>\{\s*LITERAL\s*(?:,\s*LITERAL\s*)*\})?:"
    r"|[-_](?P<with_not>(?:DAG|NEXT|SAME|EMPTY)-NOT|NOT-(?:DAG|NEXT|SAME|EMPTY)):"
    r"|[-_](?P<bad_count>COUNT-)(?![0-9]+\{)"
)
_WORD_CHARACTER = "[A-Za-z0-9_-]"
_MOST_COUNT = 2**31 - 1


class Source(NamedTuple):
    """Where a check is written. The command line has no `line`."""

    line: int | None
    text: str


class Check(NamedTuple):
    name: str
    """As it is written, such as `CHECK-NEXT`."""
    kind: str
    """The suffix, such as `NEXT`. A plain check and a count have none."""
    times: int
    text: str
    pattern: Pattern
    source: Source


class Script(NamedTuple):
    checks: list[Check]
    implicit_nots: list[Check]
    values: dict[str, str | int]


class ScriptError(Exception):
    def __init__(self, why: str, source: Source | None = None) -> None:
        self.why, self.source = why, source


def text_of(data: bytes) -> str:
    return data.decode("latin-1").replace("\r\n", "\n")


def canonical(text: str, options: Options) -> str:
    """The text as it is matched, with one space for each run of blanks."""
    return text if options.strict_whitespace else re.sub("[ \t]{2,}|\t", " ", text)


def read_script(data: bytes, options: Options) -> Script:
    _verify_prefixes(options)
    reader = _Reader(options)
    source = None
    try:
        for definition in options.definitions:
            source = Source(None, f"-D{definition}")
            reader.define(definition)
        for pattern in options.implicit_nots:
            source = Source(None, f"--implicit-check-not={pattern}")
            reader.add_implicit_not(pattern, source)
        for number, line in enumerate(text_of(data).split("\n"), start=1):
            for text in line.split("\r"):
                source = Source(number, text)
                reader.read_line(source)
    except PatternError as error:
        raise ScriptError(str(error), source) from None
    except (RecursionError, ValueError):  # Python limits the digits of a number.
        raise ScriptError("this check is too deeply nested or too long", source) from None
    unused = [prefix for prefix in options.check_prefixes if prefix not in reader.used_prefixes]
    is_optional = options.allow_unused_prefixes and reader.used_prefixes
    if unused and not is_optional and not (options.implicit_nots and options.has_default_prefix):
        raise ScriptError(f"no check has the prefix {' or '.join(unused)}")
    return reader.script


def _verify_prefixes(options: Options) -> None:
    prefixes = options.check_prefixes + options.comment_prefixes
    for prefix in prefixes:
        if not re.fullmatch(f"{_WORD_CHARACTER}+", prefix):
            raise ScriptError(f"the prefix '{prefix}' must be of letters, digits, '-' and '_'")
        if prefixes.count(prefix) > 1:
            raise ScriptError(f"{prefix} is given twice as a prefix of checks or comments")


class _Reader:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._known = Declarations()
        self._has_match_to_follow = False
        self.script = Script([], [], {})
        self.used_prefixes: set[str] = set()
        checks, comments = map("|".join, (options.check_prefixes, options.comment_prefixes))
        self._directive = re.compile(
            f"(?<!{_WORD_CHARACTER})(?:(?:{comments}):|(?P<prefix>{checks})(?:{SUFFIX}))", re.ASCII
        )

    def define(self, definition: str) -> None:
        name, _, value = definition.partition("=")
        if name.startswith("#"):
            block = read_numeric_block(f"{name[1:]}:{value}", None, self._known)
            if block.name is None or block.expression is None:
                raise PatternError("expected -D#NAME=EXPRESSION")
            self.script.values[block.name] = block.expression.value(self.script.values)
        elif re.fullmatch(NAME, name):
            self._known.add_string(name)
            self.script.values[name] = value
        else:
            raise PatternError(f"'{name}' is no name for a variable")

    def add_implicit_not(self, text: str, source: Source) -> None:
        pattern = self._pattern(text, "NOT", False, None)
        self.script.implicit_nots.append(
            Check("--implicit-check-not", "NOT", 1, text, pattern, source)
        )

    def read_line(self, source: Source) -> None:
        """Only the first directive of a line counts, and it may be a comment."""
        line = canonical(source.text, self._options)
        directive = self._directive.search(line)
        if directive is None or directive["prefix"] is None:
            return
        self.used_prefixes.add(directive["prefix"])
        name, kind = directive[0].removesuffix(":"), directive["kind"] or ""
        count = int(directive["count"] or 1)
        if directive["dash"] == "_":
            raise PatternError(f"{name} is misspelled: write '-' for '_'")
        if directive["with_not"]:
            raise PatternError(f"{name} is no directive: -NOT goes with no other suffix")
        if directive["bad_count"] or not 0 < count <= _MOST_COUNT:
            raise PatternError("-COUNT- needs a number from 1 up, and then a colon")
        text = line[directive.end() :]
        if not (self._options.strict_whitespace and self._options.match_full_lines):
            text = text.lstrip(" \t")
        pattern = self._pattern(text, kind, bool(directive["literal"]), source.line)
        if kind == "LABEL" and (pattern.substitutions or pattern.defines_strings):
            raise PatternError(f"{name} can neither define nor use a variable")
        if kind in ("NEXT", "SAME", "EMPTY") and not self._has_match_to_follow:
            raise PatternError(f"{name} has no '{directive['prefix']}:' before it to follow")
        self._has_match_to_follow |= kind not in ("DAG", "NOT")
        self.script.checks.append(Check(name, kind, count, text.strip(), pattern, source))

    def _pattern(self, text: str, kind: str, is_literal: bool, line: int | None) -> Pattern:
        options = self._options
        if not (options.strict_whitespace and options.match_full_lines):
            text = text.rstrip(" \t")
        if bool(text) == (kind == "EMPTY"):
            raise PatternError("-EMPTY takes no pattern" if text else "the pattern is empty")
        pattern = Pattern(options)
        if is_literal:  # LLVM lets it match a part of a line, whatever the options.
            pattern.add_text(text)
        elif options.match_full_lines and kind != "NOT":
            pattern.add_regex("^" if options.strict_whitespace else "^ *")
            pattern.add_source(text, line, self._known)
            pattern.add_regex("$" if options.strict_whitespace else " *$")
        else:
            pattern.add_source(text, line, self._known)
        return pattern
