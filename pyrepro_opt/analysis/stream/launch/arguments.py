"""XLA's rules for kernel arguments. A fact is known only if every launch of a dispatch agrees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import gcd
from typing import TypeVar

from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.launch.records import (
    DynamicDimension,
    KernelArguments,
    Managed,
    Subspan,
    Unmanaged,
)
from pyrepro_opt.analysis.stream.launch.signature import Signature, Signatures, workgroups
from pyrepro_opt.analysis.stream.launch.table import BoundRange, Launch, LaunchTable
from pyrepro_opt.analysis.stream.limits import limits_at
from pyrepro_opt.analysis.timeline.spans import Truth
from pyrepro_opt.dialects.stream.claims import is_alignment
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.executable import XYZ
from pyrepro_opt.dialects.stream.types import lifetime_of
from pyrepro_opt.ir.diagnostics import UsageError, counted, nearest
from pyrepro_opt.ir.interfaces import function_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC

T = TypeVar("T")
KINDS = ("parameter", "constant", "allocated")
_KIND_OF_LIFETIME: dict[str | None, str] = {"external": "parameter", "constant": "constant"}
_AS_BOOL = {Truth.NO: False, Truth.MAYBE: None, Truth.YES: True}


def kernel_arguments(
    root: Op,
    alignments: Mapping[str, int] | None = None,
    interleave: Mapping[str, Sequence[int]] | None = None,
) -> dict[CmdDispatch, KernelArguments]:
    """In the order of the text.

    `alignments` gives, by kind, what an allocation starts at, in place of the device's figure.
    `interleave` gives, by the name of an export, the position of each output.
    """
    alignments, interleave = alignments or {}, interleave or {}
    for kind, alignment in alignments.items():
        if kind not in KINDS:
            raise UsageError(f"there is no kind of allocation '{kind}', only {', '.join(KINDS)}")
        if not is_alignment(alignment):
            raise UsageError(f"the {kind} alignment must be a power of two, not {alignment}")
    ops = [op for function in host_functions(root) for op in function.walk(CmdDispatch)]
    names = dict.fromkeys(map(_export_name, ops))
    for name in interleave:
        if name not in names:
            raise UsageError(f"nothing dispatches a kernel '{name}'{nearest(name, names)}")
    table, signatures = LaunchTable.of_all_paths(root), Signatures()
    return {
        op: _Dispatch(op, table, signatures.of(op), alignments).record(
            _order(op, interleave.get(_export_name(op)))
        )
        for op in ops
    }


def agreed(values: Iterable[T]) -> T | None:
    first, *others = values
    return first if all(each == first for each in others) else None


def _export_name(op: CmdDispatch) -> str:
    return op.entry_points[0].path[-1]


def _order(op: CmdDispatch, positions: Sequence[int] | None) -> list[int]:
    """The bindings, as the kernel's caller lists them."""
    accesses = op.resource_accesses
    if positions is None:
        return list(range(len(accesses)))
    order = [place for place, access in enumerate(accesses) if access == "ro"]
    outputs = [place for place, access in enumerate(accesses) if access != "ro"]
    if not positions:
        return order + outputs
    if problem := _interleaving_problem(op, positions, len(outputs)):
        raise op.error(f"cannot have its outputs interleaved at {list(positions)}: {problem}")
    for position, output in zip(positions, outputs, strict=True):
        order.insert(position, output)
    return order


def _interleaving_problem(op: CmdDispatch, positions: Sequence[int], outputs: int) -> str | None:
    if op.uniform_operands:
        return "that form takes no unmanaged arguments"
    for position in positions:
        if not 0 <= position < len(op.resources):
            return f"{position} is out of bounds for {counted(len(op.resources), 'binding')}"
    if list(positions) != sorted(set(positions)):
        return "the positions must strictly increase"
    if len(positions) > outputs:
        return f"no output is left for position {positions[outputs]}"
    if len(positions) < outputs:
        return f"it has {counted(outputs, 'output')}, so the inputs cannot fill the other positions"
    return None


class _Relations(NamedTuple):
    """How one slice stands to the others of its launch."""

    slice_index: int | None
    written: bool | None
    aliased: bool | None
    invariant: bool | None
    overlaps_write: bool | None


def _relations(slices: Sequence[BoundRange], writes: Sequence[bool]) -> Iterator[_Relations]:
    indices: list[int | None] = []
    for ours in slices:
        equal = [_AS_BOOL[ours.equals(each)] for each in slices]
        partly = [
            False if is_equal else _both(_AS_BOOL[ours.overlaps(each)], _not(is_equal))
            for each, is_equal in zip(slices, equal, strict=True)
        ]
        earlier = equal[: len(indices)]
        if True in earlier:
            indices.append(indices[earlier.index(True)])
        else:  # One slice that may be a repeat leaves the numbers of all later ones open.
            indices.append(None if None in earlier or None in indices else len(set(indices)))
        written = _any(map(_both, equal, writes))
        aliased = _both(written, _any(partly))
        yield _Relations(
            indices[-1], written, aliased, _not(written), _any(map(_both, partly, writes))
        )


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _both(a: bool | None, b: bool | None) -> bool | None:
    return False if False in (a, b) else a and b


def _any(truths: Iterable[bool | None]) -> bool | None:
    listed = list(truths)
    return True if True in listed else None if None in listed else False


class _Dispatch:
    def __init__(
        self,
        op: CmdDispatch,
        table: LaunchTable,
        signatures: Sequence[Signature],
        alignments: Mapping[str, int],
    ) -> None:
        self.op = op
        self.table = table
        self.launches: list[Launch] = list(table.launches[op])
        self.signature = signatures[0] if signatures else None
        """Variants are forms of the same code, so the first speaks for all."""
        self.alignments = alignments

    def record(self, order: Sequence[int]) -> KernelArguments:
        op, function = self.op, function_of(self.op)
        source, offset, _ = op.location
        writes = [op.resource_accesses[place] != "ro" for place in order]
        by_launch = [
            _relations([e.slices[place] for place in order], writes) for e in self.launches
        ]
        bindings = tuple(map(self._managed, order, zip(*by_launch, strict=True)))
        return KernelArguments(
            kernel=str(op.entry_points[0]),
            function=function.symbol_name if function else None,
            file=source.name if source else None,
            line=source.line_and_column(offset)[0] if source else None,
            workgroups=self._workgroups(),
            min_alignment=self._min_alignment(),
            invariant_arguments=tuple([at for at, each in enumerate(bindings) if each.invariant]),
            bindings=bindings,
            unmanaged=tuple(self._unmanaged()),
            dynamic_dimensions=tuple(self._dynamic_dimensions()),
        )

    def _managed(self, place: int, relations: Sequence[_Relations]) -> Managed:
        op, slices = self.op, [each.slices[place] for each in self.launches]
        kind = _KIND_OF_LIFETIME.get(lifetime_of(op.resources[place]), "allocated")
        addresses = [self.table.address(each) for each in slices]
        base = self.alignments.get(kind) or limits_at(op).offset_alignment
        alignment = gcd(base, *[each.divisor for each in addresses])
        is_open = alignment == 1 < base and any(each.unknowns for each in addresses)
        return Managed(
            binding=place,
            access=op.resource_accesses[place],
            kind=kind,
            slice_index=agreed(each.slice_index for each in relations),
            offset=agreed(each.span.start.constant if each.is_traced else None for each in slices),
            size=agreed((each.span.end - each.span.start).constant for each in slices),
            alignment=None if is_open else alignment,
            written=agreed(each.written for each in relations),
            aliased=agreed(each.aliased for each in relations),
            invariant=agreed(each.invariant for each in relations),
            overlaps_write=agreed(each.overlaps_write for each in relations),
            subspans=tuple(self._subspans(place)),
        )

    def _subspans(self, place: int) -> Iterator[Subspan]:
        if signature := self.signature:
            for tensor in signature.subspans[place]:
                shape = tuple([None if size == DYNAMIC else size for size in tensor.type.shape])
                yield Subspan(str(tensor.type), self._inside(signature, tensor.offset), shape)

    def _unmanaged(self) -> Iterator[Unmanaged]:
        for place, operand in enumerate(self.op.uniform_operands):
            value = agreed(each.uniforms[place].constant for each in self.launches)
            yield Unmanaged(place, str(operand.type), value)

    def _dynamic_dimensions(self) -> Iterator[DynamicDimension]:
        if signature := self.signature:
            for binding, tensors in enumerate(signature.subspans):
                for subspan, tensor in enumerate(tensors):
                    for dimension in [n for n, x in enumerate(tensor.type.shape) if x == DYNAMIC]:
                        size = tensor.shape[dimension]
                        operands, known = signature.operands_of(size), self._inside(signature, size)
                        yield DynamicDimension(binding, subspan, dimension, operands, known)

    def _inside(self, signature: Signature, value: Symbolic) -> int | None:
        return agreed(signature.given(value, each.uniforms).constant for each in self.launches)

    def _workgroups(self) -> tuple[int | None, ...]:
        counts = [workgroups(e, each.workload) for e in self.op.exports() for each in self.launches]
        return tuple(map(agreed, zip(*counts, strict=True))) or (None,) * len(XYZ)

    def _min_alignment(self) -> int | None:
        if not (signature := self.signature):
            return None
        asked = [signature.claims[each].alignment or 0 for each in signature.bindings]
        return min(asked, default=0) or None
