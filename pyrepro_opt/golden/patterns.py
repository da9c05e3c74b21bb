"""Turns a tool's output into FileCheck patterns that do not depend on the names it chose.

This works on text, so that it serves any tool and any dialect.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyrepro_opt.golden.filecheck.pattern import MOST_GROUPS

# lit and FileCheck act on these wherever they stand, even inside a check line.
_DIRECTIVES = ("RUN", "COM", "XFAIL", "REQUIRES", "UNSUPPORTED", "DEFINE", "ALLOW_RETRIES")
CHECK_SUFFIX = r"(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{LITERAL\})?"
STRING = r'"(?:\\.|[^"\\])*"'

_NAME = r"[\w$.-]+"
_TOKEN = re.compile(rf"{STRING}|(?P<name>[%^#!]{_NAME})")
_LABEL = re.compile(rf"[\w.]+\.(?:func|executable) (?:\w+ )*@(?:{_NAME}|{STRING})(?:\(| |$)")
_ALIAS_DEFINITION = re.compile(rf"([#!]{_NAME}) = ")
_RESULTS = re.compile(rf'(?:%{_NAME}(?::\d+)?(?:, )?)+ = "?(?:\w+\.)*(?P<mnemonic>\w*)')
_AFTER_ARGUMENT = re.compile(r": | = ")
# After a path: `:3:1` in a diagnostic, and `":3:1` or `":3:1 to 4:2` in a location.
_POSITION = r'(?:"?(?::\d+)+(?: to \d*:\d+)?)?'
_VARIABLE = re.compile(r"(?<=\[\[)\$?\w+")


class Check(NamedTuple):
    suffix: str
    pattern: str


def without_names(checks: Iterable[Check]) -> list[Check]:
    """Numbers the variables, so that checks which differ only in names are equal."""
    numbers: dict[str, str] = {}

    def number(variable: re.Match[str]) -> str:
        return numbers.setdefault(variable[0], str(len(numbers)))

    return [Check(suffix, _VARIABLE.sub(number, pattern)) for suffix, pattern in checks]


class PatternWriter:
    """Writes the checks for one piece of output.

    `prefixes` are all the check prefixes of the file. `paths` differ from run to run. With
    `whole_lines`, each check must match a whole line.
    """

    def __init__(
        self, output: str, prefixes: Sequence[str], paths: Sequence[str], whole_lines: bool = False
    ) -> None:
        self._whole_lines = whole_lines
        self._lines = output.split("\n")
        self._aliases = {match[1] for match in map(_ALIAS_DEFINITION.match, self._lines) if match}
        self._variables: dict[str, str] = {}
        self._taken: set[str] = set()
        self._last_number: dict[str, int] = {}
        self._reserved = (*_DIRECTIVES, *prefixes)
        directive = f"(?:{'|'.join(map(re.escape, self._reserved))}){CHECK_SUFFIX}"
        self._echoed_directive = re.compile(rf"\s*//+\s*{directive}:")
        # A line number goes with its path, since writing the checks moves the lines.
        self._special = re.compile(
            rf"(?P<path>(?:{'|'.join(map(re.escape, paths))}){_POSITION})"
            rf"|(?P<brackets>[\[{{]{{2,}})"
            rf"|(?P<word>{directive}(?=:)|END(?=\.)|expected(?=-)|//(?= -----))"
        )

    def checks(self) -> list[Check]:
        checks = []
        follows_check = False
        for line in self._lines:
            text = line.strip()
            if not text or self._echoed_directive.match(line):
                follows_check = False
                continue
            indent = line[: len(line) - len(line.lstrip())]
            if label := _LABEL.match(text):
                checks += self._labelled(indent, label[0], text[label.end() :])
            else:
                first, *others = self._patterns(text)
                checks.append(Check("-NEXT" if follows_check else "", indent + first.rstrip()))
                checks += _continued(indent, others)
            follows_check = True
        return checks

    def _labelled(self, indent: str, label: str, rest: str) -> list[Check]:
        self._variables = {n: v for n, v in self._variables.items() if n in self._aliases}
        self._taken = set(self._variables.values())
        self._last_number.clear()
        head, tails = indent + self._literal(label), self._patterns(rest)
        if "[[" not in tails[0]:  # A label may hold no variable.
            return [Check("-LABEL", head + tails[0])]
        if self._whole_lines:
            return [Check("", head + "".join(tails))]
        return [Check("-LABEL", head.rstrip()), *_continued(indent, tails)]

    def _patterns(self, text: str) -> list[str]:
        """One pattern, or more if it would use a capture of its own that FileCheck cannot."""
        results = _RESULTS.match(text)
        pieces: list[str] = []
        captures: list[int] = []
        captured: list[str] = []
        end = 0
        for token in _TOKEN.finditer(text):
            name = token["name"]
            if not name or (name[0] in "#!" and name not in self._aliases):
                continue
            pieces.append(self._literal(text[end : token.start()]))
            if name in captured[MOST_GROUPS:]:
                pieces.append("\n")
                captured.clear()
            pieces.append(name[0])
            end = token.end()
            mnemonic = results["mnemonic"] if results and end < results.end() else ""
            defines = name[0] == "%" and (mnemonic or _AFTER_ARGUMENT.match(text, end))
            if defines or name not in self._variables:
                captures.append(len(pieces))
                captured.append(name)
                self._variables[name] = self._fresh_variable(name, mnemonic)
                pieces.append(f"[[{self._variables[name]}:")
            else:
                pieces.append(f"[[{self._variables[name]}]]")
        # Several `.+` on a line take exponential time to match.
        for index in captures:
            pieces[index] += ".+]]" if len(captures) == 1 else "[^ ,]+]]"
        # A bare `%[[X]]` at the end would take %10 for %1.
        pieces.append(self._literal(text[end:]) or ("{{$}}" if pieces else ""))
        return "".join(pieces).split("\n")

    def _fresh_variable(self, name: str, mnemonic: str) -> str:
        stem = re.sub(r"[^A-Z0-9]", "_", name[1:].upper())
        if stem[0].isdigit():
            stem = mnemonic.upper() or f"V{stem}"
        if stem.endswith(self._reserved):
            stem += "_"
        if name in self._aliases:
            stem = f"${stem}"  # It outlives labels, even with --enable-var-scope.
        variable = stem
        while variable in self._taken:
            self._last_number[stem] = self._last_number.get(stem, 0) + 1
            variable = f"{stem}_{self._last_number[stem]}"
        self._taken.add(variable)
        return variable

    def _literal(self, text: str) -> str:
        return self._special.sub(_escape, text)


def _continued(indent: str, patterns: Iterable[str]) -> list[Check]:
    return [Check("-SAME", f"{indent}    {pattern.rstrip()}") for pattern in patterns]


def _escape(special: re.Match[str]) -> str:
    text = special[0]
    if special["path"]:
        return "{{.*}}"
    if special["word"]:
        return text[:-1] + "{{" + text[-1].replace("}", "[}]") + "}}"
    return "{{" + re.escape(text) + "}}" if "[[" in text or "{{" in text else text
