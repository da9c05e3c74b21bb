"""The bytes of a constant as a device holds them, from the IR or from files of parameters."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyrepro_opt.device import POISON
from pyrepro_opt.dialects.util.types import BytePattern, Composite, Uninitialized
from pyrepro_opt.ir.attributes import Attribute, StringAttr
from pyrepro_opt.ir.constants import ElementsAttr
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.numerics.arrays import Array, array_of, byte_size, from_bytes, to_bytes
from pyrepro_opt.run.interpreter import Machine
from pyrepro_opt.run.parameters import Parameters


def is_parameter(constant: object) -> bool:
    """Whether it is the name of an external weight, as Flow or Stream writes one."""
    return isinstance(constant, Attribute) and getattr(constant, "name", "").endswith(
        ".parameter.named"
    )


def bytes_of(constant: Attribute, machine: Machine) -> Array:
    """A flat array of uint8, which is read-only unless it is the caller's own."""
    value: Any = constant
    if isinstance(constant, StringAttr):
        return np.frombuffer(constant.value.encode(errors="surrogateescape"), np.uint8)
    if isinstance(constant, Composite):
        return np.concatenate(
            [np.zeros(0, np.uint8), *(bytes_of(p, machine) for p in constant.parts)]
        )
    if not isinstance(type := getattr(constant, "type", None), ShapedType) or type.count is None:
        raise ValueError(f"cannot take the bytes of {str(constant)[:80]}")
    size = byte_size(type.element, type.shape)
    if isinstance(constant, BytePattern | Uninitialized):
        return np.full(size, getattr(constant, "pattern", POISON) % 256, np.uint8)
    if is_parameter(constant):
        parameters = machine.state(Parameters)
        return parameters.read(value.scope or "", value.key, 0, size, type.element, type)
    return to_bytes(array_of(constant), type.element)


def tensor_of(constant: Attribute, machine: Machine) -> Array:
    if isinstance(constant, ElementsAttr):
        return np.asarray(array_of(constant))
    raw, type = bytes_of(constant, machine), getattr(constant, "type", None)
    if not isinstance(type, ShapedType):
        raise ValueError(f"cannot take {str(constant)[:80]} as a tensor")
    return from_bytes(raw, type.element, type.shape)
