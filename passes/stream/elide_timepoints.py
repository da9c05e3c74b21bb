from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from pyrepro_opt.analysis.memory.timepoints import Coverage, immediate_timepoints
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.findings import WARNINGS
from pyrepro_opt.dialects.scf.branches import Selection
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointJoin
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count


class ElideTimepoints(Pass, name="iree-stream-elide-timepoints"):
    """Drops the waits that others imply, and leaves to the device those that the host need not do.

    A timepoint in a join becomes immediate if another there covers it on every path. A host wait
    also orders work that does not use its results, so it is moved or dropped only if the linter's
    analysis finds no new hazard in a trial.
    """

    def run(self, op: Op) -> None:
        for function in _safe_to_relax(op):
            count("host waits", _relax(function))
        coverage = Coverage()
        joins = [join for function in host_functions(op) for join in function.walk(TimepointJoin)]
        needless = {join: coverage.reached_before(join.awaited, join.awaited) for join in joins}
        for timepoint in reversed(immediate_timepoints(op)):
            if timepoint.users and not timepoint.constant:
                timepoint.replace_with(joined(_after(timepoint), ()))
                count("immediate")
        for join, covered in needless.items():
            for timepoint in covered:
                if join in timepoint.users and not timepoint.constant:
                    timepoint.replace_with(joined(Builder.before(join), ()), [join])
                    count("covered")


def _after(value: Value) -> Builder:
    if value.op:
        return Builder.after(value.op)
    return Builder(value.block, value.block.first, value.location)


def _safe_to_relax(root: Op) -> list[Function]:
    functions = list(host_functions(root))
    places = {i for i, function in enumerate(functions) if function.walk(TimepointAwait)}
    known = None
    while places:
        trial = root.clone()
        copies = list(host_functions(trial))
        texts = {i: copies[i].walk() for i in places}
        for place in places:
            _relax(copies[place])
        places = {i for i in places if copies[i].walk() != texts[i]}
        if not places:
            break
        found = _doubts(trial)
        if any(found) and known is None:
            known = _doubts(root)
        worse = {i for i, doubts in enumerate(found) if doubts and known and doubts - known[i]}
        worse |= {i for i in places if None in found[i]}
        if not worse:
            break
        # A hazard in a function that did not change may come of any that did.
        places = places - worse if places & worse else set()
    return [functions[i] for i in sorted(places)]


def _doubts(root: Op) -> list[Counter[Hashable]]:
    """For each function, what the analysis has against it. None stands for what it cannot see."""
    hazards, gaps = analyse(root)
    return [
        Counter(
            [None] * (function in gaps)
            + [
                (each.kind, each.op.location, each.is_certain)
                for each in hazards.get(function, ())
                if each.kind not in WARNINGS
            ]
        )
        for function in host_functions(root)
    ]


def _relax(function: Function) -> int:
    """Returns how many host waits are gone."""
    gone = 0
    for wait in function.walk(TimepointAwait):
        if wait.sync or not wait.result_users():
            continue
        for user in wait.result_users():
            if isinstance(user, Timeline) and user.can_await and user.signalled:
                _also_await(user, wait.await_timepoint)
                for ready, resource in zip(wait.outputs, wait.resource_operands, strict=True):
                    ready.replace_with(resource, [user])
        if wait.result_users():
            _sink(wait)
        else:
            wait.erase()
            gone += 1
    return gone


def _also_await(op: Timeline, timepoint: Value) -> None:
    if timepoint in op.awaited:
        return
    if op.fields[op.awaits].arity == "many" and not getattr(op, "await_limit", None):
        setattr(op, op.awaits, [*op.awaited, timepoint])
    else:
        op.set_awaited(joined(Builder.before(op), [*op.awaited, timepoint]))


def _sink(wait: TimepointAwait) -> None:
    """Moves it past the conditionals that do not need it, and into the one branch that does."""
    users, op = wait.result_users(), wait.next
    while op and not op.is_terminator:
        inside = [user for user in users if op.block and user.ancestor_in(op.block) is op]
        if not inside:
            following = op.next
            if isinstance(op, Selection):
                wait.move_after(op)
            op = following
            continue
        branches = [each.entry for each in op.regions if each.blocks and isinstance(op, Selection)]
        only = next((b for b in branches if all(user.ancestor_in(b) for user in users)), None)
        if only is None:
            return
        op = only.first
        only.insert(wait, op)
