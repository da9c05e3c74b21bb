"""How the analysis of one kind of program reaches the linter.

Subclass `Checker` in `lint/checkers/<dialect>.py`. The module is imported only when a function has
an op or a type of that dialect. It is then given each such function that has a body, and each
function that calls one and has no checker of its own:

    class StreamChecker(Checker, dialect="stream"):
        def check(self, function: Function) -> Iterator[Finding]:
            for hazard in hazards_of(function):
                yield (
                    rules.Race.at(hazard.later, "writes bytes 0..64 ...", is_certain=hazard.witness)
                    .note(hazard.earlier, "this reads them, and nothing orders the two")
                    .repaired_by(hazard.later, "await the timepoint of that read here")
                )

- One instance serves a whole program, `self.root`, so it can keep what it learns of callees. It
  changes no IR, and functions inside executables never come to it.
- The verdict follows from what `check` yields. No finding of an error rule means *proved clean*,
  so whatever is neither proved nor witnessed must be yielded with `is_certain=False`, and a
  message that says what was unknown.
- For a function that it cannot follow, it raises `CannotAnalyse(op, why)`. The findings yielded
  until then stand.
- A finding may lie in another function, such as a callee. Repeats are dropped.
- `repaired_by` is for the faults that `inject-sync` removes: `--fix` runs that step, and copies
  what it changed into the user's text.
- The linter adds the notes at the user's own source, and applies selections and ignore comments.
- In the dump of a single function, `Call.target()` and other symbols may be missing.

The rules are in `lint/rules/`, each with an example that a test holds its checker to.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec

from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding

_checkers: dict[str, type[Checker]] = {}


class CannotAnalyse(Exception):
    """`why` goes on from "@f is not analysed: "."""

    def __init__(self, op: Op, why: str) -> None:
        super().__init__(why)
        self.op = op
        self.why = why


class Checker:
    def __init_subclass__(cls, dialect: str) -> None:
        cls.cover(dialect)

    @classmethod
    def cover(cls, dialect: str) -> None:
        """One instance serves all the dialects that its class covers."""
        _checkers[dialect] = cls

    def __init__(self, root: Op) -> None:
        self.root = root

    def check(self, function: Function) -> Iterable[Finding]:
        raise NotImplementedError


def checker_for(dialect: str) -> type[Checker] | None:
    module = f"{__package__}.checkers.{dialect}"
    if dialect not in _checkers and dialect.isidentifier() and find_spec(module):
        import_module(module)
    return _checkers.get(dialect)
