"""The code of a dispatch, if it is plain enough to be rewritten: loads, ops on tensors, stores."""

from __future__ import annotations

from functools import cache, cached_property

from pyrepro_opt.analysis.memory.indexing import (
    Reach,
    Trace,
    is_read_by_rows,
    is_read_in_step,
    trace,
)
from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.dialects.iree_tensor_ext import (
    DispatchTensorLoad,
    DispatchTensorStore,
    DispatchTensorType,
    WorkgroupCountFromSlice,
)
from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.dialects.linalg.elementwise import Fill
from pyrepro_opt.dialects.linalg.structured import Generic, loop_sources
from pyrepro_opt.dialects.linalg.structured import Index as Position
from pyrepro_opt.dialects.stream.executable import BindingSubspan, ExecutableExport, bindings_of
from pyrepro_opt.dialects.tensor.parts import Extract
from pyrepro_opt.dialects.tensor.slicing import dropped_axes, merged
from pyrepro_opt.dialects.tensor.whole import Empty
from pyrepro_opt.dialects.util.storage import BYTE, stored_bits
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.effects import Index, known
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, TensorType
from pyrepro_opt.text import read_document

Transfer = DispatchTensorLoad | DispatchTensorStore
_LONGEST_LONE_ROW = 128


class Bound(NamedTuple):
    """The tensor that a body sees in one of its bindings."""

    subspan: BindingSubspan
    type: TensorType
    loads: list[DispatchTensorLoad]
    stores: list[DispatchTensorStore]

    @property
    def shape(self) -> tuple[Index, ...]:
        return merged(self.type.shape, self.subspan.dynamic_dims)

    @property
    def width(self) -> int:
        """The bytes of an element."""
        return (stored_bits(self.type) or 0) // BYTE

    @property
    def transfers(self) -> list[Transfer]:
        return [*self.loads, *self.stores]

    def is_covered_by(self, op: Transfer, axis: int | None = None) -> bool:
        """Whether the op takes all of one axis, or of each."""
        axes = range(self.type.rank) if axis is None else [axis]
        offsets, sizes, _ = op.box
        return all(known(offsets[at]) == 0 and _is_same(sizes[at], self.shape[at]) for at in axes)


def _is_same(a: Index, b: Index) -> bool:
    return a is b or (known(a) is not None and known(a) == known(b))


def tensor_of(op: Transfer) -> Value:
    return op.result if isinstance(op, DispatchTensorLoad) else op.value


def axes_of(op: Transfer) -> list[int]:
    """For each axis of the tensor that it loads or stores, that of the bound one."""
    dropped = dropped_axes(op.static_sizes, shape_of(tensor_of(op))) or []
    return [axis for axis in range(len(op.static_sizes)) if axis not in dropped]


class Body:
    def __init__(self, export: ExecutableExport, function: Function, bound: list[Bound]) -> None:
        self.export, self.function, self.bound = export, function, bound
        self.stores = [store for each in bound for store in each.stores]
        self.binding_of = {op: at for at, e in enumerate(bound) for op in e.transfers}
        self.traced = cache(self._trace)

    @cached_property
    def only_overwrites(self) -> bool:
        """Whether it loads nothing from where it stores, so that it may store some of it twice."""
        return all(len(e.stores) == 1 and not e.loads for e in self.bound if e.stores)

    @cached_property
    def needs_two_rows(self) -> bool:
        """Of a softmax with one head or row, IREE keeps whole rows on a stack of 32 KB."""
        lengths = [
            shape_of(op.operands[operand])[axis]
            for op in self.function.walk(DestinationStyle)
            for loop, (operand, axis) in loop_sources(op.loop_maps()).items()
            if loop in op.coupled_loops
        ]
        return any(each == DYNAMIC or each > _LONGEST_LONE_ROW for each in lengths)

    def _trace(self, axis: int) -> Trace | None:
        """None unless it can compute a part along that axis of its results, and only that."""
        stored = [store.value for store in self.stores]
        is_alike = len({shape_of(each) for each in stored}) == 1
        found = trace(stored, axis) if is_alike and self.only_overwrites else None
        for value, reaches in found.sources.items() if found else ():
            is_cheap = isinstance(value.op, Fill) or not isinstance(value.op, DestinationStyle)
            has_parts = isinstance(value.op, DispatchTensorLoad | Empty | Constant)
            if not is_cheap or (reaches != {None} and not has_parts):
                return None
        return found

    def uses(self, binding: int, axis: int) -> list[tuple[Transfer, Reach | None]]:
        """The loads and stores of a binding, with what a part along that axis needs of each."""
        found, bound = self.traced(axis), self.bound[binding]
        assert found is not None
        loads = [(op, reach) for op in bound.loads for reach in found.sources.get(op.result, ())]
        return [*loads, *[(op, Reach(axis)) for op in bound.stores]]

    def needs_position(self, axis: int) -> bool:
        """Whether it computes a part along that axis differently, according to where that lies."""
        found = self.traced(axis)
        assert found is not None
        asks = any(e.dim == loop for op, loop in found.loops.items() for e in op.walk(Position))
        return asks or self._cuts_constant(found)

    def _cuts_constant(self, found: Trace) -> bool:
        return any(isinstance(v.op, Constant) and any(r) for v, r in found.sources.items())

    def can_split(self, axis: int) -> bool:
        """Whether that axis of its results can become several, in all ops that run along it."""
        found = self.traced(axis)
        return (
            found is not None
            and all(isinstance(op, Generic | Fill | Scalar) for op in found.loops)
            and all(
                r.is_plain and not isinstance(op, Extract) for (op, _), r in found.reaches.items()
            )
            and not self._cuts_constant(found)
        )

    def can_overwrite(self, read: int, written: int, by_rows: bool) -> bool:
        """Whether what it stores in one binding could go over what it loads from another."""
        source, target = self.bound[read], self.bound[written]
        if len(self.stores) > 1 or len(source.loads) != 1 or source.stores or target.loads:
            return False
        (load,), (store,) = source.loads, target.stores
        is_alike = source.type is target.type and all(map(_is_same, source.shape, target.shape))
        is_whole = source.is_covered_by(load) and target.is_covered_by(store)
        return (
            is_alike
            and is_whole
            and (is_read_in_step(load, store) or (by_rows and is_read_by_rows(load, store)))
        )


def body_of(export: ExecutableExport) -> Body | None:
    function, counts = export.defined_function(), export.workgroup_count.blocks
    if function is None or len(function.regions[0].blocks) > 1 or len(counts) != 1:
        return None
    # Such a count leaves the tiling to the code generator, so it holds for any sizes.
    if not (isinstance(counts[0].first, WorkgroupCountFromSlice) and len(counts[0].ops) == 2):
        return None
    bound = [each for each in map(_bound, bindings_of(function)) if each]
    known_ops = {op for each in bound for op in (each.subspan, *each.transfers)}
    is_plain = all(
        op in known_ops or not any(True for _ in op.effects()) for op in function.walk()[1:]
    )
    body = Body(export, function, bound)
    return body if is_plain and body.stores and len(bound) == len(bindings_of(function)) else None


def _bound(binding: Value) -> Bound | None:
    subspan, *others = binding.users or [None]
    if others or not isinstance(subspan, BindingSubspan) or subspan.byte_offset.constant_int != 0:
        return None
    type, users = subspan.result.type, list(subspan.result.users)
    if not isinstance(type, DispatchTensorType) or type.bound is not type.tensor:
        return None
    loads = [op for op in users if isinstance(op, DispatchTensorLoad)]
    stores = [op for op in users if isinstance(op, DispatchTensorStore)]
    is_plain = len(loads) + len(stores) == len(users) and all(
        op.block is binding.block and set(op.static_strides) <= {1} for op in (*loads, *stores)
    )
    bits = stored_bits(type.tensor) or 1
    is_dense = not type.tensor.encoding and bits % BYTE == 0
    return Bound(subspan, type.tensor, loads, stores) if is_plain and is_dense else None


_COPY = """
stream.executable private @copy {
  stream.executable.export public @copy workgroups() -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @copy(%source: !stream.binding, %target: !stream.binding) {
      %start = arith.constant 0 : index
      %from = stream.binding.subspan %source[%start] : !stream.binding -> BOUND<readonly:TENSOR>
      %to = stream.binding.subspan %target[%start] : !stream.binding -> BOUND<writeonly:TENSOR>
      %data = iree_tensor_ext.dispatch.tensor.load %from, BOX : BOUND<readonly:TENSOR> -> TENSOR
      iree_tensor_ext.dispatch.tensor.store %data, %to, BOX : TENSOR -> BOUND<writeonly:TENSOR>
      return
    }
  }
}
""".replace("BOUND", DispatchTensorType.name)


def copying_body(length: int, width: int) -> Body:
    """What a dispatch would run to copy so many bytes, as integers of `width` bytes."""
    count = length // width
    text = _COPY.replace("TENSOR", f"tensor<{count}xi{width * BYTE}>")
    text = text.replace("BOX", f"offsets = [0], sizes = [{count}], strides = [1]")
    (export,) = read_document(Source("copy", text)).root.walk(ExecutableExport)
    body = body_of(export)
    assert body is not None
    return body
