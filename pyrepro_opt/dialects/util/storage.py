"""How many bits and elements a tensor takes in memory."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.formulas import N
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import TensorType, bit_width

BYTE = 8
_ALWAYS_PACKED = (2, 4)


def stored_bits(tensor: TensorType) -> int | None:
    """A width is rounded up to a power of two, and to a byte unless the elements are packed."""
    if not (width := bit_width(tensor.element)):
        return None
    asks_for_packing = getattr(tensor.encoding, "packs_elements", False) and BYTE % width == 0
    if width in _ALWAYS_PACKED or asks_for_packing:
        return width
    return max(BYTE, 1 << (width - 1).bit_length())


class Padding(NamedTuple):
    """The unused elements of a layout, by axis."""

    tiles: Sequence[tuple[int, int]] = ()
    """An axis, and the size of the tiles that it is cut into."""
    extra: Sequence[int] = ()
    spelling: str = ""
    """Of a tiled layout, which also says how its tiles and their elements are ordered."""

    @property
    def is_plain(self) -> bool:
        """Whether the elements lie as they do without an encoding."""
        return not (self.tiles or any(self.extra))

    def shape(self, sizes: Sequence[N]) -> list[N]:
        padded = [size + (self.extra[axis] if self.extra else 0) for axis, size in enumerate(sizes)]
        for axis, tile in self.tiles:
            padded[axis] = padded[axis].ceildiv(tile) * tile
        return padded


def paddings(tensor: TensorType) -> list[Padding]:
    """One for each layout that a target chose for it. None at all if any is not known."""
    if tensor.encoding is None or getattr(tensor.encoding, "packs_elements", False):
        return [Padding()]
    layouts = getattr(tensor.encoding, "layouts", None)
    found = [
        _padding(each, tensor.rank) for each in (layouts.items if layouts else [tensor.encoding])
    ]
    return [] if None in found else [each for each in found if each]


def _padding(layout: Attribute, rank: int) -> Padding | None:
    if (extra := getattr(layout, "extra_elements", None)) is not None:
        return (
            Padding(extra=extra) if len(extra) in (0, rank) and min(extra, default=0) >= 0 else None
        )
    # The targets' own dialects are not declared, but each states its tiles in these words.
    text = str(layout)
    found = re.search(r"innerDimsPos = \[([\d, ]*)\], innerTileSizes = \[([\d, ]*)\]", text)
    if not found or re.search(r"scalableTiles = \[[^]]*true", text):
        return None
    axes, sizes = ([*map(int, re.findall(r"\d+", each))] for each in found.groups())
    is_sound = len(axes) == len(sizes) and all(sizes) and all(axis < rank for axis in axes)
    return Padding(list(zip(axes, sizes, strict=False)), (), text) if is_sound else None
