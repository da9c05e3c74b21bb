from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.affinities import STATED
from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.flow.dispatch import Dispatch
from pyrepro_opt.dialects.flow.tensors import (
    Targeted,
    TensorAlloca,
    TensorConstant,
    TensorEmpty,
    TensorSplat,
)
from pyrepro_opt.dialects.hal.tensors import Pinning
from pyrepro_opt.dialects.iree_tensor_ext import Reinterpretation
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.pipeline import Pass, count


class CloneToConsumers(Pass, name="iree-stream-clone-to-consumers"):
    """Makes a cheap tensor anew beside each user, if its users are on several devices.

    Cheap is a constant, a splat, an empty tensor, a dispatch that reads no tensor, and a reshape of
    these or a choice among them. One that has an affinity of its own stays, and is transferred.
    """

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            _clone_within(function)


def _clone_within(function: Function) -> None:
    ops = function.walk()[1:]
    if len(set(filter(None, map(_affinity, ops)))) < 2:
        return
    cheap: set[Op] = set()
    for op in ops:
        if _is_cheap(op, cheap):
            cheap.add(op)
    devices: dict[Op, set[Attribute]] = {}
    first_clones: dict[Op, Op] = {}
    for op in reversed(ops):
        users = list({user: None for each in _tensors(op.results) for user in each.users})
        places = [devices.get(user, set()) for user in users]
        stated = _affinity(op)
        devices[op] = {stated} if stated else set().union(*places)
        if op in cheap and len(devices[op]) > 1 and len(users) > 1:
            for user, place in zip(users, places, strict=True):
                first_clones[user] = copy = _clone_for(op, user, first_clones.get(user, user))
                devices[copy] = place
            count("cloned ops", len(users) - 1)
            if not any(result.users for result in op.results):
                op.erase()


def _clone_for(op: Op, user: Op, before: Op) -> Op:
    copy = op.clone()
    copy.move_before(before)
    for old, new in zip(op.results, copy.results, strict=True):
        old.replace_with(new, within=[user])
    return copy


def _tensors(values: tuple[Value, ...]) -> list[Value]:
    return [value for value in values if isinstance(value.type, TensorType)]


def _affinity(op: Op) -> Attribute | None:
    if isinstance(op, Pinning) and op.affinity:
        return op.affinity
    return op.target if isinstance(op, Targeted) else op.attributes.get(STATED)


def _is_cheap(op: Op, cheap: set[Op]) -> bool:
    if _affinity(op) or not _tensors(op.results):
        return False
    if isinstance(op, Select | Reinterpretation):
        return all(operand.op in cheap for operand in _tensors(op.operands))
    is_maker = isinstance(op, TensorConstant | TensorSplat | TensorEmpty | TensorAlloca | Dispatch)
    return (is_maker or op.constant() is not None) and not _tensors(op.operands)
