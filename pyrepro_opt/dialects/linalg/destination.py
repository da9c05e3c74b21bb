"""Ops in destination-passing style: they write their `outs`, or yield new tensors like them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.effects import AtomicWrite, Effect, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, ShapedType


class DestinationStyle(Op):
    """On tensors it has no effects. On memrefs it reads its `ins` and writes its `outs`."""

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.operands[-1:]

    @property
    def ins(self) -> tuple[Value, ...]:
        return self.operands[: len(self.operands) - len(self.outs)]

    @property
    def is_atomic(self) -> bool:
        """Whether no other core can come between its reading and its writing of `outs`."""
        return False

    def loop_maps(self) -> tuple[AffineMap, ...]:
        """For each operand, the map from its loops to the indices. Empty if it does not say."""
        return ()

    @property
    def coupled_loops(self) -> Sequence[int]:
        """Those that index its results, but whose iterations depend on one another."""
        return ()

    def reads_out(self, index: int) -> bool:
        """Whether what one of its `outs` held before matters."""
        return True

    def effects(self) -> Iterable[Effect]:
        written = [each for each in enumerate(self.outs) if each[1].type.is_mutable]
        if self.is_atomic:
            yield from [Read(v) for v in self.ins if v.type.is_mutable and v not in self.outs]
            yield from [AtomicWrite(value) for _, value in written]
            return
        yield from [Read(value) for value in self.ins if value.type.is_mutable]
        yield from [Read(value) for index, value in written if self.reads_out(index)]
        yield from [Write(value) for _, value in written]

    def verify(self) -> None:
        tensors = [value.type for value in self.outs if not value.type.is_mutable]
        expect_types(self, "result", self.results, tensors)

    def expect_shape(self, what: str, value: Value, wanted: Sequence[int]) -> None:
        """Raises unless `value` may have this shape once the dynamic sizes are known."""
        shape = shape_of(value)
        if len(shape) != len(wanted) or any(
            a != b and DYNAMIC not in (a, b) for a, b in zip(shape, wanted, strict=True)
        ):
            sizes = ", ".join(["?" if size == DYNAMIC else str(size) for size in wanted])
            raise self.error(f"needs {what} to have the shape [{sizes}], but it is {value.type}")

    def expect_axes(self, what: str, axes: Sequence[int], rank: int) -> None:
        if len(set(axes)) < len(axes) or not all(0 <= axis < rank for axis in axes):
            raise self.error(f"needs '{what}' to be distinct axes below {rank}, not {list(axes)}")

    def expect_permutation(self, what: str, axes: Sequence[int], rank: int) -> None:
        if sorted(axes) != list(range(rank)):
            raise self.error(f"needs '{what}' to be an order of {rank} axes, not {list(axes)}")


def shape_of(value: Value) -> tuple[int, ...]:
    """That of a scalar is empty."""
    return value.type.shape if isinstance(value.type, ShapedType) else ()
