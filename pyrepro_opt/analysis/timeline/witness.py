"""Says how a fault comes about, and whether it surely can."""

from __future__ import annotations

from pyrepro_opt.analysis.numbers.symbolic import Atom
from pyrepro_opt.analysis.timeline.findings import Note
from pyrepro_opt.analysis.timeline.memory import Place, Step
from pyrepro_opt.analysis.timeline.spans import can_all_hold
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.effects import Read
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, ControlFlow, Function

_MOST_CHOICES = 6


def circumstances(earlier: Place | None, later: Place) -> list[Note]:
    """The calls, branches and iterations that bring the two together."""
    choices = {(step.op, step.choice): None for step in steps_to(earlier or later) if step.choice}
    notes = [Note(op, f"on the way, {choice}") for op, choice in list(choices)[-_MOST_CHOICES:]]
    before = {trip.loop: trip.iteration for trip in earlier.trips} if earlier else {}
    for loop, iteration, _ in later.trips:
        first = before.pop(loop, iteration)
        which = (
            f"iteration {iteration}"
            if first == iteration
            else f"iterations {first} and {iteration}"
        )
        notes.append(Note(loop.op, f"in {which} of this loop, counted from 0"))
    for loop, iteration in before.items():
        notes.append(Note(loop.op, f"the earlier one is in iteration {iteration} of this loop"))
    calls = dict.fromkeys((*later.calls, *(earlier.calls if earlier else ())))
    return [*notes, *[Note(call, "through this call") for call in calls]]


def doubt_about(place: Place, function: Function, is_about_owners: bool) -> Note | None:
    """Why the path might never be taken. Who owns a buffer can be kept in ways that are not
    followed, such as a count of references or a flag in a global."""
    steps = [step for step in steps_to(place) if step.condition is not None]
    conditions = [step.condition for step in steps if step.condition is not None]
    for step, condition in zip(steps, conditions, strict=True):
        if not all(_is_free(each, function, is_about_owners) for each in condition.unknowns):
            return Note(step.op, "it is not known whether this can go that way")
    if not can_all_hold(conditions):
        return Note(steps[-1].op, "no input was found that takes this path")
    return None


def _is_free(atom: Atom, function: Function, is_about_owners: bool) -> bool:
    """Whether it is an input or data, rather than a value that was lost track of."""
    value = atom.subject
    if not isinstance(value, Value):
        return False
    if value.op is None:
        return value.block is function.regions[0].entry
    if isinstance(value.op, Call):
        return value.op.defined_target() is None
    if isinstance(value.op, ControlFlow):
        return False
    return not is_about_owners or all(
        isinstance(effect, Read) and not isinstance(effect.buffer, SymbolRef)
        for effect in value.op.effects()
    )


def steps_to(place: Place) -> list[Step]:
    steps, step = [], place.path
    while step:
        steps.append(step)
        step = step.previous
    return steps[::-1]
