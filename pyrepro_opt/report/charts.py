"""Lanes, slabs, bars and plots as SVG. Each box has a tooltip, and a label if there is room."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil, floor, log2, log10
from xml.etree.ElementTree import Element, SubElement

from pyrepro_opt.ir.diagnostics import plain
from pyrepro_opt.report.content import Bars, Box, Lanes, Plot, Slab, size_text

_WIDTH, _TOP, _MARGIN = 1100, 20, 16
_LETTER = 6.6
"""About how wide a character is."""


def add(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> Element:
    spelt = {
        name.rstrip("_").replace("_", "-"): value if isinstance(value, str) else f"{value:.6g}"
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, spelt)
    element.text = text and plain(text)
    return element


class _Plot:
    """A rectangle of an SVG, with time from left to right."""

    def __init__(
        self, svg: Element, left: float, top: float, height: float, times: tuple[float, float]
    ) -> None:
        self.svg, self.left, self.top, self.bottom = svg, left, top, top + height
        self.times, self.width = times, _WIDTH - _MARGIN - left
        add(svg, "rect", class_="plot", x=left, y=top, width=self.width, height=height)

    def x(self, time: float) -> float:
        start, end = self.times
        return self.left + (time - start) / (end - start) * self.width

    def level(self, y: float, text: str) -> None:
        add(self.svg, "text", text, x=self.left - 8, y=y + 4, text_anchor="end")

    def byte_axis(self, size: int) -> None:
        height = self.bottom - self.top
        for offset in range(0, size + 1, 2 ** max(ceil(log2(size * 40 / height)), 0)):
            y, right = self.bottom - offset / size * height, self.left + self.width
            add(self.svg, "line", class_="grid", x1=self.left - 4, x2=right, y1=y, y2=y)
            self.level(y, size_text(offset))

    def time_axis(self, unit: str) -> None:
        start, end = self.times
        power = 10 ** max(floor(log10((end - start) / 10)), 0)
        step = next(power * n for n in (1, 2, 5, 10) if (end - start) / (power * n) <= 12)
        for time in range(ceil(start / step) * step, floor(end) + 1, step):
            x = self.x(time)
            add(self.svg, "line", class_="grid", x1=x, x2=x, y1=self.top, y2=self.bottom + 4)
            add(self.svg, "text", f"{time:,}", x=x, y=self.bottom + 16, text_anchor="middle")
        self.level(self.bottom + 12, f"{unit}\xa0")

    def box(self, box: Box, top: float, height: float) -> None:
        x, width = self.x(box.start), self.x(box.end) - self.x(box.start)
        shape = add(
            self.svg,
            "rect",
            class_="box marked" if box.is_marked else "box",
            x=x,
            y=top,
            width=max(width, 0.5),
            height=max(height, 0.75),
            stroke_width=min(1, width / 6, height / 6),
        )
        add(shape, "title", box.details)
        x, y = x + width / 2, top + height / 2
        for along, across, turn in ((width, height, 0), (height, width, -90)):
            for label in box.labels if across >= 13 else ():
                if len(label) * _LETTER + 4 <= along:
                    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
                    add(self.svg, "text", label, class_="label", y=4, transform=place)
                    return


def _svg(parent: Element, height: float) -> Element:
    return add(parent, "svg", viewBox=f"0 0 {_WIDTH} {height}", role="img")


def draw_lanes(parent: Element, lanes: Lanes) -> None:
    pitch, left = 28, min(max(map(len, lanes.names)) * _LETTER + 24, _WIDTH / 3)
    height = pitch * len(lanes.names)
    plot = _Plot(_svg(parent, height + 30), left, 4, height, (0, lanes.end))
    plot.time_axis(lanes.unit)
    for index, name in enumerate(lanes.names):
        plot.level(plot.top + (index + 0.5) * pitch, name)
    for box in lanes.boxes:
        plot.box(box, plot.top + box.low * pitch + 3, pitch - 6)


def draw_slab(parent: Element, slab: Slab) -> None:
    """The buffers by offset, above the sum of those that are alive."""
    tall, short, left = (300 if len(slab.boxes) > 4 else 100), 56, 76
    svg, times = _svg(parent, _TOP + tall + short + 44), (slab.moments.start, slab.moments.stop)
    plot, size = _Plot(svg, left, _TOP, tall, times), max(slab.size, 1)
    plot.byte_axis(size)

    totals = _Plot(svg, left, plot.bottom + 16, short, times)
    totals.time_axis("moment")
    totals.level(totals.top + short / 2, "alive")
    steps = _bytes_alive(slab.boxes)
    most = max([size, *[alive for _, alive in steps]])
    corners = [
        f"{totals.x(time):.1f},{totals.bottom - level / most * short:.1f}"
        for (_, before), (time, after) in pairwise([(0, 0), *steps])
        for level in (before, after)
    ]
    add(svg, "polygon", class_="live", points=" ".join(corners))

    if slab.peak in slab.moments:
        x = plot.x(slab.peak + 0.5)
        add(svg, "line", class_="peak", x1=x, x2=x, y1=_TOP - 4, y2=totals.bottom)
        add(svg, "text", "peak", x=x, y=_TOP - 8, text_anchor="middle")
    for box in slab.boxes:
        plot.box(box, plot.bottom - box.high / size * tall, (box.high - box.low) / size * tall)


def draw_bars(parent: Element, bars: Bars) -> None:
    """One below the other, with a legend. A kind of part has the same colour in each."""
    pitch, longest = 26, max(len(each.name) for each in bars.bars)
    left, most = min(longest * _LETTER + 16, _WIDTH / 3), max(each.size for each in bars.bars) or 1
    svg = _svg(parent, pitch * len(bars.bars) + 24)
    kinds = list(dict.fromkeys([kind for each in bars.bars for kind, _ in each.parts]))
    shown = {kind for each in bars.bars for kind, size in each.parts if size}
    for row, bar in enumerate(bars.bars):
        x, y = left, row * pitch
        add(svg, "text", bar.name, x=left - 8, y=y + 15, text_anchor="end")
        for kind, size in [part for part in bar.parts if part[1]]:
            width, label = size / most * (_WIDTH - left - 80), size_text(size)
            style = f"part{kinds.index(kind)}"
            shape = add(svg, "rect", class_=style, x=x, y=y, width=max(width, 1), height=pitch - 4)
            add(shape, "title", f"{kind}: {size:,} bytes")
            if len(label) * _LETTER + 4 <= width:
                add(svg, "text", label, class_="label", x=x + width / 2, y=y + 15)
            x += width
        add(svg, "text", size_text(bar.size), class_="total", x=x + 8, y=y + 15)
    legend = [(kind, f"part{index}") for index, kind in enumerate(kinds) if kind in shown]
    _legend(svg, left, pitch * len(bars.bars) + 14, legend)


def draw_plot(parent: Element, content: Plot) -> None:
    height, left = 200, 76
    svg = _svg(parent, _TOP + height + 44)
    points = [point for each in content.curves for point in each.points]
    last, most = (max([*each, 1]) for each in zip(*points, strict=True))
    plot = _Plot(svg, left, _TOP, height, (0, last * 1.02))
    plot.byte_axis(most := most + most // 16)
    plot.time_axis(content.variable)
    if content.marked is not None:
        x = plot.x(content.marked)
        add(svg, "line", class_="peak", x1=x, x2=x, y1=_TOP - 4, y2=plot.bottom)
        add(svg, "text", "input", x=x, y=_TOP - 8, text_anchor="middle")
    for index, (name, points_of_one) in enumerate(content.curves):
        places = [(plot.x(at), plot.bottom - size / most * height) for at, size in points_of_one]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        add(svg, "polyline", class_=f"curve{index}", points=line, fill="none")
        for (x, y), (at, size) in zip(places, points_of_one, strict=True):
            dot = add(svg, "circle", class_=f"dot{index}", cx=x, cy=y, r=3)
            add(dot, "title", f"{name}: {size_text(size)} at {content.variable} = {at:,}")
    names = [(each.name, f"dot{index}") for index, each in enumerate(content.curves)]
    _legend(svg, left, plot.bottom + 38, names if len(names) > 1 else [])


def _legend(svg: Element, x: float, y: float, entries: Sequence[tuple[str, str]]) -> None:
    """Each entry is a text and the class of its colour."""
    for text, style in entries:
        add(svg, "rect", class_=style, x=x, y=y - 9, width=10, height=10)
        add(svg, "text", text, x=x + 15, y=y)
        x += len(text) * _LETTER + 30


def _bytes_alive(boxes: Sequence[Box]) -> list[tuple[float, int]]:
    changes: dict[float, int] = {}
    for box in boxes:
        changes[box.start] = changes.get(box.start, 0) + box.high - box.low
        changes[box.end] = changes.get(box.end, 0) - box.high + box.low
    times = sorted(changes)
    return list(zip(times, accumulate(changes[time] for time in times), strict=True))
