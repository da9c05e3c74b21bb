"""Follows findings from one version of a program to the next."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from pyrepro_opt.ir.diagnostics import Diagnostic
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.text.lexemes import NAMES


def ancestors(earlier: Sequence[Finding], later: Sequence[Finding]) -> list[int | None]:
    """For each later finding, the index of the earlier one that it continues. None if it is new.

    Passes rename values and replace ops, so the likest are paired first, and in the end any two of
    a rule.
    """
    found: list[int | None] = [None] * len(later)
    likenesses: list[Callable[[Finding], Hashable]] = [
        lambda each: tuple(map(_spelling, (each.diagnostic, *each.diagnostic.notes))),
        lambda each: _spelling(each.diagnostic),
        lambda each: None,
    ]
    for likeness in likenesses:
        waiting, taken = defaultdict(list), set(found)
        for index in reversed(range(len(earlier))):
            if index not in taken:
                old = earlier[index]
                waiting[old.rule, old.is_certain, likeness(old)].append(index)
        for index, new in enumerate(later):
            if found[index] is None and (like := waiting[new.rule, new.is_certain, likeness(new)]):
                found[index] = like.pop()
    return found


def added(earlier: Sequence[Finding], later: Sequence[Finding]) -> list[Finding]:
    return [new for new, old in zip(later, ancestors(earlier, later), strict=True) if old is None]


def _spelling(diagnostic: Diagnostic) -> str:
    source, offset, _ = diagnostic.location
    return NAMES.sub("%", source.line_at(offset).strip()) if source else ""
