"""`--report=memory`: how much a command-level program needs, for what, and what would need less."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.stage import Stage, expect_stage
from pyrepro_opt.analysis.stream.loading import Loading
from pyrepro_opt.ir.diagnostics import IRError, Location
from pyrepro_opt.ir.interfaces import Branch, Structured, with_callees
from pyrepro_opt.report.content import Block, Heading, Json, Report, op_text, size_text
from pyrepro_opt.report.memory.buffers import Buffers, allocation_data
from pyrepro_opt.report.memory.dimensions import SizedCall
from pyrepro_opt.report.memory.growth import growth
from pyrepro_opt.report.memory.process import overview, process_data, residents
from pyrepro_opt.report.memory.reasons import KeptCopies
from pyrepro_opt.report.memory.replanning import advice
from pyrepro_opt.report.request import Request


def describe(request: Request) -> Report:
    if expect_stage(request.root, Stage.COMMANDS, "--report=memory").stage is None:
        raise IRError(
            request.root.location, "--report=memory describes Stream commands, and there are none"
        ).note(Location(), "the four steps and `iree-compile --compile-to=stream` both give them")
    loading = Loading(request.root)
    copies = KeptCopies(request.unscheduled.root if request.unscheduled else None)
    blocks: list[Block] = []
    functions: list[Json] = []
    calls: list[tuple[SizedCall, SizedCall | None]] = []
    for function in request.entries():
        call = SizedCall(function, request.inputs, loading.held)
        advised, leaner = advice(call, request.inputs, request.unscheduled)
        buffers = Buffers(call.plan, loading, copies).report()
        sections = _summary(call), advised, growth(call, leaner), buffers
        blocks += [block for each in sections for block in each.blocks]
        functions.append({key: value for each in sections for key, value in each.data.items()})
        calls.append((call, leaner))
    allocations = [each for plan in loading.plans for each in plan.allocations]
    data = {
        "functions": functions,
        "initializers": [allocation_data(each) for each in allocations if not each.is_freed],
        "process": process_data(loading, [call for call, _ in calls]),
    }
    return Report([*overview(loading, calls), *blocks, *residents(loading)], data)


def _summary(call: SizedCall) -> Report:
    ops = [op for each in with_callees([call.function]) for op in each.walk()]
    devices = {device: call.plan.peak(device) for device, _ in call.plan.pools()}
    data = {
        "function": call.function.symbol_name,
        "peak": call.size,
        "lower_bound": call.peak.lower_bound,
        "straight_line": not any(isinstance(o, Branch | Structured) for o in call.function.walk()),
        "assumed": call.assumed,
        "devices": [
            {"device": name or None, "peak": peak.size if peak.is_known else None}
            for name, peak in devices.items()
        ],
    }
    has_control_flow = any(isinstance(op, Branch | Structured) for op in ops)
    heading = Heading(f"Memory of @{call.function.symbol_name}")
    return Report([heading, *_sentences(call, has_control_flow)], data)


def _sentences(call: SizedCall, has_control_flow: bool) -> Iterator[str]:
    size, besides = size_text(call.peak.size), "besides its arguments and globals"
    if unsized := [op_text(each.op) for each in call.plan.allocations if each.size is None]:
        yield (
            f"The peak of a call is unknown, since only a run can know the size of"
            f" {', '.join(unsized)}. The others take {size}, {besides}."
        )
    else:
        yield (
            f"A call has at most {size} allocated, {besides}."
            f" No plan with this order of work needs less than {size_text(call.peak.lower_bound)}."
        )
    if has_control_flow:
        yield "It has control flow: each branch counts, and each loop with all that it carries."
    if call.assumed:
        listed = "; ".join(f"{name} = {value}" for name, value in call.assumed.items())
        yield (
            f"That is for the smallest inputs, with {listed}. To see others, give --input their"
            " shapes; it needs no values."
        )
