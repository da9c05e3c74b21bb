"""Why a buffer is alive at some moment. Where no analysis shows a reason, none is given."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.copies import Copies
from pyrepro_opt.analysis.stream.occupancy import Tenant, Use
from pyrepro_opt.analysis.stream.peak import Allocation, MemoryPlan
from pyrepro_opt.analysis.stream.residence import stays_in_reach
from pyrepro_opt.analysis.stream.splits import Split, Splits
from pyrepro_opt.dialects.stream.async_ops import AsyncClone, AsyncSlice, AsyncTransfer
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.ir.diagnostics import Location
from pyrepro_opt.ir.interfaces import CopiesRange, FillsRange
from pyrepro_opt.ir.op import Op
from pyrepro_opt.report.content import layer_text, line_of


class Reason(NamedTuple):
    kind: str
    text: str
    op: Op | None = None
    """The one that the text names."""


class KeptCopies:
    """Why each copy of an unscheduled program has to stay. Its command has its location."""

    def __init__(self, root: Op | None) -> None:
        self._root = root

    def reason(self, command: Op) -> Reason | None:
        if not (self._root and isinstance(command, CopiesRange) and command.location.source):
            return None
        found = {self._reason(each) for each in self._by_location.get(command.location, ())}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _by_location(self) -> dict[Location, list[Op]]:
        assert self._root is not None
        found: dict[Location, list[Op]] = {}
        for op in [op for function in host_functions(self._root) for op in function.walk()]:
            if isinstance(op, AsyncClone | AsyncSlice | AsyncTransfer):
                found.setdefault(op.location, []).append(op)
        return found

    @cached_property
    def _analyses(self) -> tuple[Aliases, Copies]:
        assert self._root is not None
        copies = [op for ops in self._by_location.values() for op in ops]
        return (aliases := Aliases(self._root)), Copies(aliases, copies)

    def _reason(self, copy: Op) -> Reason | None:
        aliases, copies = self._analyses
        lifetimes = lifetime_of(copy.operands[0]), lifetime_of(copy.results[0])
        if "staging" in lifetimes and lifetimes[0] != lifetimes[1]:
            return Reason("copy", "It is a copy to or from memory that the host can reach.")
        if isinstance(copy, AsyncTransfer) and not stays_in_reach(copy, aliases):
            return Reason("copy", "It is a copy for a device that may not reach the source.")
        if (obstacle := copies.obstacle(copy)) is None:
            return None
        if obstacle.writer is None:
            return Reason("copy", "It is a copy, so that a global and the caller share no memory.")
        writes = f"{layer_text(obstacle.writer)} {'writes' if obstacle.is_certain else 'may write'}"
        if obstacle.writes_source:
            text = f"It is a copy, since {writes} to the source while this is needed."
        elif obstacle.is_borrowed:
            text = (
                f"It is a copy, since {writes} to it and the source must stay as it is:"
                " that is a constant, or is seen from outside, as an argument is."
            )
        else:
            text = f"It is a copy, since {writes} to it while the source is still needed."
        return Reason("copy", text, obstacle.writer)


def writer_of(buffer: Tenant, now: int) -> Op:
    """Whose result it holds at that moment, or is about to. A fill is mostly just its padding."""
    writes = [use for use in buffer.uses if use.writes and not isinstance(use.op, FillsRange)]
    done = [use for use in writes if use.moment <= now]
    coming = writes[:1] if isinstance(buffer.maker, FillsRange) else []
    return (done or coming)[-1].op if done or coming else buffer.maker


def reasons(
    buffer: Tenant, home: Allocation, now: int, plan: MemoryPlan, copies: KeptCopies, splits: Splits
) -> Iterator[Reason]:
    yield from _needs(buffer, now)
    if not home.is_freed and buffer.end == home.end:
        holders = (name for name, places in plan.held.items() if home in dict(places))
        if home in plan.returned:
            yield Reason("result", "The call returns it.")
        elif holder := next(holders, None):
            yield Reason("global", f"The global @{holder.sym_name} keeps it.", holder)
        else:
            yield Reason("unfreed", "No op frees it.")
    if copy := copies.reason(buffer.maker):
        yield copy
    readers = [use for use in buffer.uses if not use.writes and use.is_placed]
    is_needed = readers and readers[-1].moment >= now
    if is_needed and (split := splits.between(buffer.maker, readers[-1].op)):
        yield _split(split)


def _needs(buffer: Tenant, now: int) -> Iterator[Reason]:
    current = [use for use in buffer.uses if use.moment == now]
    later = [use for use in buffer.uses if use.moment > now and not use.writes]
    readers, writers = ([use for use in current if use.writes is kind] for kind in (False, True))
    if writers and not (write := writers[-1]).is_placed:
        yield _need("written", write, "write", "now")
    elif writers:
        how = "filled" if isinstance(write.op, FillsRange) else "written"
        how = "updated in place" if write.op in [use.op for use in readers] else how
        yield Reason("written", f"It is being {how}.", write.op)
    elif readers:
        yield _need("read", readers[0], "read", "now" if later else "now, for the last time")
    if later:
        use, last = later[0], later[-1].moment
        rest = f", and it is read until {last}" * (use.moment < last)
        yield _need("needed", use, "read", f"at moment {use.moment}{rest}")


def _need(kind: str, use: Use, verb: str, when: str) -> Reason:
    does = f"{verb}s" if use.is_placed else f"may {verb}"
    return Reason(kind, f"{layer_text(use.op)} {does} it {when}.", use.op)


def _split(split: Split) -> Reason:
    name = f"the {split.op.name} on line {line_of(split.op)}"
    match split.cause:
        case "function":
            why = f"is in another function, @{getattr(split.op, 'sym_name', '')}"
        case "control-flow":
            why = f"is parted from its writer by {name}"
        case "device":
            why = "is on another device or queue"
        case "dependence":
            name = "work on another device" if isinstance(split.op, CmdExecute) else name
            why = f"waits for {name}, which waits for its writer"
        case "side-effect":
            why = f"comes after {name}, and no work moves across a side effect"
    return Reason("split", f"It outlasts its submission: its last reader {why}.", split.op)
