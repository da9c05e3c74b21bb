"""Replaces each composite op by the ops that the vendor would make of it, so that they get sync.

The vendor's `-hivm-decompose-op` adds no sync between the parts. Once they stand in the text it
finds nothing left to do, and the sync that they get here is the sync that runs.
"""

from __future__ import annotations

from functools import cached_property, singledispatch
from math import prod
from typing import Any

from pyrepro_opt.analysis.kernel.extents import may_meet
from pyrepro_opt.analysis.kernel.footprints import Footprints, roots_of
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.arith.casts import Cast, FloatToInteger
from pyrepro_opt.dialects.hivm import conversions, dma, elementwise, sync, vector
from pyrepro_opt.dialects.hivm.attributes import ADDRESS_SPACE
from pyrepro_opt.dialects.hivm.composites import (
    LOGARITHM,
    LOST_TRANSPOSE,
    is_composite,
    loses_transpose,
)
from pyrepro_opt.dialects.hivm.work import integer_width, memrefs, shape_of
from pyrepro_opt.dialects.memref.accesses import Load, Store
from pyrepro_opt.dialects.memref.memory import Alloc
from pyrepro_opt.dialects.memref.views import Dim
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.tensor.shapes import GivesShape
from pyrepro_opt.ir.attributes import UNIT, Type
from pyrepro_opt.ir.constants import FloatAttr, IntegerAttr
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import (
    BF16,
    DYNAMIC,
    F16,
    F32,
    I1,
    I8,
    I64,
    FloatType,
    IntegerType,
    MemRefType,
    bit_width,
    element_of,
)
from pyrepro_opt.passes.hivm.memory.buffers import SIZE_MARK
from pyrepro_opt.pipeline import count

_INITIALIZED = "already_initialize_init"


def decompose(function: Op) -> bool:
    """Whether it made any new ops. Raises IRError for a composite whose parts it does not know."""
    has_changed = False
    for op in filter(loses_transpose, function.walk()):
        raise op.error(LOST_TRANSPOSE)
    while composites := list(filter(is_composite, function.walk())):
        for op in composites:
            _decompose(op, _Parts(op))
            op.erase()
            count("ops decomposed")
        has_changed = True
    for op in function.walk():
        if isinstance(op, elementwise.VCmp) and (select := op.wide_select):
            has_changed = True
            op.dst = [mask := _Parts(op).buffer(op.dst[0], I8)]
            select.src = [mask, *select.src[1:]]
        elif (
            isinstance(op, vector.VReduce)
            and op.is_scalar_loop
            and _INITIALIZED not in op.attributes
        ):
            # The loop starts its output itself. Unmarked, it gets a `vbrc` that nothing orders.
            op.set_attribute(_INITIALIZED, UNIT)
    return has_changed


class _Parts:
    """Adds ops before the composite, and buffers for what passes between them."""

    def __init__(self, op: Op) -> None:
        self._op = op
        self.builder = Builder.before(op)

    @cached_property
    def _footprints(self) -> Footprints:
        return Footprints(Integers())

    def may_overlap(self, a: Value, b: Value) -> bool:
        return any(may_meet(x, y) for x in self._footprints.of(a) for y in self._footprints.of(b))

    def refusal(self) -> Exception:
        return self._op.error(
            "becomes several ops that need sync between them: run the vendor's"
            " -hivm-decompose-op and -hivm-lower-to-loops first"
        )

    def number(self, value: int, type: Type) -> Value:
        if isinstance(type, IntegerType):
            return self.builder.constant(IntegerAttr(value, type))
        assert isinstance(type, FloatType)
        return self.builder.constant(FloatAttr.of(value, type))

    def sizes(self, buffer: Value) -> list[Index]:
        if isinstance(buffer.op, GivesShape) and len(buffer.op.extents) == len(shape_of(buffer)):
            return list(buffer.op.extents)
        builder = self.builder
        return [
            builder.create(Dim, source=buffer, index=builder.index(axis)).results[0]
            if size == DYNAMIC
            else size
            for axis, size in enumerate(shape_of(buffer))
        ]

    def allocate(self, sizes: list[Index], element: Type) -> Value:
        shape = tuple([DYNAMIC if isinstance(size, Value) else size for size in sizes])
        type = MemRefType(shape, element, None, ADDRESS_SPACE.encode("ub"))
        dynamic = [size for size in sizes if isinstance(size, Value)]
        return self.builder.create(Alloc, dynamic_sizes=dynamic, memref=type).memref

    def buffer(
        self, like: Value, element: Type | None = None, sizes: list[Index] | None = None
    ) -> Value:
        """A fresh one, with the elements and the sizes of another unless it is given its own."""
        element = element or element_of(like.type)
        made = self.allocate(self.sizes(like) if sizes is None else sizes, element)
        if DYNAMIC in shape_of(made) and (most := _most_elements(like)) is not None:
            size = IntegerAttr(-(-most * (bit_width(element) or 0) // 8), I64)
            self.builder.insert(Mark.build(self._op.location, {SIZE_MARK: size}, src=made))
        return made

    def compute(self, kind: type[Op], inputs: list[Value], out: Value, **settings: Any) -> Value:
        self.builder.create(kind, src=inputs, dst=[out], **settings)
        return out

    def fill(self, out: Value, number: int) -> Value:
        self.builder.create(vector.VBrc, src=self.number(number, element_of(out.type)), dst=out)
        return out

    def cast(self, value: Value, element: Type, **settings: Any) -> Value:
        return self.compute(elementwise.VCast, [value], self.buffer(value, element), **settings)

    def lock(self) -> Value:
        variable = self.builder.create(
            sync.CreateSyncBlockLock, memref=MemRefType((1,), I64)
        ).memref
        self.builder.create(sync.SyncBlockLock, lock_var=variable)
        return variable

    def load(self, source: Value, like: Value) -> Value:
        self.builder.create(dma.Load, src=source, dst=(made := self.buffer(like)))
        return made


def _most_elements(buffer: Value) -> int | None:
    """How many of its elements fit in the allocation that it lies in, if that has a known size."""
    types = [root.type for root in roots_of(buffer)]
    bits = [
        prod(type.shape) * (bit_width(type.element) or 0)
        for type in types
        if isinstance(type, MemRefType) and not type.dynamic_rank
    ]
    width = bit_width(element_of(buffer.type))
    return max(bits) // width if width and len(bits) == len(types) else None


@singledispatch
def _decompose(op: Op, parts: _Parts) -> None:
    if op.name != LOGARITHM or op.results[0].type not in (F16, F32):
        raise parts.refusal()
    source = _stored(op.operands[0], parts)
    _load_result(op, parts.compute(elementwise.VLn, [source], parts.buffer(source)), parts)


@_decompose.register
def _scalar_cast(op: Cast, parts: _Parts) -> None:
    types = [op.operands[0].type, op.results[0].type]
    if integer_width(op.operands[0]):
        types.insert(1, F32)
    mode = "trunc" if isinstance(op, FloatToInteger) else "rint"
    value = _stored(op.operands[0], parts)
    for type in types[1:]:
        if not conversions.can_convert(str(element_of(value.type)), str(type), mode):
            raise parts.refusal()
        value = parts.cast(value, type, round_mode=mode)
    _load_result(op, value, parts)


def _stored(scalar: Value, parts: _Parts) -> Value:
    buffer = parts.allocate([1], scalar.type)
    parts.builder.create(Store, value=scalar, memref=buffer, indices=[parts.builder.index(0)])
    return buffer


def _load_result(op: Op, buffer: Value, parts: _Parts) -> None:
    load = parts.builder.create(Load, memref=buffer, indices=[parts.builder.index(0)])
    op.results[0].replace_with(load.result)


@_decompose.register
def _cast(op: elementwise.VCast, parts: _Parts) -> None:
    assert op.detour is not None
    middle, out = parts.cast(op.src[0], op.detour, round_mode=op.round_mode), op.dst[0]
    layout = {"transpose": op.transpose, "broadcast": op.broadcast}
    if element_of(out.type) is I1:
        zeros = parts.fill(parts.buffer(op.src[0], op.detour), 0)
        parts.compute(elementwise.VCmp, [middle, zeros], out, compare_mode="ne", **layout)
    else:
        parts.compute(elementwise.VCast, [middle], out, round_mode=op.round_mode, **layout)


@_decompose.register
def _compare(op: elementwise.VCmp, parts: _Parts) -> None:
    settings = {"compare_mode": op.compare_mode, "broadcast": op.broadcast}
    mask = parts.compute(elementwise.VCmp, list(op.src), parts.buffer(op.dst[0], I8), **settings)
    parts.compute(elementwise.VCast, [mask], op.dst[0])


@_decompose.register
def _reciprocal(op: elementwise.VRec, parts: _Parts) -> None:
    x, out = op.src[0], op.dst[0]
    ones = parts.fill(parts.buffer(out) if parts.may_overlap(x, out) else out, 1)
    parts.compute(elementwise.VDiv, [ones, x], out)


@_decompose.register
def _absolute(op: elementwise.VAbs, parts: _Parts) -> None:
    x = op.src[0]
    negated = parts.compute(elementwise.VNot, [x], parts.buffer(x))
    parts.compute(elementwise.VAdd, [negated, parts.number(1, element_of(x.type))], negated)
    parts.compute(elementwise.VMax, [x, negated], op.dst[0])


@_decompose.register
def _broadcast(op: vector.VBrc, parts: _Parts) -> None:
    value, sizes, full = op.src, parts.sizes(op.src), parts.sizes(op.dst)
    for at, axis in reversed(list(enumerate(op.broadcast_dims))):
        sizes[axis] = full[axis]
        out = parts.buffer(op.dst, sizes=sizes) if at else op.dst
        parts.builder.create(vector.VBrc, src=value, dst=out, broadcast_dims=(axis,))
        value = out


@_decompose.register
def _reduce(op: vector.VReduce, parts: _Parts) -> None:
    def reduce(value: Value, out: Value, arith: str, axes: tuple[int, ...]) -> Value:
        parts.builder.create(vector.VReduce, src=value, dst=[out], arith=arith, reduce_dims=axes)
        return out

    value, out, axes = op.src, op.dst[0], op.reduce_dims
    if op.arith in ("any", "all"):
        arith = "max" if op.arith == "any" else "min"
        best = reduce(parts.cast(value, F16), parts.buffer(out, F16), arith, axes)
        parts.compute(elementwise.VCast, [parts.cast(best, I8)], out)
    else:  # A scalar loop follows just one axis.
        sizes = parts.sizes(value)
        sizes[axes[0]] = 1
        rest = reduce(value, parts.buffer(value, sizes=sizes), op.arith, axes[:1])
        reduce(rest, out, op.arith, axes[1:])


@_decompose.register
def _prefill(op: dma.Prefills, parts: _Parts) -> None:
    builder = parts.builder
    if op.init_condition:
        if op.init_condition.type is not I1:
            raise parts.refusal()
        (block := Block()).append(Yield.build(op.location))
        regions = {"then_region": Region([block]), "else_region": Region()}
        builder.create(If, condition=op.init_condition, **regions)
        builder = Builder.before(block.terminator)
    builder.create(vector.VBrc, src=op.pad_value, dst=op.whole)
    transfer = parts.builder.insert(op.clone())
    transfer.init_out_buffer, transfer.init_condition = False, None
    if isinstance(transfer, dma.ND2NZ):
        transfer.pad_value = None


_UPDATES: dict[str, type[Op]] = {
    "add": elementwise.VAdd,
    "max": elementwise.VMax,
    "min": elementwise.VMin,
    "and": elementwise.VAnd,
    "or": elementwise.VOr,
    "xor": elementwise.VXor,
}


def _expect_buffers(op: Op, parts: _Parts) -> None:
    if len(memrefs(op.operands)) < len(op.operands):
        raise parts.refusal()


@_decompose.register
def _atomic_update(op: dma.Store | dma.AtomicRmw, parts: _Parts) -> None:
    _expect_buffers(op, parts)
    kind, element = op.atomic_kind or "", element_of(op.dst.type)
    is_unsigned = kind in ("umax", "umin")
    if is_unsigned and isinstance(element, FloatType):
        raise parts.refusal()
    update, lock = _UPDATES[kind.removeprefix("u")], parts.lock()
    old = parts.load(op.dst, op.src)
    if is_unsigned and element is not I64:
        sign = {"cast": "cast_unsigned" if element is I8 else "cast_signed"}
        wide = [parts.cast(each, F16, **sign) for each in (op.src, old)]
        parts.compute(elementwise.VCast, [parts.compute(update, wide, wide[1])], old, **sign)
    else:
        parts.compute(update, [op.src, old], old)
    parts.builder.create(dma.Store, src=old, dst=op.dst)
    parts.builder.create(sync.SyncBlockUnlock, lock_var=lock)


@_decompose.register
def _compare_and_swap(op: dma.AtomicCas, parts: _Parts) -> None:
    _expect_buffers(op, parts)
    if len(op.src) != 2:
        raise parts.refusal()
    lock, element = parts.lock(), element_of(op.dst.type)
    values = [stored := parts.load(op.dst, op.src[0]), *op.src]
    if wider := {I8: F16, BF16: F32}.get(element):
        values = [parts.cast(each, wider) for each in values]
    old, expected, new = values
    mask = parts.buffer(expected, I8 if element is I64 else I1)
    parts.compute(elementwise.VCmp, [old, expected], mask)
    parts.compute(elementwise.VSel, [mask, new, old], old)
    if wider:
        parts.compute(elementwise.VCast, [old], stored)
    parts.builder.create(dma.Store, src=stored, dst=op.dst)
    parts.builder.create(sync.SyncBlockUnlock, lock_var=lock)


@_decompose.register
def _exchange(op: dma.AtomicXchg, parts: _Parts) -> None:
    _expect_buffers(op, parts)
    if op.mask and (integer_width(op.src) == 8 or integer_width(op.mask) not in (1, 8)):
        raise parts.refusal()  # There is no select for these.
    lock, old, builder = parts.lock(), parts.load(op.dst, op.src), parts.builder
    if op.mask:
        new = parts.compute(elementwise.VSel, [op.mask, op.src, old], parts.buffer(op.src))
        parts.compute(elementwise.VSel, [op.mask, old, op.src], op.src)
        builder.create(dma.Store, src=new, dst=op.dst)
    else:
        builder.create(dma.Store, src=op.src, dst=op.dst)
        builder.create(dma.Copy, src=old, dst=op.src)
    builder.create(sync.SyncBlockUnlock, lock_var=lock)
