"""One HTML page that needs nothing else: no script, no font, no request.

It is built as a tree, so that text from the IR can only ever be text.
"""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, tostring

from pyrepro_opt.report.charts import add, draw_lanes, draw_slab
from pyrepro_opt.report.content import Block, Heading, Lanes, Slab, Table

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --faint: #667085; --rule: #e2e6ec;
  --paper: #fff; --plot: #f6f8fa; --box: #a9c6e8; --marked: #f2a65a; --peak: #c2410c }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #98a2b3; --rule: #303846;
  --paper: #14181f; --plot: #1b212b; --box: #3f6899; --marked: #b4651d; --peak: #fdba74 } }
body { font: 14px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1100px; margin: 24px auto; padding: 0 24px; overflow-wrap: anywhere }
header { color: var(--faint) }
h1 { font-size: 22px; margin: 4px 0 } h1 ~ h1 { margin-top: 48px }
h2 { font-size: 15px; margin: 22px 0 6px } p { margin: 4px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th { color: var(--faint); font-weight: 500; white-space: nowrap }
th, td { text-align: left; vertical-align: top; padding: 3px 20px 3px 0;
  border-bottom: 1px solid var(--rule) }
.number { text-align: right; white-space: nowrap }
.rows { max-height: 70vh; overflow: auto }
svg { width: 100%; font-size: 11px } svg text { fill: var(--faint) }
.plot { fill: var(--plot) } .grid { stroke: var(--rule) }
.box { fill: var(--box); stroke: var(--paper) } .marked { fill: var(--marked) }
.box:hover { stroke: var(--ink); stroke-width: 1.5 }
svg .label { fill: var(--ink); text-anchor: middle; pointer-events: none }
.peak { stroke: var(--peak); stroke-dasharray: 4 3; pointer-events: none }
.live { fill: var(--box) }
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
    return f"<!doctype html>\n{tostring(html, 'unicode', method='html')}\n"


def _table(element: Element, table: Table) -> None:
    for tag, rows in (("th", [table.columns]), ("td", table.rows)):
        for cells in rows:
            row = add(element, "tr")
            for index, cell in enumerate(cells):
                add(row, tag, cell, class_="number" if index < table.numeric else "text")
