"""Adding ops at a place, and replacing or erasing them from there."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from math import prod
from typing import Any, Self, TypeVar

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import NOWHERE, Location
from pyrepro_opt.ir.edits import affected_ops
from pyrepro_opt.ir.effects import Index, known
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX, ComplexType

O = TypeVar("O", bound=Op)  # noqa: E741


class Builder:
    """Adds ops before `anchor`, or at the end of `block`, and gives them `location`."""

    def __init__(self, block: Block, anchor: Op | None = None, location: Location = NOWHERE):
        self.block = block
        self.anchor = anchor
        self.location = location
        self._computed: dict[tuple[Op | None, Hashable], Value] = {}

    @classmethod
    def before(cls, op: Op) -> Self:
        assert op.block is not None
        return cls(op.block, op, op.location)

    @classmethod
    def after(cls, op: Op) -> Self:
        assert op.block is not None
        return cls(op.block, op.next, op.location)

    def stand_before(self, op: Op) -> None:
        assert op.block is not None
        self.block, self.anchor, self.location = op.block, op, op.location

    def insert(self, op: O) -> O:
        self.block.insert(op, self.anchor)
        return op

    def create(self, kind: type[O], /, **fields: Any) -> O:
        """See `Op.build` for the fields."""
        return self.insert(kind.build(self.location, **fields))

    def constant(self, value: Attribute, type: Type | None = None) -> Value:
        """A constant op. The type is needed only if the attribute has none."""
        dialect = "complex" if isinstance(type, ComplexType) else "arith"
        kind = registry.op_named(f"{dialect}.constant")
        return self.create(kind, value=value, result=type or value.type).results[0]  # type: ignore[attr-defined]

    def index(self, value: int) -> Value:
        return self.constant(IntegerAttr(value, INDEX))

    def compute(self, kind: type[Op], /, **fields: Any) -> Value:
        """The result of a pure op, which is added only if it does not fold and is not yet here."""

        def make() -> Value:
            if (folded := (op := kind.build(self.location, **fields)).fold()) is None:
                return self.insert(op).results[0]
            op.erase()
            return folded[0] if isinstance(folded[0], Value) else self._shared(folded[0])

        return self._once((kind, *fields.items()), make)

    def sum(self, *terms: Index | None) -> Value:
        """Of indices, with the constants added up and last. None counts as 0."""
        given = [each for each in terms if each is not None]
        if len(given) == 1 and isinstance(given[0], Value):
            return given[0]
        return self._combine("arith.addi", given, sum(filter(None, map(known, given))), neutral=0)

    def product(self, *factors: Index) -> Value:
        """Of indices, with the constants multiplied out and last."""
        constant = prod(n for n in map(known, factors) if n is not None)
        return self._combine("arith.muli", factors, constant, neutral=1)

    def _combine(self, name: str, operands: Sequence[Index], constant: int, neutral: int) -> Value:
        values = [each for each in operands if isinstance(each, Value)]
        left = [each for each in values if each.constant_int is None]
        if constant != neutral or not left:
            same = (each for each in values if each.constant_int == constant)
            left.append(next(same, None) or self._shared(IntegerAttr(constant, INDEX)))
        kind = registry.op_named(name)
        return reduce(lambda lhs, rhs: self.compute(kind, lhs=lhs, rhs=rhs, result=lhs.type), left)

    def _shared(self, constant: Attribute) -> Value:
        return self._once(constant, lambda: self.constant(constant))

    def _once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self._computed.get((self.anchor, key))
        if not (value and value.op and value.op.block is self.block):
            value = self._computed[self.anchor, key] = make()
        return value


class Rewriter(Builder):
    """What a pattern edits with. It starts before the matched op, and outlasts that op's erasure.

    A pattern may also edit ops directly, as by assigning a field: the driver sees every edit.
    """

    @property
    def has_edited(self) -> bool:
        """Whether the graph has changed since the driver came to the matched op."""
        return bool(affected_ops())

    def replace(self, op: Op, values: Sequence[Value]) -> None:
        self._leave(op)
        op.replace_with(values)

    def become(self, op: Op, kind: type[Op], /, **fields: Any) -> bool:
        """Replaces it with a new op. Gives True, for a pattern to return."""
        self.replace(op, self.create(kind, **fields).results)
        return True

    def erase(self, op: Op) -> None:
        self._leave(op)
        op.erase()

    def inline(self, block: Block, arguments: Sequence[Value] = ()) -> tuple[Value, ...]:
        """Moves a block's ops here, less its terminator, whose operands it returns."""
        for argument, value in zip(block.arguments, arguments, strict=True):
            argument.replace_with(value)
        *body, terminator = block.ops
        for op in body:
            self.insert(op)
        self.erase(terminator)
        return terminator.operands

    def _leave(self, op: Op) -> None:
        if op is self.anchor:
            self.anchor = op.next
