"""The bytes of a constant as a device holds them, from the IR or from files of parameters."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyrepro_opt.dialects.util.types import BytePattern, Composite, Uninitialized
from pyrepro_opt.ir.attributes import Attribute, StringAttr
from pyrepro_opt.ir.constants import ElementsAttr
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.numerics.arrays import Array, array_of, byte_size, from_bytes, to_bytes
from pyrepro_opt.run.interpreter import Machine
from pyrepro_opt.run.parameters import Parameters


def bytes_of(constant: Attribute, machine: Machine) -> Array:
    """A flat array of uint8, which may be read-only."""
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
        return np.full(size, getattr(constant, "pattern", 0) % 256, np.uint8)
    if getattr(constant, "name", "").endswith(".parameter.named"):
        return machine.state(Parameters).read(value.scope or "", value.key, 0, size, whole=True)
    return to_bytes(array_of(constant), type.element)


def tensor_of(constant: Attribute, machine: Machine) -> Array:
    if isinstance(constant, ElementsAttr):
        return np.asarray(array_of(constant))
    raw, type = bytes_of(constant, machine), getattr(constant, "type", None)
    if not isinstance(type, ShapedType):
        raise ValueError(f"cannot take {str(constant)[:80]} as a tensor")
    return from_bytes(raw, type.element, type.shape)
