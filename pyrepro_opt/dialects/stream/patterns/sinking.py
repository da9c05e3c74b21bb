"""Moves what takes memory, or blocks the host, down to where it is first needed."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.async_ops import AsyncAlloca, AsyncSplat
from pyrepro_opt.dialects.stream.regions import AsyncConcurrent
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.ir.dominance import immediate_dominators
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter

_SINKING = (AsyncAlloca, AsyncSplat, TimepointAwait)
_MOST_BLOCKS = 128
"""In a larger region an op stays in its block, since each move costs a walk over all."""


@pattern(*_SINKING)
def sink_to_first_user(op: Op, rewriter: Rewriter) -> bool:
    home = rewriter.block
    if isinstance(home.parent, AsyncConcurrent) or (isinstance(op, TimepointAwait) and op.sync):
        return False
    users = [_beside(user, home) for result in op.results for user in result.users]
    if not users:
        return False
    blocks = {user.block: None for user in users if user.block}
    block = home if home in blocks else _last_on_the_way(home, list(blocks))
    target = block.terminator
    for user in users:
        if user.block is block and user.is_before(target):
            target = user
    if block is home and _is_settled(op, target):
        return False
    op.move_before(target)
    return True


def _beside(user: Op, block: Block) -> Op:
    """The op in the block's region that is, or holds, the user."""
    while user.block and user.block.region is not block.region and user.parent:
        user = user.parent
    return user


def _is_settled(op: Op, target: Op) -> bool:
    """Ops that sink to the same place must not pass each other for ever."""
    between = op.next
    while between is not target and isinstance(between, _SINKING):
        between = between.next
    return between is target


def _last_on_the_way(home: Block, blocks: list[Block]) -> Block:
    """The last block on every way from `home` to the others that runs no more often than it."""
    assert home.region is not None
    if len(home.region.blocks) > _MOST_BLOCKS:
        return home
    above = immediate_dominators(home.region)
    ways = []
    for block in blocks:
        ways.append(way := {block: None})
        while block is not home and block in above:
            way[block := above[block]] = None
    shared = (block for block in ways[0] if all(block in way for way in ways))
    return next((block for block in shared if not _repeats_without(block, home)), home)


def _repeats_without(block: Block, avoided: Block) -> bool:
    seen, pending = {avoided}, list(block.successors)
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            pending += each.successors
    return block is not avoided and block in seen
