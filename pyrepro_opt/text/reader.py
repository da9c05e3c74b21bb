"""Reads a whole file: aliases, ops and resources."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.caches import empty_caches_after
from pyrepro_opt.ir.diagnostics import IRError, Location, Source
from pyrepro_opt.ir.document import Document, Resources
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.locations import FileLoc
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.elements import BooleanHex, boolean_hex
from pyrepro_opt.text.lexemes import GAP, SUFFIX
from pyrepro_opt.text.parser import Parser
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.scope import LabelScope

P = TypeVar("P", bound=Parser)
_ALIAS = compiled(rf"([#!]{SUFFIX}){GAP}=")


def read_document(
    source: Source,
    *,
    allow_unregistered: bool = False,
    implicit_module: bool = True,
    memoize: bool = True,
    older: bool = False,
) -> Document:
    """Raises IRError for text that is not IR. It does not verify what it reads.

    `older` settles what the two versions of MLIR read differently, if the text does not.
    """
    return read_with(lambda: Parser(source, memoize, allow_unregistered), implicit_module, older)[0]


def read_with(
    new_parser: Callable[[], P], implicit_module: bool = True, older: bool = False
) -> tuple[Document, P]:
    token = boolean_hex.set(booleans := BooleanHex(older))
    try:
        document = _read(parser := new_parser(), booleans, implicit_module)
    finally:
        boolean_hex.reset(token)
    if booleans.was_in_doubt and document.older and not older:  # Known only at the text's end.
        return read_with(new_parser, implicit_module, older=True)
    return document, parser


def _read(parser: Parser, booleans: BooleanHex, implicit_module: bool) -> Document:
    source, text = parser.source, parser.text
    empty_caches_after(source)  # A text with a fault in it never becomes a document.
    block, labels = Block(), LabelScope(source)
    resources: Resources = {}
    offset = parser.skip(0)
    try:
        while offset < len(text):
            if alias := _ALIAS.match(text, offset):
                offset = parser.skip(parser.define_alias(alias[1], offset, alias.end()))
            elif text.startswith("{-#", offset):
                offset = parser.skip(_read_resources(parser, offset, resources))
            else:
                offset = parser.statement(offset, block, labels, "builtin")
    except RecursionError:
        raise parser.error(
            offset, "attributes in here nest deeper than the limit of the stack"
        ) from None
    labels.finish()
    parser.values.finish()
    parser.is_older |= booleans.was_packed
    for op in parser.versioned if parser.is_older else ():
        for key, value in op.properties.items():
            op.set_property(key, op.property_fields[key].kind.converted(value, to_older=False))
    for op in () if parser.is_older else parser.stricter:
        op.verify_newer()
    root = _root(block, source, implicit_module)
    for op in parser.ambiguous:
        op.disambiguate()
    return Document(root, parser.is_older, resources)


def _read_resources(parser: Parser, start: int, resources: Resources) -> int:
    sections, end = parser.parse(parser.structure, "resources", start, parser.actions)
    for name, data in sections.get("dialect_resources", {}).pop("builtin", {}).items():
        blob = parser.actions.blob(name)
        try:
            raw = bytes.fromhex(data[2:]) if str(data)[:2] == "0x" else b""
        except ValueError:
            raw = b""
        if len(raw) < 4:
            raise parser.error(start, f"the resource '{name}' needs hex data after its alignment")
        blob.alignment, blob.data = int.from_bytes(raw[:4], "little"), raw[4:]
    for section, owners in sections.items():
        if section not in ("dialect_resources", "external_resources"):
            raise parser.error(start, f"a file has no section '{section}'")
        resources.setdefault(section, {}).update(owners)
    return end


def _root(block: Block, source: Source, implicit_module: bool) -> Op:
    ops = block.ops
    if len(ops) == 1 and (ops[0].name == "builtin.module" or not implicit_module):
        return ops[0].detach()
    if not implicit_module:
        where = ops[1].location if ops else Location(source)
        raise IRError(where, f"without an implicit module a file holds one op, not {len(ops)}")
    # The module stands nowhere in the text, and gets the location that mlir-opt gives it.
    part = f"within split at {source.name}:{source.split_line} offset "
    location = Location(source, 0, FileLoc(part if source.split_line else source.name, 0, 0))
    return registry.op_named("builtin.module").build(location, body=Region([block]))
