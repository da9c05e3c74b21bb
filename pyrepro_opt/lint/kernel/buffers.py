"""The rules on where a kernel's buffers lie, and how far accesses reach into them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.kernel.footprints import roots_of, sources_of
from pyrepro_opt.analysis.kernel.places import SUB_BLOCK, is_place
from pyrepro_opt.analysis.kernel.program import Step
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.kernel.witness.search import budget_for, inputs_in
from pyrepro_opt.analysis.numbers.integers import EarlierRuns, width_of
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.dialects.hivm.composites import LOST_TRANSPOSE, loses_transpose
from pyrepro_opt.dialects.hivm.elementwise import Elementwise
from pyrepro_opt.dialects.hivm.launch import is_triton
from pyrepro_opt.dialects.hivm.machine import (
    GLOBAL,
    Memory,
    memories_of,
    space_of,
)
from pyrepro_opt.dialects.hivm.work import memrefs, shape_of
from pyrepro_opt.dialects.memref.views import Cast, Dim
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.effects import Allocate, Place
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, MemRefType, ShapedType
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel.bounds import (
    Reach,
    always_overruns,
    always_runs,
    overrun,
    unproved_reaches,
)
from pyrepro_opt.lint.kernel.plays import Check, Failure, notes_on, played
from pyrepro_opt.lint.kernel.rule import KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import (
    buffer_name,
    named,
    with_notes,
)

_LARGE_ENOUGH = "each pointer argument is large enough"
_IN_RANGE = "each index that is read from memory is in range"


class KernelOutOfBounds(rules.OutOfBounds, KernelRule):
    """It is an error if every input overruns, or the given one does. If others may, it is a "may".

    An argument is only a pointer if its size is dynamic, is not given, and is never read with
    `memref.dim`. The kernel cannot keep within that, so a proof assumes that it is large enough.

    Example:
      !gm = memref<256xf32, #hivm.address_space<gm>>
      !tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
    -   %at = arith.constant 200 : index
    +   %at = arith.constant 192 : index
        %t = memref.subview %x[%at] [64] [1] : !gm to !tile
        hivm.hir.load ins(%t : !tile) outs(%u : !ub)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        kernel, reported, unknown = facts.kernel, set[Step](), _unknown_axes(facts.kernel)
        for step, finding in cls._negative_sizes(facts):
            reported.add(step)
            yield finding
        for touch in [each for touches in kernel.touches.values() for each in touches]:
            if not touch.is_exact and any(map(unknown.get, roots_of(touch.buffer))):
                facts.assumed[_LARGE_ENOUGH] = None
        for op in filter(loses_transpose, kernel.function.walk(Elementwise)):
            if any(shape_of(each) not in ((), shape_of(op.dst[0])) for each in op.src):
                yield cls.at(op, f"'{op.name}' {LOST_TRANSPOSE}")
        reaches = list(unproved_reaches(kernel, facts.hazards.paths))
        decided = played(kernel, [each.check for each in reaches])
        for reach in sorted(reaches, key=lambda each: each.check not in decided):
            if (found := decided.get(reach.check)) is None and reach.check in decided:
                continue
            is_chosen = _is_chosen_by_caller(kernel, reach.first, reach.end, reach.limit)
            is_certain = bool(found) or not is_chosen or always_overruns(kernel, reach)
            if not is_certain and _is_into_pointer(reach, unknown):
                facts.assumed[_LARGE_ENOUGH] = None
            elif not is_certain and _is_gather(kernel, reach):
                facts.assumed[_IN_RANGE] = None
            elif reach.step not in reported:
                reported.add(reach.step)
                yield cls._overrun(kernel, reach, found or overrun(kernel, reach), is_certain)

    @classmethod
    def _negative_sizes(cls, facts: KernelFacts) -> Iterator[tuple[Step, Finding]]:
        kernel, checks = facts.kernel, list[Check]()
        for step, touches in kernel.touches.items():
            sizes = {a.size: None for t in touches for e in t.extents for a in e.axes}
            if unsure := tuple([each for each in sizes if each.low < 0]):
                checks.append(Check(step, unsure, lambda *values: min(values) >= 0))
        decided = played(kernel, checks)
        for check in checks:
            step, found = check.step, decided.get(check)
            message = f"{named(step)} takes a memref that has a negative size"
            if found:
                yield step, with_notes(cls.at(step.op, message), notes_on(kernel, step, found))
            elif check in decided:
                continue
            elif any(each.high < 0 for each in check.numbers):
                yield step, cls.at(step.op, message, is_certain=always_runs(kernel, step.op))
            else:
                facts.assumed["no size of a memref is negative"] = None

    @classmethod
    def _overrun(
        cls, kernel: Kernel, reach: Reach, found: Failure | None, is_certain: bool
    ) -> Finding:
        step = reach.step
        does = f"{named(step)} {'writes' if reach.touch.writes else 'reads'}"
        where = buffer_name(reach.within)
        where = where if reach.axis is None else f"axis {reach.axis} of {where}"
        if always_overruns(kernel, reach) and not (found and reach.limit.constant is not None):
            finding = cls.at(step.op, f"{does} outside of {where}, whatever the inputs are")
        elif found is None:
            finding = cls.may(step, f"{does} a part of {where} that is not known to stay inside it")
            if kernel.is_launched:
                size = budget_for([kernel]).size
                why = f"this launch depends on unknown values, or has over {size:,} ops to play"
                finding = finding.note(step.op, why)
        else:
            first, end, limit, *_ = found.values
            what = f"{'bytes' if reach.axis is None else 'indices'} {first}..{end}"
            message = f"{does} {what} of {where}, which has {limit}"
            message += "" if is_certain else ", unless the caller rules out such inputs"
            finding = cls.at(step.op, message, is_certain=is_certain)
            finding = with_notes(finding, notes_on(kernel, step, found))
        return finding.note(reach.within, "this is the buffer")


def _is_gather(kernel: Kernel, reach: Reach) -> bool:
    """Whether the contents of memory say where it starts, in a call whose other inputs are known.

    No launch says what an array holds, so nothing could decide it.
    """

    def made_from(value: Value) -> list[Value]:
        op = value.op or value.block.parent
        operands = [] if op is None or isinstance(op, Dim) else op.operands
        return [] if isinstance(value.type, ShapedType) else [*operands, *sources_of(value)]

    subjects = [atom.subject for atom in reach.first.unknowns]
    values = [each for each in subjects if isinstance(each, Value) and width_of(each)]
    values += [v for each in subjects if isinstance(each, For) for v in (each.lower, each.upper)]
    is_loaded = any(isinstance(each.type, ShapedType) for each in closure(values, made_from))
    return is_loaded and (kernel.is_launched or is_triton(kernel.original))


def _unknown_axes(kernel: Kernel) -> dict[Value, set[int]]:
    """For each memref argument, the axes whose sizes are dynamic and are never read."""
    arguments = memrefs(kernel.function.regions[0].entry.arguments)
    unknown = {
        each: {axis for axis, size in enumerate(shape_of(each)) if size == DYNAMIC}
        if isinstance(each.type, MemRefType)
        else {0}
        for each in arguments
    }
    for op in kernel.function.walk(Dim):
        source, axis = op.source, op.index.constant_int
        while isinstance(source.op, Cast):
            source = source.op.operands[0]
        if source in unknown:
            unknown[source] = set() if axis is None else unknown[source] - {axis}
    return unknown


def _is_into_pointer(reach: Reach, unknown: dict[Value, set[int]]) -> bool:
    """Whether the size that it may go past is one that the kernel cannot know."""
    if reach.axis is not None and reach.within in unknown:
        return reach.axis in unknown[reach.within]
    # An index into a view is held to the view's own size, whatever that is a view of.
    is_index = reach.axis is not None and reach.within is reach.touch.buffer
    return not is_index and all(map(unknown.get, roots_of(reach.within)))


def _is_chosen_by_caller(kernel: Kernel, *numbers: Symbolic) -> bool:
    """Whether arguments, data or the grid decide them, if only through a trip count."""
    atoms = [atom for number in numbers for atom in number.unknowns]
    if inputs_in(*numbers) or any(is_place(a) and a.value != SUB_BLOCK for a in atoms):
        return True
    if any(isinstance(atom.subject, EarlierRuns) for atom in atoms):
        return True
    ends = []
    for loop in [atom.subject for atom in atoms if atom.counts_iterations]:
        if not isinstance(loop, For):
            return True
        ends.append(kernel.integers.trip_count(loop))
    return bool(ends) and _is_chosen_by_caller(kernel, *ends)


class _Placement(NamedTuple):
    """An on-chip buffer at one of its addresses. Until it is planned, that is 0."""

    op: Op
    memory: Memory
    address: Symbolic
    size: Symbolic
    is_planned: bool


def _placements(facts: KernelFacts) -> Iterator[_Placement]:
    kernel = facts.kernel
    memories = memories_of(kernel.function)
    for op, effect in [(o, each) for o in kernel.function.walk() for each in o.effects()]:
        if not isinstance(effect, Place | Allocate):
            continue
        if memory := memories.get(space_of(effect.buffer.type) or GLOBAL):
            (extent,) = kernel.footprints.of(effect.buffer)
            addresses = effect.addresses if isinstance(effect, Place) else (0,)
            for address in map(kernel.integers.of, addresses):
                size = extent.end - extent.first
                yield _Placement(op, memory, address, size, isinstance(effect, Place))


class OnChipOverflow(KernelRule, name="on-chip-overflow", severity="error"):
    """An on-chip buffer does not lie within its memory.

    The size is that of `--chip`, of the module's target, or else of the Ascend 910B. The kernel
    cannot run on that chip. A buffer that has no address yet may still be cut into tiles, so if it
    is too large, that is only a "may".

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
    -   %at = arith.constant 196608 : i64
    +   %at = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%at) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        for op, memory, address, size, is_planned in _placements(facts):
            end, has = address + size, f"{memory.name} has {memory.size}"
            if address.high < 0:
                yield cls.at(op, f"this buffer starts at byte {address.high:.0f} of {memory.name}")
            elif end.low > memory.size:
                message = f"this buffer ends at byte {end.low:.0f}, but {has}"
                yield cls.at(op, message, is_certain=is_planned)
            elif is_planned and (address.low < 0 or end.high > memory.size):
                message = f"this buffer is not known to lie within the {memory.size} bytes"
                yield cls.at(op, f"{message} of {memory.name}", is_certain=False)


class Misaligned(KernelRule, name="misaligned", severity="warning"):
    """An on-chip buffer does not start at a multiple of its memory's alignment.

    The pipes move whole blocks: 32 bytes in UB and L1, and 512 in L0A, L0B and L0C.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
    -   %at = arith.constant 4 : i64
    +   %at = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%at) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        for op, memory, address, _, _ in _placements(facts):
            past = address.offset % memory.alignment
            if past and address.period % memory.alignment == 0:
                message = f"this buffer starts {past} bytes past a multiple of {memory.alignment}"
                yield cls.at(op, f"{message}, the alignment of {memory.name}")
