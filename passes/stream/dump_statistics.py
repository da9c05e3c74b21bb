from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from math import prod
from pathlib import Path
from typing import Literal

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.calls import CmdCall
from pyrepro_opt.dialects.stream.cmd import CmdCollective, CmdCopy, CmdDispatch, CmdFill
from pyrepro_opt.dialects.stream.executable import Executable
from pyrepro_opt.dialects.stream.regions import CmdExecute, CommandGroup, WorkRegion
from pyrepro_opt.dialects.stream.resource import ResourceAlloca
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait
from pyrepro_opt.dialects.stream.types import resource_type
from pyrepro_opt.dialects.util.buffers import BufferConstant
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.dialects.util.types import storage_size
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, option
from pyrepro_opt.pipeline.base import show

_TITLE = "Aggregate Statistics (static, whole-program)"
_RULE = f"//{'=' * 76}//"
_COMMAND_COLUMNS = (
    "Depth",
    "Command",
    "Symbol",
    "Length",
    "Invocations",
    "Workload",
    "Operands",
    "Resources",
)


class DumpStatistics(Pass, name="iree-stream-dump-statistics"):
    """Counts a plan's commands, waits and bytes, in IREE's formats and by IREE's rules.

    Its transient size is the sum of all `alloca`s. `--report=memory` gives the peak.
    """

    output_format: Literal["pretty", "verbose", "csv"] = option(
        "pretty", "`csv` lists each command too. `verbose` is `pretty`."
    )
    output_file: str = option("", "Where to write: by default standard error; `-` is the output.")

    def run(self, op: Op) -> None:
        totals = _Totals(op)
        text = _csv(totals) if self.output_format == "csv" else _pretty(totals)
        if not self.output_file:
            show(text)
        elif self.output_file == "-":
            sys.stdout.write(text)
        else:
            try:
                Path(self.output_file).write_text(text, encoding="utf-8")
            except OSError as error:
                raise UsageError(f"cannot write {self.output_file}: {error.strerror}") from None


class _Totals:
    def __init__(self, root: Op) -> None:
        self.ops = [op for function in host_functions(root) for op in function.walk()]
        held = [each.global_type for each in root.walk(Global)]
        self.constants = held.count(resource_type("constant"))
        self.variables = held.count(resource_type("variable"))
        data = [storage_size(op.value) for op in self.ops if isinstance(op, BufferConstant)]
        self.constant_bytes = sum(filter(None, data))
        sizes = [op.storage_size.constant_int for op in self.ops if isinstance(op, ResourceAlloca)]
        self.allocated_bytes, self.is_exact = sum(filter(None, sizes)), None not in sizes
        self.executables = len(root.walk(Executable))

    def count(self, kind: type[Op]) -> int:
        return sum(isinstance(op, kind) for op in self.ops)


def _pretty(totals: _Totals) -> str:
    def size(number: int) -> str:
        return f"{number} B ({number / 2**20:.2f} MiB)"

    dispatches, least = totals.count(CmdDispatch), "" if totals.is_exact else "minimum "
    reuse = int(100 * (1 - totals.executables / dispatches) + 0.5) if dispatches else 0
    allocated = f"using cumulative {least}{size(totals.allocated_bytes)}"
    rows = {
        "Constants": f"{totals.constants}, estimated storage of {size(totals.constant_bytes)}",
        "Variables": f"{totals.variables}, (TBD) {size(0)}",
        "D->H Syncs": totals.count(TimepointAwait),
        "Submissions": f"{totals.count(CmdExecute)}, {allocated}",
        "DMA Fills": totals.count(CmdFill),
        "DMA Copies": totals.count(CmdCopy),
        "Collectives": totals.count(CmdCollective),
        "Dispatches": dispatches,
        "Async Calls": totals.count(CmdCall),
        "Executables": f"{totals.executables}, {reuse}% reuse",
    }
    lines = [f"// {name:>11}: {value}" for name, value in rows.items()]
    return "\n".join([_RULE, f"// {_TITLE}", _RULE, "//", *lines, "//\n"])


def _csv(totals: _Totals) -> str:
    columns = {
        "Constants": totals.constants,
        "Constant Size": totals.constant_bytes,
        "Variables": totals.variables,
        "Variable Size": 0,
        "Awaits": totals.count(TimepointAwait),
        "Submissions": totals.count(CmdExecute),
        "Transient Size": totals.allocated_bytes,
        "Fills": totals.count(CmdFill),
        "Copies": totals.count(CmdCopy),
        "Dispatches": totals.count(CmdDispatch),
        "Async Calls": totals.count(CmdCall),
        "Executables": totals.executables,
    }
    text = f";\n; {_TITLE}\n;\n\n{_table([[*columns], [*columns.values()]])}\n;\n; Execution\n;\n\n"
    for op in totals.ops:
        if isinstance(op, CmdExecute):
            path = " > ".join(_named(each) for each in reversed([op, *op.ancestors()]))
            text += f"; {path}\n{_table([_COMMAND_COLUMNS, *_commands(op, 0)])}\n"
    return text


def _named(op: Op) -> str:
    return f"{op.name} {SymbolRef((op.symbol_name,))}" if op.symbol_name else op.name


def _table(rows: Sequence[Sequence[object]]) -> str:
    """IREE quotes text, and leaves a missing field bare, which Python 3.11's `csv` cannot."""

    def field(value: object) -> str:
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"'
        return "" if value is None else str(value)

    return "".join(",".join(map(field, row)) + "\n" for row in rows)


def _commands(region: WorkRegion, depth: int) -> Iterator[Sequence[object]]:
    for op in region.contents():
        if isinstance(op, CommandGroup):
            yield from _commands(op, depth + 1)
        elif isinstance(op, CmdFill | CmdCopy):
            length = op.target_length if isinstance(op, CmdFill) else op.length
            yield depth, op.name.rpartition(".")[2], None, length.constant_int or 0, *[None] * 4
        elif isinstance(op, CmdDispatch):
            workload = [each.constant_int for each in op.workload]
            spelled = ";".join("?" if each is None else str(each) for each in workload)
            invocations = prod(each for each in workload if each is not None)
            counts = len(op.uniform_operands), len(op.resources)
            yield depth, "dispatch", str(op.entry_points[0]), None, invocations, spelled, *counts
