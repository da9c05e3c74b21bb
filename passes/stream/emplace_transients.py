from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise, takewhile, zip_longest

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.timepoints import Coverage
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.arith.integers import MaxUI
from pyrepro_opt.dialects.scf.branches import Selection
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.resource import (
    ResourceAlloca,
    ResourceDealloca,
    ResourcePack,
    ResourceSubview,
    ResourceTransients,
)
from pyrepro_opt.dialects.stream.types import RESOURCE, lifetime_of
from pyrepro_opt.ir.attributes import UNIT
from pyrepro_opt.ir.diagnostics import Diagnostic, emit
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import (
    Call,
    ControlFlow,
    Function,
    Structured,
    function_of,
    is_public,
    with_callees,
)
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.allocation.carrier import Carrier, can_carry
from pyrepro_opt.passes.stream.allocation.recomputing import recipe, recomputed
from pyrepro_opt.passes.stream.allocation.routes import outermost
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count

STORAGE_LAYOUT = "stream.experimental.transients"
"""The attribute on the pack that lays out the caller's storage."""


class EmplaceTransients(Pass, name="iree-stream-emplace-transients"):
    """Takes a function's transients out of the storage that `stream.resource.transients` names.

    Each gets bytes of its own, but for those in different branches of a conditional. One in a loop
    waits for its last iteration's work. One that cannot lie there stays, with a warning.
    """

    def run(self, op: Op) -> None:
        asking = {f: found for f in host_functions(op) if (found := f.walk(ResourceTransients))}
        if not asking:
            return
        aliases, chosen = Aliases(op, RESOURCE.accepts), {}
        for function, requests in asking.items():
            _check(function, requests)
            chosen[function] = _chosen(function, requests[0], aliases)
        for function, requests in asking.items():
            if users := chosen[function]:
                _order_iterations(function, users)
                _emplace(function, users, requests[0])
            for each in requests:
                each.replace_with([each.resource, joined(Builder.before(each), each.awaited)])


def _check(function: Function, requests: Sequence[ResourceTransients]) -> None:
    first = requests[0]
    if not is_public(function):
        raise function.error("names storage for its transients, which only public functions can")
    if lifetime_of(first.storage) != "transient" or recipe(_storage(first)) is None:
        raise first.error("needs transient storage that comes from the function's arguments")
    for other in requests[1:]:
        if _origins(other.storage) != _origins(first.storage):
            error = other.error("names a second storage, but a function can have only one")
            raise error.note(first, "this names the first")


def _storage(request: ResourceTransients) -> list[Value]:
    return [request.storage, request.storage_size]


def _origins(value: Value) -> set[Value]:
    return {v for v in closure([value], lambda v: v.op.operands if v.op else ()) if not v.op}


def _chosen(
    function: Function, request: ResourceTransients, aliases: Aliases
) -> dict[ResourceAlloca, list[Op]]:
    """The allocations that can lie in the storage, each with the ops that use it."""
    chosen = {}
    for op in _transients(function):
        names = aliases.downstream([op.result])
        values = [each for each in names if isinstance(each, Value)]
        users = list(
            {u: None for value in values for u in value.users if not u.ancestor(WorkRegion)}
        )
        frees = [user.operand for user in users if isinstance(user, ResourceDealloca)]
        leaves = any(link.target is None for name in names for link in aliases.targets(name))
        if len(values) < len(names) or leaves:
            _warn(op, "it outlives the call")
        elif op.affinity and request.affinity and op.affinity is not request.affinity:
            _warn(op, "it is on another device")
        elif recipe([op.storage_size]) is None:
            _warn(op, "its size does not follow from the function's arguments")
        elif not set(aliases.upstream(frees)) <= set(names):
            _warn(op, "its free may also be that of another resource")
        elif _repeats(op) and not _stays_in_iteration(op, users):
            _warn(op, "it may still be needed when its loop comes round again")
        else:
            chosen[op] = users
    for callee in with_callees([function])[1:]:
        for op in _transients(callee):
            _warn(op, "it is in another function")
    return chosen


def _transients(function: Function) -> list[ResourceAlloca]:
    return [op for op in function.walk(ResourceAlloca) if lifetime_of(op.result) == "transient"]


def _warn(op: Op, reason: str) -> None:
    message = f"this transient is allocated, not taken from the caller's storage: {reason}"
    emit(Diagnostic("warning", op.location, message))


def _holders(op: Op) -> list[Op]:
    """The conditionals and loops around it, innermost first."""
    return list(takewhile(lambda each: not isinstance(each, Function), op.ancestors()))


def _is_on_cycle(op: Op) -> bool:
    """Whether branches can lead back to it."""
    block = [op, *_holders(op)][-1].block
    assert block is not None
    return block in closure(block.successors, lambda each: each.successors)


def _is_loop(op: Op) -> bool:
    return not isinstance(op, Structured) or op.is_loop


def _repeats(op: Op) -> bool:
    return any(map(_is_loop, _holders(op))) or _is_on_cycle(op)


def _stays_in_iteration(op: ResourceAlloca, users: Sequence[Op]) -> bool:
    """Whether timepoints alone tell when one iteration is done with it."""
    home = op.result.block
    return all(
        not (user.is_terminator or isinstance(user, Call | ControlFlow))
        and function_of(user) is function_of(op)
        and (_is_on_cycle(op) or user.ancestor_in(home))
        and all(map(can_carry, _holders(user)))
        for user in (op, *users)
    )


def _order_iterations(function: Function, users: dict[ResourceAlloca, list[Op]]) -> None:
    """Makes each allocation in a loop wait for the work of the iterations before."""
    starts: dict[ResourceAlloca, list[Block]] = {}
    constructs: set[Op] = set()
    body, order = function.regions[0], Coverage()
    for op in filter(_repeats, users):
        work = [each for each in users[op] if isinstance(each, Timeline) and each.signalled]
        chain = [op, *_holders(op)]
        starts[op] = [
            inner.block
            for inner, holder in pairwise(chain)
            if inner.block and _is_loop(holder) and not _awaits_last_trip(op, holder, work, order)
        ]
        if _is_on_cycle(op) and (block := outermost(op, body.entry).block):
            starts[op].append(block)
        if starts[op]:
            constructs.update([holder for each in (op, *work) for holder in _holders(each)])
    carrier = Carrier(function, constructs, (), {})
    if any(block.region is body for blocks in starts.values() for block in blocks):
        carrier.between_blocks(body, body.blocks[1:], (), {})
    for op, blocks in starts.items():
        if blocks:
            earlier = [carrier.done[block] for block in blocks]
            op.set_awaited(joined(Builder.before(op), [*op.awaited, *earlier]))


def _awaits_last_trip(
    op: ResourceAlloca, loop: Op, work: Sequence[Timeline], order: Coverage
) -> bool:
    if len(loop.regions) != 1 or not (result := order.result_after(loop, work)):
        return False
    carried = loop.regions[0].entry.arguments[result.index - len(loop.results)]
    return any(order.covers(each, carried) for each in op.awaited)


def _emplace(
    function: Function, users: dict[ResourceAlloca, list[Op]], request: ResourceTransients
) -> None:
    builder = Builder.before(_before_all(list(users), function))
    chosen = set(users)
    slots = [slot for block in function.regions[0].blocks for slot in _slots(block, chosen)]

    def larger(one: Value, other: Value) -> Value:
        return builder.compute(MaxUI, lhs=one, rhs=other)

    storage, size = recomputed(_storage(request), builder)
    sizes = [reduce(larger, recomputed([op.storage_size for op in s], builder)) for s in slots]
    pack = builder.create(
        ResourcePack,
        lifetime_intervals=(0, 0) * len(slots),
        dynamic_slice_sizes=sizes,
        packed_offsets=[INDEX] * len(slots),
    )
    pack.set_attribute(STORAGE_LAYOUT, UNIT)
    used = builder.create(
        ResourceSubview,
        source=storage,
        source_size=size,
        source_offset=builder.index(0),
        result_size=pack.total_length,
    ).result
    for slot, offset in zip(slots, pack.packed_offsets, strict=True):
        for op in slot:
            for free in users[op]:
                if isinstance(free, ResourceDealloca) and free.block:
                    free.replace_with([joined(Builder.before(free), free.awaited)])
            here = Builder.before(op)
            view = here.create(
                ResourceSubview,
                source=used,
                source_size=pack.total_length,
                source_offset=offset,
                result_size=op.storage_size,
            )
            op.replace_with([view.result, joined(here, op.awaited)])
            count("emplaced")


def _before_all(ops: Sequence[Op], function: Function) -> Op:
    """The last op that comes no later than any of them, on every path."""
    first, dominance = ops[0], Dominance()
    for op in [first, *_holders(first)]:
        if op.block and all(each.ancestor_in(op.block) for each in ops):
            return op
    entry = function.regions[0].entry
    assert op.block is not None
    blocks = [outermost(each, entry).block for each in ops]
    is_first = all(each and dominance.block_dominates(op.block, each) for each in blocks)
    return (
        op
        if is_first
        else next(filter(None, (each.ancestor_in(entry) for each in ops)), entry.terminator)
    )


def _slots(block: Block, chosen: set[ResourceAlloca]) -> list[list[ResourceAlloca]]:
    """The allocations in a block, in groups of which at most one runs in a call."""
    slots: list[list[ResourceAlloca]] = []
    for op in block.ops:
        if isinstance(op, ResourceAlloca) and op in chosen:
            slots.append([op])
        inside = [_slots(each, chosen) for region in op.regions for each in region.blocks]
        if any(inside) and isinstance(op, Selection) and can_carry(op) and not _repeats(op):
            slots += [[a for slot in row if slot for a in slot] for row in zip_longest(*inside)]
        else:
            slots += [slot for each in inside for slot in each]
    return slots
