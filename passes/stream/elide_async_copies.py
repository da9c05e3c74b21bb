from __future__ import annotations

from functools import partial

from pyrepro_opt.analysis.sharing import Sharing
from pyrepro_opt.analysis.stream.residence import stays_in_reach
from pyrepro_opt.analysis.value_flow import ValueFlow, written_by
from pyrepro_opt.dialects.stream.async_ops import (
    AsyncCast,
    AsyncClone,
    AsyncCopy,
    AsyncDispatch,
    AsyncFill,
    AsyncSlice,
    AsyncTransfer,
    AsyncUpdate,
)
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.effects import Bytes, Write, known
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.indices import Indices
from pyrepro_opt.pipeline import Pass, count

_CANDIDATES = (AsyncClone, AsyncTransfer, AsyncCast, AsyncSlice, AsyncUpdate)


class ElideAsyncCopies(Pass, name="iree-stream-elide-async-copies"):
    """Removes the clones, transfers, slices and updates that make no difference to any result.

    A copy goes if neither it nor its source is written while the other is still needed, here, in
    a caller or through a global. So weights are read where they lie, and a global that is loaded,
    written and stored back is updated in place. An import is written only if it is `consume`d.
    """

    def run(self, op: Op) -> None:
        flow = ValueFlow(op)
        elider = _Elider(flow)
        pending: list[Op] = [
            each
            for each in flow.ops()
            if isinstance(each, _CANDIDATES) and not isinstance(each.parent, WorkRegion)
        ]
        for among_globals in (False, True):
            before = None
            while len(pending) != before:
                before = len(pending)
                pending = [each for each in pending if not elider.elide(each, among_globals)]
                count("removed copies", before - len(pending))


class _Elider:
    def __init__(self, flow: ValueFlow) -> None:
        self._flow = flow
        self._sharing = Sharing(flow)

    def elide(self, op: Op, among_globals: bool) -> bool:
        source, result = op.operands[0], op.results[0]
        if isinstance(op, AsyncUpdate):
            is_needless = self._is_overwritten(op)
        elif not result.users:
            is_needless = True
        elif source.type is not result.type:
            is_needless = False
        elif isinstance(op, AsyncSlice):
            is_needless = self._read_through(op)
        elif isinstance(op, AsyncTransfer) and not stays_in_reach(op, self._flow):
            is_needless = False
        else:
            is_needless = isinstance(op, AsyncCast) or self._sharing.can_merge(op, among_globals)
        if is_needless:
            op.replace_with([source])
        return is_needless

    def _is_overwritten(self, update: AsyncUpdate) -> bool:
        """Whether the next write replaces just what it wrote, before anything can read that."""
        uses = update.result.uses()
        user = uses[0][0] if len(uses) == 1 else None
        if not (
            isinstance(user, AsyncFill | AsyncUpdate | AsyncCopy)
            and user.block is update.block
            and user.target is update.result
            and user.target_offset is update.target_offset
            and user.target_end is update.target_end
        ):
            return False
        others = self._sharing.rest(update.target, update)
        return not others.holders and not others.escapes

    def _read_through(self, op: AsyncSlice) -> bool:
        """Has the slice's users read its range of the source instead, if all of them can."""
        users = list(op.result.users)
        for user in users:
            if not isinstance(user, AsyncCopy | AsyncDispatch) or op.result in written_by(user):
                return False
        for writer in self._sharing.writers_after(op.source, op):
            overlaps = op.source in written_by(writer) and not _misses(writer, op)
            if overlaps or self._sharing.is_needed_at(op.results, writer):
                return False
        for user in users:
            assert isinstance(user, AsyncCopy | AsyncDispatch)
            _rebase(user, op)
        return True


def _misses(writer: Op, op: AsyncSlice) -> bool:
    """Whether all that it writes of the slice's source is known to lie outside of the slice."""
    start, end = op.source_offset.constant_int, op.source_end.constant_int
    parts = [e.part for e in writer.effects() if isinstance(e, Write) and e.buffer is op.source]
    for part in parts:
        offset, length = map(known, part) if isinstance(part, Bytes) else (None, None)
        if start is None or end is None or offset is None or length is None:
            return False
        if offset < end and start < offset + length:
            return False
    return bool(parts)


def _rebase(user: AsyncCopy | AsyncDispatch, op: AsyncSlice) -> None:
    """Gives the user the size of the slice's source, and ranges that count from its start."""
    shifted = partial(Indices(Builder.before(user)).sum, op.source_offset)
    if isinstance(user, AsyncCopy):
        user.source_size = op.source_size
        user.source_offset, user.source_end = shifted(user.source_offset), shifted(user.source_end)
        return
    ranges = [
        each._replace(size=op.source_size, offset=shifted(each.offset), end=shifted(each.end))
        if each.resource is op.result
        else each
        for each in user.ranges()
    ]
    user.resource_operand_sizes = [each.size for each in ranges]
    user.resource_operand_offsets = [each.offset for each in ranges]
    user.resource_operand_ends = [each.end for each in ranges]
