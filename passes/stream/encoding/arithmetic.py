"""Sizes, offsets and fill patterns, computed on the host and folded as they are built."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyrepro_opt.dialects import complex as complexes
from pyrepro_opt.dialects.arith import casts
from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.arith.integers import (
    AddI,
    CeilDivUI,
    IntegerBinary,
    MulI,
    OrI,
    ShLI,
)
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.dialects.util.storage import BYTE
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import known
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I8, INDEX, ComplexType, FloatType, IntegerType, bit_width
from pyrepro_opt.passes.stream.encoding.storage import Storage


class Arithmetic(Builder):
    """A builder for one function, which keeps one of each constant at the function's top."""

    def __init__(self, entry: Block) -> None:
        super().__init__(entry)
        self._entry = entry
        self._unused = {op.value: op for op in reversed(entry.ops) if isinstance(op, Constant)}
        self._constants: dict[Attribute, Value] = {}

    def constant(self, value: Attribute, type: Type | None = None) -> Value:
        if value not in self._constants:
            op = self._unused.get(value) or super().constant(value, type).op
            assert op is not None
            self._entry.insert(op, before=self._entry.first)
            self._constants[value] = op.results[0]
        return self._constants[value]

    def folded(self, op: Op) -> Value:
        """The result of a new op, which is added only if it does not fold."""
        if (found := op.fold()) is None:
            return self.insert(op).results[0]
        op.erase()
        return found[0] if isinstance(found[0], Value) else self.constant(found[0])

    def binary(self, kind: type[IntegerBinary], lhs: Value, rhs: Value) -> Value:
        if kind.is_commutative and lhs.constant is not None:
            lhs, rhs = rhs, lhs
        return self.folded(kind.build(self.location, lhs=lhs, rhs=rhs))

    def cast(self, kind: type[casts.Cast], value: Value, type: Type) -> Value:
        return self.folded(kind.build(self.location, source=value, result=type))

    def add(self, lhs: Value, rhs: Value) -> Value:
        return self.binary(AddI, lhs, rhs)

    def product(self, factors: Sequence[Value | int], start: int = 1) -> Value:
        numbers = [known(each) for each in factors]
        total = self.index(prod([n for n in numbers if n is not None], start=start))
        for factor, number in zip(factors, numbers, strict=True):
            if number is None and isinstance(factor, Value):
                total = self.binary(MulI, total, factor)
        return total

    def size(self, storage: Storage, dims: Sequence[Value]) -> Value:
        shape = merged(storage.tensor.shape, dims)
        if not storage.is_packed:
            return self.product(shape, storage.bits // BYTE)
        return self.binary(CeilDivUI, self.product(shape), self.index(BYTE // storage.bits))

    def element_index(
        self, storage: Storage, dims: Sequence[Value], indices: Sequence[Value]
    ) -> Value:
        """How many elements come before the one at `indices`."""
        shape, place = merged(storage.tensor.shape, dims), self.index(0)
        for axis, index in enumerate(indices):
            place = self.add(place, self.product([index, *shape[axis + 1 :]]))
        return place

    def pattern(self, value: Value, storage: Storage) -> Value:
        """The integer of one or more bytes that, repeated, is `value` in each element."""
        width = bit_width(value.type) or 0
        bits = IntegerType(width)
        if isinstance(value.type, ComplexType):
            value = self.create(complexes.Bitcast, operand=value, result=bits).result
        elif isinstance(value.type, FloatType):
            value = self.cast(casts.Bitcast, value, bits)
        elif value.type is INDEX:
            value = self.cast(casts.IndexCast, value, bits)
        if width >= BYTE and width.bit_count() == 1:
            return value  # It may be narrower than an element, which then repeats it.
        pattern = element = self.cast(casts.ExtUI, value, IntegerType(max(storage.bits, BYTE)))
        for _ in range(BYTE // storage.bits - 1):
            shifted = self.binary(ShLI, pattern, self.constant(IntegerAttr(storage.bits, I8)))
            pattern = self.binary(OrI, shifted, element)
        return pattern
