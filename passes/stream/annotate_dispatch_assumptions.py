from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, unknown
from pyrepro_opt.dialects.util.integers import AssumeInt
from pyrepro_opt.dialects.util.types import IntAssumption
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.dispatch_sites import kernels
from pyrepro_opt.pipeline import Pass

_LARGEST = 2**63 - 1


class AnnotateDispatchAssumptions(Pass, name="iree-stream-annotate-dispatch-assumptions"):
    """Tells each executable the bounds and divisors that its index operands have at all dispatches.

    A code generator needs the bound of a dynamic size to put a temporary on the stack.
    """

    def run(self, op: Op) -> None:
        integers = HostIntegers(_as_assumed)
        for kernel in kernels(op):
            entry = kernel.function.regions[0].entry
            top = Builder(entry, entry.first, kernel.function.location)
            for place, argument in enumerate(kernel.uniforms):
                users = list(argument.users)
                if argument.type is not INDEX or not users:
                    continue
                passed = [integers.of(each.uniform_operands[place]) for each in kernel.dispatches]
                known = _common(passed)
                if known and not all(_states(user, known) for user in users):
                    assume = top.create(AssumeInt, inputs=[argument], assumptions=((known,),))
                    argument.replace_with(assume.outputs[0], users)


def _as_assumed(value: Value) -> Symbolic | None:
    """Here a stated bound is worth more than how the value was computed."""
    known = value.op.assumed(value) if isinstance(value.op, AssumeInt) else None
    if known is None or known.umax is None or known.umax > _LARGEST or value.type is not INDEX:
        return None
    return unknown(value, known.umin or 0, known.umax, known.udiv or 1)


def _states(op: Op, known: IntAssumption) -> bool:
    return isinstance(op, AssumeInt) and op.assumptions == ((known,),)


def _common(values: Sequence[Symbolic]) -> IntAssumption | None:
    low, high = min(each.low for each in values), max(each.high for each in values)
    if low < 0:  # Assumptions read numbers as unsigned.
        return None
    divisor = gcd(*[each.divisor for each in values])
    return IntAssumption.of(
        umin=int(low), umax=int(min(high, _LARGEST)), udiv=divisor if divisor > 1 else None
    )
