"""Follows an allocation to all that may use it, and to wherever it is handed on."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.memory.links import links_of
from pyrepro_opt.analysis.memory.timepoints import Coverage
from pyrepro_opt.dialects.stream.families import Placed, StreamOp, Timeline
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.resource import ResourceAlloca
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.ir.effects import HOST, Free, Observable, Read, Write
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Call, ControlFlow, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.allocation.carrier import can_carry
from pyrepro_opt.passes.stream.allocation.routes import Route, Routes, outermost


class LiveRange(NamedTuple):
    """All that happens to a resource under one owner."""

    users: list[Op]
    """The ops that use it or what may be a view of it, at any depth."""
    exit: int | None
    """Its place among the operands of the block's terminator, if it leaves that way."""
    route: Route | None = None
    """Its way through a function's blocks, if it does not stay in its own."""

    def timepoints(self) -> list[Value]:
        return [op.signalled for op in self.users if isinstance(op, Timeline) and op.signalled]


class Ownership:
    def __init__(self) -> None:
        self.order = Coverage()
        self._loans: dict[Value, LiveRange | None] = {}
        self._owned: dict[Function, list[tuple[int, ResourceAlloca]]] = {}
        self._routes: dict[Region, Routes] = {}

    def of(self, resource: Value) -> LiveRange | None:
        """None if something else frees it, or may keep it where it cannot be followed."""
        home, is_whole = resource.block, {resource: True}
        users: dict[Op, None] = {}
        ends: dict[Op, None] = {}
        pending = [resource]
        while self._follow(pending, is_whole, users, ends, home):
            if all(op.ancestor_in(home) and not op.successors for op in (*users, *ends)):
                leaving = [
                    (i, v) for op in ends for i, v in enumerate(op.operands) if v in is_whole
                ]
                if len(leaving) > 1 or not all(is_whole[name] for _, name in leaving):
                    return None
                return LiveRange(list(users), leaving[0][0] if leaving else None)
            if not (home.region and isinstance(home.parent, Function)):
                return None
            if home.region not in self._routes:
                self._routes[home.region] = Routes(home.region)
            if not (route := self._routes[home.region].of(home, is_whole, [*users, *ends])):
                return None
            pending = [each for each in route.borrowers if each not in is_whole]
            if not pending:
                return LiveRange(list(users), None, route)
            is_whole.update(dict.fromkeys(pending, False))
        return None

    def _follow(
        self,
        pending: list[Value],
        is_whole: dict[Value, bool],
        users: dict[Op, None],
        ends: dict[Op, None],
        home: Block,
    ) -> bool:
        """Adds the views, users and terminators that the names lead to. False if it is lost."""
        while pending:
            value = pending.pop()
            for user in value.users:
                if user.is_terminator and outermost(user, home) is user:
                    ends[user] = None
                    continue
                views = self._views(user, value)
                if views is None or not _is_within_constructs(user, home):
                    return False
                users[user] = None
                for view, covers in views.items():
                    if view not in is_whole:
                        is_whole[view] = covers and is_whole[value]
                        pending.append(view)
        return True

    def made_by(self, op: Op) -> list[tuple[Value, ResourceAlloca]]:
        """The results that are new and the function's alone, each with its allocation.

        Those of a call are idle.
        """
        if isinstance(op, ResourceAlloca):
            return [] if op.indeterminate_lifetime else [(op.result, op)]
        if isinstance(op, Call) and (callee := op.target()):
            return [(op.results[place], origin) for place, origin in self._owned_results(callee)]
        return []

    def _owned_results(self, callee: Function) -> list[tuple[int, ResourceAlloca]]:
        if callee not in self._owned:
            self._owned[callee], owned = [], []  # None, for a recursive call.
            blocks = callee.regions[0].blocks
            for op in blocks[0].ops if len(blocks) == 1 and callee.returns() else ():
                for resource, origin in self.made_by(op):
                    live = self.of(resource)
                    if live and live.exit is not None:
                        ready = [origin.result_timepoint] if op is origin else []
                        if self._reached_on_return(callee, [*ready, *live.timepoints()]):
                            owned.append((live.exit, origin))
            self._owned[callee] = owned
        return self._owned[callee]

    def _views(self, user: Op, value: Value) -> dict[Value, bool] | None:
        """What may be the value's memory after an op, and whether it surely is all of that."""
        if isinstance(user, CmdExecute):
            return {}
        if isinstance(user, Call):
            return self._handed_back(value, user)
        links = links_of(user.parent if user.is_terminator and user.parent else user)
        views = {}
        for link in [each for each in links if each.op is user and each.source is value]:
            is_inside = link.is_must and link.target not in user.results
            if is_inside or not (isinstance(link.target, Value) and is_resource(link.target)):
                return None
            views[link.target] = link.is_must and link.part is None
        is_understood = _ends_in_sight(user) if isinstance(user, StreamOp) else links
        return views if is_understood else None

    def _handed_back(self, value: Value, call: Call) -> dict[Value, bool] | None:
        """The results that are the value again. None unless the callee only borrows it."""
        callee, views = call.defined_target(), {}
        if not callee:
            return None
        for given, taken in zip(
            call.call_arguments, callee.regions[0].entry.arguments, strict=True
        ):
            if given is value:
                if not (live := self._loan(callee, taken)):
                    return None
                if live.exit is not None:
                    views[call.results[live.exit]] = True
        return views

    def _loan(self, callee: Function, argument: Value) -> LiveRange | None:
        """Its live range, if the callee is done with it when it returns."""
        if argument not in self._loans:
            self._loans[argument] = None  # The answer for a recursive call.
            live = self.of(argument)
            if live and not live.route and self._reached_on_return(callee, live.timepoints()):
                self._loans[argument] = live
        return self._loans[argument]

    def _reached_on_return(self, function: Function, timepoints: Sequence[Value]) -> bool:
        """Whether the host has waited for all of them, in waits that no pass can remove."""
        entry = function.regions[0].entry
        if any(each.block is not entry for each in timepoints):  # One of a loop has many runs.
            return False
        waits = [op for op in entry.ops if isinstance(op, TimepointAwait)]
        firm = [op.await_timepoint for op in waits if _is_firm(op)]
        return set(timepoints) <= {*firm, *self.order.reached_before(firm, timepoints)}


def _ends_in_sight(op: StreamOp) -> bool:
    """Whether the op is done with its operands when it returns, or when its timepoint says."""
    has_timepoint = isinstance(op, Timeline) and op.signalled is not None
    for effect in op.effects():
        counts_owners = isinstance(effect, Observable)
        is_on_device = isinstance(effect, Read | Write) and effect.on != HOST
        if isinstance(effect, Free) or ((counts_owners or is_on_device) and not has_timepoint):
            return False
    return not (isinstance(op, Placed) and op.pins_affinity)


def _is_within_constructs(user: Op, home: Block) -> bool:
    """Whether a timepoint can be passed from the user out to the region of `home`."""
    while user.block and user.block.region is not home.region:
        holder = user.parent
        if holder is None or not can_carry(holder):
            return False
        user = holder
    return True


def _is_firm(wait: TimepointAwait) -> bool:
    """Whether its result goes to an op that stays, and that cannot do the waiting itself."""
    return any(
        user.block is wait.block
        and not (user.is_removable() or isinstance(user, Timeline | ControlFlow))
        for user in wait.result_users()
    )
