"""Writes a variant of a body: one that computes a part of its result, or sees its bindings anew."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import TypeAlias

from pyrepro_opt.analysis.memory.indexing import Reach, Trace
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.iree_tensor_ext import (
    DispatchTensorLoad,
    DispatchTensorStore,
    DispatchTensorType,
    WorkgroupCountFromSlice,
    WorkloadOrdinal,
)
from pyrepro_opt.dialects.linalg import structured
from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.dialects.stream.executable import Executable, ExecutableExport, uniforms_of
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.dialects.tensor.parts import Extract, ExtractSlice
from pyrepro_opt.dialects.tensor.slicing import Sliced, merged, separated
from pyrepro_opt.dialects.tensor.whole import Empty
from pyrepro_opt.ir.affine import AffineMap, Variable
from pyrepro_opt.ir.attributes import StringAttr, SymbolRef
from pyrepro_opt.ir.effects import Elements, Index
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Function, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import INDEX, FunctionType, TensorType, element_of
from pyrepro_opt.passes.stream.shrinking.bodies import Body, Transfer, axes_of


class Passed(NamedTuple):
    """The number that the dispatch passes as its n-th new operand."""

    n: int


Number: TypeAlias = int | Passed


class Run(NamedTuple):
    """`size` indices from `start`, along an axis that has `extent` of them."""

    start: Number
    size: Number
    extent: Number


View: TypeAlias = tuple[tuple[int, tuple[Run, ...]], ...]
"""Some axes of a bound tensor, each with the axes that replace it and what is taken of those."""


class Variant(NamedTuple):
    """It is the same for all dispatches that can share an executable."""

    body: Body
    views: tuple[View, ...]
    """For each binding."""
    bindings: tuple[int, ...]
    """For each binding, the new one that it becomes. Two that are made one have one subspan."""
    fresh: int
    """How many of the new bindings, the last, are results that are tied to no operand."""
    axis: int | None = None
    """Of the stored tensors."""
    runs: tuple[Run, ...] = ()
    """The axes that it is split into, and what is computed of each."""
    passed: tuple[bool, ...] = ()
    """For each new operand, whether it is a size, which joins the workload."""


def executable_for(variant: Variant, name: str) -> Executable:
    """Its one export and function have that name too."""
    body, old = variant.body, variant.body.export.parent
    assert isinstance(old, Executable)
    executable = old.clone()
    exports, module = executable.walk(ExecutableExport), executable.module
    assert module is not None
    (export,) = [each for each in exports if each.sym_name == body.export.sym_name]
    function = _function_of(variant, module)
    for each in exports:
        if each is not export:
            each.erase()
    executable.sym_name = export.sym_name = name
    export.function_ref = SymbolRef((name,))
    executable.sym_visibility = "private"
    function.set_property("sym_name", StringAttr(name))
    block = export.workgroup_count.entry
    counter = block.first
    assert isinstance(counter, WorkgroupCountFromSlice)
    workload = len(counter.workload)
    counter.workload = [
        *counter.workload,
        *[block.add_argument(INDEX) for e in variant.passed if e],
    ]
    _Writer(variant, function, workload).write()
    return executable


def _function_of(variant: Variant, module: Module) -> Function:
    """The one function that stays, with no ops or arguments yet. The body calls no other."""
    functions = module.walk(Function)
    (function,) = [f for f in functions if f.symbol_name == variant.body.function.symbol_name]
    for each in functions:
        if each is not function:
            each.erase()
    function.regions[0].entry.erase()
    function.regions[0].insert(Block())
    function.set_property("arg_attrs", None)
    return function


class _Writer:
    """Makes each value of the old body when it is needed, whole or the part that is."""

    def __init__(self, variant: Variant, function: Function, workload: int) -> None:
        self._variant, self._body = variant, variant.body
        traced = None if variant.axis is None else variant.body.traced(variant.axis)
        self._trace = traced or Trace()
        block = function.regions[0].entry
        self._builder = Builder(block, None, function.location)
        tied = max(variant.bindings) + 1 - variant.fresh
        self._bindings = [block.add_argument(BINDING) for _ in range(tied)]
        self._made: dict[tuple[Value, Reach | None], Value] = {
            (each, None): block.add_argument(each.type) for each in uniforms_of(self._body.function)
        }
        self._passed: list[Value] = [block.add_argument(INDEX) for _ in variant.passed]
        self._bindings += [block.add_argument(BINDING) for _ in range(variant.fresh)]
        function.set_property("function_type", FunctionType(types_of(block.arguments), ()))
        ordinals = count(workload)
        for at in [at for at, is_size in enumerate(variant.passed) if is_size]:
            fields = {"operand": self._passed[at], "ordinal": next(ordinals)}
            self._passed[at] = self._builder.create(WorkloadOrdinal, **fields).result
        self._subspans: dict[int, Op] = {}

    def write(self) -> None:
        axis, stores = self._variant.axis, self._body.stores
        for binding in range(len(self._body.bound)):
            self._subspan(binding)
        values = [self._make(each.value, None if axis is None else Reach(axis)) for each in stores]
        for store, value in zip(stores, values, strict=True):
            subspan = self._subspan(self._body.binding_of[store])
            fields = {"target": subspan.results[0], "target_dims": subspan.operands[2:]}
            self._create(DispatchTensorStore, store, value=value, **fields, **self._box(store))
        self._builder.insert(self._body.function.regions[0].entry.terminator.clone())

    def _create(self, kind: type[Op], like: Op, **fields: object) -> Op:
        self._builder.location = like.location
        return self._builder.create(kind, **fields)

    def _number(self, number: Number | Value) -> Index:
        if isinstance(number, Passed):
            return self._passed[number.n]
        return number if isinstance(number, int) else self._make(number, None)

    def _viewed(self, binding: int, old: Sequence[Index], field: str) -> tuple[Index, ...]:
        """A list with an item for each axis of a bound tensor, as its view changes it."""
        view = dict(self._variant.views[binding])
        rows = [
            [getattr(r, field) for r in view[at]] if at in view else [n] for at, n in enumerate(old)
        ]
        return tuple([self._number(each) for row in rows for each in row])

    def _subspan(self, binding: int) -> Op:
        new, bound = self._variant.bindings[binding], self._body.bound[binding]
        if new not in self._subspans:
            sharing = [
                b for b, n in zip(self._body.bound, self._variant.bindings, strict=True) if n == new
            ]
            is_fresh = new >= len(self._bindings) - self._variant.fresh
            written = "writeonly" if is_fresh else "readwrite"
            access = written if any(each.stores for each in sharing) else "readonly"
            shape, dims = separated(self._viewed(binding, bound.shape, "extent"))
            type = DispatchTensorType.of(access=access, bound=TensorType(shape, bound.type.element))
            fields = {"byte_offset": self._number(bound.subspan.byte_offset), "dynamic_dims": dims}
            self._subspans[new] = self._create(
                bound.subspan.__class__,
                bound.subspan,
                binding=self._bindings[new],
                result=type,
                **fields,
            )
        return self._subspans[new]

    def _box(self, op: Transfer) -> dict[str, object]:
        binding, (offsets, sizes, _) = self._body.binding_of[op], op.box
        starts = self._viewed(binding, offsets, "start")
        box = Elements(starts, self._viewed(binding, sizes, "size"), (1,) * len(starts))
        return Sliced.box_fields(box)

    def _make(self, value: Value, reach: Reach | None) -> Value:
        if (value, reach) not in self._made:
            op = value.op
            assert op is not None
            if isinstance(op, DispatchTensorLoad):
                self._made[value, reach] = self._load(op, reach)
            elif reach and op in self._trace.loops:
                self._compute_part(op)
            elif reach:
                self._made[value, reach] = self._part_of(value, reach)
            else:
                copy = self._copy(op, {})
                self._made.update({(e, None): copy.results[e.index] for e in op.results})
        return self._made[value, reach]

    def _copy(self, op: Op, reaches: dict[tuple[Op, int], Reach]) -> Op:
        copy = op.clone()
        for old, new in zip(op.walk(), copy.walk(), strict=True):
            for place, value in enumerate(old.operands):
                if value.block is op.block:
                    new.set_operand(place, self._make(value, reaches.get((old, place))))
        return self._builder.insert(copy)

    def _shape(self, old: Sequence[Index], reach: Reach | None) -> list[Index]:
        """That of the part of a tensor that is needed."""
        sizes: list[Number | Value] = [*old]
        if reach:
            *outer, size = [run.size for run in self._variant.runs]
            size = size * reach.scale + reach.halo if isinstance(size, int) else size
            sizes[reach.axis : reach.axis + 1] = *outer, size
        return [self._number(each) for each in sizes]

    def _load(self, op: DispatchTensorLoad, reach: Reach | None) -> Value:
        subspan = self._subspan(self._body.binding_of[op])
        shape, _ = separated(self._shape([op.box.sizes[at] for at in axes_of(op)], reach))
        fields = {"source": subspan.results[0], "source_dims": subspan.operands[2:]}
        type = TensorType(shape, element_of(op.result.type))
        load = self._create(DispatchTensorLoad, op, result=type, **fields, **self._box(op))
        return load.results[0]

    def _part_of(self, value: Value, reach: Reach) -> Value:
        """Of an empty or a constant tensor."""
        op = value.op
        assert op is not None
        sizes = self._shape(merged(shape_of(value), op.operands), reach)
        shape, dims = separated(sizes)
        type = TensorType(shape, element_of(value.type))
        if isinstance(op, Empty):
            return self._create(Empty, op, dynamic_sizes=dims, result=type).results[0]
        start = self._number(self._variant.runs[-1].start)
        starts: list[Index] = [0] * len(shape)
        if isinstance(start, int):
            starts[reach.axis] = start * reach.scale
        else:
            starts[reach.axis] = self._builder.product(start, reach.scale)
        box = Sliced.box_fields(Elements(tuple(starts), tuple(sizes), (1,) * len(shape)))
        source = self._make(value, None)
        return self._create(ExtractSlice, op, source=source, result=type, **box).results[0]

    def _compute_part(self, op: Op) -> None:
        copy, loop = self._copy(op, self._trace.reaches), self._trace.loops[op]
        for old, new in zip(op.results, copy.results, strict=True):
            if isinstance(op, DestinationStyle):
                like = len(op.ins) + old.index
            else:
                like = next(at for at in range(len(op.operands)) if (op, at) in self._trace.reaches)
            new.set_type(TensorType(shape_of(copy.operands[like]), element_of(old.type)))
            self._made[old, self._trace.reaches[op, like]] = new
        pairs = zip(op.walk(Extract), copy.walk(Extract), strict=True)
        local = {
            (new, 1 + r.axis) for old, new in pairs if (r := self._trace.reaches.get((old, 0)))
        }
        if isinstance(copy, structured.Generic):
            _split_loop(copy, loop, len(self._variant.runs))
        for index in copy.walk(structured.Index):
            if index.nest is copy and index.dim >= loop:
                self._renumber(index, loop, local)

    def _renumber(self, op: structured.Index, loop: int, local: set[tuple[Extract, int]]) -> None:
        """The body still sees its place in the whole loop, except where it indexes a part."""
        runs = self._variant.runs
        if op.dim > loop:
            op.dim += len(runs) - 1
            return
        uses, builder = op.result.uses(), Builder.after(op)
        place: Index = 0
        for at, run in enumerate(runs):
            own = builder.create(structured.Index, dim=loop + at).result if at else op.result
            outer = builder.product(place, self._number(run.extent)) if at else None
            place = builder.sum(outer, own, self._number(run.start))
        for user, at in uses:
            if (user, at) not in local and isinstance(place, Value):
                user.set_operand(at, place)


def _split_loop(op: structured.Generic, loop: int, parts: int) -> None:
    """The new loops follow the old one, so that reductions keep their order."""
    if parts == 1:
        return
    dims = [Variable(at + (parts - 1) * (at > loop)) for at in range(op.loop_count)]
    split = [Variable(loop + at) for at in range(parts)]
    op.indexing_maps = tuple(
        AffineMap(
            len(dims) + parts - 1,
            0,
            tuple(
                each
                for index in map.results
                for each in (split if index is dims[loop] else [index.substitute(dims, ())])
            ),
        )
        for map in op.indexing_maps
    )
    kinds = op.iterator_types
    op.iterator_types = (*kinds[:loop], *[kinds[loop]] * parts, *kinds[loop + 1 :])
