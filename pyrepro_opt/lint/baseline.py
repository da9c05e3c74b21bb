"""The findings that a team has accepted for now, so that only new ones fail.

A finding is known by its file, its function, its rule and the text of its op. That text leaves out
all that changes when other lines do: the names of values and blocks, the numbers of aliases,
locations, comments and layout. Findings that agree in all this are counted, so one more is new.
"""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import Diagnostic, Location, Source, UsageError, counted
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.reports import Report, Stale
from pyrepro_opt.lint.settings import Settings
from pyrepro_opt.text.lexemes import SUFFIX
from pyrepro_opt.text.regexes import compiled

VERSION = 1
_TOOL = "pyrepro-lint"
_LONGEST_OP = 400
"""How much of an op's text is kept. Its line may hold megabytes of weights."""
_NAME = compiled(rf"([%^]){SUFFIX}(?:#\d+)?|([#!][A-Za-z_]+)\d+\b(?![.<])")


class Entry(NamedTuple):
    file: str
    """From the baseline's own folder."""
    function: str
    rule: str
    certain: bool
    op: str


class Baseline:
    def __init__(self, path: str | os.PathLike[str], *, may_be_missing: bool = False) -> None:
        """Raises UsageError unless the file is a baseline."""
        self.path = Path(path)
        self._folder = self.path.parent.resolve()
        self._files: dict[str, Counter[Entry]] = {}
        if may_be_missing and not self.path.exists():
            return
        try:
            self._read(json.loads(self.path.read_bytes()))
        except FileNotFoundError:
            raise UsageError(f"there is no baseline {path}; --write-baseline makes it") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path} is no baseline of {_TOOL}: {error}") from None

    def _read(self, whole: object) -> None:
        if not isinstance(whole, dict) or whole.get("tool") != _TOOL:
            raise ValueError("another program wrote it")
        if whole.get("version") != VERSION:
            raise ValueError(f"only version {VERSION} can be read")
        if not isinstance(records := whole.get("findings"), list):
            raise ValueError("it needs a list of findings")
        types = dict(zip((*Entry._fields, "count"), (str, str, str, bool, str, int), strict=True))
        for number, record in enumerate(records, 1):
            for key, wanted in types.items():
                if not isinstance(record, dict) or type(record.get(key)) is not wanted:
                    raise ValueError(f"finding {number} needs '{key}', as {wanted.__name__}")
            entry = Entry(*[record[key] for key in Entry._fields])
            self._files.setdefault(entry.file, Counter())[entry] += record["count"]

    def applied(self, file: str, report: Report, settings: Settings) -> Report:
        """The report of `file`, with only the new ones as its findings."""
        name = self._name_of(file)
        accepted = self._files.get(name, Counter())
        left, new, known = +accepted, list[Finding](), list[Finding]()
        for finding in report.findings:
            entry = _entry(name, finding)
            # An error that has become a "may" is no worse, but the reverse is.
            likes = [] if _hides_others(finding) else [entry, entry._replace(certain=True)]
            if match := next((each for each in likes if left[each]), None):
                left[match] -= 1
                known.append(finding)
            elif accepted[entry] > 0:
                alike = (
                    f"{self.path} has {accepted[entry]} like this; any of them may be the new one"
                )
                new.append(finding.note(Location(), alike))
            else:
                new.append(finding)
        is_whole = not any(map(_hides_others, report.findings))
        gone = [each for each in +left if is_whole and _was_sought(each, settings)]
        stale = [self._stale(each, left[each], file) for each in gone]
        return report._replace(findings=new, known=known, stale=stale)

    def of_missing_files(self) -> list[Stale]:
        return [
            self._stale(entry, count, os.path.relpath(self._folder / name))
            for name in self._missing_files()
            for entry, count in self._files[name].items()
        ]

    def accept(self, file: str, report: Report, settings: Settings) -> None:
        """Takes the findings of `file` in place of those that it had for the same rules."""
        findings, name = [*report.findings, *report.known], self._name_of(file)
        if not any(map(_hides_others, findings)):
            old = self._files.get(name, Counter())
            kept = Counter({each: n for each, n in old.items() if not _was_sought(each, settings)})
            self._files[name] = kept + Counter(_entry(name, each) for each in findings)

    def text(self) -> str:
        """With a line for each entry, in a fixed order, so that its changes can be reviewed."""
        missing = set(self._missing_files())
        lines = [
            json.dumps({**entry._asdict(), "count": count})
            for name in sorted(self._files.keys() - missing)
            for entry, count in sorted(self._files[name].items())
        ]
        findings = ",".join(f"\n  {line}" for line in lines)
        return f'{{"tool": "{_TOOL}", "version": {VERSION}, "findings": [{findings}\n]}}\n'

    def _missing_files(self) -> list[str]:
        return [name for name in self._files if not os.path.exists(self._folder / name)]

    def _name_of(self, file: str) -> str:
        path = Path(file)
        return Path(os.path.relpath(path.parent.resolve() / path.name, self._folder)).as_posix()

    def _stale(self, entry: Entry, count: int, file: str) -> Stale:
        what = f"{counted(count, 'finding')} of {entry.rule} in {entry.function or 'this file'}"
        message = f"{self.path} has {what} that went away, at `{entry.op[:60]}`"
        return Stale(entry.rule, Diagnostic("remark", Location(Source(file, "")), message))


def _entry(file: str, finding: Finding) -> Entry:
    source, offset, _ = finding.diagnostic.location
    line = source.line_at(offset)[source.line_and_column(offset)[1] - 1 :] if source else ""
    code = re.split(r"//|\sloc\(", line[: 10 * _LONGEST_OP], maxsplit=1)[0]
    op = " ".join(_NAME.sub(r"\1\2", code).split())[:_LONGEST_OP]
    return Entry(file, finding.function, finding.rule.name, finding.is_certain, op)


def _hides_others(finding: Finding) -> bool:
    """Whether some of the file was not checked at all. To accept that would accept any fault."""
    is_failure = finding.rule is rules.NotAnalysed and finding.diagnostic.severity == "error"
    return is_failure or finding.rule in (rules.Syntax, rules.Invalid)


def _was_sought(entry: Entry, settings: Settings) -> bool:
    is_selected = not settings.select or entry.rule in settings.select
    return is_selected and entry.rule not in settings.ignore
