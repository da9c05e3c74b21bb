"""The reader's memos never show in the result."""

import re
from pathlib import Path

import pytest

from pyrepro_opt import IRError, Op, parse, to_text
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.fields import Operand, Operands
from pyrepro_opt.text import Directive, PrintOptions, print_document, read_document
from pyrepro_opt.text.parser import Parser
from pyrepro_opt.text.reader import read_with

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
    with_data = aliases + "".join(line for line in lines if re.search("dense<|output_shape", line))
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


def test_lines_that_differ_only_in_their_names_are_parsed_once(monkeypatch):
    parses, parse_one = [], Parser.parse_statement
    monkeypatch.setattr(
        Parser, "parse_statement", lambda *given: parses.append(1) or parse_one(*given)
    )
    sums = "".join(f"  %a{n + 1} = arith.addi %a{n}, %a0 : i32\n" for n in range(50))
    parse(f"func.func @f(%a0: i32) {{\n{sums}  return\n}}\n")
    assert len(parses) == 3


def test_lines_that_never_repeat_do_not_pile_up(monkeypatch):
    monkeypatch.setattr("pyrepro_opt.text.parser._MOST_LINES", 4)
    text = "".join(f"%a{n} = arith.constant {n // 2} : index\n" for n in range(30))
    _, parser = read_with(lambda: Parser(Source("x", text), memoize=True, allow_unregistered=False))
    assert 0 < len(parser._parsed["builtin"]) <= 4
    assert read(text, memoize=True) == read(text, memoize=False)


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("%x{n} = ub.poison : i8", "%y#1 = ub.poison : i8"),
        ("%x{n} = ub.poison : i8", "%x1 = ub.poison : i8"),
        ("%x{n} = ub.poison : i8", '%y = ub.poison : i8\nloc("here")'),
        ("%x{n} = ub.poison : i8 // %a{n}", "%y = ub.poison : i8 // %b"),
        ('%x{n} = ub.poison {{a = "%a{n}"}} : i8', '%y = ub.poison {a = "%b"} : i8'),
        ("%x{n} = ub.poison {{}} : i8", "%y = ub.poison {\n  keep\n} : i8"),
        ("module {{ }}", "module { }"),
        ("func.func private @f()", "func.func private @f()\n{ return }"),
    ],
)
def test_a_line_that_only_looks_like_earlier_ones_reads_as_it_does_alone(line, last):
    text = "\n".join([*[line.format(n=n) for n in (1, 2, 3)], last, ""])
    assert read(text, memoize=True) == read(text, memoize=False)


def test_a_brace_that_ends_a_comment_opens_no_region():
    text = "func.func private @f() // {\n"
    assert read(text, memoize=True) == read(text, memoize=False)


def test_locations_that_share_their_parts_are_read_and_printed_once():
    aliases = [f"#l{n + 1} = loc(callsite(#l{n} at #l{n}))" for n in range(40)]
    functions = [f"func.func private @f{n}(i32 {{a.b = #l40}})" for n in range(3)]
    document = parse("\n".join(["#l0 = loc(unknown)", *aliases, *functions, ""]))
    assert "@f2" in to_text(document)


def test_a_fault_in_a_repeated_line_is_reported_at_the_first():
    text = "func.func @f(%a: f32) {\n" + "  arith.addi %a, %a : f32\n" * 3 + "  return\n}\n"
    with pytest.raises(IRError, match=r":2:3: error: 'arith.addi' op needs"):
        parse(text)


def test_a_function_as_a_result_keeps_its_parentheses():
    types = ["i32", "i64", "f32", "() -> i32"]
    results = [f"({each})" if "(" in each else each for each in types]
    text = "".join(f"func.func private @f{n}() -> {each}\n" for n, each in enumerate(results))
    calls = "".join(f"  %{n} = call @f{n}() : () -> {each}\n" for n, each in enumerate(results))
    document = parse(f"{text}func.func @g() {{\n{calls}  return\n}}\n")
    assert "%3 = call @f3() : () -> (() -> i32)\n" in to_text(document)


class Typed(Directive, name="memos.typed"):
    """As the manual of 0.1 had a directive written."""

    grammar = "VALUE `:` TYPE"
    takes_blanks = True

    def read(self, draft, name, type):
        draft.add_values("value", [name], [type])

    def show(self, op, out):
        return f"{out.values([op.value])} : {out.type_of(op.value)}"


class Use(Op, name="memos.use"):
    value = Operand()
    syntax = "memos.typed($value)"


def test_a_directive_that_sets_takes_blanks_and_calls_type_of_works():
    uses = [f"memos.use %arg{n} : tensor<{n}xf32>" for n in range(4)]
    arguments = ", ".join(f"%arg{n}: tensor<{n}xf32>" for n in range(4))
    printed = to_text(parse("\n".join([f"func.func @f({arguments}) {{", *uses, "return", "}"])))
    assert re.findall("memos.*", printed) == uses


class Subscripts(Directive, name="memos.subscripts"):
    grammar = "SUBSCRIPTS"

    def read(self, draft, subscripts):
        draft.add_values("indices", subscripts.operands)


class Touch(Op, name="memos.touch"):
    indices = Operands()
    syntax = "memos.subscripts($indices)"


def test_subscripts_with_equal_names_share_no_parse_with_others():
    lines = ["memos.touch [%i, %i]", "memos.touch [%i, %j]", "memos.touch [%j, %j]"]
    document = parse("\n".join(["func.func @f(%i: index, %j: index) {", *lines, "return", "}"]))
    assert [len(op.operands) for op in document.root.walk(Touch)] == [1, 2, 1]


def test_weights_that_differ_only_in_their_names_are_parsed_twice(monkeypatch):
    parses, parse_one = [], Parser.parse_statement
    monkeypatch.setattr(
        Parser, "parse_statement", lambda *given: parses.append(1) or parse_one(*given)
    )
    line = 'util.global private @w{n} = #flow.parameter.named<"m"::"k{n}"> : tensor<2xf32>\n'
    text = "".join(line.format(n=n) for n in range(50))
    printed = read(text, memoize=True)
    assert len(parses) == 2
    assert printed == read(text, memoize=False)


@pytest.mark.parametrize(
    "line",
    [
        'util.global private @a{n} : i32 loc("{word}")',
        'util.global private @a{n} {{b = "{word}", c = @a{m}}} : i32',
        'util.global private @{word}{n} {{"{word}" = "{word}"}} : i32',
        'util.global private @a{n} : tensor<2xf32, "{word}">',
        'util.global private @a{n} = dense<"0x0{m}"> : tensor<1xi8>',
        'util.global private @a{n} {{b = "\\2{m}"}} : i32 // "{word}" @a{m}',
    ],
)
def test_other_words_in_a_line_mean_what_they_do_alone(line):
    words = ["private", "private", "x", "a0", "public", "a5", "y"]
    lines = [line.format(n=n, m=n // 3 * 3, word=word) for n, word in enumerate(words)]
    text = "\n".join([*lines, ""])
    assert (printed := read(text, memoize=True)).startswith('"builtin.module"')
    assert printed == read(text, memoize=False)
