"""Chooses a wave for each op of an execution region. It knows ops and buffers only by number."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from pyrepro_opt.ir.tuples import NamedTuple

_REACH = 32
"""How many waves back an op may move, where it overlaps one chain of work with another."""
_BISECTIONS = 4

Waves = list[int]
"""The wave of each op, from zero."""


class Work(NamedTuple):
    """Ops in an order that they can run in, and the transient buffers that they touch."""

    before: Sequence[dict[int, bool]]
    """The ops that each follows, and for each whether it must be in an earlier wave."""
    buffers: Sequence[Sequence[int]] = ()
    sizes: Sequence[int] = ()


def latest_waves(work: Work, in_order: bool) -> Waves:
    """Each op as late as it can be. With `in_order`, no op passes another."""
    depths, deepest = [0] * len(work.before), 0
    for op in reversed(range(len(depths))):
        deepest = max(deepest, depths[op])
        depth = depths[op] = deepest if in_order else depths[op]
        for earlier, gap in work.before[op].items():
            depths[earlier] = max(depths[earlier], depth + gap)
    return [deepest - depth for depth in depths]


def peak(work: Work, waves: Waves) -> int:
    """The most bytes that are live in any wave."""
    first, last = [len(waves)] * len(work.sizes), [0] * len(work.sizes)
    for wave, buffers in zip(waves, work.buffers, strict=True):
        for buffer in buffers:
            first[buffer], last[buffer] = min(first[buffer], wave), max(last[buffer], wave)
    changes = [0] * (len(waves) + 1)
    for start, end, size in zip(first, last, work.sizes, strict=True):
        changes[start] += size
        changes[end + 1] -= size
    return max(accumulate(changes))


def leaner_waves(work: Work, given: Waves, may_add_waves: bool) -> Waves:
    """Waves with a strictly lower peak, if some are found, or else those given."""
    most = len(given) if may_add_waves else max(given) + 1
    orders = [list(range(len(given))), _frugal_order(work)]
    low, order = min([(peak(work, _one_by_one(each)), each) for each in orders])
    best, high, limit = given, peak(work, given), low
    for _ in range(1 + _BISECTIONS):
        if limit >= high:
            break
        tries = (_fill_waves(work, order, limit, reach) for reach in (1, _REACH))
        if found := next((waves for waves in tries if max(waves) < most), None):
            best, high = found, peak(work, found)
        else:
            low = limit + 1
        limit = (low + high) // 2
    return best


def _one_by_one(order: Sequence[int]) -> Waves:
    return sorted(range(len(order)), key=order.__getitem__)


def _users(work: Work) -> list[int]:
    counts = [0] * len(work.sizes)
    for buffers in work.buffers:
        for buffer in buffers:
            counts[buffer] += 1
    return counts


def _frugal_order(work: Work) -> list[int]:
    """The given order, but an op that frees as much as it takes runs once it can, and one that
    needs no other waits until it is needed."""
    before, buffers, sizes = work
    after: list[list[int]] = [[] for _ in before]
    for op, earlier in enumerate(before):
        for each in earlier:
            after[each].append(op)
    is_lazy = [bool(later) and not earlier for earlier, later in zip(before, after, strict=True)]
    missing = [sum(not is_lazy[each] for each in earlier) for earlier in before]
    users = _users(work)
    left = list(users)
    order: dict[int, None] = {}

    def pays(op: int) -> bool:
        taken = sum(sizes[each] for each in buffers[op] if left[each] == users[each])
        return taken <= sum(sizes[each] for each in buffers[op] if left[each] == 1)

    for start in range(len(before)):
        pending = [] if is_lazy[start] or start in order else [start]
        while pending:
            op = pending.pop()
            for each in [*(earlier for earlier in before[op] if earlier not in order), op]:
                order[each] = None
                for buffer in buffers[each]:
                    left[buffer] -= 1
            for later in reversed(after[op]):
                missing[later] -= 1
                if not missing[later] and all(map(order.__contains__, before[later])):
                    pending += [later] * pays(later)
    return list(order)


def _fill_waves(work: Work, order: Sequence[int], limit: int, reach: int) -> Waves:
    """Takes the ops in order, and moves each up to `reach` waves back while `limit` bytes suffice.

    A new wave holds just what is live at that point of the order, so the peak is never above both
    the limit and that of the order itself.
    """
    sizes, left = work.sizes, _users(work)
    waves, first, last = [0] * len(order), [-1] * len(sizes), [0] * len(sizes)
    loads: list[int] = []
    live = 0
    for op in order:
        buffers, wave = work.buffers[op], len(loads)
        bounds = [waves[earlier] + gap for earlier, gap in work.before[op].items()]
        earliest = max(0, wave - reach, *bounds, *(first[each] for each in buffers))
        taken = sum([sizes[each] for each in buffers if first[each] < 0])
        while wave > earliest and loads[wave - 1] + taken <= limit:
            wave -= 1
        if wave == len(loads):
            loads.append(live)
        waves[op] = wave
        loads[wave:] = [load + taken for load in loads[wave:]]
        live += taken
        for buffer in buffers:
            first[buffer] = wave if first[buffer] < 0 else first[buffer]
            last[buffer] = max(last[buffer], wave)
            left[buffer] -= 1
            if not left[buffer]:
                live -= sizes[buffer]
                for later in range(last[buffer] + 1, len(loads)):
                    loads[later] -= sizes[buffer]
    return waves
