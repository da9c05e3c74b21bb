"""The AI cores that run a kernel: their pipes, flags and memories, and the grid of them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from pyrepro_opt import device
from pyrepro_opt.device import Buffer, DeviceError, Task
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm import launch
from pyrepro_opt.dialects.hivm import machine as hivm
from pyrepro_opt.dialects.hivm.sync import PeerFlagOp
from pyrepro_opt.ir.effects import Flag
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.interpreter import Machine
from pyrepro_opt.run.memrefs import MemRef
from pyrepro_opt.run.turns import Coroutine
from pyrepro_opt.run.unit_flags import UnitFlags

running: ContextVar[Core | None] = ContextVar("running", default=None)
"""The core whose code is being interpreted, or None for the host."""


class UnbalancedFlagError(DeviceError):
    kind = "unbalanced-flag"


class UndrainedError(DeviceError):
    kind = "undrained"


class FlagOverflowError(DeviceError):
    kind = "flag-overflow"


class PeerFlag(device.Flag):
    """A flag that other cores raise. It counts, but only so far."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.sets: list[Task] = []
        self.waits: list[Task] = []

    def check_count(self) -> None:
        """A set finds room only if it happens after the wait for the one 15 before it."""
        for number, task in enumerate(self.sets[hivm.PEER_FLAG_COUNT :]):
            wait = self.waits[number] if number < len(self.waits) else None
            if wait is None or not task.ancestry.has(wait.span.number):
                most = hivm.PEER_FLAG_COUNT
                message = (
                    f"{self.name} may be set {most + 1} times before a wait; it counts to {most}"
                )
                other = wait.span.party() if wait else None
                raise FlagOverflowError(message, task.span.party(), other)


def this_core() -> Core:
    if core := running.get():
        return core
    raise ValueError("cannot be run on the host: it needs a core")


class Seat(NamedTuple):
    """A core's place in its block."""

    function: Function
    kind: str
    sub_block: int


class Core:
    def __init__(self, grid: Grid, block: int, seat: Seat, coroutine: Coroutine) -> None:
        self.grid = grid
        self.function, self.kind, self.sub_block = seat
        self.block = block
        self.is_in_order = self.function in grid.in_order
        """Whether its function has yet to get its flags, so that the scalar pipe does all work."""
        self.name = f"block {block}" if grid.blocks > 1 else ""
        if grid.is_mixed:
            half = "the cube" if self.kind == hivm.CUBE else f"vector {self.sub_block}"
            self.name = f"{half} of block {block}"
        self.device = grid.machine.device
        self.pipes = device.Core(self.device, self.name, hivm.PIPE_S)
        self.coroutine = coroutine
        self.control_bits: dict[int, bool] = {}
        """Those of the control register that an op has set or cleared."""
        self.unit_flags = UnitFlags(self.device)
        self._memories: dict[str, Buffer] = {}
        self._flags: dict[str, device.Flag] = {}
        self._peer_flags: dict[int, PeerFlag] = {}
        self.signals: dict[tuple[int, str], deque[Task]] = defaultdict(deque)
        """By flag and peers, its sets for which some other sender's is still to come."""
        self._latest: dict[str, Task] = {}
        self._since_drained: list[Task] = []
        self._end = self.device.immediate
        self.results: list[Any] = []

    def siblings(self, kind: str) -> list[Core]:
        """The cores of one kind in its block."""
        return [each for each in self.grid.cores_of(self.block) if each.kind == kind]

    def memory(self, space: str) -> Buffer:
        """In a mixed kernel, that of the first core of the kind that has such a memory."""
        if self.kind != (kind := hivm.owner_of(space)) and (owners := self.siblings(kind)):
            return owners[0].memory(space)
        if space not in self._memories:
            memory = self.grid.memories.get(space)
            if memory is None:
                raise ValueError(f"cannot be run: the space '{space}' has no addresses to name")
            name = f"{memory.name} of {self.name}" if self.name else memory.name
            self._memories[space] = self.device.alloc(memory.size, name)
        return self._memories[space]

    def pipe_for(self, pipe: str) -> str:
        return hivm.PIPE_S if self.is_in_order else pipe

    def issue(
        self,
        op: Op,
        pipe: str,
        action: Callable[[], object],
        after: Sequence[Task] = (),
        amount: int = 0,
    ) -> Task:
        """Submits work on `amount` bytes, or multiply-adds, to a pipe."""
        pipe = self.pipe_for(pipe)
        if pipe in self.grid.chip.in_order_pipes and pipe in self._latest:
            after = [*after, self._latest[pipe]]
        start_up, total = hivm.cycles(pipe, amount)
        task = self.pipes.issue(
            pipe, action, after, name=f"'{op.name}'", origin=op, duration=total, start_up=start_up
        )
        self._latest[pipe] = task
        if pipe != hivm.PIPE_S:
            self._since_drained.append(task)
        return task

    def _flag(self, flag: Flag, id: int) -> device.Flag:
        if id not in hivm.EVENT_IDS:
            raise ValueError(f"has the event id {id}, but the last is {hivm.EVENT_IDS[-1]}")
        name = f"event {id} from {flag.source} to {flag.target}"
        if name not in self._flags:
            self._flags[name] = device.Flag(name)
        return self._flags[name]

    def signal(self, op: Op, flag: Flag, id: int) -> None:
        state = self._flag(flag, id)
        task = self.pipes.set_flag(flag.source, state, op)
        if len(state.unconsumed) > 1:
            message = f"{state.name} is set twice, with no wait in between"
            raise UnbalancedFlagError(message, task.span.party(), state.unconsumed[0].span.party())

    def wait(self, op: Op, flag: Flag, id: int) -> None:
        self.pipes.wait_flag(flag.target, self._flag(flag, id), op)

    def expect_raised(self, op: Op, flag: Flag, id: int) -> None:
        """For a flag that an op takes and puts back, which orders nothing for others."""
        if not (state := self._flag(flag, id)).unconsumed:
            raise op.error(f"deadlock: it waits for {state.name}, which nothing has set")

    def expect_down(self, op: Op, flag: Flag, id: int) -> None:
        """For a flag that an op sets and waits for inside itself."""
        if (state := self._flag(flag, id)).unconsumed:
            message = f"{state.name} is set twice: it is up, and this op sets it inside itself"
            inside = self.pipes.completion(flag.source, f"'{op.name}'", op)
            raise UnbalancedFlagError(
                message, inside.span.party(), state.unconsumed[0].span.party()
            )

    def barrier(self, op: Op, pipe: str) -> None:
        if pipe == hivm.PIPE_ALL:
            self.pipes.barrier_all(op)
            self._since_drained.clear()
        else:
            self.pipes.barrier(pipe, op)

    def peer_flag(self, id: int) -> PeerFlag:
        if id not in hivm.PEER_FLAG_IDS:
            raise ValueError(f"has the flag id {id}, but the last is {hivm.PEER_FLAG_IDS[-1]}")
        if id not in self._peer_flags:
            self._peer_flags[id] = PeerFlag(f"flag {id} from other cores")
        return self._peer_flags[id]

    def wait_for_peers(self, op: Op, pipe: str, id: int) -> None:
        pipe = self.pipe_for(pipe)
        raised = self.pipes.wait_flag(pipe, flag := self.peer_flag(id), op)
        # Only a task with an action gets a place in happens-before.
        flag.waits.append(self.device.submit(lambda: None, [raised], name="the wait", origin=op))
        self.pipes.hold(pipe, flag.waits[-1:], "the wait", op)

    def end(self, results: list[Any]) -> None:
        self.results = results
        exits = self.function.returns()
        origin = exits[0] if len(exits) == 1 else self.function
        self._end = self.pipes.completion(hivm.PIPE_S, "the end of the kernel", origin)

    def check_end(self) -> None:
        """Raises unless a finished kernel left no flag up and, if the host launched it, no work."""
        end = self._end.span.party()
        for peer_flag in self._peer_flags.values():
            peer_flag.check_count()
        for flag in (*self._flags.values(), *self._peer_flags.values()):
            if flag.unconsumed:
                message = f"{flag.name} is still set when the kernel ends"
                raise UnbalancedFlagError(message, flag.unconsumed[0].span.party(), end)
        for signal in [each[0] for each in self.signals.values() if each]:
            message = f"{signal.span.name} is left over: another core that must give it never does"
            raise UnbalancedFlagError(message, signal.span.party(), end)
        if setter := self.unit_flags.left_set_by():
            message = "a unit flag is still set when the kernel ends"
            raise UnbalancedFlagError(message, setter.span.party(), end)
        for task in reversed(self._since_drained) if is_entry(self.function) else ():
            if not self._end.ancestry.has(task.span.number):
                message = f"the kernel may end before {task.span}; add pipe_barrier[<PIPE_ALL>]"
                raise UndrainedError(message, task.span.party(), end)


class Grid:
    """Each block is one core, or for a mixed kernel a cube core and its vector cores."""

    def __init__(self, machine: Machine, function: Function, blocks: int) -> None:
        self.machine = machine
        self.blocks = blocks
        self.chip, self.memories = hivm.chip_of(function), hivm.memories_of(function)
        self.functions = launch.halves_of(function)
        if len({each.signature.inputs for each in self.functions}) > 1:
            raise function.error("takes other arguments than the other half of its kernel")
        self.has_meetings = bool(function.walk(PeerFlagOp))
        self.in_order = {each for each in self.functions if launch.awaits_sync(each)}
        seats = self._seats(function)
        self.is_unsplit = len(self.functions) == 1 and sum(map(len, seats)) > 1
        self.is_mixed = self.is_unsplit or len(self.functions) > 1
        self.teams = [self._team(block, team) for block in range(blocks) for team in seats]
        """The cores that one interpreter issues work to. Only an unsplit kernel has two in one."""
        self.cores = [core for team in self.teams for core in team]
        self.shared: set[Buffer] = set()
        """The memory of the arguments, but for the workspace."""
        self.lock_variables: dict[Op, Any] = {}
        """The memref that each `create_sync_block_lock` gives to all cores."""
        self.locks: dict[tuple[Buffer, int], device.Flag] = {}
        """By the place of its variable, a flag that is up while a lock is free."""

    def _seats(self, function: Function) -> list[list[Seat]]:
        if len(self.functions) > 1:
            return [
                [Seat(half, hivm.core_of(half) or hivm.VECTOR, sub_block)]
                for half in self.functions
                for sub_block in range(launch.sub_blocks_of(half))
            ]
        if not launch.is_mixed_in_one(function):
            return [[Seat(function, hivm.core_of(function) or hivm.VECTOR, 0)]]
        first, *others = (
            [Seat(function, hivm.VECTOR, index)] for index in range(launch.sub_blocks_of(function))
        )
        # With no sync at all, values still pass straight from the cube's ops to the vector ones.
        is_one_core = self.in_order and not self.has_meetings
        return [first if is_one_core else [Seat(function, hivm.CUBE, 0), *first], *others]

    def _team(self, block: int, seats: Sequence[Seat]) -> list[Core]:
        coroutine = Coroutine(self.machine.device)
        return [Core(self, block, seat, coroutine) for seat in seats]

    def share(self, arguments: Sequence[Any]) -> None:
        hidden = launch.hidden_arguments(self.functions[0])
        own = [each for index, each in enumerate(arguments) if index not in hidden]
        self.shared = {each.buffer for each in own if isinstance(each, MemRef)}

    def cores_of(self, block: int) -> list[Core]:
        count = len(self.cores) // self.blocks
        return self.cores[block * count : (block + 1) * count]

    def _parties(self, core: Core, peers: str) -> tuple[list[Core], list[Core]]:
        """The cores that must all signal, and those whose flag then goes up."""
        is_local = peers in (hivm.HALVES, hivm.SUB_BLOCKS)
        cores = self.cores_of(core.block) if is_local else self.cores
        senders = [each for each in cores if each.kind == core.kind or peers == hivm.ALL_CORES]
        others = [each for each in cores if each.kind != core.kind]
        return senders, others if peers == hivm.HALVES else senders

    def signal_peers(self, op: Op, core: Core, pipe: str, id: int, peers: str) -> None:
        senders, receivers = self._parties(core, peers)
        arrivals = {each: each.signals[id, peers] for each in senders}
        name = f"the set of {core.peer_flag(id).name}"
        arrivals[core].append(core.pipes.completion(core.pipe_for(pipe), name, op))
        if all(arrivals.values()):
            everyone = core.device.join([tasks.popleft() for tasks in arrivals.values()], name, op)
            for receiver in receivers:
                receiver.peer_flag(id).sets.append(everyone)
                receiver.pipes.raise_flag(receiver.peer_flag(id), everyone)
