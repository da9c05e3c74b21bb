"""Writes the flags between the cores into a mixed kernel, beside those that it has."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.arith.constant import Constant
from pyrepro_opt.dialects.hivm.cores import cores_of
from pyrepro_opt.dialects.hivm.launch import FFTS, hidden_arguments
from pyrepro_opt.dialects.hivm.machine import (
    ALL_CORES,
    CUBE,
    FREE_PEER_FLAG_IDS,
    HALVES,
    PEER_FLAG_COUNT,
    PIPE_ALL,
    PIPE_MTE2,
    PIPE_S,
    chip_of,
)
from pyrepro_opt.dialects.hivm.scalar import SetFftsBaseAddr
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SyncBlock, SyncBlockSet, SyncBlockWait
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.effects import SignalPeers, WaitPeers
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.cores.interleaving import interleave
from pyrepro_opt.passes.hivm.cores.joint import Item, MixedKernel, Touch
from pyrepro_opt.passes.hivm.cores.signals import Level, Signal, SignalPlanner
from pyrepro_opt.pipeline import count


def add_sync_between(cube: Function, vector: Function) -> None:
    """They are one function if the kernel is not split."""
    kernel = MixedKernel(cube, vector)
    if not kernel.shares_memory:
        return
    own = _OwnFlags(kernel)
    text = kernel.programs[CUBE].body
    try:
        body = interleave(kernel) if kernel.is_split else kernel.in_text_order(text)
    except IRError:
        if all(own.may_order(*pair) for pair in kernel.meetings()):  # They say what the order is.
            return
        raise
    signals = SignalPlanner(kernel, own.serve).plan(body)
    for signal, id in _with_ids(signals, [id for id in FREE_PEER_FLAG_IDS if id not in own.ids]):
        _write(signal, id)
    for function in dict.fromkeys((cube, vector) if signals else ()):
        if chip_of(function).has_flags_in_memory:
            _name_flag_memory(function)


class _OwnFlags:
    """The sync between cores that a kernel has."""

    def __init__(self, kernel: MixedKernel) -> None:
        self._kernel = kernel
        self._places: dict[Op, int] = {}
        self._sets: list[tuple[str, Op, SignalPeers]] = []
        self._waits: list[tuple[str, Op, WaitPeers]] = []
        self.ids: set[int] = set()
        for core, function in kernel.functions.items():
            self._places |= {op: at for at, op in enumerate(function.walk())}
            for op in function.walk():
                if isinstance(op, SyncBlockSet | SyncBlockWait | SyncBlock):
                    self._note(core, op)

    def _note(self, core: str, op: Op) -> None:
        for effect in op.effects() if self._kernel.is_split or core in cores_of(op) else ():
            if isinstance(effect, SignalPeers | WaitPeers):
                low, high = self._kernel.integers.of(effect.id).bounds
                self.ids.update(id for id in FREE_PEER_FLAG_IDS if low <= id <= high)
            if isinstance(effect, WaitPeers):
                self._waits.append((core, op, effect))
            elif isinstance(effect, SignalPeers) and effect.peers in (HALVES, ALL_CORES):
                self._sets.append((core, op, effect))

    def serve(self, a: Touch, b: Touch, loop: Item | None) -> bool:
        """Whether one stands between the two. The linter proves that it pairs up as it should."""
        if loop:
            return any(
                _op_of(loop, a.core) in signal.ancestors()
                and _op_of(loop, b.core) in wait.ancestors()
                for signal, wait in self._pairs(a, b)
            )
        # In a split kernel the flags know better which of the two comes first.
        return self._lead(a, b) or (self._kernel.is_split and self._lead(b, a))

    def may_order(self, one: Touch, other: Touch) -> bool:
        """Whether there is a set behind either, and a wait before the other."""
        at = self._places
        return any(
            any(core == a.core and at[a.step.op] < at[op] for core, op, _ in self._sets)
            and any(core == b.core and at[op] < at[b.step.op] for core, op, _ in self._waits)
            for a, b in ((one, other), (other, one))
        )

    def _lead(self, a: Touch, b: Touch) -> bool:
        at, is_split = self._places, self._kernel.is_split
        return any(
            at[a.step.op] < at[signal] and at[wait] < at[b.step.op]
            for signal, wait in self._pairs(a, b)
            if is_split or at[signal] <= at[wait]
        )

    def _pairs(self, a: Touch, b: Touch) -> Iterator[tuple[Op, Op]]:
        """Each set on the first's pipe, with each wait for it that holds the second's."""
        of = self._kernel.integers.of
        for core, signal, raised in self._sets:
            # Sync within the core orders every pipe around a meeting, or around unknown work.
            is_any = isinstance(signal, SyncBlock) or a.step.pipe == PIPE_ALL
            if core == a.core and (is_any or raised.on == a.step.pipe):
                for other, wait, awaited in self._waits:
                    gap = of(raised.id) - of(awaited.id)
                    holds = isinstance(wait, SyncBlock) or awaited.on in (PIPE_S, b.step.pipe)
                    if other == b.core and holds and gap.low <= 0 <= gap.high:
                        yield signal, wait


def _with_ids(signals: list[Signal], free: list[int]) -> Iterator[tuple[Signal, int]]:
    """Once the ids run out, flags share those whose sets and waits come in the same order."""
    groups: list[list[Signal]] = [[signal] for signal in signals]
    for group in reversed(groups[:]):
        if len(groups) > len(free):
            hosts = [each for each in groups if each is not group and _can_share(each, group)]
            if hosts:
                groups.remove(group)
                min(hosts, key=len).extend(group)
    if len(groups) > len(free):
        signal = groups[len(free)][0]
        item = signal.level.body.items[signal.after]
        raise _op_of(item, signal.core if signal.core in item.nodes else signal.target).error(
            f"needs a flag between the cores, but the {len(free)} that are free do not suffice"
        )
    return ((signal, id) for group, id in zip(groups, free, strict=False) for signal in group)


def _can_share(some: list[Signal], others: list[Signal]) -> bool:
    if sum(each.most_raised for each in some + others) > PEER_FLAG_COUNT:
        return False
    return all(
        (a.core, a.pipe) == (b.core, b.pipe) and not (_spans(a, b) or _spans(b, a))
        for a in some
        for b in others
    )


def _spans(outer: Signal, inner: Signal) -> bool:
    """Whether the first may be up from before the second is set until after it is waited for."""
    level: Level | None = inner.level
    owner: Item | None = None
    while level and level is not outer.level:
        owner, level = level.owner, level.parent
    if level is None or outer.credits:
        return level is not None
    places = [at for at, item in enumerate(level.body.items) if item is owner]
    return any(outer.after < at < outer.before for at in places)


def _write(signal: Signal, id: int) -> None:
    level, items = signal.level, signal.level.body.items
    pipe = PIPE_MTE2 if signal.pipe == PIPE_ALL else signal.pipe
    fields = {"tpipe": pipe, "pipe": PIPE_S, "static_flag_id": id}
    if signal.after >= 0:
        setters = [Builder.after(_op_of(items[signal.after], signal.core))]
    else:
        setters = [Builder.before(level.body.bodies[signal.core].region.entry.ops[0])]
    if signal.before < len(items):
        waiters = [Builder.before(_op_of(items[signal.before], signal.target))]
    else:
        waiters = [Builder.before(level.body.bodies[signal.target].region.entry.terminator)]
    if signal.pipe == PIPE_ALL:
        setters[0].create(PipeBarrier, pipe=PIPE_ALL)
    for _ in range(signal.credits):
        assert level.owner is not None
        setters.append(Builder.before(_op_of(level.owner, signal.core)))
        waiters.append(Builder.after(_op_of(level.owner, signal.target)))
    for setter, waiter in zip(setters, waiters, strict=True):
        setter.create(SyncBlockSet, tcore_type=signal.core, **fields)
        waiter.create(SyncBlockWait, tcore_type=signal.target, **fields)
    count("flags between cores")


def _op_of(item: Item, core: str) -> Op:
    op = item.nodes[core].op
    assert op is not None
    return op


def _name_flag_memory(function: Function) -> None:
    """The flags live at an address that the runtime passes, and the core has to be told it."""
    block = function.regions[0].entry
    for at, role in hidden_arguments(function).items():
        if role == FFTS and not function.walk(SetFftsBaseAddr):
            # Other passes put constants at the top, before or after this one.
            first = next(op for op in block.ops if not isinstance(op, Constant))
            builder = Builder(block, first, function.location)
            builder.create(SetFftsBaseAddr, ffts_base_addr=block.arguments[at])
