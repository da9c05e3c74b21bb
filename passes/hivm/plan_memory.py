from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from math import inf, lcm

from pyrepro_opt.analysis.kernel.footprints import Footprints, roots_of
from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Program, is_kernel
from pyrepro_opt.analysis.kernel.sharing import coupling_of
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hacc import is_backup, runs_on_host
from pyrepro_opt.dialects.hivm.cores import CORES, is_unsplit
from pyrepro_opt.dialects.hivm.launch import halves_of, is_half
from pyrepro_opt.dialects.hivm.machine import Memory, chip_of, memories_of, owner_of, space_of
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.dialects.memref.memory import Allocates, Dealloc
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, counted, emit
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I32, aligned
from pyrepro_opt.passes.hivm.chips import CHIP_HELP, working_for
from pyrepro_opt.passes.hivm.decomposition import decompose
from pyrepro_opt.passes.hivm.memory.buffers import (
    MULTI_BUFFER,
    OnChipBuffer,
    find_uses,
    forget_multi_buffering,
)
from pyrepro_opt.passes.hivm.memory.carried import settle_carried_buffers
from pyrepro_opt.passes.hivm.memory.groups import Joining
from pyrepro_opt.passes.hivm.memory.layout import (
    AddressPlan,
    Range,
    fullest,
    lay_out,
    room_in,
    squeeze,
)
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes
from pyrepro_opt.passes.hivm.memory.releasing import Released
from pyrepro_opt.passes.hivm.sync.injection import add_sync
from pyrepro_opt.passes.hivm.sync.provisional import has_sync, unplaced_buffers, withdraw
from pyrepro_opt.passes.hivm.sync.selects import spell_out_beyond_the_vendor
from pyrepro_opt.passes.hivm.sync.writer import Constants
from pyrepro_opt.pipeline import Pass, count, option

_MOST_NOTES = 12


class PlanMemory(Pass, name="hivm-plan-memory"):
    """Gives each on-chip `memref.alloc` an address, clear of the buffers that already have one.

    Buffers share bytes only if they do not all fit side by side. A kernel that was synced is
    synced again, as if it had had its addresses then. Composite ops are decomposed first, as for
    sync, since their parts need buffers.
    """

    chip: str | None = option(None, CHIP_HELP)

    def run(self, op: Op) -> None:
        with working_for(self.chip, op, self.name):
            self._run(op)

    def _run(self, op: Op) -> None:
        due = {
            function: withdraw(function)
            for function in op.walk(Function)
            if not is_backup(function)
        }
        for function in due:
            _place_coupled(halves_of(function), op)
        for function, is_due in due.items():
            if is_kernel(function) and decompose(function):
                is_due |= has_sync(function)
            if unplaced_buffers(function) and not runs_on_host(function):
                was_synced = is_due or _is_synced(function)
                is_due |= plan(function, op) and was_synced
            if is_due:
                add_sync(function)


def plan(function: Function, root: Op) -> bool:
    """Gives its on-chip buffers addresses, clear of those of its callers and callees in `root`.

    True if some share bytes, which brings new hazards.
    """
    memories = memories_of(function)
    if not _on_chip(function, memories):
        return False
    has_room = cache(lambda: copies_that_fit(function) is not None)
    shares_bytes = settle_carried_buffers(function, has_room)
    addresses: dict[OnChipBuffer, list[int]] = {}
    for space in _spaces(function, _related(function, root), memories):
        wanted = {buffer.op: buffer.copies for buffer in space.buffers}
        try:
            layout = space.lay_out() or space.squeeze()
        except IRError:
            if not (released := Released(function, space.name)).twins:
                raise
            layout = _over_shared_buffers(function, root, space.name, released)
        given = {buffer.op: len(each) for buffer, each in layout.addresses.items()}
        for op, copies in wanted.items():
            if given[op] < copies:
                message = f"{space.memory.name} has no room for {copies} copies of this buffer"
                emit(Diagnostic("remark", op.location, message))
        addresses |= layout.addresses
        shares_bytes |= layout.has_overlays
    _drop_frees(function, {buffer.op.memref for buffer in addresses})
    constants = Constants(function)
    for buffer, each in addresses.items():
        _place(buffer.op, [constants.of(address) for address in each])
    spell_out_beyond_the_vendor(function)
    return shares_bytes


def _over_shared_buffers(
    function: Function, root: Op, name: str, released: Released
) -> AddressPlan:
    """Plans one memory again. The other half then gets the new addresses of what they share."""
    spaces = _spaces(function, _related(function, root), memories_of(function), released.visits)
    (space,) = [each for each in spaces if each.name == name]
    for buffer in space.buffers:  # The other half would not take turns with it.
        buffer.copies = 1
    layout = space.lay_out() or space.squeeze()
    for buffer, (address,) in layout.addresses.items():
        if twin := released.twins.get(buffer.op.memref):
            twin.addrs = [Constants(twin.ancestor(Function) or root).of(address)]
    return layout


def _place_coupled(halves: list[Function], root: Op) -> None:
    """A buffer that two halves share has one address in both, and keeps its bytes throughout:
    neither half knows when the other is done with it."""
    groups = _coupled(halves)
    programs = {half: Program(half) for half in halves if groups}
    for ops in groups:
        space = space_of(ops[0].memref.type) or ""
        memory = memories_of(halves[0])[space]
        buffers = [
            OnChipBuffer(op, programs[f], memory) for op in ops if (f := op.ancestor(Function))
        ]
        if len({(each.copies, space_of(each.op.memref.type)) for each in buffers}) > 1:
            raise ops[0].error(
                "differs from the buffer that it is coupled to in memory or in copies"
            )
        alignment = lcm(*[each.alignment for each in buffers])
        size, copies = aligned(max(each.size for each in buffers), alignment), buffers[0].copies
        related = [each for half in halves for each in _related(half, root)]
        ranges = [(aligned(a, alignment), b) for a, b in _free_ranges(related, space, memory)]
        start = next((low for low, high in ranges if low + size * copies <= high), None)
        if start is None:
            raise ops[0].error(
                f"does not fit in {memory.name}: the halves of the kernel share it, so it needs"
                f" {size * copies} bytes of its own"
            )
        for op in ops:
            constants = Constants(half := op.ancestor(Function) or root)
            _drop_frees(half, {op.memref})
            _place(op, [constants.of(start + size * copy) for copy in range(copies)])


def _coupled(halves: list[Function]) -> list[list[Allocates]]:
    """The allocations of each buffer that both kinds of core use."""
    first, unplaced = halves[0], [op for half in halves for op in unplaced_buffers(half)]
    if is_unsplit(first) and unplaced and chip_of(first).shared_spaces:
        foreign = {
            extent.memory.root
            for core in CORES
            for step in Program(first, core=core).steps
            for _, extent, _ in step.accesses
            if extent.memory and owner_of(extent.memory.space) != core
        }
        return [[op] for op in unplaced if op.memref in foreign]
    groups: dict[Attribute, list[Allocates]] = {}
    for op in unplaced if is_half(first) else ():
        if mark := coupling_of(op.memref):
            if len(halves) == 1:
                raise op.error("is shared with the other half of the kernel, which is not here")
            groups.setdefault(mark, []).append(op)
    return list(groups.values())


def _drop_frees(function: Op, planned: set[Value]) -> None:
    for free in function.walk(Dealloc):
        if planned.intersection(roots_of(free.memref)):
            free.erase()


def _is_synced(function: Function) -> bool:
    """Whether it has sync, or needs none. No `inject-sync` may then be still to come."""
    if has_sync(function):
        return True
    hazards = Hazards(program := Program(function))
    return bool(program.events) or not any(hazards.before(step).hazards for step in program.steps)


def copies_that_fit(function: Function) -> dict[Value, int] | None:
    """How many addresses a plan would give each on-chip allocation, with the marks as they stand.

    The function stays as it is. None if even single buffers are hard to fit, or cannot be.
    """
    memories, clones = memories_of(function), dict[Value, Value]()
    *_, root = function, *function.ancestors()
    trial, shell = function.clone(clones), Block()
    shell.append(trial)
    Module.build(function.location, root.attributes, body=Region([shell]))  # It names the target.
    try:
        decompose(trial)
        settle_carried_buffers(trial)
        spaces = _spaces(trial, _related(function, root), memories)
    except IRError:  # The planner itself will say why.
        return None
    copies: dict[Value, int] = {}
    for space in spaces:
        if not space.lay_out():
            return None
        copies |= {buffer.op.memref: buffer.copies for buffer in space.buffers}
    return {op.memref: copies.get(clones[op.memref], 1) for op in _on_chip(function, memories)}


def _on_chip(function: Function, memories: Mapping[str, Memory]) -> list[Allocates]:
    return [each for each in function.walk(Allocates) if space_of(each.memref.type) in memories]


class _Space(NamedTuple):
    """One memory of the chip, with the buffers that are to go in it."""

    name: str
    memory: Memory
    free: list[Range]
    buffers: list[OnChipBuffer]
    lifetimes: Lifetimes

    def lay_out(self) -> AddressPlan | None:
        """Gives up copies of multi-buffers, one at a time, until all fits or none is left."""
        while not (layout := lay_out(self.buffers, self.free, self.lifetimes)):
            spare = [buffer for buffer in reversed(self.buffers) if buffer.copies > 1]
            if not spare:
                return None
            groups = fullest(self.buffers, self.lifetimes, Joining.EXACT)
            pressed = {buffer for group in groups for buffer in group.buffers}
            max(spare, key=lambda each: (each in pressed, each.copies, each.size)).copies -= 1
        return layout

    def squeeze(self) -> AddressPlan:
        for buffer in self.buffers:  # The vendor's planner, too, aligns only as the memory needs.
            buffer.alignment = self.memory.alignment
        if layout := squeeze(self.buffers, self.free, self.lifetimes):
            return layout
        raise self._overflow()

    def _overflow(self) -> IRError:
        peak, memory = fullest(self.buffers, self.lifetimes, Joining.EQUAL), self.memory
        needed, room = sum(each.size for each in peak), room_in(self.free)
        has = f"{memory.size} bytes" + (f", {room} of them free" if room < memory.size else "")
        why = "" if needed > room else ", and no way to arrange them was found"
        error = self.lifetimes.program.function.error(
            f"does not fit in {memory.name}: {needed} bytes in {counted(len(peak), 'buffer')} are"
            f" alive at once, {memory.name} has {has}{why}"
        )
        for group in sorted(peak, key=lambda each: -each.size)[:_MOST_NOTES]:
            error.note(group.buffers[0].op, f"this buffer takes {group.size} bytes")
        return error


def _spaces(
    function: Function,
    related: list[Function],
    memories: Mapping[str, Memory],
    visits: Mapping[Op, list[Value]] | None = None,
) -> list[_Space]:
    lifetimes = Lifetimes(program := Program(function), visits)
    by_space: dict[str, list[OnChipBuffer]] = {}
    for op in _on_chip(function, memories):
        space = space_of(op.memref.type) or ""
        by_space.setdefault(space, []).append(OnChipBuffer(op, program, memories[space]))
    find_uses([buffer for each in by_space.values() for buffer in each], lifetimes)
    return [
        _Space(
            space,
            memories[space],
            [*_free_ranges(related, space, memories[space])],
            each,
            lifetimes,
        )
        for space, each in by_space.items()
    ]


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
