"""`--report=sync`: which ops and bytes each flag and barrier of a kernel orders."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import inf

from pyrepro_opt.analysis.kernel.hazards import Hazard, Hazards
from pyrepro_opt.analysis.kernel.paths import settings
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event, Program, is_kernel
from pyrepro_opt.analysis.kernel.purposes import Purpose, purposes, shared_bytes
from pyrepro_opt.dialects.hivm.machine import CHIPS, DEFAULT_CHIP, targeting
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.diagnostics import IRError, Location, counted
from pyrepro_opt.ir.effects import SignalPeers, WaitPeers
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.report.content import (
    Block,
    Heading,
    Json,
    Report,
    Table,
    line_of,
    op_data,
    op_name,
    op_text,
)
from pyrepro_opt.report.request import Request

_COLUMNS = ["Earlier", "Later", "Hazard", "Bytes"]


def describe(request: Request) -> Report:
    functions = request.functions()
    with targeting(functions, request.options.chip):
        kernels = [_kernel(each) for each in functions if is_kernel(each)]
    if not kernels:
        raise IRError(
            (functions[0] if functions else request.root).location,
            "--report=sync describes the flags and barriers of HIVM kernels, and there is none",
        ).note(Location(), "--report=timeline shows what the work of a Stream program waits for")
    blocks = [block for kernel in kernels for block in kernel.blocks]
    return Report(blocks, {"functions": [kernel.data for kernel in kernels]})


def _kernel(function: Function) -> Report:
    hazards = Hazards(Program(function))
    found, unordered = purposes(hazards), hazards.unordered()
    if unordered and not found:
        raise IRError(
            function.location, "--report=sync cannot take a kernel that has no flags or barriers"
        ).note(Location(), "run inject-sync first")
    between_cores = [
        op
        for op in function.walk()
        if any(isinstance(effect, SignalPeers | WaitPeers) for effect in op.effects())
    ]
    verdicts = Counter(purpose.verdict for purpose in found)
    blocks: list[Block] = [
        Heading(f"Sync of @{function.symbol_name}"),
        f"Of {counted(len(found), 'op')} with flags or barriers, {verdicts['nothing']} order"
        " nothing that the others do not.",
    ]
    if found:
        columns = ["Line", "Sync", *_COLUMNS]
        blocks.append(Table("Flags and barriers", columns, list(_rows(found, hazards)), 1))
    if unordered:
        rows = [_cells(hazard, hazards) for hazard in unordered]
        blocks.append(Table("What nothing may order; inject-sync adds it", _COLUMNS, rows))
    if faults := hazards.balance.faults:
        rows = [[line_of(f.event.op or function), _name(f.event), f.kind] for f in faults]
        blocks.append(Table("Flags that may not take turns", ["Line", "Sync", "Fault"], rows, 1))
    if between_cores:
        listed = ", ".join(map(op_text, between_cores))
        blocks.append(f"This follows one core, and does not judge sync between cores: {listed}.")
    data = {
        "function": function.symbol_name,
        "sync": [_purpose_data(purpose, hazards) for purpose in found],
        "unordered": [_hazard_data(hazard, hazards) for hazard in unordered],
        "faults": [{**op_data(f.event.op or function), "fault": f.kind} for f in faults],
        "between_cores": [op_data(op) for op in between_cores],
    }
    return Report(blocks, data)


def _name(node: Event | BarrierNode) -> str:
    if isinstance(node, BarrierNode):
        return f"barrier {node.pipe.removeprefix('PIPE_')}"
    source, target = (pipe.removeprefix("PIPE_") for pipe in node.pipes)
    ids = [node.id.substitute(row).constant for row in settings(node.id.selectors)]
    id = "|".join(sorted({"?" if each is None else str(each) for each in ids}))
    return f"{'set' if node.sets else 'wait'} {source}>{target} #{id}"


def _rows(found: Sequence[Purpose], hazards: Hazards) -> Iterator[Sequence[str]]:
    """A set and its wait share their rows if they order the same."""
    by_op, shown = {purpose.op: purpose for purpose in found}, set[Op]()
    for purpose in found:
        if purpose.op in shown:
            continue
        group = [purpose] + [
            by_op[op]
            for op in purpose.partners
            if op not in shown and op is not purpose.op
            if purpose.hazards and set(by_op[op].hazards) == set(purpose.hazards)
        ]
        shown.update(each.op for each in group)
        left = [[line_of(each.op), _names(each)] for each in group]
        for sync, cells in zip_longest(left, _effects(purpose, hazards)):
            yield [*(sync or ["", ""]), *(cells or [""] * len(_COLUMNS))]


def _names(purpose: Purpose) -> str:
    names = ", ".join(map(_name, purpose.nodes))
    return f"{op_name(purpose.op)}: {names}" if isinstance(purpose.op, Work) else names


def _effects(purpose: Purpose, hazards: Hazards) -> list[list[str]]:
    if purpose.verdict == "nothing":
        return [["", "", "orders nothing", ""]]
    if purpose.verdict == "serves":
        return [["", op_text(op), "uses the flag inside", ""] for op in purpose.served]
    if purpose.verdict == "balances":
        return [["", "", "balances its flag", ""]]
    ends = [[op_text(step.op), "the kernel's end", "undrained", ""] for step in purpose.drained]
    return [_cells(hazard, hazards) for hazard in purpose.hazards] + ends


def _cells(hazard: Hazard, hazards: Hazards) -> list[str]:
    shared = shared_bytes(hazard, hazards)
    ranges = " ".join(
        f"[{first:.0f}, {'?' if end == inf else f'{end:.0f}'})" for first, end in shared.ranges
    )
    return [
        op_text(hazard.earlier.op),
        op_text(hazard.later.op) + (", a later iteration" if hazard.loop else ""),
        hazard.kind,
        f"{_memory(hazard)} {'' if shared.is_exact else 'within '}{ranges}",
    ]


def _memory(hazard: Hazard) -> str:
    memory = hazard.earlier_access.extent.memory or hazard.later_access.extent.memory
    if memory is None:
        return "any memory"
    if memory.root is not None:
        maker = memory.root.op
        return op_text(maker) if maker else f"argument {memory.root.index}"
    on_chip = CHIPS[DEFAULT_CHIP].memories.get(memory.space)
    return on_chip.name if on_chip else memory.space


def _purpose_data(purpose: Purpose, hazards: Hazards) -> Json:
    return {
        **op_data(purpose.op),
        "events": [_name(node) for node in purpose.nodes],
        "verdict": purpose.verdict,
        "orders": [_hazard_data(hazard, hazards) for hazard in purpose.hazards],
        "drains": [op_data(step.op) for step in purpose.drained],
        "serves": [op_data(op) for op in purpose.served],
        "partners": [op_data(op) for op in purpose.partners],
    }


def _hazard_data(hazard: Hazard, hazards: Hazards) -> Json:
    shared = shared_bytes(hazard, hazards)
    return {
        "earlier": {**op_data(hazard.earlier.op), "pipe": hazard.earlier.pipe},
        "later": {**op_data(hazard.later.op), "pipe": hazard.later.pipe},
        "hazard": hazard.kind,
        "loop": hazard.loop and op_data(hazard.loop.op),
        "memory": _memory(hazard),
        "bytes": [[int(first), None if end == inf else int(end)] for first, end in shared.ranges],
        "exact": shared.is_exact,
    }
