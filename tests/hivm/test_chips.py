"""What differs on the 950: its vector pipe, its counters, and the memory that its cores share."""

import itertools
import re

import numpy as np
import pytest
import random_kernels
from hivm.conftest import expand

from pyrepro_opt import lint, load, parse, to_text, transform
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.ir.diagnostics import IRError

CHIP = "Ascend950PR_9589"
MAIN_JOB = "refine-usage,schedule-execution,inject-sync,reuse-allocations"
X = np.arange(4096, dtype=np.float32)


def on(chip, text):
    return f'module attributes {{hacc.target = #hacc.target<"{chip}">}} {{\n{expand(text)}\n}}'


def after(passes, text):
    return to_text(transform(parse(text), passes))


def rules(text, **launch):
    found = lint(parse(text), **launch).findings
    return {each.rule.name for each in found if each.is_certain and each.rule.severity == "error"}


TWICE = """func.func @k() attributes {hacc.entry} {
  %at = arith.constant 0 : i64
  %one = arith.constant 1.0 : f32
  %t = h.pointer_cast(%at) : ub<64xf32>
  h.vbrc ins[%one] outs[%t]
  h.vadd ins[%t, %t] outs[%t]
  return
}"""


@pytest.mark.parametrize(
    ("text", "passes"),
    [(on(CHIP, TWICE), "inject-sync"), (expand(TWICE), f"inject-sync{{chip={CHIP}}}")],
)
def test_only_the_950_keeps_its_vector_pipe_in_order(text, passes):
    synced = after(passes, text)
    assert "PIPE_V" not in synced and ("hacc.target" in synced) == ("hacc.target" in text)
    assert not lint(parse(synced), chip=CHIP).findings
    load(parse(synced), chip=CHIP).call("k")
    assert rules(synced, chip="Ascend910B1") == {"race"}
    with pytest.raises(IRError, match="race"):
        load(parse(synced), chip="Ascend910B1").call("k")


def copying(outer, inner, end="}"):
    """Copies row `8 * i + j` through a double buffer, for each j up to i."""
    return f"""func.func @k(%x: gm<4096xf32>, %y: gm<4096xf32>, %n: index)
        attributes {{hacc.entry}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %a = arith.constant 0 : i64
      %b = arith.constant 256 : i64
      {outer}
        %most = arith.addi %i, %c1 : index
        {inner}
          %t = h.pointer_cast(%a, %b) : ub<64xf32>
          annotation.mark %t {{hivm.multi_buffer = 2 : i32}} : ub<64xf32>
          %o = affine.apply affine_map<(i, j) -> (i * 512 + j * 64)>(%i, %j)
          %from = memref.subview %x[%o] [64] [1] : gm<4096xf32> to {ROW}
          %to = memref.subview %y[%o] [64] [1] : gm<4096xf32> to {ROW}
          h.load ins(%from : {ROW}) outs[%t]
          h.store ins[%t] outs(%to : {ROW})
        {end}
      }}
      return
    }}"""


ROW = "memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>"
FOR = "scf.for %i = %c0 to %n step %c1 {"
TRIANGLE = copying(FOR, "scf.for %j = %c0 to %most step %c1 {")
WHILE = copying(
    FOR,
    """%r = scf.while (%k = %c0) : (index) -> index {
      %more = arith.cmpi slt, %k, %most : index
      scf.condition(%more) %k : index
    } do { ^bb0(%j: index):""",
    "%next = arith.addi %j, %c1 : index\nscf.yield %next : index\n}",
)


@pytest.mark.parametrize("lowering", ["", ",hivm-enable-multi-buffer"])
@pytest.mark.parametrize(
    ("chip", "kernel"), [(CHIP, TRIANGLE), (CHIP, WHILE), ("Ascend910B1", WHILE)]
)
def test_buffers_and_their_flags_turn_by_one_running_counter(chip, kernel, lowering):
    synced = after("inject-sync" + lowering, on(chip, kernel))
    assert synced.count("memref.alloca") == 1 and "<PIPE_MTE3>, <PIPE_MTE2>, %" in synced
    assert ("pointer_cast(%c0_i64, " in re.sub(r"i64_\d", "i64", synced)) == (
        chip == CHIP and not lowering
    )
    assert not [each for each in lint(parse(synced)).findings if each.rule.name != "out-of-bounds"]
    y = load(parse(synced), schedule="adversarial").call("k", X, 0 * X, 6).arguments[1]
    wanted = np.tril(np.ones((8, 8))) * (np.arange(8) < 6)[:, None]
    np.testing.assert_array_equal(y, X * np.repeat(wanted.ravel(), 64))


def test_the_turns_of_one_chip_race_on_the_other():
    synced = after("inject-sync", on(CHIP, TRIANGLE))
    assert rules(synced) == set() and rules(synced, chip="Ascend910B1") == {"race"}
    with pytest.raises(IRError, match="race"):
        load(parse(synced), chip="Ascend910B1").call("k", X, 0 * X, 6)


def test_a_counter_that_is_stepped_otherwise_is_not_trusted():
    synced = after("inject-sync", on(CHIP, TRIANGLE))
    stuck = re.sub(r"arith.addi (%\d+), %c1_i64\w*", r"arith.muli \1, \1", synced)
    assert stuck != synced
    assert {each.rule.name for each in lint(parse(stuck)).findings} - {"out-of-bounds"}


@pytest.mark.parametrize("seed", range(6))
def test_random_kernels_are_right_on_the_950(seed):
    kernel = random_kernels.Kernel(seed, planned=seed % 2 == 0)
    document = transform(parse(on(CHIP, "@").replace("@", kernel.text())), MAIN_JOB)
    x = np.random.default_rng(seed).standard_normal(random_kernels.SHAPE, np.float32)
    program = load(document, custom_ops=random_kernels, schedule="adversarial", seed=seed)
    for setting in (3, 2, 1, 0), (4, 3, 0, 1):
        got = program.call("kernel", x.copy(), -x, *setting).arguments
        np.testing.assert_array_equal([got[0], got[1]], kernel.expected(x, -x, *setting))


AIV = "hivm.func_core_type = #hivm.func_core_type<AIV>"
LINE = "memref<1x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<ub>>"
DOUBLE = f"""func.func @double(%from: ub<16x16xf32>, %to: ub<16x16xf32>, %first: index)
    attributes {{{AIV}, hivm.vector_function}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %pad = arith.constant 0.0 : f32
  scf.for %i = %c0 to %c8 step %c1 {{
    %row = arith.addi %first, %i : index
    %in = memref.subview %from[%row, 0] [1, 16] [1, 1] : ub<16x16xf32> to {LINE}
    %out = memref.subview %to[%row, 0] [1, 16] [1, 1] : ub<16x16xf32> to {LINE}
    %some = vector.constant_mask [1, 16] : vector<1x64xi1>
    %v = vector.transfer_read %in[%c0, %c0], %pad, %some {{in_bounds = [true, true]}} : {LINE}, vector<1x64xf32>
    %w = arith.addf %v, %v : vector<1x64xf32>
    vector.transfer_write %w, %out[%c0, %c0], %some {{in_bounds = [true, true]}} : vector<1x64xf32>, {LINE}
  }}
  return
}}
"""  # noqa: E501
CALL = "func.call @double(%u, %v, %first) {hivm.vector_function} : (ub<16x16xf32>, ub<16x16xf32>, index) -> ()"  # noqa: E501


@pytest.mark.parametrize("first", [0, 1, 8])
def test_a_call_waits_only_for_the_rows_that_its_callee_touches(first):
    half = "memref<8x16xf32, strided<[16, 1], offset: 128>, #hivm.address_space<ub>>"
    text = f"""{DOUBLE}
    func.func @k(%x: gm<8x16xf32>) attributes {{hacc.entry, {AIV}}} {{
      %first = arith.constant {first} : index
      %u = memref.alloc() : ub<16x16xf32>
      %v = memref.alloc() : ub<16x16xf32>
      %lower = memref.subview %u[8, 0] [8, 16] [1, 1] : ub<16x16xf32> to {half}
      h.load ins[%x] outs(%lower : {half})
      {CALL}
      return
    }}"""
    synced = after("reuse-allocations,inject-sync", on(CHIP, text))
    assert synced.count("PIPE_ALL") == 1
    assert synced.count("<PIPE_MTE2>, <PIPE_V>") == (2 if first else 0)
    assert rules(synced) == set()
    assert rules(re.sub(r".*_flag.*", "", synced)) == ({"race"} if first else set())


def half(kind, body):
    return f"""func.func @k_mix_{kind.lower()}(%a: gm<16x16xf16>, %y: gm<64x16xf32>, %n: index)
        attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<{kind}>, hivm.part_of_mix}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c16 = arith.constant 16 : index
      %first = arith.constant 0 : index
      %yes = arith.constant 1 : i1
      %l = memref.alloc() : cbuf<1x1x16x16xf16>
      scf.for %i = %c0 to %n step %c1 {{
        %u = memref.alloc() : ub<16x16xf32>
        annotation.mark %u {{hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<0>}} : ub<16x16xf32>
        %top = memref.subview %u[0, 0] [8, 16] [1, 1] : ub<16x16xf32> to {TOP}
        {body}
      }}
      return
    }}
    """  # noqa: E501


TOP = "memref<8x16xf32, strided<[16, 1]>, #hivm.address_space<ub>>"
ROWS = "memref<8x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>"
PRODUCE = f"""%c = memref.alloc() : cc<1x1x16x16xf32>
  h.nd2nz {{dst_continuous}} ins[%a] outs[%l]
  h.mmadL1 ins[%l, %l, %yes, %c16, %c16, %c16] outs[%c]
  h.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>}} ins[%c] outs(%top : {TOP})
    dual_dst_mode = <ROW_SPLIT>"""
CONSUME = f"""%v = memref.alloc() : ub<16x16xf32>
  {CALL}
  %sub = h.get_sub_block_idx -> i64
  %s = arith.index_cast %sub : i64 to index
  %o = affine.apply affine_map<(i, s) -> (i * 16 + s * 8)>(%i, %s)
  %done = memref.subview %v[0, 0] [8, 16] [1, 1] : ub<16x16xf32> to {TOP}
  %rows = memref.subview %y[%o, 0] [8, 16] [1, 1] : gm<64x16xf32> to {ROWS}
  h.store ins(%done : {TOP}) outs(%rows : {ROWS})"""
MIXED = on(CHIP, DOUBLE + half("AIC", PRODUCE) + half("AIV", CONSUME))
A = (np.arange(256).reshape(16, 16) % 5).astype(np.float16)


def run_mixed(text):
    program = load(parse(text), schedule="adversarial")
    return program.call("k_mix_aiv", A, np.zeros((64, 16), np.float32), 4).arguments[1]


@pytest.fixture(scope="module")
def planned():
    return after(MAIN_JOB, MIXED)


def test_halves_that_meet_in_ub_get_one_address_and_their_flags(planned):
    assert "memref.alloc(" not in planned and "set_ffts" not in planned
    np.testing.assert_array_equal(run_mixed(planned), np.tile(2 * (A @ A), (4, 1)))
    assert {each.rule.name for each in lint(parse(planned)).findings} <= {"out-of-bounds"}
    assert after("inject-sync", planned) == planned


def test_the_linter_and_the_runner_agree_on_each_flag_that_is_taken_out(planned):
    flags = re.findall(r"flag = \d+|_flag\[<\w+>, <\w+>", planned)
    assert {"flag = 0", "flag = 1", "_flag[<PIPE_M>, <PIPE_MTE1>"} <= set(flags)
    for flag in dict.fromkeys(flags):
        lines = itertools.filterfalse(re.compile(re.escape(flag)).search, planned.splitlines())
        faulty = "\n".join(lines)
        with pytest.raises(IRError, match=r"race|deadlock|unbalanced-flag") as stop:
            run_mixed(faulty)
        assert re.search("race|deadlock|unbalanced-flag", str(stop.value))[0] in rules(faulty), flag


def test_a_shared_buffer_is_not_planned_for_one_half_alone():
    with pytest.raises(IRError, match="shared with the other half"):
        after("reuse-allocations", on(CHIP, half("AIC", PRODUCE)))


def test_a_tile_that_the_cube_hands_over_keeps_its_bytes_before_the_split():
    tile, wide = "ub<16x16xf32>", "ub<63488xf32>"
    text = f"""func.func @k(%x: gm<63488xf32>, %y: gm<16x16xf32>)
        attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<MIX>}} {{
      %all = memref.alloc() : {wide}
      h.load ins[%x] outs[%all]
      h.store ins[%all] outs[%x]
      %c = memref.alloc() : cc<1x1x16x16xf32>
      %u = memref.alloc() : {tile}
      h.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>}} ins[%c] outs[%u]
      h.store ins[%u] outs[%y]
      return
    }}"""
    with pytest.raises(IRError, match="does not fit in UB"):
        after("inject-sync,reuse-allocations", on(CHIP, text))
    synced = after("inject-sync,reuse-allocations", on(CHIP, text.replace("63488", "63232")))
    assert rules(synced) == set()
    assert rules(re.sub(".*sync_block.*", "", synced)) == {"race"}


def test_a_counter_agrees_with_three_ids_in_a_nest_of_unknown_trips():
    kernel = copying(FOR, "scf.for %j = %c0 to %n step %c1 {").replace("(%a, %b)", "(%a, %b, %c)")
    kernel = kernel.replace("%a =", "%c = arith.constant 512 : i64\n%a =").replace("= 2 :", "= 3 :")
    lowered = after("inject-sync,hivm-enable-multi-buffer", on(CHIP, kernel))
    assert after("inject-sync", lowered) == lowered


def test_a_global_is_apart_from_the_chip_but_not_from_other_blocks():
    def kernel(transfer):
        return on(CHIP, f"""memref.global @table : gm<8xf32> = dense<1.0>
        func.func @k() attributes {{hacc.entry, {AIV}}} {{
          %block = h.get_block_idx -> i64
          %at = arith.constant 0 : i64
          %u = h.pointer_cast(%at) : ub<8xf32>
          %g = memref.get_global @table : gm<8xf32>
          {transfer}
          h.pipe_barrier[<PIPE_ALL>]
          return
        }}""")  # fmt: skip

    assert not lint(parse(kernel("h.load ins[%g] outs[%u]")), grid=(2,)).findings
    found = lint(parse(kernel("h.store ins[%u] outs[%g]")), grid=(2,)).findings
    assert "race" in {each.rule.name for each in found}


@pytest.mark.parametrize("seed", range(20, 50))
def test_the_linter_and_the_runner_agree_on_unit_flags(seed):
    rng, lines = np.random.default_rng(seed), []
    modes = ["DISABLED", "ENABLED_WITHOUT_UPDATE", *["ENABLED_WITH_UPDATE"] * 6]
    for at in range(rng.integers(2, 5)):
        mode = f"unit_flag_mode([#hivm.unit_flag<{rng.choice(modes)}>])"
        is_matmul = at % 2 == (rng.random() < 0.1)
        mmad = "h.mmadL1 ins[%a, %a, %yes, %n, %n, %n] outs[%c]"
        fixpipe = f"h.fixpipe {{enable_nz2nd}} ins[%c] outs[%y{rng.integers(2)}]"
        lines.append(f"{mmad if is_matmul else fixpipe} {mode}")
    text = expand(f"""func.func @k(%y0: gm<16x16xf32>, %y1: gm<16x16xf32>) attributes {{hacc.entry}} {{
      %at = arith.constant 0 : i64
      %yes = arith.constant 1 : i1
      %n = arith.constant 16 : index
      %a = h.pointer_cast(%at) : cbuf<16x16xf16>
      %c = h.pointer_cast(%at) : cc<16x16xf32>
      {chr(10).join(lines)}
      h.pipe_barrier[<PIPE_ALL>]
      return
    }}""")  # noqa: E501  # fmt: skip
    found = [e for e in lint(parse(text)).findings if e.rule.name != "uninitialized-read"]
    assert all(each.is_certain for each in found)
    try:
        load(parse(text)).call("k", *np.zeros((2, 16, 16), np.float32))
    except IRError as error:
        assert re.search(r"error: ([\w-]+)", str(error))[1] in rules(text)
    else:
        assert not found


def test_a_mark_in_a_vector_function_is_no_work():
    marked = DOUBLE.replace(
        "    %w =", "    annotation.mark %some {id = 0} : vector<1x64xi1>\n%w ="
    )
    text = after(MAIN_JOB, on(CHIP, marked + half("AIC", PRODUCE) + half("AIV", CONSUME)))
    assert text.count("PIPE_ALL") == 2
    assert "not-analysed" not in {each.rule.name for each in lint(parse(text)).findings}


def test_a_call_that_cannot_be_followed_is_not_said_to_lack_its_callee(planned):
    text = planned.replace("vector.transfer_w", "hivm.hir.pipe_barrier[<PIPE_V>] vector.transfer_w")
    said = [each.diagnostic.message for each in lint(parse(text)).findings]
    assert any("cannot be followed into its callee" in each for each in said)
    assert not any("not defined" in each for each in said)


@pytest.mark.parametrize("only_one", [False, True])
def test_a_flag_between_cores_may_not_be_left_set(planned, only_one):
    extra = "hivm.hir.sync_block_set[<VECTOR>, <PIPE_V>, <PIPE_S>] flag = 9"
    if only_one:
        extra = f"""%who = hivm.hir.get_sub_block_idx -> i64
          %is_second = arith.trunci %who : i64 to i1
          scf.if %is_second {{ {extra} }}"""
    faulty = f"{extra}\nreturn".join(planned.rsplit("return", 1))
    with pytest.raises(IRError, match="unbalanced-flag"):
        run_mixed(faulty)
    assert rules(faulty) == {"unbalanced-flag"}


def flag(source, target):
    return [f"h.{op}_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]" for op in ("set", "wait")]


def stops(*lines):
    """What the runner and the linter say of a kernel for the 910B."""
    text = expand(f"""func.func @k(%x: gm<16x16xf16>, %y: gm<16x16xf16>)
        attributes {{hacc.entry}} {{
      %c0 = arith.constant 0 : index
      %c16 = arith.constant 16 : index
      %yes = arith.constant 1 : i1
      %l = memref.alloc() : cbuf<1x1x16x16xf16>
      %c = memref.alloc() : cc<1x1x16x16xf32>
      %u = memref.alloc() : ub<16x16xf16>
      {chr(10).join(lines)}
      h.pipe_barrier[<PIPE_ALL>]
      return
    }}""")

    class Ops:
        def fetch(ins, outs):
            outs[0][...] = ins[0]

    try:
        load(parse(text), custom_ops=Ops, schedule="adversarial").call("k", A.copy(), A.copy())
    except IRError as error:
        return {re.search(r"error: ([\w-]+)", str(error))[1]}, rules(text)
    return set(), rules(text)


FILL, MATMUL = "h.nd2nz {dst_continuous} ins[%x] outs[%l]", "h.mmadL1 ins[%l, %l, %yes, %c16, %c16, %c16] outs[%c]"  # fmt: skip  # noqa: E501
PASSES, RACES = (set(), set()), ({"race"}, {"race"})


def test_the_order_inside_a_matmul_is_its_own():
    assert stops(FILL, *flag("MTE2", "MTE1"), MATMUL, *flag("MTE1", "MTE2"), FILL) == PASSES
    assert stops(FILL, *flag("MTE2", "MTE1"), MATMUL, *flag("M", "MTE2"), FILL) == RACES


def test_the_order_inside_a_macro_is_its_own():
    macro = """h.custom_macro {hivm.tcore_type = #hivm.tcore_type<VECTOR>, symbol = "impl",
      hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>} "fetch" """
    fetch, store = f"{macro} ins[%x] outs[%u]", "h.store ins[%u] outs[%x]"
    assert stops(fetch, *flag("V", "MTE3"), store) == RACES
    assert stops(fetch, *flag("V", "MTE3"), *flag("MTE2", "MTE3"), store) == PASSES
    assert stops(f"{macro} ins[%u] outs[%u]") == PASSES


def test_a_matmul_may_not_find_its_own_flag_up():
    up, down = flag("M", "MTE1")
    assert stops(up, MATMUL, down) == ({"unbalanced-flag"},) * 2
    assert stops(MATMUL, up, down) == PASSES


def shifting(read, write, element="f32"):
    """Doubles 48 rows of UB that fill it, so it fits only if the result lies over the input."""
    rows, narrow = "ub<48x1024xf32>", f"ub<48x1024x{element}>"
    result = (
        "arith.truncf %w : vector<1024xf32> to" if element == "f16" else "arith.maximumf %w, %w :"
    )
    text = f"""func.func @vf(%from: {rows}, %to: {narrow}) attributes {{{AIV}, hivm.vector_function}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c47 = arith.constant 47 : index
      %pad = arith.constant 0.0 : f32
      scf.for %i = %c0 to %c47 step %c1 {{
        %next = arith.addi %i, %c1 : index
        %back = arith.subi %c47, %i : index
        %v = vector.transfer_read %from[{read}, %c0], %pad {{in_bounds = [true]}} : {rows}, vector<1024xf32>
        %w = arith.addf %v, %v : vector<1024xf32>
        %r = {result} vector<1024x{element}>
        vector.transfer_write %r, %to[{write}, %c0] {{in_bounds = [true]}} : vector<1024x{element}>, {narrow}
      }}
      return
    }}
    func.func @k(%x: gm<48x1024xf32>, %y: gm<48x1024x{element}>) attributes {{hacc.entry, {AIV}}} {{
      %a = memref.alloc() : {rows}
      %b = memref.alloc() : {narrow}
      h.load ins[%x] outs[%a]
      func.call @vf(%a, %b) {{hivm.vector_function}} : ({rows}, {narrow}) -> ()
      h.store ins[%b] outs[%y]
      return
    }}"""  # noqa: E501
    return on(CHIP, text)


@pytest.mark.parametrize(
    ("read", "element"), [("%i", "f32"), ("%next", "f32"), ("%i", "f16"), ("%next", "f16")]
)
def test_a_vector_function_writes_over_what_it_has_read(read, element):
    text = after(MAIN_JOB, shifting(read, "%i", element))
    x = (np.arange(48 * 1024) % 509).astype(np.float32).reshape(48, 1024)
    y = np.zeros(x.shape, f"float{element[1:]}")
    got = load(parse(text), schedule="adversarial").call("k", x, y).arguments[1]
    np.testing.assert_array_equal(got[:47], 2 * (x[:47] if read == "%i" else x[1:]))
    assert rules(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        shifting("%i", "%next"),
        shifting("%back", "%i"),
        shifting("%c0", "%i"),
        shifting("%i", "%back", "f16"),
        shifting("%i", "%i").replace("outs(%y", "outs(%x").replace("store ins(%b", "store ins(%a"),
    ],
    ids=["ahead", "reversed", "broadcast", "narrow and reversed", "read afterwards"],
)
def test_a_vector_function_spares_what_is_still_to_be_read(text):
    with pytest.raises(IRError, match="does not fit in UB"):
        after(MAIN_JOB, text)


def crowded(before="", after=""):
    """Halves that are still to be joined, with room in UB for one tile."""
    first, second = (f"h.anchor {{id = {id} : i64}}\n" for id in (0, 1))
    taken = "%at = arith.constant 1024 : i64\n%rest = h.pointer_cast(%at) : ub<63232xf32>\n"
    produce = first + PRODUCE.replace("h.fixpipe", second + "h.fixpipe")
    consume = f"{taken}{first}{before}\n{second}{after}\n{CONSUME}"
    return on(CHIP, DOUBLE + half("AIC", produce) + half("AIV", consume))


OWN = "%own = memref.alloc() : ub<16x16xf16>\nh.load ins[%a] outs[%own]"
BACK = "h.store ins[%own] outs[%a]"


@pytest.mark.parametrize("text", [crowded(), crowded(f"{OWN}\n{BACK}")], ids=["after", "before"])
def test_a_shared_buffer_is_overlaid_while_the_cores_await_their_sync(text):
    casts = parse(after("reuse-allocations", text)).root.walk(PointerCast)
    tiles = [each for each in casts if "16x16" in str(each.memref.type)]
    assert len(tiles) >= 5 and {each.addrs[0].constant_int for each in tiles} == {0}


@pytest.mark.parametrize(
    "text",
    [crowded(OWN, BACK), crowded("", f"{OWN}\n{BACK}"), re.sub(r".*anchor.*", "", crowded())],
    ids=["needed when the cube writes", "before the tile is read", "no anchors"],
)
def test_a_shared_buffer_keeps_its_bytes_while_it_is_needed(text):
    with pytest.raises(IRError, match="does not fit in UB"):
        after("reuse-allocations", text)
