"""Ops that write global memory, in a step that no other core can come between if they say so."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.hfusion.elementwise import Nest, enum
from pyrepro_opt.dialects.linalg.elementwise import Pointwise
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.dialects.linalg.structured import ARRAY, INS
from pyrepro_opt.dialects.tensor.shapes import can_be_equal, expect_same_element, ranked
from pyrepro_opt.ir.effects import AtomicWrite, Effect, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op

_ATOMIC_KIND = enum("atomic_kind", "none add max min and or xor cas xchg umax umin")


class Store(Pointwise, Nest, name="hfusion.store"):
    """A copy that takes data off the chip, or combines it with what is there."""

    atomic_kind = OptionalProperty(_ATOMIC_KIND)

    input_count = 1

    @property
    def is_atomic(self) -> bool:
        return self.atomic_kind not in (None, "none")

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        """The body that the vendor shows, which leaves the combining out."""
        return elements[0]


class Atomic(Op):
    """Its result, if it has one, is what the output held before."""

    inputs = Operands(ARRAY)
    dst = Operand(ARRAY)
    outputs = Results(ARRAY)

    _OPERANDS = f"attr-dict {INS} `outs` `(` $dst `:` type($dst) `)`"
    _ARROW = "(`->` type($outputs)^)?"
    syntax = f"{_OPERANDS} {_ARROW}"
    input_count = 1

    def effects(self) -> Iterable[Effect]:
        yield from [Read(value) for value in self.inputs if value.type.is_mutable]
        if self.dst.type.is_mutable:
            yield AtomicWrite(self.dst)

    def verify(self) -> None:
        if len(self.inputs) != self.input_count or len(self.outputs) > 1:
            raise self.error(f"needs {self.input_count} in 'ins', and at most one result")
        for value in (*self.inputs, *self.outputs):
            expect_same_element(self, value, self.dst)
            if not can_be_equal(ranked(value).shape, ranked(self.dst).shape):
                raise self.error(f"needs {value.type} and {self.dst.type} to have one shape")


class AtomicRmw(Atomic, name="hfusion.atomic_rmw"):
    """Combines its input into its output."""

    atomic_kind = Property(_ATOMIC_KIND)

    syntax = f"{Atomic._OPERANDS} `atomic_kind` `=` $atomic_kind {Atomic._ARROW}"


class AtomicXchg(Atomic, name="hfusion.atomic_xchg"):
    """Swaps its input with its output."""

    def effects(self) -> Iterable[Effect]:
        yield from super().effects()
        yield from [Write(value) for value in self.inputs if value.type.is_mutable]


class AtomicCas(Atomic, name="hfusion.atomic_cas"):
    """Stores its second input wherever the output equals its first."""

    input_count = 2
