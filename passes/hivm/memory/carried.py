"""Gives what a loop carries a fixed place.

A buffer that is allocated in one iteration and read in the next has no address of its own. So the
loop stops carrying it: the value gets a *home* outside the loop, and every handover becomes a copy
into that. Then the two sides of each copy become one buffer wherever they do not interfere, which
for an accumulator leaves no copy at all. This is how a compiler leaves SSA form.

A tile that is fetched for the next iteration must not wait for a copy. It takes turns with the
current tile, in buffers that the loop swaps.
"""

from __future__ import annotations

from collections.abc import Callable

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.kernel.footprints import roots_of, sources_of
from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.analysis.memory.links import is_fresh
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.dma import Copy
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_MTE2, space_of
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.memref.memory import Alloc, Allocates
from pyrepro_opt.dialects.memref.views import Cast, memref_type
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.dialects.tensor.shapes import can_be_equal, extent_of
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Loop, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import DYNAMIC, MemRefType
from pyrepro_opt.passes.hivm.memory.buffers import SIZE_MARK, forget_multi_buffering
from pyrepro_opt.passes.hivm.memory.coalescing import coalesce
from pyrepro_opt.passes.hivm.memory.handovers import drop_unused_handovers
from pyrepro_opt.passes.hivm.memory.interference import Tenants
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes, members
from pyrepro_opt.pipeline import count


def settle_carried_buffers(function: Function, has_room: Callable[[], bool] = lambda: True) -> bool:
    """Afterwards no iteration reads an on-chip buffer that an earlier one allocated.

    Gives whether any did. Buffers then share memory that did not, and may need more sync.
    Two that are swapped both stay in use, so UB gets a copy in their place unless it `has_room`.
    """
    dominance = Dominance()
    for op in filter(_received, function.walk(Structured)):
        _simplify(op, dominance)
    has_changed = False
    while borne := _loop_borne(function):
        has_changed, lifetimes = True, Lifetimes(Program(function))
        moved = _to_be_moved(borne, lifetimes)
        homes, refusal = {}, _aliasing(moved, lifetimes)
        try:
            homes = {value: _home_for(value) for value in moved}
        except IRError as error:
            refusal = error
        if any(_swap_if_better(each, lifetimes, bool(refusal), has_room) for each in borne):
            continue
        if refusal:
            raise refusal
        copies = [each for op in function.walk(Structured) for each in _isolate(op, homes)]
        for op in reversed(function.walk(Structured)):
            drop_unused_handovers(op)
        for copy in coalesce(function, copies):
            if space_of(copy.dst.type) != "ub":
                raise copy.error("cannot hand this buffer on: only UB can copy within itself")
            count("copies for what a loop carries")
    return has_changed


def _received(op: Structured) -> list[Value]:
    """The on-chip memrefs among its results and the arguments of its regions."""
    targets = dict.fromkeys([each for edge in op.edges() for each in memrefs(edge.targets)])
    return [each for each in targets if space_of(each.type) not in (None, GLOBAL)]


def _owner(value: Value) -> Op:
    op = value.op or value.block.parent
    assert op is not None
    return op


def _is_inside(value: Value, op: Op) -> bool:
    return op in (value.op or _owner(value)).ancestors() or value.block.parent is op


def _simplify(op: Structured, dominance: Dominance) -> None:
    """A buffer that is only handed round is used directly, so that its views are known exactly.
    One that is handed on twice over keeps one name."""
    same: dict[Value, Value] = {}
    seen: dict[tuple[object, ...], Value] = {}
    for value in _received(op):
        first, *others = [each for each in closure([value], sources_of) if not sources_of(each)]
        twin = seen.setdefault((value.block, *sources_of(value)), value)
        same[value] = first if not others and dominance.dominates(first, op) else twin
    for value, other in same.items():
        value.replace_with(other)
    drop_unused_handovers(op)


def _loop_borne(function: Function) -> list[Value]:
    """The arguments of loops that may be a buffer from an earlier iteration."""
    return [
        value
        for loop in function.walk(Structured)
        for value in (_received(loop) if loop.is_loop else ())
        if value.users
        and (value in loop.carried if isinstance(loop, Loop) else value.op is None)
        and any(is_fresh(root) and _is_inside(root, loop) for root in _later_roots(value, loop))
    ]


def _later_roots(value: Value, loop: Structured) -> list[Value]:
    """The buffers that it may be, apart from those that the loop starts with."""
    given = [each for edge in loop.edges() if edge.op is loop for each in edge.sources]
    reached = closure([value], lambda each: [] if each in given else _makers(each))
    return [each for each in reached if not _makers(each)]


def _makers(value: Value) -> list[Value]:
    return sources_of(value) or (memrefs(value.op.operands) if value.op else [])


def _swap_if_better(
    current: Value, lifetimes: Lifetimes, must: bool, has_room: Callable[[], bool]
) -> bool:
    """Swapping makes no copy, so it also serves where the value can have no home."""
    loop = _owner(current)
    if not isinstance(loop, For):
        return False
    place = current.index - 1
    (fresh, *others), handed = roots_of(loop.yielded[place]), memrefs(loop.yielded)
    if others or not isinstance(fresh.op, Alloc) or fresh.block is not loop.body.entry:
        return False
    is_handed_twice = sum([fresh in roots_of(each) for each in handed]) > 1
    if is_handed_twice or any(_is_inside(size, loop) for size in fresh.op.operands):
        return False
    steps = [step for step in lifetimes.program.steps if step.pipe == PIPE_MTE2]
    is_fetched = any(a.extent.memory == ("ub", fresh) for step in steps for a in step.accesses)
    if not must and Tenants(lifetimes, [current]).can_take(Tenants(lifetimes, [fresh])):
        return False
    if not must and space_of(fresh.type) == "ub" and not (is_fetched and has_room()):
        return False
    _swap(loop, place, fresh.op, lifetimes)
    return True


def _swap(loop: For, place: int, fresh: Alloc, lifetimes: Lifetimes) -> None:
    """The first tile's buffer is one of the two, unless that is still needed for something else."""
    first, type = loop.inits[place], fresh.memref.type
    is_free = loop.yielded[place] is fresh.memref and _is_spent(first, loop, place, lifetimes)
    forget_multi_buffering(fresh.memref)
    marks = [user for user in fresh.memref.users if isinstance(user, Mark)]
    buffers = []
    for _ in range(1 if is_free else 2):
        buffers.append(Builder.before(loop).insert(fresh.clone()).memref)
        for mark in marks:
            Builder.before(loop).insert(mark.clone({fresh.memref: buffers[-1]}))
    for mark in marks:
        mark.erase()
    loop = loop.add_carried(buffers)
    spare, *other = loop.carried[-len(buffers) :]
    assert spare.type is type
    following = [*other, spare] if other else [loop.carried[place]]
    loop.body.entry.terminator.set_operands([*loop.yielded[: -len(buffers)], *following])
    fresh.replace_with([spare])


def _is_spent(first: Value, loop: For, place: int, lifetimes: Lifetimes) -> bool:
    """Whether it is an allocation that only this place of the loop has any use for."""
    if not isinstance(first.op, Alloc) or first.op.dynamic_sizes:
        return False
    mine = loop.carried[place], loop.results[place]
    life = lifetimes.lives[first]
    theirs = Tenants(lifetimes, mine).life
    is_apart = not (life.busy & lifetimes.inside(loop) or life.writes & theirs.busy)
    return is_apart and {*lifetimes.heirs[first]} == {first, *mine}


def _to_be_moved(borne: list[Value], lifetimes: Lifetimes) -> list[Value]:
    """With them go the branches and inner loops that they pass through, but not those that swap."""
    moved = dict.fromkeys(borne)
    for value in borne:
        loop = _owner(value)
        for each in lifetimes.origins(value):
            op = _owner(each)
            is_passed = isinstance(op, Structured) and (op is loop or _is_inside(each, loop))
            if is_passed and not _swaps(each):
                moved[each] = None
    return closure(moved, _twins)


def _twins(value: Value) -> list[Value]:
    """The values that are handed the same operand, such as a loop's argument and its result."""
    op = _owner(value)
    assert isinstance(op, Structured)
    edges = list(op.edges())
    return [
        other.targets[[*edge.targets].index(value)]
        for edge in edges
        for other in edges
        if value in edge.targets and (other.op, other.span) == (edge.op, edge.span)
    ]


def _swaps(value: Value) -> bool:
    loop, twins = _owner(value), _twins(value)
    if not isinstance(loop, For):
        return False
    return any(each in loop.carried and each not in twins for each in sources_of(value))


def _aliasing(moved: list[Value], lifetimes: Lifetimes) -> IRError | None:
    """A copy does not see what is later written to its source, nor the source what is to it."""
    lives = lifetimes.lives
    affected = {name: None for value in moved for name in lifetimes.heirs[value]}
    related = {each: None for name in affected for each in lifetimes.origins(name)}
    # What the kernel did not allocate has other names: the caller's, or those of its address.
    foreign = [
        n for n in lives if space_of(n.type) != GLOBAL and not (is_fresh(n) or sources_of(n))
    ]
    foreign_writes = Tenants(lifetimes, foreign).life.writes
    for one in affected:
        is_exposed = lives[one].writes or lives[one].needed & foreign_writes
        if is_exposed and any(each in foreign for each in lifetimes.origins(one)):
            return _unsettled(one).note(_owner(one), "it may start as a buffer that others can see")
        for other in related:
            points = lives[one].writes & lives[other].needed
            points |= lives[other].writes & lives[one].needed
            if points and one is not other and _may_be_one(one, other, lifetimes):
                return _unsettled(one).note(
                    lifetimes.op_at(next(members(points))),
                    "this writes it under one name while it is needed under another",
                )
    return None


def _may_be_one(one: Value, other: Value, lifetimes: Lifetimes) -> bool:
    """Follows the later of two names back until it is the earlier, or newer memory than that."""

    def birth(name: Value) -> int:
        if name.op is None:
            return lifetimes.position[name.block]
        return lifetimes.exit.get(name.op) or lifetimes.position.get(name.op, -1)

    def earlier(pair: tuple[Value, Value]) -> list[tuple[Value, Value]]:
        old, new = sorted(pair, key=birth)
        if birth(old) < birth(new):
            return [(old, each) for each in lifetimes.handed_to(new)]
        names_of, ways = lifetimes.names_of, zip(sources_of(old), sources_of(new), strict=False)
        return [(a, b) for x, y in ways for a in names_of(x) for b in names_of(y)]

    return any(a is b for a, b in closure([(one, other)], earlier))


def _unsettled(value: Value) -> IRError:
    return _owner(value).error(
        "hands on a buffer that a loop allocates, and that cannot be kept at a fixed address;"
        " allocate it outside the loop"
    )


def _home_for(value: Value) -> Alloc:
    """An allocation for it, not yet in the kernel."""
    type, op = memref_type(value), _owner(value)
    makers = closure([value], lambda v: [v.op.source] if isinstance(v.op, Cast) else sources_of(v))
    leaves = [each for each in makers if not (isinstance(each.op, Cast) or sources_of(each))]
    sizes: list[Index] = []
    for axis, static in enumerate(type.shape):
        size, *others = (
            {extent_of(each, axis) for each in leaves} if static == DYNAMIC else [static]
        )
        if others or size is None or (isinstance(size, Value) and _is_inside(size, op)):
            raise _unsettled(value).note(op, f"its size along axis {axis} may change")
        sizes.append(size)
    shape = tuple([DYNAMIC if isinstance(size, Value) else size for size in sizes])
    plain = MemRefType(shape, type.element, None, type.space)
    mine, theirs = plain.strided, type.strided
    assert mine is not None
    if not theirs or not can_be_equal((0, *mine.strides), (theirs.offset, *theirs.strides)):
        raise _unsettled(value).note(op, f"it has the layout of {type}, unlike an allocation")
    dynamic = [size for size in sizes if isinstance(size, Value)]
    return Alloc.build(op.location, dynamic_sizes=dynamic, memref=plain)


def _isolate(op: Structured, homes: dict[Value, Alloc]) -> list[Copy]:
    """Replaces handovers by copies. A region works on copies of its own, so that those into the
    homes can be made one after another."""
    buffers: dict[Value, Value] = {}
    copies = []
    for value in [each for each in _received(op) if each in homes]:
        if value not in buffers:
            home = _allocate(Builder.before(op), homes[value], value)
            buffers |= dict.fromkeys(_twins(value), home)
    for value, buffer in buffers.items():
        builder = Builder.before(op if value.op else value.block.ops[0])
        if value.op is None:
            own = _allocate(builder, homes[value], value)
            copies.append(builder.create(Copy, src=buffer, dst=own))
            buffer = own
        value.replace_with(_cast(builder, buffer, value))
    owns = {copy.dst for copy in copies}
    for edge in {edge.op: edge for edge in op.edges()}.values():
        sender, first = edge.op, edge.span.start or 0
        places = {at: each for at, each in enumerate(edge.targets, first) if each in buffers}
        # What is only passed along goes first, while its own home still holds it.
        for at in sorted(places, key=lambda at: sender.operands[at] not in owns):
            home = buffers[places[at]]
            copies.append(Builder.before(sender).create(Copy, src=sender.operands[at], dst=home))
            sender.set_operand(at, _cast(Builder.before(op), home, places[at]))
    return copies


def _allocate(builder: Builder, like: Alloc, value: Value) -> Value:
    buffer = builder.insert(like.clone()).memref
    roots = [each for each in roots_of(value) if isinstance(each.op, Allocates)]
    marks = [user for root in roots for user in root.users if SIZE_MARK in user.attributes]
    if like.dynamic_sizes and marks:
        size = {SIZE_MARK: marks[0].attributes[SIZE_MARK]}
        builder.insert(Mark.build(builder.location, size, src=buffer))
    return buffer


def _cast(builder: Builder, buffer: Value, like: Value) -> Value:
    return builder.compute(Cast, source=buffer, dest=like.type)
