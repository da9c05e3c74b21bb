"""Where the elements of a tiled or padded tensor lie, as its type says.

A tiled layout is that of `linalg.pack`: the axes are padded and cut into tiles, the tiles are
ordered by `outerDimsPerm`, and a GPU's `swizzle` then reorders the elements within each.
"""

from __future__ import annotations

import re
from math import prod

import numpy as np

from pyrepro_opt.dialects.iree_encoding import is_identity, is_open
from pyrepro_opt.dialects.util.storage import Padding, paddings
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.numerics.arrays import Array


def is_row_major(type: TensorType) -> bool:
    """Until a layout is chosen, the plain one is as good as any."""
    return is_identity(type.encoding) or is_open(type.encoding)


def unknown_layout(type: TensorType) -> ValueError:
    return ValueError(f"cannot be run: only a code generator knows the layout of {type}")


def layout_of(type: TensorType, shape: tuple[int, ...]) -> tuple[Array | None, tuple[int, ...]]:
    """How many elements lie before each, or None if it is row-major, and the shape with padding."""
    if is_row_major(type):
        return None, shape
    layouts = paddings(type)
    if not layouts or layouts[0].is_plain or any(each != layouts[0] for each in layouts):
        raise unknown_layout(type)
    layout = layouts[0]
    padded = [
        size + extra for size, extra in zip(shape, layout.extra or [0] * len(shape), strict=True)
    ]
    for axis, tile in layout.tiles:
        padded[axis] += -padded[axis] % tile
    try:
        in_memory = _packed(np.arange(prod(padded)).reshape(padded), layout).ravel()
    except ValueError:
        raise unknown_layout(type) from None
    places = np.empty_like(in_memory)
    places[in_memory] = np.arange(in_memory.size)
    return places.reshape(padded)[tuple(map(slice, shape))], tuple(padded)


def _packed(array: Array, layout: Padding) -> Array:
    rank, tile_of = array.ndim, dict(layout.tiles)
    tiles = [tile_of.get(axis, 1) for axis in range(rank)]
    array = array.reshape(
        [n for size, tile in zip(array.shape, tiles, strict=True) for n in (size // tile, tile)]
    )
    outer = _numbers(r"outerDimsPerm = \[([^]]*)", layout.spelling) or range(rank)
    inner = [*tile_of, *(axis for axis in range(rank) if axis not in tile_of)]
    array = array.transpose([*(2 * axis for axis in outer), *(2 * axis + 1 for axis in inner)])
    if "swizzle" not in layout.spelling:
        return array
    # Each part of a tile's axis is `["CrossThread", 16 : i16]`, which may have more numbers.
    parts = [int(size) for size in re.findall(r'\["\w+", (\d+)', layout.spelling)]
    order = _numbers(r"permutation = \[([^]]*)", layout.spelling)
    return array.reshape(prod(array.shape[:rank]), *parts).transpose(0, *(1 + at for at in order))


def _numbers(pattern: str, text: str) -> list[int]:
    found = re.search(pattern, text)
    return [int(each) for each in re.findall(r"(?<!\w)\d+", found[1])] if found else []
