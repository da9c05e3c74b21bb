"""Removes copies by making their two sides one allocation."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.dialects.hivm.dma import Copy
from pyrepro_opt.dialects.memref.memory import Alloc, Dealloc
from pyrepro_opt.dialects.memref.views import ReinterpretCast, memref_type
from pyrepro_opt.ir.effects import view_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.memory.buffers import forget_multi_buffering
from pyrepro_opt.passes.hivm.memory.interference import Tenants
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes


def coalesce(function: Function, copies: list[Copy]) -> list[Copy]:
    """Gives the copies that must stay. Each is into all of an allocation."""
    lifetimes = Lifetimes(Program(function))
    loops_around, position = lifetimes.program.integers.loops_around, lifetimes.position
    sides = {copy: source for copy in copies if (source := _whole_source(copy, lifetimes))}
    allocations = {name: None for copy, source in sides.items() for name in (source, copy.dst)}
    tenants = {name: Tenants(lifetimes, lifetimes.heirs[name]) for name in allocations}
    gone: list[Copy] = []
    for copy in sorted(sides, key=lambda each: -len(loops_around(each.block or each.dst.block))):
        one, other = tenants[sides[copy]], tenants[copy.dst]
        if one is other:
            continue
        between = [c for c, s in sides.items() if {tenants[s], tenants[c.dst]} == {one, other}]
        points = sum([1 << position[each] for each in between])
        if one.can_take(other, points):
            one.take(other)
            one.life = one.life._replace(
                reads=one.life.reads & ~points, writes=one.life.writes & ~points
            )
            tenants |= {name: one for name in other.names if name in allocations}
            gone += between
    for copy in gone:
        copy.erase()
    for each in dict.fromkeys(tenants.values()):
        united = [name.op for name in each.names if name.op and name in allocations]
        if len(united) > 1:
            _unite(sorted(united, key=position.__getitem__))
    for op in reversed(function.walk()):
        if len(op.results) == 1 and not op.results[0].users and view_of(op.results[0]):
            op.erase()
    return [copy for copy in copies if copy.block]


def _whole_source(copy: Copy, lifetimes: Lifetimes) -> Value | None:
    """The allocation that it copies byte for byte, if that could be its target as well."""
    name = lifetimes.names_of(copy.src)[0]
    if not (isinstance(name.op, Alloc) and lifetimes.is_whole(copy.src)):
        return None
    mine, theirs = memref_type(name), memref_type(copy.dst)
    if mine.dynamic_rank or theirs.dynamic_rank:
        assert copy.dst.op is not None
        return name if mine is theirs and name.op.operands == copy.dst.op.operands else None
    return name if mine.element is theirs.element and not mine.layout else None


def _unite(allocations: list[Op]) -> None:
    """The first takes the place of all, and moves out to where all can see it."""
    first, *others = allocations
    kept, place = first.results[0], first
    while place.block and place.parent and not others[-1].ancestor_in(place.block):
        place = place.parent
    first.move_before(place)
    for op in allocations:
        buffer = op.results[0]
        forget_multi_buffering(buffer)
        for free in [user for user in buffer.users if isinstance(user, Dealloc)]:
            free.erase()
    for op in others:
        op.replace_with([_reshaped(Builder.before(op), kept, op.results[0])])


def _reshaped(builder: Builder, buffer: Value, like: Value) -> Value:
    type = memref_type(like)
    if buffer.type is type:
        return buffer
    assert type.strided is not None
    return builder.create(
        ReinterpretCast,
        source=buffer,
        result=type,
        static_offsets=(0,),
        static_sizes=type.shape,
        static_strides=type.strided.strides,
    ).result
