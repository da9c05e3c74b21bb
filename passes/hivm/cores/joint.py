"""The work of both kinds of core in one order, as far as it touches memory that they share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product

from pyrepro_opt.analysis.kernel.conflicts import Conflicts
from pyrepro_opt.analysis.kernel.extents import Extent, Memory
from pyrepro_opt.analysis.kernel.outlined import vector_callee
from pyrepro_opt.analysis.kernel.program import HEAVIEST, Body, Compound, Node, Program, Step
from pyrepro_opt.analysis.kernel.sharing import coupling_of
from pyrepro_opt.analysis.kernel.turns import KernelIntegers, is_variable
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, unknown
from pyrepro_opt.dialects.hivm.cores import CORES, cores_of
from pyrepro_opt.dialects.hivm.machine import CUBE, VECTOR
from pyrepro_opt.dialects.hivm.scalar import GetBlockIdx, GetBlockNum
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.tuples import NamedTuple

Counters = Mapping[Atom, Symbolic]
"""For each loop of the vector half that runs in step with one of the cube's, that one's counter."""


class Touch(NamedTuple):
    """One access of one kind of core."""

    core: str
    step: Step
    extent: Extent
    writes: bool


class Item(NamedTuple):
    """An op of one core, or a branch or loop that both go through together."""

    nodes: dict[str, Node]
    touches: list[Touch]
    bodies: Sequence[JointBody] = ()


class JointBody(NamedTuple):
    """A body of each core, which run equally often."""

    bodies: dict[str, Body]
    items: list[Item]


class MixedKernel:
    """One function for both kinds of core, or the cube's half and the vector half.

    What is the same on all cores of a block is one unknown in both halves.
    """

    def __init__(self, cube: Function, vector: Function) -> None:
        self.is_split = cube is not vector
        self.functions = {CUBE: cube, VECTOR: vector}
        pairs = zip(*[each.regions[0].entry.arguments for each in (vector, cube)], strict=False)
        self._twins: dict[Value | None, Value] = {
            a: b for a, b in pairs if a is not b and a.type is b.type
        }
        allocated = [[op.memref for op in each.walk(Allocates)] for each in (cube, vector)]
        coupled = {mark: each for each in allocated[0] if (mark := coupling_of(each))}
        for each in allocated[1] if self.is_split else ():
            if (mark := coupling_of(each)) and mark in coupled:
                self._twins[each] = coupled[mark]
        self._registers = {kind: unknown(None, 0) for kind in (GetBlockIdx, GetBlockNum)}
        self.integers = KernelIntegers(self._given, HEAVIEST)
        programs = {each: Program(each, self.integers) for each in (cube, vector)}
        self.programs = {core: programs[each] for core, each in self.functions.items()}
        self._touches = self._shared_touches()

    def _given(self, value: Value) -> Symbolic | None:
        if isinstance(value.op, GetBlockIdx | GetBlockNum):
            return self._registers[type(value.op)]
        return self.integers.of(self._twins[value]) if value in self._twins else None

    def _shared_touches(self) -> dict[Node, list[Touch]]:
        touches = [
            Touch(core, step, self._in_cube_terms(extent, extent.memory), writes)
            for core, program in self.programs.items()
            for step in program.steps
            if self.is_split or core in ((VECTOR,) if vector_callee(step.op) else cores_of(step.op))
            for _, extent, writes in step.accesses
            if extent.memory and not (extent.memory.root and is_variable(extent.memory.root))
        ]
        shared = {each.extent.memory for each in touches if each.writes}
        for core in CORES:
            shared &= {each.extent.memory for each in touches if each.core == core}
        touches = [each for each in touches if each.extent.memory in shared]
        by_step: dict[Node, list[Touch]] = {}
        for each in touches:
            if _may_be_shared(each, touches):
                by_step.setdefault(each.step, []).append(each)
        return by_step

    def _in_cube_terms(self, extent: Extent, memory: Memory) -> Extent:
        root = self._twins.get(memory.root, memory.root)
        return Extent(memory._replace(root=root), extent.origin, extent.axes, extent.width)

    @property
    def shares_memory(self) -> bool:
        return bool(self._touches)

    def meetings(self) -> Iterator[tuple[Touch, Touch]]:
        """Each access of the cube, with each of the vector cores that it may conflict with."""
        touches = [touch for each in self._touches.values() for touch in each]
        for a, b in product(*[[each for each in touches if each.core == core] for core in CORES]):
            if self.meet(a, b):
                yield a, b

    def items_in(self, core: str, body: Body, counters: Counters) -> Iterator[Item]:
        """Each op of a core's body that touches shared memory, with all that it holds."""
        nodes = self.programs[core].nodes
        for node in body:
            inner = nodes[int(node.position) : int(node.tail.end_position) + 1]
            touches = [touch for each in inner for touch in self._touches.get(each, ())]
            if touches and node is node.head:
                moved = [each._replace(extent=each.extent.substitute(counters)) for each in touches]
                yield Item({touch.core: node for touch in touches}, moved)

    def in_text_order(self, body: Body) -> JointBody:
        """For a kernel that is not split."""
        items = []
        for item in self.items_in(CUBE, body, {}):
            node, *others = item.nodes.values()
            inner = node.bodies if others and isinstance(node, Compound) else []
            items.append(item._replace(bodies=[self.in_text_order(each) for each in inner]))
        return JointBody(dict.fromkeys(CORES, body), items)

    def meet(
        self,
        earlier: Touch,
        later: Touch,
        loop: Compound | None = None,
        distance: int | None = None,
    ) -> bool:
        """Whether they may share a byte that one writes, as `Conflicts.meet` counts iterations."""
        return (earlier.writes or later.writes) and self._conflicts.meet(
            earlier.extent, later.extent, loop, distance
        )

    @cached_property
    def _conflicts(self) -> Conflicts:
        return Conflicts(self.programs[CUBE])


def _may_be_shared(touch: Touch, touches: Sequence[Touch]) -> bool:
    """Most of an on-chip memory is its own core's business, even if the other has a part in it."""
    extent = touch.extent
    return bool(extent.memory and extent.memory.root) or any(
        other.core != touch.core
        and other.extent.memory == extent.memory
        and other.extent.first.low < extent.end.high
        and extent.first.low < other.extent.end.high
        for other in touches
    )
