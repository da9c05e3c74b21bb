"""Every way through the front end gives the same IR, for all of testdata/."""

from pathlib import Path

import pytest

from pyrepro_opt import IRError, parse, to_text
from pyrepro_opt.api.sources import split
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.text import PrintOptions, print_document, read_document

TESTDATA = Path(__file__).parents[2] / "testdata"
DIALECTS = sorted((TESTDATA / "dialects").glob("*.mlir"))
LAYOUTS = {
    "one line": lambda text: " ".join(line.split("  //")[0] for line in text.splitlines()),
    "CRLF, tabs and a BOM": lambda text: "\ufeff" + text.replace("\n  ", "\r\n\t"),
    "comments": lambda text: text.replace("\n", ' // } "%x = 注释\n'),
    "CR alone": lambda text: "// A comment.\r" + text.replace("\n", "\r"),
    "broken after commas": lambda text: text.replace(", %", ",\n%"),
}


def cases(path):
    """The parts of a file, less their comment lines."""
    for part in split(Source(path.name, path.read_text(encoding="utf-8")), at_markers=True):
        lines = [
            line for line in part.source.text.splitlines() if not line.lstrip().startswith("//")
        ]
        yield "\n".join(lines).strip() + "\n"


def each_file(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(TESTDATA)))


@each_file(DIALECTS)
def test_prints_what_it_read(path):
    for text in cases(path):
        assert to_text(parse(text)) == text


@each_file(DIALECTS)
def test_generic_form_keeps_the_meaning(path):
    for text in cases(path):
        document = parse(text)
        again = parse(to_text(document, generic=True))
        again.older = document.older
        assert to_text(again) == text


@each_file(DIALECTS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_matter(path, layout):
    for text in cases(path):
        assert to_text(parse(LAYOUTS[layout](text))) == text


@each_file(sorted(TESTDATA.rglob("*.mlir")))
def test_memos_change_nothing(path):
    def read(text, memoize):
        try:
            document = read_document(Source("x", text), allow_unregistered=True, memoize=memoize)
        except IRError as error:
            return str(error)
        return [(op.name, op.location.offset) for op in document.root.walk()], print_document(
            document, PrintOptions(generic=True)
        ) if path.parent.name != "invalid" else None

    for text in cases(path):
        assert read(text, memoize=True) == read(text, memoize=False)
