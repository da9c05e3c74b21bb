"""The family of all ops that move or compute data on a pipe, and what their checks share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.hivm.machine import (
    PIPE_S,
    PIPE_V,
    READ_SPACES,
    WRITTEN_SPACES,
    is_register_based,
)
from pyrepro_opt.dialects.tensor.shapes import can_be_equal
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import ANY_MEMREF, ANY_TENSOR, TENSOR, Where
from pyrepro_opt.ir.effects import AtomicWrite, Effect, Flag, Index, Read, Unknown, Write
from pyrepro_opt.ir.fields import Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import IntegerType, MemRefType, ShapedType, TensorType, element_of

BUFFER = Where("a tensor or a memref", lambda type: isinstance(type, TensorType | MemRefType))

FLOATS = "f16 f32"
NUMBERS = f"i16 i32 i64 {FLOATS}"
WIDE = f"ui16 ui32 ui64 bf16 {NUMBERS}"
STORABLE = f"i1 i8 ui8 {WIDE}"
MOVABLE = f"f8E4M3FN f8E5M2 {STORABLE}"


def clause(keyword: str, field: str) -> str:
    """The syntax `ins(%a, %b : f32, f32)`."""
    return f" `{keyword}` `(` ${field} `:` type(${field}) `)`"


def optional_clause(field: str) -> str:
    return f" (`{field}` `(` ${field}^ `:` type(${field}) `)`)?"


def settings(*fields: str) -> str:
    """The syntax `a = 1 b = 2`, each optional."""
    return "".join([f" (`{field}` `=` ${field}^)?" for field in fields])


def typed_settings(*fields: str) -> str:
    """The syntax `a = %a : f32 b = %b : i1`, each optional."""
    return "".join([f" (`{field}` `=` ${field}^ `:` type(${field}))?" for field in fields])


INS_OUTS = clause("ins", "src") + clause("outs", "dst")
TEMP_BUFFER = optional_clause("temp_buffer")
ARROW = " (`->` type($result_tensors)^)?"


def shape_of(value: Value) -> tuple[int, ...]:
    """A scalar's is empty."""
    return value.type.shape if isinstance(value.type, ShapedType) else ()


def memrefs(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if ANY_MEMREF.accepts(value.type)]


def integer_width(value: Value) -> int:
    """The bits of its elements, or 0 if they are no integers."""
    element = element_of(value.type)
    return element.width if isinstance(element, IntegerType) else 0


class Corner(NamedTuple):
    """The first rows and columns of a matrix. Each count is an index, or an axis of a memref."""

    matrix: Value
    rows: Value | tuple[Value, int]
    columns: Value | tuple[Value, int]


def corner_like(matrix: Value, plain: Value, transposes: bool = False) -> list[Corner]:
    """As much of a matrix as a plain one has room for."""
    rank = len(shape_of(plain))
    sides = [(plain, rank - 2), (plain, rank - 1)][:: -1 if transposes else 1]
    return [Corner(matrix, *sides)] if 2 <= rank < 4 else []


class Work(Op):
    """Reads its inputs and writes its outputs and scratch buffers, on a pipe.

    On tensors it touches no memory, and has a result for each output. It means what the vendor's
    compiler makes of it, so its pipe and its numbers depend on `is_scalar_loop` and `is_composite`.
    """

    result_tensors = Results(TENSOR)

    output_fields: ClassVar[tuple[str, ...]] = ("dst",)
    scratch_fields: ClassVar[tuple[str, ...]] = ("temp_buffer",)
    """Operands of any other field are inputs."""
    elements: ClassVar[str] = ""
    """The element types that its first operand may have. Empty means any."""

    @property
    def is_scalar_loop(self) -> bool:
        """Whether the vector unit lacks it, so that `-hivm-lower-to-loops` makes it a loop."""
        return False

    @property
    def is_composite(self) -> bool:
        """Whether the vendor decomposes it into several ops that need sync between them.

        No sync around it can order those, so it must be decomposed before it is synced.
        """
        return False

    @property
    def pipe(self) -> str | None:
        """The pipe that writes its outputs. None if no pipe can do the work."""
        return PIPE_S if self.is_scalar_loop else PIPE_V

    @property
    def input_pipe(self) -> str | None:
        return self.pipe

    @property
    def is_atomic(self) -> bool:
        return False

    @property
    def of_one_shape(self) -> Sequence[Value]:
        """The operands that must have the same sizes when it runs."""
        return ()

    @property
    def fills_outputs(self) -> bool:
        """Whether it writes every element of its outputs, and reads none."""
        return False

    @property
    def in_place_inputs(self) -> Sequence[Value]:
        """The inputs that its one output may lie over, since it reads each element before it writes
        the one with the same index. An output of narrower elements then starts where they do."""
        return ()

    @property
    def multiply_adds(self) -> tuple[Value, ...]:
        """The sizes whose product is its work on M, if it names them."""
        return ()

    @property
    def corners(self) -> Sequence[Corner]:
        """The part of each tiled matrix that it uses, which the tiles must hold."""
        return ()

    def _operands_of(self, names: Sequence[str]) -> list[Value]:
        return [v for field in self.operand_fields if field.name in names for v in field.all(self)]

    @property
    def inputs(self) -> list[Value]:
        written = self.output_fields + self.scratch_fields
        return self._operands_of([f.name for f in self.operand_fields if f.name not in written])

    @property
    def outputs(self) -> list[Value]:
        return self._operands_of(self.output_fields)

    @property
    def scratch(self) -> list[Value]:
        return self._operands_of(self.scratch_fields)

    @property
    def written_places(self) -> dict[int, bool]:
        """Where its outputs and scratch buffers stand among its operands, and which are outputs."""
        return {
            place: field.name in self.output_fields
            for field in self.operand_fields
            if field.name in self.output_fields + self.scratch_fields
            for place in range(len(self.operands))[field.span(self)]
        }

    def space_for(self, operand: Value, is_written: bool) -> str | None:
        """The address space that an operand without one must get. None leaves that to others."""
        pipe = PIPE_V if self.is_scalar_loop else self.pipe if is_written else self.input_pipe
        return (WRITTEN_SPACES if is_written else READ_SPACES).get(pipe or "")

    def effects(self) -> Iterable[Effect]:
        if self.pipe is None:
            return [Unknown()]
        return [*self.reads(self.inputs), *self.writes()]

    def inner_flags(self) -> Iterable[Flag]:
        """The flags that it uses inside. They order nothing for other ops, but are not free."""
        return ()

    @property
    def lent_ids(self) -> Sequence[Index]:
        """For its inner flags, in order, the ids that it is given in their place. -1 is none."""
        return ()

    def reads(self, values: Iterable[Value]) -> list[Effect]:
        return [Read(value, on=self.input_pipe) for value in memrefs(values)]

    def writes(self) -> list[Effect]:
        write = AtomicWrite if self.is_atomic else Write
        return [
            *[write(value, on=self.pipe) for value in memrefs(self.outputs)],
            *[Write(value, on=self.pipe) for value in memrefs(self.scratch)],
        ]

    def verify(self) -> None:
        tensors: list[Type] = [v.type for v in self.outputs if ANY_TENSOR.accepts(v.type)]
        expect_types(self, "result", self.results, tensors)
        if self.elements:
            self.expect_elements(self.operands[:1], self.elements)

    def expect_elements(self, values: Iterable[Value], allowed: str) -> None:
        """The lists are the 910B's. A chip with vector registers takes many more."""
        for value in values:
            element = element_of(value.type)
            if str(element) not in allowed.split() and not is_register_based(self):
                raise self.error(f"cannot take {element}, only {', '.join(allowed.split())}")

    def expect_one_element(self, values: Iterable[Value | None]) -> None:
        found = dict.fromkeys([element_of(value.type) for value in values if value])
        if len(found) > 1:
            raise self.error(f"needs one element type, but has {' and '.join(map(str, found))}")

    def expect_one_rank(self, values: Iterable[Value]) -> None:
        found = sorted({len(shape_of(value)) for value in values if BUFFER.accepts(value.type)})
        if len(found) > 1:
            raise self.error(f"needs operands of one rank, but has {found[0]} and {found[1]}")

    def expect_one_shape(self, first: Value, *others: Value | None) -> None:
        for other in others:
            if other and not can_be_equal(shape_of(first), shape_of(other)):
                raise self.error(f"needs {first.type} and {other.type} to have one shape")

    def expect_axes(self, key: str, axes: Sequence[int], rank: int) -> None:
        if not axes:
            raise self.error(f"needs an axis in '{key}'")
        if len(axes) > rank or not all(0 <= axis < rank for axis in axes):
            raise self.error(f"has {key} = {list(axes)}, which does not fit the rank {rank}")
