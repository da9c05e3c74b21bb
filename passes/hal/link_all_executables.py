from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import count as numbers

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.executables import Executable, Export, Variant
from pyrepro_opt.ir.attributes import StringAttr, SymbolRef
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import fresh_name, references
from pyrepro_opt.passes.hal.base import (
    ProgramPass,
    host_ops,
    members,
    rename_references,
    symbol_of,
)
from pyrepro_opt.pipeline import count


class LinkAllExecutables(ProgramPass, name="iree-hal-link-all-executables"):
    """Merges the private executables that have the same targets, so that a device loads just one.

    Exports get new ordinals, and a symbol whose name is taken gets a suffix. An executable with
    object files, conditions or constant blocks stays apart, as does one that is dispatched by
    ordinal or already loaded.
    """

    fixed_options = (("target-registry", "global"),)

    def run_on(self, module: Module) -> None:
        users = [op for op in host_ops(module, Op) if op.properties]
        paths = [name.path for op in users for name in references(op)]
        by_name = {path[0] for path in paths if len(path) == 3}
        loaded = {path[0] for path in paths if len(path) == 2}
        groups: dict[Hashable, list[Executable]] = defaultdict(list)
        for each in members(module, Executable):
            if each.sym_name in by_name and each.sym_name not in loaded and _is_linkable(each):
                groups[_kind(each)].append(each)
        names: dict[SymbolRef, SymbolRef] = {}
        for group in groups.values():
            if len(group) > 1:
                _link(group, fresh_name(module, f"{module.symbol_name or 'module'}_linked"), names)
                count("linked executables", len(group))
        for op in users if names else ():
            rename_references(op, names)


def _is_linkable(executable: Executable) -> bool:
    def is_plain(op: Op) -> bool:
        if not isinstance(op, Variant) or op.module is None or op.objects or op.sources:
            return False
        parts = [each for each in op.body.entry.ops[:-1] if each is not op.module]
        return all(isinstance(each, Export) and not each.condition_fallback for each in parts)

    return not executable.is_public and all(map(is_plain, executable.body.entry.ops[:-1]))


def _kind(executable: Executable) -> Hashable:
    """What executables must share to be linked."""
    variants = members(executable, Variant)
    holders = [executable, *variants, *map(_module, variants)]
    settings = [tuple(each.attributes.items()) for each in holders]
    return executable.lazy, *[(each.sym_name, each.target) for each in variants], *settings


def _module(variant: Variant) -> Module:
    return members(variant, Module)[0]


def _link(group: list[Executable], name: str, names: dict[SymbolRef, SymbolRef]) -> None:
    """Moves all into the first, and notes the new name of each symbol."""
    linked, *others = group
    for place, into in enumerate(members(linked, Variant)):
        code = _module(into)
        taken = {*into.body.entry.symbols, *code.body.entry.symbols}
        suffixes = numbers()
        for executable in group:
            names[symbol_of(executable)] = SymbolRef((name,))
            variant = members(executable, Variant)[place]
            old = {export: symbol_of(executable, variant, export) for export in variant.exports()}
            if variant is not into:
                _merge(variant, code, taken, suffixes)
            for export, was in old.items():
                names[was] = SymbolRef((name, into.sym_name, export.sym_name))
        for ordinal, export in enumerate(into.exports()):
            export.ordinal = ordinal
    linked.sym_name = name
    for executable in others:
        executable.erase()


def _merge(variant: Variant, into: Module, taken: set[str], suffixes: Iterator[int]) -> None:
    """Moves the variant's code to the module `into`, and its exports before that."""
    exports, code = variant.exports(), _module(variant).body.entry.ops
    own = dict.fromkeys(filter(None, [op.symbol_name for op in (*exports, *code)]))
    # What is only declared keeps its name, which is how the runtime finds it.
    declared = {op.symbol_name for op in code if getattr(op, "is_external", False)}
    renamed = {}
    for old in own:
        new = old
        while old not in declared and (new in taken or (new != old and new in own)):
            new = f"{old}_{next(suffixes)}"
        taken.add(new)
        if new != old:
            renamed[old] = new
    names = {SymbolRef((old,)): SymbolRef((new,)) for old, new in renamed.items()}
    for op in (*exports, *code):
        if op.symbol_name in renamed:
            op.set_property("sym_name", StringAttr(renamed[op.symbol_name]))
        for inner in op.walk() if renamed else ():
            rename_references(inner, names)
    for export in exports:
        export.move_before(into)
    for op in code:
        if op.symbol_name not in into.body.entry.symbols:
            into.body.entry.append(op)
