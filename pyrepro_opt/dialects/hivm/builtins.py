"""The custom ops that the compiler itself provides, and the operands that each takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrepro_opt.dialects.hivm.machine import PIPE_V, VECTOR
from pyrepro_opt.dialects.hivm.work import BUFFER, shape_of
from pyrepro_opt.dialects.tensor.shapes import can_be_equal
from pyrepro_opt.ir.constraints import INTEGER, MEMREF
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import element_of

BUILTIN_ATTRIBUTES = {
    "hivm.tcore_type": VECTOR,
    "hivm.vf_mode": "SIMT",
    "hivm.pipe": PIPE_V,
    "hivm.pipe_in": PIPE_V,
    "hivm.pipe_out": PIPE_V,
}
"""Every builtin has these, whether the op spells them or not."""


class Builtin(NamedTuple):
    signature: str
    accepts: Callable[[Sequence[Value], Value], bool]
    """Whether these inputs and this output fit the signature."""
    has_pointer: bool = True
    """Whether its first input is memory that its second indexes."""
    updates_first_input: bool = False


def _holds_integers(value: Value) -> bool:
    return BUFFER.accepts(value.type) and INTEGER.accepts(element_of(value.type))


def _are_integers(values: Sequence[Value]) -> bool:
    return all(INTEGER.accepts(value.type) for value in values)


def _indexes_memory(ins: Sequence[Value], out: Value) -> bool:
    """Whether it starts with memory of the output's elements, and indices into that."""
    return (
        len(ins) > 2
        and MEMREF.accepts(ins[0].type)
        and BUFFER.accepts(out.type)
        and element_of(ins[0].type) is element_of(out.type)
        and _holds_integers(ins[1])
    )


def _fits_gather_load(ins: Sequence[Value], out: Value) -> bool:
    return (
        _indexes_memory(ins, out)
        and can_be_equal(shape_of(ins[1]), shape_of(out))
        and len(ins) == 4 + 3 * len(shape_of(out))
        and _are_integers(ins[2:])
    )


def _fits_index_select(ins: Sequence[Value], out: Value) -> bool:
    if not _indexes_memory(ins, out):
        return False
    rank = len(shape_of(out))
    source_rank = rank - len(shape_of(ins[1])) + 1
    count = 4 + rank + 2 * source_rank
    return source_rank > 0 and len(ins) in (count, count + 1) and _are_integers(ins[2:count])


def _fits_indirect_atomic(ins: Sequence[Value], out: Value) -> bool:
    return (
        _indexes_memory(ins, out)
        and len(ins) <= 5
        and all(can_be_equal(shape_of(value), shape_of(out)) for value in ins[1:])
    )


def _fits_histogram(ins: Sequence[Value], out: Value) -> bool:
    return (
        len(ins) in (2, 3)
        and _are_integers(ins[1:2])
        and all(map(_holds_integers, [ins[0], *ins[2:], out]))
        and len(shape_of(out)) == 1
    )


BUILTINS = {
    "__builtin_gather_load": Builtin(
        "ins(source, indices, bound, axis, then for each axis of the indices the source's strides,"
        " the sizes and the offsets) outs(the source's elements in the shape of the indices)",
        _fits_gather_load,
    ),
    "__builtin_index_select": Builtin(
        "ins(source, indices, axis, bound, an end for each axis of the output, then for each axis"
        " of the source the starts and the strides, [other]) outs(the source's elements)",
        _fits_index_select,
    ),
    "__builtin_indirect_atomic": Builtin(
        "ins(memory, offsets, [expected], values, [mask]) outs(the old values), all but the memory"
        " of one shape",
        _fits_indirect_atomic,
        updates_first_input=True,
    ),
    "__builtin_histogram": Builtin(
        "ins(integers, the number of bins, [mask]) outs(an integer for each bin)",
        _fits_histogram,
        has_pointer=False,
    ),
}
