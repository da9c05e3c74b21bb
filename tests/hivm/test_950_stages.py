"""What the 950's compiler writes on its way, and no finished kernel holds."""

import numpy as np
import pytest
import vendors
from hivm.conftest import expand

from pyrepro_opt import IRError, Verdict, lint, load, parse, to_text
from pyrepro_opt.run.calling import describe
from pyrepro_opt.text.printer import PrintOptions, print_document

X = np.array([[0.3, 1.5, 2.5, 0.75], [9, 0.1, 4, 3]], "f4")
T, ROW = "tensor<2x4xf32>", "tensor<2xf32>"


def on(text, chip="Ascend950PR_9589"):
    return expand(f'module attributes {{hacc.target = #hacc.target<"{chip}">}} {{\n{text}\n}}')


def function(body, wanted, before=""):
    result = f"tensor<{describe(wanted)}>"
    return f"""{before} func.func @f(%x: {T}) -> {result} attributes {{global_kernel}} {{
      %c0 = arith.constant 0 : index
      %pad = arith.constant 7.0 : f32
      %o = tensor.empty() : {result}
      {body}
      return %r : {result} }}"""


def unary(name):
    return f"%r = h.{name} ins[%x] outs[%o] -> {T}"


def classified(name):
    return f"""%y = h.vsub ins[%x, %x] outs[%x] -> {T}
      %q = h.vdiv ins[{"%y" if name == "visnan" else "%x"}, %y] outs[%x] -> {T}
      %r = h.{name} ins[%q] outs[%o] -> tensor<2x4xi1>"""


V = "vector<2x8xf32>"
MASKED = f"""%m = vector.constant_mask [2, 3] : vector<2x8xi1>
  %v = vector.mask %m {{ vector.transfer_read %x[%c0, %c0], %pad {{in_bounds = [true, true]}}
      : {T}, {V} }} : vector<2x8xi1> -> {V}
"""
GATHER = """%i = arith.constant dense<[[3, 0], [1, 1]]> : tensor<2x2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(a, b, c) -> (a, c)>,
      affine_map<(a, b, c) -> (a, b)>, affine_map<(a, b, c) -> (a, b)>],
      iterator_types = ["parallel", "parallel", "gather"]}
      ins(%x, %i : tensor<2x4xf32>, tensor<2x2xi32>) outs(%o : tensor<2x2xf32>) {
    ^bb0(%e: f32, %at: i32, %old: f32):
      %c = linalg.index 2 : index
      %n = arith.index_cast %c : index to i32
      %is = arith.cmpi eq, %n, %at : i32
      %new = arith.select %is, %e, %old : f32
      linalg.yield %new : f32
  } -> tensor<2x2xf32>"""
COLUMN = "memref<2x1xf32, strided<[4, 1], offset: 1>>"
FUNCTIONS = "tan atan exp2 expm1 log2 log10 log1p"
CASES = [
    *[(unary(f"v{f}"), getattr(np, f.replace("atan", "arctan"))(X)) for f in FUNCTIONS.split()],
    (unary("vilogb"), (np.frexp(X)[1] - 1).astype("f4")),
    (f"%r = h.vldexp ins[%x, %x] outs[%o] -> {T}", X * X),
    (classified("visnan"), np.ones(X.shape, bool)),
    (classified("visinf"), np.ones(X.shape, bool)),
    ("%r = h.visinf ins[%x] outs[%o] -> tensor<2x4xi1>", np.zeros(X.shape, bool)),
    (f"%r = hfusion.elemwise_ternary ins[%x, %x, %x] outs[%o] -> {T}", X * X + X),
    (
        f"%r = hfusion.cummax %x : {T} cum_dims = [1] reverse = false -> {T}",
        np.maximum.accumulate(X, 1),
    ),
    (
        f"%r = hfusion.cummin %x : {T} cum_dims = [0] reverse = true -> {T}",
        np.minimum.accumulate(X[::-1])[::-1],
    ),
    (
        f"""%u = memref.alloc() : ub<2x4xf32>
        h.local_store ins(%u : ub<2x4xf32>, %x : {T})
        h.pipe_barrier[<PIPE_V>]
        %r = h.local_load ins[%u] -> {T}""",
        X,
    ),
    (
        f"""%t = tensor.expand_shape %x [[0, 1], [2, 3]] output_shape [2, 1, 2, 2]
            : {T} into tensor<2x1x2x2xf32>
        %r = h.l12ub ins(%t : tensor<2x1x2x2xf32>) outs[%o] -> {T}""",
        np.hstack(X.reshape(2, 2, 2)),
    ),
    (GATHER, np.take_along_axis(X, np.array([[3, 0], [1, 1]]), 1)),
    (
        f"""{MASKED} %w = arith.addf %v, %v : {V}
        %r = vector.mask %m {{ vector.transfer_write %w, %x[%c0, %c0] {{in_bounds = [true, true]}}
            : {V}, {T} }} : vector<2x8xi1> -> {T}""",
        X * np.array([2, 2, 2, 1], "f4"),
    ),
    *[
        (
            f"""{MASKED} %acc = arith.constant dense<1.0> : vector<2xf32>
            %s = vector.mask %m {{ vector.multi_reduction <{kind}>, %v, %acc [1]
                : {V} to vector<2xf32> }} : vector<2x8xi1> -> vector<2xf32>
            %r = vector.transfer_write %s, %o[%c0] : vector<2xf32>, {ROW}""",
            combine.reduce(X[:, :3], 1, initial=1),
        )
        for kind, combine in (("add", np.add), ("maximumf", np.maximum), ("maxnumf", np.fmax))
    ],
    (
        f"""{MASKED} %e = vector.extract %v[1, 2] : f32 from {V}
        %r = tensor.from_elements %e : tensor<1xf32>""",
        X[1, 2:3],
    ),
    (
        """%s = vector.step : vector<4xindex>
        %i = arith.index_cast %s : vector<4xindex> to vector<4xi32>
        %r = vector.transfer_write %i, %o[%c0] : vector<4xi32>, tensor<4xi32>""",
        np.arange(4, dtype="i4"),
    ),
    (
        """%wide = arith.constant dense<[70000, -40000]> : tensor<2xi64>
        %r = hfusion.cast ins[%wide] outs[%o] -> tensor<2xi16>""",
        np.array([70000, -40000]).astype("i2"),
    ),
    (
        f"""%u = memref.alloc() : memref<2x4xf32>
        bufferization.materialize_in_destination %x in writable %u : ({T}, memref<2x4xf32>) -> ()
        %column = memref.subview %u[0, 1] [2, 1] [1, 1] : memref<2x4xf32> to {COLUMN}
        %at = arith.constant dense<[4, 0]> : vector<2xi16>
        %all = vector.constant_mask [2] : vector<2xi1>
        %none = vector.broadcast %pad : f32 to vector<2xf32>
        %v = vector.gather %column[%c0, %c0] [%at], %all, %none
            : {COLUMN}, vector<2xi16>, vector<2xi1>, vector<2xf32> into vector<2xf32>
        %r = vector.transfer_write %v, %o[%c0] : vector<2xf32>, {ROW}""",
        X[::-1, 1],
    ),
]


@pytest.mark.parametrize(("body", "wanted"), CASES)
def test_an_op_computes_what_numpy_does(body, wanted):
    (got,) = load(parse(on(function(body, wanted)))).call("f", X).results
    np.testing.assert_allclose(got, wanted, rtol=1e-6)


@vendors.needs_ascend
def test_the_vendor_takes_back_either_form_of_either_form():
    def as_the_vendor_reads(text):
        return vendors.run("bishengir-opt-a5", "--mlir-print-op-generic", text=text)

    functions = [expand(function(*case)).replace("@f", f"@f{n}") for n, case in enumerate(CASES)]
    wanted = as_the_vendor_reads(text := on("\n".join(functions)))
    for given in (text, wanted):
        for generic in (False, True):
            printed = print_document(parse(given), PrintOptions(generic=generic, older=True))
            assert as_the_vendor_reads(printed) == wanted


@vendors.needs_ascend
def test_properties_that_only_the_950_has_are_read():
    text = on(function(OWN_INDICES, np.zeros(2, "i4")))
    flags = "-hfusion-normalize-ops", "--mlir-print-op-generic"
    generic = vendors.run(
        "bishengir-opt-a5", *flags, text=text.replace("already_initialize_init, ", "")
    )
    assert "enable_saturate" in generic
    assert load(parse(generic)).call("f", X).results[0].tolist() == X.argmax(1).tolist()


def test_a_mask_prints_its_op_on_one_line():
    text = to_text(parse(on(function(f"{MASKED} {unary('vtan')}", X))))
    assert "{ vector.transfer_read %arg0[%c0, %c0]" in text
    assert "vector.yield" not in text


def test_a_mask_passes_a_foreign_op_through():
    inner = "{ vector.outerproduct %arg1, %arg2 : vector<4xf32>, f32 }"
    text = f"""func.func @f(%arg0: vector<4xi1>, %arg1: vector<4xf32>, %arg2: f32) {{
      %r = vector.mask %arg0 {inner} : vector<4xi1> -> vector<4xf32>
      return }}"""
    assert inner in to_text(parse(text))


def test_a_mask_narrows_what_its_op_touches():
    def kernel(lanes):
        return on(f"""func.func @f(%x: gm<4xf32>) attributes {{hacc.entry}} {{
          %c0 = arith.constant 0 : index
          %v = arith.constant dense<1.0> : vector<8xf32>
          %m = vector.constant_mask [{lanes}] : vector<8xi1>
          vector.mask %m {{ vector.transfer_write %v, %x[%c0] {{in_bounds = [true]}}
              : vector<8xf32>, gm<4xf32> }} : vector<8xi1>
          h.pipe_barrier[<PIPE_ALL>]
          return }}""")

    assert "out-of-bounds" not in [each.rule.name for each in lint(kernel(4)).findings]
    assert lint(kernel(5)).verdicts == [("@f", Verdict.FAULTY)]


LEAST = f"""linalg.reduce ins(%x : {T}) outs(%o : {ROW}) dimensions = [1] (%e: f32, %old: f32) {{
  %new = arith.minimumf %e, %old : f32
  linalg.yield %new : f32 }}"""
FUSED = f"func.func private @g(%x: {T}, %o: {ROW}) -> {ROW} {{ %r = {LEAST} return %r : {ROW} }}"


@pytest.mark.parametrize("op", [LEAST, f"func.call @g(%x, %o) : ({T}, {ROW}) -> {ROW}"])
def test_only_on_the_950_an_empty_start_is_the_neutral_element(op):
    text = function(f"%r = {op}", X.min(1), FUSED)
    np.testing.assert_array_equal(load(parse(on(text))).call("f", X).results[0], X.min(1))
    assert np.isnan(load(parse(on(text, "Ascend910B1"))).call("f", X).results[0]).all()


OWN_INDICES = f"""%none = tensor.empty() : tensor<2x4xi32>
      %best = tensor.empty() : {ROW}
      %v, %r = hfusion.reduce_with_index {{already_initialize_init, tie_break_left = true,
          unsigned_src = false}} <max>
          ins[%x, %none] outs[%best, %o] dimensions = [1] -> {ROW}, tensor<2xi32>"""


def test_the_950_s_reductions_count_their_own_indices():
    body, wanted = OWN_INDICES, X.argmax(1).astype("i4")
    np.testing.assert_array_equal(
        load(parse(on(function(body, wanted)))).call("f", X)[0][0], wanted
    )


def test_tiling_leaves_stale_sizes_in_the_older_version_s_expand_shape():
    body = f"""%m = memref.alloc() : memref<1xf32>
      %older = bufferization.to_tensor %m : memref<1xf32>
      %r = tensor.expand_shape %x [[0], [1, 2]] output_shape [16, 2, 2] : {T} into tensor<2x2x2xf32>"""  # noqa: E501
    wanted = X.reshape(2, 2, 2)
    np.testing.assert_array_equal(
        load(parse(on(function(body, wanted)))).call("f", X)[0][0], wanted
    )


def half(kind, body):
    core = f"hivm.func_core_type = #hivm.func_core_type<{kind}>"
    return f"""func.func @k_mix_{kind.lower()}(%a: gm<2x4xf32>, %y: gm<2x4xf32>)
        attributes {{hacc.entry, {core}, func_dyn_memref_args}} {{
      %u = memref.alloc() : ub<1x4xf32>
      annotation.mark %u {{hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<0>}}
          : ub<1x4xf32>
      {body}
      return }}
    """


LINE = "memref<1x4xf32, strided<[4, 1], offset: ?>, #hivm.address_space<gm>>"
WAIT = "h.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE3>] flag = 0"
HALVES = half(
    "AIC",
    """h.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins[%a] outs[%u] dual_dst_mode = <ROW_SPLIT>
    h.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE3>] flag = 0""",
) + half(
    "AIV",
    f"""%sub = h.get_sub_block_idx -> i64
    %s = arith.index_cast %sub : i64 to index
    %row = memref.subview %y[%s, 0] [1, 4] [1, 1] : gm<2x4xf32> to {LINE}
    {WAIT}
    h.store ins[%u] outs(%row : {LINE})""",
)


def test_halves_share_their_marked_buffers_before_those_have_addresses():
    np.testing.assert_array_equal(load(parse(on(HALVES))).call("k", X, 0 * X).arguments[1], X)
    with pytest.raises(IRError, match="race"):
        load(parse(on(HALVES.replace(WAIT, "")))).call("k", X, 0 * X)
