"""What the ops of `hfusion`, `mathExt` and `bufferization` compute."""

import math
from pathlib import Path

import numpy as np
import pytest
import vendors

from pyrepro_opt import IRError, load, parse, to_text

X = np.array([[-1.5, 2.5, 2.5, 0.25], [4, -3, 0.75, 4]], np.float32)
N = np.array([[3, 0, -7, 1], [2, 2, 9, 0]], np.int32)
F, J, B = "tensor<2x4xf32>", "tensor<2x4xi32>", "tensor<2x4xi1>"


def run(body, type, x=X, n=N):
    text = f"""func.func @f(%x: {F}, %n: {J}) -> {type} {{
      %o = tensor.empty() : {type}
      %c2 = arith.constant 2 : index
      %two = arith.constant 2 : i32
      {body}
      return %r : {type}
    }}"""
    return load(parse(text)).call("f", x, n).results[0]


def named(op, settings, inputs, type):
    attributes = spelled_out(settings)
    return f"%r = hfusion.{op} {{{attributes}}} ins({inputs}) outs(%o : {type}) -> {type}", type


def spelled_out(settings):
    """`fun=unary_fn:rec` as `fun = #hfusion.unary_fn<rec>`."""
    return settings.replace("=", " = #hfusion.").replace(":", "<") + ">"


CASES = [
    (named("elemwise_unary", "fun=unary_fn:relu", f"%x : {F}", F), np.maximum(X, 0)),
    (named("elemwise_unary", "fun=unary_fn:rec", f"%x : {F}", F), 1 / X),
    (named("elemwise_unary", "fun=unary_fn:vnot", f"%n : {J}", J), ~N),
    (named("elemwise_unary", "fun=unary_fn:ilogb", f"%x : {F}", F), np.frexp(X)[1] - 1),
    (named("elemwise_binary", "fun=binary_fn:mod", f"%n, %two : {J}, i32", J), np.fmod(N, 2)),
    (named("elemwise_binary", "fun=binary_fn:floordivsi", f"%n, %two : {J}, i32", J), N // 2),
    (named("elemwise_binary", "fun=binary_fn:ldexp", f"%x, %n : {F}, {J}", F), np.ldexp(X, N)),
    (named("elemwise_binary", "fun=binary_fn:vxor", f"%x, %x : {F}, {F}", F), X * 0),
    (named("compare", "compare_fn=compare_fn:vult", f"%n, %two : {J}, i32", B), N.view("u4") < 2),
    (named("cast", "round_mode=round_mode:floor", f"%x : {F}", F), np.floor(X)),
    (named("cast", "round_mode=round_mode:rint", f"%x : {F}", J), np.rint(X)),
    (
        (f"%r = hfusion.arange offset[%c2] strides[%c2, %c2] outs(%o : {J}) -> {J}", J),
        2 + 2 * np.indices((2, 4)).sum(0),
    ),
    (
        (f"%r = hfusion.cumprod %x : {F} cum_dims = [1] reverse = true -> {F}", F),
        X[:, ::-1].cumprod(1)[:, ::-1],
    ),
    (
        (f"%r = hfusion.sort ins(%n : {J}) descending = true sort_axis = -1 -> {J}", J),
        -np.sort(-N),
    ),
    ((f"%r = hfusion.histogram %n, 3 : {J} -> tensor<3xi32>", "tensor<3xi32>"), [2, 1, 2]),
    ((f"%low, %r = hfusion.mulextui %n, %n : {J}", J), (N == -7) * -14),
]


@pytest.mark.parametrize(("case", "expected"), CASES, ids=[case[0][0][13:60] for case in CASES])
def test_op(case, expected):
    np.testing.assert_allclose(run(*case), expected, rtol=1e-6)


@pytest.mark.parametrize(("left", "places"), [("true", [1, 0]), ("false", [2, 3])])
def test_a_tie_goes_to_the_side_that_is_named(left, places):
    types = "tensor<2xf32>, tensor<2xi32>"
    body = f"""%e = tensor.empty() : tensor<2xf32>
      %v, %r = hfusion.reduce_with_index {{tie_break_left = {left}}} <max> ins(%x : {F})
          outs(%e, %o : {types}) dimensions = [1] -> {types}"""
    assert run(body, "tensor<2xi32>").tolist() == places


def test_a_gather_checks_its_indices():
    body = f"%r = hfusion.gather ins(%x, %n : {F}, {J}) outs(%o : {F}) axis = 1 -> {F}"
    assert run(body, F, n=N % 4).tolist() == np.take_along_axis(X, N % 4, 1).tolist()
    with pytest.raises(IRError, match="out-of-bounds"):
        run(body, F)


def test_dynamic_sizes_must_agree():
    body = f"""%d = tensor.extract_slice %x[0, 0] [1, 4] [1, 1] : {F} to tensor<1x4xf32>
      %s = tensor.cast %d : tensor<1x4xf32> to tensor<?x4xf32>
      %r = hfusion.gather ins(%s, %n : tensor<?x4xf32>, {J}) outs(%o : {F}) axis = 1 -> {F}"""
    with pytest.raises(IRError, match="to have the size 1"):
        run(body, F, n=N % 4)


MEMORY = "memref<2xi32>"
GENERIC = f"""linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>,
    affine_map<(i) -> (i)>], iterator_types = ["parallel"]}} ins(%y, %x : {MEMORY}, {MEMORY})
    outs(%y : {MEMORY}) attrs = {{GenericAtomicRMW = "add"}} {{
  ^bb0(%old: i32, %new: i32, %out: i32):
    %sum = arith.addi %old, %new : i32
    linalg.yield %sum : i32
  }}"""
OPERANDS = f"ins(%x : {MEMORY}) outs(%y : {MEMORY})"


@pytest.mark.parametrize(
    ("update", "expected"),
    [
        (GENERIC, [4, 22]),
        (f"hfusion.store {{atomic_kind = #hfusion.atomic_kind<add>}} {OPERANDS}", [4, 22]),
        (f"hfusion.atomic_rmw {OPERANDS} atomic_kind = <max>", [1, 7]),
        (f"hfusion.atomic_cas ins(%x, %x : {MEMORY}, {MEMORY}) outs(%y : {MEMORY})", [1, 1]),
        (f"hfusion.store {OPERANDS}", None),
        (GENERIC.replace("GenericAtomicRMW", "other"), None),
    ],
)
def test_blocks_can_share_a_place_only_by_atomics(update, expected):
    text = f"""func.func @f(%x: {MEMORY}, %y: {MEMORY}) attributes {{hacc.entry}} {{
      {update}
      return
    }}"""
    inputs = np.array([1, 7], np.int32), np.ones(2, np.int32)
    program = load(parse(text), grid=3)
    if expected is None:
        with pytest.raises(IRError, match="race"):
            program.call("f", *inputs)
    else:
        assert program.call("f", *inputs).arguments[1].tolist() == expected


def test_a_tensor_keeps_what_its_local_buffer_held():
    body = f"""%m = bufferization.to_memref %x : memref<2x4xf32>
      %r = bufferization.to_tensor %m : memref<2x4xf32>
      %y = arith.negf %x : {F}
      bufferization.materialize_in_destination %y in writable %m : ({F}, memref<2x4xf32>) -> ()"""
    assert run(body, F).tolist() == X.tolist()


def test_the_other_ops_of_hfusion_pass_through():
    line = "%0 = hfusion.symbolic_dim @n {kind = #hfusion.fusion_kind<ANY_PB>} : index"
    assert line in to_text(parse(line))


@vendors.needs_ascend
@pytest.mark.parametrize("dialect", ["hfusion", "mathExt", "scope"])
def test_the_vendor_takes_both_forms_back(dialect):
    text = (Path(__file__).parents[2] / f"testdata/dialects/{dialect}.mlir").read_text()
    generic = vendors.bishengir_opt(text, "--mlir-print-op-generic")
    assert to_text(parse(generic)) == text
    assert vendors.bishengir_opt(to_text(parse(text), generic=True)).strip() == text.strip()


SAMPLES = np.array([0.5, -0.25, 1e-9, 0.999], np.float32)


@pytest.mark.parametrize(
    ("op", "given", "wanted"),
    [
        ("erfinv", [np.vectorize(math.erf)(SAMPLES).astype("f4")], SAMPLES),
        ("cyl_bessel_i0", [SAMPLES], np.i0(SAMPLES)),
        ("hypot", [SAMPLES, 2 * SAMPLES, -2 * SAMPLES], 3 * abs(SAMPLES)),
        ("nextafter", [0 * SAMPLES, SAMPLES], np.sign(SAMPLES) * np.float32(2.0**-149)),
    ],
)
def test_functions_of_whole_tensors(op, given, wanted):
    names, type = [f"%x{n}" for n in range(len(given))], "tensor<4xf32>"
    text = f"""func.func @f({", ".join(f"{name}: {type}" for name in names)}) -> {type} {{
      %r = hfusion.{op} {", ".join(names)} : {", ".join([type] * len(names))} -> {type}
      return %r : {type} }}"""
    got = load(parse(text)).call("f", *given).results[0]
    np.testing.assert_allclose(got, wanted, rtol=1e-6)
