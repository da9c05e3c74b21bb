"""Adds the missing sync to a user's text: runs `inject-sync`, and copies what that changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pyrepro_opt.api.library import transform
from pyrepro_opt.api.linting import Linted, is_log, lint_part, parts_of, settings_for
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hivm.machine import targeting
from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, Location, Source
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.interfaces import Function, with_callees
from pyrepro_opt.ir.symbols import allowing_missing_symbols
from pyrepro_opt.lint.engine import check, named_functions
from pyrepro_opt.lint.findings import Finding, Verdict
from pyrepro_opt.lint.history import added
from pyrepro_opt.lint.settings import Settings
from pyrepro_opt.text import print_document, read_document
from pyrepro_opt.text.lexemes import STRING
from pyrepro_opt.text.patch import Patch
from pyrepro_opt.text.regexes import compiled


class Fix(NamedTuple):
    text: str
    repaired: int
    """How many findings are gone."""
    refusals: list[Diagnostic]
    """A remark for each function whose repair was tried and thrown away."""


def fix(text: str, name: str = "<string>", *, ignore: Sequence[str] = (), may: bool = False) -> Fix:
    """The text with the sync that it lacks, and with no other change.

    A function that only may be faulty is left alone, unless `may` is set: it is often right.
    """
    body = text.removeprefix("\ufeff")
    fixed = fix_source(Source(name, body), Settings(ignore=ignore, fixes_may=may).checked())
    return fixed._replace(text=text[: len(text) - len(body)] + fixed.text)


def fix_source(source: Source, settings: Settings) -> Fix:
    parts = parts_of(source)
    # A dump with a time or a colour on each line has no place in the text for an edit.
    if is_log(parts) or any(p.title and p.source.text.rstrip() not in source.text for p in parts):
        remark = Diagnostic("remark", Location(), f"{source.name} is a log, so it is not fixed")
        return Fix(source.text, 0, [remark])
    fixes = [_fix_part(part.source, settings_for(parts, settings)) for part in parts]
    pieces, offset = [], 0
    for part, each in zip(parts, fixes, strict=True):
        old = part.source.text.rstrip()  # A dump may have got a line end that the file lacks.
        start = source.text.index(old, offset)
        pieces += [source.text[offset:start], each.text.rstrip()]
        offset = start + len(old)
    return Fix(
        "".join([*pieces, source.text[offset:]]),
        sum(each.repaired for each in fixes),
        [remark for each in fixes for remark in each.refusals],
    )


def _fix_part(source: Source, settings: Settings) -> Fix:
    before = lint_part(source, settings)
    faulty = [each.name for each in before.outcomes if _hazards(each.findings, settings)]
    if not faulty:
        return Fix(source.text, 0, [])
    fixed = _attempt(source, before, faulty, settings)
    if fixed.refusals and len(faulty) > 1:
        # A function that no sync can mend must not hold up the others.
        fixed = Fix(source.text, 0, [])
        for name in faulty:
            source = Source(source.name, fixed.text, source.first_line)
            text, repaired, refusals = _attempt(
                source, lint_part(source, settings), [name], settings
            )
            fixed = Fix(text, fixed.repaired + repaired, fixed.refusals + refusals)
    return fixed


def _attempt(source: Source, before: Linted, functions: Sequence[str], settings: Settings) -> Fix:
    try:
        with allowing_missing_symbols(settings.allow_missing_symbols):
            fixed = _synced(source, functions, settings)
        is_changed = fixed.text != source.text
        repaired = _repaired(before, lint_part(fixed, settings), settings) if is_changed else 0
    except IRError as error:
        message = (
            f"{', '.join(functions)} in {source.name} is not fixed: {error.diagnostic.message}"
        )
        return Fix(source.text, 0, [Diagnostic("remark", Location(), message)])
    return Fix(fixed.text if repaired else source.text, repaired, [])


def _synced(source: Source, functions: Collection[str], settings: Settings) -> Source:
    allow_unregistered = settings.allow_unregistered_dialect
    patch = Patch(source, allow_unregistered)
    with targeting(patch.document.root.walk(Function), settings.call.chip):
        _inject_sync(patch.document, functions)
    fixed = Source(source.name, patch.text(), source.first_line)
    try:
        again = read_document(fixed, allow_unregistered=allow_unregistered)
        is_faithful = _meaning(again) == _meaning(patch.document)
    except IRError:
        is_faithful = False
    if not is_faithful or _comments(fixed) != _comments(source):
        raise IRError(Location(), "the change cannot be written into this text; use --inject-sync")
    return fixed


def _inject_sync(document: Document, functions: Collection[str]) -> None:
    """The functions that these do not call sit the step out. A sound one leaves a copy in its
    place, for what it does to globals; a faulty one could make the step fail."""
    named = {name: op for name, op in named_functions(document.root) if isinstance(op, Function)}
    reached = set(with_callees(named[name] for name in functions))
    faulty = {each.name for each in check(document.root) if each.verdict is Verdict.FAULTY}
    stand_ins = {
        op: Module.build(body=Region([Block()])) if name in faulty else op.clone()
        for name, op in named.items()
        if op not in reached
    }
    for op, stand_in in stand_ins.items():
        stand_in.move_before(op)
        op.detach()
    with allowing_missing_symbols():
        transform(document, "inject-sync")
    for op, stand_in in stand_ins.items():
        op.move_before(stand_in)
        stand_in.erase()


def _repaired(before: Linted, after: Linted, settings: Settings) -> int:
    old, new = _hazards(before.findings, settings), _hazards(after.findings, settings)
    if worse := [each for each in added(old, new) if each.is_certain]:
        raise IRError(Location(), f"the sync would add a finding of '{worse[0].rule.name}'")
    return max(len(old) - len(new), 0)


def _hazards(findings: Sequence[Finding], settings: Settings) -> list[Finding]:
    wanted = [each for each in findings if each.is_certain or settings.fixes_may]
    return [each for each in wanted if each.rule.severity == "error"]


def _meaning(document: Document) -> str:
    return print_document(Document(document.root))


def _comments(source: Source) -> Counter[str]:
    return Counter(filter(None, compiled(rf"{STRING}|(//[^\r\n]*)").findall(source.text)))
