"""Channels and collectives, before and after allocation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyrepro_opt.dialects.stream import async_ops, channel, cmd
from pyrepro_opt.run.channels import Channel, Collective
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Frame, semantics
from pyrepro_opt.run.queue import Queue
from pyrepro_opt.run.semantics.hal.devices import handles


@semantics(channel.ContextResolve)
def resolve(op: channel.ContextResolve, frame: Frame) -> Sequence[Any]:
    return handles(op.results, frame)


@semantics(channel.ChannelCreate)
def create(op: channel.ChannelCreate, frame: Frame) -> Sequence[Any]:
    name = frame[op.id].text if op.id else "", op.group or ""
    return [Channel.open(frame.machine, name, *frame.all([op.rank or -1, op.count or -1]))]


@semantics(channel.ChannelSplit)
def split(op: channel.ChannelSplit, frame: Frame) -> Sequence[Any]:
    return [Channel.of(frame[op.channel]).split(frame[op.color], frame[op.key], op, frame.machine)]


@semantics(channel.ChannelQuery)
def query(op: channel.ChannelQuery, frame: Frame) -> Sequence[Any]:
    group, rank = Channel.of(frame[op.channel])
    return [rank if isinstance(op, channel.ChannelRank) else group.size]


def _submit(op: Any, source: Extent | None, target: Extent | None, frame: Frame) -> None:
    member, peer = Channel.of(frame[op.channel]), frame[op.param] if op.param else None
    part = Collective(op, member, frame[op.element_count], peer, source, target)
    frame.machine.state(Queue).add(op, partial(part.submit, frame.machine))


@semantics(async_ops.AsyncCollective)
def collective(op: async_ops.AsyncCollective, frame: Frame) -> Sequence[Any]:
    source = frame[op.source].part(frame[op.source_offset], frame[op.source_length])
    target = frame[op.target].part(frame[op.target_offset], frame[op.target_length])
    _submit(op, source, target, frame)
    return [frame[op.target]]


@semantics(cmd.CmdCollective)
def command(op: cmd.CmdCollective, frame: Frame) -> None:
    parts = [
        (b.access, frame[b.resource].part(frame[b.offset], frame[b.length])) for b in op.bindings()
    ]
    source = next((part for access, part in parts if access != "wo"), None)
    target = next((part for access, part in reversed(parts) if access != "ro"), None)
    _submit(op, source, target, frame)
