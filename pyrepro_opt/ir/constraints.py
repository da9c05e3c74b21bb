"""What an operand or a result may be."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import (
    INDEX,
    ComplexType,
    FloatType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
    UnrankedType,
    VectorType,
    element_of,
)


class Where(NamedTuple):
    """Any type that passes a test. The description ends the sentence "it must be ..."."""

    description: str
    accepts: Callable[[Type], bool]


def same(type: Type) -> Type:
    return type


class Like(NamedTuple):
    """The type of another field, or what `derive` makes of it. The syntax need not spell it."""

    field: str
    derive: Callable[[Type], Type] = same


Constraint: TypeAlias = Type | Where | Like
"""A type stands for itself, and the syntax need not spell it."""


def instance(description: str, *classes: type[Type]) -> Where:
    return Where(description, lambda type: isinstance(type, classes))


def named(name: str) -> Where:
    """A type of another dialect, which need not be loaded for this."""
    return Where(f"a {name}", lambda type: getattr(type, "name", None) == name)


def one_of(*choices: Type | Where) -> Where:
    types = [choice for choice in choices if isinstance(choice, Type)]
    tests = [choice for choice in choices if isinstance(choice, Where)]

    def accepts(type: Type) -> bool:
        for test in tests:
            if test.accepts(type):
                return True
        return type in types

    return Where(" or ".join([*map(str, types), *(test.description for test in tests)]), accepts)


def elementwise(scalar: Where) -> Where:
    """A scalar, or a tensor or vector of them."""
    return Where(
        f"{scalar.description}, or a tensor or vector of such",
        lambda type: not type.is_mutable and scalar.accepts(element_of(type)),
    )


def _maybe_unranked(keyword: str, ranked: type[Type]) -> Where:
    return Where(
        f"a {keyword}",
        lambda type: (
            isinstance(type, ranked) or (isinstance(type, UnrankedType) and type.keyword == keyword)
        ),
    )


ANY = Where("any type", lambda type: True)
INTEGER = instance("an integer", IntegerType)
SIGNLESS = Where("a signless integer", lambda type: isinstance(type, IntegerType) and not type.sign)
INTEGER_OR_INDEX = one_of(SIGNLESS, INDEX)
FLOAT = instance("a float", FloatType)
COMPLEX = instance("a complex number", ComplexType)
TENSOR = instance("a ranked tensor", TensorType)
MEMREF = instance("a ranked memref", MemRefType)
VECTOR = instance("a vector", VectorType)
SHAPED = instance("a shaped type", ShapedType)
ANY_TENSOR = _maybe_unranked("tensor", TensorType)
ANY_MEMREF = _maybe_unranked("memref", MemRefType)
