"""The 950's loads and stores at offsets, in `hivm` and in `hfusion`."""

import re

import numpy as np
import pytest
import vendors
from hivm.conftest import expand

from pyrepro_opt import IRError, Verdict, lint, load, parse
from pyrepro_opt.text.printer import PrintOptions, print_document

MEMORY = np.arange(24, dtype="f4") + 100
TABLE = MEMORY.reshape(6, 4)
TILE = -np.arange(6, dtype="f4").reshape(2, 3) - 1
INDICES = np.array([[5, 0, -2], [1, 9, 3]], "i4")
MASK = np.array([[1, 1, 0], [1, 0, 1]], bool)
ROWS = np.array([-1, 2], "i4")
M, T, I, K, J = (  # noqa: E741
    "%m : memref<?xf32>",
    "%t : tensor<2x3xf32>",
    "%i : tensor<2x3xi32>",
    "%k : tensor<2x3xi1>",
    "%j : tensor<2xi32>",
)
OUTS = f"outs({T}) -> tensor<2x3xf32>"


def pair(first, second):
    return f"[%c{first}, %c{second} : i32, i32]"


def changed(array, places, values):
    array = array.copy()
    array[places] = values
    return array


BOX = f"strides({pair(8, 2)}) numels({pair(9, 2)})"
ALONG_ROWS = f"%c6 : i32, %c0 : i32, {pair(4, 1)}, {pair(2, 4)}, {pair(0, 1)}"
LOADS = [
    (f"indirect_load ins({M}, {I}, {K}, {T}) {OUTS}", np.where(MASK, MEMORY[INDICES], TILE)),
    (
        f"gather_load ins({M}, {I}, %c1 : i32, {K}, {T}) {OUTS}",
        np.where(MASK, MEMORY[INDICES], TILE),
    ),
    (
        f"stride_load ins({M}) outs({T}) offset(%c1 : i32) other(%f : f32) {BOX}"
        " -> tensor<2x3xf32>",
        [[101, 103, 7], [109, 111, 7]],
    ),
    (
        f"embedding_gather ins({M}, {J}, %c6 : i32, {pair(0, 2)}, {pair(2, 4)}) {OUTS}",
        np.c_[TABLE[ROWS, 2:], TILE[:, 2]],
    ),
    (
        f"gatherT ins({M}, {I}, {ALONG_ROWS}) {OUTS}",
        np.where(INDICES < 6, np.take_along_axis(TABLE[:, 1:], INDICES % 6, 0), TILE),
    ),
]
STORES = [
    (f"indirect_store ins({T}, {I}, {K}) outs({M})", changed(MEMORY, INDICES[MASK], TILE[MASK])),
    (
        f"scatter_store ins({I}, {T}, %c1 : i32, {K}) outs({M})",
        changed(MEMORY, INDICES[MASK], TILE[MASK]),
    ),
    (
        f"stride_store ins({T}) outs({M}) offset(%c1 : i32) {BOX}",
        changed(MEMORY, [1, 3, 9, 11], TILE[:, :2].ravel()),
    ),
    (
        f"scatterT ins({M}, {T}, {I}, {ALONG_ROWS})",
        changed(TABLE, ([5, 0, 4, 1, 3], [1, 2, 3, 1, 3]), TILE[INDICES < 6]),
    ),
    (
        f"index_put ins({M}, {J}, {T}, %c0 : i32, %c6 : i32, {pair(2, 3)}, {pair(0, 1)},"
        f" {pair(4, 1)})",
        changed(TABLE, (ROWS, slice(1, 3)), TILE[:, :2]),
    ),
]
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : i32" for n in range(10))
TARGET = 'hacc.target = #hacc.target<"Ascend950PR_9589">'


def on_tensors(dialect, op):
    has_result = "->" in op
    return f"""module attributes {{{TARGET}}} {{
      func.func @f({M}, {T}, {I}, {K}, {J}) -> tensor<2x3xf32> attributes {{global_kernel}} {{
        {CONSTANTS}
        %f = arith.constant 7.0 : f32
        {"%r = " * has_result}{dialect}.{op}
        return {"%r" if has_result else "%t"} : tensor<2x3xf32> }} }}"""


def outcome(text):
    return load(parse(text)).call("f", MEMORY, TILE, INDICES, MASK, ROWS)


DIALECTS = "hivm.hir", "hfusion"


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(("op", "wanted"), LOADS)
def test_a_load(dialect, op, wanted):
    np.testing.assert_array_equal(outcome(on_tensors(dialect, op)).results[0], wanted)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(("op", "wanted"), STORES)
def test_a_store(dialect, op, wanted):
    np.testing.assert_array_equal(outcome(on_tensors(dialect, op)).arguments[0], wanted.ravel())


@vendors.needs_ascend
def test_the_vendor_takes_back_either_form_of_either_form():
    ops = [f"{dialect}.{op}" for dialect in DIALECTS for op, _ in LOADS + STORES]
    ops += [f"hivm.hir.indirect_load ins({M}, {I}{mask}) {OUTS}" for mask in ("", f", {K}")]
    text = on_tensors(*"\n".join(ops).split(".", 1))

    def as_the_vendor_reads(text):
        return vendors.run("bishengir-opt-a5", "--mlir-print-op-generic", text=text)

    wanted = as_the_vendor_reads(text)
    for given in (text, wanted):
        for generic in (False, True):
            printed = print_document(parse(given), PrintOptions(generic=generic))
            assert as_the_vendor_reads(printed) == wanted


def test_an_offset_outside_the_allocation_stops_the_run():
    with pytest.raises(IRError, match=r"out-of-bounds: .* element -2 of 24"):
        outcome(on_tensors("hivm.hir", f"indirect_load ins({M}, {I}) {OUTS}"))


def kernel(body):
    """Each block has `%u`, four numbers that start at four times its index."""
    return expand(f"""module attributes {{{TARGET}}} {{
      func.func @f(%m: gm<16xi32>) attributes {{hacc.entry}} {{
        {CONSTANTS}
        %one = arith.constant 1 : index
        %b = h.get_block_idx -> i64
        %block = arith.trunci %b : i64 to i32
        %first = arith.muli %block, %c4 : i32
        %at = arith.index_cast %first : i32 to index
        %u = memref.alloc() : ub<4xi32>
        h.varange offset[%at] strides[%one] outs[%u]
        {body}
        h.pipe_barrier[<PIPE_ALL>]
        return }} }}""")


def launched(text):
    return load(parse(text), cores=4).call("f", np.zeros(16, "i4")).arguments[0]


SCATTER = "h.indirect_store ins(%u : ub<4xi32>, %u : ub<4xi32>) outs[%m]"
STRIDE = (
    "h.stride_store ins[%u] outs[%m] offset(%first : i32) strides([%c1 : i32]) numels([%c9 : i32])"
)


@pytest.mark.parametrize(
    ("body", "fault", "wanted"),
    [
        (SCATTER, None, Verdict.MAY),
        (STRIDE, None, Verdict.CLEAN),
        (STRIDE.replace("%first", "%block"), "race", Verdict.FAULTY),
        (STRIDE.replace("%c1", "%c9").replace("%first", "%block"), "out-of", Verdict.FAULTY),
        (f"h.varange strides[%one] outs[%u]\n{SCATTER}", "race", Verdict.MAY),
    ],
)
def test_blocks_race_only_on_elements_that_they_share(body, fault, wanted):
    assert lint(kernel(body), grid=4, inputs=[np.zeros(16, "i4")]).verdicts == [("@f", wanted)]
    if fault:
        with pytest.raises(IRError, match=fault):
            launched(kernel(body))
    else:
        np.testing.assert_array_equal(launched(kernel(body)), np.arange(16))


def test_a_view_is_a_pointer_to_more_than_its_size():
    view = "memref<1xi32, strided<[1], offset: 1>, #hivm.address_space<gm>>"
    cast = "%p = memref.reinterpret_cast %m to offset: [1], sizes: [1], strides: [1]"
    body = f"{cast} : gm<16xi32> to {view}\n" + re.sub(r"outs.*", f"outs(%p : {view})", SCATTER)
    got = load(parse(kernel(body))).call("f", np.zeros(16, "i4")).arguments[0]
    assert got[:6].tolist() == [0, 0, 1, 2, 3, 0]
