"""Plays the cores of a block, and keeps which of their accesses each pipe knows to be complete.

A set carries what its pipe knows to the pipe that waits. To find a deadlock, a wait for another
core holds up all of its own core here, so it hangs whenever the real one could.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Node
from pyrepro_opt.analysis.kernel.whole import Kernel, Meeting
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.hivm.machine import PEER_FLAG_COUNT, PIPE_ALL, PIPE_S, PIPES

__all__ = ["OLD", "Access", "Action", "Play", "State", "Sync", "Unproved"]

OLD = 2
"""An access from so many rounds of a loop ago stands for all from earlier rounds too."""


class Unproved(Exception):
    def __init__(self, node: Node, kind: Literal["deadlock", "count"], why: str) -> None:
        super().__init__(why)
        self.node, self.kind, self.why = node, kind, why


class Access(NamedTuple):
    """It stands for the latest that is like it. If that one is complete, so are the others."""

    core: int
    pipe: str
    use: int
    counters: tuple[tuple[Atom, Symbolic], ...]
    ages: tuple[tuple[Atom, int | None], ...]
    """For each long loop, how many rounds ago it was made. None once the loop has ended."""


class Sync(NamedTuple):
    node: Event | BarrierNode | Meeting
    id: int


class _Channel(NamedTuple):
    sender: int
    receiver: int
    id: int


class _Receipt(NamedTuple):
    """A wait has lowered a flag. Until the sender knows that, the set counts against the flag."""

    channel: _Channel
    serial: int


Action: TypeAlias = Access | Sync
_Known: TypeAlias = frozenset[Access | _Receipt]


class State(NamedTuple):
    behind: tuple[tuple[Action, ...], ...]
    """For each core, a wait that has not ended and all that follows it."""
    open: _Known
    """What some pipe may yet need to know, and does not."""
    known: tuple[tuple[_Known, ...], ...]
    """By core and pipe."""
    raised: frozenset[tuple[_Channel, tuple[tuple[Meeting, _Known], ...]]]
    """The sets that no wait has taken yet, oldest first."""


class Play:
    """`watchers` has the pipes with a rival of each core's uses. `compare` gets unordered pairs."""

    def __init__(
        self,
        cores: Sequence[Kernel],
        watchers: Mapping[tuple[int, int], Iterable[tuple[int, str]]],
        compare: Callable[[Access, Access], None],
    ) -> None:
        self._watchers, self._compare = watchers, compare
        self._peers = [[at for at, other in enumerate(cores) if other is not k] for k in cores]
        self._signalling = [{_pipe(m.pipe) for m in k.meetings if m.peers} for k in cores]
        nothing: _Known = frozenset()
        known = ((nothing,) * len(PIPES),) * len(cores)
        self.start = State(((),) * len(cores), nothing, known, frozenset())

    def advance(self, state: State, actions: Sequence[Sequence[Action]]) -> State:
        """Each core does what it was behind with and then its actions, as far as it can."""
        self._load(state)
        queues = [[*old, *new][::-1] for old, new in zip(state.behind, actions, strict=True)]
        is_moving = True
        while is_moving:
            is_moving = False
            for core, queue in enumerate(queues):
                while queue and self._do(core, queue[-1]):
                    queue.pop()
                    is_moving = True
        return self._saved([queue[::-1] for queue in queues])

    def finish(self, state: State) -> None:
        for wait in [each[0] for each in state.behind if each]:
            assert isinstance(wait, Sync)
            raise Unproved(wait.node, "deadlock", f"flag {wait.id} may never be set for this wait")
        if left := [(sets[-1][0].position, c.id, c, sets[-1][0]) for c, sets in state.raised]:
            _, id, _, signal = min(left)
            raise Unproved(signal, "count", f"flag {id} may still be set when the kernel ends")

    def aged(self, state: State, rounds: Atom, is_over: bool = False) -> State:
        """The state once a loop has ended a round, or its last."""

        def older(access: Access) -> Access:
            ages = [
                (atom, age if atom != rounds or age is None else None if is_over else age + 1)
                for atom, age in access.ages
            ]
            return access._replace(ages=tuple([(a, n and min(n, OLD)) for a, n in ages]))

        names = {each: older(each) if isinstance(each, Access) else each for each in state.open}
        self._load(state)
        behind = [[older(e) if isinstance(e, Access) else e for e in row] for row in state.behind]
        return self._renamed(behind, names)

    def _load(self, state: State) -> None:
        self._open = set(state.open)
        self._known = [dict(zip(PIPES, each, strict=True)) for each in state.known]
        self._flags: list[dict[Hashable, _Known]] = [{} for _ in state.known]
        self._raised = {channel: list(sets) for channel, sets in state.raised}

    def _saved(self, behind: Sequence[Sequence[Action]]) -> State:
        names: dict[Access | _Receipt, Access | _Receipt] = {}
        for each in self._open:
            if isinstance(each, Access):
                pipes = self._watchers[each.core, each.use]
                if not all(each in self._known[core][pipe] for core, pipe in pipes):
                    names[each] = each
        counts: dict[_Channel, int] = {}
        for each in sorted([each for each in self._open if isinstance(each, _Receipt)]):
            sender = each.channel.sender
            if not all(each in self._known[sender][pipe] for pipe in self._signalling[sender]):
                names[each] = _Receipt(each.channel, counts.get(each.channel, 0))
                counts[each.channel] = counts.get(each.channel, 0) + 1
        return self._renamed(behind, names)

    def _renamed(
        self,
        behind: Sequence[Sequence[Action]],
        names: Mapping[Access | _Receipt, Access | _Receipt],
    ) -> State:
        """What has no new name is forgotten. Several that get one are known only if all were."""
        everything = frozenset(names.values())

        def renamed(known: _Known) -> _Known:
            return everything.difference([new for old, new in names.items() if old not in known])

        raised = {
            channel: tuple([(signal, renamed(known)) for signal, known in sets])
            for channel, sets in self._raised.items()
            if sets
        }
        known = tuple([tuple(map(renamed, each.values())) for each in self._known])
        return State(tuple(map(tuple, behind)), everything, known, frozenset(raised.items()))

    def _do(self, core: int, action: Action) -> bool:
        """False if it has to wait."""
        if isinstance(action, Access):
            self._access(action)
            return True
        node, id = action
        if isinstance(node, Meeting):
            return self._signal(core, node, id) if node.peers else self._wait(core, node, id)
        if isinstance(node, BarrierNode):
            if node.pipe == PIPE_ALL:
                self._learn(core, PIPE_S, self._vouched_for(core, PIPE_ALL))
        elif node.sets:
            self._flags[core][node.pipes, id] = self._vouched_for(core, node.pipes[0])
        else:
            # A set that was passed over came later than this one, so it carries no less.
            self._learn(core, node.pipes[1], self._flags[core].get((node.pipes, id), frozenset()))
        return True

    def _access(self, access: Access) -> None:
        own = self._known[access.core]
        for other in self._open - own[access.pipe]:
            if isinstance(other, Access) and other.core != access.core:
                self._compare(other, access)
        if access in self._open:
            everywhere: list[dict[Any, _Known]] = [*self._known, *self._flags]
            for holders in everywhere:
                for key, known in holders.items():
                    holders[key] = known - {access} if access in known else known
            for sets in self._raised.values():
                sets[:] = [(signal, known - {access}) for signal, known in sets]
        self._open.add(access)
        own[access.pipe] |= {access}

    def _signal(self, core: int, node: Meeting, id: int) -> bool:
        known = self._vouched_for(core, node.pipe)
        for channel in [_Channel(core, peer, id) for peer in self._peers[core]]:
            sets = self._raised.setdefault(channel, [])
            if len(sets) + len(self._receipts(channel) - known) >= PEER_FLAG_COUNT:
                why = f"flag {id} may be set over {PEER_FLAG_COUNT} times before a wait"
                raise Unproved(node, "count", why)
            sets.append((node, known))
        return True

    def _wait(self, core: int, node: Meeting, id: int) -> bool:
        channels = [_Channel(peer, core, id) for peer in self._peers[core]]
        if not all(map(self._raised.get, channels)):
            return False
        for channel in channels:
            self._open.add(receipt := _Receipt(channel, len(self._receipts(channel))))
            self._learn(core, _pipe(node.pipe), self._raised[channel].pop(0)[1] | {receipt})
        return True

    def _receipts(self, channel: _Channel) -> set[_Receipt]:
        return {e for e in self._open if isinstance(e, _Receipt) and e.channel == channel}

    def _vouched_for(self, core: int, pipe: str) -> _Known:
        """All that is complete once the pipe's earlier work is."""
        own = self._known[core]
        return own[pipe] if pipe in own else frozenset().union(*own.values())

    def _learn(self, core: int, pipe: str, news: _Known) -> None:
        """The scalar pipe hands out all later work, so what it knows, all pipes know."""
        own = self._known[core]
        for each in PIPES if pipe in (PIPE_S, PIPE_ALL) else [pipe]:
            own[each] |= news


def _pipe(name: str) -> str:
    return name if name in PIPES else PIPE_S
