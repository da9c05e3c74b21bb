"""Where a kernel's buffers lie, how far accesses reach into them, and what they find there."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.bounds import Reach, guards_around, unproved_reaches
from pyrepro_opt.analysis.kernel.footprints import roots_of
from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Access, Step
from pyrepro_opt.analysis.kernel.whole import BLOCK, BLOCKS, Kernel
from pyrepro_opt.analysis.kernel.witness.search import inputs_in, overrun
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.dialects.hivm.machine import GLOBAL, memories_of, space_of
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.effects import Allocate, Place
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel import words
from pyrepro_opt.lint.kernel.words import buffer_name, memory_name, named


def out_of_bounds(kernel: Kernel, hazards: Hazards) -> Iterator[Finding]:
    reported = set[Step]()
    for reach in unproved_reaches(kernel, hazards.paths):
        is_chosen = _is_chosen_by_caller(kernel, reach.first, reach.end, reach.limit)
        is_callers = is_chosen and all(map(kernel.is_argument, roots_of(reach.within)))
        if reach.step not in reported and not is_callers:
            reported.add(reach.step)
            yield _overrun(kernel, reach, is_chosen)


def _is_chosen_by_caller(kernel: Kernel, *numbers: Symbolic) -> bool:
    """Whether arguments, data or the grid decide them, if only through a trip count."""
    atoms = [atom for number in numbers for atom in number.unknowns]
    if inputs_in(*numbers) or any(atom.value in (BLOCK, BLOCKS) for atom in atoms):
        return True
    ends = []
    for loop in [atom.subject for atom in atoms if atom.counts_iterations]:
        if not isinstance(loop, For):
            return True
        ends.append(kernel.integers.trip_count(loop))
    return bool(ends) and _is_chosen_by_caller(kernel, *ends)


def _overrun(kernel: Kernel, reach: Reach, is_chosen: bool) -> Finding:
    step, found = reach.step, overrun(kernel, reach)
    does = f"{named(step)} {'writes' if reach.touch.writes else 'reads'}"
    where = buffer_name(reach.within)
    where = where if reach.axis is None else f"axis {reach.axis} of {where}"
    if found is None:
        message = f"{does} a part of {where} that is not known to stay inside it"
        finding = rules.OutOfBounds.at(step.op, message, is_certain=False)
    else:
        unit = "bytes" if reach.axis is None else "indices"
        message = f"{does} {unit} {found.first}..{found.end} of {where}, which has {found.limit}"
        message += ", unless the caller rules out such inputs" * is_chosen
        loops = zip(step.body.loops, found.iterations, strict=True)
        notes = [(loop.op, f"in iteration {at} of this loop, counted from 0") for loop, at in loops]
        finding = words.with_notes(
            rules.OutOfBounds.at(step.op, message, is_certain=not is_chosen),
            notes + words.inputs(kernel, found.arguments),
        )
    return finding.note(reach.within, "this is the buffer")


def misplaced(kernel: Kernel) -> Iterator[Finding]:
    memories = memories_of(kernel.original)
    for op in kernel.function.walk():
        for effect in op.effects():
            if not isinstance(effect, Place | Allocate):
                continue
            if not (memory := memories.get(space_of(effect.buffer.type) or GLOBAL)):
                continue
            (extent,) = kernel.footprints.of(effect.buffer)
            size = (extent.end - extent.first).low
            places = effect.addresses if isinstance(effect, Place) else (0,)
            for address in map(kernel.integers.of, places):
                if (end := address.low + size) > memory.size:
                    message = f"this buffer ends at byte {end:.0f}, but {memory.name} has"
                    yield rules.OnChipOverflow.at(op, f"{message} {memory.size}")
                past = address.offset % memory.alignment
                if past and address.period % memory.alignment == 0:
                    message = (
                        f"this buffer starts {past} bytes past a multiple of {memory.alignment}"
                    )
                    yield rules.Misaligned.at(op, f"{message}, the alignment of {memory.name}")


def uninitialized_reads(kernel: Kernel, hazards: Hazards) -> Iterator[Finding]:
    conflicts, written = hazards.conflicts, 0
    for step in kernel.steps:
        for touch in kernel.touches.get(step, ()):
            memory = touch.extents[0].memory
            if touch.writes or len(touch.extents) > 1 or memory is None:
                continue
            is_fresh = not kernel.is_argument(memory.root) if memory.root else kernel.is_entry
            if not is_fresh or any(map(kernel.is_argument, roots_of(touch.buffer))):
                continue
            masks = conflicts.masks_of([Access(touch.buffer, touch.extents[0], False)])
            if not masks.reads or masks.reads & written:
                continue
            if _runs_in_first_iteration(step) or not conflicts.rivals(step, masks):
                first, end = touch.extents[0].first.constant, touch.extents[0].end.constant
                some = "bytes" if first is None or end is None else f"bytes {first}..{end}"
                message = f"{named(step)} reads {some} of {memory_name(memory)}"
                yield rules.UninitializedRead.at(step.op, f"{message} that nothing has written")
                written |= masks.reads
        written |= conflicts.masks[step].writes


def _runs_in_first_iteration(step: Step) -> bool:
    """Whether it runs, if ever, before anything that follows it in its loops."""
    guards = guards_around(step.body)
    return all(guard and not any(atom.loops for atom in guard.unknowns) for guard in guards)
