"""Ops of device code: what a dispatch was given, and instrumentation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.hal.enums import DESCRIPTOR_FLAGS
from pyrepro_opt.dialects.hal.executables import LAYOUT
from pyrepro_opt.dialects.hal.syntax import clause
from pyrepro_opt.dialects.hal.types import PRIMITIVE
from pyrepro_opt.dialects.util.launches import Subspanner
from pyrepro_opt.dialects.util.shapes import expect_dims
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import MEMREF, Like
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Effect, Write
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
)
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, ArrayOf, Attr, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, INDEX, ShapedType

_RESULT = "attr-dict `:` type($result)"
_ALIGNMENT = "(`alignment` `(` $alignment^ `)`)?"
_RECORD = "`[` $buffer `:` type($buffer) `for` $workgroup_key `]`"


class WorkgroupQuery(Op):
    dimension = Property(Int(INDEX))
    upper_bound = OptionalProperty(Int(INDEX))
    result = Result(INDEX)

    syntax = f"`[` $dimension `]` (`upper_bound` $upper_bound^)? {_RESULT}"
    is_pure = True

    def result_names(self) -> Sequence[str]:
        what = self.name.rpartition(".")[2]
        return (f"workgroup_{what}_{'xyz'[self.dimension]}",) if 0 <= self.dimension < 3 else ()


class WorkgroupId(WorkgroupQuery, name="hal.interface.workgroup.id"):
    """This workgroup's place along one axis of the grid."""


class WorkgroupCount(WorkgroupQuery, name="hal.interface.workgroup.count"):
    """How many workgroups there are along one axis."""


class WorkgroupSize(WorkgroupQuery, name="hal.interface.workgroup.size"):
    """How many invocations a workgroup has along one axis."""


class ExecutableConstantLoad(Op, name="hal.executable.constant.load"):
    """A constant that a constant block computed when the executable was loaded."""

    key = Property(STRING)
    result = Result(PRIMITIVE)

    syntax = f"$key {_RESULT}"
    is_pure = True


class FromLayout(Op):
    layout = Property(LAYOUT)
    alignment = OptionalProperty(Int(INDEX))

    is_pure = True


class ConstantLoad(FromLayout, name="hal.interface.constant.load"):
    """One of the dispatch's constants, with what is known of its values."""

    ordinal = Property(Int(INDEX))
    values = OptionalProperty(ArrayOf(ATTRIBUTE))
    result = Result(PRIMITIVE)

    syntax = (
        f"{clause('layout')} {clause('ordinal')} {_ALIGNMENT}"
        f" (`values` `(` $values^ `)`)? {_RESULT}"
    )

    def verify(self) -> None:
        if not 0 <= self.ordinal < self.layout.constants:
            there = counted(self.layout.constants, "constant")
            raise self.error(f"loads constant {self.ordinal}, but its layout has {there}")


class BindingSubspan(FromLayout, Subspanner, name="hal.interface.binding.subspan"):
    """One of the dispatch's buffers from an offset on, as a tensor or memref."""

    byte_offset = OptionalOperand(INDEX)
    dynamic_dims = Operands(INDEX)
    binding = Property(Int(INDEX))
    descriptor_flags = OptionalProperty(DESCRIPTOR_FLAGS)
    result = Result()

    syntax = (
        f"{clause('layout')} {clause('binding')} {_ALIGNMENT} (`offset` `(` $byte_offset^ `)`)?"
        f" (`flags` `(` $descriptor_flags^ `)`)? {_RESULT} util.dims($dynamic_dims)"
    )

    def verify(self) -> None:
        if isinstance(self.result.type, ShapedType):
            expect_dims(self, "result", self.results, self.dynamic_dims)
        if not 0 <= self.binding < len(self.layout.bindings):
            there = counted(len(self.layout.bindings), "binding")
            raise self.error(f"names binding {self.binding}, but its layout has {there}")


class Instrument(Op):
    """Appends a record to the buffer that tools read after a run."""

    buffer = Operand(MEMREF)

    def effects(self) -> Iterable[Effect]:
        yield Write(self.buffer)


class InstrumentWorkgroup(Instrument, name="hal.instrument.workgroup"):
    """Records that a workgroup starts, and gives the key for its other records."""

    dispatch_id = Operand(I32)
    result = Result(INDEX)

    syntax = f"`[` $buffer `:` type($buffer) `]` {clause('dispatch', 'dispatch_id')} {_RESULT}"


class InWorkgroup(Instrument):
    workgroup_key = Operand(INDEX)


class InstrumentPrint(InWorkgroup, name="hal.instrument.print"):
    """Records formatted text."""

    values = Operands()
    format = Property(STRING)

    syntax = f"{_RECORD} $format (`*` ` ` `(` $values^ `:` type($values) `)`)? attr-dict"


class InstrumentValue(InWorkgroup, name="hal.instrument.value"):
    """Records a scalar, and passes it on."""

    value = Operand()
    ordinal = Property(Attr(IntegerAttr, "an integer"))
    result = Result(Like("value"))

    syntax = f"{_RECORD} $ordinal `=` $value attr-dict `:` type($value)"


class InstrumentMemory(InWorkgroup):
    value = Operand(Like("result"))
    base = Operand(MEMREF)
    indices = Operands(INDEX)
    result = Result()

    syntax = (
        f"{_RECORD} $base `[` $indices `]` `,` $value attr-dict `:` type($base) `,` type($result)"
    )


class InstrumentLoad(InstrumentMemory, name="hal.instrument.memory.load"):
    """Records a load, and passes its value on."""


class InstrumentStore(InstrumentMemory, name="hal.instrument.memory.store"):
    """Records a store, and passes its value on."""
