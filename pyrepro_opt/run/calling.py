"""How arrays go into a function and come out of it, by the types of its signature."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrepro_opt.device import Buffer, Region
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.kinds import fitted
from pyrepro_opt.ir.types import (
    DYNAMIC,
    IndexType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
    bit_width,
)
from pyrepro_opt.numerics.arrays import dtype_of
from pyrepro_opt.run.interpreter import Machine, load_semantics

Array = NDArray[Any]
_conventions: dict[type[Type], Callable[[Any, Machine], Convention]] = {}


class Convention:
    """How one argument or result of some type passes between arrays and the running program.

    Subclass it with `of=TypeClass`, in that dialect's semantics.
    A ValueError says what is wrong with an input, as in "must be 2x3xf32, but is 4xi32".
    """

    takes_input = True
    """Whether the user gives the argument. If not, the run supplies it, as it does a fence."""

    def __init_subclass__(cls, of: type[Type] | None = None) -> None:
        if of:
            _conventions[of] = cls

    def __init__(self, type: Any, machine: Machine) -> None:
        self.type = type
        self.machine = machine

    def argument(self, given: Any, name: str) -> Any:
        """The run-time value for an array or a number. `given` is None if there is no input."""
        raise ValueError(f"has the type {self.type}, for which there can be no input")

    def wait(self, value: Any) -> bool:
        """Waits for what an argument or a result promises. False if nothing will signal it."""
        return True

    def memory(self, value: Any) -> Region | None:
        """The device memory that holds an argument or a result, if any does."""
        return None

    def contents(self, argument: Any) -> Array | None:
        """What an argument holds now, if it is an array."""
        return None

    def result(self, value: Any) -> Array | None:
        """None for a result that holds no data."""
        raise ValueError(f"has the type {self.type}, which cannot be shown")


class Consumed(set[Buffer]):
    """The caller's buffers that the program has imported with `consume`."""

    def __init__(self, machine: Machine) -> None:
        super().__init__()


def convention_for(type: Type, machine: Machine) -> Convention:
    name = "memref" if isinstance(type, MemRefType) else getattr(type, "name", "")
    load_semantics(registry.dialect_of(name))
    default = _Scalar if bit_width(type) is not None else Convention
    return _conventions.get(type.__class__, default)(type, machine)


def describe(array: Array) -> str:
    """`2x3xf32`."""
    name = f"*{8 * array.itemsize}" if array.dtype.type is np.void else array.dtype.name
    if name.startswith("float") and "_" in name:  # ml_dtypes' `float8_e5m2` is `f8E5M2`.
        name = "f" + name.removeprefix("float").replace("_", "").upper()
    for long, short in (("bool", "i1"), ("uint", "ui"), ("int", "i"), ("float", "f")):
        name = name.replace(long, short)
    return "x".join([*map(str, array.shape), name])


def conform(given: Any, type: ShapedType) -> Array:
    """An input as an array of this shape and element type. Integers may differ in sign alone."""
    if given is None:
        raise ValueError("cannot be null")
    array, dtype = np.asarray(given), np.dtype(dtype_of(type.element))
    if not isinstance(given, np.ndarray | np.generic) and type.rank == 0:
        return _bare(given, type.element)
    if can_view(array.dtype, type.element):
        array = array.view(dtype)
    fits = array.ndim == type.rank and all(
        wanted in (size, DYNAMIC) for wanted, size in zip(type.shape, array.shape, strict=True)
    )
    if not fits or array.dtype != dtype:
        wanted = str(TensorType(type.shape, type.element))[len("tensor<") : -1]
        raise ValueError(f"must be {wanted}, but is {describe(np.asarray(given))}")
    return array


def can_view(given: np.dtype[Any], element: Type) -> bool:
    """Whether an array's bits are those of `element`, though its dtype may be another."""
    wanted = dtype_of(element)
    if given.itemsize != wanted.itemsize:
        return False
    if given.type is np.void:  # That is how numpy saves the types that it does not know itself.
        return wanted.isbuiltin != 1 or (bit_width(element) or 0) in (2, 4)
    return given == wanted or {given.kind, wanted.kind} == {"i", "u"}


def _bare(number: float, type: Type) -> Array:
    if isinstance(type, IntegerType | IndexType):
        if not isinstance(number, int):
            raise ValueError(f"must be an integer of type {type}, but is {number}")
        try:
            number = fitted(number, type)
        except ValueError:
            raise ValueError(f"must fit in {type}, but is {number}") from None
    return np.asarray(number).astype(dtype_of(type))


class _Scalar(Convention):
    def argument(self, given: Any, name: str) -> Any:
        array = conform(0 if given is None else given, TensorType((), self.type))
        return int(array) if isinstance(self.type, IntegerType | IndexType) else array[()]

    def result(self, value: Any) -> Array:
        return np.asarray(value).astype(dtype_of(self.type))


class _Tensor(Convention, of=TensorType):
    def argument(self, given: Any, name: str) -> Any:
        return conform(given, self.type)

    def contents(self, argument: Any) -> Array:
        return self.result(argument)

    def result(self, value: Any) -> Array:
        return np.asarray(value)
