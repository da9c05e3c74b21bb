"""The reader's memos and the printer's templates never show in the result."""

import re
from pathlib import Path

import pytest

from pyrepro_opt import IRError, parse, to_text
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.text import PrintOptions, print_document, read_document
from pyrepro_opt.text.parser import Parser
from pyrepro_opt.text.templates import Templates

DIALECTS = sorted((Path(__file__).parents[2] / "testdata" / "dialects").glob("*.mlir"))
SIZE = re.compile(r"(?<=<)[1-9]\d?(?=x)")


def read(text, memoize):
    """The generic form with every location, or the error."""
    try:
        document = read_document(Source("x", text), allow_unregistered=True, memoize=memoize)
    except IRError as error:
        return str(error)
    return print_document(document, PrintOptions(generic=True, debuginfo=True, local_scope=True))


def with_variants(part):
    """The ops of a test case four times, with other sizes, symbols and numbers."""
    lines = [each for each in part.partition("{-#")[0].splitlines() if each.strip()[:2] != "//"]
    aliases, ops = re.split(r"(?m)^(?=module)", "\n".join(lines), maxsplit=1)
    with_data = aliases + "".join(line for line in lines if "dense<" in line)
    fixed = set(SIZE.findall(with_data))

    def variant(number):
        text = SIZE.sub(lambda size: size[0] + ("" if size[0] in fixed else str(number)), ops)
        text = re.sub(r"(?m)(constant \d)( : index)$", rf"\g<1>{number}\2", text)
        return re.sub(r"@(\w+)", rf"@\1_{number}", text)

    return "\n".join([aliases, *map(variant, range(4))]) + "\n"


@pytest.mark.parametrize("path", DIALECTS, ids=lambda path: path.stem)
def test_statements_that_differ_in_types_and_literals_read_as_they_do_alone(path):
    for part in path.read_text(encoding="utf-8").split("// -----"):
        text = with_variants(part)
        assert (printed := read(text, memoize=True)).startswith('"builtin.module"')
        assert printed == read(text, memoize=False)


@pytest.mark.parametrize("path", DIALECTS, ids=lambda path: path.stem)
def test_templates_print_what_the_syntax_does(path, monkeypatch):
    parts = path.read_text(encoding="utf-8").split("// -----")
    documents = [read_document(Source("x", with_variants(part))) for part in parts]
    texts = [print_document(each) for each in documents]
    monkeypatch.setattr(Templates, "show", lambda self, op, *_: self._out.custom(op))
    assert texts == [print_document(each) for each in documents]


def function(number):
    type = f"tensor<{number}xf32>"
    return (
        f"func.func @f{number}(%a: {type}, %n: index) -> f32 {{\n"
        f"  %c = arith.constant {number} : index\n"
        f"  %b = scf.for %i = %c to %n step %c iter_args(%x = %a) -> ({type}) {{\n"
        f"    scf.yield %x : {type}\n"
        "  }\n"
        f"  %e = tensor.extract %b[%c] : {type}\n"
        "  return %e : f32\n"
        "}\n"
    )


def test_more_functions_of_one_form_take_no_more_parses(monkeypatch):
    parses, parse_one = [], Parser.parse_statement
    monkeypatch.setattr(
        Parser, "parse_statement", lambda *given: parses.append(1) or parse_one(*given)
    )

    def count(functions):
        parses.clear()
        parse("".join(map(function, range(1, functions))))
        return len(parses)

    assert count(50) == count(5)


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("%x{n} = arith.constant {n} : i8", "%y = arith.constant 256 : i8"),
        ("%x{n} = arith.constant {n} : i8", "%y = arith.constant 7 : i16"),
        ("%x{n} = arith.constant {n} : i8", "%y = arith.constant @a : i8"),
        ("%x{n} = tensor.empty() : tensor<{n}xf32>", "%y = tensor.empty() : tensor<4xfoo>"),
        ("%x{n} = tensor.empty() : tensor<{n}xf32>", "%y = tensor.empty() : !no.such<4>"),
        ("%x{n} = tensor.empty() : tensor<{n}xf32>", "%y = tensor.empty() : %x1"),
        ("%x{n} = util.global.load @g{n} : i32", "%y = util.global.load @%x1 : i32"),
        ("%x{n} = util.global.load @g{n} : i32", "%y = util.global.load @a::@b : i32"),
        ("util.global @g{n} : i32", "util.global @a::@b : i32"),
        ("func.func private @f() // @g{n}", "func.func private @f() // @h"),
        (
            "%x{n} = tensor.empty() {{a = tensor<{n}xf32>}} : !two",
            "%y = tensor.empty() {a = tensor<9xf32>} : !two",
        ),
        (
            "%x{n} = arith.cmpi eq, %t{n}, %t{n} : tensor<{n}xi32>\n%t{n} = ub.poison : tensor<{n}xi32>",  # noqa: E501
            "%y = arith.cmpi eq, %u, %u : vector<9xi8>\n%u = ub.poison : vector<9xi8>",
        ),
        ("module {{\n}}", "module {\n  a = 1\n}"),
        ("builtin.module {{\n}}", "builtin.module {}"),
        ("%x{n} = ub.poison {{}} : i8", "%y = ub.poison {\n  keep\n} : i8"),
        ("%x{n} = ub.poison : tensor<{n}xf32>", "%y = ub.poison : tensor<4xf32, @a>"),
        ("%x{n} = ub.poison : tensor<{n}xf32, {{}}>", "%y = ub.poison : tensor<1xf32, {\n a\n}>"),
        (
            "%x{n} = memref.alloc() {{alignment = 8, a = memref<{n}xi8>}} : memref<{n}xi8>",
            "%y = memref.alloc() {alignment = 8, a = memref<9xi8>} : memref<9xi8>",
        ),
        ("%x{n} = ub.poison : i8", "%y#1 = ub.poison : i8"),
        (
            "func.func private @f{n}(!a.b<{n}>, tensor<{n}xf32>)",
            "func.func private @g(!a.b<tensor<foo>>, tensor<foo>)",
        ),
    ],
)
def test_a_line_that_only_looks_like_earlier_ones_reads_as_it_does_alone(line, last):
    lines = ["!two = tensor<2xf32>", *[line.format(n=n) for n in (1, 2, 3)], last]
    text = "\n".join(lines) + "\n"
    assert read(text, memoize=True) == read(text, memoize=False)


def test_a_brace_that_ends_a_comment_opens_no_region():
    text = "func.func private @f() // {\n"
    assert read(text, memoize=True) == read(text, memoize=False)


def test_locations_that_share_their_parts_are_searched_for_blanks_once():
    aliases = [f"#l{n + 1} = loc(callsite(#l{n} at #l{n}))" for n in range(40)]
    functions = [f"func.func private @f{n}(i32 {{a.b = #l40}})" for n in range(3)]
    document = parse("\n".join(["#l0 = loc(unknown)", *aliases, *functions, ""]))
    assert "@f2" in to_text(document)


def test_a_fault_in_a_repeated_line_is_reported_at_the_first():
    text = "func.func @f(%a: f32) {\n" + "  arith.addi %a, %a : f32\n" * 3 + "  return\n}\n"
    with pytest.raises(IRError, match=r":2:3: error: 'arith.addi' op needs"):
        parse(text)


def test_a_fault_in_a_repeated_line_is_reported_in_the_block_that_runs_first():
    wrong = "arith.addi %a, %a : f32"
    lines = ["cf.br ^one", "^two:", wrong, "return", "^one:", wrong, "cf.br ^two"]
    with pytest.raises(IRError, match=r":7:1: error: 'arith.addi' op needs"):
        parse("\n".join(["func.func @f(%a: f32) {", *lines, "}"]))


def test_a_function_as_a_result_keeps_its_parentheses():
    types = ["i32", "i64", "f32", "() -> i32"]
    results = [f"({each})" if "(" in each else each for each in types]
    text = "".join(f"func.func private @f{n}() -> {each}\n" for n, each in enumerate(results))
    calls = "".join(f"  %{n} = call @f{n}() : () -> {each}\n" for n, each in enumerate(results))
    document = parse(f"{text}func.func @g() {{\n{calls}  return\n}}\n")
    assert "%3 = call @f3() : () -> (() -> i32)\n" in to_text(document)
