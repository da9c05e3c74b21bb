from __future__ import annotations

from pyrepro_opt.analysis.value_flow import written_by
from pyrepro_opt.dialects.stream.async_ops import AsyncClone, AsyncCollective, AsyncTransfer
from pyrepro_opt.dialects.stream.families import Placed, StreamOp
from pyrepro_opt.dialects.stream.regions import AsyncRegion
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.pipeline import Pass, count


class MaterializeCopyOnWrite(Pass, name="iree-stream-materialize-copy-on-write", on=Function):
    """Gives each op that writes in place a clone to write to, unless it plainly owns its target.

    It looks no further than the ops at hand. `iree-stream-elide-async-copies` then removes the
    clones that the program as a whole can do without.
    """

    def run(self, op: Function) -> None:
        for each in op.walk(StreamOp):
            if each.phase == "async":
                for target in dict.fromkeys(_targets(each)):
                    if not _is_owned(target, each):
                        _write_to_copy(each, target)
                        count("inserted copies")


def _targets(op: Op) -> list[Value]:
    return list(filter(None, op.ties()) if isinstance(op, AsyncRegion) else written_by(op))


def _is_owned(value: Value, user: Op) -> bool:
    """Whether nothing else can see the value's memory, and the user runs once for each value."""
    target = value
    while len(value.users) == 1 and isinstance(maker := value.op, StreamOp):
        if _may_repeat(user, maker):
            return False
        if isinstance(maker, AsyncClone) or lifetime_of(value) == "constant":
            return isinstance(maker, AsyncClone)
        if isinstance(maker, TensorImport):
            # Storage for a result is written just as it was imported. An input is cast first.
            return maker.consume or value.type is target.type
        viewed = maker.tied_operand(value) if isinstance(maker, Tied) else None
        if viewed is None or lifetime_of(viewed) is None or viewed in _targets(maker):
            return True
        value, user = viewed, maker
    return False


def _may_repeat(op: Op, maker: Op) -> bool:
    while op.block is not maker.block:
        parent = op.parent
        is_once = isinstance(parent, Structured) and not parent.is_loop
        if parent is None or not is_once or any(len(each.blocks) > 1 for each in parent.regions):
            return True
        op = parent
    return False


def _write_to_copy(op: StreamOp, target: Value) -> None:
    size = op.sizes()[target]
    copy = Builder.before(op).create(
        AsyncTransfer if lifetime_of(target) == "staging" else AsyncClone,
        affinity=op.affinity if isinstance(op, Placed) else None,
        source=target,
        source_size=size,
        result_size=size,
        result=target.type,
    )
    if isinstance(op, AsyncCollective):  # It cannot send from the memory that it receives into.
        op.target = copy.results[0]
    else:
        target.replace_with(copy.results[0], within=[op])
