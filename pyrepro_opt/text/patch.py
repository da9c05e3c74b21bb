"""Turns edits of the op graph into the least edits of the text that it was read from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.fields import RegionField
from pyrepro_opt.ir.foreign import OpaqueOp
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.lexemes import SUFFIX
from pyrepro_opt.text.marks import REGION_HOLE
from pyrepro_opt.text.merge import merge
from pyrepro_opt.text.naming import PrintedNames
from pyrepro_opt.text.printer import Printer, PrintOptions, is_implied
from pyrepro_opt.text.reader import read_with
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.verbatim import TextRange, VerbatimParser

Item = Op | Block
"""What stands in a region: an op, or a block's label."""

_HOLE = compiled(rf'"{REGION_HOLE}(\d+)"')
"""Stands for a region while the op around it is compared and printed. The region's own text is
patched apart, and put back after."""
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*)?(?=\r?\n|\Z)")
_NAME = compiled(f"[%^]{SUFFIX}")


class Patch:
    """Reads `source`. After any edits of `document`, `text()` is the source with just those.

    New ops become new lines, with names that the text does not have. A changed op changes in the
    tokens that must. All else stays as written: comments, names, aliases and line endings.
    """

    def __init__(self, source: Source, allow_unregistered: bool = False) -> None:
        self._text = source.text
        self._newline = "\r\n" if "\r\n" in source.text else "\n"
        self.document, parser = read_with(lambda: VerbatimParser(source, allow_unregistered))
        self._parser = parser
        self._regions = list(parser.braces)
        self._numbers = {region: number for number, region in enumerate(self._regions)}
        self._taken = dict.fromkeys(_NAME.findall(source.text), 0)
        """Each name in use, and the last suffix that was tried for it."""
        self._items = {region: self._items_of(region) for region in self._regions}
        self._top = self._top_items()
        self._written = {item: self._with_holes(item) for item in parser.ranges}
        self._name_everything()
        self._printed = {item: self._print(item) for item in parser.ranges}
        self._originals: dict[Item, Item] = {}
        """For an op that a pass built anew in place of a written one, that written op."""

    def text(self) -> str:
        self._match_rebuilt_ops()
        self._name_everything()
        return self._sequence(TextRange(0, len(self._text)), self._top, self._top_items(), "")

    def _top_items(self) -> list[Item]:
        root = self.document.root
        return [root] if root in self._parser.ranges else self._items_of(root.regions[0])

    def _items_of(self, region: Region) -> list[Item]:
        owner, ranges, items = region.parent, self._parser.ranges, list[Item]()
        assert owner is not None
        field = next((each for each in owner.region_fields if region in each.all(owner)), None)
        for index, block in enumerate(region.blocks):
            ops = block.ops
            if field and ops and ops[-1] not in ranges and is_implied(ops[-1], field):
                ops.pop()
            items += [block, *ops] if index or block in ranges else ops
        return items

    def _with_holes(self, item: Item) -> str:
        (offset, end), pieces = self._parser.ranges[item], []
        regions = item.regions if isinstance(item, Op) else ()
        braces = self._parser.braces
        for extent, number in sorted((braces[r], self._numbers[r]) for r in regions if r in braces):
            pieces += [self._text[offset : extent.start], _hole(number)]
            offset = extent.end
        return "".join([*pieces, self._text[offset:end]])

    def _match_rebuilt_ops(self) -> None:
        parser, ops = self._parser, self.document.root.walk()
        alive = set(ops)
        gone = {_identity(op): op for op in parser.ranges if isinstance(op, Op) and op not in alive}
        for op in ops:
            if op not in parser.ranges and (old := gone.pop(_identity(op), None)):
                self._originals[op] = old
                if old in parser.heads and len(op.results) >= len(old.results):
                    self._keep_names(op, old)

    def _keep_names(self, op: Op, old: Op) -> None:
        names = self._parser.value_names
        names.update(zip(op.results, [names[each] for each in old.results], strict=False))
        added = op.results[len(old.results) :]
        names.update({result: self._fresh("%sync") for result in added})
        self._parser.heads[op] = ", ".join(
            [self._parser.heads[old], *map(names.__getitem__, added)]
        )

    def _name_everything(self) -> None:
        """The user's names, and for what is new, the printer's where those are free."""
        parser, older = self._parser, self.document.older
        names = PrintedNames(self.document.root, False, older)
        for value, name in names.values.items():
            if value not in parser.value_names:
                hint = "%sync" if name[1].isdigit() else name.partition("#")[0]
                parser.value_names[value] = self._fresh(hint)
        for block, label in names.labels.items():
            if block not in parser.labels:
                parser.labels[block] = self._fresh(label)
        names.values, names.labels = parser.value_names, parser.labels
        names.heads = {
            op: parser.heads.get(op) or ", ".join([names.values[each] for each in op.results])
            for op in names.heads
        }
        names.locals = {op: [*op.text.locals] for op in names.locals if isinstance(op, OpaqueOp)}
        self._printers = {
            generic: _HeaderPrinter(self, names, generic) for generic in (False, True)
        }

    def _fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._taken[wanted] += 1
            name = f"{wanted}_{self._taken[wanted]}"
        self._taken[name] = 0
        return name

    def _print(self, item: Item, indent: str = "") -> str:
        """In the form that the user chose for it, with holes for the regions that were written."""
        if isinstance(item, Block):
            return self._printers[False].label(item)
        source, offset, _ = item.location
        printer = self._printers[source is not None and self._text.startswith('"', offset)]
        printer.indent = indent
        return Printer.op(printer, item)

    def _spell(self, item: Item, indent: str) -> str:
        old = self._originals.get(item, item)
        if old in self._written:
            text = merge(self._written[old], self._printed[old], self._print(item))
            if text != self._written[old] and "\n" not in self._written[old]:
                text = text.replace("\n", f"{self._newline}{indent}")
        else:
            text = self._print(item, indent).replace("\n", self._newline)
        return _HOLE.sub(lambda hole: self._region(self._regions[int(hole[1])], indent), text)

    def _region(self, region: Region, indent: str) -> str:
        start, end = self._parser.braces[region]
        inside = TextRange(start + 1, end - 1)
        items = self._items[region], self._items_of(region)
        return f"{{{self._sequence(inside, *items, f'{indent}  ')}}}"

    def _sequence(
        self, extent: TextRange, old: Sequence[Item], new: Sequence[Item], indent: str
    ) -> str:
        """The text of `extent`, in which `old` stood, with `new` in their place."""
        text, ranges = self._text, self._parser.ranges
        places = {item: index for index, item in enumerate(old)}
        first = next((item for item in old if isinstance(item, Op)), None)
        indent = self._indent_at(ranges[first].start, indent) if first else indent
        pieces, offset, done = list[str](), extent.start, 0

        def drop(items: Sequence[Item]) -> None:
            nonlocal offset
            for start, end in map(ranges.__getitem__, items):
                pieces.append(re.sub(r"\r?\n[ \t]*\Z", "", text[offset:start]))
                offset = end

        for item in new:
            place = places.get(self._originals.get(item, item), -1)
            if place >= done:
                drop(old[done:place])
                start, end = ranges[old[place]]
                pieces += [text[offset:start], self._spell(item, self._indent_at(start, indent))]
                offset, done = end, place + 1
            else:
                # A comment at the end of a line stays there, and one above an op stays above it.
                if rest := _REST_OF_LINE.match(text, offset):
                    pieces.append(rest[0])
                    offset = rest.end()
                pieces += [self._newline, indent, self._spell(item, indent)]
        drop(old[done:])
        return "".join([*pieces, text[offset : extent.end]])

    def _indent_at(self, offset: int, otherwise: str) -> str:
        window = max(offset - 200, 0)  # A whole module can stand on one line.
        before = self._text[window:offset].rpartition("\n")[2]
        return otherwise if before.strip() else before


class _HeaderPrinter(Printer):
    def __init__(self, patch: Patch, names: PrintedNames, generic: bool) -> None:
        options = PrintOptions(generic=generic, local_scope=True)
        super().__init__(names, options, patch.document.older, {})
        self._numbers = patch._numbers

    def region(
        self,
        region: Region,
        field: RegionField[Any] | None = None,
        arguments: bool = True,
        shows_empty: bool = False,
    ) -> str:
        if region in self._numbers:
            return _hole(self._numbers[region])
        return super().region(region, field, arguments, shows_empty)


def _hole(number: int) -> str:
    return f'"{REGION_HOLE}{number}"'


def _identity(op: Op) -> tuple[str, int]:
    return op.name, op.location.offset
