import pytest

from pyrepro_opt import IRError, parse, to_text


def body(text):
    return f"func.func @f(%a: i32) {{\n{text}\nreturn\n}}"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (body("%0 = arith.addi %a, %b : i32"), "2:21: error: %b is not defined"),
        (body("%0 = arith.addi %a, %a : i64"), "2:17: error: %a is used as i64, but has the type"),
        (body("%a = arith.addi %a, %a : i32"), "2:1: error: %a is defined twice"),
        (body("%0 = arith.addi %a, %a"), "2:23: error: expected .*':'"),
        (body("%0 = arith.addii %a, %a : i32"), "2:6: error: .* did you mean 'arith.addi'"),
        (body("%0 = arth.addi %a, %a : i32"), "2:6: error: .* did you mean 'arith'"),
        (body("%0:2 = arith.addi %a, %a : i32"), "2:1: error: .* 1 result, but the text names 2"),
        (body("cf.br ^gone\n^here:"), r"2:7: error: the block \^gone is not defined"),
        (body('cf.assert %a, "open'), "2:15: error: this string is not closed"),
        (body('vm.x "open'), "2:6: error: this string is not closed"),
        ('module attributes {a.b = #vm.x<"open>} {}', "1:32: error: this string is not closed"),
        ("func.func @f() {\nreturn", "1:16: error: this '{' is never closed"),
        ("module attributes {a.b = array<i1: 1>} {}", "1:19: error: an array holds"),
        ("module attributes {a.b = array<index: 1>} {}", "1:19: error: an array holds"),
        (
            '"stream.async.func"() <{function_type = () -> i32, sym_name = "f",'
            ' sym_visibility = "private", tied_operands = [7 : index]}> ({}) : () -> ()',
            "1:1: error: .* tie",
        ),
        ('%0 = "util.unfoldable_constant"() <{value = 1}> : () -> i32', "1:6: .* result's type"),
        (
            '%0 = "memref.alloc"() <{operandSegmentSizes = array<i64: 0, 0>}> : () -> memref<f32>',
            "1:6: .* array<i32>",
        ),
        (
            "func.func @f(%v: vector<4xf32>) {\n"
            "hivm.hir.vsqrt ins(%v : vector<4xf32>) outs(%v : vector<4xf32>)\nreturn\n}",
            "2:1: error: .* a tensor or a memref",
        ),
        ("}", "1:1: error: expected an op"),
        ("module {" * 100 + "}" * 100, "limit"),
        (body("%0 = arith.addi %1, %a : i32\n%1 = arith.addi %a, %a : i32"), "2:6: .* dominate"),
        (body("return"), "2:1: error: .* must be the last op"),
        (body("call @g() : () -> ()"), "2:1: error: .* names @g, which is not defined"),
        (body("") + body(""), "4:2: error: .* defines @f again"),
        ("%c = arith.constant 1 : i1\n" + body('cf.assert %c, ""'), "3:11: .* isolated"),
        ("func.func @f() {\n%0 = arith.constant 1 : i1\n}", "2:6: .* not a terminator"),
    ],
)
def test_fault_is_located(text, error):
    with pytest.raises(IRError, match=error):
        parse(text)


def test_return_before_a_result_list_takes_no_operand():
    text = "func.func @f() { cf.br ^b ^a: return ^b: %x = arith.constant 1 : i1 return }"
    assert [op.name for op in parse(text).root.walk()[2:4]] == ["cf.br", "func.return"]


def test_op_with_600_results():
    types = ", ".join(["i32"] * 600)
    text = body(
        f"%r:600 = builtin.unrealized_conversion_cast to {types}\n%s = arith.addi %r#599, %r : i32"
    )
    assert "arith.addi %0#599, %0#0" in to_text(parse(text))


def test_long_chain_needs_no_recursion():
    chain = "\n".join(f"%v{i + 1} = arith.addi %v{i}, %a : i32" for i in range(5000))
    assert to_text(parse(body(f"%v0 = arith.addi %a, %a : i32\n{chain}"))).count("addi") == 5001


def test_a_result_is_not_named_as_a_use_is(opt):
    result = opt(text="%y#1 = arith.constant 1 : i32")
    assert result.stderr.startswith("<stdin>:1:1: error: the name of a result has no '#'")


@pytest.mark.parametrize(
    ("stray", "found"),
    [
        (b"\x1b[32m", "a terminal's escape code, as in a log with colours"),
        (b"\xff", "the byte 0xFF, which is not UTF-8"),
        (b"\0", "the invisible character U+0000"),
        ("\N{NO-BREAK SPACE}".encode(), "the invisible character U+00A0"),
        ("\N{ZERO WIDTH SPACE}".encode(), "the invisible character U+200B"),
        ("\N{EURO SIGN}".encode(), "'\N{EURO SIGN}'"),
    ],
)
@pytest.mark.parametrize("before", [b"", b"%0 = arith.constant "])
def test_what_cannot_be_seen_is_named(opt, tmp_path, before, stray, found):
    (path := tmp_path / "stray.mlir").write_bytes(before + stray + b"1 : i32")
    first_line = opt(str(path)).stderr.splitlines()[0]
    assert first_line.startswith(f"{path}:1:{len(before) + 1}: error: expected ")
    assert first_line.endswith(f"but found {found}")
