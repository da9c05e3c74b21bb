from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.affinities import default_affinity
from pyrepro_opt.dialects import iree_encoding as encodings
from pyrepro_opt.dialects.hal.affinity import Affinity
from pyrepro_opt.dialects.hal.targets import DeviceFallback, DeviceSelect, DeviceTarget
from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorType
from pyrepro_opt.dialects.stream.executable import (
    BindingSubspan,
    Executable,
    ExecutableExport,
    bindings_of,
)
from pyrepro_opt.dialects.stream.families import Dims
from pyrepro_opt.dialects.stream.tensor import TensorDispatch, TensorOp
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, SymbolRef, Type
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import fresh_name, lookup
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.passes.stream.encoding.storage import needs_code_generator
from pyrepro_opt.pipeline import Pass

_RESOLVER = "iree.encoding.resolver"
Layouts = tuple[Attribute | None, ...]
"""The encoding of each binding of a dispatch."""


class SpecializeEncodings(Pass, name="iree-stream-specialize-encodings"):
    """Gives each encoding the layout that its op's device asks for, here and in the executables.

    A device whose targets name no resolver, or the identity resolver, keeps the plain layout. An
    executable that is dispatched with different layouts is copied. A target's own resolver, as
    for data tiling, is an error.
    """

    def run(self, op: Op) -> None:
        ops = [each for function in host_functions(op) for each in function.walk(TensorOp)]
        changed = [each for each in ops if _specialize(each)]
        if any(isinstance(each, TensorDispatch) for each in changed):
            _specialize_executables([each for each in ops if isinstance(each, TensorDispatch)])


def _is_open(type: Type) -> bool:
    return encodings.is_open(getattr(type, "encoding", None))


def _specialize(op: TensorOp) -> bool:
    changed = False
    for name in [field.of for field in op.operand_fields if isinstance(field, Dims)]:
        given = getattr(op, name)
        types = given if isinstance(given, tuple) else (given,)
        if any(map(_is_open, types)):
            resolved = tuple([_resolved(type, op) if _is_open(type) else type for type in types])
            setattr(op, name, resolved if isinstance(given, tuple) else resolved[0])
            changed = True
    return changed


def _resolved(type: TensorType, op: Op) -> TensorType:
    affinity = getattr(op, "affinity", None) or default_affinity(op)
    if not isinstance(affinity, Affinity):
        raise op.error(f"needs a device to choose the layout of {type}")
    resolvers = [each for name in affinity.devices for each in _resolvers(name, op, ())]
    chosen = dict.fromkeys([_layout(type, resolver, op) for resolver in resolvers or [None]])
    encoding = type.encoding
    if isinstance(encoding, encodings.Testing):
        original = encoding.original_element_type
        encoding = encoding.of(layouts=ArrayAttr(tuple(chosen)), original_element_type=original)
    else:
        encoding = encodings.Layout.of(layouts=ArrayAttr(tuple(chosen)))
    return TensorType(type.shape, type.element, encoding)


def _resolvers(device: str, op: Op, seen: tuple[str, ...]) -> Iterator[Attribute | None]:
    variable = lookup(op, SymbolRef((device,)))
    if not isinstance(variable, Global) or device in seen:
        raise op.error(f"runs on @{device}, which is not a device of this module")
    choices = [variable.initial_value]
    for choice in choices:
        if isinstance(choice, DeviceSelect):
            choices += choice.devices
        elif isinstance(choice, DeviceFallback):
            yield from _resolvers(choice.device, op, (*seen, device))
        elif isinstance(choice, DeviceTarget):
            yield from (each.configuration.get(_RESOLVER) for each in choice.executable_targets)


def _layout(type: TensorType, resolver: Attribute | None, op: Op) -> Attribute:
    if resolver is None or isinstance(resolver, encodings.IdentityResolver):
        return encodings.Identity.of()
    if isinstance(resolver, encodings.SpecializationResolver):
        plain = TensorType(type.shape, type.element)
        return encodings.Specialized.of(seed=resolver.seed, tensor=plain)
    raise needs_code_generator(op, type)


def _layouts(op: TensorDispatch) -> Layouts:
    fresh = [type for type, tie in zip(op.result_encodings, op.ties(), strict=True) if not tie]
    passed = (*op.operand_encodings, *fresh)
    return tuple([type.encoding for type in passed if isinstance(type, TensorType)])


def _specialize_executables(dispatches: list[TensorDispatch]) -> None:
    variants: dict[ExecutableExport, dict[Layouts, list[TensorDispatch]]] = defaultdict(dict)
    for op in dispatches:
        for export in op.exports():
            variants[export].setdefault(_layouts(op), []).append(op)
    for export, groups in variants.items():
        first, *others = groups
        executable = last = export.ancestor(Executable)
        assert executable is not None and last is not None and executable.parent is not None
        for index, layouts in enumerate(others):
            copy = executable.clone()
            copy.sym_name = fresh_name(executable.parent, f"{executable.sym_name}_dup{index}")
            copy.move_after(last)
            last = copy
            old, new = (SymbolRef((each.sym_name, export.sym_name)) for each in (executable, copy))
            for op in groups[layouts]:
                op.entry_points = tuple([new if name is old else name for name in op.entry_points])
            copied = copy.body.entry.symbols[export.sym_name]
            assert isinstance(copied, ExecutableExport)
            _bind(copied, layouts)
        _bind(export, first)


def _bind(export: ExecutableExport, layouts: Layouts) -> None:
    if not (function := export.defined_function()):
        return
    for argument, layout in zip(bindings_of(function), layouts, strict=False):
        for subspan in argument.users:
            type = subspan.result.type if isinstance(subspan, BindingSubspan) else None
            if isinstance(type, DispatchTensorType) and _is_open(seen := type.tensor):
                bound = TensorType(seen.shape, seen.element, layout)
                subspan.results[0].set_type(type.of(access=type.access, bound=bound))
