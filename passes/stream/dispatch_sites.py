"""The code that dispatches run, with all of those dispatches, so that both can change together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.executable import (
    Dispatch,
    ExecutableExport,
    bindings_of,
    uniforms_of,
)
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr
from pyrepro_opt.ir.graph import Argument
from pyrepro_opt.ir.interfaces import Function, is_public, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import FunctionType


class Kernel(NamedTuple):
    export: ExecutableExport
    function: Function
    dispatches: list[CmdDispatch]

    @property
    def bindings(self) -> list[Argument]:
        return bindings_of(self.function)

    @property
    def uniforms(self) -> list[Argument]:
        return uniforms_of(self.function)

    def set_arguments(self, arguments: Sequence[Argument]) -> None:
        """Keeps these, in this order, each with the attributes that it had."""
        function = self.function
        if isinstance(stated := function.properties.get("arg_attrs"), ArrayAttr):
            old = dict(enumerate(stated.items))
            items = tuple([old.get(each.index, DictionaryAttr(())) for each in arguments])
            function.set_property("arg_attrs", ArrayAttr(items))
        function.regions[0].entry.set_arguments(arguments)
        type = FunctionType(types_of(arguments), function.signature.outputs)
        function.set_property("function_type", type)


def stated_about(argument: Argument) -> dict[str, Attribute]:
    """The attributes of a function's argument."""
    function = argument.block.parent
    listed = function.properties.get("arg_attrs") if function else None
    stated = listed.items[argument.index] if isinstance(listed, ArrayAttr) else None
    return dict(stated.entries) if isinstance(stated, DictionaryAttr) else {}


def kernels(root: Op) -> list[Kernel]:
    """Those whose every user is known: a command that has no other entry point."""
    sites: dict[ExecutableExport, list[Dispatch]] = defaultdict(list)
    for function in host_functions(root):
        for dispatch in function.walk(Dispatch):
            for export in dispatch.exports():
                sites[export].append(dispatch)
    found = []
    for export, users in sites.items():
        commands = [op for op in users if isinstance(op, CmdDispatch) and len(op.entry_points) == 1]
        code, executable = export.defined_function(), export.parent
        if code and executable and len(commands) == len(users):
            exported = [each.function() for each in executable.walk(ExecutableExport)]
            if not (is_public(executable) or exported.count(code) > 1):
                found.append(Kernel(export, code, commands))
    return found


def equal_columns(rows: Sequence[Sequence[object]]) -> list[list[int]]:
    """The places, grouped by holding the same in every row, in the order of their first."""
    groups: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for place, column in enumerate(zip(*rows, strict=True)):
        groups[column].append(place)
    return list(groups.values())
