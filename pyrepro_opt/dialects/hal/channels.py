"""Channels, over which ranks run collectives."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.hal.enums import (
    COLLECTIVE_ELEMENT,
    COLLECTIVE_KIND,
    REDUCTION,
    RESERVED_FLAGS,
)
from pyrepro_opt.dialects.hal.syntax import AFFINITY, END, FLAGS, RESULT, clause, on, typed
from pyrepro_opt.dialects.hal.types import CHANNEL, DEVICE, HOST_BUFFER
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.effects import Effect, Observable
from pyrepro_opt.ir.fields import Operand, OptionalProperty, Property, Result
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, I64


class Collective(DeclaredAttr, name="#hal.collective"):
    """What a collective does, and on which elements."""

    kind = Property(COLLECTIVE_KIND)
    reduction = OptionalProperty(REDUCTION)
    element_type = Property(COLLECTIVE_ELEMENT)

    syntax = "`<` $kind (`with` $reduction^)? `:` $element_type `>`"


class MakesChannel(Op):
    flags = Property(RESERVED_FLAGS)
    result = Result(CHANNEL, hint="channel")

    def effects(self) -> Iterable[Effect]:
        # Every rank takes part, whether or not it uses the channel.
        yield Observable()


class ChannelCreate(MakesChannel, name="hal.channel.create"):
    """Joins a group of ranks. A rank or count of -1 is the environment's."""

    device = Operand(DEVICE)
    queue_affinity = Operand(I64)
    id = Operand(HOST_BUFFER)
    group = Operand(HOST_BUFFER)
    rank = Operand(I32)
    count = Operand(I32)

    syntax = (
        f"{typed('device')} {AFFINITY} {FLAGS} {clause('id')} {clause('group')} {clause('rank')}"
        f" {clause('count')} {RESULT}"
    )


class ChannelSplit(MakesChannel, name="hal.channel.split"):
    """A channel among the ranks that give the same color, ordered by their keys."""

    channel = Operand(CHANNEL)
    color = Operand(I32)
    key = Operand(I32)

    syntax = f"{on('channel')} {clause('color')} {clause('key')} {FLAGS} {RESULT}"


class ChannelRankAndCount(Op, name="hal.channel.rank_and_count"):
    """This rank's place in a channel, and how many ranks there are."""

    channel = Operand(CHANNEL)
    rank = Result(I32, hint="ccl_rank")
    count = Result(I32, hint="ccl_count")

    syntax = f"{on('channel')} `:` type($rank) `,` type($count) {END}"
    is_pure = True
