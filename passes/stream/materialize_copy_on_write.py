from __future__ import annotations

from pyrepro_opt.analysis.memory.links import overwritten_by
from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.stream.operands import are_apart, ranges_of
from pyrepro_opt.dialects.stream.async_ops import AsyncClone, AsyncTransfer, AsyncUpdate, Invocation
from pyrepro_opt.dialects.stream.families import Placed, StreamOp
from pyrepro_opt.dialects.stream.regions import AsyncRegion
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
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
                for place in _written_places(each):
                    target = each.operands[place]
                    others = [
                        at for at, v in enumerate(each.operands) if v is target and at != place
                    ]
                    shares = not others or _are_only_read_elsewhere(each, place, others)
                    if not (shares and _is_owned(target, each)):
                        copy_operand(each, place)
                        for other in others if shares else ():
                            each.set_operand(other, each.operands[place])


def _are_only_read_elsewhere(op: Op, place: int, others: list[int]) -> bool:
    """Whether the other operands, which are the same value, are ranges that the write misses."""
    ranges, integers = {each.place: each for each in ranges_of(op)}, HostIntegers()
    pairs = [(ranges[place], ranges[other]) for other in others]
    return isinstance(op, Invocation) and all(
        not pair[1].writes and are_apart(pair, [integers.of(e.part.offset) for e in pair], integers)
        for pair in pairs
    )


def _written_places(op: Op) -> list[int]:
    ties = [op.tied_index(result.index) for result in op.results] if isinstance(op, Tied) else []
    written = op.operands if isinstance(op, AsyncRegion) else overwritten_by(op)
    return [tie for tie in dict.fromkeys(ties) if tie is not None and op.operands[tie] in written]


def _is_owned(value: Value, user: Op) -> bool:
    """Whether nothing else can see the value's memory, and the user runs once for each value."""
    target = value
    if isinstance(user, AsyncUpdate) and _is_storage(target):
        return True
    while len(value.users) == 1 and isinstance(maker := value.op, StreamOp):
        if _may_repeat(user, maker):
            return False
        if isinstance(maker, AsyncClone) or lifetime_of(value) == "constant":
            return isinstance(maker, AsyncClone)
        if isinstance(maker, TensorImport):
            # Storage for a result is written just as it was imported. An input is cast first.
            return maker.consume or value.type is target.type
        viewed = maker.tied_operand(value) if isinstance(maker, Tied) else None
        if (
            viewed is None
            or lifetime_of(viewed) is None
            or viewed in [maker.operands[place] for place in _written_places(maker)]
        ):
            return True
        value, user = viewed, maker
    return False


def _is_storage(value: Value) -> bool:
    """Whether it is a caller's buffer for a result. A write to a copy would never reach that."""
    while isinstance(value.op, TimepointAwait):
        value = value.op.operands[value.index]
    return (
        isinstance(value.op, TensorImport) and value.op.consume and lifetime_of(value) == "external"
    )


def _may_repeat(op: Op, maker: Op) -> bool:
    while op.block is not maker.block:
        parent = op.parent
        is_once = isinstance(parent, Structured) and not parent.is_loop
        if parent is None or not is_once or any(len(each.blocks) > 1 for each in parent.regions):
            return True
        op = parent
    return False


def copy_operand(op: StreamOp, place: int) -> None:
    """Gives the op a copy of its own for one operand, although others may be the same value."""
    target = op.operands[place]
    size = op.sizes()[target]
    copy = Builder.before(op).create(
        AsyncTransfer if lifetime_of(target) == "staging" else AsyncClone,
        affinity=op.affinity if isinstance(op, Placed) else None,
        source=target,
        source_size=size,
        result_size=size,
        result=target.type,
    )
    op.set_operand(place, copy.results[0])
    count("inserted copies")
