"""What a device asks of buffers: `#stream.resource_config`, or else IREE's defaults."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.attributes import ResourceConfig
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

_ALIGNMENT = 64
UNLIMITED = 2**63 - 1


class Limits(NamedTuple):
    offset_alignment: int = _ALIGNMENT
    range_alignment: int = _ALIGNMENT
    largest_allocation: int = UNLIMITED


def limits_at(op: Op) -> Limits:
    """From the nearest `stream.resources` around the op. A limit that it leaves out is none."""
    for holder in (op, *op.ancestors()):
        if isinstance(config := holder.attributes.get("stream.resources"), ResourceConfig):
            alignments = config.min_buffer_offset_alignment, config.min_buffer_range_alignment
            for alignment in alignments:
                if alignment < 0 or alignment.bit_count() > 1:
                    raise holder.error(f"needs alignments that are powers of two, not {alignment}")
            offset, length = [alignment or 1 for alignment in alignments]
            return Limits(offset, length, config.max_allocation_size or UNLIMITED)
    return Limits()


def too_large(op: Op, size: int, limits: Limits) -> Exception:
    return op.error(
        f"needs {size} bytes in one piece, but the device's max_allocation_size is"
        f" {limits.largest_allocation}"
    )
