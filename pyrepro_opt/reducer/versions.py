"""The versions of a program on its way down, as text that has been read back and verified."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import Location, Source
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.graph import Argument
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.lint.settings import comments_in
from pyrepro_opt.text import PrintOptions, print_document, read_document


class Size(NamedTuple):
    """Only a version of a lesser size is tested, so a search always ends."""

    work: int
    """The ops that are not constants."""
    ops: int
    links: int
    """Operands, results, blocks, their arguments and the distinct ways between them."""
    dimensions: int
    """The sum of the static sizes in the types of its values."""
    characters: int


class Version(NamedTuple):
    text: str
    size: Size
    offsets: Sequence[int]
    """For each op and block argument, where it stood in the input."""


class Form(NamedTuple):
    """How the versions of one input are written and read."""

    source: Source
    allow_unregistered: bool = False
    options: PrintOptions = PrintOptions()

    def parse(self, source: Source) -> Document:
        document = read_document(source, allow_unregistered=self.allow_unregistered)
        verify(document.root)
        return document

    def text_of(self, document: Document) -> str:
        """Of all comments it keeps the stated launches, since those change what is linted."""
        verify(document.root)
        launches = comments_in(self.source, "launch")
        header = "".join(f"// pyrepro-lint: launch{rest.rstrip()}\n" for _, rest in launches)
        return header + print_document(document, self.options)

    def reread(self, document: Document, text: str) -> tuple[Version, Document]:
        """What a user would get from the text of the document. Raises IRError if that is no IR."""
        offsets = [each.location.offset for each in _located(document.root)]
        again = self._placed(text, offsets)
        return Version(text, _size(again.root, text), offsets), again

    def read(self, version: Version) -> Document:
        return self._placed(version.text, version.offsets)

    def _placed(self, text: str, offsets: Sequence[int]) -> Document:
        """Each op keeps its place in the input, by which a test can tell that it is the same."""
        document = self.parse(Source(self.source.name, text))
        for each, offset in zip(_located(document.root), offsets, strict=False):
            location = Location(self.source, offset, each.location.origin)
            if isinstance(each, Op):
                each.location = location
            else:
                each.set_location(location)
        return document


def _located(root: Op) -> list[Op | Argument]:
    found: list[Op | Argument] = []
    for op in root.walk():
        found.append(op)
        found += [each for r in op.regions for block in r.blocks for each in block.arguments]
    return found


def _size(root: Op, text: str) -> Size:
    ops = root.walk()
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    values = [each for op in ops for each in op.results]
    values += [each for block in blocks for each in block.arguments]
    shapes = [each.type.shape for each in values if isinstance(each.type, ShapedType)]
    return Size(
        work=sum(op.constant() is None for op in ops),
        ops=len(ops),
        links=len(blocks) + len(values) + sum(len(e.operands) + len({*e.successors}) for e in ops),
        dimensions=sum(max(size, 0) for shape in shapes for size in shape),
        characters=len(text),
    )
