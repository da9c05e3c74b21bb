"""Divides the storage of a region among allocations that have only so much room."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.packing.layout import LiveBuffer, lower_bound, pack, pack_in_order
from pyrepro_opt.analysis.stream.limits import UNLIMITED, Limits, too_large
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.passes.stream.allocation.storage import Storage

_LENDERS = 8
"""Only the largest results are tried, since each try looks at all temporaries."""


class Loan(NamedTuple):
    """A temporary lies at `offset` in a result that is not written until it is dead."""

    lender: Storage
    offset: int


def borrow(
    temporaries: Sequence[Storage], results: Sequence[Storage], limits: Limits
) -> dict[Storage, Loan]:
    """Finds room for temporaries in results, if that lowers the peak of the others."""
    lenders = [(result.size.constant_int or 0, result) for result in results]
    lenders.sort(key=lambda lender: -lender[0])
    buffers = _static(temporaries, limits)
    left = dict(sorted(buffers.items(), key=lambda entry: -entry[1].size))
    loans = {}
    for room, lender in lenders[:_LENDERS]:
        early = [s for s, (_, end, size) in left.items() if end < lender.start and size <= room]
        offsets, _ = pack_in_order([left[each] for each in early], limits.offset_alignment)
        for storage, offset in zip(early, offsets, strict=True):
            if offset + left[storage].size <= room:
                loans[storage] = Loan(lender, offset)
                del left[storage]
    helps = loans and lower_bound([*left.values()]) < lower_bound([*buffers.values()])
    return loans if helps else {}


def within_limit(storages: Sequence[Storage], limits: Limits) -> list[list[Storage]]:
    """Groups that can each be laid out in one allocation, as far as their sizes are known."""
    largest = limits.largest_allocation
    if largest == UNLIMITED:
        return [list(storages)] if storages else []
    left = _static(storages, limits)
    dynamic = [storage for storage in storages if storage not in left]
    groups = []
    for storage, buffer in left.items():
        if buffer.size > largest:
            assert storage.origin.op is not None
            raise too_large(storage.origin.op, buffer.size, limits)
    while left:
        group, count = list(left), 0
        while len(group) != count:  # What is left of a layout may be laid out differently.
            offsets, _ = pack([left[each] for each in group], limits.offset_alignment)
            count, placed = len(group), zip(group, offsets, strict=True)
            group = [each for each, offset in placed if offset + left[each].size <= largest]
        groups.append(group)
        for storage in group:
            del left[storage]
    return [*groups, dynamic] if dynamic else groups


def _static(storages: Sequence[Storage], limits: Limits) -> dict[Storage, LiveBuffer]:
    return {
        storage: LiveBuffer(*storage.waves, aligned(size, limits.range_alignment))
        for storage in storages
        if (size := storage.size.constant_int) is not None
    }
