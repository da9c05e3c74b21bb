"""Interprets a kernel that the vendor's compiler has not finished with.

Until a mixed kernel is split, one function holds the work of a cube core and of its vector cores.
One interpreter goes through it, and hands each op to the core that will get it. Nothing but the
sync in the IR then orders the two, just as after the split.

Until it is bufferized, its halves meet in tensors that `to_tensor` made of the workspace. One half
stores "to the tensor", and the other loads from its own `to_tensor`, which may stand long before
the wait. So such a tensor is no copy: its value here is the memref, read at each use. On the 950
they meet in buffers on chip instead, which are the first to get an address space.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.device import Buffer
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.bufferization import ToTensor
from pyrepro_opt.dialects.hivm import cores, dma, machine, scalar, sync
from pyrepro_opt.dialects.hivm.attributes import CORE_TYPE, attribute_of
from pyrepro_opt.dialects.hivm.launch import coupling_of
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.dialects.memref.views import memref_type
from pyrepro_opt.dialects.tensor import parts, whole
from pyrepro_opt.ir.effects import view_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.cores import Core, running
from pyrepro_opt.run.coupling import coupled
from pyrepro_opt.run.interpreter import FAILURES, Machine, Semantics, blame
from pyrepro_opt.run.memrefs import MemRef
from pyrepro_opt.run.neutral_starts import NeutralStarts
from pyrepro_opt.run.semantics import memref

_VIEWS: dict[type[Op], Semantics] = {
    parts.ExtractSlice: memref.subview,
    whole.CollapseShape: memref.collapse_shape,
    whole.ExpandShape: memref.expand_shape,
    whole.Cast: memref.cast,
}
"""What the ops that only view a tensor do to the memory that it stands for."""
_OF_EACH_CORE = (sync.FlagOp, sync.PipeBarrier, sync.SyncBlock, scalar.Control)


class KernelFrame(NeutralStarts):
    """Runs one function on one core, or on a cube core and a vector core."""

    __slots__ = ("_copied", "_cores", "_local")

    def __init__(self, machine: Machine, own: Sequence[Core]) -> None:
        super().__init__(machine)
        self._cores = {core.kind: core for core in own}
        self._local: dict[Buffer, str] = {}
        """The memory that the function has allocated, and the kind of core that will have it."""
        self._copied: set[Buffer] = set()
        """The part of it that `to_tensor` copies: all that has no address space yet."""

    def execute(self, op: Op) -> Sequence[Any] | None:
        core = running.get()
        assert core is not None
        if not core.grid.is_unsplit:
            return self._on_core(op, core)
        results = None
        for kind in self._kinds_for(op, core):
            if chosen := self._cores.get(kind):
                token = running.set(chosen)
                try:
                    results = self._on_core(op, chosen)
                finally:
                    running.reset(token)
            else:
                results = self._passed_over(op, core)
        return results

    def _kinds_for(self, op: Op, current: Core) -> Sequence[str]:
        """What could go to either core stays with the one that has the region around it."""
        if isinstance(op, _OF_EACH_CORE):
            return cores.cores_of(op)
        kinds = _kinds_of(op)
        if not isinstance(op, dma.Transfer | Structured):
            held = [self[value] for value in op.operands]
            homes = [self._local.get(each.buffer) for each in held if isinstance(each, MemRef)]
            kinds = tuple(filter(None, homes))[:1] or kinds
        return kinds if len(kinds) == 1 else [current.kind]

    def _passed_over(self, op: Op, core: Core) -> Sequence[Any] | None:
        """The cube's work, as the interpreter of the second vector core sees it.

        With no sync between cores yet, values pass straight from the cube's ops to the vector
        ones. This core then computes them for itself, and leaves only the output to the cube.
        """
        if not isinstance(op, Work):
            is_needed = op.results or not (op.dialect == "hivm" or core.grid.has_meetings)
            return self._on_core(op, core) if is_needed else None
        outputs = [self[value] for value in op.outputs]
        is_seen = any(isinstance(e, MemRef) and e.buffer in core.grid.shared for e in outputs)
        if core.grid.has_meetings or is_seen:
            return [self[value] for value in op.outputs if not value.type.is_mutable]
        return self._on_core(op, core)

    def _on_core(self, op: Op, core: Core) -> Sequence[Any] | None:
        if not core.is_in_order or isinstance(op, Structured | Mark) or op.is_terminator:
            return super().execute(op)
        if isinstance(op, ToTensor) and self[op.memref].buffer not in self._copied:
            return [self[op.memref]]
        if stand_ins := {v: self[v] for v in op.used_values() if self._is_memory(v)}:
            try:
                return self._with_memory(op, stand_ins)
            except FAILURES as error:
                raise blame(op, error) from error
        if isinstance(op, Allocates) and (shared := self._shared_by_halves(op, core)):
            return [shared]
        results = super().execute(op)
        if isinstance(op, Allocates) and results:
            self._local[results[0].buffer] = _home_of(op) if core.grid.is_unsplit else core.kind
            if not machine.space_of(op.memref.type):
                self._copied.add(results[0].buffer)
        return results

    def _shared_by_halves(self, op: Allocates, core: Core) -> MemRef | None:
        mark, space = coupling_of(op.memref), machine.space_of(op.memref.type)
        if not (mark and space and space in core.grid.memories) or len(core.grid.functions) == 1:
            return None
        type, sizes = memref_type(op.memref), self.all(op.extents)
        return memref.placed(type, sizes, lambda size: (coupled(core, mark, space, size), 0))

    def _is_memory(self, value: Value) -> bool:
        return not value.type.is_mutable and isinstance(self[value], MemRef)

    def _with_memory(self, op: Op, stand_ins: dict[Value, MemRef]) -> Sequence[Any] | None:
        if view := _VIEWS.get(type(op)):
            return view(op, self)
        if isinstance(op, parts.InsertSlice) and self._is_part_of(op, stand_ins):
            return [stand_ins[op.dest]]
        is_store = isinstance(op, dma.Store | dma.Fixpipe | dma.NZ2ND)
        target = op.outputs[0] if is_store and isinstance(op, Work) else None
        try:
            for value, memory in stand_ins.items():
                is_unread = value is target or isinstance(op, whole.Dim)
                self[value] = memory.array() if is_unread else memref.read(op, self, memory)
            results = super().execute(op)
        finally:
            self.update(stand_ins)
        if target in stand_ins and results:
            memref.write(op, self, stand_ins[target], results[0])
            return [stand_ins[target]]
        return results

    def _is_part_of(self, op: parts.InsertSlice, stand_ins: dict[Value, MemRef]) -> bool:
        """Whether it puts a slice back where that lies already."""
        if op.source not in stand_ins or op.dest not in stand_ins:
            return False
        part, place = stand_ins[op.source], stand_ins[op.dest].box(*map(self.all, op.box))
        return (part.buffer, part.start) == (place.buffer, place.start)

    def results_of(self, function: Function, arguments: Sequence[Any]) -> list[Any]:
        """Runs it. A tensor that it returns is a copy."""
        values = self.run(function.regions[0], arguments)
        types = function.signature.outputs
        return [
            memref.read(function, self, value)
            if isinstance(value, MemRef) and not type.is_mutable
            else value
            for value, type in zip(values, types, strict=True)
        ]


def _kinds_of(op: Op) -> Sequence[str]:
    """A call or a region goes to one core as a whole only if it is marked so."""
    if isinstance(op, Call) and (callee := op.defined_target()):
        return [kind] if (kind := machine.core_of(callee)) else cores.CORES
    is_marked = attribute_of(op, "hivm.tcore_type", CORE_TYPE) is not None
    return cores.cores_of(op) if is_marked or not isinstance(op, Structured) else cores.CORES


def _home_of(op: Allocates) -> str:
    """A buffer with no address space yet is the cube's if the cube loads into it."""
    if space := machine.space_of(op.memref.type):
        return machine.owner_of(space)
    names = [op.memref]
    for name in names:
        for user in name.users:
            if isinstance(user, dma.Prefills) and cores.cores_of(user) == (machine.CUBE,):
                return machine.CUBE
            names += [result for result in user.results if view_of(result)]
    return machine.VECTOR
