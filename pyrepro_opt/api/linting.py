"""Lints a file: each part of a split one, and the dumps of a log."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyrepro_opt.api.expectations import expectations
from pyrepro_opt.api.launch_comments import launches_in
from pyrepro_opt.api.sources import SPLIT_MARKER, Part, moment_of, split
from pyrepro_opt.api.stack import make_room
from pyrepro_opt.ir.diagnostics import IRError, Location, Source
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import allowing_missing_symbols
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import Given
from pyrepro_opt.lint.engine import Outcome, check
from pyrepro_opt.lint.findings import Finding, Verdict, distinct
from pyrepro_opt.lint.history import ancestors
from pyrepro_opt.lint.reports import Report, detached, place_of
from pyrepro_opt.lint.settings import Call, Settings, ignored_in
from pyrepro_opt.text import read_document

_MARKER_LINE = re.compile(rf"{SPLIT_MARKER}[ \t]*\r?$", re.MULTILINE)
_MODULE = re.compile(r'^(?:module\b|"builtin\.module")', re.MULTILINE)
_KERNEL_SYNC = re.compile(r"\bhivm\.hir\.(?:set_flag|wait_flag|pipe_barrier)\b")


class Linted(NamedTuple):
    """One part of a file, with only the findings that the user wants."""

    faults: list[Finding]
    """What is wrong with the text itself."""
    outcomes: list[Outcome]
    hidden: int

    @property
    def findings(self) -> list[Finding]:
        return self.faults + distinct(f for outcome in self.outcomes for f in outcome.findings)


class _Log(NamedTuple):
    """What a dump takes from the log around it."""

    sources: Sequence[Source] = ()
    """A launch that is stated anywhere in a log holds for all of its dumps."""
    is_sync_to_come: bool = False


_ALONE = _Log()


def lint(
    ir: Document | str,
    name: str = "<string>",
    *,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    function: str | None = None,
    inputs: Sequence[object] = (),
    grid: int | Sequence[int] | None = None,
    chip: str | None = None,
    baseline: str | os.PathLike[str] | None = None,
) -> Report:
    """The findings and verdicts of a document, or of a text as if it were the file `name`.

    With `inputs`, which are numbers and arrays, those of the entry point are for just such a call.
    With a `grid` too, `inputs` are only the kernel's own arguments. With a `baseline`, the findings
    are only those that the file does not have.
    """
    settings = Settings(select, ignore, call=call_from(function, inputs, grid, chip)).checked()
    if isinstance(ir, str):
        report = lint_source(Source(name, ir.removeprefix("\ufeff")), settings)
    else:
        verify(ir.root)
        source = ir.root.location.source
        outcomes = _checked(ir.root, _calls([source] if source else [], settings), _ALONE)
        report = _report([_wanted([], outcomes, source, settings)])
        name = source.name if source else name
    if baseline is None:
        return report
    from pyrepro_opt.lint.baseline import Baseline

    return Baseline(baseline).applied(name, report, settings)


def write_baseline(path: str | os.PathLike[str], reports: Mapping[str, Report]) -> None:
    """Accepts the findings of some files, by their paths. What it has of other files stays."""
    from pyrepro_opt.api.files import write_atomically
    from pyrepro_opt.lint.baseline import Baseline

    baseline = Baseline(path, may_be_missing=True)
    for file, report in reports.items():
        os.stat(file)  # A baseline drops what it has of files that are gone.
        baseline.accept(os.fspath(file), report, Settings())
    write_atomically(path, baseline.text().encode())


def call_from(
    function: str | None,
    inputs: Sequence[object],
    grid: str | int | Sequence[int] | None,
    chip: str | None,
) -> Call:
    if not inputs and (function, grid, chip) == (None, None, None):
        return Call()
    from pyrepro_opt.api.entry import call_of

    return call_of(function, inputs, grid, chip)


def _calls(sources: Sequence[Source], settings: Settings) -> list[Call]:
    """The command line's launch takes the place of those in comments, and so does its chip."""
    call = settings.call
    stated = [] if call.inputs or call.grid else [e for s in sources for e in launches_in(s)]
    return [*stated, call] if call != Call() else stated


def _checked(root: Op, calls: Sequence[Call], log: _Log) -> list[Outcome]:
    given = Given()
    if calls:
        from pyrepro_opt.api.entry import given_for

        given = given_for(root, calls, is_dump=bool(log.sources))
    return check(root, given._replace(is_sync_to_come=log.is_sync_to_come))


def lint_source(source: Source, settings: Settings) -> Report:
    parts = parts_of(source)
    settings = settings_for(parts, settings)
    if not is_log(parts):
        return _report([lint_part(part.source, settings) for part in parts])
    synced = [at for at, part in enumerate(parts) if _KERNEL_SYNC.search(part.source.text)]
    linted = [
        lint_part(part.source, settings, _Log([source], at < max(synced, default=0)))
        for at, part in enumerate(parts)
    ]
    return _report(list(_last_dumps(parts, linted)))


def parts_of(source: Source) -> list[Part]:
    make_room()
    return split(source, at_markers=_MARKER_LINE.search(source.text) is not None)


def is_log(parts: Sequence[Part]) -> bool:
    return len(parts) > 1 and any(part.title for part in parts)


def settings_for(parts: Sequence[Part], settings: Settings) -> Settings:
    """The dump of a function lacks the symbols around it."""
    is_dumped = any(part.title for part in parts)
    return settings._replace(allow_missing_symbols=True) if is_dumped else settings


def lint_part(source: Source, settings: Settings, log: _Log = _ALONE) -> Linted:
    with allowing_missing_symbols(settings.allow_missing_symbols):
        try:
            document = read_document(source, allow_unregistered=settings.allow_unregistered_dialect)
            calls = _calls(log.sources or [source], settings)
        except IRError as error:
            return _wanted([Finding(rules.Syntax, error.diagnostic)], [], source, settings)
        try:
            verify(document.root)
            return _wanted([], _checked(document.root, calls, log), source, settings)
        except IRError as error:
            return _wanted([Finding(rules.Invalid, error.diagnostic)], [], source, settings)


def _wanted(
    faults: list[Finding], outcomes: list[Outcome], source: Source | None, settings: Settings
) -> Linted:
    ignored, expected = set(), set()
    try:
        if source:
            ignored = set(ignored_in(source))
            expected = {(each.line, each.severity) for each in expectations(source)}
    except IRError as error:
        faults = [*faults, Finding(rules.Syntax, error.diagnostic)]

    def is_wanted(finding: Finding) -> bool:
        line, severity = place_of(finding.diagnostic)[1], finding.diagnostic.severity
        is_expected = (line, "error") in expected or (line, severity) in expected
        is_ignored = (line, finding.rule) in ignored
        return settings.reports(finding.rule) and not (is_expected or is_ignored)

    def kept(findings: Sequence[Finding]) -> list[Finding]:
        return [detached(each) for each in findings if is_wanted(each)]

    linted = Linted(
        kept(faults),
        [each._replace(findings=tuple(kept(each.findings))) for each in outcomes],
        0,
    )
    return linted._replace(hidden=len(Linted(faults, outcomes, 0).findings) - len(linted.findings))


def _report(parts: Sequence[Linted]) -> Report:
    findings = distinct(finding for part in parts for finding in part.findings)
    findings.sort(key=lambda each: (place_of(each.diagnostic), each.rule.name))
    verdicts = [(each.name, each.verdict) for part in parts for each in part.outcomes]
    assumed = [(e.name, what) for part in parts for e in part.outcomes for what in e.assumptions]
    return Report(findings, verdicts, sum(part.hidden for part in parts), assumed)


def _last_dumps(parts: Sequence[Part], dumps: Sequence[Linted]) -> Iterator[Linted]:
    """Each function as its last dump has it, and the pass that each finding dates from."""
    latest: dict[str, Outcome] = {}
    origins: dict[str, list[tuple[Location, str]]] = {}
    title, names, split_up = "", list[str](), set[str]()
    for part, dump in zip(parts, dumps, strict=True):
        yield Linted(dump.faults, [], 0)
        if dump.outcomes and _MODULE.search(part.source.text):
            # Initializers are merged and dropped, so only a module can tell which there still are.
            present = {each.name for each in dump.outcomes}
            latest = {k: v for k, v in latest.items() if k.startswith("@") or k in present}
        previous, title = title, part.title or title
        # A function pass dumps one function after another, and initializers have no names.
        names = names if title == previous and len(dump.outcomes) == 1 else []
        for outcome in dump.outcomes:
            names.append(name := outcome.name)
            if not name.startswith("@") and names.count(name) > 1:
                name = f"{name} #{names.count(name)}"
            # The halves of a mixed kernel go on from the function that was split.
            whole = name.removesuffix("_mix_aic").removesuffix("_mix_aiv")
            before = name if name in latest or whole not in latest else whole
            earlier = latest.get(before)
            split_up |= {before} - {name}
            if earlier and outcome.verdict is Verdict.NOT_ANALYSED:
                outcome = _as_last_known(earlier, outcome)
            origin = _origin(title, is_first=earlier is None)
            found = ancestors(earlier.findings if earlier else (), outcome.findings)
            origins[name] = [
                (each.diagnostic.location, origin) if index is None else origins[before][index]
                for each, index in zip(outcome.findings, found, strict=True)
            ]
            latest[name] = outcome._replace(name=name)
    yield Linted([], [], dumps[-1].hidden)
    for name, outcome in [each for each in latest.items() if each[0] not in split_up]:
        dated = [f.note(*origin) for f, origin in zip(outcome.findings, origins[name], strict=True)]
        yield Linted([], [outcome._replace(findings=tuple(dated))], 0)


def _as_last_known(earlier: Outcome, unknown: Outcome) -> Outcome:
    """A pass that lowers a function out of the linter's reach has not mended its faults."""
    known = [each for each in earlier.findings if each.rule.severity == "error"]
    gaps = [each for each in unknown.findings if each.rule is rules.NotAnalysed]
    return unknown._replace(verdict=Verdict.of(known, False), findings=(*known, *gaps))


def _origin(title: str, is_first: bool) -> str:
    when = " ".join(moment_of(title) or ["here"])
    if is_first:
        return f"it is already in the function's first dump, {when}"
    return f"it first appears {when}"
