from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from itertools import takewhile
from typing import NamedTuple

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.scf.base import Construct, Yield
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.resource import ResourceAlloca, ResourceDealloca, ResourceSize
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.handover import Handover, can_carry, construct_of
from pyrepro_opt.passes.stream.allocation.ownership import Life, Lives
from pyrepro_opt.passes.stream.allocation.timepoints import joined, result_after, without_implied
from pyrepro_opt.pipeline import Pass, count, option


@dataclass(frozen=True)
class AutomaticReferenceCounting(Pass, name="iree-stream-automatic-reference-counting"):
    """Frees each allocation after its last use, once all work on it is done.

    What is exported, stored in a global, retained or used in another block of a function is left
    to the runtime's own counting.
    """

    thorough: bool = option(
        False,
        "Whether to take functions with calls or branches too, and to add to conditionals and"
        " loops what it takes to free the transients that they use or hand on.",
    )

    def run(self, op: Op) -> None:
        lives = Lives()
        functions = [each for each in host_functions(op) if self.thorough or _is_simple(each)]
        # Callers look into callees, so nothing changes until all is decided.
        for plan in [_Plan(function, lives, self.thorough) for function in functions]:
            plan.carry_out()


def _is_simple(function: Function) -> bool:
    return len(function.regions[0].blocks) == 1 and not function.walk(Call)


class _Owner(NamedTuple):
    resource: Value
    allocation: ResourceAlloca
    life: Life
    nested: list[Value]
    """Results of conditionals and loops that stand for the work on it inside them."""


class _Plan:
    def __init__(self, function: Function, lives: Lives, thorough: bool) -> None:
        self.function = function
        self.thorough = thorough
        self.last_owners: list[_Owner] = []
        self.received: list[Value] = []
        self.leaving: dict[tuple[Op, int], Value] = {}
        self.constructs: set[Op] = set()
        found: list[tuple[Value, ResourceAlloca]] = []
        for op in function.walk():
            if isinstance(op, ResourceAlloca) and not op.indeterminate_lifetime:
                found.append((op.result, op))
            elif isinstance(op, Call):
                found += lives.given_by(op)
        seen = set()
        for resource, allocation in found:
            if resource not in seen and (life := lives.of(resource)):
                seen.add(resource)
                owner = _Owner(resource, allocation, life, [])
                found += [(heir, allocation) for heir in self._add(owner)]
        if not self.last_owners:
            self.constructs.clear()

    def _add(self, owner: _Owner) -> list[Value]:
        """Returns the values that own the resource after it."""
        resource, _, life, nested = owner
        home, heirs = resource.block, []
        inside: dict[Op, list[Timeline]] = {}
        for user in life.users:
            if isinstance(user, Timeline) and user.signalled and user.block is not home:
                inside.setdefault(user.ancestor_in(home) or user, []).append(user)
        unseen = []
        for construct, work in inside.items():
            if life.exit is None and (result := result_after(construct, work)):
                nested.append(result)
            else:
                unseen += work
        if not self.thorough and (unseen or life.exit is not None):
            return []
        if life.exit is None:
            self.last_owners.append(owner)
        elif isinstance(home.parent, Construct) and can_carry(home.parent):
            if lifetime_of(resource) != "transient":
                return []
            self.leaving[home.terminator, life.exit] = resource
            edges = [edge for edge in home.parent.edges() if edge.op is home.terminator]
            heirs = [edge.targets[life.exit - edge.span.start] for edge in edges]
        else:
            return []
        if not isinstance(resource.op, ResourceAlloca | Call):
            self.received.append(resource)
            self.constructs.add(construct_of(resource))
        for user in unseen:
            self.constructs.update(takewhile(lambda op: op is not home.parent, user.ancestors()))
        return heirs

    def carry_out(self) -> None:
        # An op that is extended is replaced, so it is held by a terminator inside it.
        users = [[_stand_in(op) for op in owner.life.users] for owner in self.last_owners]
        handover = Handover(self.function, self.constructs, self.received, self.leaving)
        for owner, ops in zip(self.last_owners, users, strict=True):
            _free(owner, ops, handover, keeps_concurrency=self.thorough)
            count("frees")


def _stand_in(op: Op) -> Op:
    return op.regions[0].entry.terminator if isinstance(op, Construct) else op


def _free(owner: _Owner, users: list[Op], handover: Handover, keeps_concurrency: bool) -> None:
    resource = handover.renamed.get(owner.resource, owner.resource)
    home, flag = resource.block, handover.flags.get(owner.resource)
    peers = [peer for op in (resource.op, *users) if op and (peer := op.ancestor_in(home))]
    last = reduce(
        lambda one, other: other if one.is_before(other) else one, peers or [home.terminator]
    )
    builder = Builder.after(last) if peers else Builder.before(last)
    ends = [op.signalled if isinstance(op, Timeline) else handover.done.get(op) for op in peers]
    ends += [handover.renamed.get(each, each) for each in owner.nested]
    if resource.op is None:
        ends.append(handover.done[home])
    awaited = without_implied([each for each in ends if each])
    timepoint = joined(builder, awaited)
    size = size_of(resource, last) or builder.create(ResourceSize, operand=resource).result
    affinity = owner.allocation.affinity
    free = ResourceDealloca.build(
        owner.allocation.location,
        affinity=affinity,
        prefer_origin=affinity is None or resource is not owner.allocation.result,
        operand=resource,
        operand_size=size,
        await_timepoint=timepoint,
    )
    if flag:
        then = Block()
        then.append(free)
        then.append(Yield.build(free.location))
        builder.create(If, condition=flag, then_region=Region([then]))
        return
    builder.insert(free)
    # Later work waits for the free too, so that it can have the memory.
    if awaited and not keeps_concurrency:
        timepoint = next((each for each in awaited if each.op is last), timepoint)
    later = [
        op for op in timepoint.users if (peer := op.ancestor_in(home)) and free.is_before(peer)
    ]
    timepoint.replace_with(free.result_timepoint, later)
