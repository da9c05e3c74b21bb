import random

import pytest

import pyrepro_opt
from pyrepro_opt import IRError, parse, to_text
from pyrepro_opt.ir.floats import FORMATS


def attribute(text):
    return parse(f"module attributes {{test.a = {text}}} {{}}").root.attributes["test.a"]


@pytest.mark.parametrize(
    "text",
    [
        "3.14159274 : f32",
        "9.99999974E-6 : f32",
        "1.000000e-01 : f64",
        "-0.000000e+00 : f16",
        "0x7FC00001 : f32",
        "0xFC00 : f16",
        "0x7F : f8E4M3FN",
        '"\\00\\0A\\22\\\\\\FF\\C3\\A9"',
        "[1, 2.500000e+00, 3 : i8, true, unit]",
        '{a, b = @x::@"y z", "c d" = (i32) -> (() -> f32)}',
        "array<i1: true, false>",
        "dense<[[1, 2], [3, -4]]> : tensor<2x2xi4>",
        "dense<(1.000000e+00,2.000000e+00)> : tensor<3xcomplex<f32>>",
        'dense<["a", "b"]> : tensor<2x!llvm.ptr>',
        "dense<> : tensor<0x3xf32>",
        "dense<7> : tensor<1000000000000xi64>",
        "memref<?x2xf16, strided<[?, 1], offset: 4>, 3>",
        "tuple<vector<[4]x2xi1>, tensor<*xui8>, none>",
        "affine_map<(d0, d1)[s0] -> (d0 * 2 - s0, (d0 + d1) mod 2, -d1)>",
        'loc(fused<"why">["a":1:2 to :9, callsite("f"("b":3:4) at unknown)])',
    ],
)
def test_is_spelled_as_it_was_read(text):
    assert str(attribute(text)) == text


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ('dense<"0x01000200"> : tensor<2xi16>', "dense<[1, 2]> : tensor<2xi16>"),
        ('dense<"0x0000803F"> : tensor<4xf32>', "dense<1.000000e+00> : tensor<4xf32>"),
        ('dense<"0x010001"> : tensor<3xi1>', "dense<[true, false, true]> : tensor<3xi1>"),
        ('dense<"0x010001"> : tensor<3xi1>', "dense<[true, false, true]> : tensor<3xi1>"),
        ("dense<[2, 2]> : tensor<2xi8>", "dense<2> : tensor<2xi8>"),
        ("255 : i8", "-1 : i8"),
        ("1.0e10 : f16", "0x7C00 : f16"),
        ("memref<2xf32, affine_map<(i) -> (i)>, 0>", "memref<2xf32>"),
        ("affine_map<(i) -> (2 * i + 1 + 3)>", "affine_map<(d0) -> (d0 * 2 + 4)>"),
        ("tensor < 2 x\n3 x f32 >", "tensor<2x3xf32>"),
    ],
)
def test_is_normalised(text, printed):
    assert str(attribute(text)) == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('dense<"0x010203"> : tensor<2xi16>', "takes 4 bytes, not 3"),
        ('dense<"0x0G"> : tensor<1xi8>', "two hex digits"),
        ("dense<[[1, 2], [3]]> : tensor<2x2xi8>", "do not have the shape"),
        ("dense<1> : tensor<?xi8>", "static shape"),
        ("256 : i8", "does not fit in i8"),
        ("1 : f32", "needs a decimal point"),
        ('"\\q"', "unknown escape"),
        ("{a, a}", "given twice"),
        ("affine_map<(i, j) -> (i * j)>", "not affine"),
        ("#missing", "is not defined"),
        ("[" * 1000, "limit"),
    ],
)
def test_is_refused(text, message):
    with pytest.raises(IRError, match=message):
        attribute(text)


@pytest.mark.parametrize("name", [name for name, each in FORMATS.items() if each.width <= 64])
def test_floats_keep_every_bit(name):
    format, rng = FORMATS[name], random.Random(name)
    patterns = (
        range(2**format.width)
        if format.width <= 8
        else [rng.getrandbits(format.width) for _ in range(200)]
    )
    listed = ", ".join(f"{format.spell(bits)} : {name}" for bits in patterns)
    assert [each.bits for each in attribute(f"[{listed}]").items] == list(patterns)


def test_equal_attributes_are_one_object():
    assert attribute("{a = 1, b = tensor<2xf32>}") is attribute("{b = tensor<2xf32>, a = 1 : i64}")


def test_location_alias_may_be_defined_after_its_use():
    text = 'func.func private @f() loc(fused[#a, "y":2:2])\n#a = loc("x":1:1)'
    printed = to_text(parse(text), debuginfo=True)
    assert "#loc3 = loc(fused[#loc1, #loc2])" in printed
    assert to_text(parse(printed), debuginfo=True) == printed


@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
@pytest.mark.parametrize(
    "number", ["0.1", "-0.", "1.0e-7", "65519.9", "2049.0", "1.0e39", "1.0e999"]
)
def test_decimal_floats_read_the_same_with_a_comment_among_them(element, number):
    def printed(gap):
        literal = f"dense<[[{number}, 1.5],{gap}[2.5, {number}]]> : tensor<2x2x{element}>"
        return pyrepro_opt.to_text(pyrepro_opt.parse(f"module attributes {{a.b = {literal}}} {{}}"))

    assert printed(" ") == printed("// a row\n")


def test_large_data_prints_whole_in_every_place(opt, tmp_path):
    data = bytes(range(251)).hex().upper() * 1000
    dense, size = f'dense<"0x{data}">', len(data) // 2
    text = f"""
      %a = arith.constant {dense} : tensor<{size}xi8>
      %b = arith.constant {dense} : tensor<{size}xi8>
      %c = arith.constant dense_resource<w> : tensor<{size}xi8>
      {{-# dialect_resources: {{builtin: {{w: "0x04000000{data}"}}}} #-}}"""
    printed = opt(text=text).stdout
    assert printed.count(dense) == 2 and f'w: "0x04000000{data}"' in printed
    opt("-o", tmp_path / "out.mlir", text=text)
    assert (tmp_path / "out.mlir").read_text() == printed
    assert "w: " not in opt(f"--mlir-elide-resource-strings-if-larger={size}", text=text).stdout


@pytest.mark.parametrize(
    "template",
    [
        "module attributes {a.b = #complex.number<:f32 NUMBER, NUMBER>} {}",
        "func.func @f(%a: tensor<f32>) {\n"
        "check.expect_almost_eq(%a, %a, atol NUMBER) : tensor<f32>\nreturn }",
    ],
)
@pytest.mark.parametrize(
    ("number", "bits"), [("1.0e99", "0x7F800000"), ("16777216.0", "0x4B800000")]
)
def test_a_float_that_prints_as_bits_reads_back(opt, template, number, bits):
    printed = opt(text=template.replace("NUMBER", number)).stdout
    assert bits in printed and opt(text=printed).stdout == printed
