"""Carries out an op's declared effects on the state of a path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice

from pyrepro_opt.analysis.numbers.symbolic import ZERO, Symbolic, number
from pyrepro_opt.analysis.timeline.checks import Checks
from pyrepro_opt.analysis.timeline.findings import FenceFault, Hazard, Note, Serialise
from pyrepro_opt.analysis.timeline.flow import handles_of, is_fence, is_handle
from pyrepro_opt.analysis.timeline.memory import BufferAccess, Mode, Ref, TrackedBuffer, span_of
from pyrepro_opt.analysis.timeline.narrowing import Narrowing
from pyrepro_opt.analysis.timeline.numbers import WalkIntegers, is_integer
from pyrepro_opt.analysis.timeline.repairs import host_wait_after
from pyrepro_opt.analysis.timeline.spans import EVERYTHING
from pyrepro_opt.analysis.timeline.state import Holder, State, memo_name
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.types import TIMEPOINT, is_resource, lifetime_of
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad, GlobalStore
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import (
    HOST,
    Allocate,
    Bytes,
    Effect,
    Free,
    Read,
    Signal,
    Unknown,
    View,
    Wait,
    Write,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX, TensorType

Watcher = Callable[[Op, State], None]
"""Called after each op of a region of work and each store to a global, on every path."""


class Module:
    """What all walks over a module's functions share."""

    def __init__(self, watch: Watcher | None) -> None:
        self.watch = watch or (lambda op, state: None)
        self.integers = WalkIntegers()
        self.narrowing = Narrowing()
        self.settled: dict[str, Symbolic | None] = {}
        """For an immutable global, the number that it holds or the size of its resource."""
        self._effects: dict[Op, list[Effect]] = {}

    def effects(self, op: Op) -> list[Effect]:
        if (effects := self._effects.get(op)) is None:
            effects = self._effects[op] = list(op.effects())
        return effects


class Host:
    """It checks order and lifetimes. The linter extends its methods to check more."""

    def __init__(self, module: Module, checks: Checks) -> None:
        self.module = module
        self.checks = checks
        self.state: State

    def enter(self, state: State) -> None:
        self.state = state
        for argument in self.checks.function.regions[0].entry.arguments:
            if is_handle(argument.type):
                self._from_outside(argument, argument)

    def lose(self, buffers: list[TrackedBuffer], state: State) -> None:
        """Hears of transients that are not freed, and that nothing names any more."""

    def finish(self) -> None:
        """Hears that the walk has taken every path."""

    def run(self, op: Op) -> None:
        if isinstance(op, GlobalLoad):
            self._load(op)
        elif isinstance(op, GlobalStore):
            self._store(op)
            self.module.watch(op, self.state)
        elif effects := self.module.effects(op):
            self._start(op, effects)
        elif op.regions and handles_of(op):
            self._opaque(op)

    def hand_on(self, source: Holder, target: Holder, to: State) -> None:
        to.refs.pop(target, None)
        to.clocks.pop(target, None)
        if source in self.state.clocks:
            to.clocks[target] = self.state.clocks[source]
        else:
            to.refs[target] = self.state.refs[source]

    def define(self, value: Value) -> None:
        """Gives a meaning to a handle that no effect has given one."""
        if value in self.state.refs or value in self.state.clocks:
            return
        if value.op and (value.type is TIMEPOINT or is_resource(value)):
            self.checks.cannot_see(value.op, f"gives a {value.type} from an unknown source")
            self.state.doubt = value.op if value.type is TIMEPOINT else self.state.doubt
        self._from_outside(value, value)

    def leave(self, end: Return) -> None:
        """The caller waits for the timepoints that it is given, and for the fences it passed."""
        state, arguments = self.state, self.checks.function.regions[0].entry.arguments
        events = [each for each in end.operands if _is_event(each)]
        clock = state.host
        for event in (*events, *[each for each in arguments if is_fence(each.type)]):
            clock |= self._clock(event)
        self._expect_signalled(end, clock)
        given = [each for each in end.operands if is_handle(each.type) and not _is_event(each)]
        accesses = [BufferAccess(end, Mode.READ, each, self._ref(each)) for each in given]
        for access in accesses:
            state.histories[access.ref.buffer].is_owed = False
        state.host = self._check(end, accesses, clock, is_host=True)
        for argument in [each for each in arguments if each in state.refs]:
            for task, pending in state.pending(state.refs[argument].buffer, state.host):
                # Whoever passes a buffer view may overwrite it as soon as the call is over.
                uses = [e for e in pending if e.mode is Mode.WRITE or not is_resource(argument)]
                if use := next(iter(uses), None):
                    fix = host_wait_after(task.op)
                    hazard = Hazard("not-ready", end, argument, use.op, fix)
                    why = Note(argument, "it is not known whether the caller uses it again")
                    self.checks.report(hazard.doubted(why), state, task.place)

    def _start(self, op: Op, effects: list[Effect]) -> None:
        state = self.state
        awaited, is_host, signalled = 0, False, []
        for effect in effects:
            if isinstance(effect, Wait) and isinstance(effect.event, Value):
                awaited |= self._clock(effect.event)
                is_host = effect.on == HOST
            elif isinstance(effect, Signal) and isinstance(effect.event, Value):
                signalled.append(effect.event)
            elif isinstance(effect, Unknown):
                self._opaque(op)
                return
        accesses: list[BufferAccess] = []
        known = len(state.histories)
        self._work(op, effects, accesses)
        if isinstance(op, WorkRegion):
            accesses = self._seen_outside(op, accesses, known)
        if accesses or is_host:
            # Work that signals nothing is not scheduled yet, and the host waits for it.
            is_host = is_host or not signalled
            if is_host:
                self._expect_signalled(op, awaited)
            elif awaited:
                self._queued(op, awaited)
        clock = self._check(op, accesses, awaited | state.host, is_host) if accesses else awaited
        if is_host:
            state.host |= clock
        elif accesses:
            task = state.task(op)
            clock = task.clock = task.clock | clock
            for access in accesses:
                if (history := state.histories[access.ref.buffer]).freed:
                    history.forget()
                else:
                    history.add(task, access)
        for event in signalled:
            self._signal(op, event, clock)
            state.retire(event, op, [each.ref.buffer for each in accesses])

    def _queued(self, op: Op, awaited: int) -> None:
        if self._open_fence(awaited):
            self.state.doubt = op  # It runs after work that is yet to be submitted.

    def _touched(self, access: BufferAccess) -> None:
        """Hears of each read and write, before it is held against others."""

    def _check(self, op: Op, accesses: list[BufferAccess], clock: int, is_host: bool) -> int:
        histories, at_stake = self.state.histories, []
        for access in accesses:
            history = histories[access.ref.buffer]
            if history.freed:
                self.checks.after_free(access, history.freed, self.state)
                continue
            if history.users:
                at_stake.append(access)
            if access.mode is Mode.FREE:
                history.freed, history.is_owed = access, False
        return self.checks.against_the_past(op, at_stake, clock, self.state, is_host)

    def _work(self, op: Op, effects: list[Effect], accesses: list[BufferAccess]) -> None:
        """Adds the accesses of an op, and of those inside it."""
        state, module = self.state, self.module
        if isinstance(op, WorkRegion):
            views = [effect for effect in effects if isinstance(effect, View)]
            for view in views:
                if view.result.op is not op:
                    self._view(op, view)
            self._region(op, accesses)
            effects = [view for view in views if view.result.op is op]
        for effect in effects:
            if isinstance(effect, (Read, Write)):
                value = effect.buffer
                if not isinstance(value, Value):
                    if isinstance(effect, Write):
                        self.checks.cannot_see(op, "stores to a global through a pointer")
                    continue
                if not is_handle(value.type):
                    continue
                mode = Mode.READ if isinstance(effect, Read) else Mode.WRITE
                access = BufferAccess(op, mode, value, self._ref(value))
                if value.op is op and accesses and accesses[-1].mode is Mode.ALLOCATE:
                    access.makes = bool(accesses.pop())
                accesses.append(access.of(effect, state.numbers, module.narrowing))
                self._touched(access)
            elif isinstance(effect, View):
                self._view(op, effect)
                if isinstance(effect.result.type, TensorType) and is_resource(effect.source):
                    # A tensor is a value, so the host takes its contents there and then.
                    accesses.append(
                        BufferAccess(op, Mode.READ, effect.source, self._ref(effect.source))
                    )
            elif isinstance(effect, Allocate) and is_handle(effect.buffer.type):
                self._allocate(op, effect, accesses)
            elif isinstance(effect, Free) and is_handle(effect.buffer.type):
                accesses.append(
                    BufferAccess(op, Mode.FREE, effect.buffer, self._ref(effect.buffer))
                )
            elif isinstance(effect, Unknown) and handles_of(op):
                self.checks.cannot_see(op, "has effects that are not known")

    def _region(self, op: WorkRegion, accesses: list[BufferAccess]) -> None:
        members: list[list[BufferAccess]] = []
        for inner in op.contents():
            own: list[BufferAccess] = []
            members.append(own)
            self._work(inner, self.module.effects(inner), own)
            self.module.watch(inner, self.state)
            accesses += own
        if op.is_concurrent:
            self.checks.side_by_side(op, members, self.state, Serialise(op))

    def _seen_outside(self, op: Op, accesses: list[BufferAccess], known: int) -> list[BufferAccess]:
        """Forgets the buffers that a region made, after the first `known`, and does not yield."""
        histories, refs = self.state.histories, self.state.refs
        yielded = {refs[each].buffer for each in op.results if each in refs}
        made = islice(reversed(histories), len(histories) - known)
        private = {each: None for each in made if not (each.is_foreign or each in yielded)}
        for buffer in private:
            del histories[buffer]
        return [each for each in accesses if each.ref.buffer not in private]

    def _view(self, op: Op, view: View) -> None:
        result, source, part = view
        state = self.state
        if source in state.clocks:
            state.clocks[result] = state.clocks[source]
        elif is_handle(source.type) or source in state.refs:
            ref = self._ref(source)
            if isinstance(part, Bytes):
                span = span_of(part, state.numbers)
                start = ref.offset + state.numbers.of(part.offset)
                ref = Ref(ref.buffer, start, span and span.end - span.start)
            state.refs[result] = ref
        elif is_handle(result.type):
            self._from_outside(result, result)

    def _allocate(self, op: Op, effect: Allocate, accesses: list[BufferAccess]) -> None:
        state, value = self.state, effect.buffer
        buffer = state.new_buffer(value)
        if is_fence(value.type):
            self._unsignalled(value, buffer, op)
            return
        state.refs[value] = ref = Ref(buffer)
        accesses.append(BufferAccess(op, Mode.ALLOCATE, value, ref))
        # What is allocated in queue order is freed in queue order, unless it says otherwise.
        is_counted = getattr(op, "indeterminate_lifetime", True)
        state.histories[buffer].is_owed = lifetime_of(value) == "transient" and not is_counted

    def _opaque(self, op: Op) -> None:
        state = self.state
        known = [each for each in op.operands if each in state.refs or each in state.clocks]
        if not (handles := [*handles_of(op), *known]):
            return
        self.checks.cannot_see(op, "has effects that are not known")
        if any(map(_is_event, handles)):
            state.doubt = op
        elif isinstance(op, Call):  # With no event to wait for, it may use its buffers at once.
            reads = [BufferAccess(op, Mode.READ, each, state.refs[each]) for each in known]
            vague = [each.over(EVERYTHING.widened()) for each in reads]
            self._check(op, vague, state.host, is_host=True)
        for value in handles:
            if ref := state.refs.get(value):
                state.promises.pop(ref.buffer, None)
                history = state.histories[ref.buffer]
                history.written, history.is_owed = None, False

    def _ref(self, value: Value) -> Ref:
        if value not in self.state.refs:
            self.state.clocks.pop(value, None)
            self.define(value)
        return self.state.refs[value]

    def _clock(self, event: Value) -> int:
        state = self.state
        self.define(event)
        if event in state.clocks:
            return state.clocks[event]
        state.awaited.add(fence := state.refs[event].buffer)
        return state.histories[fence].reached

    def _from_outside(self, holder: Holder, value: Value, size: Symbolic | None = None) -> None:
        state = self.state
        if value.type is TIMEPOINT:
            state.clocks[holder] = 1 << state.new_number()
        elif is_fence(value.type):
            self._unsignalled(holder, state.new_buffer(value, True), self.checks.function)
        else:
            state.refs[holder] = Ref(state.new_buffer(value, True), ZERO, size)

    def _unsignalled(self, holder: Holder, fence: TrackedBuffer, op: Op) -> None:
        state = self.state
        state.refs[holder] = Ref(fence)
        state.promises[fence] = state.task(op)
        state.histories[fence].reached = state.promises[fence].clock

    def _signal(self, op: Op, event: Value, clock: int) -> None:
        state = self.state
        if event.op is op:
            state.clocks[event] = clock
            return
        self.define(event)
        if event not in state.refs:
            state.doubt = op
            return
        fence = state.refs[event].buffer
        clock |= state.host
        state.histories[fence].reached |= clock
        promise = state.promises.pop(fence, None)
        if promise is None or fence not in state.awaited:
            return
        if clock & promise.clock:
            self.checks.report(Hazard("deadlock", op, FenceFault("circular", fence.origin)), state)
        for holder, other in state.clocks.items():
            state.clocks[holder] = other | clock if other & promise.clock else other
        for history in state.histories.values():
            history.reached |= clock if history.reached & promise.clock else 0

    def _open_fence(self, clock: int) -> TrackedBuffer | None:
        """One of the program's own that the clock waits for, and nothing has signalled."""
        promises = self.state.promises.items()
        return next((f for f, task in promises if clock & task.clock and not f.is_foreign), None)

    def _expect_signalled(self, op: Op, clock: int) -> None:
        if fence := self._open_fence(clock):
            hazard = Hazard("deadlock", op, FenceFault("not yet signalled", fence.origin))
            if isinstance(op, Return) and fence.origin in op.operands:
                hazard = hazard.doubted(Note(op, "it is not known whether the caller signals it"))
            self.checks.report(hazard, self.state)
            del self.state.promises[fence]

    def _load(self, op: GlobalLoad) -> None:
        state, name, result, settled = self.state, op.symbol.path[0], op.result, self.module.settled
        if is_handle(result.type):
            if name not in state.stored:
                state.stored[name] = None
                self._from_outside(name, result, settled.get(name))
            self.hand_on(name, result, state)
        elif atom := self.module.integers.own_unknown(result):
            if not _is_immutable(op):
                held = self.module.integers.of_global(op.symbol)
                value = state.numbers.bound.get(held) or state.numbers.of(result)
                state.numbers = state.numbers.binding({held: value, atom: value})
                return
            if (fixed := settled.get(name)) is None:
                initial = None if name in settled else initial_number(op.target())
                fixed = settled[name] = initial or atom.value
            state.numbers = state.numbers.binding({atom: fixed})

    def memoize(self, op: Op, values: Sequence[Value], to: State) -> None:
        """Keeps what a memoize region gives the first time, as if in globals. Without `values`,
        it gives the op's results what was kept."""
        for result in [each for each in op.results if is_handle(each.type)]:
            if values:
                to.stored = {**to.stored, memo_name(result): None}
                self.hand_on(values[result.index], memo_name(result), to)
            else:
                self.hand_on(memo_name(result), result, to)

    def has_memo(self, op: Op) -> bool:
        return any(memo_name(each) in self.state.stored for each in op.results)

    def _store(self, op: GlobalStore) -> None:
        state, name, value, settled = self.state, op.symbol.path[0], op.value, self.module.settled
        figure = None
        if is_handle(value.type):
            self.define(value)
            state.stored[name] = None
            self.hand_on(value, name, state)
            if ref := state.refs.get(value):
                state.histories[ref.buffer].is_owed, figure = False, ref.size
        elif is_integer(value):
            figure = state.numbers.of(value)
            if not _is_immutable(op):
                held = self.module.integers.of_global(op.symbol)
                state.numbers = state.numbers.binding({held: figure})
        if _is_immutable(op):
            is_fixed = figure is not None and not figure.unknowns
            settled[name] = figure if is_fixed and settled.get(name, figure) == figure else None


def initial_number(variable: Global | None) -> Symbolic | None:
    initial = variable.initial_value if variable else None
    return (
        number(initial.value)
        if isinstance(initial, IntegerAttr) and initial.type is INDEX
        else None
    )


def _is_event(value: Value) -> bool:
    return value.type is TIMEPOINT or is_fence(value.type)


def _is_immutable(op: GlobalLoad | GlobalStore) -> bool:
    return (target := op.target()) is not None and not target.is_mutable
