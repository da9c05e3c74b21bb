from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.timepoints import without_implied
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.timeline.flow import is_fence, is_handle
from pyrepro_opt.dialects.hal.fences import FenceAwait
from pyrepro_opt.dialects.hal.types import FENCE
from pyrepro_opt.dialects.stream.attributes import IMMEDIATE
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.tensor import TensorExport, TensorImport
from pyrepro_opt.dialects.stream.timepoint import (
    TimepointAwait,
    TimepointBarrier,
    TimepointChainExternal,
    TimepointExport,
    TimepointImport,
    TimepointJoin,
)
from pyrepro_opt.dialects.stream.types import TIMEPOINT, ResourceType, is_resource
from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.values import OptimizationBarrier, StatusCheckOk
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import Free, Read, Signal, Unknown, Write
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import (
    Call,
    ControlFlow,
    Function,
    Storing,
    callees_of,
    is_public,
    with_callees,
)
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import I32
from pyrepro_opt.passes.common.cse import Cse
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count

_FOREVER = IntegerAttr(-1, I32)


class DeferHostWaits(Pass, name="iree-stream-defer-host-waits"):
    """Leaves the host's waits to the device, so that a function with fences returns at once.

    Its caller may signal the wait fence only after the return, which a host wait would never
    reach. So the timepoints that the host would wait for are joined into one, the pending
    timepoint, which a global keeps across blocks and calls. All later work and every signal fence
    awaits it, so the device sees the same order as before. The host waits for it only where it
    touches a buffer itself, or returns with no fence to cover it.

    A module is left alone unless a public function takes a wait fence, signals another, and has
    such a wait.
    """

    def run(self, op: Op) -> None:
        functions = [each for each in host_functions(op) if not each.is_external]
        fenced = [each for each in functions if is_public(each) and _takes_fences(each)]
        reached = with_callees(fenced)
        waits = [wait for each in reached for wait in each.walk(TimepointAwait)]
        if not (waits and _has(reached, TimepointImport) and _has(reached, TimepointChainExternal)):
            return
        aliases = Aliases(op)
        readers = {each for each in aliases.ops if _needs_finished_work(each, aliases)}
        if not any(_can_defer(each, readers) for each in waits):
            return
        affected = _sharing_work_with(fenced, functions)
        for function in affected:
            _signal_last(function)
        readers.update(end for each in affected for end in each.returns() if _ends_work(end))
        pending = _add_global(functions[0])
        for function in affected:
            for block in function.regions[0].blocks:
                _Deferral(pending, readers).rewrite(block)
            Cse().run(function)


class _Deferral:
    """Goes through one block, with the pending timepoint in a value for as long as it can."""

    def __init__(self, variable: SymbolRef, readers: Collection[Op]) -> None:
        self._variable = variable
        self._readers = readers
        self._pending: list[Value] | None = None
        """Its parts. None while only the global has it."""
        self._is_stored = True

    def rewrite(self, block: Block) -> None:
        for op in block.ops:
            if op.block is None:  # It was a barrier that only kept a wait alive.
                continue
            builder = Builder.before(op)
            if op in self._readers:
                self._wait_on_the_host(builder)
            if isinstance(op, TimepointAwait):
                if _can_defer(op, self._readers):
                    self._defer(builder, op)
            elif isinstance(op, TimepointChainExternal | TimepointExport):
                op.await_timepoint = joined(builder, self._with(builder, [op.await_timepoint]))
            elif isinstance(op, Timeline) and _is_device_work(op):
                op.set_awaited(TimepointJoin.of(builder, self._with(builder, op.awaited)))
            elif op is block.last or op.regions or isinstance(op, Call):
                self._hand_over(builder)
                for inner in [each for region in op.regions for each in region.blocks]:
                    _Deferral(self._variable, self._readers).rewrite(inner)

    def _with(self, builder: Builder, timepoints: Iterable[Value]) -> list[Value]:
        """The fewest timepoints that cover these and the pending one."""
        if self._pending is None:
            load = builder.create(GlobalLoad, symbol=self._variable, result=TIMEPOINT)
            self._pending = [load.result]
        return without_implied(list(dict.fromkeys([*timepoints, *self._pending])))

    def _defer(self, builder: Builder, wait: TimepointAwait) -> None:
        self._pending, self._is_stored = self._with(builder, wait.awaited), False
        for user in wait.result_users():
            if isinstance(user, OptimizationBarrier) and not user.result_users():
                user.erase()
        wait.replace_with(wait.resource_operands)
        count("waits deferred")

    def _hand_over(self, builder: Builder) -> None:
        if not self._is_stored:
            value = joined(builder, self._with(builder, []))
            builder.create(GlobalStore, symbol=self._variable, value=value)
        self._pending, self._is_stored = None, True

    def _wait_on_the_host(self, builder: Builder) -> None:
        """By way of a fence, since a `stream.timepoint.await` needs a resource and a user."""
        if timepoint := TimepointJoin.of(builder, self._with(builder, [])):
            fence = builder.create(TimepointExport, await_timepoint=timepoint, outputs=[FENCE])
            # IREE 3.14 fails to lower a wait for a fence that it can show to be null.
            hidden = builder.create(OptimizationBarrier, inputs=fence.outputs).outputs
            forever = builder.constant(_FOREVER)
            wait = builder.create(FenceAwait, timeout_millis=forever, fences=hidden, flags=0)
            builder.create(StatusCheckOk, status=wait.result)
            self._pending = []


def _takes_fences(function: Function) -> bool:
    return sum(map(is_fence, function.signature.inputs)) > 1


def _has(functions: Sequence[Function], kind: type[Op]) -> bool:
    return any(each.walk(kind) for each in functions)


def _is_device_work(op: Op) -> bool:
    return isinstance(op, Timeline) and op.can_await and not isinstance(op, TimepointJoin)


def _can_defer(wait: TimepointAwait, readers: Collection[Op]) -> bool:
    return not (wait.sync or any(user in readers for user in wait.result_users()))


def _needs_finished_work(op: Op, aliases: Aliases) -> bool:
    """Whether the host, or someone outside, may count on the earlier waits at this op."""
    if isinstance(op, TimepointAwait):
        return op.sync
    if isinstance(op, TensorExport):
        return not _is_left_to_a_fence(op, aliases)
    if isinstance(op, GlobalStore):
        return is_resource(op.value) and bool((variable := op.target()) and variable.is_public)
    if isinstance(op, ControlFlow | Function | TimepointChainExternal) or op.is_terminator:
        return False
    if isinstance(op, Call) and op.defined_target():
        return False
    is_given_a_fence = any(isinstance(each.op, TimepointExport) for each in op.operands)
    if is_given_a_fence or _is_device_work(op) or isinstance(op.parent, WorkRegion):
        return False
    effects = list(op.effects())
    touched = [each.buffer for each in effects if isinstance(each, Read | Write | Free)]
    signalled = [each.event for each in effects if isinstance(each, Signal)]
    is_opaque = isinstance(op, Storing) or Unknown in map(type, effects)
    is_seen = is_opaque or touched or set(signalled) - set(op.results)
    return bool(is_seen) and any(is_handle(each.type) for each in op.operands)


def _is_left_to_a_fence(export: TensorExport, aliases: Aliases) -> bool:
    """If not, the caller may read the buffer as soon as it has it."""
    name = export.source
    while aliases.is_view(name) and not isinstance(name.op, TensorImport):
        if isinstance(name.op, TimepointAwait | TimepointBarrier):
            return isinstance(name.op, TimepointBarrier)
        (source,) = {link.source for link in aliases.sources(name) if link.is_must}
        assert isinstance(source, Value)
        name = source
    # The barrier is gone where it gave way to the timepoint of the work that writes the buffer.
    return isinstance(name.op, TensorImport) or any(
        link.is_must and link.target and aliases.leads_to_write(link.target)
        for link in aliases.targets(name)
        if isinstance(link.op, WorkRegion)
    )


def _sharing_work_with(fenced: Sequence[Function], functions: Sequence[Function]) -> list[Function]:
    """Those, all that may find their work in a global, and the callers and callees of any."""
    neighbours: dict[Function, list[Function]] = defaultdict(list)
    for caller in functions:
        for callee in callees_of(caller):
            neighbours[caller].append(callee)
            neighbours[callee].append(caller)
    stateful = [each for each in functions if each.symbol_name and _has_state(each)]
    found = set(closure([*fenced, *stateful], neighbours.__getitem__))
    return [each for each in functions if each in found]


def _has_state(function: Function) -> bool:
    variables = filter(None, [op.target() for op in function.walk(GlobalAccess)])
    return any(each.is_mutable and isinstance(each.global_type, ResourceType) for each in variables)


def _signal_last(function: Function) -> None:
    """So that the caller's fence covers every wait that came before the return."""
    arguments = function.regions[0].entry.arguments
    for end in function.returns():
        for op in end.block.ops if end.block else ():
            if isinstance(op, TimepointChainExternal) and all(
                each in arguments and len(each.users) == 1 for each in op.external_values
            ):
                op.move_before(end)


def _ends_work(end: Op) -> bool:
    """Whether whoever it returns to counts on all work being done."""
    function = end.parent
    assert isinstance(function, Function)
    if function.symbol_name and not is_public(function):
        return False
    gives_work = any(is_resource(each) or each.type is TIMEPOINT for each in end.operands)
    return gives_work or _last_signal(end, ()) is None


def _last_signal(end: Op, callers: Sequence[Function]) -> int | None:
    """The place of the argument that is signalled after all the work before a return."""
    function, op = end.parent, end.previous
    while op and not (op.regions or isinstance(op, Call | Timeline | TimepointChainExternal)):
        op = op.previous
    if not isinstance(function, Function) or function in callers:
        return None
    fence = op.external_values[0] if isinstance(op, TimepointChainExternal) else None
    if isinstance(op, Call) and (callee := op.defined_target()):
        places = {_last_signal(each, [*callers, function]) for each in callee.returns()}
        if len(places) == 1 and (place := places.pop()) is not None:
            fence = op.call_arguments[place]
    return fence.index if fence and fence in function.regions[0].entry.arguments else None


def _add_global(before: Function) -> SymbolRef:
    assert before.parent is not None
    name = fresh_name(before.parent, "__pending_timepoint")
    Builder.before(before).create(
        Global,
        sym_name=name,
        sym_visibility="private",
        is_mutable=True,
        global_type=TIMEPOINT,
        initial_value=IMMEDIATE,
    )
    return SymbolRef((name,))
