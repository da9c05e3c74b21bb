"""Joining timepoints, and what reaching one implies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pyrepro_opt.dialects.scf.base import Construct
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate, TimepointJoin
from pyrepro_opt.dialects.stream.types import TIMEPOINT
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder

_LOOK_BACK = 64
"""How many timepoints to look through for one that is implied. It is safe to miss it."""
_CONSTRUCTS_BACK = 6


def joined(builder: Builder, timepoints: Iterable[Value]) -> Value:
    """A timepoint that is reached when all of these are."""
    join = TimepointJoin.of(builder, timepoints)
    return join or builder.create(TimepointImmediate).result_timepoint


def implied(timepoints: Iterable[Value]) -> Iterator[Value]:
    """The timepoints, and then those that are surely reached before them, nearest first."""
    found = list(dict.fromkeys(timepoints))
    seen = set(found)
    for timepoint in found:
        yield timepoint
        for earlier in timepoint.op.awaited if isinstance(timepoint.op, Timeline) else ():
            if earlier not in seen:
                seen.add(earlier)
                found.append(earlier)


def nearest_implied(timepoints: Iterable[Value]) -> list[Value]:
    return list(islice(implied(timepoints), _LOOK_BACK))


def pin(ready: Value, users: Iterable[Op]) -> None:
    """Passes what a host wait gives through an optimization barrier, on its way to `users`."""
    assert ready.op is not None
    barrier = OptimizationBarrier([ready], [ready.type], location=ready.location)
    ready.replace_with(Builder.after(ready.op).insert(barrier).results[0], users)


def without_implied(timepoints: Sequence[Value]) -> list[Value]:
    earlier = [each for t in timepoints if isinstance(t.op, Timeline) for each in t.op.awaited]
    covered = set(islice(implied(earlier), len(earlier) + _LOOK_BACK))
    return [each for each in timepoints if each not in covered]


def result_after(construct: Op, work: Sequence[Timeline]) -> Value | None:
    """A result of a conditional or a loop that is reached after each run of some ops inside."""
    needed = {}
    for block in [block for region in construct.regions for block in region.blocks]:
        inside: dict[Op, list[Timeline]] = {}
        for op in work:
            if peer := op.ancestor_in(block):
                inside.setdefault(peer, []).append(op)
        needed[block] = [
            peer.signalled if isinstance(peer, Timeline) else result_after(peer, ops)
            for peer, ops in inside.items()
        ]
    # Counted from the end, a carried value has one place among results, arguments and operands.
    for place, result in enumerate(construct.results, -len(construct.results)):
        if result.type is TIMEPOINT and all(
            len(block.terminator.operands) >= -place
            and _implies(block.terminator.operands[place], earlier, set())
            for block, timepoints in needed.items()
            for earlier in (*timepoints, *_carried(construct, block, place))
        ):
            return result
    return None


def _carried(construct: Op, block: Block, place: int) -> list[Value | None]:
    """What stands for a loop's earlier iterations."""
    if not (isinstance(construct, Construct) and construct.is_loop):
        return []
    return [block.arguments[place] if len(block.arguments) >= -place else None]


def _implies(timepoint: Value, earlier: Value | None, entered: set[Value]) -> bool:
    found = nearest_implied([timepoint])
    if earlier in found:
        return True
    for each in found:
        construct = each.op or each.block.parent
        if isinstance(construct, Construct) and len(entered) < _CONSTRUCTS_BACK:
            if each in entered:  # Around a loop: it holds now if it held on the way in.
                return True
            sources = [source for source, target in construct.handovers() if target is each]
            return all(_implies(source, earlier, {*entered, each}) for source in sources)
    return False
