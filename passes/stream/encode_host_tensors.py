from collections.abc import Sequence
from functools import singledispatch
from typing import Any

from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.arith.integers import DivUI
from pyrepro_opt.dialects.stream import async_ops, parameter, tensor
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import FILL_PATTERN
from pyrepro_opt.dialects.util.storage import BYTE
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.registry import op_named
from pyrepro_opt.ir.types import ComplexType, TensorType, bit_width
from pyrepro_opt.passes.stream.builtins import dispatch_instead
from pyrepro_opt.passes.stream.encoding.arithmetic import Arithmetic
from pyrepro_opt.passes.stream.encoding.storage import TensorStorage, widened
from pyrepro_opt.pipeline import Pass

_WIDEST = 128
Results = Sequence[Value] | None


class EncodeHostTensors(Pass, name="iree-stream-encode-host-tensors", on=Function):
    """Turns `stream.tensor` ops into `stream.async` ops on bytes, and computes sizes and offsets.

    Tensors are dense and row-major. Elements of 2 and 4 bits are packed, and so are those of 1 bit
    under `#iree_encoding.packed_storage`; other widths are rounded up to a power of two bytes.
    """

    # Tied ops write in place from here on, but the clones that they need are not there yet.
    completed_by = "iree-stream-materialize-copy-on-write"

    def run(self, function: Function) -> None:
        if not (ops := function.walk(tensor.TensorOp)):
            return
        at = Arithmetic(function.regions[0].entry)
        for op in ops:
            at.stand_before(op)
            if (results := encode(op, at)) is not None:
                op.replace_with(results)
        for constant in function.walk(Constant):
            if not constant.result.users:
                constant.erase()


@singledispatch
def encode(op: Op, at: Arithmetic) -> Results:
    """What stands for the op's results, or None if the op stays."""
    return None


def _same(op: Op, *names: str) -> dict[str, Any]:
    return {name: getattr(op, name) for name in names}


def _offset(op: Op, side: str, indices: Sequence[Value], at: Arithmetic) -> Value:
    storage = TensorStorage.of(op, getattr(op, f"{side}_encoding"))
    place = at.element_index(storage, getattr(op, f"{side}_encoding_dims"), indices)
    return _whole_bytes(op, storage, place, at)


def _whole_bytes(op: Op, storage: TensorStorage, elements: Value, at: Arithmetic) -> Value:
    """The bytes of so many elements. An error if they are known to end within one."""
    if not storage.is_packed:
        return at.product(elements, storage.bits // BYTE)
    if (elements.constant_int or 0) * storage.bits % BYTE:
        raise op.error(f"takes a part of {storage.tensor} that starts or ends within a byte")
    return at.compute(DivUI, lhs=elements, rhs=at.index(BYTE // storage.bits))


def _patterns(
    op: tensor.TensorSplat | tensor.TensorFill, storage: TensorStorage, at: Arithmetic
) -> list[Value]:
    """One that a device can fill with, or the two halves of an element of 16 bytes."""
    if bit_width(op.value.type) == _WIDEST:
        low, high = at.halves(op.value)
        return [low] if low.constant and low.constant is high.constant else [low, high]
    pattern = at.pattern(op.value, storage)
    if not FILL_PATTERN.accepts(pattern.type):
        raise op.error(f"repeats {op.value.type}, but only {_WIDEST} bits at most can be repeated")
    return [pattern]


def _repeating(op: async_ops.AsyncSplat | async_ops.AsyncFill, patterns: list[Value]) -> Results:
    return (dispatch_instead(op, patterns) if patterns[1:] else op).results


@encode.register
def _size_of(op: tensor.TensorSizeOf, at: Arithmetic) -> Results:
    return [at.size(TensorStorage.of(op, op.encoding), op.encoding_dims)]


@encode.register
def _empty(op: tensor.TensorEmpty, at: Arithmetic) -> Results:
    fields = _same(op, "affinity", "result")
    return at.create(async_ops.AsyncAlloca, storage_size=op.result_size, **fields).results


@encode.register
def _constant(op: tensor.TensorConstant, at: Arithmetic) -> Results:
    size, value = (
        at.size(TensorStorage.of(op, op.result_encoding), op.result_encoding_dims),
        op.value,
    )
    if isinstance(value, DenseAttr) and isinstance(value.type, TensorType):
        stored = widened(value.type)
        value = value if stored is value.type else DenseAttr.of_bits(stored, value.bits())
    fields = _same(op, "affinity", "result")
    return at.create(async_ops.AsyncConstant, value=value, result_size=size, **fields).results


@encode.register
def _splat(op: tensor.TensorSplat, at: Arithmetic) -> Results:
    patterns = _patterns(op, TensorStorage.of(op, op.result_encoding), at)
    fields = _same(op, "affinity", "result", "result_size")
    return _repeating(at.create(async_ops.AsyncSplat, value=patterns[0], **fields), patterns)


@encode.register
def _clone(op: tensor.TensorClone, at: Arithmetic) -> Results:
    fields = _same(op, "affinity", "source", "source_size", "result", "result_size")
    return at.create(async_ops.AsyncClone, **fields).results


@encode.register
def _slice(op: tensor.TensorSlice, at: Arithmetic) -> Results:
    start = _offset(op, "source", op.start_indices, at)
    end = at.sum(start, op.result_size)
    fields = _same(op, "affinity", "source", "source_size", "result_size")
    return at.create(async_ops.AsyncSlice, source_offset=start, source_end=end, **fields).results


@encode.register
def _fill(op: tensor.TensorFill, at: Arithmetic) -> Results:
    storage = TensorStorage.of(op, op.target_encoding)
    patterns, start = _patterns(op, storage, at), _offset(op, "target", op.start_indices, at)
    length = _whole_bytes(op, storage, at.product(*op.lengths), at)
    fill = at.create(
        async_ops.AsyncFill,
        value=patterns[0],
        target_offset=start,
        target_end=at.sum(start, length),
        target_length=length,
        **_same(op, "affinity", "target", "target_size"),
    )
    return _repeating(fill, patterns)


@encode.register
def _update(op: tensor.TensorUpdate, at: Arithmetic) -> Results:
    start, part = (
        _offset(op, "target", op.start_indices, at),
        TensorStorage.of(op, op.update_encoding),
    )
    _whole_bytes(op, part, at.index(part.tensor.count or 0), at)
    end = at.sum(start, op.update_size)
    fields = _same(op, "affinity", "target", "target_size", "update", "update_size")
    return at.create(async_ops.AsyncUpdate, target_offset=start, target_end=end, **fields).results


@encode.register
def _load(op: tensor.TensorLoad, at: Arithmetic) -> Results:
    storage, type = TensorStorage.of(op, op.source_encoding), op.result.type
    if storage.is_packed:
        return None
    start, fields = _offset(op, "source", op.indices, at), _same(op, "source", "source_size")
    if not isinstance(type, ComplexType):
        return at.create(async_ops.AsyncLoad, source_offset=start, result=type, **fields).results
    real, imaginary = (
        at.create(async_ops.AsyncLoad, source_offset=offset, result=type.element, **fields).result
        for offset in (start, at.sum(start, storage.bits // BYTE // 2))
    )
    return at.create(
        op_named("complex.create"), real=real, imaginary=imaginary, result=type
    ).results


@encode.register
def _store(op: tensor.TensorStore, at: Arithmetic) -> Results:
    if TensorStorage.of(op, op.target_encoding).is_packed:
        return None
    start = _offset(op, "target", op.indices, at)
    fields = _same(op, "target", "target_size", "value")
    return at.create(async_ops.AsyncStore, target_offset=start, **fields).results


def whole_ranges(sizes: Sequence[Value], zero: Value) -> dict[str, Sequence[Value]]:
    """The fields of a dispatch that is given all of each resource."""
    ranges = {f"resource_operand_{each}": sizes for each in ("sizes", "ends", "lengths")}
    return {**ranges, "resource_operand_offsets": [zero] * len(sizes)}


@encode.register
def _dispatch(op: tensor.TensorDispatch, at: Arithmetic) -> Results:
    dispatch = async_ops.AsyncDispatch.build(
        op.location,
        op.attributes,
        resource_operands=op.mixed_operands,
        **whole_ranges(op.operand_sizes, at.index(0)),
        **_same(op, "affinity", "entry_points", "workload", "tied_operands"),
        **_same(op, "outputs", "result_sizes"),
    )
    return at.insert(dispatch).results


def _awaited(transfer: Op, size: Value, at: Arithmetic) -> Results:
    resource, done = transfer.results
    return TimepointAwait.of(at, done, resource, size).outputs


@encode.register
def _load_parameter(op: parameter.TensorParameterLoad, at: Arithmetic) -> Results:
    op.verify_meaning()
    size = at.size(TensorStorage.of(op, op.result_encoding), op.result_encoding_dims)
    fields = _same(op, "affinity", "source_scope", "source_key", "source_offset", "result")
    return _awaited(at.create(parameter.AsyncParameterLoad, result_size=size, **fields), size, at)


@encode.register
def _write_parameter(op: parameter.TensorParameterWrite, at: Arithmetic) -> Results:
    write = at.create(
        parameter.AsyncParameterWrite,
        source_offset=at.index(0),
        source_end=op.source_size,
        source_length=op.source_size,
        **_same(op, "affinity", "source", "source_size"),
        **_same(op, "target_scope", "target_key", "target_offset"),
    )
    return _awaited(write, op.source_size, at)
