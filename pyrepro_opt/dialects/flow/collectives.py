"""Channels, and the exchanges among the ranks on one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from pyrepro_opt.dialects.util.shapes import expect_dims
from pyrepro_opt.dialects.util.ties import TIES, Tied
from pyrepro_opt.ir.constraints import TENSOR, Like
from pyrepro_opt.ir.declared import DeclaredType
from pyrepro_opt.ir.effects import Effect, Observable
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import STRING, Enum
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX


class ChannelType(DeclaredType, name="!flow.channel"):
    """This rank's place in a group of ranks."""


CHANNEL = ChannelType()


class ChannelDefault(Op, name="flow.channel.default"):
    """The channel that the runtime sets up for a group."""

    group = OptionalProperty(STRING)
    result = Result(CHANNEL, hint="default_channel")

    syntax = "($group^)? `:` type($result) attr-dict-with-keyword"
    is_pure = True


class ChannelSplit(Op, name="flow.channel.split"):
    """A channel for the ranks of the same color, in the order of their keys."""

    channel = Operand(CHANNEL)
    color = Operand(INDEX)
    key = Operand(INDEX)
    result = Result(CHANNEL, hint="channel")

    syntax = (
        "$channel `,` $color `,` $key `:` type($channel) `->` type($result) attr-dict-with-keyword"
    )

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class _ChannelQuery(Op):
    channel = Operand(CHANNEL)

    syntax = "$channel `:` type($result) attr-dict-with-keyword"
    is_pure = True


class ChannelRank(_ChannelQuery, name="flow.channel.rank"):
    """This rank's number on a channel."""

    result = Result(INDEX, hint="channel_rank")


class ChannelCount(_ChannelQuery, name="flow.channel.count"):
    """How many ranks are on a channel."""

    result = Result(INDEX, hint="channel_count")


def _syntax(*operands: str) -> str:
    fields = [f"${name}" for name in ("target", "source", "channel", *operands)]
    types = " `,` ".join([f"type({field})" for field in fields])
    return (
        f"$element_type `,` {' `,` '.join(fields)} `:` `(` {types} `)`"
        " `->` util.tied-result($target, $result, $target_dims, $tied_operands)"
        " attr-dict-with-keyword"
    )


class Collective(Tied):
    """An exchange that sends from `source`, and receives into `target`."""

    element_type = Property(Enum("si8 ui8 si16 ui16 si32 ui32 si64 ui64 f16 f32 f64 bf16"))
    target = Operand(TENSOR)
    target_dims = Operands(INDEX)
    source = Operand(TENSOR)
    channel = Operand(CHANNEL)
    tied_operands = OptionalProperty(TIES)
    result = Result(Like("target"))

    syntax = _syntax()
    fixed_tie = "target"
    keeps_shape: ClassVar[bool] = False

    def verify(self) -> None:
        expect_dims(self, "target", [self.target], self.target_dims)
        if self.keeps_shape:
            expect_types(self, "source", [self.source], [self.target.type])

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class _Reduction(Collective):
    reduction_op = Property(Enum("none sum product minimum maximum average"))

    syntax = f"$reduction_op `,` {_syntax()}"


class AllGather(Collective, name="flow.collective.all_gather"):
    """Gives each rank the tensors of all ranks, joined on the first axis."""


class AllReduce(_Reduction, name="flow.collective.all_reduce"):
    """Gives each rank the reduction of the tensors of all ranks."""

    keeps_shape = True


class AllToAll(Collective, name="flow.collective.all_to_all"):
    """Gives each rank its share of every rank's tensor."""


class ReduceScatter(_Reduction, name="flow.collective.reduce_scatter"):
    """Gives each rank its share of the reduction of the tensors of all ranks."""


class SendRecv(Collective, name="flow.collective.send_recv"):
    """Sends to one rank and receives from one. The rank -1 is none."""

    send = Operand(INDEX)
    recv = Operand(INDEX)

    syntax = _syntax("send", "recv")
    keeps_shape = True
