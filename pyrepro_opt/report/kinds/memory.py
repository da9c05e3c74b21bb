"""`--report=memory`: how much a call of a command-level function needs, and for what."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.stage import Stage, expect_stage, host_functions
from pyrepro_opt.analysis.stream.occupancy import Tenant
from pyrepro_opt.analysis.stream.peak import Allocation, MemoryPlan, Peak, memory_plan
from pyrepro_opt.dialects.util.integers import AssumeInt
from pyrepro_opt.ir.diagnostics import IRError, Location, counted
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Branch, Function, Structured
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.report.content import (
    Block,
    Box,
    Heading,
    Json,
    Report,
    Slab,
    Table,
    line_of,
    op_data,
    op_name,
    op_text,
    origin_of,
    size_text,
)
from pyrepro_opt.report.inputs import integers_given
from pyrepro_opt.report.request import Request

_BRIEF = 12
_MOST_DRAWN = 8
_CLOSE_UP = 30
"""How many moments around the peak of a long program are drawn again, larger."""

_Peaks = dict[tuple[str, str], Peak]
"""By device and lifetime."""


def describe(request: Request) -> Report:
    if expect_stage(request.root, Stage.COMMANDS, "--report=memory").stage is None:
        raise IRError(
            request.root.location, "--report=memory describes Stream commands, and there are none"
        ).note(Location(), "the four steps and `iree-compile --compile-to=stream` both give them")
    calls = [_call(function, request) for function in request.entries()]
    blocks = [block for call in calls for block in call.blocks]
    initializers = [each for each in host_functions(request.root) if not each.symbol_name]
    kept = [a for each in initializers for a in memory_plan(each).allocations if not a.is_freed]
    if kept:
        blocks += [Heading("Memory of the initializers"), _kept(kept)]
    data = {
        "functions": [call.data for call in calls],
        "initializers": [_allocation_data(each) for each in kept],
    }
    return Report(blocks, data)


class _Unknowns:
    """Gives each argument and dimension its value from the inputs, or else its least but zero."""

    def __init__(self, given: dict[Value, int]) -> None:
        self._given = given
        self.assumed: dict[str, int] = {}

    def __call__(self, value: Value) -> int:
        if value in self._given:
            return self._given[value]
        least = 1
        for op, place in value.uses():
            if isinstance(op, AssumeInt):
                known = op.assumed(op.results[place])
                least = aligned(max(least, known.umin or 0), known.udiv or 1)
        owner = value.op or value.block.parent
        assert owner is not None
        name = op_text(owner) if value.op else f"argument {value.index} of {op_text(owner)}"
        return self.assumed.setdefault(name, least)


def _call(function: Function, request: Request) -> Report:
    unknowns = _Unknowns(integers_given(function, request.inputs))
    plan = memory_plan(function, unknowns)
    total, peaks = plan.peak(), {pool: plan.peak(*pool) for pool in plan.pools()}
    is_straight = not any(isinstance(op, Branch | Structured) for op in function.walk())
    besides = "besides its arguments and globals"
    summary = (
        f"A call has at most {size_text(total.size)} allocated, {besides}."
        f" No plan with this order of work needs less than {size_text(total.lower_bound)}."
    )
    if unsized := [op_text(each.op) for each in plan.allocations if each.size is None]:
        summary = (
            f"The peak of a call is unknown, since only a run can know the size of"
            f" {', '.join(unsized)}. The others take {size_text(total.size)}, {besides}."
        )
    blocks: list[Block] = [Heading(f"Memory of @{function.symbol_name}"), summary]
    if not is_straight:
        blocks.append(
            "It has control flow: each branch counts, and each loop with all that it carries."
        )
    if unknowns.assumed:
        listed = "; ".join(f"{name} = {value}" for name, value in unknowns.assumed.items())
        blocks.append(
            f"That is for the smallest inputs, with {listed}. For others it is unknown until"
            " --input gives them."
        )
    if peaks:
        blocks += [_pools(peaks), *_slabs(plan, peaks), *_alive(peaks)]
    numbers = {each: index for index, each in enumerate(plan.allocations)}
    data = {
        "function": function.symbol_name,
        "peak": total.size if total.is_known else None,
        "lower_bound": total.lower_bound,
        "straight_line": is_straight,
        "assumed": unknowns.assumed,
        "pools": [_pool_data(*pool, peak, numbers) for pool, peak in peaks.items()],
        "allocations": [_allocation_data(each) for each in plan.allocations],
    }
    return Report(blocks, data)


def _device(names: Sequence[str]) -> str:
    return ", ".join(name or "the default device" for name in names)


def _pools(peaks: _Peaks) -> Table:
    rows = [
        [
            size_text(peak.size) if peak.is_known else "unknown",
            size_text(peak.lower_bound),
            f"{peak.size / peak.lower_bound - 1:.1%}" if peak.lower_bound and peak.is_known else "",
            str(len(peak.allocations)),
            lifetime,
            _device([device]),
        ]
        for (device, lifetime), peak in _largest_first(peaks)
    ]
    columns = ["Peak", "Lower bound", "Above it", "Allocations", "Lifetime", "Device"]
    return Table("By device and lifetime", columns, rows, 4)


def _largest_first(peaks: _Peaks) -> list[tuple[tuple[str, str], Peak]]:
    return sorted(peaks.items(), key=lambda item: -item[1].size)


def _slabs(plan: MemoryPlan, peaks: _Peaks) -> Iterator[Slab]:
    """The largest allocations that hold several buffers."""
    shared = [each for each in plan.allocations if each.size and len(each.buffers) > 1]
    for each in sorted(shared, key=lambda each: -(each.size or 0))[:_MOST_DRAWN]:
        moment = peaks[each.devices[0], each.lifetime].moment
        title = (
            f"{size_text(each.size or 0)} of {each.lifetime} memory on {_device(each.devices)},"
            f" from line {line_of(each.op)}: {len(each.buffers)} buffers, orange at the peak"
        )
        boxes = [_box(buffer, moment) for buffer in each.buffers]
        yield Slab(title, each.size or 0, boxes, range(each.start, each.end + 1), moment)
        if each.end - each.start > 3 * _CLOSE_UP and each.start <= moment <= each.end:
            start = min(max(moment - _CLOSE_UP // 2, each.start), each.end + 1 - _CLOSE_UP)
            stop = start + _CLOSE_UP
            near = [
                box._replace(start=max(box.start, start), end=min(box.end, stop))
                for box in boxes
                if box.start < stop and start < box.end
            ]
            yield Slab(
                "The same, around the peak", each.size or 0, near, range(start, stop), moment
            )


def _box(buffer: Tenant, peak: int) -> Box:
    low, high, start, end = buffer.offset, buffer.offset + buffer.size, buffer.start, buffer.end
    details = (
        f"{op_text(buffer.maker)}\n{size_text(buffer.size)}, bytes [{low}, {high})\n"
        f"moments {start} to {end}"
    )
    labels = f"{size_text(buffer.size)}, {op_name(buffer.maker)}", size_text(buffer.size)
    return Box(start, end + 1, low, high, labels, details, start <= peak <= end)


def _alive(peaks: _Peaks) -> Iterator[Table]:
    for (device, lifetime), peak in _largest_first(peaks):
        rows = [
            [
                size_text(each.size),
                f"{each.size / (peak.size or 1):.0%}",
                str(each.offset),
                f"{each.start} to {each.end}",
                line_of(each.maker),
                op_name(each.maker),
                origin_of(each.maker) or "",
            ]
            for each in peak.buffers()
        ]
        if rows:
            title = f"Alive at the {lifetime} peak of {_device([device])}, moment {peak.moment}"
            columns = ["Size", "Share", "Offset", "Moments", "Line", "Made by", "From"]
            yield Table(f"{title}: {counted(len(rows), 'buffer')}", columns, rows, 5, _BRIEF)


def _kept(allocations: Sequence[Allocation]) -> Table:
    rows = [
        [
            "unknown" if each.size is None else size_text(each.size),
            each.lifetime,
            _device(each.devices),
            op_text(each.op),
        ]
        for each in sorted(allocations, key=lambda each: -(each.size or 0))
    ]
    title = f"Not freed: {size_text(sum(each.size or 0 for each in allocations))}"
    return Table(title, ["Size", "Lifetime", "Device", "Made by"], rows, 1, _BRIEF)


def _pool_data(device: str, lifetime: str, peak: Peak, numbers: dict[Allocation, int]) -> Json:
    holders = {buffer: numbers[each] for each in peak.allocations for buffer in each.buffers}
    return {
        "device": device or None,
        "lifetime": lifetime,
        "peak": peak.size if peak.is_known else None,
        "lower_bound": peak.lower_bound,
        "moment": peak.moment,
        "alive": [{**_buffer_data(each), "allocation": holders[each]} for each in peak.buffers()],
    }


def _allocation_data(each: Allocation) -> Json:
    return {
        **op_data(each.op),
        "devices": [name or None for name in each.devices],
        "lifetime": each.lifetime,
        "size": each.size,
        "start": each.start,
        "end": each.end,
        "freed": each.is_freed,
        "buffers": [_buffer_data(buffer) for buffer in each.buffers],
    }


def _buffer_data(buffer: Tenant) -> Json:
    life = {"start": buffer.start, "end": buffer.end}
    return {**op_data(buffer.maker), "offset": buffer.offset, "size": buffer.size, **life}
