"""What a rewrite can learn from the ops around its own, without an analysis."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


def sole_user(value: Value) -> Op | None:
    return next(iter(value.users)) if len(value.users) == 1 else None


def is_known_at(value: Value, place: Op) -> bool:
    """For a value that some op of the same block uses: whether `place` could use it too."""
    maker = value.op
    return not maker or maker.block is not place.block or maker.is_before(place)


def stated_size(resource: Value, place: Op) -> Value | None:
    """The size that some user in the same block gives it, if `place` could use that."""
    for user in resource.users:
        is_near = user.block is place.block
        size = user.sizes().get(resource) if is_near and isinstance(user, StreamOp) else None
        if size and is_known_at(size, place):
            return size
    return None
