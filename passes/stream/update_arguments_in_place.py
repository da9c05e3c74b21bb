from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.async_ops import AsyncClone, AsyncOp, AsyncSlice, AsyncUpdate
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.ties import Tied, tied_base
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.hoist_checks import is_assertion
from pyrepro_opt.passes.stream.refine_usage import copy_across_lifetimes
from pyrepro_opt.pipeline import Pass, count


class UpdateArgumentsInPlace(Pass, name="iree-stream-update-arguments-in-place"):
    """Writes to an argument itself, where a copy of it is written and then copied back over it.

    That is how a model's mutable argument arrives, such as a KV cache. Nothing may use the argument
    between the two copies.
    """

    def run(self, op: Op) -> None:
        updates = [each for function in host_functions(op) for each in function.walk(AsyncUpdate)]
        trips = [trip for each in updates if (trip := _round_trip(each))]
        aliases = Aliases(op) if trips else None
        for trip in [each for each in trips if aliases and _is_undisturbed(each, aliases)]:
            _shorten(trip)
            count("removed copies", 2)


class _Import(NamedTuple):
    """An argument as a resource, perhaps once a timepoint is reached."""

    op: TensorImport
    wait: TimepointAwait | None


class _RoundTrip(NamedTuple):
    source: _Import
    clone: AsyncClone
    names: list[Value]
    """Of the copy, from the first to the last."""
    update: AsyncUpdate
    target: _Import


def _import_of(value: Value) -> _Import | None:
    wait = value.op if isinstance(value.op, TimepointAwait) and len(value.op.results) == 1 else None
    maker = wait.operands[0].op if wait else value.op
    return _Import(maker, wait) if isinstance(maker, TensorImport) else None


def _round_trip(update: AsyncUpdate) -> _RoundTrip | None:
    clone, target = tied_base(update.update).op, _import_of(update.target)
    if not (isinstance(clone, AsyncClone) and target and (source := _import_of(clone.source))):
        return None
    sizes = {e.constant or e for e in (clone.result_size, update.update_size, update.target_size)}
    places = {each.affinity for each in (clone, update, source.op, target.op)}
    is_same = source.op.operands[0] is target.op.operands[0] and len(sizes) == len(places) == 1
    awaited = {None, source.wait and source.wait.await_timepoint}
    if not is_same or (target.wait and target.wait.await_timepoint) not in awaited:
        return None
    names = [clone.result]
    for name in names:
        names += _rewritten(name)
    is_plain = all(
        isinstance(user, AsyncOp) and user.block is update.block and not update.is_before(user)
        for name in names
        for user in name.users
    )
    is_local = clone.block is update.block and names[-1] is update.update
    return _RoundTrip(source, clone, names, update, target) if is_plain and is_local else None


def _rewritten(name: Value) -> Iterator[Value]:
    for user in dict.fromkeys(name.users):
        if isinstance(user, Tied):
            yield from [each for each in user.results if user.tied_operand(each) is name]


def _is_undisturbed(trip: _RoundTrip, aliases: Aliases) -> bool:
    """Whether nothing else can see the argument's bytes between the two copies."""
    clone, update, (target, wait) = trip.clone, trip.update, trip.target
    block, names = clone.result.block, aliases.set_of(clone.source).names
    if not all(isinstance(name, Value) for name in names):  # Any call could reach a global.
        return False
    for user in [user for name in names if isinstance(name, Value) for user in name.users]:
        holder = user.ancestor_in(block)
        is_between = holder and clone.is_before(holder) and holder.is_before(update)
        is_query = (user.is_pure or is_assertion(user)) and not any(map(is_resource, user.operands))
        if is_between and not (is_query or user in (target, wait)):
            return False
    return all(len(op.results[0].users) == 1 for op in (target, wait) if op)


def _shorten(trip: _RoundTrip) -> None:
    trip.source.op.consume = True
    for name in trip.names:
        name.set_type(trip.clone.source.type)
    for user in [user for name in trip.names for user in name.users]:
        if isinstance(user, AsyncSlice) and user.source.type is not user.result.type:
            copy_across_lifetimes(user)
    trip.update.replace_with([trip.update.update])
    trip.clone.replace_with([trip.clone.source])
    for op in (trip.target.wait, trip.target.op):
        if op:
            op.erase()
