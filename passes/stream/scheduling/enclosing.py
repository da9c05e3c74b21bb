"""Moves ops into new execution regions and waves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import AsyncRegion, Capture, Output
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op

R = TypeVar("R", bound=AsyncRegion)


def enclose(kind: type[R], ops: Sequence[Op], **fields: Any) -> R:
    """A detached region of these ops. It yields what others use; `redirect` then tells those."""
    inside = set(ops)
    captures: dict[Value, Capture] = {}
    capturing: dict[Op, None] = {}
    for op in ops:
        for operand in op.operands:
            if is_resource(operand) and operand.op not in inside:
                capturing[op] = None
                if operand not in captures:
                    captures[operand] = Capture(operand, _size(operand, op))
    yielded = [r for op in ops for r in op.results if not inside.issuperset(r.users)]
    outputs = [Output(value.type, _size(value, value.op)) for value in yielded]
    region = kind.producing(ops[0].location, list(captures.values()), outputs, **fields)
    body = region.body.entry
    arguments: dict[Value, Value] = dict(zip(captures, body.arguments, strict=True))
    for op in ops:
        body.append(op)
    for op in capturing:
        op.set_operands([arguments.get(each, each) for each in op.operands])
    region.finish(yielded)
    return region


def redirect(users: Sequence[Op], names: dict[Value, Value]) -> None:
    """Makes ops use values under the names that they have outside of their regions."""
    for user in users:
        user.set_operands([names.get(each, each) for each in user.operands])


def outside_users(value: Value) -> list[Op]:
    block = value.block
    return [user for user in value.users if user.block is not block]


def _size(resource: Value, op: Op | None) -> Value:
    assert isinstance(op, StreamOp)
    return size_of(resource) or op.sizes()[resource]
