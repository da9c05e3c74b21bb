"""Finds the value that holds a resource's size."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import Closure
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


def size_of(resource: Value, at: Op | None = None) -> Value | None:
    """The size that its definition gives, through ties and captures.

    Where there is none, as for a function's argument, and `at` is given: the size that `at`, or
    a user that comes before it, states.
    """
    value: Value | None = resource
    while value:
        if size := _defined_size(value) or (at and _stated_size(value, at)):
            return size
        value = value.op.tied_operand(value) if isinstance(value.op, Tied) else None
    return None


def _defined_size(value: Value) -> Value | None:
    if value.op:
        return value.op.size_of_result(value) if isinstance(value.op, StreamOp) else None
    parent = value.block.parent
    return parent.capture_of(value).size if isinstance(parent, Closure) else None


def _stated_size(value: Value, at: Op) -> Value | None:
    for user in value.users:
        peer = user.block and at.ancestor_in(user.block)
        comes_first = peer and (user is peer or user.is_before(peer))
        if comes_first and isinstance(user, StreamOp) and (size := user.sizes().get(value)):
            return size
    return None
