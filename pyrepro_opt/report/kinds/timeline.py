"""`--report=timeline`: where the time of a simulated run goes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.stage import Stage, expect_stage
from pyrepro_opt.device import Span
from pyrepro_opt.ir.diagnostics import IRError, Location, counted
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.report.content import (
    Block,
    Box,
    Heading,
    Json,
    Lanes,
    Report,
    Table,
    op_data,
    op_name,
    op_text,
)
from pyrepro_opt.report.inputs import Inputs, completed
from pyrepro_opt.report.request import Request
from pyrepro_opt.report.spans import Run, Stall, lane_of
from pyrepro_opt.run.program import Program

_BRIEF = 8


def describe(request: Request) -> Report:
    has_kernels = expect_stage(request.root, Stage.SCHEDULED, "--report=timeline").has_kernels
    program = Program(request.root, request.options._replace(schedule="in-order"))
    function = _entry(program, request.function)
    name, unit = f"@{function.symbol_name}", "cycles" if has_kernels else "ticks"
    if caveat := program.caveat(function.symbol_name or ""):
        raise IRError(caveat.location, caveat.message).note(Location(), "run inject-sync first")
    is_launch = request.options.grid is not None
    inputs = Inputs(list(request.inputs), []) if is_launch else completed(function, request.inputs)
    run = _run(program, function, inputs.values, has_kernels)
    path, stalls = run.critical_path(), _alike(run.stalls())
    blocks: list[Block] = [
        Heading(f"Timeline of {name}"),
        f"{_time(run.length)} {unit}, by a cost model that no chip has calibrated.",
    ]
    if inputs.zeros:
        listed = ", ".join(map(str, inputs.zeros))
        blocks.append(f"No --input was given for these arguments, so they are zeros: {listed}.")
    blocks += [_lanes(run, path, unit), _busy(run, path, unit), _path(run, path, unit)]
    blocks += [_stalls(stalls, unit)] if stalls else []
    data = {
        "function": function.symbol_name,
        "unit": unit,
        "length": run.length,
        "zero_arguments": inputs.zeros,
        "lanes": [
            {"name": lane, "busy": run.busy(lane), "tasks": len(spans)}
            for lane, spans in run.lanes.items()
        ],
        "critical_path": [_span_data(run, span) for span in path],
        "stalls": [_stall_data(group) for group in stalls],
    }
    return Report(blocks, data, [(name, list(_trace(run, path)))])


def _entry(program: Program, name: str | None) -> Function:
    function = program.function(name or program.entry_point())
    if function.is_external:
        raise function.error("has no body, so it has no timeline")
    return function


def _run(program: Program, function: Function, inputs: Sequence[object], is_kernel: bool) -> Run:
    """Of one call, without the initializers."""
    device = program.device
    done, start = len(device.timeline), device.now
    try:
        program.call(function.symbol_name or "", *inputs)
    except IRError as error:
        if getattr(error.__cause__, "kind", None) in ("race", "undrained"):
            error.note(Location(), "run inject-sync first")
        raise
    run = Run(device.timeline[done:], device.host_waits, start)
    if not run.work:
        where = "pipes" if is_kernel else "device"
        raise function.error(f"gives the {where} no work, so it has no timeline")
    return run


def _op(span: Span) -> Op:
    assert isinstance(span.origin, Op)
    return span.origin


def _time(time: float) -> str:
    return f"{time:,.2f}".removesuffix(".00")


def _length(spans: Sequence[Span]) -> float:
    return sum(span.end - span.start for span in spans)


def _alike(stalls: Sequence[Stall]) -> list[list[Stall]]:
    """The stalls of one op for one reason, as in a loop, count together. Longest first."""
    groups: dict[object, list[Stall]] = {}
    for stall in stalls:
        work, through = stall.cause
        key = lane_of(stall.work), _op(stall.work), work and _op(work), through
        groups.setdefault(key, []).append(stall)
    return sorted(groups.values(), key=lambda group: -sum(stall.length for stall in group))


def _lanes(run: Run, path: Sequence[Span], unit: str) -> Lanes:
    critical, boxes = set(path), []
    for lane, spans in enumerate(run.lanes.values()):
        for span in spans:
            op, start, end = _op(span), span.start - run.start, span.end - run.start
            details = f"{op_text(op)}\n{unit} {_time(start)} to {_time(end)}"
            boxes.append(Box(start, end, lane, lane + 1, [op_name(op)], details, span in critical))
    return Lanes(list(run.lanes), boxes, run.length, unit)


def _busy(run: Run, path: Sequence[Span], unit: str) -> Table:
    rows = [
        [
            _time(run.busy(lane)),
            f"{run.busy(lane) / run.length:.0%}",
            _time(_length([span for span in path if lane_of(span) == lane])),
            str(len(spans)),
            lane,
        ]
        for lane, spans in run.lanes.items()
    ]
    return Table("Busy time", [unit.title(), "Share", "Critical", "Tasks", "Lane"], rows, 4)


def _path(run: Run, path: Sequence[Span], unit: str) -> Table:
    by_op: dict[tuple[Op, str], list[Span]] = {}
    for span in path:
        by_op.setdefault((_op(span), lane_of(span)), []).append(span)
    rows = [
        [
            _time(_length(spans)),
            f"{_length(spans) / run.length:.0%}",
            str(len(spans)),
            lane,
            op_text(op),
        ]
        for (op, lane), spans in sorted(by_op.items(), key=lambda item: -_length(item[1]))
    ]
    title = f"The critical path: {counted(len(path), 'task')}, by op"
    return Table(title, [unit.title(), "Share", "Times", "Lane", "Op"], rows, 3, _BRIEF)


def _stalls(groups: Sequence[Sequence[Stall]], unit: str) -> Table:
    rows = []
    for group in groups:
        work, _, (cause, through) = group[0]
        rows.append(
            [
                _time(sum(stall.length for stall in group)),
                str(len(group)),
                f"{op_text(_op(work))} on {lane_of(work)}",
                f"{op_text(_op(cause))} on {lane_of(cause)}" if cause else "the host",
                ", ".join(map(op_text, through)),
            ]
        )
    columns = [unit.title(), "Times", "Stalled", "Waiting for", "Through"]
    return Table("The longest stalls", columns, rows, 2, _BRIEF)


def _span_data(run: Run, span: Span) -> Json:
    times = {"start": span.start - run.start, "end": span.end - run.start}
    return {**op_data(_op(span)), "lane": lane_of(span), **times}


def _stall_data(group: Sequence[Stall]) -> Json:
    work, _, (cause, through) = group[0]
    return {
        "total": sum(stall.length for stall in group),
        "longest": max(stall.length for stall in group),
        "count": len(group),
        "stalled": {**op_data(_op(work)), "lane": lane_of(work)},
        "cause": cause and {**op_data(_op(cause)), "lane": lane_of(cause)},
        "through": [op_data(op) for op in through],
    }


def _trace(run: Run, path: Sequence[Span]) -> Iterator[Json]:
    """A thread for each lane, and an arrow to each stalled task from its cause."""
    threads, critical = {lane: tid for tid, lane in enumerate(run.lanes, 1)}, set(path)

    def at(span: Span) -> Json:
        return {"tid": threads[lane_of(span)], "ts": span.start - run.start}

    for lane, tid in threads.items():
        yield {"ph": "M", "name": "thread_name", "tid": tid, "args": {"name": lane}}
    for span in run.work:
        about = {"name": op_name(_op(span)), "args": op_data(_op(span))}
        category = "critical" if span in critical else "work"
        yield {"ph": "X", "cat": category, **about, **at(span), "dur": span.end - span.start}
    for number, (work, _, (cause, _)) in enumerate(run.stalls()):
        if cause:
            arrow = {"cat": "stall", "name": "stall", "id2": {"local": hex(number)}}
            yield {"ph": "s", **arrow, **at(cause)}
            yield {"ph": "f", "bp": "e", **arrow, **at(work)}
