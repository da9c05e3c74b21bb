"""The rule on the sizes that an op's memrefs must agree in."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.kernel.program import Step
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.numbers.prover import is_nonnegative
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, equal
from pyrepro_opt.dialects.hivm.work import Work, memrefs, shape_of
from pyrepro_opt.dialects.memref.accesses import Copy
from pyrepro_opt.dialects.memref.views import Cast
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel.bounds import (
    always_runs,
)
from pyrepro_opt.lint.kernel.plays import Check, notes_on, played
from pyrepro_opt.lint.kernel.rule import KernelFacts, KernelRule
from pyrepro_opt.lint.kernel.words import (
    with_notes,
)

_FIT = "the dynamic sizes of each op's memrefs fit one another"


class ShapeMismatch(KernelRule, name="shape-mismatch", severity="error"):
    """An op needs memrefs of one shape, and their dynamic sizes differ.

    The verifier can compare only static sizes. The chip goes by one of the two, and runs past the
    end of the other or leaves a part of it out.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<?xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
    -   %n = arith.constant 32 : index
    +   %n = arith.constant 64 : index
        %u = hivm.hir.pointer_cast(%c0) [%n] : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, facts: KernelFacts) -> Iterator[Finding]:
        kernel, checks = facts.kernel, list[Check]()
        steps: dict[Op, Step] = {step.op: step for step in kernel.steps}
        for op in kernel.function.walk():
            if not isinstance(op, Work | Copy | Cast):
                continue
            given = memrefs([*op.operands, *op.results])
            if len(given) < 2 or not any(DYNAMIC in shape_of(each) for each in given):
                continue
            alike = memrefs(op.of_one_shape) if isinstance(op, Work) else given
            pairs = [pair for other in alike[1:] for pair in _sizes(kernel, alike[0], other)]
            if unequal := [(a, b) for a, b in pairs if equal(a, b).constant == 0]:
                sizes = [each.constant for each in unequal[0]]
                yield cls._mismatch(op, sizes, is_certain=always_runs(kernel, op))
            elif len(alike) == len(given) and op in steps:
                checks += [
                    Check(steps[op], pair, operator.eq) for pair in pairs if pair[0] != pair[1]
                ]
            elif len(alike) < len(given) or any(a != b for a, b in pairs):
                facts.assumed[_FIT] = None
        for step in steps.values():
            checks += [Check(step, pair, operator.le) for pair in _tiles_used(kernel, step.op)]
        decided = played(kernel, checks)
        reported = set[Step]()
        for check in checks:
            if (found := decided.get(check)) and check.step not in reported:
                reported.add(check.step)
                op, values = check.step.op, found.values
                too_few = (
                    f"'{op.name}' needs {values[0]} rows or columns of tiles that hold {values[1]}"
                )
                finding = (
                    cls._mismatch(op, values) if check.test is operator.eq else cls.at(op, too_few)
                )
                yield with_notes(finding, notes_on(kernel, check.step, found))
            elif check not in decided:
                facts.assumed[_FIT] = None

    @classmethod
    def _mismatch(cls, op: Op, sizes: Sequence[int | None], is_certain: bool = True) -> Finding:
        known = sorted([each for each in sizes if each is not None])
        which = f": {known[0]} and {known[1]}" if len(known) == 2 else ""
        message = f"'{op.name}' needs one shape, but has two sizes for an axis{which}"
        return cls.at(op, message, is_certain=is_certain)


def _tiles_used(kernel: Kernel, op: Op) -> Iterator[tuple[Symbolic, Symbolic]]:
    """The rows or columns that it uses of a tiled matrix and those that there are, if unproved."""
    for matrix, *counts in op.corners if isinstance(op, Work) else ():
        rank = len(shape_of(matrix))
        if rank >= 4 and len(memrefs(op.operands)) > 1 and not op.results:
            across, down, height, width = (kernel.size_of(matrix, rank - n) for n in (4, 3, 2, 1))
            for count, room in zip(counts, (down * height, across * width), strict=True):
                used = (
                    kernel.integers.of(count)
                    if isinstance(count, Value)
                    else kernel.size_of(*count)
                )
                if not is_nonnegative(room - used):
                    yield used, room


def _sizes(kernel: Kernel, a: Value, b: Value) -> list[tuple[Symbolic, Symbolic]]:
    """Those of two memrefs, axis by axis. A cast's result has only what its type says."""
    shapes = zip(shape_of(a), shape_of(b), strict=False)
    if isinstance(b.op, Cast) and b.op.operands[0] is a:
        of = kernel.integers.of
        return [(kernel.size_of(a, at), of(n)) for at, (_, n) in enumerate(shapes) if n != DYNAMIC]
    return [(kernel.size_of(a, axis), kernel.size_of(b, axis)) for axis, _ in enumerate(shapes)]
