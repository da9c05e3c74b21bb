from __future__ import annotations

from functools import reduce
from itertools import takewhile

from pyrepro_opt.analysis.memory.timepoints import without_implied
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
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.allocation.carrier import Carrier, can_carry, construct_of
from pyrepro_opt.passes.stream.allocation.ownership import LiveRange, Ownership
from pyrepro_opt.passes.stream.allocation.routes import CfgEdge, outermost
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count, option


class AutomaticReferenceCounting(Pass, name="iree-stream-automatic-reference-counting"):
    """Frees each allocation after its last use, once all work on it is done.

    What is exported, stored in a global or retained is left to the runtime's own counting.
    """

    thorough: bool = option(
        False,
        "Whether to take functions with calls or branches too, and to add to conditionals,"
        " loops and blocks what it takes to free the transients that they use or hand on.",
    )

    def run(self, op: Op) -> None:
        ownership = Ownership()
        functions = [each for each in host_functions(op) if self.thorough or _is_simple(each)]
        # Callers look into callees, so nothing changes until all is decided.
        for plan in [_Plan(function, ownership, self.thorough) for function in functions]:
            plan.carry_out()


def _is_simple(function: Function) -> bool:
    return len(function.regions[0].blocks) == 1 and not function.walk(Call)


class _Owner(NamedTuple):
    resource: Value
    allocation: ResourceAlloca
    live: LiveRange
    nested: list[Value]
    """Results of conditionals and loops that stand for the work on it inside them."""


class _Plan:
    def __init__(self, function: Function, ownership: Ownership, thorough: bool) -> None:
        self.function = function
        self.thorough = thorough
        self.order = ownership.order
        self.last_owners: list[_Owner] = []
        self.received: list[Value] = []
        self.leaving: dict[tuple[Op, int], Value] = {}
        self.constructs: set[Op] = set()
        self.blocks: dict[Block, None] = {}
        """Those that start with something to free."""
        self.arguments: list[Value] = []
        self.branching: dict[tuple[CfgEdge, Value], Value] = {}
        found = [each for op in function.walk() for each in ownership.made_by(op)]
        seen = set()
        for resource, allocation in found:
            if resource not in seen and (live := ownership.of(resource)):
                seen.add(resource)
                owner = _Owner(resource, allocation, live, [])
                found += [(taker, allocation) for taker in self._add(owner)]

    def _add(self, owner: _Owner) -> list[Value]:
        """Returns the values that own the resource after it."""
        resource, _, live, nested = owner
        home, next_owners = resource.block, []
        stays = live.exit is None and live.route is None
        inside: dict[Op, list[Timeline]] = {}
        for user in live.users:
            construct = outermost(user, home)
            if isinstance(user, Timeline) and user.signalled and construct is not user:
                inside.setdefault(construct, []).append(user)
        unseen = []
        for construct, work in inside.items():
            if stays and (result := self.order.result_after(construct, work)):
                nested.append(result)
            else:
                unseen += work
        if not self.thorough and (unseen or not stays):
            return []
        if stays:
            self.last_owners.append(owner)
        elif lifetime_of(resource) != "transient":
            return []
        elif route := live.route:
            if route.last_blocks or route.last_edges:
                self.last_owners.append(owner)
            self.blocks.update(dict.fromkeys(route.entered))
            self.branching.update(dict.fromkeys(route.next_owners, resource))
            next_owners = [taker for _, taker in route.next_owners]
        elif (
            live.exit is not None and isinstance(home.parent, Construct) and can_carry(home.parent)
        ):
            self.leaving[home.terminator, live.exit] = resource
            edges = [edge for edge in home.parent.edges() if edge.op is home.terminator]
            next_owners = [edge.targets[live.exit - edge.span.start] for edge in edges]
        else:
            return []
        if resource.op is None and home.parent is self.function:
            self.arguments.append(resource)
            self.blocks[home] = None
        elif not isinstance(resource.op, ResourceAlloca | Call):
            self.received.append(resource)
            self.constructs.add(construct_of(resource))
        for user in unseen:
            self.constructs.update(takewhile(lambda op: op is not home.parent, user.ancestors()))
        return next_owners

    def carry_out(self) -> None:
        if not self.last_owners:
            return
        # An op that is extended is replaced, so it is held by a terminator inside it.
        users = [[_stand_in(op) for op in owner.live.users] for owner in self.last_owners]
        carrier = Carrier(self.function, self.constructs, self.received, self.leaving)
        body = self.function.regions[0]
        carrier.between_blocks(body, self.blocks, self.arguments, self.branching)
        middles: dict[CfgEdge, Block] = {}
        for owner, ops in zip(self.last_owners, users, strict=True):
            route = owner.live.route
            for block in route.last_blocks if route else [None]:
                _free_in(block, owner, ops, carrier, keeps_concurrency=self.thorough)
            for edge in route.last_edges if route else ():
                if edge not in middles:
                    middles[edge] = edge.split()
                end = middles[edge].terminator
                _free(owner, Builder.before(end), end, carrier.at_end(edge.source), carrier)


def _stand_in(op: Op) -> Op:
    return op.regions[0].entry.terminator if isinstance(op, Construct) else op


def _free_in(
    block: Block | None, owner: _Owner, users: list[Op], carrier: Carrier, keeps_concurrency: bool
) -> None:
    """Frees it after its last use in a block. None is the block that defines it."""
    resource = carrier.renamed.get(owner.resource, owner.resource)
    block = block or resource.block
    peers = [peer for op in (resource.op, *users) if op and (peer := op.ancestor_in(block))]
    last = reduce(
        lambda one, other: other if one.is_before(other) else one, peers or [block.terminator]
    )
    builder = Builder.after(last) if peers else Builder.before(last)
    ends = [op.signalled if isinstance(op, Timeline) else carrier.done.get(op) for op in peers]
    ends += [carrier.renamed.get(each, each) for each in owner.nested]
    if resource.op is None or block is not resource.block:
        ends.append(carrier.done[block])
    awaited = without_implied([each for each in ends if each])
    timepoint = joined(builder, awaited)
    free = _free(owner, builder, last, timepoint, carrier)
    if free.block is not block:
        return
    # Later work waits for the free too, so that it can have the memory.
    if awaited and not keeps_concurrency:
        timepoint = next((each for each in awaited if each.op is last), timepoint)
    later = [
        op for op in timepoint.users if (peer := op.ancestor_in(block)) and free.is_before(peer)
    ]
    timepoint.replace_with(free.result_timepoint, later)


def _free(
    owner: _Owner, builder: Builder, last: Op, idle: Value, carrier: Carrier
) -> ResourceDealloca:
    """The free is under a condition if the owner does not always hold an allocation."""
    resource = carrier.renamed.get(owner.resource, owner.resource)
    affinity = owner.allocation.affinity
    free = ResourceDealloca.build(
        owner.allocation.location,
        affinity=affinity,
        prefer_origin=affinity is None or resource is not owner.allocation.result,
        operand=resource,
        operand_size=size_of(resource, last)
        or builder.create(ResourceSize, operand=resource).result,
        await_timepoint=idle,
    )
    count("frees")
    if flag := carrier.flags.get(owner.resource):
        then = Block()
        then.append(free)
        then.append(Yield.build(free.location))
        builder.create(If, condition=flag, then_region=Region([then]))
        return free
    return builder.insert(free)
