"""What an op does with its tensors, by its declaration: which it views, reads and writes."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.bufferization import DeallocTensor, MaterializeInDestination
from pyrepro_opt.dialects.hivm.machine import GLOBAL
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.linalg.destination import DestinationStyle
from pyrepro_opt.dialects.tensor.parts import ExtractSlice, Insert, InsertSlice
from pyrepro_opt.dialects.tensor.shapes import DimOf, RankOf, Regroups, Retypes
from pyrepro_opt.ir.constraints import ANY_TENSOR
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class Destination(NamedTuple):
    """An operand that a result starts from, and that the op would change if it were a buffer."""

    place: int
    result: Value | None
    """None for scratch."""
    is_read: bool
    """Whether any of its contents reach the result."""
    is_global: bool = False
    """Whether the op writes global memory."""


def is_tensor(value: Value) -> bool:
    return ANY_TENSOR.accepts(value.type)


def tensors(values: Iterable[Value]) -> list[Value]:
    return [each for each in values if is_tensor(each)]


def is_view(op: Op) -> bool:
    """Whether its result can be the memory of its first operand."""
    return isinstance(op, ExtractSlice | Regroups | Retypes) and bool(tensors(op.results))


def destinations_of(op: Op) -> list[Destination]:
    results = iter(op.results)
    if isinstance(op, Work):
        return [
            Destination(
                place,
                next(results) if is_output else None,
                is_output and not op.fills_outputs,
                op.space_for(op.operands[place], is_written=True) == GLOBAL,
            )
            for place, is_output in op.written_places.items()
            if is_tensor(op.operands[place])
        ]
    if isinstance(op, DestinationStyle):
        return [
            Destination(len(op.ins) + index, next(results), op.reads_out(index))
            for index, out in enumerate(op.outs)
            if is_tensor(out)
        ]
    if isinstance(op, Insert | InsertSlice | MaterializeInDestination) and op.results:
        return [Destination(1, op.results[0], not isinstance(op, MaterializeInDestination))]
    return []


def reads(op: Op, place: int) -> bool:
    """Whether the contents of that operand matter to it."""
    if isinstance(op, DimOf | RankOf | Mark | DeallocTensor):
        return False
    return all(each.is_read for each in destinations_of(op) if each.place == place)
