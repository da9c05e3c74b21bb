"""Channels, and the exchanges over them."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.arith.integers import AndI, OrI, ShLI
from pyrepro_opt.dialects.flow import collectives as flow
from pyrepro_opt.dialects.flow.tensors import tensor_type
from pyrepro_opt.dialects.stream import channel
from pyrepro_opt.dialects.stream.async_ops import AsyncCollective
from pyrepro_opt.dialects.stream.attributes import Collective
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import I32
from pyrepro_opt.passes.stream.to_tensors.converter import Converter, Held, converts

_RANK_BITS = 16


@converts(flow.ChannelDefault)
def default(op: flow.ChannelDefault, to: Converter) -> Sequence[Value]:
    return to.create(channel.ChannelCreate, affinity=to.place_of(op), group=op.group).results


@converts(flow.ChannelSplit)
def split(op: flow.ChannelSplit, to: Converter) -> Sequence[Value]:
    return to.create(channel.ChannelSplit, channel=op.channel, color=op.color, key=op.key).results


@converts(flow.ChannelRank)
def rank(op: flow.ChannelRank, to: Converter) -> Sequence[Value]:
    return to.create(channel.ChannelRank, channel=op.channel).results


@converts(flow.ChannelCount)
def count(op: flow.ChannelCount, to: Converter) -> Sequence[Value]:
    return to.create(channel.ChannelCount, channel=op.channel).results


def _peers(op: flow.SendRecv, to: Converter) -> Value:
    """The rank to send to in the low half, and the one to receive from in the high half."""
    send = to.create(IndexCast, source=op.send, result=I32).result
    low = to.create(AndI, lhs=send, rhs=to.constant(IntegerAttr(2**_RANK_BITS - 1, I32))).result
    recv = to.create(IndexCast, source=op.recv, result=I32).result
    high = to.create(ShLI, lhs=recv, rhs=to.constant(IntegerAttr(_RANK_BITS, I32))).result
    return to.create(OrI, lhs=high, rhs=low).result


def _element_count(op: flow.Collective, to: Converter) -> Value:
    return to.product(*merged(tensor_type(op.target).shape, op.target_dims))


@converts(flow.Collective)
def exchange(op: flow.Collective, to: Converter) -> Sequence[Held]:
    place = to.place_of(op)
    source, target = to.at(op.source, place), to.at(op.target, place)
    kind = Collective.of(
        kind=op.name.rpartition(".")[2],
        reduction=getattr(op, "reduction_op", None),
        element_type=op.element_type,
    )
    zero, ranges = to.index(0), dict[str, Value]()
    for side, held in (("source", source), ("target", target)):
        ranges |= {side: held.resource, f"{side}_offset": zero}
        ranges |= {f"{side}_{field}": held.size for field in ("size", "end", "length")}
    made = to.create(
        AsyncCollective,
        affinity=place,
        op=kind,
        channel=op.channel,
        element_count=_element_count(op, to),
        param=_peers(op, to) if isinstance(op, flow.SendRecv) else None,
        **ranges,
    )
    return [Held(made.result, target.size, place, op.target_dims)]
