from __future__ import annotations

from collections.abc import Callable

from pyrepro_opt.dialects.stream.cmd import CmdFill
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointImport
from pyrepro_opt.dialects.util.globals import GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.integers import is_aligned
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.constants import IntegerAttr, wrap
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Forwarder, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I32, bit_width
from pyrepro_opt.passes.stream.allocation.timepoints import pin
from pyrepro_opt.pipeline import Pass, count


class PinForwardedAwaits(Pass, name="iree-stream-pin-forwarded-awaits", on=Function):
    """Works round six separate faults that IREE 3.14 has when it finishes a plan.

    1. Its `elide-timepoints` takes a value that control flow merges, that a call returns or that is
       loaded from a global, for the awaited resource among its sources. The program then reads the
       wrong buffer, or never finishes compiling. So a barrier stands between a host wait and what
       hands its result on.
    2. It removes a host wait whose results are unused, even the only one for work on the caller's
       memory. So a barrier uses one.
    3. It fails to lower a host wait for a fence that inlining shows to be null. So a barrier hides
       the fence.
    4. Its `ipo` crashes if a callee returns one value twice and only the later result is used. So
       callers get the first result for both.
    5. It merges branches that differ only in their fills, and can then overwrite the 64-bit pattern
       with its 32-bit length. So fills in branches get four-byte patterns where they can.
    6. Its `fold-globals` merges a global into the one that it is set from, even if that one changes
       later. So a barrier stands between the load and the store.
    """

    def run(self, function: Function) -> None:
        loaded = {op.symbol for op in function.walk(GlobalLoad)}

        def hands_on(op: Op) -> bool:
            if isinstance(op, GlobalStore):
                # What an initializer stores and only other functions load, IREE leaves alone.
                return bool(function.symbol_name) or op.symbol in loaded
            is_yield = op.is_terminator and isinstance(op.parent, Structured)
            return is_yield or isinstance(op, Forwarder)

        for wait in function.walk(TimepointAwait):
            _hide_results(wait, hands_on)
            _keep_alive(wait)
            if function.allows_inlining:
                _hide_fences(wait)
        for store in function.walk(GlobalStore):
            _hide_source(store)
        for call in function.walk(Call):
            _use_first_results(call)
        for execute in function.walk(CmdExecute):
            if execute.block is not function.regions[0].blocks[0]:
                for fill in execute.walk(CmdFill):
                    _widen_pattern(fill, execute)


def _hide_results(wait: TimepointAwait, hands_on: Callable[[Op], bool]) -> None:
    for ready in wait.outputs:
        if users := list(filter(hands_on, ready.users)):
            pin(ready, users)
            count("barriers")


def _keep_alive(wait: TimepointAwait) -> None:
    if not (any(each.users for each in wait.outputs) or wait.is_removable()):
        pin(wait.outputs[0], [])


def _hide_fences(wait: TimepointAwait) -> None:
    if isinstance(op := wait.await_timepoint.op, TimepointImport):
        for place, fence in enumerate(op.operands):
            if not isinstance(fence.op, OptimizationBarrier):
                barrier = Builder.before(op).create(OptimizationBarrier, inputs=[fence])
                op.set_operand(place, barrier.results[0])
                count("barriers")


def _hide_source(store: GlobalStore) -> None:
    load = store.value.op
    source = load.target() if isinstance(load, GlobalLoad) else None
    if source and source.is_mutable and source is not store.target():
        pin(store.value, [store])
        count("barriers")


def _use_first_results(call: Call) -> None:
    ends = callee.returns() if (callee := call.target()) else []
    firsts: dict[tuple[Value, ...], Value] = {}
    for result in call.results if ends else ():
        returned = tuple([end.operands[result.index] for end in ends])
        if firsts.setdefault(returned, result) is not result:
            result.replace_with(firsts[returned])


def _widen_pattern(fill: CmdFill, execute: CmdExecute) -> None:
    bits, number = bit_width(fill.value.type), fill.value.constant_int
    ends = fill.target_offset, fill.target_length
    if bits in (8, 16) and number is not None and all(is_aligned(each, 4, {}) for each in ends):
        word = sum(number % (1 << bits) << shift for shift in range(0, 32, bits))
        fill.value = Builder.before(execute).constant(IntegerAttr(wrap(word, I32), I32))
