"""Channels for collectives, and the device objects behind an affinity."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.families import ATTRIBUTES, ON, Placed, StreamOp
from pyrepro_opt.dialects.stream.types import CHANNEL, HOST_BUFFER
from pyrepro_opt.ir.fields import Operand, OptionalOperand, OptionalProperty, Result, Results
from pyrepro_opt.ir.kinds import STRING
from pyrepro_opt.ir.types import INDEX


class ContextResolve(Placed, name="stream.context.resolve"):
    """The device, allocator or queue mask of an affinity, as the result types ask."""

    outputs = Results()

    syntax = f"{ON} attr-dict `:` type($outputs)"
    is_pure = True


class ChannelCreate(Placed, name="stream.channel.create"):
    """Joins a group of participants. What is left out comes from the environment."""

    group = OptionalProperty(STRING)
    id = OptionalOperand(HOST_BUFFER)
    rank = OptionalOperand(INDEX)
    count = OptionalOperand(INDEX)
    result = Result(CHANNEL, hint="channel")

    syntax = (
        f"{ON} (`id` `(` $id^ `)`)? (`group` `(` $group^ `)`)? (`rank` `(` $rank^ `)`)?"
        f" (`count` `(` $count^ `)`)? `:` type($result) {ATTRIBUTES}"
    )
    is_pure = True


class ChannelSplit(StreamOp, name="stream.channel.split"):
    """A channel for the participants of the same color, ranked by their keys."""

    channel = Operand(CHANNEL)
    color = Operand(INDEX)
    key = Operand(INDEX)
    result = Result(CHANNEL, hint="channel")

    syntax = f"$channel `,` $color `,` $key `:` type($channel) `->` type($result) {ATTRIBUTES}"
    is_pure = True


class ChannelQuery(StreamOp):
    channel = Operand(CHANNEL)

    syntax = f"$channel `:` type($result) {ATTRIBUTES}"
    is_pure = True


class ChannelRank(ChannelQuery, name="stream.channel.rank"):
    """This participant's place in its group."""

    result = Result(INDEX, hint="ccl_rank")


class ChannelCount(ChannelQuery, name="stream.channel.count"):
    """How many participants a group has."""

    result = Result(INDEX, hint="ccl_count")
