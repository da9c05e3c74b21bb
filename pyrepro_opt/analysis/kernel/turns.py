"""Which of its addresses a multi-buffer takes, and the counters that kernels keep for that."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.numbers.integers import Integers, width_of
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, maximum
from pyrepro_opt.dialects.arith.integers import AddI
from pyrepro_opt.dialects.hivm.machine import chip_of
from pyrepro_opt.dialects.memref.accesses import Load, Store
from pyrepro_opt.dialects.memref.memory import Alloca
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import MemRefType

__all__ = [
    "Counter",
    "KernelIntegers",
    "counter_in",
    "is_plain_nest",
    "place_in_nest",
    "running_count",
    "turn_of",
]


def turn_of(op: Op, integers: Integers) -> Symbolic | None:
    """The number that picks the address of a multi-buffer, as the vendor's compiler counts.

    None if it does not take turns: in no loop, in the test of a `while`, or in a parallel loop.
    """
    assert op.block is not None
    loops = integers.loops_around(op.block)
    if not loops or not all(isinstance(each, For | While) for each in loops):
        return None
    if not op.ancestor_in(_body_of(loops[-1])):
        return None
    if is_plain_nest(loops) and not chip_of(op).has_running_counters:
        return place_in_nest(loops, integers)
    return running_count(loops[-1], integers)


def is_plain_nest(loops: Sequence[Op]) -> bool:
    return all(isinstance(each, For) for each in loops)


def place_in_nest(loops: Sequence[Op], integers: Integers) -> Symbolic:
    """How many iterations of the innermost loop came before, if all ran as often as they now do."""
    turn = ZERO
    for loop in loops:
        assert isinstance(loop, For)
        turn = turn * integers.trip_count(loop) + integers.iteration(loop)
    return turn


def running_count(loop: Op, integers: Integers) -> Symbolic:
    """How many iterations of the loop have ended since its function was entered."""
    assert loop.block is not None
    around, iteration = integers.loops_around(loop.block), integers.iteration(loop)
    if not around:
        return iteration
    if isinstance(loop, For) and loop.block is _body_of(around[-1]):
        trips = maximum(integers.trip_count(loop), ZERO)
        if is_plain_nest(around) and not any(map(trips.varies_in, around)):
            return running_count(around[-1], integers) * trips + iteration
    return integers.earlier_iterations(loop) + iteration


def _body_of(loop: Op) -> Block:
    return loop.regions[-1].entry


class Counter(NamedTuple):
    """A variable in memory that `reset` sets to 0, and `step` raises in each trip of `loop`."""

    reset: Store
    step: Store
    loop: For | While


def is_variable(memref: Value) -> bool:
    """Whether it lies on the stack, of which each core has its own and no address space names."""
    type = memref.type
    is_local = isinstance(memref.op, Alloca) and isinstance(type, MemRefType) and not type.space
    return is_local and all(isinstance(each, Load | Store) for each in memref.users)


def counter_in(cell: Value) -> Counter | None:
    """What a memref of one integer counts, if nothing but a counter's two stores can change it."""
    type, stores = cell.type, [each for each in cell.users if isinstance(each, Store)]
    if not (isinstance(type, MemRefType) and is_variable(cell) and len(stores) == 2):
        return None
    reset, step = sorted(stores, key=lambda each: each.block is not cell.block)
    loop = step.parent
    if set(type.shape) - {1} or width_of(step.value) < 32 or not isinstance(loop, For | While):
        return None
    holder = loop.ancestor_in(cell.block)
    is_reset = reset.block is cell.block and reset.value.constant_int == 0
    if not (is_reset and holder and reset.is_before(holder) and step.block is _body_of(loop)):
        return None
    if not isinstance(sum := step.value.op, AddI) or sum.rhs.constant_int != 1:
        return None
    load = sum.lhs.op
    is_stepped = isinstance(load, Load) and load.memref is cell and load.block is step.block
    return Counter(reset, step, loop) if is_stepped else None


class KernelIntegers(Integers):
    """It also knows what a load from a counter gives."""

    def _derive(self, value: Value) -> Symbolic:
        load = value.op
        if isinstance(load, Load) and (counter := counter_in(load.memref)):
            return self._counted(load, counter) or super()._derive(value)
        return super()._derive(value)

    def _counted(self, load: Load, counter: Counter) -> Symbolic | None:
        reset, step, loop = counter
        assert reset.block and step.block and loop.block
        if inside := load.ancestor_in(step.block):
            raised = int(step.is_before(inside))
            if self.loops_around(reset.block) == self.loops_around(loop.block):
                return self.iteration(loop) + raised
            return None if self.loops_around(reset.block) else running_count(loop, self) + raised
        beside = load.ancestor_in(reset.block)
        if isinstance(loop, For) and loop.block is reset.block and beside and beside is not loop:
            return maximum(self.trip_count(loop), ZERO) if loop.is_before(beside) else None
        return None
