from __future__ import annotations

from functools import partial

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import overwritten_by
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.copies import Copies
from pyrepro_opt.analysis.stream.operands import Alignments
from pyrepro_opt.analysis.stream.residence import stays_in_reach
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
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.pipeline import Pass, count

_COPIES = (AsyncClone, AsyncTransfer, AsyncCast, AsyncSlice, AsyncUpdate)


class ElideAsyncCopies(Pass, name="iree-stream-elide-async-copies"):
    """Removes the clones, transfers, slices and updates that make no difference to any result.

    A copy goes if neither it nor its source is written while the other is still needed, here, in
    a caller or through a global. So weights are read where they lie, and a global that is loaded,
    written and stored back is updated in place. An import is written only if it is `consume`d.
    """

    def run(self, op: Op) -> None:
        # One copy that goes can shorten a life, and so let another go.
        while (candidates := _candidates(op)) and _elide(candidates, Aliases(op)):
            pass


def _candidates(root: Op) -> list[Op]:
    """Those that could go if nothing were written. What nothing uses goes at once."""
    found: list[Op] = []
    for op in reversed([op for function in host_functions(root) for op in function.walk()]):
        if not isinstance(op, _COPIES) or isinstance(op.parent, WorkRegion):
            continue
        is_unused = not (op.result.users or isinstance(op, AsyncUpdate))
        if is_unused or (isinstance(op, AsyncCast) and op.source.type is op.result.type):
            op.replace_with([op.operands[0]])
            count("removed copies")
        elif _is_whole(op) or _is_only_read(op) or _is_stopover(op) or _is_overwritten(op):
            found.append(op)
    return found[::-1]


def _elide(candidates: list[Op], aliases: Aliases) -> bool:
    copies = Copies(aliases, candidates)
    whole = [
        op
        for op in candidates
        if _is_whole(op) and (not isinstance(op, AsyncTransfer) or stays_in_reach(op, aliases))
    ]
    # A move costs nothing later, while memory that is shared can no longer be written in place.
    for op in whole:
        if copies.is_last_use(op, op.operands[0]):
            copies.share(op)
    for op in whole:
        if op.block and copies.can_share(op):
            copies.share(op)
    left = [op for op in candidates if op.block]
    overwritten = [o for o in left if _is_overwritten(o) and copies.is_last_use(o, o.operands[0])]
    alignments = Alignments()
    read = [o for o in left if _is_stopover(o) or (_is_only_read(o) and _is_aligned(o, alignments))]
    # Along a chain of transfers, the source must last until the end: that takes another round.
    read = [op for op in read if not _follows_stopover(op) and copies.reserve_source(op)]
    for op in read:
        _read_through(op)
    for op in [] if read else overwritten:
        op.replace_with([op.operands[0]])
    removed = len(candidates) - len(left) + len(read or overwritten)
    count("removed copies", removed)
    return removed > 0


def _is_whole(op: Op) -> bool:
    """Whether its result could be its source."""
    if isinstance(op, AsyncSlice):
        sizes = [each.constant_int for each in (op.source_size, op.result_size)]
        return op.source_size is op.result_size or sizes[0] == sizes[1] is not None
    return isinstance(op, AsyncClone | AsyncTransfer) and op.source.type is op.result.type


def _is_only_read(op: Op) -> bool:
    """Whether it is a slice whose users could all take a range of its source."""
    return isinstance(op, AsyncSlice) and all(
        isinstance(user, AsyncCopy | AsyncUpdate | AsyncDispatch)
        and op.result not in overwritten_by(user)
        for user in op.result.users
    )


def _is_aligned(op: Op, alignments: Alignments) -> bool:
    """Whether the dispatches that read a slice could start to read where it does in its source."""
    return isinstance(op, AsyncSlice) and all(
        alignments.allow(user, binding, op.source_offset)
        for user in op.result.users
        if isinstance(user, AsyncDispatch)
        for binding, each in enumerate(user.ranges())
        if each.resource is op.result
    )


def _is_stopover(op: Op) -> bool:
    """Whether it is a transfer whose result is only transferred again."""
    users = op.results[0].users
    return isinstance(op, AsyncTransfer) and all(isinstance(each, AsyncTransfer) for each in users)


def _follows_stopover(op: Op) -> bool:
    return (
        (maker := op.operands[0].op) is not None
        and isinstance(maker, AsyncTransfer)
        and _is_stopover(maker)
    )


def _is_overwritten(op: Op) -> bool:
    """Whether it is an update, and its one user replaces just what it wrote."""
    if not isinstance(op, AsyncUpdate) or len(uses := op.result.uses()) != 1:
        return False
    user = uses[0][0]
    return (
        isinstance(user, AsyncFill | AsyncUpdate | AsyncCopy)
        and user.block is op.block
        and user.target is op.result
        and user.target_offset is op.target_offset
        and user.target_end is op.target_end
    )


def _read_through(op: Op) -> None:
    """Points the users of a slice or a transfer to its source, and removes it."""
    for user in list(op.results[0].users):
        if isinstance(op, AsyncTransfer) and isinstance(user, AsyncTransfer):
            user.source_size, user.source_affinity = op.source_size, op.source_affinity
        elif isinstance(op, AsyncSlice) and isinstance(user, AsyncUpdate):
            copy = Builder.before(user).create(
                AsyncCopy,
                affinity=user.affinity,
                **user.target_fields(),
                source=op.source,
                source_size=op.source_size,
                source_offset=op.source_offset,
                source_end=op.source_end,
                length=op.result_size,
            )
            user.replace_with(copy.results)
        else:
            assert isinstance(op, AsyncSlice) and isinstance(user, AsyncCopy | AsyncDispatch)
            _rebase(user, op)
    op.replace_with([op.operands[0]])


def _rebase(user: AsyncCopy | AsyncDispatch, op: AsyncSlice) -> None:
    """Gives the user the size of the slice's source, and ranges that count from its start."""
    shifted = partial(Builder.before(user).sum, op.source_offset)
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
