"""What keeps cores from racing on global memory: the atomic mode of stores, and locks.

Both are state that earlier ops switch on. An op counts as guarded only if the state is on along
every path to it.
"""

from __future__ import annotations

from pyrepro_opt.dialects.hivm.scalar import ATOMIC_TYPE_BITS, Control
from pyrepro_opt.dialects.hivm.sync import LockOp, SyncBlockLock, SyncBlockUnlock
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Call, Function, Structured
from pyrepro_opt.ir.op import Op

__all__ = ["Exclusion"]

_State = frozenset[int | Value]
"""The bits of the control register that are set, and the variables of the locks that are held."""


class Exclusion:
    def __init__(self, function: Function) -> None:
        self._states: dict[Op, _State] = {}
        if any(isinstance(op, LockOp) or _sets_bits(op) for op in function.walk()):
            self._follow(function.regions[0], frozenset())

    def is_in_atomic_mode(self, op: Op) -> bool:
        return not self._states.get(op, frozenset()).isdisjoint(ATOMIC_TYPE_BITS)

    def locks_around(self, op: Op) -> list[Value]:
        return [each for each in self._states.get(op, ()) if isinstance(each, Value)]

    def _follow(self, region: Region, state: _State) -> _State:
        for op in region.entry.ops if len(region.blocks) == 1 else ():
            self._states[op] = state
            if isinstance(op, Control):
                bits = op.control_bits
                state = state.difference(bits).union([bit for bit in bits if bits[bit]])
            elif isinstance(op, SyncBlockLock):
                state |= {op.lock_var}
            elif isinstance(op, SyncBlockUnlock):
                # Another value may name the same lock.
                is_held = op.lock_var in state
                state = state.difference([op.lock_var] if is_held else self.locks_around(op))
            elif isinstance(op, Structured):
                state = self._follow_regions(op, state)
            elif isinstance(op, Call):
                state = frozenset()
        return state

    def _follow_regions(self, op: Structured, state: _State) -> _State:
        while True:
            ends = [self._follow(region, state) for region in op.regions]
            ends += [state] if op.is_loop or not op.is_exhaustive else []
            common = frozenset.intersection(*ends)
            if not op.is_loop or common == state:
                return common
            state = common


def _sets_bits(op: Op) -> bool:
    return isinstance(op, Control) and bool(op.control_bits)
