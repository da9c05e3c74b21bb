"""Lets a buffer that the halves of a kernel share take part in the plan of the half that owns it.

That is safe only while the 950's compiler has still to sync the cores, which it does by address.
Until then each half has the same anchors between its ops, and those tell when the other half comes.
"""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.analysis.kernel.sharing import coupling_of
from pyrepro_opt.dialects.hivm.launch import halves_of
from pyrepro_opt.dialects.hivm.machine import core_of, owner_of, space_of
from pyrepro_opt.dialects.hivm.scalar import Anchor, PointerCast
from pyrepro_opt.dialects.memref.memory import Alloc
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes


class Released:
    """The shared buffers of one memory, as allocations again."""

    def __init__(self, half: Function, space: str) -> None:
        self.twins: dict[Value, PointerCast] = {}
        """For each, what the other half knows it by."""
        self.visits: dict[Op, list[Value]] = {}
        """For an anchor, those that the other half touches before the next one."""
        anchors = {each.id: each for each in half.walk(Anchor)}
        others = [each for each in halves_of(half) if each is not half]
        if not (anchors and others and core_of(half) == owner_of(space)):
            return
        theirs, dominates = Lifetimes(Program(others[0])), Dominance().dominates
        twins = {coupling_of(each.memref): each for each in _shared(others[0], space)}
        for cast in _shared(half, space):
            twin = twins.get(coupling_of(cast.memref))
            ids = _ids_before_uses(twin.memref, theirs) if twin else []
            is_followed = all(id in anchors and dominates(cast.memref, anchors[id]) for id in ids)
            if twin and twin.memref.type is cast.memref.type and is_followed:
                buffer = Builder.before(cast).create(Alloc, memref=cast.memref.type).memref
                cast.replace_with([buffer])
                self.twins[buffer] = twin
                for id in ids:
                    self.visits.setdefault(anchors[id], []).append(buffer)


def _shared(half: Function, space: str) -> list[PointerCast]:
    """Those with one address and a static size."""
    casts = [each for each in half.walk(PointerCast) if len(each.operands) == 1]
    return [e for e in casts if coupling_of(e.memref) and space_of(e.memref.type) == space]


def _ids_before_uses(buffer: Value, lifetimes: Lifetimes) -> list[int]:
    """For each op that may touch it, the id of the last anchor before that in its block, or -1."""
    names, ids = set(lifetimes.heirs[buffer]), []
    for op, accesses in lifetimes.accesses.items():
        if any(not e.buffer or names.intersection(lifetimes.names_of(e.buffer)) for e in accesses):
            earlier = op.previous
            while earlier and not isinstance(earlier, Anchor):
                earlier = earlier.previous
            ids.append(earlier.id if isinstance(earlier, Anchor) else -1)
    return ids
