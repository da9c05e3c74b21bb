"""What HAL's passes share."""

from __future__ import annotations

from typing import TypeVar

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, SymbolRef
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass

T = TypeVar("T")


class ProgramPass(Pass, on=Module):
    """It takes each nested module as a program of its own."""

    def run(self, module: Module) -> None:
        for nested in members(module, Module):
            self.run(nested)
        self.run_on(module)

    def run_on(self, module: Module) -> None:
        raise NotImplementedError


def members(table: Op, kind: type[T]) -> list[T]:
    return [op for op in table.regions[0].entry.ops if isinstance(op, kind)]


def host_ops(module: Module, kind: type[T]) -> list[T]:
    return [op for function in members(module, Function) for op in function.walk(kind)]


def symbol_of(*nested: Op) -> SymbolRef:
    """The name of the last of these symbols, each of which is inside the one before."""
    return SymbolRef(tuple([op.symbol_name or "" for op in nested]))


def rename_references(op: Op, names: dict[SymbolRef, SymbolRef]) -> None:
    def renamed(attribute: Attribute) -> Attribute:
        if isinstance(attribute, ArrayAttr):
            return ArrayAttr(tuple(map(renamed, attribute.items)))
        return names.get(attribute, attribute) if isinstance(attribute, SymbolRef) else attribute

    for key, old in op.properties.items():
        if (new := renamed(old)) is not old:
            op.set_property(key, new)
