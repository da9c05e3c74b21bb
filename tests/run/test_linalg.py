"""linalg and iree_linalg_ext on tensors, against plain numpy."""

import re

import ml_dtypes
import numpy as np
import pytest

from pyrepro_opt.ir.diagnostics import IRError, Source
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.run.calling import describe
from pyrepro_opt.run.interpreter import RunOptions
from pyrepro_opt.run.loops import space
from pyrepro_opt.run.program import Program
from pyrepro_opt.text.reader import read_document

F32, I32 = np.float32, np.int32
YIELD = "iree_linalg_ext.yield"


@pytest.fixture(autouse=True, params=["whole", "in-boxes"])
def box_size(request, monkeypatch):
    if request.param == "in-boxes":
        monkeypatch.setattr(space, "MOST_ELEMENTS", 11)


def normal(*shape, dtype=F32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def integers(*shape, dtype=I32):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, dtype)


def type_of(value, dynamic=False):
    text = describe(np.asarray(value)).replace("complex64", "complex<f32>")
    if not isinstance(value, np.ndarray):
        return "index" if isinstance(value, int) else text
    return "tensor<{}>".format(re.sub(r"\b\d+(?=x)|(?<=x)\d+(?=x)", "?", text) if dynamic else text)


def run(op, ins, outs, extra=(), dynamic=False):
    """Runs one op. In its text, INS, OUTS and TYPES stand for those; the values are %a0, %a1..."""
    values = [*ins, *outs, *extra]
    names, types = [f"%a{i}" for i in range(len(values))], [type_of(v, dynamic) for v in values]
    split, end = len(ins), len(ins) + len(outs)
    results = ", ".join(types[split:end])
    for word, part in (("ins", slice(split)), ("outs", slice(split, end))):
        clause = f"{word}({', '.join(names[part])} : {', '.join(types[part])})"
        op = op.replace(word.upper(), clause if names[part] else "")
    text = f"""func.func @f({", ".join(map(" : ".join, zip(names, types, strict=True)))})
        -> ({results}) {{
      %r:{len(outs)} = {op.replace("TYPES", results)}
      return {", ".join(f"%r#{i}" for i in range(len(outs)))} : {results}
    }}"""
    root = read_document(Source("test.mlir", text)).root
    verify(root)
    before = [np.copy(value) for value in values]
    got = Program(root, RunOptions()).call("f", *values).results
    assert all(np.asarray(v).tobytes() == b.tobytes() for v, b in zip(values, before, strict=True))
    assert [(a.shape, a.dtype) for a in got] == [(a.shape, a.dtype) for a in outs]
    return got[0] if len(got) == 1 else got


def maps(loops, *indices):
    return "[" + ", ".join(f"affine_map<({loops}) -> ({each})>" for each in indices) + "]"


def generic(indexing, iterators, body, ins, outs, **options):
    """The body's arguments are %x0, %x1..."""
    kinds = ", ".join({"p": '"parallel"', "r": '"reduction"'}[letter] for letter in iterators)
    elements = [type_of(np.zeros((), array.dtype)[()]) for array in [*ins, *outs]]
    arguments = ", ".join(f"%x{i}: {type}" for i, type in enumerate(elements))
    head = f"linalg.generic {{indexing_maps = {maps(*indexing)}, iterator_types = [{kinds}]}}"
    return run(f"{head} INS OUTS {{ ^bb0({arguments}): {body} }} -> (TYPES)", ins, outs, **options)


def close(got, wanted):
    np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


equal = np.testing.assert_array_equal
COPY = "linalg.yield %x0 : f32"
SUM = "%s = arith.addf %x1, %x0 : f32 linalg.yield %s : f32"


@pytest.mark.parametrize(
    ("index", "pick"),
    [
        ("j + 1, i + 2", lambda a, i, j: a[j + 1, i + 2]),
        ("2 * i + j, 3", lambda a, i, j: a[2 * i + j, 3 + 0 * j]),
        ("9 - i, j floordiv 2", lambda a, i, j: a[9 - i, j // 2]),
        ("(i + j) mod 3, 0", lambda a, i, j: a[(i + j) % 3, 0]),
        ("4 - j, 4 - j", lambda a, i, j: a[4 - j, 4 - j]),
    ],
)
def test_any_affine_map_picks_its_elements(index, pick):
    a, out = normal(12, 12), normal(4, 5)
    got = generic(["i, j", "i, j", index, "i, j"], "pp", "linalg.yield %x1 : f32", [out, a], [out])
    equal(got, pick(a, *np.indices(out.shape)))


def test_an_output_map_that_skips_elements_keeps_them():
    a, out = normal(4), normal(8)
    wanted = out.copy()
    wanted[1::2] = a
    equal(generic(["i", "i", "2 * i + 1"], "p", COPY, [a], [out]), wanted)


def test_overlapping_output_windows_add_up():
    a = normal(5, 3)
    wanted = np.zeros(7, F32)
    np.add.at(wanted, np.indices(a.shape).sum(0), a)
    close(generic(["i, j", "i, j", "i + j"], "pr", SUM, [a], [np.zeros(7, F32)]), wanted)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (7, 9)])
def test_dynamic_and_empty_reductions(shape):
    a, out = normal(*shape), normal(shape[0])
    close(generic(["i, j", "i, j", "i"], "pr", SUM, [a], [out], dynamic=True), out + a.sum(1))


def test_no_loops_at_all():
    close(generic(["", "", ""], "", SUM, [np.array(2, F32)], [np.array(3, F32)]), 5)


def test_sizes_that_disagree_at_run_time_are_an_error():
    with pytest.raises(IRError, match="operand #1 to have the size 4, but it has 5"):
        generic(["i", "i", "i"], "p", COPY, [normal(4)], [normal(5)], dynamic=True)


@pytest.mark.parametrize(
    ("name", "ufunc", "view"),
    [
        ("addi", np.add, np.int8),
        ("muli", np.multiply, np.int8),
        ("xori", np.bitwise_xor, np.int8),
        ("minsi", np.minimum, np.int8),
        ("maxui", np.maximum, np.uint8),
    ],
)
def test_integer_reductions_wrap(name, ufunc, view):
    a, out = integers(5, 3, 7, dtype=np.int8) | 1, integers(3, dtype=np.int8)
    body = f"%s = arith.{name} %x0, %x1 : i8 linalg.yield %s : i8"
    got = generic(["i, j, k", "i, j, k", "j"], "rpr", body, [a], [out])
    equal(got.view(view), ufunc(out.view(view), ufunc.reduce(a.view(view), (0, 2), dtype=view)))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_floats_accumulate_in_f32(dtype):
    ones, zero = np.ones(4096, dtype), np.zeros((), dtype)
    assert run("linalg.reduce { arith.addf } INS OUTS dimensions = [0]", [ones], [zero]) == 4096
    assert run("linalg.dot INS OUTS -> TYPES", [ones, ones], [zero]) == 4096


def test_argmax_takes_the_first_of_equals():
    a = normal(4, 9).round()
    body = """%j = linalg.index 1 : index %n = arith.index_cast %j : index to i32
        %wins = arith.cmpf ogt, %x0, %x1 : f32 %m = arith.maximumf %x0, %x1 : f32
        %at = arith.select %wins, %n, %x2 : i32 linalg.yield %m, %at : f32, i32"""
    outs = [np.full(4, -np.inf, F32), np.zeros(4, I32)]
    best, at = generic(["i, j", "i, j", "i", "i"], "pr", body, [a], outs)
    equal(best, a.max(1))
    equal(at, a.argmax(1))


def test_the_last_write_stays_beside_a_reduction():
    a = normal(5, 6)
    body = "%s = arith.addf %x0, %x1 : f32 linalg.yield %s, %x0 : f32, f32"
    sums, last = generic(["i, j", "i, j", "i", ""], "pr", body, [a], [0 * a[:, 0], a[0, 0, ...]])
    close(sums, a.sum(1))
    assert last == a[-1, -1]


def test_memrefs_are_written_in_place():
    text = """func.func @f(%a: memref<3x3xf32>, %c: memref<3x3xf32>, %s: f32) {
      linalg.fill ins(%s : f32) outs(%c : memref<3x3xf32>)
      linalg.matmul ins(%a, %a : memref<3x3xf32>, memref<3x3xf32>) outs(%c : memref<3x3xf32>)
      return
    }"""
    a, program = normal(3, 3), Program(read_document(Source("test.mlir", text)).root, RunOptions())
    close(program.call("f", a, 0 * a, 2.0).arguments[1], a @ a + 2)


def test_outputs_may_swap():
    a, b = normal(5), normal(5) + 1
    equal(generic(["i", "i", "i"], "p", "linalg.yield %x1, %x0 : f32, f32", [], [a, b]), [b, a])


def test_a_branch_guards_its_loads():
    table, at = normal(4), np.array([3, 9, 0, -5], I32)
    body = """%four = arith.constant 4 : i32 %ok = arith.cmpi ult, %x0, %four : i32
        %y = scf.if %ok -> f32 {
          %i = arith.index_cast %x0 : i32 to index
          %e = tensor.extract %a2[%i] : tensor<4xf32> scf.yield %e : f32
        } else { scf.yield %x1 : f32 }
        linalg.yield %y : f32"""
    got = generic(["i", "i", "i"], "p", body, [at], [np.ones(4, F32)], extra=[table])
    equal(got, [table[3], 1, table[0], 1])


@pytest.mark.parametrize(("bound", "trips"), [("%three", 3), ("%i", np.arange(5))])
def test_a_loop_in_the_body(bound, trips):
    body = f"""%i = linalg.index 0 : index %zero = arith.constant 0 : index
        %one = arith.constant 1 : index %three = arith.constant 3 : index
        %y = scf.for %k = %zero to {bound} step %one iter_args(%s = %x0) -> f32 {{
          %twice = arith.addf %s, %s : f32 scf.yield %twice : f32
        }}
        linalg.yield %y : f32"""
    close(generic(["i", "i"], "p", body, [], [normal(5)]), normal(5) * 2**trips)


@pytest.mark.parametrize(("small", "large"), [(np.int8, I32), (I32, I32), (np.int64, np.int64)])
def test_integer_products_are_exact_and_wrap(small, large):
    a, b, out = (
        integers(4, 6, dtype=small),
        integers(6, 5, dtype=small),
        integers(4, 5, dtype=large),
    )
    got = run("linalg.matmul INS OUTS -> TYPES", [a, b], [out])
    equal(got, out + a.astype(large) @ b.astype(large))


def test_unsigned_cast_and_zero_points():
    a, b, out = integers(3, 4, dtype=np.int8), integers(4, 2, dtype=np.int8), integers(3, 2)
    got = run(
        "linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} INS OUTS -> TYPES", [a, b], [out]
    )
    equal(got, out + a.view(np.uint8).astype(I32) @ b.view(np.uint8))
    got = run("linalg.quantized_matmul INS OUTS -> TYPES", [a, b, I32(3), I32(-7)], [out])
    equal(got, out + (a.astype(I32) - 3) @ (b.astype(I32) + 7))


@pytest.mark.parametrize(
    ("name", "subscripts"),
    [
        ("batch_matmul", "bmk,bkn->bmn"),
        ("batch_reduce_matmul", "bmk,bkn->mn"),
        ("mmt4d", "mkxz,nkyz->mnxy"),
        ("batch_vecmat", "bk,bkn->bn"),
        ("matvec", "mk,k->m"),
    ],
)
def test_contractions(name, subscripts):
    a, b, out = (normal(*[ord(c) % 4 + 1 for c in each]) for each in re.split(",|->", subscripts))
    got = run(f"linalg.{name} INS OUTS -> TYPES", [a, b], [out])
    close(got, out + np.einsum(subscripts, a, b))


def test_convolutions_and_pooling_with_strides_and_dilations():
    image = normal(2, 7, 8, 3)
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), (1, 2))[:, ::2, ..., ::2]
    rest = "{strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}"
    for name, filter, wanted in [
        ("conv_2d_nhwc_hwcf", f := normal(3, 2, 3, 4), np.einsum("nhwcij,ijcf->nhwf", windows, f)),
        ("depthwise_conv_2d_nhwc_hwc", f := f[..., 0], np.einsum("nhwcij,ijc->nhwc", windows, f)),
        ("pooling_nhwc_max", normal(3, 2), windows.max((4, 5), initial=0)),
    ]:
        got = run(f"linalg.{name} {rest} INS OUTS -> TYPES", [image, filter], [0 * wanted])
        close(got, wanted)


def test_rearranging_and_elementwise_ops():
    a = normal(2, 3, 4)
    equal(
        run("linalg.transpose INS OUTS permutation = [1, 2, 0]", [a], [normal(3, 4, 2)]),
        a.transpose(1, 2, 0),
    )
    equal(run("linalg.broadcast INS OUTS dimensions = [1]", [a[:, 0]], [a]), a[:, [0, 0, 0]])
    equal(run("linalg.fill INS OUTS -> TYPES", [F32(2)], [a]), np.full_like(a, 2))
    equal(run("linalg.map { arith.subf } INS OUTS", [a, 3 * a], [a]), a - 3 * a)
    close(run("linalg.elementwise <exp> INS OUTS -> TYPES", [a], [a]), np.exp(a))
    close(run("linalg.softmax dimension(1) INS OUTS -> TYPES", [a + 100], [a]), softmax(a, 1))


def softmax(a, axis):
    return np.exp(a) / np.exp(a).sum(axis, keepdims=True)


def test_pack_pads_and_unpack_undoes_it():
    a = normal(5, 7)
    wanted = (
        np.pad(a, [(0, 1), (0, 1)], constant_values=9).reshape(3, 2, 2, 4).transpose(2, 0, 3, 1)
    )
    tiling = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %a1"
    op = f"linalg.pack %a0 padding_value(%a2 : f32) {tiling} : {type_of(a)} -> TYPES"
    equal(run(op, [a], [0 * wanted], [F32(9)]), wanted)
    equal(run(f"linalg.unpack %a0 {tiling} : {type_of(wanted)} -> TYPES", [wanted], [0 * a]), a)


ATTENTION = ["b, m, k, l, n", "b, m, k", "b, l, k", "b, n, l", ""]


@pytest.mark.parametrize("mask", [np.tri(4, 6, dtype=bool), normal(4, 6)])
def test_attention(mask):
    q, k, v = normal(2, 4, 3), normal(2, 6, 3), normal(2, 5, 6)
    op = f"""iree_linalg_ext.attention <indexing_maps = {maps(*ATTENTION, "m, l", "b, m, n")}>
        INS OUTS {{ ^bb0(%s: f32): %t = math.tanh %s : f32 {YIELD} %t : f32 }} -> TYPES"""
    scores = np.tanh(q @ k.mT / 2) + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
    close(run(op, [q, k, v, F32(0.5), mask], [normal(2, 4, 5)]), softmax(scores, 2) @ v.mT)


def test_online_attention_in_two_steps_is_attention():
    q, k, v = normal(2, 4, 3), normal(2, 6, 3), normal(2, 5, 6)
    op = f"""iree_linalg_ext.online_attention
        <indexing_maps = {maps(*ATTENTION, "b, m, n", "b, m", "b, m")}>
        INS OUTS {{ ^bb0(%s: f32): {YIELD} %s : f32 }} -> TYPES"""
    state = [np.zeros((2, 4, 5), F32), np.full((2, 4), -1e30, F32), np.zeros((2, 4), F32)]
    for keys in (slice(2), slice(2, 6)):
        state = run(op, [q, k[:, keys], v[..., keys], F32(1)], state)
    close(state[0] / state[2][..., None], softmax(q @ k.mT, 2) @ v.mT)


def comparing(predicate, more=""):
    compare = f"%c = arith.cmpf {predicate}, %x, %y : f32"
    return f"{{ ^bb0(%x: f32, %y: f32{more}): {compare} {YIELD} %c : i1 }} -> TYPES"


@pytest.mark.parametrize("count", [0, 1, 2, 13])
@pytest.mark.parametrize("predicate", ["olt", "ole"])
def test_sort_is_stable_and_carries_other_arrays(count, predicate):
    keys, others = normal(3, count).round(), integers(3, count)
    op = f"iree_linalg_ext.sort dimension(1) INS OUTS {comparing(predicate, ', %p: i32, %q: i32')}"
    got = run(op, [keys, others], [0 * keys, 0 * others])
    equal(got[0], np.sort(keys))
    equal(got[1], np.take_along_axis(others, keys.argsort(kind="stable"), 1))


@pytest.mark.parametrize("name", ["topk", "topk_v2"])
def test_topk(name):
    a, outs = normal(9, 2).round(), [np.full((3, 2), -np.inf, F32), np.zeros((3, 2), I32)]
    _, at = run(f"iree_linalg_ext.{name} dimension(0) INS OUTS {comparing('ogt')}", [a], outs)
    equal(at, np.argsort(-a, 0, kind="stable")[:3])


def test_arg_compare_passes_over_nans():
    a = np.array([[np.nan, 5, 1, 5, 2], [0, 1, np.nan, 7, 3]], F32)
    op = "iree_linalg_ext.arg_compare dimension(1) INS OUTS index_base(%a3 : index)"
    op += comparing("ogt")
    equal(run(op, [a], [np.full(2, -np.inf, F32), np.zeros(2, I32)], [10]), [[5, 7], [11, 13]])


ADDING = f"{{ ^bb0(%x: f32, %y: f32): %s = arith.addf %x, %y : f32 {YIELD} %s : f32 }} -> TYPES"


def test_scan():
    a, start = normal(3, 5), normal(3)
    op = "iree_linalg_ext.scan dimension(1) inclusive({}) INS OUTS "
    running, total = run(op.format("true") + ADDING, [a], [a, start])
    close(running, a.cumsum(1))
    close(total, a.sum(1))
    close(run(op.format("false") + ADDING, [a], [a, start])[0], start[:, None] + a.cumsum(1) - a)


def test_scatter_and_gather_with_repeats_and_a_mask():
    whole, batch = normal(3, 4, 2), normal(5, 2)
    at, mask = np.array([[3, 0], [1, 2], [3, 0], [9, 9], [3, 0]], I32), np.arange(5) != 3
    wanted, where = whole.copy(), (at[mask, 1], at[mask, 0])
    np.add.at(wanted, where, batch[mask])
    op = f"iree_linalg_ext.scatter dimension_map = [1, 0] unique_indices(false) INS OUTS {ADDING}"
    close(run(op, [batch, at, mask], [whole]), wanted)
    with pytest.raises(IRError, match="at index 9 on axis 0"):
        run(op, [batch, at], [whole])
    op = "iree_linalg_ext.gather dimension_map = [1, 0] INS OUTS -> TYPES"
    equal(run(op, [whole, at, mask], [batch]), np.insert(whole[where], 3, batch[3], 0))


def test_map_load_pads_and_map_store_masks():
    a, out = normal(4), normal(6)
    op = """iree_linalg_ext.map_{} %a0 into %a1 {{ ^bb0(%i: index):
        %one = arith.constant 1 : index %j = arith.subi %i, %one : index
        %ok = arith.cmpi sge, %i, %one : index iree_linalg_ext.yield %j, {}
        }} : tensor<4xf32> into TYPES -> TYPES"""
    equal(run(op.format("load", "%a2 : index, f32"), [a], [out], [F32(0)]), np.pad(a, 1))
    equal(run(op.format("store", "%ok : index, i1"), [a], [out]), [*a[1:], *out[3:]])


def test_fft_stages_make_the_transform():
    signal = normal(2, 8)
    parts = [signal[:, [0, 4, 2, 6, 1, 5, 3, 7]], 0 * signal]
    for stage in (1, 2, 3):
        parts = run("iree_linalg_ext.fft INS OUTS : TYPES", [stage], parts)
    close(parts[0] + 1j * parts[1], np.fft.fft(signal))


def test_quantization():
    a, scale, zero = 4 * normal(3, 5), np.array([0.1, 0.5, 0.01], F32), np.int8(-128)
    layout = f"indexing_maps = {maps('i, j', 'i, j', 'i', '', 'i, j')}"
    op = f"<{layout}, quant_min = 0, quant_max = 255, storage_unsigned, zp_unsigned>"
    got = run(
        f"iree_linalg_ext.quantize_affine {op} INS OUTS -> TYPES",
        [a, scale, zero],
        [a.astype(np.int8)],
    )
    steps = np.clip(np.rint(a / scale[:, None]) + 128, 0, 255)
    equal(got.view(np.uint8), steps)
    op = f"iree_linalg_ext.dequantize_affine <{layout}, input_unsigned, zp_unsigned>"
    close(run(f"{op} INS OUTS -> TYPES", [got, scale, zero], [a]), (steps - 128) * scale[:, None])


def test_group_matmul_leaves_rows_of_no_group():
    rows, weights, out = normal(5, 3), normal(2, 3, 4), normal(5, 4)
    op = "iree_linalg_ext.group_matmul INS OUTS -> TYPES"
    got = run(op, [rows, weights, np.array([2, 5]), 1], [out])
    close(got, np.concatenate([rows[:1] @ weights[0], rows[1:4] @ weights[1], out[4:]]))
