"""Finds the conflicts that nothing orders, for every trip count and every way through branches.

It walks back from a step along all paths, and keeps the set of pipes whose knowledge reaches the
step: at first its own and the scalar pipe, which dispatches everything. A wait on such a pipe
makes its flag count; the flag's set then adds its pipe, all of whose earlier work is complete. A
conflict that is met on a pipe that is not yet complete is a hazard.

A walk ends at an earlier step of the same pipe on the same bytes, which answers for what lies
behind it. So a kernel is safe if no step has a hazard, and a fault shows at its first victim.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

from pyrepro_opt.analysis.kernel.conflicts import Conflicts, Masks
from pyrepro_opt.analysis.kernel.flags import Balance
from pyrepro_opt.analysis.kernel.footprints import ANYWHERE
from pyrepro_opt.analysis.kernel.paths import Facts, Paths
from pyrepro_opt.analysis.kernel.program import (
    BIT,
    Access,
    Begin,
    Compound,
    Drain,
    Event,
    Node,
    Program,
    Step,
)
from pyrepro_opt.dialects.hivm.machine import IN_ORDER_PIPES, PIPE_ALL, PIPE_S
from pyrepro_opt.ir.op import Op

__all__ = ["EVERY_PIPE", "Answer", "Hazard", "Hazards", "Scope"]

EVERY_PIPE = sum(BIT.values())
_SCALAR, _ANY = BIT[PIPE_S], BIT[PIPE_ALL]
_IN_ORDER = sum(BIT[pipe] for pipe in IN_ORDER_PIPES)


class Hazard(NamedTuple):
    earlier: Step
    later: Step
    earlier_access: Access
    later_access: Access
    loop: Compound | None
    """The outermost loop in whose iterations the two differ."""

    @property
    def kind(self) -> str:
        if self.earlier_access.writes:
            return "write after write" if self.later_access.writes else "read after write"
        return "write after read"


class Scope(NamedTuple):
    """Limits a walk to one run of a loop, or with `repeats` false to one iteration of it."""

    loop: Compound
    repeats: bool


class Answer:
    def __init__(self) -> None:
        self.hazards: dict[Hazard, None] = {}
        """On each path, the nearest of each pipe."""
        self.used: dict[Hashable, None] = {}
        """The owners of all sync that the answer may rest on."""
        self.is_partial = False
        """Whether the scope cut a walk short."""


_State: TypeAlias = tuple[Node, int, int, frozenset[Hashable], int, int, Compound | None, Facts]
"""Where it is; the pipes that are not complete; those whose knowledge reaches the step; the flags
that do; the stretches where earlier reads matter, and writes; the loop that repeated; the facts."""


class Hazards:
    """Answers for the program as it is when asked, with any sync that was linked in since."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.paths = Paths(program)
        self.conflicts = Conflicts(program)
        self.balance = Balance(program, self.paths)
        self._muted: Node | None = None

    def unordered(self) -> list[Hazard]:
        return [hazard for step in self.program.steps for hazard in self.before(step).hazards]

    def ordered_by(self) -> dict[Op, list[Hazard]]:
        """For each op that sets, waits or is a barrier: the hazards that there are without it."""
        users: dict[Hashable, list[Step]] = {}
        present: set[Hazard] = set()
        for step in self.program.steps:
            answer = self.before(step)
            present.update(answer.hazards)
            for owner in answer.used:
                users.setdefault(owner, []).append(step)
        found: dict[Op, list[Hazard]] = {}
        for node in self.program.nodes:
            if isinstance(node, Event | Drain) and node.op:
                self._muted = node
                lost = [h for step in users.get(node.op, ()) for h in self.before(step).hazards]
                found.setdefault(node.op, []).extend([h for h in lost if h not in present])
        self._muted = None
        return found

    def undrained(self) -> list[Step]:
        """Work that may still be running when the function returns."""
        body, answer = self.program.body, Answer()
        end = Step(body, self.program.function, body.end.position, PIPE_S)
        end.previous = body.end.previous
        pipes = sum({step.bit for step in self.program.steps}) & ~_SCALAR
        everything = Access(None, ANYWHERE, True)
        self._walk(
            end, [(everything, everything)], Masks(-1, -1), pipes, self.paths.nothing, None, answer
        )
        return list({hazard.earlier: None for hazard in answer.hazards})

    def before(
        self,
        step: Step,
        pipes: int = EVERY_PIPE,
        scope: Scope | None = None,
        accesses: Sequence[Access] | None = None,
    ) -> Answer:
        """The hazards between a step and earlier work of some pipes.

        With `accesses`, which are other steps', it answers as if the step made those.
        """
        conflicts, answer = self.conflicts, Answer()
        masks = conflicts.masks[step] if accesses is None else conflicts.masks_of(accesses)
        pipes &= conflicts.rivals(step, masks) & ~(step.bit & _IN_ORDER)
        if pipes:
            own = step.accesses if accesses is None else accesses
            selectors = tuple({s: None for each in own for s in conflicts.selectors(each.extent)})
            for known in self.paths.within(step.body):
                for facts in known.cases(selectors):
                    settled = [
                        (a, a._replace(extent=conflicts.settled(a.extent, facts))) for a in own
                    ]
                    self._walk(step, settled, masks, pipes, facts, scope, answer)
        return answer

    def _walk(
        self,
        step: Step,
        accesses: list[tuple[Access, Access]],
        own: Masks,
        pipes: int,
        facts: Facts,
        scope: Scope | None,
        answer: Answer,
    ) -> None:
        all_masks, used, untrusted = self.conflicts.masks, answer.used, self.balance.untrusted
        own_bit, muted = step.bit, self._muted
        reach = _SCALAR | own_bit & ~_ANY
        seen: dict[Node, list[_State]] = {}
        pending: list[_State] = [
            (
                step.previous,
                pipes,
                reach,
                frozenset(),
                own.writes,
                own.reads | own.writes,
                None,
                facts,
            )
        ]
        while pending:
            node, pipes, reach, flags, reads, writes, loop, facts = pending.pop()
            while pipes:
                if type(node) is Step:
                    if node.bit & (pipes | own_bit) and (loop or node.op is not step.op):
                        masks = all_masks[node]
                        if node.bit & pipes and (masks.writes & writes or masks.reads & reads):
                            if hazard := self._hazard(node, step, accesses, loop, facts):
                                answer.hazards[hazard] = None
                                pipes &= ~node.bit
                        if node.bit == own_bit and masks.surely_touches & writes:
                            reads &= ~masks.surely_writes
                            writes &= ~masks.surely_touches
                            if not (reads or writes):
                                break
                elif type(node) is Event:
                    if (
                        flags
                        if node.sets
                        else node.target & reach and node.source & (pipes | ~reach)
                    ):
                        id = node.id.constant
                        if id is None and (id := facts.value(node.id)) is None:
                            if (cases := facts.cases(node.id.selectors)) != [facts]:
                                pending += [
                                    (node, pipes, reach, flags, reads, writes, loop, f)
                                    for f in cases
                                ]
                                break
                        elif not node.sets:
                            if (
                                (flag := (node.family, id)) not in untrusted
                                and id >= 0
                                and node is not muted
                            ):
                                flags |= {flag}
                                if node.op:
                                    used[node.op] = None
                        elif (flag := (node.family, id)) in flags:
                            flags -= {flag}
                            if node.source & (pipes | ~reach) and node is not muted:
                                pipes, reach = pipes & ~node.source, reach | node.source
                                used[node.owner] = None
                elif type(node) is Drain:
                    drained = EVERY_PIPE if node.bit == _ANY else node.bit & reach & ~_SCALAR
                    if drained & pipes and node is not muted:
                        pipes &= ~drained
                        used[node.owner] = None
                elif type(node) is Compound or type(node) is Begin:
                    state = node, pipes, reach, flags, reads, writes, loop, facts
                    if _is_new(state, seen.setdefault(node, [])):
                        self._turn(state, step, scope, answer, pending)
                    break
                node = node.previous

    def _turn(
        self, state: _State, step: Step, scope: Scope | None, answer: Answer, pending: list[_State]
    ) -> None:
        """Goes on from a place where paths join."""
        node, pipes, reach, flags, reads, writes, loop, facts = state
        assert isinstance(node, Compound | Begin)
        is_limit = scope is not None and node is scope.loop.bodies[0].begin
        for target, known, repeated in self.paths.back(node, facts):
            if is_limit and not (repeated and scope and scope.repeats):
                answer.is_partial = True
                continue
            outer = loop
            if repeated in step.body.loops and repeated:
                outer = repeated if loop is None or repeated.position < loop.position else loop
            pending.append((target.previous, pipes, reach, flags, reads, writes, outer, known))

    def _hazard(
        self,
        earlier: Step,
        later: Step,
        accesses: list[tuple[Access, Access]],
        loop: Compound | None,
        facts: Facts,
    ) -> Hazard | None:
        conflicts = self.conflicts
        carrier = loop if loop in earlier.body.loops else None
        for theirs in earlier.accesses:
            for mine, settled in accesses:
                if mine.extent is ANYWHERE:
                    return Hazard(earlier, later, theirs, mine, carrier)
                if conflicts.clashes(theirs, mine):
                    for case in facts.cases(conflicts.selectors(theirs.extent)):
                        if conflicts.meet(
                            conflicts.settled(theirs.extent, case), settled.extent, loop
                        ):
                            return Hazard(earlier, later, theirs, mine, carrier)
        return None


def _is_new(state: _State, earlier: list[_State]) -> bool:
    """Records a state, unless one that was here before would find all that it can."""
    _, pipes, reach, flags, reads, writes, loop, facts = state
    for other in earlier:
        if (
            not (pipes & ~other[1] or other[2] & ~reach)
            and other[6] is loop
            and other[3] <= flags
            and other[7].items <= facts.items
            and not (reads & ~other[4] or writes & ~other[5])
        ):
            return False
    earlier.append(state)
    return True
