"""A kernel as its pipes see it: steps of work, flags and barriers, in branches and loops."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator
from functools import cached_property

from pyrepro_opt.analysis.kernel.extents import Extent
from pyrepro_opt.analysis.kernel.footprints import ANYWHERE, Footprints
from pyrepro_opt.analysis.kernel.outlined import VECTOR_FUNCTION, VectorCall, vector_callee
from pyrepro_opt.analysis.kernel.turns import KernelIntegers
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic, at_least, equal
from pyrepro_opt.dialects.hacc import is_backup, is_entry, runs_on_host
from pyrepro_opt.dialects.hivm.attributes import UNLIKELY
from pyrepro_opt.dialects.hivm.cores import cores_of
from pyrepro_opt.dialects.hivm.cube import MmadL1
from pyrepro_opt.dialects.hivm.machine import (
    GLOBAL,
    PIPE_ALL,
    PIPE_S,
    PIPE_V,
    PIPES,
    VECTOR,
    chip_of,
    pipe_of,
    space_of,
)
from pyrepro_opt.dialects.hivm.sync import SyncBlock
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.dialects.scf.branches import If, IndexSwitch
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.effects import Barrier, Flag, Read, Signal, Unknown, Wait, Write
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Call, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = [
    "BIT",
    "HEAVIEST",
    "BarrierNode",
    "Begin",
    "Body",
    "Compound",
    "Event",
    "Node",
    "Program",
    "Step",
    "StepAccess",
    "Vacancy",
    "is_kernel",
]  # fmt: skip

BIT = {pipe: 1 << index for index, pipe in enumerate((*PIPES, PIPE_ALL))}
"""Sets of pipes are masks. `PIPE_ALL` is the pipe of work that may run on any."""
HEAVIEST = 48
"""Within a block it hardly matters how a program id comes about, and that swamps the prover."""


def is_kernel(function: Function) -> bool:
    """Whether it has a body that runs on the pipes of a core, and not on just one of them."""
    if function.is_external or runs_on_host(function) or VECTOR_FUNCTION in function.attributes:
        return False
    if is_backup(function):
        return False
    return is_entry(function) or any(
        op.dialect == "hivm" or any(space_of(value.type) for value in op.operands)
        for op in function.walk()
    )


class Node:
    """An entry in the doubly linked list of a body: work, sync, a branch or a loop.

    One op can have several, such as a wait, a read and a write. They follow one another, from
    `head` to `tail`.
    """

    previous: Node
    next: Node
    owner: Hashable = None
    """What a set, wait or barrier belongs to: its op, or the solver's sync that has none yet."""

    def __init__(self, body: Body, op: Op | None, position: float) -> None:
        self.body = body
        self.op = op
        self.position = self.end_position = position
        """Its number in the text, and that of its last inner node. Added sync has fractions."""
        self.head: Node = self
        self.tail: Node = self

    def link_after(self, other: Node) -> None:
        self.previous, self.next = other, other.next
        other.next.previous = other.next = self

    def unlink(self) -> None:
        self.previous.next, self.next.previous = self.next, self.previous

    def within(self, body: Body) -> Node:
        """The node of `body` that is, or holds, this one."""
        node = self
        while node.body is not body:
            assert node.body.owner is not None
            node = node.body.owner
        return node


class StepAccess(NamedTuple):
    """Bytes that a step reads or writes, and the memref through which it does, if any."""

    buffer: Value | None
    extent: Extent
    writes: bool


class Step(Node):
    """What one op does on one pipe."""

    op: Op

    def __init__(self, body: Body, op: Op, position: float, pipe: str) -> None:
        super().__init__(body, op, position)
        self.pipe = pipe
        self.bit = BIT[pipe]
        self.accesses: list[StepAccess] = []


class Event(Node):
    """Sets a flag or waits for it. A flag is its `family` and the value of its `id`."""

    def __init__(
        self, body: Body, op: Op | None, position: float, sets: bool, pipes: tuple[str, str],
        id: Symbolic,
    ) -> None:  # fmt: skip
        super().__init__(body, op, position)
        self.sets = sets
        self.pipes = pipes
        self.source, self.target = BIT[pipes[0]], BIT[pipes[1]]
        self.family: Hashable = pipes
        self.id = id
        self.owner = op


class BarrierNode(Node):
    """Later work of the pipe waits for all of its earlier work."""

    def __init__(self, body: Body, op: Op | None, position: float, pipe: str) -> None:
        super().__init__(body, op, position)
        self.pipe = pipe
        self.bit = BIT[pipe]
        self.owner = op


class Vacancy(Node):
    """A flag that an op would set or wait for inside itself, if it were given an id."""

    def __init__(
        self, body: Body, op: Op, position: float, sets: bool, flag: Flag, operand: int
    ) -> None:
        super().__init__(body, op, position)
        self.sets = sets
        self.pipes = flag.source, flag.target
        self.operand = operand
        """Its place among the op's `sync_related_args`."""


class Begin(Node):
    """The start of a body, where the paths into it join."""


class Body:
    """The nodes of a region, between `begin` and `end`. It runs if `guard` is 1."""

    def __init__(self, region: Region, owner: Compound | None, guard: Symbolic | None) -> None:
        self.region = region
        self.owner = owner
        self.guard = guard
        self.begin, self.end = Begin(self, None, 0), Node(self, None, 0)
        self.begin.next, self.end.previous = self.end, self.begin
        self.depth: int = owner.body.depth + 1 if owner else 0
        self.loops: tuple[Compound, ...] = owner.body.loops if owner else ()
        """Those around it, outermost first."""
        if owner and owner.is_loop:
            self.loops += (owner,)

    @property
    def is_in_a_test(self) -> bool:
        """Whether it lies in the test of a `while`, which runs once more than the body."""
        return any(self.begin.position < loop.bodies[-1].begin.position for loop in self.loops)

    def __iter__(self) -> Iterator[Node]:
        node = self.begin.next
        while node is not self.end:
            yield node
            node = node.next


class Compound(Node):
    """A branch, one of whose bodies runs, or a loop. A `while` has two: the test comes first."""

    op: Structured

    def __init__(self, body: Body, op: Structured, position: float) -> None:
        super().__init__(body, op, position)
        self.is_loop = op.is_loop
        self.bodies: list[Body] = []
        self.may_skip = False
        """Whether control can pass by all of its bodies."""
        self.is_unlikely = UNLIKELY in op.attributes
        """Whether its first body seldom runs, as the one that pads a masked tile does."""


class Program:
    """The nodes of one function, built from the effects that its ops declare.

    With `core`, it is what that kind of core does of a mixed kernel that is not yet split.
    Raises IRError for work on tensors, and for control flow that is not structured.
    """

    vector_work: Container[Op] = ()
    """The ops that were inlined from vector functions."""

    def __init__(
        self, function: Function, integers: Integers | None = None, core: str | None = None
    ) -> None:
        self.function = function
        self.core = core
        self.chip = chip_of(function)
        self.integers = integers or KernelIntegers(heaviest=HEAVIEST)
        self.footprints = Footprints(self.integers)
        self.vector_calls: dict[Op, VectorCall] = {}
        self.nodes: list[Node] = []
        """All that stand for the function's own text, by position."""
        self.body = self._body(function.regions[0], None, None)
        self.steps = [node for node in self.nodes if isinstance(node, Step)]
        self.events = [node for node in self.nodes if isinstance(node, Event)]

    def is_busy(self, pipe: str, after: float, before: float) -> bool:
        """Whether a wait on the pipe would hold up any step between two positions."""
        between = self.nodes[int(after) + 1 : int(before)]
        bits = -1 if pipe == PIPE_S else BIT[pipe]
        return any(isinstance(node, Step) and node.bit & bits for node in between)

    def _body(self, region: Region, owner: Compound | None, guard: Symbolic | None) -> Body:
        if len(region.blocks) > 1:
            assert region.parent is not None
            raise region.parent.error(
                "has a region of several blocks; sync needs structured control flow, as in scf"
            )
        body = Body(region, owner, guard)
        self._number(body.begin)
        for op in region.entry.ops if region.blocks else ():
            if isinstance(op, Structured):
                self._compound(body, op)
            elif not op.is_pure and self._runs_here(op):
                self._leaf(body, op)
        self._number(body.end)
        return body

    def _runs_here(self, op: Op) -> bool:
        if self.core is None:
            return True
        is_vector_work = op in self.vector_work or vector_callee(op)
        return self.core in ((VECTOR,) if is_vector_work else cores_of(op))

    def _number(self, node: Node) -> None:
        node.position = node.end_position = len(self.nodes)
        self.nodes.append(node)

    def _append(self, node: Node) -> None:
        node.link_after(node.body.end.previous)
        self._number(node)

    def _compound(self, body: Body, op: Structured) -> None:
        self._append(node := Compound(body, op, 0))
        guards = self._guards(op)
        node.bodies = [self._body(r, node, g) for r, g in zip(op.regions, guards, strict=True)]
        node.end_position = len(self.nodes) - 1
        node.may_skip = not (op.is_exhaustive or any(map(op.always_runs, op.regions)))

    def _guards(self, op: Structured) -> list[Symbolic | None]:
        of = self.integers.of
        if isinstance(op, If):
            return [of(op.condition), 1 - of(op.condition)]
        if isinstance(op, IndexSwitch):
            cases = [equal(of(op.selector), case) for case in op.cases]
            return [1 - sum(cases, ZERO), *cases]
        if isinstance(op, While):
            return [ONE, of(op.test.condition)]
        if isinstance(op, For) and not op.is_unsigned:
            return [at_least(of(op.upper), of(op.lower) + 1)]
        return [None] * len(op.regions)

    def _leaf(self, body: Body, op: Op) -> None:
        if isinstance(op, Work) and op.results:
            raise op.error("works on tensors, which have no addresses: run refine-usage first")
        if isinstance(op, Call) and (callee := vector_callee(op)):
            self.vector_calls[op] = call = VectorCall(op, callee, self.footprints, self.integers)
            if distinct := {StepAccess(*each): None for each in call.touched()}:
                self._add(body, op, PIPE_V, distinct)
            return
        first = len(self.nodes)
        for inner in op.walk() if op.regions else (op,):
            if inner is not op and inner.dialect == "hivm" and not inner.is_pure:
                raise op.error(
                    f"holds '{inner.name}', but is no branch or loop that sync can follow"
                )
            for effect in inner.effects():
                if isinstance(effect, Read | Write) and isinstance(effect.buffer, Value):
                    pipe = pipe_of(effect.on) if inner is op and effect.on else PIPE_ALL
                    pipe = PIPE_V if op in self.vector_work else pipe
                    self._touch(body, op, pipe, effect.buffer, effect)
                elif isinstance(effect, Unknown):
                    self._unknown(body, op, inner)
                elif isinstance(effect, Wait | Signal) and isinstance(effect.event, Flag):
                    self._flag(body, op, effect.event, isinstance(effect, Signal))
                elif isinstance(effect, Barrier):
                    self._append(BarrierNode(body, op, 0, _known(op, pipe_of(effect.on))))
        last = self.nodes[-1]
        is_meeting = isinstance(op, SyncBlock) and last.op is op
        if is_meeting and isinstance(last, BarrierNode) and last.pipe != PIPE_ALL:
            self._order_around_meeting(body, op, last.pipe)
        for node in self.nodes[first:]:
            node.head, node.tail = self.nodes[first], self.nodes[-1]

    def _order_around_meeting(self, body: Body, op: Op, pipe: str) -> None:
        """Cores meet on one pipe, and there the others' writes to global memory take effect.

        As a step that writes all of it, the meeting gets the flags that other pipes need.
        """
        for buffer in self._shared_buffers:
            self._touch(body, op, pipe, buffer, Write(buffer))
        self._append(BarrierNode(body, op, 0, pipe))

    @cached_property
    def _shared_buffers(self) -> list[Value]:
        arguments = self.function.regions[0].entry.arguments
        return [each for each in arguments if space_of(each.type) == GLOBAL]

    def _touch(self, body: Body, op: Op, pipe: str, buffer: Value, effect: Read | Write) -> None:
        if memrefs([buffer]):
            extents = self.footprints.of(buffer, effect.part)
            writes = isinstance(effect, Write)
            self._add(body, op, pipe, [StepAccess(buffer, extent, writes) for extent in extents])

    def _unknown(self, body: Body, op: Op, inner: Op) -> None:
        if isinstance(inner, Call):  # The callee can name any address.
            self._add(body, op, PIPE_ALL, [StepAccess(None, ANYWHERE, True)])
        for buffer in memrefs(inner.operands):
            self._touch(body, op, PIPE_ALL, buffer, Write(buffer))

    def _add(self, body: Body, op: Op, pipe: str, accesses: Iterable[StepAccess]) -> None:
        step = self.nodes[-1]
        if not (isinstance(step, Step) and step.op is op and step.pipe == pipe):
            self._append(step := Step(body, op, 0, _known(op, pipe)))
        step.accesses += accesses

    def _flag(self, body: Body, op: Op, flag: Flag, sets: bool) -> None:
        id = self.integers.of(flag.id)
        if id.high < 0 and isinstance(op, MmadL1):
            reads = sum(isinstance(node, Step) and node.op is op for node in self.nodes[-5:])
            self._append(Vacancy(body, op, 0, sets, flag, reads + sets))
        elif id.high >= 0:
            pipes = _known(op, flag.source), _known(op, flag.target)
            self._append(Event(body, op, 0, sets, pipes, id))


def _known(op: Op, pipe: str) -> str:
    if pipe not in BIT:
        raise op.error(f"uses {pipe}, which is not one of the pipes {', '.join(PIPES)}")
    return pipe
