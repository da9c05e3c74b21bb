"""Rewrites the ops on tensors to ops on the memrefs that the placement gives them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import singledispatchmethod
from itertools import product
from typing import Any

from pyrepro_opt.dialects import bufferization
from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.hivm.dma import Atomic, Copy
from pyrepro_opt.dialects.hivm.scalar import Bitcast
from pyrepro_opt.dialects.hivm.vector import VBrc
from pyrepro_opt.dialects.memref import accesses, views
from pyrepro_opt.dialects.memref.memory import Alloc
from pyrepro_opt.dialects.tensor import parts, whole
from pyrepro_opt.dialects.tensor.shapes import Regroups, ranked
from pyrepro_opt.dialects.tensor.slicing import Sliced, dropped_axes
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.constraints import TENSOR, Where
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.effects import view_of
from pyrepro_opt.ir.graph import NO_ATTRIBUTES, Block, Value
from pyrepro_opt.ir.interfaces import Call, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import MemRefType, StridedLayout, TensorType
from pyrepro_opt.passes.hivm.bufferization.placement import Placement
from pyrepro_opt.passes.hivm.bufferization.spaces import Needs, allocate_like, needs_of
from pyrepro_opt.passes.hivm.bufferization.tensors import (
    destinations_of,
    is_view,
    tensors,
)
from pyrepro_opt.passes.hivm.memory.handovers import drop_unused_handovers
from pyrepro_opt.pipeline import count


def give_buffers(function: Function) -> Needs:
    """Leaves no tensor in it. Gives the address spaces that its ops need."""
    needs = {op: needs_of(op) for op in function.walk()}
    blocks = [block for op in needs for region in op.regions for block in region.blocks]
    values = [v for op in needs for v in op.results] + [v for b in blocks for v in b.arguments]
    if tensors(values):
        for value in tensors(values):
            _expect_followed(value)
        if any(len(region.blocks) > 1 for op in needs for region in op.regions):
            raise function.error("has tensors, so it needs structured control flow, as in scf")
        _Rewriter(function, needs).rewrite()
    return {op: each for op, each in needs.items() if each and op.block}


def _expect_followed(tensor: Value) -> None:
    op = tensor.op or tensor.block.parent
    assert op is not None
    if not TENSOR.accepts(tensor.type):
        raise op.error(f"has {tensor.type}, which needs a rank to get a buffer")
    if isinstance(op, Structured):
        if not any(tensor in edge.targets for edge in op.edges()):
            raise _refusal(op)
    elif tensor.op is None and not isinstance(op, Function):
        raise _refusal(op)


def _refusal(op: Op) -> IRError:
    return op.error(
        "has tensors that cannot be given buffers: it is no view, loop or branch, and does not"
        " write them as outputs"
    )


class _Rewriter:
    def __init__(self, function: Function, needs: Needs) -> None:
        self._function, self._needs = function, needs
        self._placement = Placement(function)
        # An op's declaration speaks of tensors, so it is asked before any operand is retyped.
        self._destinations = {op: destinations_of(op) for op in needs}
        self._buffers: dict[Value, Value] = {}
        self._replaced: list[Op] = []

    def rewrite(self) -> None:
        function, entry = self._function, self._function.regions[0].entry
        for argument in tensors(entry.arguments):
            self._retype(argument)
        self._block(entry)
        for op in reversed(self._replaced):
            op.erase()
        for op in reversed(function.walk(Structured)):
            drop_unused_handovers(op)
        for op in reversed(function.walk()):
            is_name = isinstance(op, Alloc) or any(map(view_of, op.results))
            if is_name and not any(result.users for result in op.results):
                op.erase()

    def _retype(self, value: Value) -> None:
        value.set_type(_plain(value))
        self._buffers[value] = value

    def _block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, Structured):
                self._structured(op)
            elif tensors(op.results) or any(each in self._buffers for each in op.operands):
                for inner in [each for region in op.regions for each in region.blocks]:
                    self._block(inner)
                builder = Builder.before(op)
                self._rewrite(op, builder, self._operands(op, builder))
            else:
                for inner in [each for region in op.regions for each in region.blocks]:
                    self._block(inner)

    def _operands(self, op: Op, builder: Builder) -> list[Value]:
        operands = []
        for index, operand in enumerate(op.operands):
            buffer = self._buffers.get(operand, operand)
            if (is_copied := self._placement.fresh.get((op, index))) is not None:
                buffer = _copy_of(builder, buffer) if is_copied else allocate_like(builder, buffer)
            elif isinstance(holder := self._placement.over.get((op, index)), parts.InsertSlice):
                buffer = _subview(builder, self._buffers[holder.dest], holder, operand)
            elif holder:
                buffer = self._buffers[holder]
                count("results over dying operands")
            operands.append(buffer)
        return operands

    def _structured(self, op: Structured) -> None:
        operands, stays = self._operands(op, Builder.before(op)), self._placement.stays
        op.set_operands(operands)
        targets = dict.fromkeys([each for edge in op.edges() for each in tensors(edge.targets)])
        for target in targets:
            if (there := stays.get(target)) is None:
                self._retype(target)
            else:
                buffer = self._buffers[there] if isinstance(there, Value) else operands[there[1]]
                self._buffers[target] = buffer
                target.set_type(buffer.type)
        for block in [each for region in op.regions for each in region.blocks]:
            self._block(block)
        for edge in op.edges():
            pairs = zip(edge.sources, edge.targets, strict=True)
            for at, (source, target) in enumerate(pairs, edge.span.start or 0):
                if target in stays:
                    edge.op.set_operand(at, self._buffers[target])
                elif target in targets:
                    edge.op.set_operand(at, _cast(Builder.before(edge.op), source, target.type))

    def _done(self, op: Op, *buffers: Value) -> None:
        self._buffers.update(zip(op.results, buffers, strict=True))
        self._replaced.append(op)

    @singledispatchmethod
    def _rewrite(self, op: Op, builder: Builder, operands: list[Value]) -> None:
        """The same op on memrefs. Its results are its outputs, or views like it."""
        outputs = [operands[each.place] for each in self._destinations[op] if each.result]
        if isinstance(op, Call) or (isinstance(op, Atomic) and op.results):
            raise _refusal(op)
        _expect_memrefs_accepted(op, operands)
        if is_view(op):
            type = views.memref_type(operands[0])
            like = MemRefType(type.shape, ranked(op.results[0]).element, type.layout, type.space)
            self._done(op, *_rebuilt(builder, op, operands, [like]).results)
        elif outputs and len(outputs) == len(op.results):
            self._needs[_rebuilt(builder, op, operands, [])] = self._needs[op]
            self._done(op, *outputs)
        elif tensors(op.results):
            raise _refusal(op)
        else:
            op.set_operands(operands)

    @_rewrite.register
    def _empty(self, op: whole.Empty, builder: Builder, operands: list[Value]) -> None:
        self._done(op, _allocate(builder, op.result, operands))

    @_rewrite.register
    def _alloc(
        self, op: bufferization.AllocTensor, builder: Builder, operands: list[Value]
    ) -> None:
        if op.copy:
            self._done(op, _copy_of(builder, self._buffers[op.copy], op.memory_space))
        else:
            self._done(op, _allocate(builder, op.result, [*op.dynamic_sizes], op.memory_space))

    @_rewrite.register
    def _splat(self, op: whole.Splat, builder: Builder, operands: list[Value]) -> None:
        self._fill(op, builder, op.input, operands[1:])

    @_rewrite.register
    def _constant(self, op: Constant, builder: Builder, operands: list[Value]) -> None:
        value, type = op.constant(), ranked(op.results[0])
        if not (isinstance(value, DenseAttr) and value.is_splat):
            raise op.error("has elements that differ: pass them to the kernel as an argument")
        one = DenseAttr(TensorType((), type.element), value.data)
        self._fill(op, builder, builder.constant(one.scalars()[0]), [])

    def _fill(self, op: Op, builder: Builder, scalar: Value, sizes: list[Value]) -> None:
        buffer = _allocate(builder, op.results[0], sizes)
        builder.create(VBrc, src=scalar, dst=buffer)
        self._done(op, buffer)

    @_rewrite.register
    def _elements(self, op: whole.FromElements, builder: Builder, operands: list[Value]) -> None:
        buffer = _allocate(builder, op.result, [])
        places = product(*map(range, ranked(op.result).shape))
        for element, place in zip(operands, places, strict=True):
            indices = [builder.index(each) for each in place]
            builder.create(accesses.Store, value=element, memref=buffer, indices=indices)
        self._done(op, buffer)

    @_rewrite.register
    def _extract(self, op: parts.Extract, builder: Builder, operands: list[Value]) -> None:
        op.replace_with(
            builder.create(accesses.Load, memref=operands[0], indices=op.indices).results
        )

    @_rewrite.register
    def _insert(self, op: parts.Insert, builder: Builder, operands: list[Value]) -> None:
        builder.create(accesses.Store, value=op.scalar, memref=operands[1], indices=op.indices)
        self._done(op, operands[1])

    @_rewrite.register
    def _dim(self, op: whole.Dim, builder: Builder, operands: list[Value]) -> None:
        op.replace_with([builder.compute(views.Dim, source=operands[0], index=op.index)])

    @_rewrite.register
    def _slice(self, op: parts.ExtractSlice, builder: Builder, operands: list[Value]) -> None:
        self._done(op, _subview(builder, operands[0], op, op.result, op.attributes))

    @_rewrite.register
    def _insert_slice(self, op: parts.InsertSlice, builder: Builder, operands: list[Value]) -> None:
        if op not in self._placement.idle:
            _copy(builder, operands[0], _subview(builder, operands[1], op, op.source))
        self._done(op, operands[1])

    @_rewrite.register
    def _tensor_cast(self, op: whole.Cast, builder: Builder, operands: list[Value]) -> None:
        type = views.memref_type(operands[0])
        like = MemRefType(ranked(op.dest).shape, type.element, type.layout, type.space)
        self._done(op, _cast(builder, operands[0], like))

    @_rewrite.register
    def _bitcast(self, op: whole.Bitcast, builder: Builder, operands: list[Value]) -> None:
        type = views.memref_type(operands[0])
        like = MemRefType(type.shape, ranked(op.dest).element, type.layout, type.space)
        self._done(op, builder.create(Bitcast, source=operands[0], converted=like).converted)

    @_rewrite.register
    def _regroup(self, op: Regroups, builder: Builder, operands: list[Value]) -> None:
        source, shape = operands[0], ranked(op.result).shape
        if not (op.expands or views.can_merge(source, op.reassociation)):
            self._placement.expect_unshared(op)
            source = _copy_of(builder, source)
        type = views.memref_type(source)
        fields: dict[str, Any] = {"src": source, "reassociation": op.reassociation}
        fields["result"] = MemRefType(shape, type.element, None, type.space)
        if isinstance(op, whole.ExpandShape):
            fields |= {
                "output_shape": op.output_shape,
                "static_output_shape": op.static_output_shape,
            }
        view = builder.create(views.ExpandShape if op.expands else views.CollapseShape, **fields)
        view.result.set_type(MemRefType(shape, type.element, view.result_layout(), type.space))
        self._done(op, view.result)

    @_rewrite.register
    def _to_tensor(
        self, op: bufferization.ToTensor, builder: Builder, operands: list[Value]
    ) -> None:
        self._done(op, operands[0])

    @_rewrite.register
    def _to_memref(
        self, op: bufferization.BufferOf, builder: Builder, operands: list[Value]
    ) -> None:
        """Nothing says who else will write either, so it is a copy, unless the two cancel out."""
        maker, space = op.tensor.op, views.memref_type(op.memref).space
        is_memref = isinstance(maker, bufferization.ToTensor)
        buffer = maker.operands[0] if maker and is_memref else _copy_of(builder, operands[0], space)
        op.replace_with([_cast(builder, buffer, op.memref.type)])

    @_rewrite.register
    def _materialize(
        self, op: bufferization.MaterializeInDestination, builder: Builder, operands: list[Value]
    ) -> None:
        _copy(builder, *operands)
        self._done(op, *operands[1 : 1 + len(op.results)])

    @_rewrite.register
    def _free(
        self, op: bufferization.DeallocTensor, builder: Builder, operands: list[Value]
    ) -> None:
        self._done(op)


def _expect_memrefs_accepted(op: Op, operands: list[Value]) -> None:
    for field in op.operand_fields:
        rule = field.constraint
        if isinstance(rule, Where) and not all(
            rule.accepts(e.type) for e in operands[field.span(op)]
        ):
            raise op.error(f"takes only a tensor as '{field.name}', so that cannot get a buffer")


def _rebuilt(builder: Builder, op: Op, operands: list[Value], types: list[Type]) -> Op:
    regions = [region.take() for region in op.regions]
    made = type(op)(
        operands, types, op.properties, op.attributes, regions, (), op.location, op.bounds
    )
    return builder.insert(made)


def _plain(tensor: Value, space: Attribute | None = None) -> MemRefType:
    return MemRefType(ranked(tensor).shape, ranked(tensor).element, None, space)


def _allocate(
    builder: Builder, like: Value, sizes: list[Value], space: Attribute | None = None
) -> Value:
    return builder.create(Alloc, dynamic_sizes=sizes, memref=_plain(like, space)).memref


def _copy(builder: Builder, source: Value, target: Value) -> None:
    """It becomes a load or a store once the spaces are known."""
    if source is not target:
        builder.create(Copy, src=source, dst=target)
        count("copies")


def _copy_of(builder: Builder, source: Value, space: Attribute | None = None) -> Value:
    _copy(builder, source, fresh := allocate_like(builder, source, space))
    return fresh


def _cast(builder: Builder, buffer: Value, like: Type) -> Value:
    """To that shape and layout. The space follows later."""
    assert isinstance(like, MemRefType)
    type = MemRefType(like.shape, like.element, like.layout, views.memref_type(buffer).space)
    return builder.compute(views.Cast, source=buffer, dest=type)


def _subview(
    builder: Builder,
    source: Value,
    op: Sliced,
    part: Value,
    attributes: Mapping[str, Attribute] = NO_ATTRIBUTES,
) -> Value:
    type, shape = views.memref_type(source), ranked(part).shape
    if type.strided is None:
        raise op.error(f"cannot take a slice of {type}, which has no strides")
    fields = Sliced.box_fields(op.box)
    view = views.Subview.build(op.location, attributes, source=source, result=type, **fields)
    full, dropped = view.full_layout(type.strided), dropped_axes(op.static_sizes, shape) or []
    strides = tuple([each for axis, each in enumerate(full.strides) if axis not in dropped])
    layout = StridedLayout(strides, full.offset)
    builder.insert(view).result.set_type(MemRefType(shape, type.element, layout, type.space))
    return view.result
