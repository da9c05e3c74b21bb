"""At which points of a kernel the contents of a buffer are still needed.

A *name* is a memref that is no view of another: an allocation, or what a loop or a branch hands
on. Its contents are needed from a write up to the last read that may see it. So a buffer is dead
before its first write, and between a read and the next op that overwrites all of it.

The points are numbered in the order of the text, and a set of them is the bits of an int.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.kernel.conflicts import Conflicts
from pyrepro_opt.analysis.kernel.footprints import sources_of
from pyrepro_opt.analysis.kernel.outlined import vector_callee
from pyrepro_opt.analysis.kernel.program import Program, StepAccess
from pyrepro_opt.analysis.memory.links import is_fresh
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.ir.effects import view_of
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Return, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class Life(NamedTuple):
    """Three sets of points."""

    reads: int = 0
    writes: int = 0
    needed: int = 0
    """Those after which a read may still see what it holds."""

    @property
    def busy(self) -> int:
        return self.reads | self.writes | self.needed

    def joined(self, other: Life) -> Life:
        return Life(*[mine | theirs for mine, theirs in zip(self, other, strict=True)])


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class _Point:
    """An op, the start of a block, or the end of a loop or branch. Its sets are of names."""

    def __init__(self, op: Op | None) -> None:
        self.op = op
        self.reads = self.writes = self.fills = self.makes = self.overwrites = 0
        self.arcs: list[tuple[int, list[tuple[int, int]]]] = []
        """Each point that may come next, with the names that are handed on: sources and target."""


class Lifetimes:
    def __init__(self, program: Program, visits: Mapping[Op, list[Value]] | None = None) -> None:
        """`visits` are ops at which another core may read and write some buffers."""
        self.program = program
        self.accesses: dict[Op, list[StepAccess]] = defaultdict(list)
        for step in program.steps:
            self.accesses[step.op] += step.accesses
        for op, buffers in (visits or {}).items():
            self.accesses[op] += [StepAccess(e, program.footprints.of(e)[0], True) for e in buffers]
        self.innermost_loop = {s.op: s.body.loops[-1] for s in program.steps if s.body.loops}
        self.position: dict[Op | Block, int] = {}
        self.exit: dict[Op, int] = {}
        """The point just after each loop and branch."""
        self._points: list[_Point] = []
        self._numbers: dict[Value, int] = {}
        self._names: dict[Value, list[Value]] = {}
        self._add_block(program.function.regions[0].entry)
        needed = [a & b for a, b in zip(self._read_later(), self._filled(), strict=True)]
        rows = [each.reads for each in self._points], [each.writes for each in self._points], needed
        lives = map(Life, *[_transposed(each, len(self._numbers)) for each in rows])
        self.lives = dict(zip(self._numbers, lives, strict=True))

    def op_at(self, point: int) -> Op:
        op = self._points[point].op
        assert op is not None
        return op

    def inside(self, op: Op) -> int:
        """The points in the regions of a loop or a branch."""
        return (1 << self.exit[op]) - (2 << self.position[op])

    def names_of(self, value: Value) -> list[Value]:
        """Those that it may be a view of. An op of unknown effects may give back any operand."""
        if value not in self._names:
            viewed = closure([value], _viewed)
            self._names[value] = [each for each in viewed if not _viewed(each)]
        return self._names[value]

    def handed_to(self, name: Value) -> list[Value]:
        return [each for source in sources_of(name) for each in self.names_of(source)]

    def origins(self, name: Value) -> list[Value]:
        """The name, and all that it ever comes from."""
        return closure([name], self.handed_to)

    @cached_property
    def heirs(self) -> dict[Value, list[Value]]:
        """For each name, itself and all that it is ever handed to."""
        found: dict[Value, list[Value]] = defaultdict(list)
        for name in self.lives:
            for origin in self.origins(name):
                found[origin].append(name)
        return found

    @cached_property
    def conflicts(self) -> Conflicts:
        return Conflicts(self.program)

    def _bits(self, names: list[Value]) -> int:
        return sum({1 << self._numbers.setdefault(each, len(self._numbers)) for each in names})

    def _add(self, place: Op | Block | None, follows: bool = True) -> _Point:
        if follows:
            self._points[-1].arcs.append((len(self._points), []))
        if place:
            self.position[place] = len(self._points)
        self._points.append(_Point(place if isinstance(place, Op) else None))
        return self._points[-1]

    def _add_block(self, block: Block) -> None:
        self._add(block, follows=False).fills = self._bits(memrefs(block.arguments))
        for op in block.ops:
            if isinstance(op, Structured):
                self._add_structured(op)
            elif op in self.accesses or op.is_terminator:
                self._add_work(op)
            elif fresh := [each for each in memrefs(op.results) if is_fresh(each)]:
                point = self._add(op)
                point.makes = point.overwrites = self._bits(fresh)

    def _add_work(self, op: Op) -> None:
        point = self._add(op)
        for value in memrefs(op.operands) if isinstance(op, Return) else ():
            point.reads |= self._bits(self.names_of(value))
        is_work = op.pipe is not None if isinstance(op, Work) else vector_callee(op)
        for buffer, _, writes in self.accesses.get(op, ()):
            names = self.names_of(buffer) if buffer else []
            if writes:
                point.writes |= self._bits(names)
                point.fills |= self._bits([each for name in names for each in self.origins(name)])
            if not (writes and is_work):  # What an op of unknown effects writes, it may read too.
                point.reads |= self._bits(names)
        for output in op.outputs if isinstance(op, Work) and op.fills_outputs else ():
            if self.is_whole(output):
                point.overwrites |= self._bits(self.names_of(output))

    def is_whole(self, value: Value) -> bool:
        """Whether it covers every byte of one allocation."""
        (name, *others), footprints = self.names_of(value), self.program.footprints
        if others or not is_fresh(name) or not footprints.is_exact(value):
            return False
        (part,), (whole,) = footprints.of(value), footprints.of(name)
        return name is value or (
            part.is_solid and (part.first, part.end) == (whole.first, whole.end)
        )

    def _add_structured(self, op: Structured) -> None:
        self._add(op)
        blocks = [region.entry for region in op.regions if region.blocks]
        ends = []
        for block in blocks:
            self._add_block(block)
            ends.append((self._points[-1], block.terminator))
        self.exit[op] = len(self._points)
        self._add(None, follows=False).fills = self._bits(memrefs(op.results))
        entry = self._points[self.position[op]], op
        ways: list[tuple[tuple[_Point, Op], Block | None]]
        if op.is_loop:  # Its regions run in turn, and the first decides whether it goes on.
            ways = [(entry, blocks[0]), (ends[0], None)]
            ways += zip(ends, [*blocks[1:], blocks[0]], strict=True)
        else:
            ways = [*[(entry, block) for block in blocks], *[(end, None) for end in ends]]
        is_entered = op.is_exhaustive or any(map(op.always_runs, op.regions))
        if not is_entered or len(blocks) < len(op.regions):
            ways.append((entry, None))
        for (point, sender), target in ways:
            receivers = target.arguments if target else op.results
            pairs = [
                (self._bits(self.names_of(source)), self._bits([receiver]))
                for edge in op.edges()
                for source, receiver in zip(edge.sources, edge.targets, strict=True)
                if edge.op is sender and receiver.type.is_mutable and receiver in receivers
            ]
            point.arcs.append((self.position[target] if target else self.exit[op], pairs))

    def _read_later(self) -> list[int]:
        """For each point, the names whose contents a later read may see."""
        before, after = [0] * len(self._points), [0] * len(self._points)
        has_changed = True
        while has_changed:
            has_changed = False
            for index, point in reversed([*enumerate(self._points)]):
                live = 0
                for following, pairs in point.arcs:
                    later = before[following]
                    live |= later & ~sum([target for _, target in pairs])
                    for sources, target in pairs:
                        live |= sources if later & target else 0
                has_changed |= live != after[index]
                after[index], before[index] = live, live & ~point.overwrites | point.reads
        return after

    def _filled(self) -> list[int]:
        """For each point, the names that may have been written by its end."""
        before, after = [0] * len(self._points), [0] * len(self._points)
        has_changed = True
        while has_changed:
            has_changed = False
            for index, point in enumerate(self._points):
                filled = before[index] & ~point.makes | point.fills
                has_changed |= filled != after[index]
                after[index] = filled
                for following, _ in point.arcs:
                    before[following] |= filled
        return after


def _viewed(value: Value) -> list[Value]:
    if view := view_of(value):
        return [view.source]
    op = value.op
    return [] if not op or isinstance(op, Structured) or is_fresh(value) else memrefs(op.operands)


def _transposed(rows: list[int], count: int) -> list[int]:
    """From the names at each point, the points of each name."""
    columns, previous = [0] * count, 0
    for point, row in enumerate([*rows, 0]):
        for name in members(row ^ previous):
            columns[name] += -(1 << point) if row >> name & 1 else 1 << point
        previous = row
    return columns
