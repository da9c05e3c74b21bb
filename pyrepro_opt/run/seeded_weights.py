"""Weights made from a seed, for comparing versions of a model whose files are not at hand.

Each key is one endless run of values that depends only on the seed, the key and its type. The type
is settled when the key is first read, so all versions get the same bytes, however they read them.
"""

from __future__ import annotations

from collections import Counter
from math import prod
from typing import Any
from zlib import crc32

import numpy as np

from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorLoad, DispatchTensorType
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import F32, FloatType, ShapedType, TensorType, bit_width
from pyrepro_opt.numerics.arrays import Array, byte_size, dtype_of, to_bytes
from pyrepro_opt.run.constants import is_parameter

_CHUNK = 1 << 16
"""How many elements are made at a time."""


class SeededWeights:
    def __init__(self, root: Op, seed: int) -> None:
        self._seed = seed
        self._types: dict[tuple[str, str], ShapedType] = {}
        self._loaded: Counter[ShapedType] = Counter()
        """The tensors that dispatches read, from which a type that the IR has lost is guessed."""
        self.made: dict[tuple[str, str], Array] = {}
        for op in root.walk():
            for each in op.properties.values():
                values: Any = each if isinstance(each, tuple) else [each]
                for value in values:
                    if is_parameter(value) and _is_static(value.type):
                        self._types.setdefault((value.scope or "", value.key), value.type)
            source = op.source.type if isinstance(op, DispatchTensorLoad) else None
            if isinstance(source, DispatchTensorType) and _is_static(source.tensor):
                self._loaded[source.tensor] += 1

    def declared_sizes(self) -> dict[tuple[str, str], int]:
        """In bytes, by scope and key, for the parameters whose type the IR gives."""
        return {name: byte_size(type.element, type.shape) for name, type in self._types.items()}

    def read(self, scope: str, key: str, offset: int, length: int) -> Array:
        name, end = (scope, key), offset + length
        if name not in self._types:
            self._types[name] = self._guess(length)
        if name not in self.made or self.made[name].size < end:
            self.made[name] = self._make(scope, key, end)
        return self.made[name][offset:end].copy()

    def _guess(self, size: int) -> ShapedType:
        """The commonest tensor of this size, floats first, or a square of the commonest float."""
        known = [type for type, _ in self._loaded.most_common()]
        floats = [type for type in known if isinstance(type.element, FloatType)]
        for type in (*floats, *known):
            if byte_size(type.element, type.shape) == size:
                return type
        element = floats[0].element if floats else F32
        side = max(round((size / dtype_of(element).itemsize) ** 0.5), 1)
        return TensorType((side, side), element)

    def _make(self, scope: str, key: str, size: int) -> Array:
        type = self._types[scope, key]
        label = crc32(f"{scope}::{key}".encode(errors="surrogateescape"))
        random, step = np.random.default_rng([self._seed, label]), byte_size(type.element, [_CHUNK])
        made = np.empty(size, np.uint8)
        for start in range(0, size, step):
            chunk = to_bytes(_values(key, type, random), type.element)
            made[start : start + step] = chunk[: size - start]
        return made


def _is_static(type: object) -> bool:
    if not isinstance(type, ShapedType) or type.count is None:
        return False
    try:
        dtype_of(type)
    except ValueError:
        return False
    return True


def _values(key: str, type: ShapedType, random: np.random.Generator) -> Array:
    """Such as a network starts its training with, so that no layer grows or fades its input."""
    if dtype_of(type).kind in "biu":
        # Narrow integers are quantized weights, and wide ones may be indices.
        is_signed = 1 < (bit_width(type.element) or 0) <= 8 and dtype_of(type).kind == "i"
        low, high = (-1, 2) if is_signed else (0, 2 if bit_width(type.element) == 1 else 4)
        return random.integers(low, high, _CHUNK)
    spread = 2 * random.random(_CHUNK, np.float32) - 1
    if sum(size > 1 for size in type.shape) > 1:
        return spread * np.float32((3 / max(prod(type.shape[1:]), 1)) ** 0.5)
    # Any other vector may be a scale or a variance, so it stays near 1.
    return spread / 4 + (not key.endswith(("bias", "mean")))
