"""Devices and channels. Every device of a program is the one simulated device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.hal import (
    channels,
    commands,
    devices,
)
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I64
from pyrepro_opt.numerics.arrays import array_of, as_array, like
from pyrepro_opt.run.channels import Channel
from pyrepro_opt.run.interpreter import Frame, Machine, semantics

_ANY_QUEUE = -1
_MATCHED = ("hal.device.id", "hal.device.architecture", "hal.executable.format")
"""The queries that match a pattern. The simulated device is whatever a program asks for."""


def handles(results: Sequence[Value], frame: Frame) -> list[Any]:
    """A device, an allocator or a queue affinity for each."""
    return [_ANY_QUEUE if each.type is I64 else frame.machine.device for each in results]


@semantics(
    devices.DevicesGet, devices.DeviceAllocator, devices.DeviceResolve, commands.CommandBufferDevice
)
def resolve(op: Op, frame: Frame) -> Sequence[Any]:
    return handles(op.results, frame)


@semantics(devices.DevicesCount)
def count(op: devices.DevicesCount, frame: Frame) -> Sequence[Any]:
    named = [each for each in frame.machine.root.walk(Global) if each.global_type is DEVICE]
    return [max(len(named), 1)]


@semantics(devices.DeviceQuery)
def query(op: devices.DeviceQuery, frame: Frame) -> Sequence[Any]:
    if op.category in _MATCHED:
        return [1, 1]
    return [
        0,
        array_of(op.default_value) if op.default_value else like(as_array(0, op.value.type), ()),
    ]


class _Memos(dict[Op, Sequence[Any]]):
    def __init__(self, machine: Machine) -> None:
        pass


@semantics(devices.DeviceMemoize)
def memoize(op: devices.DeviceMemoize, frame: Frame) -> Sequence[Any]:
    memos = frame.machine.state(_Memos)
    if op not in memos:
        memos[op] = frame.run(op.body)
    return memos[op]


@semantics(channels.ChannelCreate)
def create_channel(op: channels.ChannelCreate, frame: Frame) -> Sequence[Any]:
    name = tuple(part.text if part else "" for part in frame.all([op.id, op.group]))
    return [Channel.open(frame.machine, name, frame[op.rank], frame[op.count])]


@semantics(channels.ChannelSplit)
def split_channel(op: channels.ChannelSplit, frame: Frame) -> Sequence[Any]:
    return [Channel.of(frame[op.channel]).split(frame[op.color], frame[op.key], op, frame.machine)]


@semantics(channels.ChannelRankAndCount)
def rank_and_count(op: channels.ChannelRankAndCount, frame: Frame) -> Sequence[Any]:
    group, rank = Channel.of(frame[op.channel])
    return [rank, group.size]
