"""How the rules for a dialect reach the linter. docs/guides/library.md shows a plug-in's.

A subclass of `Checker` names a dialect, and is then given each function that has a body and an op,
a type or an attribute of its own of that dialect. A dialect may have any number of checkers, and
all of them run.

- One instance serves a whole program, `self.root`, so it can keep what it learns of callees. It
  changes no IR, and functions inside executables never come to it.
- The verdict follows from what the checkers yield. No finding of an error rule means *proved
  clean*, so whatever is neither proved nor witnessed must be yielded with `is_certain=False`, and
  a message that says what was unknown.
- For a function that it cannot follow, it raises `CannotAnalyse(op, why)`. The findings yielded
  until then stand, and the other checkers still run.
- A finding may lie in another function, such as a callee. Repeats are dropped.
- `repaired_by` is for the faults that `inject-sync` removes: `--fix` runs that step, and copies
  what it changed into the user's text.
- The linter adds the notes at the user's own source, and applies selections and ignore comments.
- In the dump of a single function, `Call.target()` and other symbols may be missing.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from pyrepro_opt.analysis.inputs import Inputs
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.loading import load_module
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding, is_built_in

if TYPE_CHECKING:
    from pyrepro_opt.dialects.hivm.launch import Grid

_BUILT_IN = {
    "stream": "stream", "hal": "stream", "hivm": "kernel", "hacc": "kernel",
    "global_kernel": "kernel",
}  # fmt: skip
"""The package of each dialect's own checker, which is imported when the dialect first comes up.
The Triton adapter marks a kernel only with the attribute `global_kernel`."""
_checkers: dict[str, list[type[Checker]]] = {}


class CannotAnalyse(Exception):
    """`why` goes on from "@f is not analysed: "."""

    def __init__(self, op: Op, why: str) -> None:
        super().__init__(why)
        self.op = op
        self.why = why


class Given(NamedTuple):
    """What is known of a program besides its text. A kernel's halves have the same entries."""

    inputs: Inputs = MappingProxyType({})
    grids: Mapping[Function, Grid] = MappingProxyType({})
    chips: Mapping[Function, str] = MappingProxyType({})
    is_sync_to_come: bool = False
    """Whether it is a dump from before the pass that syncs its kernels."""


class Checker:
    given: Given
    inputs: Inputs
    """What the user gave for arguments of the program's entry point."""

    def __init_subclass__(cls, dialect: str | Iterable[str]) -> None:
        for name in [dialect] if isinstance(dialect, str) else dialect:
            _checkers.setdefault(name, []).append(cls)

    def __init__(self, root: Op) -> None:
        self.root = root

    def check(self, function: Function) -> Iterable[Finding]:
        raise NotImplementedError

    def assumptions(self, function: Function) -> Iterable[str]:
        """What `check` took on trust for the function. Each goes on from "it assumes that"."""
        return ()

    def covers(self, op: Op) -> bool:
        """Whether `check` finds every hazard that the op can have. A function is not analysed if
        it has an asynchronous or unknown op that no checker covers."""
        return False


def checkers_for(dialect: str) -> list[type[Checker]]:
    """The built-in one comes first."""
    if dialect in _BUILT_IN:
        load_module(f"{__package__}.{_BUILT_IN[dialect]}.checker")
    return sorted(_checkers.get(dialect, ()), key=lambda each: not is_built_in(each))
