"""Which ops of a function may run after which, in structured control flow."""

from __future__ import annotations

from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Structured
from pyrepro_opt.ir.op import Op


class Order:
    def __init__(self, function: Function) -> None:
        ops = function.walk()
        self._first = {op: number for number, op in enumerate(ops)}
        self._last = dict(self._first)
        for op in reversed(ops[1:]):
            assert op.parent is not None
            self._last[op.parent] = max(self._last[op.parent], self._last[op])

    def is_inside(self, op: Op, holder: Op) -> bool:
        return self._first[holder] < self._first[op] <= self._last[holder]

    def comes_after(self, later: Op, op: Op) -> bool:
        """Whether it may run after the op starts, in the same iteration of all loops."""
        if self._first[later] <= self._first[op]:
            return False
        while not (self.is_inside(later, op) or op.parent is None):
            side, op = op.block, op.parent
            if side and self.is_inside(later, op):
                return _repeats(op) or later.ancestor_in(side) is not None
        return True

    def may_come_round(self, later: Op, op: Op, value: Value) -> bool:
        """Whether it may run in a later iteration than the op, with `value` still the same."""
        maker = value.op or value.block.parent
        for loop in op.ancestors():
            if maker is None or maker is loop or self.is_inside(maker, loop):
                return False
            if _repeats(loop) and self.is_inside(later, loop):
                return True
        return False

    def may_follow(self, later: Op, op: Op, value: Value) -> bool:
        return self.comes_after(later, op) or self.may_come_round(later, op, value)


def _repeats(op: Op) -> bool:
    """A region that is no branch may run any number of times."""
    return not isinstance(op, Structured) or op.is_loop
