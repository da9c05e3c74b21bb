"""The paths by which control can have come to a node, and the conditions that hold on each.

A *selector* is a number with few values that picks a branch or a buffer: a condition, or a loop
counter modulo a constant. A walk that remembers their values never follows a path that cannot be
taken, such as one through the `then` of one branch and the `else` of another on the same condition.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from pyrepro_opt.analysis.kernel.program import Begin, Body, Compound, Node, Program
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.ir.tuples import NamedTuple

__all__ = ["Facts", "Paths", "Way", "outermost", "settings"]

_MOST_CASES = 16
_MOST_CONDITIONS = 3


def settings(selectors: Sequence[Atom]) -> list[dict[Atom, int]]:
    """Each combination of the selectors' values, or one empty one if there are too many."""
    if prod(each.high + 1 for each in selectors) > _MOST_CASES:
        return [{}]
    rows = product(*[range(int(each.high) + 1) for each in selectors])
    return [dict(zip(selectors, row, strict=True)) for row in rows]


def _residues_agree(new: dict[Atom, int], known: dict[Atom, int]) -> bool:
    """A number that is 2 modulo 4 is not odd."""
    for a, b in product(new, known):
        fine, coarse = (a, b) if a.high > b.high else (b, a)
        size = int(coarse.high) + 1
        divides = fine.kind == "mod" and (fine.high + 1) % size == 0
        if divides and known[fine] % size != known[coarse] and fine.value % size == coarse.value:
            return False
    return True


class Facts:
    """The values of some selectors: branch conditions, and residues of loop counters.

    Those of one `Paths` are the same object if they are equal.
    """

    def __init__(self, values: dict[Atom, int], table: dict[frozenset[tuple[Atom, int]], Facts]):
        self.values = values
        self.items = frozenset(values.items())
        self._table = table
        self._cases: dict[tuple[Atom, ...], list[Facts]] = {}
        self._numbers: dict[Symbolic, int | None] = {}

    def replaced(self, values: dict[Atom, int]) -> Facts:
        key = frozenset(values.items())
        return self._table.get(key) or self._table.setdefault(key, Facts(values, self._table))

    def cases(self, selectors: tuple[Atom, ...]) -> list[Facts]:
        """These facts, with each way to settle the selectors."""
        if selectors not in self._cases:
            rows = settings([each for each in selectors if each not in self.values])
            ways = [self.values | row for row in rows if _residues_agree(row, self.values | row)]
            self._cases[selectors] = [self.replaced(each) for each in ways]
        return self._cases[selectors]

    def value(self, number: Symbolic) -> int | None:
        if number not in self._numbers:
            self._numbers[number] = number.substitute(self.values).constant
        return self._numbers[number]


class Way(NamedTuple):
    """Control was last just before `node`. `repeated` is the loop whose back edge it then took."""

    node: Node
    facts: Facts
    repeated: Compound | None = None


def outermost(loop: Compound | None, repeated: Compound | None, start: Node) -> Compound | None:
    """The outermost loop around `start` whose back edge a path has taken.

    That was `loop`, until the path took the back edge of `repeated` too.
    """
    if repeated is None or repeated not in start.body.loops:
        return loop
    return repeated if loop is None or repeated.position < loop.position else loop


class Paths:
    """Steps backwards through the branches and loops of a program."""

    def __init__(self, program: Program) -> None:
        self._iteration = program.integers.iteration
        self.nothing = Facts({}, {}).replaced({})
        self._ways: dict[tuple[Node, Facts], list[Way]] = {}
        self._within: dict[Body, list[Facts]] = {}
        self._tests: Counter[Atom] = Counter()
        for node in program.nodes:
            if isinstance(node, Compound):
                guards = [body.guard for body in node.bodies if body.guard]
                self._tests.update({each: 1 for guard in guards for each in guard.selectors})

    def within(self, body: Body) -> list[Facts]:
        """What may hold while a body runs. Nothing can if it never does."""
        if body not in self._within:
            outer = self.within(body.owner.body) if body.owner else [self.nothing]
            self._within[body] = [f for each in outer for f in self._assume(each, body.guard, 1)]
        return self._within[body]

    def back(self, node: Compound | Begin, facts: Facts) -> list[Way]:
        """The ways to the end of a branch or loop, or to the start of a body."""
        key = node, facts
        if key not in self._ways:
            ways = (
                self._out_of(node, facts) if isinstance(node, Compound) else self._into(node, facts)
            )
            self._ways[key] = list(dict.fromkeys(ways))
        return self._ways[key]

    def _out_of(self, node: Compound, facts: Facts) -> Iterable[Way]:
        if node.is_loop and len(node.bodies) == 2:
            test, body = node.bodies
            yield from [Way(test.end, each) for each in self._assume(facts, body.guard, 0)]
            return
        for body in node.bodies:
            yield from [Way(body.end, each) for each in self._assume(facts, body.guard, 1)]
        if node.may_skip:
            yield from [Way(node, each) for each in self._assume(facts, node.bodies[0].guard, 0)]

    def _into(self, node: Begin, facts: Facts) -> Iterable[Way]:
        owner = node.body.owner
        if owner is None:
            return
        if not owner.is_loop:
            yield Way(owner, facts)
        elif node.body is not owner.bodies[0]:
            yield from [
                Way(owner.bodies[0].end, f) for f in self._assume(facts, node.body.guard, 1)
            ]
        else:
            iteration = self._iteration(owner.op)
            if first := self._before(facts, owner, iteration * 0):
                yield Way(owner, first)
            if iteration.high > 0 and (earlier := self._before(facts, owner, iteration + 1)):
                yield Way(owner.bodies[-1].end, earlier, owner)

    def _before(self, facts: Facts, loop: Compound, turn: Symbolic) -> Facts | None:
        """Carries facts back over the start of an iteration, or gives None if they cannot hold.

        `turn` is its number as seen from before: 0 at the loop's entry, one more at the back edge.
        """
        counter = self._iteration(loop.op).atom
        values: dict[Atom, int] = {}
        for atom, value in facts.values.items():
            varying = [each for each in atom.value.unknowns if loop.op in each.loops]
            if not varying:
                values[atom] = value
            elif counter and varying == [counter]:
                then = atom.value.substitute({counter: turn})
                if then.constant not in (None, value):
                    return None
                fitting = [
                    row for row in settings([atom]) if then.substitute(row).constant == value
                ]
                if then.selectors == (atom,) and len(fitting) == 1:
                    values |= fitting[0]
        return facts.replaced(values)

    def _assume(self, facts: Facts, guard: Symbolic | None, truth: int) -> list[Facts]:
        if guard is None:
            return [facts]
        if (known := facts.value(guard)) is not None:
            return [facts] if known == truth else []
        possible = [f for f in facts.cases(guard.selectors) if f.value(guard) in (truth, None)]
        # A condition is worth remembering if it is tested again, or can tell a first iteration.
        is_useful = any(self._tests[s] > 1 or s.value.unknowns[0].loops for s in guard.selectors)
        is_full = len(facts.values) >= _MOST_CONDITIONS
        return possible if is_useful and not is_full else [facts] * bool(possible)
