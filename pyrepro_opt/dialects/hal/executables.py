"""Executables, their variants and exports, and the host's ops that load and name them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.hal.affinity import FLAT_SYMBOL
from pyrepro_opt.dialects.hal.devices import returns_of
from pyrepro_opt.dialects.hal.syntax import AFFINITY, CONSTANTS, END, RESULT, clause, typed
from pyrepro_opt.dialects.hal.targets import (
    OBJECTS,
    ExecutableObjects,
    ExecutableTarget,
    PipelineLayout,
)
from pyrepro_opt.dialects.hal.types import DEVICE, EXECUTABLE
from pyrepro_opt.dialects.util.launches import KernelHolder
from pyrepro_opt.ir.attributes import Attribute, SymbolRef, Type
from pyrepro_opt.ir.declared import Stripped
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Effect
from pyrepro_opt.ir.fields import (
    Body,
    Operand,
    Operands,
    OptionalProperty,
    Property,
    Result,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Region
from pyrepro_opt.ir.interfaces import Function, Symbol, expect_types, types_of
from pyrepro_opt.ir.kinds import (
    ATTRIBUTE,
    DICTIONARY,
    STRING,
    SYMBOL,
    SYMBOL_NAME,
    ArrayOf,
    Attr,
    Int,
)
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup_in
from pyrepro_opt.ir.types import I1, I32, I64, INDEX, FunctionType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

LAYOUT = Stripped(PipelineLayout)
GRID = (INDEX, INDEX, INDEX)
_VISIBILITY = "util.visibility($sym_visibility)"
_HOLDERS = ("hal.executable.source", "hal.executable.variant")


class Declaration(Op):
    """It runs nothing where it stands."""

    is_isolated = True

    def effects(self) -> Iterable[Effect]:
        return ()

    def is_removable(self) -> bool:
        return False


class Executable(Declaration, Symbol, name="hal.executable"):
    """Device code, in a variant or a binary for each target."""

    lazy = UnitProperty()
    body = Body(implicit="hal.executable_end")

    syntax = f"{_VISIBILITY} (`lazy` $lazy^)? $sym_name {END} $body"
    is_symbol_table = True


class HoldsExports(Declaration, Symbol):
    is_symbol_table = True

    def exports(self) -> list[Export]:
        return [op for op in self.regions[0].entry.ops if isinstance(op, Export)]

    @property
    def module(self) -> Op | None:
        """The module with the code, unless that is all in object files."""
        return next((op for op in self.regions[0].entry.ops if op.name == "builtin.module"), None)

    def verify(self) -> None:
        if sum(isinstance(op, Condition) for op in self.regions[0].entry.ops) > 1:
            raise self.error("can have only one condition")


class Source(HoldsExports, name="hal.executable.source"):
    """Device code that has no target yet."""

    objects = OptionalProperty(Stripped(ExecutableObjects))
    body = Body(implicit="hal.executable.source_end")

    syntax = f"{_VISIBILITY} $sym_name util.properties($objects) {END} $body"


class Variant(HoldsExports, name="hal.executable.variant"):
    """An executable's code for one target."""

    target = Property(Stripped(ExecutableTarget))
    objects = OptionalProperty(OBJECTS)
    sources = OptionalProperty(DICTIONARY)
    body = Body(implicit="hal.executable.variant_end")

    syntax = (
        f"{_VISIBILITY} $sym_name {clause('target')} (`objects` `(` $objects^ `)`)?"
        f" (`sources` `(` $sources^ `)`)? {END} $body"
    )
    parents = ("hal.executable",)


class Binary(Declaration, Symbol, name="hal.executable.binary"):
    """An executable's machine code for one target."""

    format = Property(STRING)
    data = Property(ATTRIBUTE)
    mime_type = OptionalProperty(STRING)

    syntax = f"{_VISIBILITY} $sym_name util.properties($format, $data, $mime_type) {END}"
    parents = ("hal.executable",)


class End(Op):
    syntax = "attr-dict"
    is_terminator = True


class ExecutableEnd(End, name="hal.executable_end"):
    """Ends an executable."""

    parents = ("hal.executable",)


class SourceEnd(End, name="hal.executable.source_end"):
    """Ends a source."""

    parents = ("hal.executable.source",)


class VariantEnd(End, name="hal.executable.variant_end"):
    """Ends a variant."""

    parents = ("hal.executable.variant",)


def expect_computation(op: Op, what: str, region: Region, results: Sequence[Type]) -> None:
    """Raises unless the region is empty, or takes a device first and returns `results`."""
    if not region.blocks:
        return
    if types_of(region.entry.arguments[:1]) != (DEVICE,):
        raise op.error(f"needs its {what} to take a {DEVICE} first")
    for end in returns_of(region):
        if types_of(end.values) != tuple(results):
            wanted = ", ".join(map(str, results))
            raise op.error(f"needs its {what} to return {wanted}").note(end, "it returns here")


class Launchable(KernelHolder):
    """What the host must know to dispatch a function."""

    layout = Property(LAYOUT)
    workgroup_size = OptionalProperty(ArrayOf(Attr(Attribute, "an index")))
    subgroup_size = OptionalProperty(Int(INDEX))
    workgroup_local_memory = OptionalProperty(Int(INDEX))
    workgroup_count = Body("at most one")

    def verify(self) -> None:
        super().verify()
        expect_computation(self, "workgroup count", self.workgroup_count, GRID)
        if not all(map(Int(INDEX).accepts, self.workgroup_size or ())):
            raise self.error("needs its workgroup size to be of type index")

    def writable_bindings(self) -> list[bool]:
        return [not each.is_read_only for each in self.layout.bindings]


class Export(Launchable, Declaration, Symbol, name="hal.executable.export"):
    """An entry point: its layout, and how many workgroups a workload takes."""

    ordinal = OptionalProperty(Int(INDEX))
    condition_fallback = OptionalProperty(FLAT_SYMBOL)
    source_locs = OptionalProperty(DICTIONARY)
    condition = Body("at most one")

    syntax = (
        f"{_VISIBILITY} $sym_name (`ordinal` `(` $ordinal^ `)`)? {clause('layout')}"
        f" (`condition` hal.computation($condition)^ {clause('fallback', 'condition_fallback')})?"
        " (`count` hal.computation($workgroup_count)^)?"
        " util.properties($workgroup_size, $subgroup_size, $workgroup_local_memory, $source_locs)"
        f" {END}"
    )
    parents = _HOLDERS

    def function(self) -> Function | None:
        """Its code, unless that is in an object file or is translated already."""
        module = self.parent.module if isinstance(self.parent, HoldsExports) else None
        found = lookup_in(module, SymbolRef((self.sym_name,))) if module else None
        return found if isinstance(found, Function) and not found.is_external else None

    def verify(self) -> None:
        super().verify()
        expect_computation(self, "condition", self.condition, [I1])
        if bool(self.condition.blocks) != (self.condition_fallback is not None):
            raise self.error("needs a condition and a fallback together")

    def verify_symbols(self) -> None:
        if self.condition_fallback is None:
            return
        assert self.block is not None
        fallback = self.block.symbols.get(self.condition_fallback)
        if not isinstance(fallback, Export):
            raise self.error(f"falls back to @{self.condition_fallback}, which is not an export")
        if fallback.layout is not self.layout:
            raise self.error("needs the layout of its fallback").note(fallback, "it is this export")


class HostFunction(Declaration):
    """Code that the host runs before it loads a variant."""

    function_type = Property(Attr(FunctionType, "a function type"))
    sym_name = OptionalProperty(SYMBOL_NAME)
    sym_visibility = OptionalProperty(STRING)
    arg_attrs = OptionalProperty(ArrayOf(DICTIONARY))
    res_attrs = OptionalProperty(ArrayOf(DICTIONARY))
    body = Body("any")

    def verify(self) -> None:
        if not self.body.blocks:
            raise self.error("needs a body")
        expect_types(self, "argument", self.body.entry.arguments, self.function_type.inputs)


_SIGNATURE = "signature($function_type, $arg_attrs, $res_attrs, $body)"


class Condition(HostFunction, name="hal.executable.condition"):
    """Says whether a device can use this variant."""

    syntax = f"{_SIGNATURE} {END} headless($body)"

    def verify(self) -> None:
        super().verify()
        if self.function_type is not FunctionType((DEVICE,), (I1,)):
            raise self.error(f"must take a {DEVICE} and return i1")


class _Keys(Directive, name="hal.keys"):
    """`as "a"`, or `as ("a", "b")`."""

    grammar = "(`as` (`(` ATTRIBUTE,* `)` | ATTRIBUTE))?"
    is_glued = True

    def read(self, draft: Draft, keys: list[Attribute] | Attribute | None) -> None:
        draft.set(self.fields[0], (keys,) if isinstance(keys, Attribute) else tuple(keys or ()))

    def show(self, op: ConstantBlock, out: Printer) -> str:
        text = out.listed(op.keys)
        return f" as ({text})" if len(op.keys) > 1 else text and f" as {text}"


class ConstantBlock(HostFunction, name="hal.executable.constant.block"):
    """Computes named constants that the device code is loaded with."""

    keys = Property(ArrayOf(ATTRIBUTE))

    syntax = f"{_SIGNATURE} hal.keys($keys) {END} headless($body)"
    parents = _HOLDERS

    def verify(self) -> None:
        super().verify()
        inputs, outputs = self.function_type.inputs, self.function_type.outputs
        if inputs not in ((), (DEVICE,)):
            raise self.error(f"must take a {DEVICE} or nothing")
        if any(type is not I32 for type in outputs):
            raise self.error("can return only i32")
        if len(self.keys) != len(outputs):
            keys = counted(len(self.keys), "key")
            raise self.error(f"has {keys} for {counted(len(outputs), 'result')}")


class ExecutableCreate(Op, name="hal.executable.create"):
    """Loads a variant or a binary on a device."""

    device = Operand(DEVICE)
    queue_affinity = Operand(I64)
    constants = Operands(I32)
    executable_target = Property(SYMBOL)
    result = Result(EXECUTABLE, hint="executable")

    syntax = (
        f"{typed('device')} {AFFINITY} {clause('target', 'executable_target')} {CONSTANTS} {RESULT}"
    )
    is_pure = True


class ExecutableLookup(Op, name="hal.executable.lookup"):
    """An executable, as it is loaded on a device."""

    device = Operand(DEVICE)
    executable = Property(FLAT_SYMBOL)
    result = Result(EXECUTABLE, hint="exe")

    syntax = f"{typed('device')} {clause('executable')} {RESULT}"
    is_pure = True


class NamesExport(Op):
    entry_point = Property(SYMBOL)

    is_pure = True


class LookupFunction(NamesExport, name="hal.executable.lookup.function"):
    """The number by which a dispatch names an export of a loaded executable."""

    executable = Operand(EXECUTABLE)
    result = Result(I64, hint="function_id")

    syntax = f"{typed('target', 'executable')} {clause('function', 'entry_point')} {RESULT}"


class ExportOrdinal(NamesExport, name="hal.executable.export.ordinal"):
    """An export's place in its variant."""

    result = Result(INDEX, hint="ordinal")

    syntax = f"{clause('target', 'entry_point')} {RESULT}"


class CalculateWorkgroups(NamesExport, name="hal.executable.calculate_workgroups"):
    """The grid that an export takes for a workload."""

    device = Operand(DEVICE)
    workload = Operands(INDEX)
    workgroup_x = Result(INDEX, hint="workgroup_x")
    workgroup_y = Result(INDEX, hint="workgroup_y")
    workgroup_z = Result(INDEX, hint="workgroup_z")

    syntax = (
        f"{typed('device')} {clause('target', 'entry_point')}"
        " (`workload` `(` `[` $workload^ `]` `)`)?"
        f" `:` type($workgroup_x) `,` type($workgroup_y) `,` type($workgroup_z) {END}"
    )
