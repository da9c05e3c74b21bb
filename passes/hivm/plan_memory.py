from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import inf

from pyrepro_opt.analysis.kernel.footprints import Footprints, roots_of
from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Program, is_kernel
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hacc import runs_on_host
from pyrepro_opt.dialects.hivm.machine import Memory, UnknownChipError, memories_of, space_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.hivm.sync import FlagOp, PipeBarrier
from pyrepro_opt.dialects.memref.memory import Allocates, Dealloc
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, UsageError, counted, emit
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I32
from pyrepro_opt.passes.hivm.decomposition import decompose
from pyrepro_opt.passes.hivm.enable_multi_buffer import forget_multi_buffering
from pyrepro_opt.passes.hivm.memory.buffers import MULTI_BUFFER, OnChipBuffer, find_lifetimes
from pyrepro_opt.passes.hivm.memory.layout import AddressPlan, Range, lay_out
from pyrepro_opt.passes.hivm.sync.injection import add_sync
from pyrepro_opt.passes.hivm.sync.solver import Solver
from pyrepro_opt.passes.hivm.sync.writer import Constants
from pyrepro_opt.pipeline import Pass, count, option

_MOST_NOTES = 12


@dataclass(frozen=True)
class PlanMemory(Pass, name="hivm-plan-memory"):
    """Gives each on-chip `memref.alloc` an address, clear of the buffers that already have one.

    Buffers share bytes only if they do not all fit side by side. A kernel that was synced is
    synced again if that needs it. Composite ops are decomposed first, as for sync, since their
    parts need buffers.
    """

    chip: str | None = option(None, "The chip whose memory sizes apply, in place of the target's.")

    def run(self, op: Op) -> None:
        for function in op.walk(Function):
            if is_kernel(function) and decompose(function) and _has_sync(function):
                add_sync(function)
            if not (function.is_external or runs_on_host(function)):
                try:
                    plan(function, op, self.chip)
                except UnknownChipError as error:
                    raise UsageError(f"{self.name}: {error}") from None


def plan(function: Function, root: Op, chip: str | None = None) -> None:
    """Gives its on-chip buffers addresses, clear of those of its callers and callees in `root`."""
    allocations = [each for each in function.walk(Allocates) if space_of(each.memref.type)]
    memories = memories_of(function, chip) if allocations else {}
    if on_chip := [each for each in allocations if space_of(each.memref.type) in memories]:
        _Planner(function, _related(function, root)).plan(on_chip, memories)


def _has_sync(function: Function) -> bool:
    return any(isinstance(op, FlagOp | PipeBarrier) for op in function.walk())


class _Planner:
    def __init__(self, function: Function, related: list[Function]) -> None:
        self._function, self._related = function, related
        self._program = Program(function)
        self._has_sync = bool(self._program.events) or _has_sync(function)

    def plan(self, allocations: list[Allocates], memories: Mapping[str, Memory]) -> None:
        by_space: dict[str, list[OnChipBuffer]] = {}
        for op in allocations:
            space = space_of(op.memref.type) or ""
            by_space.setdefault(space, []).append(OnChipBuffer(op, self._program, memories[space]))
        find_lifetimes([buffer for each in by_space.values() for buffer in each], self._program)
        layouts = [self._lay_out(each, space, memories[space]) for space, each in by_space.items()]
        needs_sync = any(layout.has_overlays for layout in layouts) and (
            self._has_sync or not self._solver.added
        )
        planned = {op.memref for op in allocations}
        for free in self._function.walk(Dealloc):
            if planned.intersection(roots_of(free.memref)):
                free.erase()
        constants = Constants(self._function)
        for layout in layouts:
            for buffer, addresses in layout.addresses.items():
                _place(buffer.op, [constants.of(address) for address in addresses])
        if needs_sync:
            add_sync(self._function)

    def _lay_out(self, buffers: list[OnChipBuffer], space: str, memory: Memory) -> AddressPlan:
        free = list(_free_ranges(self._related, space, memory))
        while not (layout := lay_out(buffers, free, self._is_ordered)):
            spare = [buffer for buffer in buffers if buffer.copies > buffer.fewest_copies]
            peak = _peak(buffers)
            if not spare:
                raise _overflow(self._function, peak, free, memory)
            largest = max(spare, key=lambda buffer: (buffer in peak, buffer.size))
            message = f"{memory.name} has no room for {largest.copies} copies of this buffer"
            emit(Diagnostic("remark", largest.op.location, message))
            largest.copies = largest.fewest_copies
        return layout

    @cached_property
    def _solver(self) -> Solver:
        """The sync that the kernel has, or would get, while no buffers share bytes."""
        solver = Solver(Hazards(self._program))
        solver.solve()
        return solver

    def _is_ordered(self, first: OnChipBuffer, second: OnChipBuffer) -> bool:
        hazards = self._solver.hazards
        return not any(
            hazards.before(step, accesses=list(other.accesses)).hazards
            for buffer, other in ((second, first), (first, second))
            for step in buffer.steps
        )


def _related(function: Function, root: Op) -> list[Function]:
    """The functions that calls join it to, itself included. They all share the chip."""
    calls = [(call.ancestor(Function), call.target()) for call in root.walk(Call)]
    found = [function]
    for each in found:
        for pair in calls:
            if each in pair:
                found += [
                    f for f in dict.fromkeys(pair) if f and f not in found and not runs_on_host(f)
                ]
    return found


def _free_ranges(functions: list[Function], space: str, memory: Memory) -> Iterator[Range]:
    footprints, taken = Footprints(Integers()), []
    for op in [op for function in functions for op in function.walk(PointerCast)]:
        if space_of(op.memref.type) == space:
            (extent,) = footprints.of(op.memref)
            if extent.first.low == -inf:
                raise op.error(
                    f"may lie anywhere in {memory.name}, so no other buffer can be placed"
                )
            taken.append((int(extent.first.low), int(min(extent.end.high, memory.size))))
    start = 0
    for low, high in [*sorted(taken), (memory.size, memory.size)]:
        if start < min(low, memory.size):
            yield start, min(low, memory.size)
        start = max(start, high)


def _peak(buffers: list[OnChipBuffer]) -> list[OnChipBuffer]:
    """Those that are alive when the most bytes are."""
    changes = [(each.start, 0, each.size * each.copies) for each in buffers]
    changes += [(each.end, 1, -each.size * each.copies) for each in buffers]
    changes.sort()
    totals = accumulate(change for *_, change in changes)
    _, (moment, *_) = max(zip(totals, changes, strict=True), key=lambda pair: pair[0])
    return [buffer for buffer in buffers if buffer.start <= moment <= buffer.end]


def _overflow(
    function: Function, peak: list[OnChipBuffer], free: list[Range], memory: Memory
) -> IRError:
    needed, room = sum(each.size * each.copies for each in peak), sum(b - a for a, b in free)
    has = f"{memory.size} bytes" + (f", {room} of them free" if room < memory.size else "")
    why = "" if needed > room else ", and no way to arrange them was found"
    error = function.error(
        f"does not fit in {memory.name}: {needed} bytes in {counted(len(peak), 'buffer')} are"
        f" alive at once, {memory.name} has {has}{why}"
    )
    for buffer in sorted(peak, key=lambda each: -each.size * each.copies)[:_MOST_NOTES]:
        copies = f"{buffer.copies} copies of " if buffer.copies > 1 else ""
        error.note(buffer.op, f"this buffer takes {copies}{buffer.size} bytes")
    return error


def _place(op: Allocates, addresses: list[Value]) -> None:
    cast = Builder.before(op).create(
        PointerCast, addrs=addresses, dynamic_sizes=op.dynamic_sizes, memref=op.memref.type
    )
    op.replace_with(cast.results)
    forget_multi_buffering(cast.memref)
    if len(addresses) > 1:
        copies = {MULTI_BUFFER: IntegerAttr(len(addresses), I32)}
        Builder.after(cast).insert(Mark.build(cast.location, copies, src=cast.memref))
    count("buffers placed")
