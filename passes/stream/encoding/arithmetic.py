"""The sizes, offsets and fill patterns of tensors, computed on the host."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.arith import casts
from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.arith.integers import CeilDivUI, OrI, ShLI, ShRUI
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.dialects.util.storage import BYTE
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.registry import op_named
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I8, I64, INDEX, ComplexType, FloatType, IntegerType, bit_width
from pyrepro_opt.passes.stream.encoding.storage import TensorStorage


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

    def size(self, storage: TensorStorage, dims: Sequence[Value]) -> Value:
        shape = merged(storage.tensor.shape, dims)
        if not storage.is_packed:
            return self.product(*shape, storage.bits // BYTE)
        return self.compute(
            CeilDivUI, lhs=self.product(*shape), rhs=self.index(BYTE // storage.bits)
        )

    def element_index(
        self, storage: TensorStorage, dims: Sequence[Value], indices: Sequence[Value]
    ) -> Value:
        """How many elements come before the one at `indices`."""
        shape = merged(storage.tensor.shape, dims)
        return self.sum(*[self.product(at, *shape[axis + 1 :]) for axis, at in enumerate(indices)])

    def halves(self, value: Value) -> list[Value]:
        """The two `i64`s that a number of 128 bits is stored as."""
        if isinstance(value.type, ComplexType):
            fields = {"operand": value, "result": value.type.element}
            parts = [self.compute(op_named(f"complex.{part}"), **fields) for part in ("re", "im")]
            return [self.compute(casts.Bitcast, source=each, result=I64) for each in parts]
        bits = self.compute(casts.Bitcast, source=value, result=IntegerType(128))
        high = self.compute(ShRUI, lhs=bits, rhs=self.constant(IntegerAttr(64, IntegerType(128))))
        return [self.compute(casts.TruncI, source=each, result=I64) for each in (bits, high)]

    def pattern(self, value: Value, storage: TensorStorage) -> Value:
        """The integer of one or more bytes that, repeated, is `value` in each element."""
        width = bit_width(value.type) or 0
        bits = IntegerType(width)
        if isinstance(value.type, ComplexType):
            value = self.create(op_named("complex.bitcast"), operand=value, result=bits).results[0]
        elif isinstance(value.type, FloatType):
            value = self.compute(casts.Bitcast, source=value, result=bits)
        elif value.type is INDEX:
            value = self.compute(casts.IndexCast, source=value, result=bits)
        if width >= BYTE and width.bit_count() == 1:
            return value  # It may be narrower than an element, which then repeats it.
        pattern = element = self.compute(
            casts.ExtUI, source=value, result=IntegerType(max(storage.bits, BYTE))
        )
        for _ in range(BYTE // storage.bits - 1):
            shifted = self.compute(
                ShLI, lhs=pattern, rhs=self.constant(IntegerAttr(storage.bits, I8))
            )
            pattern = self.compute(OrI, lhs=shifted, rhs=element)
        return pattern
