"""What the linter has to say of a file, in a form that needs neither its IR nor its whole text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import Diagnostic, Location, Source, counted, one_line
from pyrepro_opt.ir.locations import LocationAttr
from pyrepro_opt.lint.findings import Finding, Verdict

_MOST_NAMES = 3


class Stale(NamedTuple):
    """An entry of a baseline that no finding matches any more."""

    rule: str
    remark: Diagnostic


class Report(NamedTuple):
    findings: list[Finding]
    verdicts: list[tuple[str, Verdict]]
    """Each function's name and verdict. Leaving a finding out does not change a verdict."""
    hidden: int = 0
    """How many findings were left out by a selection, or by a comment."""
    assumptions: Sequence[tuple[str, str]] = ()
    """The name of a function that is proved clean, and a thing that its proof took on trust."""
    known: Sequence[Finding] = ()
    """The findings that a baseline has. They are not among `findings`."""
    stale: Sequence[Stale] = ()

    def fails(self, strict: bool = False) -> bool:
        return any(strict or each.diagnostic.severity == "error" for each in self.findings)


def summary(reports: Iterable[Report]) -> str:
    reports = list(reports)
    findings = [finding for report in reports for finding in report.findings]
    errors = sum(each.diagnostic.severity == "error" for each in findings)
    verdicts = Counter(verdict for report in reports for _, verdict in report.verdicts)
    text = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
    text += f" in {counted(len(reports), 'file')}"
    others = {
        "ignored or expected": sum(report.hidden for report in reports),
        "in the baseline": sum(len(report.known) for report in reports),
    }
    if any(others.values()):
        text += f" ({', '.join(f'{n} more {why}' for why, n in others.items() if n)})"
    each = ", ".join(f"{verdicts[verdict]} {verdict.value}" for verdict in Verdict)
    lines = [text, f"{counted(verdicts.total(), 'function')}: {each}", *_assumed(reports)]
    return "".join(f"{one_line(line)}\n" for line in lines)


def _assumed(reports: Iterable[Report]) -> Iterator[str]:
    functions: dict[str, list[str]] = {}
    for name, assumption in [each for report in reports for each in report.assumptions]:
        functions.setdefault(assumption, []).append(name)
    for assumption, names in functions.items():
        distinct = list(dict.fromkeys(names))
        shown = ", ".join(distinct[:_MOST_NAMES] + ["..."] * (len(distinct) > _MOST_NAMES))
        yield f"  {len(names)} proved assuming that {assumption}: {shown}"


def detached(finding: Finding) -> Finding:
    """The finding with just its own lines of text, and a note for each place in the user's source.

    It is small, so it can pass between processes, and it keeps no IR alive.
    """
    lines: dict[tuple[str, int], Source] = {}

    def alone(diagnostic: Diagnostic) -> list[Diagnostic]:
        source, offset, origin = diagnostic.location
        if source is None:
            return [diagnostic._replace(location=Location(), notes=())]
        line, column = source.line_and_column(offset)
        own = Source(source.name, source.line_at(offset), line)
        location = Location(lines.setdefault((source.name, line), own), column - 1)
        found = [diagnostic._replace(location=location, notes=())]
        files = origin.files() if isinstance(origin, LocationAttr) else ()
        if file := next((each for each in files if each.line > 0), None):
            there = Location(Source(file.file, "", file.line), file.column - 1)
            found.append(Diagnostic("note", there, "it comes from here"))
        return found

    first, *notes = [
        d for each in (finding.diagnostic, *finding.diagnostic.notes) for d in alone(each)
    ]
    repair = finding.repair and alone(finding.repair)[0]
    return finding._replace(diagnostic=first._replace(notes=tuple(notes)), repair=repair)


def place_of(diagnostic: Diagnostic) -> tuple[str, int, int]:
    """File, line and column. Those of a note that has no place are empty and zero."""
    source, offset, _ = diagnostic.location
    return (source.name, *source.line_and_column(offset)) if source else ("", 0, 0)
