"""Where memrefs come from, and how long they live."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pyrepro_opt.dialects.memref.views import (
    ALIGNMENT,
    expect_plain,
    expect_same_space,
    memref_type,
)
from pyrepro_opt.dialects.tensor.shapes import GivesShape, expect_same_element, expect_sizes
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.attributes import UNIT, Type
from pyrepro_opt.ir.constants import Blob, ElementsAttr, ResourceAttr
from pyrepro_opt.ir.constraints import ANY_MEMREF, MEMREF
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import HOST, Allocate, Effect, Free, Index, Read, Write
from pyrepro_opt.ir.fields import (
    Body,
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Region
from pyrepro_opt.ir.interfaces import Edge, Structured, Symbol, expect_types
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, SYMBOL, VISIBILITY, Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import resolve
from pyrepro_opt.ir.types import DYNAMIC, INDEX, MemRefType, StridedLayout, TensorType
from pyrepro_opt.text import Directive, Printer
from pyrepro_opt.text.elements import read_elements

_ALIGNED = "(`alignment` `=` $alignment^)?"


class Allocates(GivesShape):
    dynamic_sizes = Operands(INDEX)
    symbol_operands = Operands(INDEX)
    alignment = OptionalProperty(ALIGNMENT)
    memref: Result

    _OPERANDS = "`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)?"
    syntax = f"{_OPERANDS} {_ALIGNED} attr-dict `:` type($memref)"
    older_syntax = f"{_OPERANDS} attr-dict `:` type($memref)"

    @property
    def extents(self) -> tuple[Index, ...]:
        return merged(memref_type(self.memref).shape, self.dynamic_sizes)

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.memref, on=HOST)

    def verify(self) -> None:
        expect_sizes(self, self.memref, self.dynamic_sizes)
        layout = memref_type(self.memref).layout
        wanted = layout.symbols if isinstance(layout, AffineMap) else 0
        if isinstance(layout, StridedLayout):
            wanted = (layout.offset, *layout.strides).count(DYNAMIC)
        if wanted != (given := len(self.symbol_operands)):
            raise self.error(f"needs {counted(wanted, 'symbol')} for its layout, but has {given}")


class Alloc(Allocates, name="memref.alloc"):
    """Fresh memory, which lives until it is deallocated."""

    memref = Result(MEMREF, hint="alloc")


class Alloca(Allocates, name="memref.alloca"):
    """Fresh memory, which lives until its function or `memref.alloca_scope` is left."""

    memref = Result(MEMREF, hint="alloca")


class Dealloc(Op, name="memref.dealloc"):
    """Frees what a `memref.alloc` gave."""

    memref = Operand(ANY_MEMREF)

    syntax = "$memref attr-dict `:` type($memref)"

    def effects(self) -> Iterable[Effect]:
        yield Free(self.memref, HOST)


class Realloc(Op, name="memref.realloc"):
    """Moves a buffer's contents to one of another length, and frees the old one."""

    source = Operand(MEMREF)
    dynamic_size = OptionalOperand(INDEX)
    alignment = OptionalProperty(ALIGNMENT)
    result = Result(MEMREF)

    _TYPES = "attr-dict `:` type($source) `to` type($result)"
    syntax = f"$source (`(` $dynamic_size^ `)`)? {_ALIGNED} {_TYPES}"
    older_syntax = f"$source (`(` $dynamic_size^ `)`)? {_TYPES}"

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.result, on=HOST)
        yield Read(self.source, on=HOST)
        yield Write(self.result, on=HOST)
        yield Free(self.source, HOST)

    def verify(self) -> None:
        for value in (self.source, self.result):
            expect_plain(self, value)
            if memref_type(value).rank != 1:
                raise self.error(f"needs memrefs of rank 1, not {value.type}")
        expect_same_element(self, self.source, self.result)
        expect_same_space(self, self.source, self.result)
        expect_sizes(self, self.result, self.operands[1:])


class AllocaScope(Structured, name="memref.alloca_scope"):
    """Runs its body, and then frees what `memref.alloca` gave in there."""

    outputs = Results()
    body = Body(implicit="memref.alloca_scope.return")

    syntax = "` ` (` ` `->` `(` type($outputs)^ `)`)? ` ` $body attr-dict"

    def edges(self) -> Iterable[Edge]:
        yield Edge(self.body.entry.terminator, slice(None), self.results)

    def always_runs(self, region: Region) -> bool:
        return True


class AllocaScopeReturn(Op, name="memref.alloca_scope.return"):
    """Leaves a `memref.alloca_scope` with its results."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_terminator = True
    parents = ("memref.alloca_scope",)


class Contents(Directive, name="memref.contents"):
    """`memref<2xf32> = dense<1.0>`: a type, and an initial value that does not repeat it."""

    grammar = (
        "TYPE (`=` ('uninitialized' | 'dense' `<` ELEMENTS `>` | 'dense_resource' `<` BLOB `>`))?"
    )

    def read(self, draft: Draft, type: Type, initial: str | tuple[str, Any] | None) -> None:
        if not isinstance(type, MemRefType) or type.count is None:
            raise ValueError(f"needs a memref of static shape, not {type}")
        draft.set(Global.type, type)
        if isinstance(initial, tuple):
            data, tensor = initial[1], TensorType(type.shape, type.element)
            is_blob = isinstance(data, Blob)
            value = ResourceAttr(tensor, data) if is_blob else read_elements(data, tensor)
            draft.set(Global.initial_value, value)
        elif initial:
            draft.set(Global.initial_value, UNIT)

    def show(self, op: Global, out: Printer) -> str:
        type, value = out.show(op.type), op.initial_value
        if isinstance(value, ElementsAttr):
            return f"{type} = {out.show(value).removesuffix(f' : {out.show(value.type)}')}"
        return f"{type} = uninitialized" if value else type


class Global(Symbol, name="memref.global"):
    """A named buffer. Without an initial value it is defined elsewhere."""

    sym_visibility = OptionalProperty(STRING)
    type = Property(Attr(MemRefType, "a ranked memref"))
    initial_value = OptionalProperty(ATTRIBUTE)
    is_constant = UnitProperty(key="constant")
    alignment = OptionalProperty(ALIGNMENT)

    _HEAD = (
        "($sym_visibility^)? (`constant` $is_constant^)? $sym_name"
        " `:` memref.contents($type, $initial_value)"
    )
    syntax = f"{_HEAD} {_ALIGNED} attr-dict"
    older_syntax = f"{_HEAD} attr-dict"

    def verify(self) -> None:
        type, value = self.type, self.initial_value
        if self.sym_visibility not in (None, *VISIBILITY.words):
            raise self.error(f"needs its visibility to be {VISIBILITY.description}")
        if type.count is None:
            raise self.error(f"needs a memref of static shape, not {type}")
        if isinstance(value, ElementsAttr):
            if (value.type.shape, value.type.element) != (type.shape, type.element):
                raise self.error(f"cannot fill {type} with the elements of {value.type}")
        elif value not in (None, UNIT):
            raise self.error(f"needs elements or unit as its initial value, not {value}")


class GetGlobal(Op, name="memref.get_global"):
    """The buffer of a `memref.global`."""

    symbol = Property(SYMBOL, key="name")
    result = Result(MEMREF)

    syntax = "$symbol `:` type($result) attr-dict"
    is_pure = True

    def target(self) -> Global | None:
        """The global, unless it is outside of the text that was read."""
        return resolve(self, self.symbol, Global, "a memref.global")

    def verify_symbols(self) -> None:
        if target := self.target():
            expect_types(self, "result", self.results, [target.type])
