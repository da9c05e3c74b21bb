"""Prints the op graph, from the ops' fields, as iree-opt and bishengir-opt print it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from operator import attrgetter
from typing import Any

from pyrepro_opt.ir.attributes import Attribute, Speller, identifier, quoted
from pyrepro_opt.ir.constants import DenseArrayAttr
from pyrepro_opt.ir.diagnostics import Location
from pyrepro_opt.ir.document import Document, Resources
from pyrepro_opt.ir.dominance import predecessors
from pyrepro_opt.ir.fields import RegionField
from pyrepro_opt.ir.foreign import OpaqueOp
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.locations import FileLoc, LocationAttr, UnknownLoc, spell_bare
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I32, FunctionType, spell_results
from pyrepro_opt.text.aliases import AliasSpeller
from pyrepro_opt.text.limits import check_spelled_out
from pyrepro_opt.text.marks import DATA_HOLE
from pyrepro_opt.text.naming import PrintedNames
from pyrepro_opt.text.recipe import SEGMENT_SIZES
from pyrepro_opt.text.syntax import Show, syntax_of

_CHUNK = 1 << 16
_type_of = attrgetter("type")
_Form = tuple[str, Show]
"""An op's name as it is written in some region, and what prints the rest."""


class PrintOptions(NamedTuple):
    generic: bool = False
    debuginfo: bool = False
    local_scope: bool = False
    """Spell every attribute in place, with no aliases."""
    elide_elements_over: int | None = None
    elide_resources_over: int | None = None
    older: bool | None = None
    """Which version of MLIR to print for, if not the one that the document came from."""
    largest_decimal: int = Speller.largest_decimal


def print_document(document: Document, options: PrintOptions = PrintOptions()) -> str:  # noqa: B008
    return "".join(print_pieces(document, options))


def print_pieces(document: Document, options: PrintOptions) -> Iterator[str]:
    """The text as it is now. Large data turns into hex only as it is taken, a chunk at a time."""
    older = document.older if options.older is None else options.older
    root = document.root if options.older is None else _converted(document.root, older)
    names = PrintedNames(root, options.generic, older)
    printer = _FilePrinter(names, options, older, {})
    body = printer.op(root)
    aliases = printer.ordered_aliases()
    if any(printer.aliases[each][0] != name for each, name in aliases.items()):
        # Aliases are numbered in their final order, which only the first try could tell.
        printer = _FilePrinter(names, options, older, aliases)
        body = printer.op(root)
    before: list[str] = []
    after: list[str] = []
    for each, name in aliases.items():
        is_deferred = isinstance(each, LocationAttr) and each not in printer.needed_first
        (after if is_deferred else before).append(f"{name} = {printer.aliases[each][1]}\n")
    return printer.pieces(
        "".join([*before, body, "\n", *after, printer.resources(document.resources)])
    )


def _converted(root: Op, older: bool) -> Op:
    """A copy for one version of MLIR, if any op in it differs between them."""
    if any(type(op).convert is not Op.convert for op in root.walk()):
        root = root.clone()
        for op in root.walk()[1:]:
            op.convert(older)
    return root


class Printer(AliasSpeller):
    """What a directive's `show` is given."""

    def __init__(
        self,
        names: PrintedNames,
        options: PrintOptions,
        older: bool,
        preset: Mapping[Attribute, str],
    ) -> None:
        super().__init__(not options.local_scope, options.elide_elements_over, preset)
        self.names = names.values
        self._name_of = names.values.__getitem__
        self.labels = names.labels
        self.locals = names.locals
        self.options = options
        self.older = older
        self.largest_decimal = options.largest_decimal
        self.indent = ""
        self.needed_first: set[Attribute] = set()
        """The locations that are used where an alias must already be defined."""
        self._heads = names.heads
        self._dialect = "builtin"
        """The one whose prefix is left out here."""
        self._in_trailer = False
        self._forms_in: dict[str, dict[type[Op], _Form]] = defaultdict(dict)
        self._forms = self._forms_in[self._dialect]

    def _show_first(self, attribute: Attribute) -> str:
        if isinstance(attribute, LocationAttr) and not self._in_trailer:
            pending: list[Attribute] = [attribute]
            while pending:
                if (location := pending.pop()) not in self.needed_first:
                    self.needed_first.add(location)
                    pending += location.children()
        return super()._show_first(attribute)

    def _origin(self, location: Location) -> Attribute:
        if self.options.local_scope and location.origin:
            check_spelled_out(location.origin, location)
        return _origin(location)

    def newline(self) -> str:
        return f"\n{self.indent}"

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self._name_of, values))

    def type_of(self, value: Value) -> str:
        return self.show(value.type)

    def types(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.show, map(_type_of, values)))

    def result_types(self, values: Sequence[Value]) -> str:
        """What follows an arrow."""
        return spell_results(tuple(map(_type_of, values)), self)

    def argument(self, value: Value, attributes: str = "") -> str:
        """`%arg0: i32`, then the attributes' text, and the location if those are wanted."""
        text = f"{self.names[value]}: {self.show(value.type)}{attributes}"
        if self.options.debuginfo:
            self.show(origin := self._origin(value.location))  # MLIR defines an alias all the same.
            return f"{text} {origin.spell(self)}"
        return text

    def properties(self, op: Op) -> Mapping[str, Attribute]:
        """Those of an op's properties that this version of MLIR has."""
        other = "newer" if self.older else "older"
        fields = op.property_fields
        return {
            k: v for k, v in op.properties.items() if k not in fields or fields[k].only != other
        }

    def op(self, op: Op) -> str:
        name, show = self._forms.get(type(op)) or self._form(op)
        if not (results := op.results):
            return name + show(op, self)
        head = self._heads[op] if len(results) > 1 else self.names[results[0]]
        return f"{head} = {name}{show(op, self)}"

    def _form(self, op: Op) -> _Form:
        name, options = op.name, self.options
        show: Show
        if options.generic or op.syntax is None or not op.fits_syntax():
            name, show = "", _show_opaque if isinstance(op, OpaqueOp) else _show_generic
        else:
            show = syntax_of(type(op), self.older).show
            if name.count(".") == 1:
                name = name.removeprefix(f"{self._dialect}.")
        if options.local_scope or options.debuginfo:
            show = partial(_show_with_options, show)
        if type(op).fits_syntax is Op.fits_syntax:
            self._forms[type(op)] = name, show
        return name, show

    def location(self, origin: Attribute) -> str:
        """`loc(...)` after an op, where its alias may be defined later."""
        self._in_trailer = True
        text = spell_bare(origin, self)
        self._in_trailer = False
        return f"loc({text})"

    def _generic(self, op: Op) -> str:
        text = f"{quoted(op.name)}({self.values(op.operands)})"
        if op.successors:
            text += f"[{', '.join([self.labels[block] for block in op.successors])}]"
        properties = dict(self.properties(op))
        for key in properties.keys() & op.property_fields.keys() if self.older else ():
            properties[key] = op.property_fields[key].kind.converted(properties[key], to_older=True)
        if op.has_bounds and not op.has_even_operands:
            sizes = tuple([end - start for start, end in pairwise(op.bounds)])
            is_short = op.lacks_last_operand_with in properties
            properties[SEGMENT_SIZES] = DenseArrayAttr(I32, sizes[:-1] if is_short else sizes)
        # MLIR meets the regions first, and so numbers their aliases first.
        regions = ", ".join([self.region(region, shows_empty=True) for region in op.regions])
        signature = FunctionType(types_of(op.operands), types_of(op.results)).spell(self)
        if properties:
            text += f" <{self.dictionary(sorted(properties.items()))}>"
        if regions:
            text += f" ({regions})"
        if op.attributes:
            text += f" {self.dictionary(sorted(op.attributes.items()))}"
        return f"{text} : {signature}"

    def region(
        self,
        region: Region,
        field: RegionField[Any] | None = None,
        arguments: bool = True,
        shows_empty: bool = False,
    ) -> str:
        """With its `field`, a terminator that says nothing is left out. Without `arguments`, so
        is the label of the entry block."""
        assert region.parent is not None
        outer, dialect, forms = self.indent, self._dialect, self._forms
        self.indent = indent = f"{outer}  "
        self._dialect = region.parent.default_dialect
        self._forms = self._forms_in[self._dialect]
        sources = predecessors(region) if len(region.blocks) > 1 else {}
        lines = ["{"]
        for index, block in enumerate(region.blocks):
            if index or (arguments and block.arguments) or (shows_empty and not block.first):
                comment = self._sources(sources[block]) if index else ""
                lines.append(f"{outer}{self.label(block)}{comment}")
            op, last = block.first, block.last
            end = last if field and last and is_implied(last, field) else None
            while op and op is not end:
                lines.append(indent + self.op(op))
                op = op.next
        self.indent, self._dialect, self._forms = outer, dialect, forms
        lines.append(f"{outer}}}")
        return "\n".join(lines)

    def label(self, block: Block) -> str:
        arguments = ", ".join([self.argument(argument) for argument in block.arguments])
        return f"{self.labels[block]}({arguments}):" if arguments else f"{self.labels[block]}:"

    def _sources(self, blocks: list[Block]) -> str:
        labels = ", ".join([self.labels[block] for block in blocks])
        if len(blocks) == 1:
            return f"  // pred: {labels}"
        return f"  // {len(blocks)} preds: {labels}" if blocks else "  // no predecessors"

    def resources(self, kept: Resources) -> str:
        """The `{-# … #-}` section, with the blobs that were printed."""
        blobs = {
            blob.name: (blob.alignment.to_bytes(4, "little"), blob.data)
            for blob in self.blobs
            if blob.data is not None
        }
        dialects = {"builtin": blobs, **kept.get("dialect_resources", {})}
        sections = {"dialect_resources": dialects, "external_resources": {}, **kept}
        text = self._entries({**sections, "dialect_resources": dialects}, "  ")
        return f"\n{{-#\n{text}\n#-}}\n" if text else ""

    def _entries(self, entries: Mapping[str, Any], indent: str) -> str:
        lines, limit = [], self.options.elide_resources_over
        for key, value in entries.items():
            if isinstance(value, dict):
                inner = self._entries(value, f"{indent}  ")
                text = inner and f"{{\n{inner}\n{indent}}}"
            elif isinstance(value, tuple):
                is_elided = limit is not None and len('"0x"') + 2 * sum(map(len, value)) > limit
                text = "" if is_elided else self.hex(*value)
            else:
                text = quoted(value) if isinstance(value, str) else str(value).lower()
                text = "" if limit is not None and len(text) > limit else text
            lines += [f"{indent}{identifier(key)}: {text}"] if text else []
        return ",\n".join(lines)


class _FilePrinter(Printer):
    """Prints a short mark in place of large data, and `pieces` puts the hex there at the end.
    Otherwise the text of each region around a weight would hold a copy of it."""

    @cached_property
    def _large(self) -> list[tuple[bytes, ...]]:
        return []

    def hex(self, *data: bytes) -> str:
        if sum(map(len, data)) < _CHUNK:
            return super().hex(*data)
        self._large.append(data)
        return f'"0x{DATA_HOLE}{len(self._large) - 1}{DATA_HOLE}"'

    def pieces(self, text: str) -> Iterator[str]:
        for index, piece in enumerate(text.split(DATA_HOLE)):
            if index % 2 == 0:
                yield piece
                continue
            for data in self._large[int(piece)]:
                for start in range(0, len(data), _CHUNK):
                    yield data[start : start + _CHUNK].hex().upper()


def _show_generic(op: Op, out: Printer) -> str:
    return out._generic(op)


def _show_opaque(op: OpaqueOp, out: Printer) -> str:
    from pyrepro_opt.text.opaque import show_opaque

    return show_opaque(op, out)


def _show_with_options(show: Show, op: Op, out: Printer) -> str:
    if out.options.local_scope:
        for attribute in (*op.properties.values(), *op.attributes.values()):
            check_spelled_out(attribute, op.location)
    trailer = f" {out.location(out._origin(op.location))}" if out.options.debuginfo else ""
    return show(op, out) + trailer


def is_implied(last: Op, field: RegionField[Any]) -> bool:
    if last.name != field.implicit or last.operands or last.attributes:
        return False
    return not any(block.first for region in last.regions for block in region.blocks)


def _origin(location: Location) -> Attribute:
    if location.origin or location.source is None:
        return location.origin or UnknownLoc()
    return FileLoc(location.source.name, *location.source.line_and_column(location.offset))
