"""Converting from one dialect to another, with one pattern an op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder

R = TypeVar("R")
"""What stands for a result once its op is converted."""
Pattern = Callable[[Any, Any], Sequence[R] | None]


class Patterns(Generic[R]):
    """The patterns of one conversion. An op gets that of its nearest family."""

    def __init__(self) -> None:
        self._by_kind: dict[type, Pattern[R]] = {}

    def __call__(self, *ops: type[Op]) -> Callable[[Pattern[R]], Pattern[R]]:
        """Makes `pattern(op, converter)` the conversion of these ops, or families of ops.

        It returns what stands for each result, and the op is erased; or None, and the op stays.
        """

        def register(pattern: Pattern[R]) -> Pattern[R]:
            self._by_kind.update(dict.fromkeys(ops, pattern))
            return pattern

        return register

    def of(self, op: Op) -> Pattern[R]:
        known = self._by_kind
        return known.get(type(op)) or next(
            known[base] for base in type(op).__mro__ if base in known
        )


class Driver(Builder, Generic[R]):
    """A builder that stands before the op being converted."""

    def __init__(self, block: Block, patterns: Patterns[R]) -> None:
        super().__init__(block)
        self._patterns = patterns

    def convert(self, op: Op) -> None:
        self.stand_before(op)
        if (results := self._patterns.of(op)(op, self)) is not None:
            for old, new in zip(op.results, results, strict=True):
                self.bind(old, new)
            op.erase()

    def bind(self, old: Value, new: R) -> None:
        """Lets `new` stand for a value of an op that is about to go."""
        raise NotImplementedError
