"""Gives memrefs address spaces, and moves data to where its ops need it.

All names of one memory get one space. The arguments of a kernel are global memory, and any other
buffer goes where the pipes that touch it can reach it.
"""

from __future__ import annotations

from collections.abc import Mapping

from pyrepro_opt.analysis.kernel.turns import is_variable
from pyrepro_opt.analysis.memory.aliases import Aliases, AliasSet
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm import dma
from pyrepro_opt.dialects.hivm.attributes import ADDRESS_SPACE
from pyrepro_opt.dialects.hivm.machine import CUBE, GLOBAL, core_of, lacks_space, space_of
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.memref.memory import Alloc, Allocates
from pyrepro_opt.dialects.memref.views import Dim, memref_type
from pyrepro_opt.dialects.memref_ext import AllocWorkspace
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Return, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import DYNAMIC, FunctionType, MemRefType, UnrankedType
from pyrepro_opt.passes.hivm.bufferization.tensors import is_tensor
from pyrepro_opt.pipeline import count

Needs = dict[Op, dict[int, str]]
"""For each op, the space that it needs for the operand at each place."""


def needs_of(op: Op) -> dict[int, str]:
    """For the operands that have no space yet."""
    if isinstance(op, Return):
        return {at: GLOBAL for at, each in enumerate(op.operands) if is_tensor(each)}
    if not isinstance(op, Work):
        return {}
    return {
        at: space
        for at, each in enumerate(op.operands)
        if (is_tensor(each) or lacks_space(each.type))
        and (space := op.space_for(each, is_written=at in op.written_places))
    }


def allocate_like(builder: Builder, like: Value, space: Attribute | None = None) -> Value:
    type = memref_type(like)
    axes = [axis for axis, size in enumerate(type.shape) if size == DYNAMIC]
    sizes = [builder.compute(Dim, source=like, index=builder.index(axis)) for axis in axes]
    plain = MemRefType(type.shape, type.element, None, space)
    return builder.create(Alloc, dynamic_sizes=sizes, memref=plain).memref


def give_spaces(root: Op, kernels: Mapping[Function, Needs]) -> None:
    aliases = Aliases(root)
    needs = {op: each for kernel in kernels.values() for op, each in kernel.items()}
    wishes: dict[AliasSet, dict[str, Op]] = {}
    for op, places in needs.items():
        for at, space in places.items() if isinstance(op, Work) else ():
            wishes.setdefault(aliases.set_of(op.operands[at]), {}).setdefault(space, op)
    for kernel in kernels:
        made = [op.results[0] for op in kernel.walk() if isinstance(op, Allocates | AllocWorkspace)]
        touched = [op.operands[at] for op, places in kernels[kernel].items() for at in places]
        for value in (*kernel.regions[0].entry.arguments, *made, *touched):
            names = [each for each in aliases.set_of(value).names if isinstance(each, Value)]
            if unplaced := [
                each for each in names if lacks_space(each.type) and not is_variable(each)
            ]:
                space = _given(names, aliases) or _chosen(
                    wishes.get(aliases.set_of(value), {}), kernel
                )
                for name in unplaced:
                    _set_space(name, space)
    for op, places in needs.items():
        _stage(op, places)
    for kernel in kernels:
        for copy in kernel.walk(dma.Copy):
            if not copy.pad_mode:
                _route(copy)
    _update_signatures(aliases, kernels)


def _given(names: list[Value], aliases: Aliases) -> str | None:
    """The space that the IR settles, whatever the ops need."""
    spaces = {space: name for name in names if (space := space_of(name.type))}
    for name in [each for each in names if lacks_space(each.type)]:
        function = None if name.op else name.block.parent
        is_launched = isinstance(function, Function) and (
            is_entry(function) or function not in aliases.calls
        )
        if is_launched or isinstance(name.op, AllocWorkspace):
            spaces[GLOBAL] = name
    if len(spaces) > 1:
        (one, first), (other, second), *_ = spaces.items()
        op = first.op or first.block.parent
        assert op is not None
        raise op.error(f"has a memref in {one} that may be the same as one in {other}").note(
            second.location, "this is the other"
        )
    return next(iter(spaces), None)


def _chosen(wishes: dict[str, Op], kernel: Function) -> str:
    if len(wishes) > 1:
        (one, first), (other, second), *_ = wishes.items()
        raise second.error(
            f"needs in {other} what another op needs in {one}: move it with a transfer"
        ).note(first, f"this needs it in {one}")
    return next(iter(wishes), "cbuf" if core_of(kernel) == CUBE else "ub")


def _set_space(value: Value, space: str) -> None:
    type, attribute = value.type, ADDRESS_SPACE.encode(space)
    if isinstance(type, MemRefType):
        value.set_type(MemRefType(type.shape, type.element, type.layout, attribute))
    elif isinstance(type, UnrankedType):
        value.set_type(UnrankedType(type.keyword, type.element, attribute))


def _stage(op: Op, places: dict[int, str]) -> None:
    """An operand that lies elsewhere goes through a buffer in the space that the op needs."""
    written = op.written_places if isinstance(op, Work) else {}
    staged: dict[tuple[Value, str], Value] = {}
    for at, space in places.items():
        operand = op.operands[at]
        is_strided_result = isinstance(op, Return) and memref_type(operand).layout
        if space_of(operand.type) == space and not is_strided_result:
            continue
        if at in written or (buffer := staged.get((operand, space))) is None:
            buffer = allocate_like(Builder.before(op), operand, ADDRESS_SPACE.encode(space))
            staged[operand, space] = buffer
            if not (at in written and isinstance(op, Work) and op.fills_outputs):
                Builder.before(op).create(dma.Copy, src=operand, dst=buffer)
            if at in written:
                Builder.after(op).create(dma.Copy, src=buffer, dst=operand)
            count("operands moved to another memory")
        op.set_operand(at, buffer)


def _route(copy: dma.Copy) -> None:
    """Replaces it by the transfers that join its two memories."""
    builder, source, (start, end) = Builder.before(copy), copy.src, copy.route
    if f"{start}>{end}" in ("ub>ub", "ub>cbuf"):
        return
    if start == end == GLOBAL:
        source = allocate_like(builder, source, ADDRESS_SPACE.encode("ub"))
        builder.create(dma.Load, src=copy.src, dst=source)
    elif f"{start}>{end}" not in ("gm>ub", "gm>cbuf", "ub>gm"):
        raise IRError(
            copy.location, f"this needs a copy from {start} to {end}, which no pipe makes"
        )
    builder.create(dma.Store if end == GLOBAL else dma.Load, src=source, dst=copy.dst)
    copy.erase()


def _update_signatures(aliases: Aliases, kernels: Mapping[Function, Needs]) -> None:
    for function in aliases.functions:
        old, calls = function.signature, aliases.calls.get(function, [])
        if not function.is_external:
            results = next((types_of(end.operands) for end in function.returns()), old.outputs)
            new = FunctionType(types_of(function.regions[0].entry.arguments), results)
        else:
            new = next(
                (FunctionType(types_of(c.call_arguments), types_of(c.results)) for c in calls), old
            )
        if new is not old:
            function.set_property("function_type", new)
        for call in calls:
            if (types_of(call.call_arguments), types_of(call.results)) != (new.inputs, new.outputs):
                raise call.error(f"does not fit its callee once that has buffers: {new}")
