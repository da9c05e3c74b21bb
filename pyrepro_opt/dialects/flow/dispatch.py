"""Executables, the ops that dispatch them, and calls to external functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.iree_tensor_ext import DISPATCH_TENSOR, is_writable
from pyrepro_opt.dialects.util.functions import TiedCall, TiedFunction
from pyrepro_opt.dialects.util.launches import KernelHolder, verified_export, written_places
from pyrepro_opt.dialects.util.shapes import ShapesResults, expect_dims
from pyrepro_opt.dialects.util.signature import COUNT_REGION
from pyrepro_opt.dialects.util.ties import TIES, Tied, expect_same_ties
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.declared import DeclaredType
from pyrepro_opt.ir.effects import Effect, View
from pyrepro_opt.ir.fields import (
    Body,
    Operand,
    Operands,
    OptionalProperty,
    Property,
    Result,
    Results,
)
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Function, Symbol, expect_types, types_of
from pyrepro_opt.ir.kinds import SYMBOL, ArrayOf, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup, lookup_in, resolve
from pyrepro_opt.ir.types import INDEX

_COUNTS = (INDEX,) * 3


class DummyType(DeclaredType, name="!flow.dummy"):
    """Stands where a type is needed and none matters."""


class FlowReturn(Op, name="flow.return"):
    """Leaves the body of a dispatch, or gives its number of workgroups."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_terminator = True

    def verify(self) -> None:
        parent = self.parent
        assert self.block is not None
        if isinstance(parent, _Counted) and self.block.region is parent.workgroup_count:
            expect_types(self, "operand", self.values, _COUNTS)
        elif isinstance(parent, DispatchRegion):
            expect_types(self, "operand", self.values, types_of(parent.results))


class _Counted(Op):
    """An op that may say how many workgroups a workload takes."""

    workgroup_count = Body("any")


def _expect_workload(op: Op, workload: Sequence[Value], count: Region) -> None:
    if count.blocks:
        expect_types(op, "workload value", workload, types_of(count.entry.arguments))


class Executable(Symbol, name="flow.executable"):
    """Holds a module of dispatch functions, and exports them."""

    body = Body(implicit="flow.executable_end")

    syntax = "util.visibility($sym_visibility) $sym_name attr-dict-with-keyword $body"
    is_isolated = is_symbol_table = True

    def effects(self) -> Iterable[Effect]:
        return ()


class ExecutableEnd(Op, name="flow.executable_end"):
    """Ends an executable."""

    syntax = "attr-dict"
    is_terminator = True
    parents = ("flow.executable",)


class ExecutableExport(Symbol, _Counted, KernelHolder, name="flow.executable.export"):
    """Names a function of an executable for dispatches."""

    function_ref = Property(SYMBOL)

    syntax = (
        "util.visibility($sym_visibility) util.symbol-alias($sym_name, $function_ref)"
        f" ` ` (`workgroups` {COUNT_REGION})? attr-dict-with-keyword"
    )
    is_isolated = True
    parents = ("flow.executable",)

    def effects(self) -> Iterable[Effect]:
        return ()

    def function(self) -> Function | None:
        """The code that it exports, if the executable has it."""
        modules = [op for op in self.block.ops if isinstance(op, Module)] if self.block else []
        found = [lookup_in(module, self.function_ref) for module in modules]
        return next((each for each in found if isinstance(each, Function)), None)

    def writable_bindings(self) -> list[bool]:
        return _writable_bindings(kernel.regions[0]) if (kernel := self.function()) else []


def _writable_bindings(body: Region) -> list[bool]:
    arguments = body.entry.arguments if body.blocks else ()
    return [is_writable(each) for each in arguments if DISPATCH_TENSOR.accepts(each.type)]


class _Shaped(Tied, ShapesResults):
    """An op whose arguments and results have their dynamic dims beside them."""

    arguments = Operands()
    argument_dims = Operands(INDEX)
    result_dims = Operands(INDEX)
    tied_operands = OptionalProperty(TIES)
    outputs = Results()

    TYPES: ClassVar[str] = (
        "`:` util.shaped-function-type($arguments, $argument_dims, $outputs, $result_dims,"
        " $tied_operands)"
    )
    ties_among = "arguments"

    def verify(self) -> None:
        super().verify()
        expect_dims(self, "arguments", self.arguments, self.argument_dims)
        expect_dims(self, "results", self.outputs, self.result_dims)


class _WithWorkload(Op):
    workload = Operands(INDEX)


_WORKLOAD = "(`[` $workload^ `]`)?"


class Dispatch(_Shaped, _WithWorkload, name="flow.dispatch"):
    """Runs an exported function over a workload."""

    entry_points = Property(ArrayOf(SYMBOL))

    syntax = (
        f"util.entry-points($entry_points) {_WORKLOAD} `` `(` $arguments `)`"
        f" attr-dict {_Shaped.TYPES}"
    )
    is_pure = True

    def verify(self) -> None:
        super().verify()
        if not self.entry_points:
            raise self.error("needs an entry point")

    def overwritten_places(self) -> list[int]:
        return written_places(verified_export(self, self.entry_points), self.arguments)

    def verify_symbols(self) -> None:
        # IREE lets a dispatch name an executable that is linked in later.
        for name in self.entry_points:
            if isinstance(export := lookup(self, name), ExecutableExport):
                _expect_workload(self, self.workload, export.workgroup_count)


class DispatchWorkgroups(
    _Shaped, _WithWorkload, _Counted, KernelHolder, name="flow.dispatch.workgroups"
):
    """A dispatch with its function in place. Its body takes the arguments, then untied results."""

    body = Body("any")
    workgroup_count = Body("any")

    syntax = (
        f"{_WORKLOAD} `` `(` $arguments `)` {_Shaped.TYPES} attr-dict-with-keyword"
        f" `=` `\\n` ` ` ` ` ` ` ` ` util.arguments($body) headless($body)"
        f" (`count` {COUNT_REGION})?"
    )
    is_isolated = is_pure = True

    def verify(self) -> None:
        super().verify()
        _expect_workload(self, self.workload, self.workgroup_count)

    def verify_meaning(self) -> None:
        if not self.body.blocks:
            raise self.error("needs a body")

    def fits_syntax(self) -> bool:
        return bool(self.body.blocks) and super().fits_syntax()

    def writable_bindings(self) -> list[bool]:
        return _writable_bindings(self.body)

    def overwritten_places(self) -> list[int]:
        return written_places(self, self.arguments)

    def is_removable(self) -> bool:
        # Its body writes nothing but its results.
        return True


class DispatchRegion(_Counted, ShapesResults, name="flow.dispatch.region"):
    """Ops that will become one dispatch. They still use the values around them."""

    result_dims = Operands(INDEX)
    workload = Operands(INDEX)
    outputs = Results()
    body = Body("any", implicit="flow.return")
    workgroup_count = Body("any")

    syntax = (
        f"{_WORKLOAD} `->` `(` (util.shaped-types($outputs, $result_dims)^)? `)`"
        f" attr-dict-with-keyword $body (`count` {COUNT_REGION})?"
    )
    keeps_constants = True

    def verify(self) -> None:
        if not self.body.blocks or self.body.entry.arguments:
            raise self.error("needs a body with no arguments")
        expect_dims(self, "results", self.outputs, self.result_dims)
        _expect_workload(self, self.workload, self.workgroup_count)

    def effects(self) -> Iterable[Effect]:
        return ()


class WorkgroupQuery(Op):
    dimension = Property(Int(INDEX))
    result = Result(INDEX)

    syntax = "`[` $dimension `]` attr-dict `:` type($result)"
    is_pure = True

    def result_names(self) -> Sequence[str]:
        return (f"workgroup_{self.name.rpartition('.')[2]}_{self.dimension}",)


class WorkgroupId(WorkgroupQuery, name="flow.dispatch.workgroup.id"):
    """The place of this workgroup along an axis of the grid."""


class WorkgroupCount(WorkgroupQuery, name="flow.dispatch.workgroup.count"):
    """How many workgroups the grid has along an axis."""


class WorkgroupSize(WorkgroupQuery, name="flow.dispatch.workgroup.size"):
    """How many invocations a workgroup has along an axis."""


class DispatchTieShape(Op, name="flow.dispatch.tie_shape"):
    """Gives back a bound tensor, and says what its dynamic dims are."""

    operand = Operand(DISPATCH_TENSOR)
    dynamic_dims = Operands(INDEX)
    result = Result(Like("operand"))

    syntax = "$operand attr-dict `:` type($operand) util.dims($dynamic_dims)"

    def verify(self) -> None:
        expect_dims(self, "operand", [self.operand], self.dynamic_dims)

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.operand)

    def fold(self) -> Sequence[Value] | None:
        return None if self.dynamic_dims else (self.operand,)


class FlowFunc(TiedFunction, name="flow.func"):
    """An external function that can run among dispatches."""

    syntax = TiedFunction.syntax.replace("util.signature", "util.declared-signature")


class FlowCall(_Shaped, TiedCall, name="flow.call"):
    """Calls a `flow.func`."""

    syntax = f"$callee `(` $arguments `)` attr-dict {_Shaped.TYPES}"

    @property
    def call_arguments(self) -> Sequence[Value]:
        return self.arguments

    def target(self) -> FlowFunc | None:
        return resolve(self, self.callee, FlowFunc, "a flow.func")

    def verify_meaning(self) -> None:
        expect_same_ties(self, self.target())
