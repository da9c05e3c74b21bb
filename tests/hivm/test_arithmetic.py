"""One op at a time, on arguments, against numbers worked out by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.run.calling import describe
from pyrepro_opt.run.interpreter import RunOptions
from pyrepro_opt.run.program import Program


def f32(values):
    return np.array(values, np.float32)


def f16(values):
    return np.array(values, np.float16)


def i32(values):
    return np.array(values, np.int32)


def i16(values):
    return np.array(values, np.int16)


def i8(values):
    return np.array(values, np.int8)


def type_of(name, value):
    """An array lies in the vector buffer, unless its name starts with g."""
    if isinstance(value, np.ndarray):
        return f"{'gm' if name[0] == 'g' else 'ub'}<{describe(value)}>"
    return "index" if type(value) is int else describe(np.asarray(value))


@pytest.fixture
def run(module):
    def call(body, custom_ops=None, **inputs):
        head = ", ".join(f"%{name}: {type_of(name, value)}" for name, value in inputs.items())
        root = module(f"func.func @f({head}) {{\n{body}\nreturn }}")
        outcome = Program(root, RunOptions(custom_ops=custom_ops)).call("f", *inputs.values())
        return SimpleNamespace(**{list(inputs)[i]: a for i, a in outcome.arguments.items()})

    return call


X = f32([[1, -2, 3], [4, 5, -6]])
MASK = np.array([[True, False, True], [False, False, True]])
A, B = "ins[%a] outs[%o]", "ins[%a, %b] outs[%o]"
CASES = [
    (f"vexp {A}", [f32([0, 1])], f32([1, math.e])),
    (f"vln {A}", [f32([1, math.e])], f32([0, 1])),
    (f"vsqrt {A}", [f16([4, 9])], f16([2, 3])),
    (f"vrsqrt {A}", [f32([4])], f32([0.5])),
    (f"vrec {A}", [f32([4])], f32([0.25])),
    (f"vsin {A}", [f32([1])], f32([math.sin(1)])),
    (f"vcos {A}", [f32([1])], f32([math.cos(1)])),
    (f"vtanh {A}", [f32([1])], f32([math.tanh(1)])),
    (f"verf {A}", [f32([1])], f32([math.erf(1)])),
    (f"vabs {A}", [i32([-3, 2])], i32([3, 2])),
    (f"vrelu {A}", [f32([-3, 2])], f32([0, 2])),
    (f"vnot {A}", [MASK], ~MASK),
    (f"vadd {B} broadcast = [1]", [X, f32([[10], [20]])], f32([[11, 8, 13], [24, 25, 14]])),
    (f"vsub {B}", [np.float32(1), f32([3])], f32([-2])),
    (f"vmul {B}", [i16([300]), np.int16(300)], i16([24464])),
    (f"vdiv {B}", [np.array([-7, 7]), np.array([2, 2])], np.array([-3, 3])),
    (f"vmod {B}", [i32([-7, 7]), i32([2, 2])], i32([-1, 1])),
    (f"vmax {B}", [f32([1, np.nan]), f32([2, 0])], f32([2, np.nan])),
    (f"vmin {B}", [i32([1, 5]), i32([2, 0])], i32([1, 0])),
    (f"vpow {B}", [i32([-2, 3]), i32([3, -1])], i32([-8, 0])),
    (f"vand {B}", [f32([-1.5]), f32([1.5])], f32([1.5])),
    (f"vor {B}", [i8([1]), i8([-128])], i8([-127])),
    (f"vxor {B}", [MASK, MASK], np.zeros_like(MASK)),
    (f"vshl {B}", [i32([3]), np.int32(2)], i32([12])),
    (f"vshr {B}", [i32([-7, 7]), np.int32(1)], i32([-4, 3])),
    (f"vshr {B} round : true", [i32([-7, 7, 6]), np.int32(1)], i32([-4, 3, 3])),
    (f"vcmp {B} compare_mode = <gt>", [X, np.float32(3)], X > 3),
    ("vsel ins[%a, %b, %c] outs[%o]", [MASK, X, np.float32(0)], f32([[1, 0, 3], [0, 0, -6]])),
    (f"vabs {A} transpose = [1, 0, 2]", [X[..., None]], abs(X.T[..., None])),
    (f"vbrc {A} broadcast_dims = [0]", [f32([[1, 2]])], f32([[1, 2], [1, 2]])),
    (f"vbrc {A}", [np.int32(7)], i32([7, 7])),
    (f"vreduce <sum> {A} reduce_dims = [0, 1]", [X], f32([[5]])),
    (f"vreduce <sum> {A} reduce_dims = [0]", [f16([[2048], [1], [1]])], f16([[2050]])),
    (f"vreduce <xori> {A} reduce_dims = [0]", [i32([5, 3])], i32([6])),
    (f"vtranspose {A} permutation = [1, 0]", [X], X.T),
    (f"vflip {A} flip_axis = 0", [X], X[::-1]),
    (f"vcumsum {A} cum_dims = [0] reverse = true", [i32([1, 2, 3])], i32([6, 5, 3])),
    (f"vcumprod {A} cum_dims = [0] reverse = false", [i32([2, 3, 4])], i32([2, 6, 24])),
    (f"vpad {A} low[%b] high[2] pad_value %c : i32", [i32([5]), 1, np.int32(9)], i32([9, 5, 9, 9])),
    ("varange offset[%a] strides[%a, %b] outs[%o]", [1, 2], i32([[1, 3, 5], [2, 4, 6]])),
    (f"vconcat dim(0) {B}", [i32([1]), i32([2, 3])], i32([1, 2, 3])),
    (f"vinterleave {B} interleave_channel_nums = 2", [i32([1, 2]), i32([3, 4])], i32([1, 3, 2, 4])),
    (f"vdeinterleave {A} index_mode = <CHANNEL_1>", [i32([1, 2, 3, 4])], i32([2, 4])),
    (f"vdeinterleave {A} channel_num = 8 index_mode = <CHANNEL_0>", [i32([1, 2])], i32([1, 2])),
    ("vgather ins[%a] indices[%b] outs[%o]", [X, i32([[2], [0]])], f32([[3], [4]])),
    (f"copy {A} pad_mode = <PadFirstElem>", [i32([4, 5])], i32([4, 5, 4])),
    (
        "Conv1dL1 {groups = 2 : i32, padding = 1 : i32} ins[%a, %b, %c] outs[%o]",
        [X, f32([[[1, 10]], [[2, 0]]]), np.True_],
        f32([[10, -19, 28, 3], [0, 8, 10, -12]]),
    ),
    (
        "Conv2dL1 {groups = 1 : i32, padding = [0, 0]} ins[%a, %b, %c] outs[%o]",
        [X[None, None], f32([[[[1, 0], [0, 1]]]]), np.False_],
        f32([[[[7, -7]]]]),
    ),
    (f"matmul {B} b_transpose", [X, X], f32([[14, -24], [-24, 77]])),
    (f'custom "__builtin_histogram" {B}', [i32([2, 0, 2, 9]), np.int64(3)], i32([1, 0, 2])),
]
HALVES = f32([-2.5, -0.5, 1.5, 2.5, 1e9, np.nan])
TIE = 1 + 2**-11
CASTS = [
    ("rint", HALVES, i16([-2, 0, 2, 2, 32767, 0])),
    ("round", HALVES, i16([-3, -1, 2, 3, 32767, 0])),
    ("floor", HALVES, i16([-3, -1, 1, 2, 32767, 0])),
    ("ceil", HALVES, i16([-2, 0, 2, 3, 32767, 0])),
    ("trunc", HALVES, i16([-2, 0, 1, 2, 32767, 0])),
    ("floor", f32([-0.5, 2.5]), f32([-1, 2])),
    ("rint", f32([TIE]), f16([1])),
    ("round", f32([TIE]), f16([1 + 2**-10])),
    ("odd", f32([1 + 2**-20, 1]), f16([1 + 2**-10, 1])),
    ("ceil", np.array([2**60 + 1]), f32([2**60 + 2**37])),
    ("rint", f32([1e30, -1e30]), np.array([2**63 - 1, -(2**63)])),
    ("rint", i32([70000, -5]), i16([32767, -5])),
    ("truncwithoverflow", i32([257, -1]), i8([1, -1])),
    ("rint", i8([0, -3]), np.array([False, True])),
    ("rint", np.array([False, True]), f16([0, 1])),
    ("rint> cast = <cast_unsigned", i8([-1]), f16([255])),
]
CASES += [(f"vcast {A} round_mode = <{mode}>", [x], wanted) for mode, x, wanted in CASTS]


@pytest.mark.parametrize(("text", "inputs", "wanted"), CASES, ids=[case[0] for case in CASES])
def test_op(run, text, inputs, wanted):
    got = run(f"h.{text}", o=np.ones_like(wanted), **dict(zip("abc", inputs, strict=False))).o
    if wanted.dtype == np.float32 and "vcast" not in text:
        np.testing.assert_allclose(got, wanted, rtol=1e-6)
    else:
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(
    ("text", "a", "first", "second"),
    [
        ("vreduce <max_with_index_left> {} reduce_dims = [0]", f32([3, 1, 3]), f32([3]), [0]),
        ("vreduce <min_with_index_right> {} reduce_dims = [0]", f32([1, 1, 3]), f32([1]), [1]),
        ("vsort {} descending = true sort_axis = 0", f32([1, 3, 1]), f32([3, 1, 1]), [1, 0, 2]),
        ("vmulext ins[%a, %a] outs[%o, %p]", i32([-65537]), i32([131073]), [1]),
        ("vmulextui ins[%a, %a] outs[%o, %p]", i32([-1]), i32([1]), [-2]),
    ],
)
def test_op_with_two_outputs(run, text, a, first, second):
    got = run("h." + text.format("ins[%a] outs[%o, %p]"), a=a, o=first * 0, p=i32(second) * 0 + 9)
    assert (got.o.tolist(), got.p.tolist()) == (first.tolist(), second)


def test_gather_mask_packs_and_counts(run):
    text = "h.vgathermask ins[%a] mask[%m] outs[%o, %n]"
    got = run(text, a=X[0], m=MASK[0], o=X[1], n=i32([0]))
    assert (got.o.tolist(), got.n.tolist()) == ([1, 3, -6], [2])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("h.store ins[%a] outs[%g] atomic = <add>", [6, 4]),
        ("h.store ins[%a] outs[%g] atomic = <umax>", [5, -1]),
        ("h.set_atomic kind = <min>[type = i32]\nh.store ins[%a] outs[%g]", [1, -1]),
        ("h.atomic_rmw ins[%a] outs[%g] atomic_kind = <xor>", [4, -6]),
        ("h.atomic_cas ins[%b, %a] outs[%g]", [1, -1]),
        ("h.atomic_xchg ins[%a] outs[%g] mask[%b]", [1, 5]),
    ],
)
def test_atomics(run, text, wanted):
    assert run(text, a=i32([1, 5]), b=i32([5, 3]), g=i32([5, -1])).g.tolist() == wanted


def test_load_pads(run):
    text = "h.load ins[%g] outs[%o] pad_mode = <PadValue> pad_value = %p : i32"
    inputs = {"g": i32([1, 2]), "o": i32([0] * 5), "p": np.int32(9), "n": 0}
    assert run(f"{text} left_padding_num = %n : index", **inputs).o.tolist() == [1, 2, 9, 9, 9]
    part = "%v = memref.subview %o[0] [2] [1] : ub<5xi32> to ub<2xi32>"
    prefilled = f"{part}\n{text.replace('%o', '%v')} init_out_buffer = true"
    assert run(prefilled, **inputs).o.tolist() == [1, 2, 9, 9, 9]


def test_a_product_goes_through_tiles(run):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in ((20, 18), (20, 5)))
    text = """
      %l = memref.alloc() : cbuf<2x2x16x16xf16>
      %r = memref.alloc() : cbuf<1x2x16x16xf16>
      %s = memref.alloc() : cc<1x2x16x16xf32>
      h.nd2nz ins[%ga] outs[%l]
      h.nd2nz ins[%gb] outs[%r]
      h.pipe_barrier[<PIPE_ALL>]
      h.mmadL1 {a_transpose} ins[%l, %r, %yes, %m, %k, %n, %bias] outs[%s]
      h.mmadL1 {a_transpose} ins[%l, %r, %no, %m, %k, %n] outs[%s]
      h.pipe_barrier[<PIPE_ALL>]
      h.fixpipe {dma_mode = #hivm.dma_mode<nz2dn>,
        pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>} ins[%s] outs[%go]"""
    bias = f32([1, 2, 3, 4, 5])
    flags = {"yes": np.True_, "no": np.False_}
    got = run(text, ga=a, gb=b, go=np.zeros((5, 18), "f2"), bias=bias, m=18, k=20, n=5, **flags)
    np.testing.assert_array_equal(got.go, np.maximum(2 * a.T @ b + bias, 0).T)


def builtin(run, name, numbers, attributes="", **arrays):
    scalars = {f"n{i}": np.int32(number) for i, number in enumerate(numbers)}
    ins = ", ".join(f"%{each}" for each in {**arrays, **scalars} if each != "o")
    text = f'h.custom {attributes} "__builtin_{name}" ins[{ins}] outs[%o]'
    return run(text, **arrays, **scalars)


def test_builtins_that_index_global_memory(run):
    table, picks = f32(range(8)), i32([[3, 0], [1, 4]])
    got = builtin(run, "gather_load", [4, 0, 2, 1, 2, 2, 0, 0], g=table, i=picks, o=-f32(picks))
    assert got.o.tolist() == [[6, 1], [2, -4]]
    rows = np.zeros((2, 2), "f4")
    got = builtin(run, "index_select", [0, 4, 2, 2, 0, 0, 2, 1], g=table, i=i32([-1, -5]), o=rows)
    assert got.o.tolist() == [[6, 7], [0, 0]]
    got = builtin(run, "index_select", [0, 4, 2, 2, 0, 0, 2, 1], g=table, i=picks[0], o=rows)
    assert got.o.tolist() == [[6, 7], [0, 1]]
    add, ones = '{extra_attr = "operate=add"}', f32([1, 1])
    got = builtin(run, "indirect_atomic", [], add, g=table[:3], i=i32([2, 2]), v=ones, o=ones)
    assert (got.g.tolist(), got.o.tolist()) == ([0, 1, 4], [2, 3])


def test_tensors_stay_as_they_are(module):
    text = """func.func @f(%t: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      %r = h.vadd ins[%t, %t] outs[%t] -> tensor<2xf32>
      return %t, %r : tensor<2xf32>, tensor<2xf32> }"""
    results = Program(module(text), RunOptions()).call("f", f32([1, 2])).results
    assert [each.tolist() for each in results] == [[1, 2], [2, 4]]


CUSTOM = """h.custom {hivm.tcore_type = #hivm.tcore_type<VECTOR>, hivm.pipe = #hivm.pipe<PIPE_V>}
  "my.scale" ins[%a, %k] outs[%o]"""


def test_a_custom_op_runs_the_user_s_function(run):
    def my_scale(ins, outs):
        outs[0][...] = ins[0] * ins[1]

    inputs = {"a": f32([1, 2]), "k": np.float32(3), "o": f32([0, 0])}
    assert run(CUSTOM, SimpleNamespace(my_scale=my_scale), **inputs).o.tolist() == [3, 6]
    with pytest.raises(IRError, match=r"def my_scale\(ins, outs\):\n +# ins: 2xf32, f32"):
        run(CUSTOM, **inputs)
    with pytest.raises(IRError, match=r'kernel.mlir:2:.*"my.scale" raised IndexError'):
        run(CUSTOM, SimpleNamespace(my_scale=lambda ins, outs: outs[1]), **inputs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("h.vconcat dim(0) ins[%a, %b] outs[%a]", r"gives the shape \[3\] for \[2\]"),
        ("h.vgather ins[%a] indices[%a] outs[%a]", "out-of-bounds: .* element 7 of 2"),
        (
            'h.debug {debugtype = "assert", hex = false, prefix = "why"} %b : ub<1xi32>',
            "fails: why",
        ),
    ],
)
def test_what_cannot_run_is_an_error_at_the_op(run, text, message):
    with pytest.raises(IRError, match=f"kernel.mlir:2:.*{message}"):
        run(text, a=i32([0, 7]), b=i32([0]), g=i32([0, 0]))


def test_i4s_saturate_and_share_a_byte(run):
    text = """
      %at = arith.constant 0 : i64
      %n = h.pointer_cast(%at) : ub<4xi4>
      %b = h.pointer_cast(%at) : ub<2xi8>
      h.vcast ins[%a] outs[%n]
      h.pipe_barrier[<PIPE_ALL>]
      h.vcast ins[%n] outs[%o]
      h.copy ins[%b] outs[%g]"""
    got = run(text, a=f16([1, 9, -3, -20]), o=f16([0] * 4), g=i8([0, 0]))
    assert (got.o.tolist(), got.g.tobytes()) == ([1, 7, -3, -8], b"\x71\x8d")


def test_channel_split_halves_the_tiles(run):
    tile = f32(range(256)).reshape(1, 1, 16, 16)
    text = "h.fixpipe {channel_split = true} ins[%a] outs[%g]"
    got = run(text, a=tile, g=np.zeros((2, 1, 16, 8), "f4"))
    np.testing.assert_array_equal(got.g[:, 0], [tile[0, 0, :, :8], tile[0, 0, :, 8:]])
