"""What each number of a kernel is, on one core, at one moment of one scenario."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cached_property

from pyrepro_opt.analysis.kernel.extents import Extent
from pyrepro_opt.analysis.kernel.footprints import roots_of
from pyrepro_opt.analysis.kernel.places import Seat
from pyrepro_opt.analysis.kernel.turns import counter_in
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.kernel.witness.boxes import Box, box_of
from pyrepro_opt.analysis.kernel.witness.carried import is_followed
from pyrepro_opt.analysis.kernel.witness.scenarios import Scenario
from pyrepro_opt.analysis.numbers.integers import EarlierRuns, Integers
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, number
from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.hivm.machine import PIPE_S
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.memref.accesses import Load
from pyrepro_opt.ir.effects import Read, view_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FloatType, MemRefType

__all__ = ["Lost", "World"]

_DEEPEST = 60
_LONG_AXIS = 4099  # A prime, so that every tiling leaves a tail.
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "mod": operator.mod,
    "div": operator.floordiv,
    "wrap": lambda value, by: (value + by // 2) % by - by // 2,
    "min": min,
    "max": max,
    "nonnegative": lambda gap: int(gap >= 0),
    "zero": lambda gap: int(gap == 0),
}


class Lost(Exception):
    """A number is neither an input nor follows from the inputs."""


def _known(number: int | None) -> int:
    if number is None:
        raise Lost
    return number


class World:
    def __init__(self, kernel: Kernel, scenario: Scenario, seat: Seat) -> None:
        self._kernel, self._scenario = kernel, scenario
        self._held = kernel.place.at(seat)
        self._varying: dict[object, list[Atom]] = {}
        self._iterations: dict[object, int] = {}
        self._ended: dict[Op, int] = {}
        self._counts_from: dict[Value, int] = {}
        self._numbers: dict[Value, int | None] = {}
        self._buffers: dict[Value, tuple[Value, int]] = {}
        self._addresses: dict[object, int | None] = {}
        self._births: dict[Value, int] = {}
        self._boxes: dict[Extent, Box] = {}
        self._depth = 0

    def enter(self, loop: Op, iteration: int) -> None:
        if iteration == 0:
            self._iterations[EarlierRuns(loop)] = self._ended.get(loop, 0)
        self._iterations[loop] = iteration
        for atom in self._varying.pop(loop, ()):
            del self._held[atom]

    def leave(self, loop: Op, trips: int) -> None:
        self._ended[loop] = self._ended.get(loop, 0) + trips

    def give_birth(self, buffer: Value) -> None:
        self._births[buffer] = self._births.get(buffer, 0) + 1
        if counter := counter_in(buffer):
            self._counts_from[buffer] = self._ended.get(counter.loop, 0)

    def hand_on(self, op: Structured, sender: Op | None) -> None:
        """Gives new values to the arguments and results that `sender` forwards to."""
        pairs = [
            pair
            for edge in op.edges()
            if edge.op is sender
            for pair in zip(edge.targets, edge.sources, strict=True)
        ]
        numbers = {t: self._try(s) for t, s in pairs if not memrefs([s])}
        addresses = {t: self._address(s) for t, s in pairs if is_followed(t)}
        self._buffers |= {t: self.allocation(s) for t, s in pairs if memrefs([s])}
        self._numbers |= numbers
        self._addresses.update(addresses.items())

    def _address(self, buffer: Value) -> int | None:
        """Where the allocation starts that its type counts its offset from."""
        footprints = self._kernel.carried_footprints
        extent, *others = footprints.of(buffer)
        type = buffer.type
        if others or not (footprints.is_exact(buffer) and isinstance(type, MemRefType)):
            return None
        try:
            offset = type.strided.offset * extent.width if type.strided else 0
            return self.value(extent.first) - offset
        except Lost:
            return None

    def allocation(self, buffer: Value) -> tuple[Value, int]:
        """The root that it is a view of, and which of the root's lives."""
        while buffer not in self._buffers:
            if view := view_of(buffer):
                buffer = view.source
            elif isinstance(op := buffer.op, Select):
                is_true = self.value(self._kernel.integers.of(op.condition))
                buffer = op.true_value if is_true else op.false_value
            else:
                return buffer, self._births.get(buffer, 0)
        return self._buffers[buffer]

    def box(self, extent: Extent) -> Box:
        if extent in self._boxes:
            return self._boxes[extent]
        box = box_of([self.value(each) for each in extent.numbers], extent.width)
        if extent.is_fixed:
            self._boxes[extent] = box
        return box

    def value(self, symbolic: Symbolic) -> int:
        if symbolic.constant is not None:
            return symbolic.constant
        total = 0
        for monomial, term in symbolic.terms.items():
            for atom in monomial:
                term *= self._atom(atom)
            total += term
        return total

    def _try(self, value: Value) -> int | None:
        try:
            return self.value(self._kernel.integers.of(value))
        except Lost:
            return None

    def _atom(self, atom: Atom) -> int:
        if atom.kind == "unknown":
            if atom.subject in self._addresses:
                return _known(self._addresses[atom.subject])
            if atom not in self._held:
                self._held[atom] = self._unknown(atom)
                if atom.loops:
                    self._varying.setdefault(atom.loops[-1], []).append(atom)
            return self._held[atom]
        if atom.kind == "choose":
            condition, yes, no = atom.arguments
            return self.value(yes if self.value(condition) else no)
        try:
            return _FUNCTIONS[atom.kind](*map(self.value, atom.arguments))
        except ZeroDivisionError:
            raise Lost from None

    def _unknown(self, atom: Atom) -> int:
        subject = atom.subject
        if not isinstance(subject, Value):
            found = self._iterations.get(subject)
        elif memrefs([subject]):
            self._ask()
            found = self._layouts.get(atom)
        elif self._kernel.is_argument(subject):
            self._ask()
            found = self._scenario.argument(subject.index, atom)
        elif subject in self._numbers or subject.op is None:
            found = self._numbers.get(subject)
        elif isinstance(load := subject.op, Load) and load.memref in self._counts_from:
            found = self._count(load)
        elif self._is_data(subject.op):
            self._ask()
            found = self._scenario.datum(atom)
        else:
            found = self._computed(subject)
        return _known(found)

    def _count(self, load: Load) -> int | None:
        """What a counter holds in its loop or behind it. Before it, the loop may since have run."""
        counter = counter_in(load.memref)
        assert counter and counter.step.block
        ended = self._ended.get(counter.loop, 0) - self._counts_from[load.memref]
        if inside := load.ancestor_in(counter.step.block):
            return ended + self._iterations[counter.loop] + counter.step.is_before(inside)
        for holder in (counter.loop, *counter.loop.ancestors()):
            if holder.block and (beside := load.ancestor_in(holder.block)):
                return ended if holder is not beside and holder.is_before(beside) else None
        return None

    def _ask(self) -> None:
        self._scenario.was_asked = True
        if self._scenario.assumes_nothing:
            raise Lost

    def _is_data(self, op: Op) -> bool:
        """Whether its result comes from the contents of the kernel's arrays."""
        if op.is_pure:
            return any(isinstance(each.type, FloatType) for each in op.operands)
        read = [e.buffer for e in op.effects() if isinstance(e, Read)]
        roots = [root for each in read if isinstance(each, Value) for root in roots_of(each)]
        return bool(roots) and self._scalar_variables.isdisjoint(roots)

    def _computed(self, value: Value) -> int | None:
        """What has no polynomial still has a value, once its operands do."""
        if self._depth > _DEEPEST:
            return None
        self._depth += 1
        try:
            of = self._kernel.integers.of
            integers = Integers(lambda v: None if v is value else number(self.value(of(v))))
            return integers.of(value).constant
        finally:
            self._depth -= 1

    @cached_property
    def _scalar_variables(self) -> set[Value]:
        """The buffers in which the kernel may keep numbers of its own."""
        scalar = [each for step, each in self._kernel.touches.items() if step.pipe == PIPE_S]
        return {root for each in scalar for t in each if t.writes for root in roots_of(t.buffer)}

    @cached_property
    def _layouts(self) -> dict[Atom, int]:
        """What the types of the arguments leave open: they are large, dense and apart."""
        found: dict[Atom, int] = {}
        for argument in memrefs(self._kernel.function.regions[0].entry.arguments):
            (extent,) = self._kernel.footprints.of(argument)
            is_placed = extent.memory and not extent.memory.root
            found |= dict.fromkeys(extent.origin.unknowns, argument.index << 40 if is_placed else 0)
            pitch = 1
            for axis in reversed(extent.axes):
                found |= dict.fromkeys(axis.size.unknowns, _LONG_AXIS)
                found = dict.fromkeys(axis.stride.unknowns, pitch) | found
                pitch *= axis.size.constant or _LONG_AXIS
        return found
