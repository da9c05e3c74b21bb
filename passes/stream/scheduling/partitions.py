"""Shares out the work of a block among submissions.

The block is walked from its end. Partitions are numbered as they are opened, and one only ever
depends on those with higher numbers, so no two can depend on each other. All that an op must
know of what follows it is then one number: the lowest partition that it may still join.
"""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.analysis.stream.splits import can_run_together, has_side_effects
from pyrepro_opt.dialects.stream.async_ops import AsyncBarrier, AsyncTransfer
from pyrepro_opt.dialects.stream.families import Placed, Streamable
from pyrepro_opt.dialects.stream.resource import ResourceSubview
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences


class Partition:
    """The ops of one submission."""

    def __init__(self, number: int, position: int) -> None:
        self.number = number
        self.position = position
        """That of its last op in the block."""
        self.affinity: Attribute | None = None
        self.ops: list[Op] = []

    def suits(self, affinity: Attribute | None) -> bool:
        return can_run_together(self.affinity, affinity)

    def add(self, op: Op) -> None:
        ours, theirs = self.affinity, _affinity(op)
        if theirs is not None and theirs is not ours:
            self.affinity = theirs if ours is None else ours.join_and(theirs)  # type: ignore[attr-defined]
        self.ops.append(op)


def partition(dependences: Dependences) -> list[Partition]:
    """The partitions, each after those that it needs.

    Cheap ops are repeated beside their consumers, and `dependences` learns of the copies.
    """
    partitioner = _Partitioner(dependences)
    for position in reversed(range(len(dependences.ops))):
        partitioner.visit(dependences.ops[position], position)
    for each in partitioner.partitions:
        each.ops.sort(key=partitioner.positions.__getitem__)
    return partitioner.partitions[::-1]


class _Partitioner:
    def __init__(self, dependences: Dependences) -> None:
        self.block = dependences.block
        self.before = dependences.before
        self.positions = {op: position for position, op in enumerate(dependences.ops)}
        self.overwritten = {op for earlier in dependences.anti.values() for op in earlier}
        """The ops whose operands or results are written later, so that they cannot be repeated."""
        self.partitions: list[Partition] = []
        self.homes: dict[Op, Partition] = {}
        self.floors: dict[Op, int] = dict.fromkeys(dependences.ops, 0)
        self.first_open = 0
        """Those before it come after a side effect, which work is not moved across."""
        self.next_effect = len(dependences.ops)
        self.followers: dict[Op, list[Op]] = {}
        self.searched: dict[tuple[Attribute | None, int], int] = {}

    def visit(self, op: Op, position: int) -> None:
        if isinstance(op, ResourceSubview):
            self.place_view(op)
        elif not isinstance(op, Streamable):
            if has_side_effects(op):
                self.first_open, self.next_effect = len(self.partitions), position
            self.hold_back(op, self.floors[op])
        elif leader := self.leader(op):
            self.followers.setdefault(leader, []).append(op)
        elif op.prefers_cloning and op not in self.followers and op not in self.overwritten:
            self.place_cheap(op)
        else:
            self.place(op, self.floors[op])

    def hold_back(self, op: Op, floor: int) -> None:
        """Keeps all that `op` follows out of the partitions below `floor`."""
        floors = self.floors
        for earlier in self.before[op]:
            if floors[earlier] < floor:
                floors[earlier] = floor

    def put(self, op: Op, home: Partition) -> None:
        home.add(op)
        self.homes[op] = home
        floors = self.floors
        for earlier in self.before[op]:
            # The host waits for all of a submission, so it cannot come between two of its ops.
            floor = home.number + (not isinstance(earlier, Streamable))
            if floors[earlier] < floor:
                floors[earlier] = floor

    def place(self, op: Op, floor: int) -> None:
        followers = self.followers.get(op, [])
        for follower in followers:
            homes = [self.homes[user] for user in follower.result_users() if user in self.homes]
            floor = max([floor, self.floors[follower], *(home.number + 1 for home in homes)])
        group = [*followers, op]
        affinity = next(filter(None, map(_affinity, reversed(group))), None)
        home = self.first_suiting(affinity, max(floor, self.first_open), self.positions[op])
        for member in group:
            self.put(member, home)

    def first_suiting(self, affinity: Attribute | None, floor: int, position: int) -> Partition:
        partitions = self.partitions
        number = self.searched.get((affinity, floor), floor)
        while number < len(partitions) and not partitions[number].suits(affinity):
            number += 1
        if number >= len(partitions):
            number = len(partitions)
            partitions.append(Partition(number, position))
        self.searched[affinity, floor] = number
        return partitions[number]

    def leader(self, op: Op) -> Op | None:
        """The producer that a transfer or a barrier stays with, to end its submission."""
        if not isinstance(op, AsyncTransfer | AsyncBarrier):
            return None
        producer = op.source.op
        if (
            not isinstance(producer, Streamable)
            or isinstance(producer, AsyncTransfer | AsyncBarrier | ResourceSubview)
            or producer.block is not self.block
            or any(self.positions[each] > self.positions[producer] for each in self.before[op])
        ):
            return None
        group = (producer, op, *self.followers.get(producer, ())[-1:])
        return producer if len({_affinity(each) for each in group} - {None}) < 2 else None

    def place_view(self, view: ResourceSubview) -> None:
        """A region never yields a mere view: it goes to each consumer, or stays on the host."""
        users = view.result_users()
        if users and all(user in self.homes for user in users):
            self.repeat(view, users)
            view.erase()
        else:
            homes = [self.homes[user].number + 1 for user in users if user in self.homes]
            self.hold_back(view, max([self.floors[view], *homes]))

    def place_cheap(self, op: Op) -> None:
        users, affinity = op.result_users(), _affinity(op)
        if users and self.sink(op, users):
            return
        near = [
            user
            for user in users
            if (home := self.homes.get(user)) and home.number >= self.first_open
            if home.suits(affinity)
        ]
        if not near:
            self.place(op, self.floors[op])
            return
        # The op itself serves all other users, from the earliest partition that can have it.
        first = max((self.homes[user] for user in near), key=lambda home: home.number)
        stays = first.number >= self.floors[op]
        self.repeat(op, [user for user in near if not stays or self.homes[user] is not first])
        if stays:
            self.put(op, first)
        elif any(result.users for result in op.results):
            self.place(op, self.floors[op])
        else:
            op.erase()

    def repeat(self, op: Op, users: Iterable[Op]) -> None:
        """Gives the users a copy of the op in their own partitions."""
        copies: dict[Partition, Op] = {}
        for user in users:
            home = self.homes[user]
            if home not in copies:
                copy = copies[home] = op.clone()
                self.before[copy] = dict(self.before[op])
                self.positions[copy] = self.positions[op]
                self.put(copy, home)
            for old, new in zip(op.results, copies[home].results, strict=True):
                old.replace_with(new, within=[user])
            self.before[user][copies[home]] = self.before[user].pop(op)

    def sink(self, op: Op, users: list[Op]) -> bool:
        """Moves an op that only nested blocks use into each of those."""
        holders = [user.ancestor_in(self.block) for user in users]
        reads = any(map(is_resource, op.operands))
        for user, holder in zip(users, holders, strict=True):
            if not isinstance(holder, Structured) or holder is user:
                return False
            if reads and (user.is_terminator or self.positions[holder] > self.next_effect):
                return False
        by_block: dict[Block | None, list[Op]] = {}
        for user in users:
            by_block.setdefault(user.block, []).append(user)
        for near in by_block.values():
            first = near[0]
            for user in near:
                first = user if user.is_before(first) else first
            while (above := first.previous) and (
                isinstance(above, Streamable) or not has_side_effects(above)
            ):
                first = above
            copy = op.clone()
            copy.move_before(first)
            for old, new in zip(op.results, copy.results, strict=True):
                old.replace_with(new, within=near)
        for holder in dict.fromkeys(filter(None, holders)):
            del self.before[holder][op]
            self.before[holder].update(self.before[op])
        self.hold_back(op, self.floors[op])
        op.erase()
        return True


def _affinity(op: Op) -> Attribute | None:
    return op.affinity if isinstance(op, Placed) else None
