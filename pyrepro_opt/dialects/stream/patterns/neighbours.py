"""What a pattern asks about the ops around its own."""

from __future__ import annotations

from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


def sole_user(value: Value) -> Op | None:
    return next(iter(value.users)) if len(value.users) == 1 else None


def is_known_at(value: Value, place: Op) -> bool:
    """For a value that some op of the same block uses: whether `place` could use it too."""
    maker = value.op
    return not maker or maker.block is not place.block or maker.is_before(place)
