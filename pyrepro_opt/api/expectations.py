"""Holds diagnostics against a file's `expected-error` comments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, Location, Source

_EXPECTATION = re.compile(
    r"expected-(error|warning|note|remark)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}"
)


class Expectation(NamedTuple):
    severity: str
    line: int | None
    """None for a diagnostic that has no place."""
    text: str
    pattern: re.Pattern[str]
    location: Location

    def is_met_by(self, diagnostic: Diagnostic) -> bool:
        source, offset, _ = diagnostic.location
        line = source.line_and_column(offset)[0] if source else None
        is_there = (diagnostic.severity, line) == (self.severity, self.line)
        return is_there and self.pattern.search(diagnostic.message) is not None


def expectations(source: Source) -> Iterator[Expectation]:
    found = [(m, source.line_and_column(m.start())[0]) for m in _EXPECTATION.finditer(source.text)]
    taken = {line for _, line in found}
    for match, line in found:
        severity, is_regex, offset, text = match.groups()
        if offset in ("above", "below"):
            while line in taken:
                line += 1 if offset == "below" else -1
        elif offset != "unknown":
            line += int(offset[:20]) if offset else 0  # No file has more lines.
        location = Location(source, match.start())
        pieces = re.split(r"\{\{(.*?)\}\}", text) if is_regex else [text]
        try:
            pattern = "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces))
            compiled = re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            reason = error.msg if isinstance(error, re.error) else "it is too large"
            raise IRError(location, f"this is no regular expression: {reason}") from None
        yield Expectation(severity, None if offset == "unknown" else line, text, compiled, location)


def unmet(
    source: Source, diagnostics: Iterable[Diagnostic], allows_others: bool = False
) -> list[Diagnostic]:
    """An error for each diagnostic that was not expected, and each expected one that never came.

    A note may be expected, but need not be. With `allows_others`, neither need anything else.
    """
    expected, errors = dict.fromkeys(expectations(source), False), []
    for diagnostic in diagnostics:
        for each in (diagnostic, *diagnostic.notes):
            met = [expectation for expectation in expected if expectation.is_met_by(each)]
            expected.update(dict.fromkeys(met, True))
            if not (met or allows_others) and each.severity != "note":
                message = f"unexpected {each.severity}: {each.message}"
                errors.append(each._replace(severity="error", message=message))
    return errors + [
        Diagnostic(
            "error", each.location, f'expected {each.severity} "{each.text}" was not produced'
        )
        for each, was_met in expected.items()
        if not was_met
    ]
