"""The flags that inject-sync adds between the cube and the vector cores."""

import numpy as np
import pytest

from pyrepro_opt import Document, IRError, load, to_text, transform
from pyrepro_opt.dialects.hivm.sync import FlagOp, SyncBlockSet

SLOT = "memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>"
HALF = SLOT.replace("16x16", "8x16")
X = np.arange(256, dtype=np.float32).reshape(16, 16) % 3 / 64


def function(name, kind, lines):
    return "\n".join([
        f"func.func @{name}(%x: gm<16x16xf32>, %y: gm<16x16xf32>, %mid: gm<512x16xf32>, %n: index)",
        f"attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<{kind}>",
        "" if kind == "MIX" else ", hivm.part_of_mix",
        "} {",
        *[f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 8, 16, 20, 32)],
        "%true = arith.constant true",
        "%sub = h.get_sub_block_idx -> i64",
        "%which = arith.index_cast %sub : i64 to index",
        "%row = arith.muli %which, %c8 : index",
        f"%mine = memref.subview %y[%row, 0] [8, 16] [1, 1] : gm<16x16xf32> to {HALF}",
        "%a = memref.alloc() : cbuf<1x1x16x16xf32>",
        "%c = memref.alloc() : cc<1x1x16x16xf32>",
        *[f"%{each} = memref.alloc() : ub<8x16xf32>" for each in "uv"],
        *lines,
        "return }",
    ])  # fmt: skip


def slot(name, number):
    return None, "\n".join([
        f"%{name}_at = arith.muli {number}, %c16 : index",
        f"%{name} = memref.subview %mid[%{name}_at, 0] [16, 16] [1, 1] : gm<512x16xf32> to {SLOT}",
        f"%{name}_half = memref.subview %{name}[%row, 0] [8, 16] [1, 1] : {SLOT} to {HALF}",
    ])  # fmt: skip


def square(source, type, target):
    return "AIC", "\n".join([
        f"h.nd2nz {{dst_continuous}} ins({source} : {type}) outs[%a]",
        "h.mmadL1 ins(%a, %a, %true, %c16, %c16, %c16 : cbuf<1x1x16x16xf32>, cbuf<1x1x16x16xf32>,",
        "i1, index, index, index) outs[%c]",
        f"h.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>}} ins[%c] outs(%{target} : {SLOT})",
    ])  # fmt: skip


def produce(name):
    return square("%x", "gm<16x16xf32>", name)


def consume(name, store="%mine"):
    return "AIV", "\n".join([
        f"h.load ins(%{name}_half : {HALF}) outs[%u]",
        f"h.load ins(%mine : {HALF}) outs[%v]",
        "h.vadd ins[%u, %v] outs[%v]",
        f"h.store ins[%v] outs({store} : {HALF})",
    ])  # fmt: skip


def loop(*parts, trips="%n"):
    return [(None, f"scf.for %i = %c0 to {trips} step %c1 {{"), *parts, (None, "}")]


def while_loop(*parts, trips="%n", test=()):
    return [
        (None, "%end = scf.while (%k = %c0) : (index) -> index {"),
        *test,
        (None, f"%more = arith.cmpi slt, %k, {trips} : index"),
        (None, "scf.condition(%more) %k : index } do { ^bb0(%i: index):"),
        *parts,
        (None, "%next = arith.addi %i, %c1 : index\nscf.yield %next : index }"),
    ]


def text_of(parts, is_split):
    if not is_split:
        return function("k", "MIX", [line for _, line in parts])
    return "\n".join(
        function(name, kind, [line for owner, line in parts if owner in (kind, None)])
        for name, kind in (("k", "AIC"), ("other", "AIV"))
    )


S, T = slot("s", "%c0"), slot("t", "%c1")
ROTATING = (None, "%turn = arith.remui %i, %c2 : index"), slot("s", "%turn")
MANY = [
    part
    for n in range(20)
    for part in (
        (None, f"%k{n} = arith.constant {n} : index"),
        slot(f"s{n}", f"%k{n}"),
        produce(f"s{n}"),
        consume(f"s{n}"),
    )
]
OWN_HANDOVER = [
    produce("s"),
    ("AIC", "h.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0"),
    ("AIV", "h.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 0"),
    consume("s"),
]
CASES = {
    "once": ([S, produce("s"), consume("s")], 1),
    "twice through one slot": ([S, *[produce("s"), consume("s")] * 2], 2),
    "a loop through one slot": (loop(S, produce("s"), consume("s")), 20),
    "two slots in turn": (loop(*ROTATING, produce("s"), consume("s")), 20),
    "more slots than a flag counts": (loop(slot("s", "%i"), produce("s"), consume("s")), 20),
    "one loop after the other": (
        [*loop(slot("s", "%i"), produce("s")), *loop(slot("s", "%i"), consume("s"))],
        20,
    ),
    "a loop after another handover": (
        [S, T, produce("t"), consume("t"), *loop(produce("s"), consume("s"))],
        21,
    ),
    "a while through one slot": (while_loop(S, produce("s"), consume("s")), 20),
    "a while through two slots": (while_loop(*ROTATING, produce("s"), consume("s")), 20),
    "a while with a slot for each": (while_loop(slot("s", "%i"), produce("s"), consume("s")), 20),
    "one while after the other": (
        [
            *while_loop(slot("s", "%i"), produce("s")),
            *[
                (at, line.replace("%end", "%last"))
                for at, line in while_loop(slot("s", "%i"), consume("s"))
            ],
        ],
        20,
    ),
    "in the test of a while": ([S, *while_loop(test=[produce("s"), consume("s")])], 21),
    "from the test to the body": (
        [S, *while_loop(consume("s"), test=[produce("s")]), consume("s")],
        21,
    ),
    "more handovers than ids": (MANY, 20),
}


@pytest.fixture
def synced(module):
    def sync(parts, is_split):
        document = Document(module(text_of(parts, is_split)))
        text = to_text(transform(document, "reuse-allocations,inject-sync"))
        assert to_text(transform(document, "inject-sync")) == text
        return document

    return sync


def result(document, trips):
    program = load(document, schedule="adversarial")
    return program.call("k", X, X * 0, np.zeros((512, 16), np.float32), trips).arguments[1]


@pytest.mark.parametrize("is_split", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_each_product_reaches_the_vector_cores(synced, case, is_split):
    parts, products = CASES[case]
    document = synced(parts, is_split)
    np.testing.assert_allclose(result(document, 20), X @ X * products, rtol=1e-5)
    result(document, 0)
    assert {op.static_flag_id for op in document.root.walk(SyncBlockSet)} <= set(range(14))
    assert not [op for op in document.root.walk(FlagOp) if op.flag[:2] == ("PIPE_FIX", "PIPE_MTE2")]


@pytest.mark.parametrize("is_split", [True, False])
def test_data_can_go_there_and_back_in_each_iteration(synced, is_split):
    back = consume("s", store="%t_half"), square("%t", SLOT, "r"), consume("r")
    document = synced(loop(S, T, slot("r", "%c2"), produce("s"), *back), is_split)
    expected = X * 0
    for _ in range(3):
        expected = expected + (X @ X + expected) @ (X @ X + expected)
    np.testing.assert_allclose(result(document, 3), expected, rtol=1e-5)


def test_two_slots_let_the_cube_run_two_iterations_ahead(synced):
    sets = synced(CASES["two slots in turn"][0], is_split=True).root.walk(SyncBlockSet)
    assert [op.tcore_type for op in sets if op.parent.name == "func.func"] == ["VECTOR"] * 2


def test_a_flag_that_is_there_counts_and_the_lacking_one_is_added(synced):
    document = synced(loop(S, *OWN_HANDOVER), is_split=True)
    assert [op.tpipe for op in document.root.walk(SyncBlockSet)].count("PIPE_FIX") == 1
    np.testing.assert_allclose(result(document, 3), X @ X * 3, rtol=1e-5)


@pytest.mark.parametrize(
    ("parts", "why"),
    [
        ([S, *loop(produce("s")), *loop(consume("s"), trips="%c8")], "the same trips"),
        ([S, *while_loop(produce("s"), consume("s"), trips="%which")], "the same trips"),
        ([S, T, produce("s"), consume("t", store="%s_half")], "both write"),
        ([S, produce("s"), produce("s"), consume("s")], "no read is left"),
        ([S, *[produce("s"), consume("s")] * 2, consume("s")], "more reads"),
        ([S, *loop(produce("s")), consume("s")], "still to be read"),
        ([S, T, *OWN_HANDOVER, *loop(produce("t")), consume("t")], "still to be read"),
    ],
)
def test_halves_whose_order_is_open_are_an_error(synced, parts, why):
    with pytest.raises(IRError, match=f"their order is not known: .*{why}"):
        synced(parts, is_split=True)
