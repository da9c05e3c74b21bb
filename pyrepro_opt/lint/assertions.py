"""The ops that stop a program on their own account, in any dialect: assertions and divisions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible, Function, Symbol
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.lint.checker import Checker
from pyrepro_opt.lint.findings import Finding, Rule

if TYPE_CHECKING:
    from pyrepro_opt.analysis.numbers.integers import Integers


class AlwaysFails(Rule, name="always-fails", severity="error"):
    """An assertion, a division or a loop's step stops every run that comes to it.

    Its operands follow from constants, or from the inputs that were given.

    Example:
      func.func @f(%n: i32) -> i32 {
    -   %by = arith.constant 0 : i32
    +   %by = arith.constant 2 : i32
        %half = arith.divsi %n, %by : i32
        return %half : i32
      }
    """


class AssertionChecker(Checker, dialect=()):
    """The linter gives it every function.

    A program may well have an assertion that fails on some path, as IREE's have for a device that
    is missing. So unless every run comes to it, a proof assumes that none does.
    """

    def check(self, function: Function) -> Iterator[Finding]:
        self._assumed: dict[str, None] = {}
        is_entry = not isinstance(function, Symbol) or function.is_public
        for op in function.walk(Fallible):
            if (fails := op.fails(self._constant)) is False:
                continue
            is_reached = is_entry and op.block is function.regions[0].entry
            if fails and (is_reached or op.precondition):
                why = f": it needs that {op.precondition}" if op.precondition else ""
                runs = "every run" if is_reached else "any run that comes to it"
                yield AlwaysFails.at(op, f"'{op.name}' stops {runs}{why}", is_certain=is_reached)
            else:
                self._assumed[op.precondition or "the program's own assertions hold"] = None

    def assumptions(self, function: Function) -> list[str]:
        return list(self._assumed)

    def _constant(self, value: Value) -> int | None:
        literal = value.constant_int
        return self._integers.of(value).constant if literal is None else literal

    @cached_property
    def _integers(self) -> Integers:
        with importing():
            from pyrepro_opt.analysis.numbers.integers import Integers
            from pyrepro_opt.analysis.numbers.symbolic import number

        given = {key: number(n) for key, n in self.inputs.items() if isinstance(n, int)}
        return Integers(given.get)
