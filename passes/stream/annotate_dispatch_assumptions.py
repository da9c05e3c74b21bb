from __future__ import annotations

from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, unknown
from pyrepro_opt.dialects.util.integers import AssumeInt
from pyrepro_opt.dialects.util.types import IntAssumption
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.dispatch_sites import kernels
from pyrepro_opt.pipeline import Pass

_LARGEST = 2**63 - 1
_Row = tuple[IntAssumption, ...]


class AnnotateDispatchAssumptions(Pass, name="iree-stream-annotate-dispatch-assumptions"):
    """Tells each executable the bounds and divisors that its integers have at each dispatch.

    A code generator needs the bound of a dynamic size to put a temporary on the stack.
    """

    def run(self, op: Op) -> None:
        integers = HostIntegers(_as_assumed)
        for kernel in kernels(op):
            rows: dict[Value, _Row] = {}
            for place, argument in enumerate(kernel.uniforms):
                if argument.users and INTEGER_OR_INDEX.accepts(argument.type):
                    passed = [each.uniform_operands[place] for each in kernel.dispatches]
                    row = tuple([_assumption(integers.of(each)) for each in passed])
                    if set(row) != {IntAssumption.of()} and not _is_stated(argument, row):
                        rows[argument] = row
            if rows:
                entry, users = kernel.function.regions[0].entry, [list(each.users) for each in rows]
                assume = Builder(entry, entry.first, kernel.function.location).create(
                    AssumeInt, inputs=list(rows), assumptions=tuple(rows.values())
                )
                for old, new, within in zip(rows, assume.outputs, users, strict=True):
                    old.replace_with(new, within)


def _as_assumed(value: Value) -> Symbolic | None:
    """Here a stated bound is worth more than how the value was computed."""
    known = value.op.assumed(value) if isinstance(value.op, AssumeInt) else None
    if known is None or known.umax is None or known.umax > _LARGEST or value.type is not INDEX:
        return None
    return unknown(value, known.umin or 0, known.umax, known.udiv or 1)


def _is_stated(argument: Value, row: _Row) -> bool:
    return all(
        isinstance(user, AssumeInt) and user.assumptions[user.operands.index(argument)] == row
        for user in argument.users
    )


def _assumption(number: Symbolic) -> IntAssumption:
    if number.low < 0:  # Assumptions read numbers as unsigned.
        return IntAssumption.of()
    divisor = number.divisor if number.divisor > 1 else None
    return IntAssumption.of(
        umin=int(number.low), umax=int(min(number.high, _LARGEST)), udiv=divisor
    )
