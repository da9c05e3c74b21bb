"""Arithmetic on offsets and sizes, folded as it is built."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.arith.integers import AddI, MaxUI
from pyrepro_opt.dialects.util.integers import Align
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX, IndexType, IntegerType, aligned


class Indices:
    """Makes each value once, at the builder's place. It takes constants from `known` too."""

    def __init__(self, builder: Builder, known: Iterable[Value] = ()) -> None:
        self.builder = builder
        self._constants = {(each.constant_int, each.type): each for each in known}
        self._computed: dict[tuple[type, Value, Value], Value] = {}

    def constant(self, number: int, type: IndexType | IntegerType = INDEX) -> Value:
        if (number, type) not in self._constants:
            self._constants[number, type] = self.builder.constant(IntegerAttr(number, type))
        return self._constants[number, type]

    def sum(self, *terms: Value | None) -> Value:
        """None counts as 0."""
        given = [term for term in terms if term is not None]
        total, *rest = [t for t in given if t.constant_int != 0] or given[-1:] or [self.constant(0)]
        for term in rest:
            total = self._add(total, term)
        return total

    def max(self, first: Value, second: Value) -> Value:
        return first if first is second else self._binary(MaxUI, first, second)

    def aligned(self, size: Value, alignment: int) -> Value:
        if (known := size.constant_int) is not None:
            return self.constant(aligned(known, alignment))
        return self._binary(Align, size, self.constant(alignment))

    def _add(self, first: Value, second: Value) -> Value:
        a, b = first.constant_int, second.constant_int
        if a is None:
            return self._binary(AddI, first, second)
        return self._binary(AddI, second, first) if b is None else self.constant(a + b)

    def _binary(self, kind: type[AddI | MaxUI | Align], first: Value, second: Value) -> Value:
        key = kind, first, second
        if key not in self._computed:
            left, right = [field.name for field in kind.operand_fields]
            op = self.builder.create(kind, **{left: first, right: second}, result=first.type)
            self._computed[key] = op.result
        return self._computed[key]
