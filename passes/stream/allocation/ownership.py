"""Follows an allocation to all that may use it, and to wherever it is handed on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyrepro_opt.dialects.scf.base import Construct
from pyrepro_opt.dialects.stream.families import Placed, StreamOp, Timeline
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.resource import ResourceAlloca
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.effects import HOST, Free, Observable, Read, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.allocation.handover import can_carry
from pyrepro_opt.passes.stream.allocation.timepoints import implied


class Life(NamedTuple):
    """All that happens to a resource, within the block that defines it."""

    users: list[Op]
    """The ops that use it or what may be a view of it, at any depth."""
    exit: int | None
    """Its place among the operands of the block's terminator, if it leaves that way."""

    def timepoints(self) -> list[Value]:
        return [op.signalled for op in self.users if isinstance(op, Timeline) and op.signalled]


class Lives:
    def __init__(self) -> None:
        self._borrowed: dict[Value, bool] = {}

    def of(self, resource: Value) -> Life | None:
        """None if something else frees it, or may keep it where it cannot be followed."""
        home = resource.block
        users: dict[Op, None] = {}
        exits = []
        is_whole, pending = {resource: True}, [resource]
        while pending:
            value = pending.pop()
            for user in value.users:
                if user.ancestor_in(home) is None:
                    return None
                if user is home.last and user.is_terminator:
                    if not is_whole[value]:
                        return None
                    exits += [i for i, operand in enumerate(user.operands) if operand is value]
                    continue
                if (views := self._views(user, value)) is None:
                    return None
                users[user] = None
                for view, covers in views.items():
                    if view not in is_whole:
                        is_whole[view] = covers and is_whole[value]
                        pending.append(view)
        can_wait = all(_is_within_constructs(user, resource) for user in users)
        return Life(list(users), next(iter(exits), None)) if can_wait and len(exits) < 2 else None

    def given_by(self, call: Call) -> Iterator[tuple[Value, ResourceAlloca]]:
        """The results that are the caller's alone, and idle, each with its allocation."""
        callee = call.target()
        if not callee or len(callee.regions[0].blocks) != 1 or not callee.returns():
            return
        for op in callee.regions[0].entry.ops:
            if isinstance(op, ResourceAlloca) and not op.indeterminate_lifetime:
                life = self.of(op.result)
                if not life or life.exit is None:
                    continue
                if _reached_on_return(callee, [op.result_timepoint, *life.timepoints()]):
                    yield call.results[life.exit], op

    def _views(self, user: Op, value: Value) -> dict[Value, bool] | None:
        """What may be the value's memory after an op, and whether it surely is all of that."""
        if isinstance(user, CmdExecute):
            return {}
        construct = user.parent if user.is_terminator else user
        if isinstance(construct, Construct):
            return {
                target: False
                for edge in construct.edges()
                for source, target in zip(edge.sources, edge.targets, strict=True)
                if edge.op is user and source is value
            }
        if isinstance(user, OptimizationBarrier):
            return {each: True for each in user.results if user.tied_operand(each) is value}
        if isinstance(user, Call):
            return {} if self._is_only_lent(value, user) else None
        return _declared_views(user, value) if isinstance(user, StreamOp) else None

    def _is_only_lent(self, value: Value, call: Call) -> bool:
        callee = call.target()
        if not callee or callee.is_external:
            return False
        pairs = zip(call.call_arguments, callee.regions[0].entry.arguments, strict=True)
        return all(self._borrows(callee, argument) for given, argument in pairs if given is value)

    def _borrows(self, callee: Function, argument: Value) -> bool:
        if argument not in self._borrowed:
            self._borrowed[argument] = False  # The answer for a recursive call.
            if (life := self.of(argument)) and life.exit is None:
                self._borrowed[argument] = _reached_on_return(callee, life.timepoints())
        return self._borrowed[argument]


def _declared_views(op: StreamOp, value: Value) -> dict[Value, bool] | None:
    views = {}
    has_timepoint = isinstance(op, Timeline) and op.signalled is not None
    for effect in op.effects():
        if isinstance(effect, View) and effect.source is value:
            if effect.result.op is not op or not is_resource(effect.result):
                return None
            views[effect.result] = effect.part is None
        elif isinstance(effect, Free):
            return None
        elif isinstance(effect, Observable) and not has_timepoint:
            return None  # It counts owners itself.
        elif isinstance(effect, Read | Write) and not has_timepoint and effect.on != HOST:
            return None  # Nothing tells when it is done.
    is_kept_for_later = isinstance(op, Placed) and op.pins_affinity
    return None if is_kept_for_later else views


def _is_within_constructs(user: Op, resource: Value) -> bool:
    """Whether a timepoint can be passed from the user out to the resource's block."""
    while user.block is not resource.block:
        holder = user.parent
        if holder is None or not can_carry(holder):
            return False
        user = holder
    return True


def _reached_on_return(function: Function, timepoints: Iterable[Value]) -> bool:
    """Whether the host has waited for all of them, for the sake of what the function returns."""
    missing = set(timepoints)
    end = function.regions[0].entry.terminator
    awaits = [value.op for value in end.operands if isinstance(value.op, TimepointAwait)]
    return missing <= set(implied([op.await_timepoint for op in awaits]))
