"""Executables, their entry points, and what their code can ask of a dispatch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.iree_tensor_ext import is_writable
from pyrepro_opt.dialects.stream.families import ATTRIBUTES, Streamable, StreamOp
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.dialects.util.launches import Interface, KernelHolder, Subspanner
from pyrepro_opt.dialects.util.shapes import expect_dims
from pyrepro_opt.dialects.util.signature import COUNT_REGION
from pyrepro_opt.ir.effects import Bytes, Effect, Queue, View
from pyrepro_opt.ir.fields import Body, Operand, Operands, Property, Result
from pyrepro_opt.ir.graph import Argument
from pyrepro_opt.ir.interfaces import Function, Symbol, expect_types, types_of
from pyrepro_opt.ir.kinds import SYMBOL, ArrayOf, Int
from pyrepro_opt.ir.symbols import lookup, lookup_in
from pyrepro_opt.ir.types import INDEX, ShapedType

XYZ = (INDEX, INDEX, INDEX)


class Executable(StreamOp, Symbol, name="stream.executable"):
    """Device code: a module of functions, and the exports that name them."""

    body = Body(implicit="stream.executable.end")

    syntax = f"util.visibility($sym_visibility) $sym_name {ATTRIBUTES} $body"
    is_isolated = is_symbol_table = True

    @property
    def module(self) -> Module | None:
        return next((op for op in self.body.entry.ops if isinstance(op, Module)), None)


class ExecutableEnd(StreamOp, name="stream.executable.end"):
    """Ends an executable. The custom form leaves it out."""

    syntax = "attr-dict"
    is_terminator = True
    parents = ("stream.executable",)


class ExecutableExport(StreamOp, Symbol, KernelHolder, name="stream.executable.export"):
    """An entry point. Its region, if any, turns a workload into a count of workgroups."""

    function_ref = Property(SYMBOL)
    workgroup_count = Body("any")

    syntax = (
        "util.visibility($sym_visibility) util.symbol-alias($sym_name, $function_ref)"
        f" (`workgroups` {COUNT_REGION} | ` `)"
        f" {ATTRIBUTES}"
    )
    is_isolated = True
    parents = ("stream.executable",)

    def function(self) -> Function | None:
        """The code that it exports, if the executable has it."""
        module = self.parent.module if isinstance(self.parent, Executable) else None
        found = module and lookup_in(module, self.function_ref)
        return found if isinstance(found, Function) else None

    def defined_function(self) -> Function | None:
        """The code that it exports, if that has a body."""
        function = self.function()
        return function if function and not function.is_external else None

    def writable_bindings(self) -> list[bool]:
        bindings = bindings_of(kernel) if (kernel := self.defined_function()) else []
        return [any(is_writable(r) for op in each.users for r in op.results) for each in bindings]


def bindings_of(kernel: Function) -> list[Argument]:
    """The arguments that stand for a dispatch's resources, in order."""
    return [each for each in kernel.regions[0].entry.arguments if each.type is BINDING]


def uniforms_of(kernel: Function) -> list[Argument]:
    """The arguments that stand for a dispatch's numbers, in order."""
    return [each for each in kernel.regions[0].entry.arguments if each.type is not BINDING]


class WorkgroupReturn(StreamOp, name="stream.return"):
    """Gives an export's count of workgroups in x, y and z."""

    values = Operands()

    syntax = "attr-dict $values `:` type($values)"
    is_terminator = True
    parents = ("stream.executable.export",)

    def verify(self) -> None:
        expect_types(self, "count", self.values, XYZ)


class Dispatch(Streamable):
    """Runs one of the entry points, which are variants of the same code, over a workload."""

    entry_points = Property(ArrayOf(SYMBOL))
    workload = Operands(INDEX)

    is_verified_by_shape = True
    TARGET = "util.entry-points($entry_points) (`[` $workload^ `]`)? ``"

    def exports(self) -> list[ExecutableExport]:
        """Those of its entry points that are Stream's, and in the text that was read."""
        found = [lookup(self, name) for name in self.entry_points]
        return [each for each in found if isinstance(each, ExecutableExport)]

    def kernels_taking(self, bindings: int, numbers: int) -> list[Function]:
        found = [each.defined_function() for each in self.exports()]
        fitting = [
            each
            for each in found
            if each and (len(bindings_of(each)), len(uniforms_of(each))) == (bindings, numbers)
        ]
        return fitting if len(fitting) == len(self.entry_points) else []

    def interface(self, kernel: Function) -> Interface:
        takers = {place: list(each.users) for place, each in enumerate(bindings_of(kernel))}
        return Interface(takers, {each: place for place, each in enumerate(uniforms_of(kernel))})

    def verify_symbols(self) -> None:
        if not self.entry_points:
            raise self.error("needs an entry point")
        for export in self.exports():
            if export.workgroup_count.blocks:
                wanted = types_of(export.workgroup_count.entry.arguments)
                passed = [type for type in wanted if getattr(type, "name", "") != "!hal.device"]
                expect_types(self, "workload value", self.workload, passed)


class BindingSubspan(StreamOp, Subspanner, name="stream.binding.subspan"):
    """Sees a binding, from a byte offset on, as a tensor or memref."""

    binding = Operand(BINDING)
    byte_offset = Operand(INDEX)
    dynamic_dims = Operands(INDEX)
    result = Result()

    syntax = (
        "$binding `[` $byte_offset `]` attr-dict `:` type($binding)"
        " `->` type($result) util.dims($dynamic_dims)"
    )
    is_pure = True

    def verify(self) -> None:
        if isinstance(self.result.type, ShapedType):
            expect_dims(self, "result", self.results, self.dynamic_dims)

    def work(self, on: Queue) -> Iterable[Effect]:
        yield View(self.result, self.binding, Bytes(self.byte_offset))


class WorkgroupQuery(StreamOp):
    dimension = Property(Int(INDEX))
    result = Result(INDEX)

    syntax = "`[` $dimension `]` attr-dict `:` type($result)"
    is_pure = True

    def verify(self) -> None:
        if not 0 <= self.dimension < len(XYZ):
            raise self.error(f"needs a dimension of 0, 1 or 2, not {self.dimension}")

    def result_names(self) -> Sequence[str]:
        return (f"workgroup_{self.name.rpartition('.')[2]}_{self.dimension}",)


class WorkgroupId(WorkgroupQuery, name="stream.dispatch.workgroup.id"):
    """This workgroup's place in the grid, along a dimension."""


class WorkgroupCount(WorkgroupQuery, name="stream.dispatch.workgroup.count"):
    """How many workgroups the grid has along a dimension."""


class WorkgroupSize(WorkgroupQuery, name="stream.dispatch.workgroup.size"):
    """How many invocations a workgroup has along a dimension."""
