"""What keeps work from sharing a submission: the scheduler's rules, and which of them apply to two
commands of a finished plan."""

from __future__ import annotations

from collections import Counter
from typing import Literal

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.dialects.stream.async_ops import HostLoad
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.timepoint import TimepointChainExternal, TimepointExport
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Call, Structured, function_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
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


class Splits:
    def __init__(self) -> None:
        self._blocks: dict[Block, _Order] = {}

    def between(self, earlier: Op, later: Op) -> Split | None:
        """None if two commands are in one submission, or if no rule is seen to part them."""
        first, second = _submission(earlier), _submission(later)
        if first is None or second is None or first is second or first.block is None:
            return None
        if (function := function_of(second)) and function is not function_of(first):
            return Split("function", function)
        if first.block is not second.block:
            apart = [op for op in second.ancestors() if op not in first.ancestors()]
            apart += [op for op in first.ancestors() if op not in second.ancestors()]
            return Split("control-flow", apart[0] if apart else first.block.terminator)
        if not can_run_together(first.affinity, second.affinity):
            return Split("device", second)
        if first.block not in self._blocks:
            self._blocks[first.block] = _Order(first.block.ops)
        return self._blocks[first.block].split(first, second)


class _Order:
    """Of the ops in a block. Each int is a set of them, with a bit for each position."""

    def __init__(self, ops: list[Op]) -> None:
        self._ops = ops
        self._bits = bits = {op: 1 << position for position, op in enumerate(ops)}
        self._needs, self._needed_by = dict.fromkeys(ops, 0), dict.fromkeys(ops, 0)
        makers = {op: [v.op for v in op.used_values() if v.op and v.op in bits] for op in ops}
        for op in ops:
            for maker in makers[op]:
                self._needs[op] |= bits[maker] | self._needs[maker]
        for op in reversed(ops):
            for maker in makers[op]:
                self._needed_by[maker] |= bits[op] | self._needed_by[op]
        self._on: Counter[Attribute | None] = Counter()
        """The submissions, by affinity."""
        self._on_host = self._with_effects = 0
        for op in ops:
            if isinstance(op, CmdExecute):
                self._on[op.affinity] += bits[op]
                continue
            self._on_host |= bits[op] * bool(isinstance(op, HostLoad | Call) or op.walk(CmdExecute))
            self._with_effects |= bits[op] * any(map(_is_the_programs_effect, op.walk()))

    def split(self, first: CmdExecute, second: CmdExecute) -> Split | None:
        others = [ops for on, ops in self._on.items() if not can_run_together(first.affinity, on)]
        if found := self._needed_by[first] & self._needs[second] & (self._on_host | sum(others)):
            return Split("dependence", self._earliest(found))
        if found := max(self._bits[second] - 2 * self._bits[first], 0) & self._with_effects:
            inside = self._earliest(found).walk()
            return Split("side-effect", next(filter(_is_the_programs_effect, inside)))
        return None

    def _earliest(self, ops: int) -> Op:
        return self._ops[(ops & -ops).bit_length() - 1]


def _submission(command: Op) -> CmdExecute | None:
    return next((op for op in command.ancestors() if isinstance(op, CmdExecute)), None)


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
