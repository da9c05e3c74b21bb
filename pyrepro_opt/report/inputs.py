"""The inputs of a function that the user gave only some of, or none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.dialects.hal.views import BufferViewAssert, BufferViewDim, ElementType
from pyrepro_opt.dialects.stream.tensor import TensorImport
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import IRError, Location, counted
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, IndexType, IntegerType, ShapedType, TensorType
from pyrepro_opt.numerics.arrays import dtype_of
from pyrepro_opt.run.calling import Array, convention_for
from pyrepro_opt.run.interpreter import Machine, RunOptions


class Inputs(NamedTuple):
    values: list[Any]
    zeros: list[int]
    """The positions of the arguments that were made up."""


def wanting_input(function: Function) -> list[Value]:
    """Its arguments, but for the fences and timepoints that a run supplies."""
    machine, arguments = Machine(function, RunOptions()), function.regions[0].entry.arguments
    return [each for each in arguments if convention_for(each.type, machine).takes_input]


def completed(function: Function, given: Sequence[Any]) -> Inputs:
    """`given` has a value for each argument, or for each that has no fixed shape."""
    shapes = {argument: _fixed_shape(argument) for argument in wanting_input(function)}
    if len(given) == len(shapes):
        return Inputs(list(given), [])
    unshaped = [argument for argument, type in shapes.items() if type is None]
    if len(given) != len(unshaped):
        raise _miscounted(function, unshaped, len(shapes), len(given))
    rest = iter(given)
    try:
        values = [next(rest) if type is None else _zeros(type) for type in shapes.values()]
    except ValueError as error:  # numpy has limits on size, rank and element type.
        raise function.error(f"has an argument that no array can stand for: {error}") from None
    return Inputs(values, [each.index for each, type in shapes.items() if type is not None])


def _miscounted(function: Function, unshaped: Sequence[Value], total: int, given: int) -> IRError:
    def flags(count: int) -> str:
        return counted(count, "--input flag") if count else "no --input flag"

    listed = ", ".join(f"argument {each.index} ({each.type})" for each in unshaped)
    needs = flags(len(unshaped)) + (listed and f", for {listed}")
    message = f"@{function.symbol_name} needs {needs}, but the command has {flags(given)}"
    error = IRError(function.location, message)
    if total > len(unshaped):
        advice = f"arrays of a fixed shape are zeros, unless {flags(total)} give every argument"
        error.note(Location(), advice)
    return error


def _zeros(type: ShapedType) -> Array:
    """They take no memory until the run copies them, and it can say where memory ran out."""
    return np.broadcast_to(np.zeros((), dtype_of(type.element)), type.shape)


def integers_given(function: Function, given: Sequence[Any]) -> dict[Value, int]:
    """The integer arguments and the dimensions that some inputs settle."""
    if not given:
        return {}
    found: dict[Value, int] = {}
    inputs = completed(function, given).values
    for argument, value in zip(wanting_input(function), inputs, strict=True):
        shape, whole = np.shape(value), np.asarray(value).dtype.kind in "iub"
        if isinstance(argument.type, IntegerType | IndexType):
            if shape or not whole:
                raise _about(function, argument, "must be an integer")
            found[argument] = int(value)
        for op in _users(argument):
            if isinstance(op, BufferViewDim):
                if not 0 <= op.index < len(shape):
                    raise _about(function, argument, f"needs an axis {op.index}")
                found[op.results[0]] = shape[op.index]
    return found


def axes_of(function: Function) -> dict[Value, tuple[int, int]]:
    """The values that are a dimension of just one argument, with its position and the axis."""
    found: dict[Value, set[tuple[int, int]]] = {}
    for argument in function.regions[0].entry.arguments:
        for op in _users(argument):
            if isinstance(op, BufferViewDim):
                found.setdefault(op.results[0], set()).add((argument.index, op.index))
    return {value: axes.pop() for value, axes in found.items() if len(axes) == 1}


def _about(function: Function, argument: Value, what: str) -> IRError:
    name = f"argument {argument.index} of @{function.symbol_name}"
    return IRError(function.location, f"{name} {what}")


def _fixed_shape(argument: Value) -> ShapedType | None:
    """A buffer view has no shape of its own, so its users have to say."""
    types = [argument.type, *map(_expected_type, _users(argument))]
    return next((t for t in types if isinstance(t, ShapedType) and not t.dynamic_rank), None)


def _expected_type(user: Op) -> Type | None:
    if isinstance(user, BufferViewAssert) and isinstance(code := user.element_type.op, ElementType):
        sizes = [DYNAMIC if each.constant_int is None else each.constant_int for each in user.shape]
        return TensorType(tuple(sizes), code.element)
    return user.result_encoding if isinstance(user, TensorImport) else None


def _users(argument: Value) -> Iterator[Op]:
    """Also those in the functions that it is passed to."""
    values = [argument]
    for value in values:
        for op, index in value.uses():
            yield op
            if isinstance(op, Call) and (callee := op.target()) and not callee.is_external:
                inner = callee.regions[0].entry.arguments[index]
                values += [inner] * (inner not in values)
