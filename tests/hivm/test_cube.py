"""The cube's rarer operands: tiled images, pairs of `i4`s, and shared scales."""

import ml_dtypes
import numpy as np
import pytest
import vendors
from hivm.conftest import expand

from pyrepro_opt import IRError, Verdict, lint, load, parse
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.numerics.arrays import type_of_dtype


def type_of(array):
    return TensorType(array.shape, type_of_dtype(array.dtype))


def function(body, chip="Ascend910B1", **arrays):
    """`%r` is its result, of the type of `%o`."""
    head = ", ".join(f"%{name}: {type_of(array)}" for name, array in arrays.items())
    result = type_of(arrays["o"])
    return expand(f"""module attributes {{hacc.target = #hacc.target<"{chip}">}} {{
      func.func @f({head}) -> {result} {{
        %yes = arith.constant 1 : i1
        %no = arith.constant 0 : i1
        %c0 = arith.constant 0 : index
        %r = {body} -> {result}
        return %r : {result} }} }}""")


def result(text, arrays):
    return load(parse(text)).call("f", *arrays.values()).results[0]


def convolved(image, weights, groups):
    """With one zero on each side of each spatial axis."""
    image = np.pad(image.astype("f4"), [(0, 0)] * 2 + [(1, 1)] * (image.ndim - 2))
    space = np.subtract(image.shape[2:], weights.shape[2:]) + 1
    out, channels = np.zeros((len(image), len(weights), *space), "f4"), weights.shape[1]
    for batch, filter, *at in np.ndindex(out.shape):
        first = filter // (len(weights) // groups) * channels
        window = [slice(i, i + n) for i, n in zip(at, weights.shape[2:], strict=True)]
        seen = image[batch, first : first + channels, *window]
        out[batch, filter, *at] = (seen * weights[filter]).sum()
    return out


@vendors.needs_ascend
@pytest.mark.parametrize(
    ("image", "weights", "groups"),
    [
        ((2, 6, 9), (4, 3, 3), 2),
        ((2, 40, 3, 5), (6, 20, 2, 3), 2),
        ((1, 3, 4, 4), (18, 3, 3, 3), 1),
        ((2, 18, 3, 2, 4), (4, 18, 2, 3, 3), 1),
        ((1, 4, 3, 2, 4), (4, 2, 2, 1, 3), 2),
    ],
)
def test_a_convolution_is_the_same_on_the_vendor_s_tiles(image, weights, groups):
    rng = np.random.default_rng(0)
    x, w = (rng.integers(-2, 3, shape).astype("f2") for shape in (image, weights))
    wanted = convolved(x, w, groups)
    arrays = {"x": x, "w": w, "o": 0 * wanted}
    settings = f"{{groups = {groups} : i32, padding = 1 : i32}}"
    text = function(f"h.Conv{x.ndim - 2}dL1 {settings} ins[%x, %w, %yes] outs[%o]", **arrays)
    tiled = vendors.run("bishengir-opt", "-hivm-normalize-convops", text=text)
    assert "C1HWNC0" in tiled
    for each in (text, tiled):
        np.testing.assert_array_equal(result(each, arrays), wanted)


def test_a_byte_holds_two_i4s_of_a_row():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-8, 8, shape) for shape in ((3, 8), (8, 6)))
    left, right = ((each[:, ::2] & 15 | each[:, 1::2] << 4).astype("i1") for each in (a, b))
    arrays = {"a": left, "b": right, "o": np.zeros((3, 6), "i4")}
    op = "h.mmadL1 {enable_I4} ins[%a, %b, %yes, %c0, %c0, %c0] outs[%o]"
    np.testing.assert_array_equal(result(function(op, **arrays), arrays), a @ b)
    with pytest.raises(IRError, match="untransposed"):
        result(function(op.replace("{", "{b_transpose, "), **arrays), arrays)


def scaled_factors():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, n).astype(ml_dtypes.float8_e5m2) for n in ((32, 128), (128, 32)))
    s, t = rng.integers(125, 130, (2, 32, 4)).astype("u1")
    left, right = (x.astype("f8") * np.exp2(e - 127.0).repeat(32, 1) for x, e in ((a, s), (b.T, t)))
    return {"a": a, "b": b, "s": s.view("i1"), "t": t.view("i1")}, left @ right.T


FORMATS = "{lhsFormat = 1 : i32, rhsFormat = 1 : i32}"


@pytest.mark.parametrize("as_bytes", [False, True])
@pytest.mark.parametrize(
    "op",
    [
        f"hfusion.matmul_mx {FORMATS} ins[%a, %b, %s, %t] outs[%o]",
        f"h.mmadmxL1 {FORMATS} ins[%a, %b, %s, %t, %no, %c0, %c0, %c0] outs[%o]",
    ],
)
def test_each_32_along_k_share_a_scale(op, as_bytes):
    arrays, product = scaled_factors()
    arrays = {name: each.view("i1") if as_bytes else each for name, each in arrays.items()}
    arrays["o"] = np.ones((32, 32), "f4")
    np.testing.assert_array_equal(result(function(op, **arrays), arrays), product + 1)


def flag(source, target):
    pipes = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]"
    return f"h.set_flag{pipes}\nh.wait_flag{pipes}\n"


SCALED_KERNEL = f"""module attributes {{hacc.target = #hacc.target<"Ascend950PR_9589">}} {{
  func.func @f(%a: gm<32x128xf8E5M2>, %b: gm<128x32xf8E5M2>, %s: gm<32x4xi8>, %t: gm<32x4xi8>,
      %o: gm<32x32xf32>) attributes {{hacc.entry}} {{
    %yes = arith.constant 1 : i1
    %m = arith.constant 32 : index
    %k = arith.constant 128 : index
    %l = memref.alloc() : cbuf<4x2x16x32xf8E5M2>
    %r = memref.alloc() : cbuf<1x4x32x32xf8E5M2>
    %u = memref.alloc() : cbuf<2x2x16x2xi8>
    %v = memref.alloc() : cbuf<2x2x16x2xi8>
    %c = memref.alloc() : cc<2x2x16x16xf32>
    h.nd2nz ins[%a] outs[%l]
    h.nd2nz ins[%b] outs[%r]
    h.load_scale ins[%s] outs[%u]
    {flag("MTE2", "MTE1")} h.load_scale ins[%t] outs[%v] is_transposed = true
    {flag("MTE2", "MTE1").replace("ID0", "ID1")}
    h.mmadmxL1 ins[%l, %r, %u, %v, %yes, %m, %k, %m] outs[%c]
    {flag("M", "FIX")} h.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>}} ins[%c] outs[%o]
    h.pipe_barrier[<PIPE_ALL>]
    return }} }}"""


def test_scales_reach_the_cube_in_tiles_and_need_a_flag():
    arrays, product = scaled_factors()
    inputs = *arrays.values(), np.zeros((32, 32), "f4")
    text = expand(SCALED_KERNEL)
    np.testing.assert_array_equal(load(parse(text)).call("f", *inputs).arguments[4], product)
    assert lint(text).verdicts == [("@f", Verdict.CLEAN)]
    racy = "\n".join(line for line in text.splitlines() if "EVENT_ID1" not in line)
    assert lint(racy).verdicts == [("@f", Verdict.FAULTY)]
    with pytest.raises(IRError, match="race"):
        load(parse(racy)).call("f", *inputs)


@pytest.mark.parametrize(
    ("source", "target", "order"),
    [("ND, transpose = true", "Fractal", (2, 0, 1, 3)), ("SCALEA_ND", "SCALEA_zZ", (0, 2, 1, 3))],
)
def test_convert_layout_cuts_a_tensor_into_tiles(source, target, order):
    x = np.arange(192, dtype="i1").reshape(32, 6)
    wanted = x.reshape(2, 16, 3, 2).transpose(order)
    layouts = f"srcLayout = #hivm.data_layout<{source}>, dstLayout = #hivm.data_layout<{target}>"
    op = f"h.convert_layout %x output_shape {[*wanted.shape]} {{{layouts}}} : (tensor<32x6xi8>)"
    arrays = {"x": x, "o": wanted}
    np.testing.assert_array_equal(result(function(op, **arrays), arrays), wanted)
