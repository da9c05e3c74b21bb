"""Which resources an op may change in place, before allocation."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.stream.families import Streamable, StreamOp
from pyrepro_opt.dialects.stream.regions import Closure
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.effects import Unknown, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import ControlFlow, Return
from pyrepro_opt.ir.op import Op


def overwritten_by(op: Op) -> list[Value]:
    """The operands that the op itself writes. An unknown op may write all but constants."""
    if isinstance(op, Streamable) and not (isinstance(op, Tied) and any(op.ties())):
        return []
    written: list[Value] = []
    for effect in op.effects():
        if isinstance(effect, Unknown):
            return list(filter(is_writable, op.operands))
        if isinstance(effect, Write) and isinstance(effect.buffer, Value):
            written += [effect.buffer] * (effect.buffer.op is not op)
    return written


def is_writable(value: Value) -> bool:
    return lifetime_of(value) not in (None, "constant")


def passes_on(op: Op, value: Value) -> bool:
    """Whether the op gives its operand another name, under which it could be written."""
    if isinstance(op, Closure):
        pairs = zip(op.resource_operands, op.body.entry.arguments, strict=True)
        return any(outer is value and may_change(inner) for outer, inner in pairs)
    if isinstance(op, StreamOp):
        return isinstance(op, Tied) and value in op.ties()
    forwards = isinstance(op, ControlFlow) or (op.is_terminator and not isinstance(op, Return))
    return forwards or any(result.type is value.type for result in op.results)


def changing_users(value: Value) -> Iterator[Op]:
    """The users that could lead to a write of the value's bytes."""
    return (user for user in value.users if passes_on(user, value) or value in overwritten_by(user))


def may_change(value: Value, ignoring: Op | None = None) -> bool:
    return any(user is not ignoring for user in changing_users(value))
