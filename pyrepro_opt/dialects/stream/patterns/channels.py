"""What a channel was told when it was made need not be asked of it."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.channel import ChannelCount, ChannelCreate, ChannelRank
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(ChannelRank, ChannelCount)
def answer_as_created(op: ChannelRank | ChannelCount, rewriter: Rewriter) -> bool:
    if not isinstance(made := op.channel.op, ChannelCreate):
        return False
    given = made.rank if isinstance(op, ChannelRank) else made.count
    if given is None or (given.constant_int or 0) < 0:  # -1 leaves it to the environment.
        return False
    rewriter.replace(op, [given])
    return True
