"""What keeps work from sharing a submission: the scheduler's rules, and which of them apply to two
commands of a finished plan."""

from __future__ import annotations

from typing import Literal, NamedTuple

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.dialects.stream.async_ops import HostLoad
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.timepoint import TimepointChainExternal, TimepointExport
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Structured, function_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import bit_width


def has_side_effects(op: Op) -> bool:
    """No work is moved across such an op. A store to a global is not one: no device sees it."""
    if op.is_terminator or isinstance(op, GlobalStore):
        return False
    if isinstance(op, Structured):
        inside = (inner for region in op.regions for block in region.blocks for inner in block.ops)
        return any(isinstance(each, GlobalStore) or has_side_effects(each) for each in inside)
    return not op.is_removable()


def can_run_together(one: Attribute | None, other: Attribute | None) -> bool:
    """Of two affinities."""
    if one is other or one is None or other is None:
        return True
    return bool(other.is_executable_with(one))  # type: ignore[attr-defined]


class Split(NamedTuple):
    cause: Literal["function", "control-flow", "device", "dependence", "side-effect"]
    op: Op
    """The later command's function or submission, or what stands between the two commands."""


def split_between(earlier: Op, later: Op) -> Split | None:
    """None if two commands are in one submission, or if no rule is seen to part them."""
    first, second = _submission(earlier), _submission(later)
    if first is None or second is None or first is second:
        return None
    if (function := function_of(second)) and function is not function_of(first):
        return Split("function", function)
    if first.block is not second.block:
        apart = [op for op in second.ancestors() if op not in first.ancestors()]
        apart += [op for op in first.ancestors() if op not in second.ancestors()]
        assert first.block is not None
        return Split("control-flow", apart[0] if apart else first.block.terminator)
    if not can_run_together(first.affinity, second.affinity):
        return Split("device", second)
    between = _between(first, second)
    for op in _on_the_way(first, second, between):
        if isinstance(op, CmdExecute):
            if not can_run_together(first.affinity, op.affinity):
                return Split("dependence", op)
        elif isinstance(op, HostLoad | Call) or op.walk(CmdExecute):
            return Split("dependence", op)
    effects = (inner for op in between for inner in op.walk() if _is_the_programs_effect(inner))
    return next((Split("side-effect", each) for each in effects), None)


def _submission(command: Op) -> CmdExecute | None:
    return next((op for op in command.ancestors() if isinstance(op, CmdExecute)), None)


def _between(first: Op, second: Op) -> list[Op]:
    assert first.block is not None
    ops = first.block.ops
    return ops[ops.index(first) + 1 : ops.index(second)]


def _on_the_way(first: Op, second: Op, between: list[Op]) -> list[Op]:
    """Those that need a result of the first op, and have one that the second needs."""
    after = {first}
    for op in between:
        if any(value.op in after for value in op.used_values()):
            after.add(op)
    needed = set(closure([second], lambda op: [v.op for v in op.used_values() if v.op in after]))
    return [op for op in between if op in needed]


def _is_the_programs_effect(op: Op) -> bool:
    """Frees and waits have side effects too, but they came after the scheduling."""
    if isinstance(op, StreamOp):
        return isinstance(op, TimepointChainExternal)
    if op.regions or not has_side_effects(op):
        return False
    sources = closure(
        [op], lambda each: () if isinstance(each, StreamOp) else [v.op for v in each.operands]
    )
    is_pin = isinstance(op, OptimizationBarrier) and not any(map(_is_data, op.operands))
    return not (is_pin or any(isinstance(each, TimepointExport) for each in sources))


def _is_data(value: Value) -> bool:
    return is_resource(value) or bit_width(value.type) is not None
