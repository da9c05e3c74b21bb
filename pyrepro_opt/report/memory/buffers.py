"""The allocations of one call and the buffers in them: tables, charts and data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.stream.loading import Loading
from pyrepro_opt.analysis.stream.occupancy import Tenant
from pyrepro_opt.analysis.stream.peak import Allocation, MemoryPlan, Peak
from pyrepro_opt.analysis.stream.splits import Splits
from pyrepro_opt.ir.attributes import quoted
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.report.content import (
    Box,
    Json,
    Lines,
    Report,
    Slab,
    Table,
    layer_of,
    line_of,
    op_data,
    origin_of,
    short_name,
    size_text,
)
from pyrepro_opt.report.memory.reasons import KeptCopies, Reason, reasons, writer_of

BRIEF = 12
_MOST_DRAWN = 8
_CLOSE_UP = 30
"""How many moments around the peak of a long program are drawn again, larger."""


class Buffers:
    def __init__(self, plan: MemoryPlan, loading: Loading, copies: KeptCopies) -> None:
        self._plan, self._loading = plan, loading
        self._peaks = {pool: plan.peak(*pool) for pool in plan.pools()}
        self._largest_first = sorted(self._peaks.items(), key=lambda item: -item[1].size)
        self._homes = {buffer: each for each in plan.allocations for buffer in each.buffers}
        self._numbers = {each: index for index, each in enumerate(plan.allocations)}
        splits = Splits()
        self._reasons: dict[tuple[Tenant, int], list[Reason]] = {
            (each, peak.moment): list(
                reasons(each, self._homes[each], peak.moment, plan, copies, splits)
            )
            for peak in self._peaks.values()
            for each in peak.buffers()
        }

    def report(self) -> Report:
        data = {
            "pools": [self._pool_data(*pool, peak) for pool, peak in self._peaks.items()],
            "allocations": [allocation_data(each) for each in self._plan.allocations],
        }
        return Report([*self._slabs(), *self._alive(), self._pools()] if self._peaks else [], data)

    def _pools(self) -> Table:
        rows = [
            [
                size_text(peak.size) if peak.is_known else "unknown",
                size_text(peak.lower_bound),
                f"{peak.size / peak.lower_bound - 1:.1%}"
                if peak.lower_bound * peak.is_known
                else "",
                str(len(peak.allocations)),
                lifetime,
                device_text([device]),
            ]
            for (device, lifetime), peak in self._largest_first
        ]
        columns = ["Peak", "Lower bound", "Above it", "Allocations", "Lifetime", "Device"]
        return Table("By device and lifetime", columns, rows, 4)

    def _slabs(self) -> Iterator[Slab]:
        """The largest allocations that hold several buffers."""
        shared = [each for each in self._plan.allocations if each.size and len(each.buffers) > 1]
        for each in sorted(shared, key=lambda each: -(each.size or 0))[:_MOST_DRAWN]:
            size, moment = each.size or 0, self._peaks[each.devices[0], each.lifetime].moment
            title = (
                f"{size_text(size)} of {each.lifetime} memory on {device_text(each.devices)},"
                f" from line {line_of(each.op)}: {len(each.buffers)} buffers"
            ) + ", orange at the peak" * (each.start <= moment <= each.end)
            boxes = [self._box(buffer, moment) for buffer in each.buffers]
            yield Slab(title, size, boxes, range(each.start, each.end + 1), moment)
            if each.end - each.start > 3 * _CLOSE_UP and each.start <= moment <= each.end:
                start = min(max(moment - _CLOSE_UP // 2, each.start), each.end + 1 - _CLOSE_UP)
                stop = start + _CLOSE_UP
                near = [
                    box._replace(start=max(box.start, start), end=min(box.end, stop))
                    for box in boxes
                    if box.start < stop and start < box.end
                ]
                yield Slab("The same, around the peak", size, near, range(start, stop), moment)

    def _box(self, buffer: Tenant, peak: int) -> Box:
        low, high, start, end = buffer.offset, buffer.offset + buffer.size, buffer.start, buffer.end
        writer, size = writer_of(buffer, peak), size_text(buffer.size)
        title = self._title(writer)
        details = [
            *title.main,
            title.note,
            f"{size}, bytes [{low}, {high})",
            f"moments {start} to {end}",
            *[each.text for each in self._reasons.get((buffer, peak), ())],
        ]
        labels = f"{size}, {layer_of(writer) or short_name(writer)}", size
        return Box(start, end + 1, low, high, labels, "\n".join(details), start <= peak <= end)

    def _alive(self) -> Iterator[Table]:
        for (device, lifetime), peak in self._largest_first:
            rows: list[list[str | Lines]] = [
                [
                    size_text(each.size),
                    f"{each.size / peak.size:.0%}" if peak.size else "",
                    f"{each.start} to {each.end}",
                    self._title(writer_of(each, peak.moment)),
                    Lines([reason.text for reason in self._reasons[each, peak.moment]]),
                ]
                for each in peak.buffers()
            ]
            if rows:
                where = f"the {lifetime} peak of {device_text([device])}, moment {peak.moment}"
                title = f"Alive at {where}: {counted(len(rows), 'buffer')}"
                yield Table(
                    title, ["Size", "Share", "Moments", "Written by", "Why"], rows, 3, BRIEF
                )

    def _title(self, writer: Op) -> Lines:
        """Without locations, the largest weight that an op reads tells its layer."""
        layer, origin = layer_of(writer), origin_of(writer)
        notes = [short_name(writer)] * bool(layer) + [f"line {line_of(writer)}"]
        notes += [f"from {origin}"] * (origin not in (None, layer and quoted(layer)))
        notes += [f"reads {name}" for name in self._weights(writer)[:1]]
        return Lines([layer or short_name(writer)], ", ".join(notes))

    def _weights(self, op: Op) -> list[str]:
        found = self._loading.weights_read(self._plan, op)
        return [each.name for each in sorted(found, key=lambda each: -(each.size or 0))]

    def _pool_data(self, device: str, lifetime: str, peak: Peak) -> Json:
        return {
            "device": device or None,
            "lifetime": lifetime,
            "peak": peak.size if peak.is_known else None,
            "lower_bound": peak.lower_bound,
            "moment": peak.moment,
            "alive": [self._alive_data(each, peak.moment) for each in peak.buffers()],
        }

    def _alive_data(self, buffer: Tenant, now: int) -> Json:
        writer = writer_of(buffer, now)
        return {
            **_buffer_data(buffer),
            "allocation": self._numbers[self._homes[buffer]],
            "writer": op_data(writer),
            "layer": layer_of(writer),
            "weights": self._weights(writer),
            "why": [
                {"reason": kind, "text": text, "op": op and op_data(op)}
                for kind, text, op in self._reasons[buffer, now]
            ],
        }


def device_text(names: Sequence[str]) -> str:
    return ", ".join(name or "the default device" for name in names)


def allocation_data(each: Allocation) -> Json:
    return {
        **op_data(each.op),
        "devices": [name or None for name in each.devices],
        "lifetime": each.lifetime,
        "size": each.size,
        "start": each.start,
        "end": each.end,
        "freed": each.is_freed,
        "buffers": [_buffer_data(buffer) for buffer in each.buffers],
    }


def _buffer_data(buffer: Tenant) -> Json:
    life = {"start": buffer.start, "end": buffer.end}
    return {**op_data(buffer.maker), "offset": buffer.offset, "size": buffer.size, **life}
