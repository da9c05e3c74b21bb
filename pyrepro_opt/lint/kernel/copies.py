"""Copies of a kernel with its callees' bodies, and with the sizes of the arrays it is given."""

from __future__ import annotations

from collections.abc import Mapping

from pyrepro_opt.analysis.inputs import ArraySize
from pyrepro_opt.analysis.kernel.outlined import VECTOR_FUNCTION, vector_callee
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hivm.machine import set_target
from pyrepro_opt.ir.attributes import UNIT
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Call, Function, Return, with_callees
from pyrepro_opt.ir.types import DYNAMIC, MemRefType, StridedLayout

_MOST_INLINED_OPS = 200_000


def _copied(function: Function) -> Function:
    """A copy outside of the program, in a module that names the same chip."""
    module = Module.build(body=Region([block := Block()]))
    for outer in reversed(list(function.ancestors())):
        for name, attribute in outer.attributes.items():
            module.set_attribute(name, attribute)
    block.insert(copy := function.clone(), None)
    return copy


def for_chip(original: Function, function: Function, chip: str) -> Function:
    copy = _copied(original) if function is original else function
    set_target(copy, chip)
    return copy


def sized(original: Function, function: Function, inputs: Mapping[int, object]) -> Function:
    """A copy whose arguments have the shapes of the given arrays, and are as dense."""
    arrays = {index: each for index, each in inputs.items() if isinstance(each, ArraySize)}
    copy = _copied(original) if arrays and function is original else function
    for index, array in arrays.items():
        argument = copy.regions[0].entry.arguments[index]
        if isinstance(type := argument.type, MemRefType):
            strided, layout = type.strided, type.layout
            if strided and DYNAMIC in strided.strides:
                layout = None
            elif strided and strided.offset == DYNAMIC:
                layout = StridedLayout(strided.strides, 0)
            argument.set_type(MemRefType(array.shape, type.element, layout, type.space))
    return copy


def inlined(function: Function) -> Function:
    """A copy with bodies in place of calls. Calls that cannot be followed stay.

    The ops of a vector function bear its mark. They stand at the call, which is where sync goes.
    """
    if not function.walk(Call):
        return function
    copy, room = _copied(function), _MOST_INLINED_OPS
    pairs = zip(copy.walk(Call), function.walk(Call), strict=True)
    pending: list[tuple[Call, Call, tuple[Function, ...]]] = [(*p, (function,)) for p in pairs]
    for call, original, callers in pending:
        callee = original.target()
        if callee and VECTOR_FUNCTION in callee.attributes and not vector_callee(original):
            continue
        if not callee or callee in callers or len(callee.regions[0].blocks) != 1 or room < 0:
            continue
        block = callee.regions[0].entry
        *ops, end = block.ops
        if not isinstance(end, Return):
            continue
        values: dict[Value, Value] = dict(zip(block.arguments, call.call_arguments, strict=True))
        is_vector_work = vector_callee(original) is not None
        for op in ops:
            (twin := op.clone(values)).move_before(call)
            for each in twin.walk() if is_vector_work else ():
                each.set_attribute(VECTOR_FUNCTION, UNIT)
                each.location = call.location
            pairs = zip(twin.walk(Call), op.walk(Call), strict=True)
            pending += [(*pair, (*callers, callee)) for pair in pairs]
            room -= len(twin.walk())
        call.replace_with([values[each] for each in end.operands])
    if copy.block and copy.walk(Call):  # Those that stay must still find their callees.
        for callee in with_callees([function])[1:]:
            copy.block.append(callee.clone())
    return copy
