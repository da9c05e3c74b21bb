"""`--report=kernel-args`: what each dispatch hands its kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pyrepro_opt.analysis.stage import Stage, expect_stage
from pyrepro_opt.analysis.stream.launch.arguments import kernel_arguments
from pyrepro_opt.analysis.stream.launch.records import DynamicDimension, KernelArguments
from pyrepro_opt.ir.diagnostics import IRError, Location, UsageError
from pyrepro_opt.report.content import Block, Heading, Report, Table
from pyrepro_opt.report.request import Request

_INTERLEAVING = re.compile(r"@?(.+)=((?:-?\d{1,9}(?:,-?\d{1,9})*)?)")
_COLUMNS = (
    "Binding", "Slice", "Offset", "Size", "Alignment", "Access", "Kind", "Written", "Aliased",
    "Invariant", "Holds",
)  # fmt: skip


def describe(request: Request) -> Report:
    if expect_stage(request.root, Stage.COMMANDS, "--report=kernel-args").stage is None:
        message = "--report=kernel-args describes Stream commands, and there are none"
        raise IRError(request.root.location, message).note(
            Location(), "the four steps and `iree-compile --compile-to=stream` both give them"
        )
    interleave = dict(map(_interleaving, request.interleave))
    dispatches = list(kernel_arguments(request.root, interleave=interleave).values())
    if request.function is not None:
        names = [each.symbol_name for each in request.functions()]
        dispatches = [each for each in dispatches if each.function in names]
    blocks: list[Block] = [Heading("Kernel arguments")]
    blocks.append("A ? is not known, or differs among launches." if dispatches else "No dispatch.")
    blocks += [block for each in dispatches for block in _blocks(each)]
    return Report(blocks, {}, lists=[("dispatches", _plain(dispatches))])


def _interleaving(text: str) -> tuple[str, list[int]]:
    if not (match := _INTERLEAVING.fullmatch(text)):
        raise UsageError(f"--interleave takes KERNEL=POSITION,..., not '{text}'")
    return match[1], [int(each) for each in match[2].split(",") if each]


def _plain(value: Any) -> Any:
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(_plain, value), strict=True))
    return list(map(_plain, value)) if isinstance(value, tuple | list) else value


def _blocks(dispatch: KernelArguments) -> Iterator[Block]:
    rows = []
    for each in dispatch.bindings:
        place = each.binding, each.slice_index, each.offset, each.size, each.alignment
        facts = each.access, each.kind, each.written, each.aliased, each.invariant
        rows.append([*map(_text, (*place, *facts)), ", ".join(s.type for s in each.subspans)])
    grid = " x ".join(map(_text, dispatch.workgroups))
    title = f"{dispatch.kernel} (line {_text(dispatch.line)}), on {grid} workgroups"
    yield Table(title, _COLUMNS, rows, numeric=5) if rows else title
    if dispatch.unmanaged:
        operands = [f"#{e.operand} {e.type} = {_text(e.value)}" for e in dispatch.unmanaged]
        yield f"Unmanaged operands: {', '.join(operands)}"
    for bound in dispatch.dynamic_dimensions:
        yield _dimension(bound, dispatch)


def _dimension(bound: DynamicDimension, dispatch: KernelArguments) -> str:
    binding = next(each for each in dispatch.bindings if each.binding == bound.binding)
    target = f"{binding.subspans[bound.subspan].type} in binding {bound.binding}"
    return f"Dimension {bound.dimension} of {target} is {_text(bound.size)}{_from(bound.operands)}"


def _from(operands: Sequence[int] | None) -> str:
    if operands is None:
        return ", and the operands do not settle it"
    return f", from operand {' and '.join(f'#{each}' for each in operands)}" if operands else ""


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "?" if value is None else str(value)
