"""What a kernel makes of its arguments: the tensors in its bindings, and its workgroups."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.memory.dispatches import subspans_of
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ONE, Symbolic, unknown
from pyrepro_opt.dialects.stream.claims import claims_of
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.executable import XYZ, ExecutableExport, bindings_of, uniforms_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.types import INDEX


class Signature:
    def __init__(self, op: CmdDispatch, kernel: Function) -> None:
        self.kernel = kernel
        self.claims = claims_of(kernel)
        self.bindings: Sequence[Value] = bindings_of(kernel)
        self.uniforms: Sequence[Value] = uniforms_of(kernel)
        operands = [unknown() for _ in self.uniforms]
        self._places = {each.unknowns[0]: place for place, each in enumerate(operands)}
        self.subspans = subspans_of(op, kernel, operands)
        """For each binding. Their numbers are in terms of the kernel's operands."""

    def operands_of(self, value: Symbolic) -> tuple[int, ...] | None:
        """The places of those that it is made from. None if it takes more than operands."""
        if not all(atom in self._places for atom in value.unknowns):
            return None
        return tuple(sorted(self._places[atom] for atom in value.unknowns))

    def given(self, value: Symbolic, uniforms: Sequence[Symbolic]) -> Symbolic:
        return value.substitute(dict(zip(self._places, uniforms, strict=True)))


class Signatures:
    def __init__(self) -> None:
        self._known: dict[Function, Signature] = {}

    def of(self, op: CmdDispatch) -> list[Signature]:
        """One for each of its entry points whose code is in the file."""
        kernels = [f for each in op.exports() if (f := each.defined_function())]
        self._known.update(
            {each: Signature(op, each) for each in kernels if each not in self._known}
        )
        return [self._known[each] for each in kernels]


def workgroups(export: ExecutableExport, workload: Sequence[Symbolic]) -> list[int | None]:
    """In x, y and z. A count that code generation has yet to choose is not known."""
    if not export.workgroup_count.blocks:
        return [each.constant for each in (*workload, ONE, ONE, ONE)][: len(XYZ)]
    block, *others = export.workgroup_count.blocks
    if others or block.last is None:
        return [None] * len(XYZ)
    parameters = [each for each in block.arguments if each.type is INDEX]
    given: dict[Value, Symbolic] = dict(zip(parameters, workload, strict=True))
    integers = Integers(given.get)
    return [integers.of(each).constant for each in block.last.operands]
