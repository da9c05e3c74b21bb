"""One HTML page that needs nothing else: no script, no font, no request.

It is built as a tree, so that text from the IR can only ever be text.
"""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, tostring

from pyrepro_opt.report.charts import add, draw_bars, draw_lanes, draw_plot, draw_slab
from pyrepro_opt.report.content import Bars, Block, Heading, Lanes, Lines, Plot, Slab, Table

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --faint: #667085; --rule: #e2e6ec;
  --paper: #fff; --plot: #f6f8fa; --box: #a9c6e8; --marked: #f2a65a; --peak: #c2410c }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #98a2b3; --rule: #303846;
  --paper: #14181f; --plot: #1b212b; --box: #3f6899; --marked: #b4651d; --peak: #fdba74 } }
body { font: 14px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1100px; margin: 24px auto; padding: 0 24px; overflow-wrap: anywhere }
header { color: var(--faint) }
h1 { font-size: 22px; margin: 4px 0 } h1 ~ h1 { margin-top: 32px }
h2 { font-size: 15px; margin: 22px 0 6px } p { margin: 4px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th { color: var(--faint); font-weight: 500; white-space: nowrap }
th, td { text-align: left; vertical-align: top; padding: 3px 20px 3px 0;
  border-bottom: 1px solid var(--rule) }
.number { text-align: right; white-space: nowrap }
td div { overflow-wrap: break-word } .note { color: var(--faint); font-size: 12px }
.rows { max-height: 70vh; overflow: auto }
svg { width: 100%; font-size: 11px } svg text { fill: var(--faint) }
.plot { fill: var(--plot) } .grid { stroke: var(--rule) }
.box { fill: var(--box); stroke: var(--paper) } .marked { fill: var(--marked) }
.box:hover { stroke: var(--ink); stroke-width: 1.5 }
svg .label { fill: var(--ink); text-anchor: middle; pointer-events: none }
.peak { stroke: var(--peak); stroke-dasharray: 4 3; pointer-events: none }
.live, .part0 { fill: var(--box) } .part5 { fill: var(--marked) }
.part1 { fill: #9b7fd180 } .part2 { fill: #3fa89680 } .part3 { fill: #7fae4580 }
.part4 { fill: #8a94a680 } svg .total { fill: var(--ink); font-weight: 600 }
polyline { stroke-width: 2 } .curve0 { stroke: #e07b1a } .dot0 { fill: #e07b1a }
.curve1 { stroke: #3b82c4 } .dot1 { fill: #3b82c4 }
"""


def page(title: str, blocks: Sequence[Block]) -> str:
    html = Element("html", lang="en")
    head, body = add(html, "head"), add(html, "body")
    add(head, "meta", charset="utf-8")
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    add(head, "meta", http_equiv="Content-Security-Policy", content=policy)
    add(head, "meta", name="viewport", content="width=device-width")
    add(head, "title", title)
    add(head, "style", _STYLE)
    add(body, "header", title)
    for block in blocks:
        match block:
            case str():
                add(body, "p", block)
            case Heading():
                add(body, "h1", block.text)
            case Table():
                add(body, "h2", block.title)
                _table(add(add(body, "div", class_="rows"), "table"), block)
            case Lanes():
                add(body, "h2", "Work by lane and time; the critical path is orange")
                draw_lanes(body, block)
            case Slab():
                add(body, "h2", block.title)
                draw_slab(body, block)
            case Bars():
                add(body, "h2", block.title)
                draw_bars(body, block)
            case Plot():
                add(body, "h2", block.title)
                draw_plot(body, block)
    return f"<!doctype html>\n{tostring(html, 'unicode', method='html')}\n"


def _table(element: Element, table: Table) -> None:
    for tag, rows in (("th", [table.columns]), ("td", table.rows)):
        for cells in rows:
            row = add(element, "tr")
            for index, cell in enumerate(cells):
                style = "number" if index < table.numeric else "text"
                holder = add(row, tag, cell if isinstance(cell, str) else None, class_=style)
                if isinstance(cell, Lines):
                    for line in cell.main:
                        add(holder, "div", line)
                    add(holder, "div", cell.note, class_="note")
