"""Joins a model's many small initializers into a few.

IREE hoists one for each weight that it transposes. Each would be a submission with buffers of its
own, which doubles the time of IREE's back half and the size of the module. IREE joins them all, but
then holds every weight beside its copy while it loads. A batch holds only its own.
"""

from __future__ import annotations

from itertools import groupby
from math import isqrt

from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.ir.op import Op


def join_initializers(root: Op) -> None:
    """Neighbours go into the last of their batch, so all run in the order that they had."""
    initializers = [op for op in root.regions[0].entry.ops if isinstance(op, Initializer)]
    size = max(isqrt(len(initializers)), 1)
    for (is_straight, _), run in groupby(initializers, _kind):
        alike = list(run) if is_straight else []
        for start in range(0, len(alike), size):
            *earlier, last = alike[start : start + size]
            first = last.regions[0].entry.ops[0]
            for each in earlier:
                for op in each.regions[0].entry.ops[:-1]:
                    op.move_before(first)
                each.erase()


def _kind(initializer: Initializer) -> tuple[bool, object]:
    """Its attributes say on which device it runs."""
    return len(initializer.regions[0].blocks) == 1, initializer.attributes
