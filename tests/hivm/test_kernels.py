"""Whole kernels: what orders their pipes and cores, and what stops them."""

import threading
from pathlib import Path

import numpy as np
import pytest

from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.run.interpreter import RunOptions
from pyrepro_opt.run.program import Program

X = np.arange(8, dtype=np.float32) - 4
DRAIN = "h.pipe_barrier[<PIPE_ALL>]"
LOAD, ABS, STORE = "h.load ins[%x] outs[%u]", "h.vabs ins[%u] outs[%u]", "h.store ins[%u] outs[%y]"


def kernel(*lines, name="k", core="AIV"):
    """The lines start at line 10."""
    body = "\n".join(lines)
    return f"""func.func @{name}(%x: gm<8xf32>, %y: gm<8xf32>)
      attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<{core}>}} {{
      %a0 = arith.constant 0 : i64
      %a32 = arith.constant 32 : i64
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %u = h.pointer_cast(%a0) : ub<8xf32>
      %v = h.pointer_cast(%a32) : ub<8xf32>
      {body}
      return
    }}"""


def flag(verb, source, target, id="<EVENT_ID0>"):
    return f"h.{verb}_flag[<PIPE_{source}>, <PIPE_{target}>, {id}]"


def handoff(source, target):
    return f"{flag('set', source, target)} {flag('wait', source, target)}"


@pytest.fixture(params=["in-order", "adversarial"])
def run(module, request):
    def call(text, **options):
        program = Program(module(text), RunOptions(schedule=request.param, **options))
        (name,) = program.entry_points()
        return program.call(name, X, np.zeros_like(X)).arguments[1].tolist()

    return call


def failure(run, text, **options):
    """The error's kind, and the lines that it points at."""
    with pytest.raises(IRError) as caught:
        run(text, **options)
    found = caught.value.diagnostic
    lines = {int(str(each.location).split(":")[1]) for each in (found, *found.notes)}
    return found.message.partition(":")[0], sorted(lines)


def test_flags_order_the_pipes(run):
    text = kernel(LOAD, handoff("MTE2", "V"), ABS, handoff("V", "MTE3"), STORE, DRAIN)
    assert run(text) == abs(X).tolist()


def test_a_wait_on_the_scalar_pipe_drains(run):
    assert run(kernel(LOAD, handoff("MTE2", "S"), STORE, handoff("MTE3", "S"))) == X.tolist()


PEEK = "%s = memref.load %u[%c1] : ub<8xf32>"
FAR = "%far = arith.constant 196600 : i64 %w = h.pointer_cast(%far) : ub<8xf32>"


@pytest.mark.parametrize(
    ("lines", "kind", "places"),
    [
        ([LOAD, ABS, DRAIN], "race", [10, 11]),
        ([ABS, ABS, DRAIN], "race", [10, 11]),
        ([LOAD, PEEK, DRAIN], "race", [10, 11]),
        ([flag("set", "MTE2", "V"), LOAD, flag("wait", "MTE2", "V"), ABS, DRAIN], "race", [11, 13]),
        ([flag("wait", "MTE2", "V"), ABS, DRAIN], "deadlock", [10]),
        ([flag("wait", "V", "S"), PEEK, flag("set", "V", "S")], "deadlock", [10]),
        ([flag("set", "V", "S")] * 2, "unbalanced-flag", [10, 11]),
        ([flag("set", "V", "S"), DRAIN], "unbalanced-flag", [10, 12]),
        ([DRAIN, LOAD], "undrained", [11, 12]),
        (["%i = arith.addi %c4, %c4 : index", PEEK.replace("%c1", "%i")], "out-of-bounds", [11]),
        ([FAR, "h.vabs ins[%u] outs(%w : ub<8xf32>)", DRAIN], "out-of-bounds", [11]),
    ],
)
def test_a_fault_names_its_kind_and_its_ops(run, lines, kind, places):
    assert failure(run, kernel(*lines)) == (kind, places)


def test_a_view_cannot_leave_its_buffer(run):
    type = "memref<8xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>"
    view = f"%w = memref.subview %u[%c1] [8] [1] : ub<8xf32> to {type}"
    assert failure(run, kernel(view, "h.vabs ins[%w] outs[%w]", DRAIN)) == ("out-of-bounds", [11])


def test_a_mask_takes_a_bit_a_lane(run):
    text = kernel(
        "%a31 = arith.constant 31 : i64 %zero = arith.constant 0.0 : f32",
        "%m = h.pointer_cast(%a31) : ub<8xi1>",
        f"h.load ins[%x] outs[%v] {DRAIN}",
        f"h.vcmp ins(%v, %zero : ub<8xf32>, f32) outs[%m] compare_mode = <gt> {DRAIN}",
        f"h.vsel ins(%m, %v, %zero : ub<8xi1>, ub<8xf32>, f32) outs[%v] {DRAIN}",
        f"h.store ins[%v] outs[%y] {DRAIN}",
    )
    assert run(text) == np.maximum(X, 0).tolist()


def test_a_multi_buffer_takes_turns_across_nested_loops(run):
    text = kernel(
        "scf.for %i = %c0 to %c4 step %c1 { scf.for %j = %c0 to %c1 step %c1 {",
        "%w = h.pointer_cast(%a0, %a32) : ub<8xf32>",
        "%n = arith.index_cast %i : index to i32 %f = arith.sitofp %n : i32 to f32",
        "memref.store %f, %w[%i] : ub<8xf32> } }",
        *(f"%{m}{i} = affine.load %{m}[{i}] : ub<8xf32>" for m, i in ("u2", "v3")),
        *(f"affine.store %{m}{i}, %y[{i}] : gm<8xf32>" for m, i in ("u2", "v3")),
    )
    assert run(text) == [0, 0, 2, 3, 0, 0, 0, 0]


def test_blocks_race_in_global_memory_unless_they_store_atomically(run):
    head = LOAD, handoff("MTE2", "MTE3")
    assert failure(run, kernel(*head, STORE, DRAIN), cores=2) == ("race", [12])
    assert run(kernel(*head, f"{STORE} atomic = <add>", DRAIN), cores=3) == (3 * X).tolist()


MEET = "h.sync_block[<ALL_VECTOR>, 1] tvector_pipe = <PIPE_S>"


def relay(meeting):
    """Each block writes an element, and then copies the last block's."""
    return kernel(
        "%b = h.get_block_idx -> i64 %i = arith.index_cast %b : i64 to index",
        "%s = memref.load %x[%i] : gm<8xf32> memref.store %s, %y[%i] : gm<8xf32>",
        meeting,
        "%t = affine.load %y[3] : gm<8xf32> %j = arith.addi %i, %c4 : index",
        "memref.store %t, %y[%j] : gm<8xf32>",
    )


def test_blocks_meet_at_a_barrier(run):
    assert run(relay(MEET), cores=4) == [-4, -3, -2, -1, -1, -1, -1, -1]
    assert failure(run, relay(""), cores=4) == ("race", [11, 13])


def test_a_block_that_skips_a_barrier_is_a_deadlock(run):
    skips = f"%some = arith.cmpi ne, %i, %c1 : index scf.if %some {{ {MEET} }}"
    before = threading.active_count()
    assert failure(run, relay(skips).replace("%y[3]", "%x[3]"), cores=4) == ("deadlock", [12])
    assert threading.active_count() == before


@pytest.mark.parametrize("waits", [True, False])
def test_the_halves_of_a_mixed_kernel_run_side_by_side(run, waits):
    cube = kernel(
        "%s = memref.load %x[%c0] : gm<8xf32> memref.store %s, %y[%c4] : gm<8xf32>",
        "h.sync_block_set[<CUBE>, <PIPE_S>, <PIPE_S>] flag = %a0",
        name="k_mix_aic",
        core="AIC",
    )
    vector = kernel(
        "h.sync_block_wait[<VECTOR>, <PIPE_S>, <PIPE_S>] flag = 0" * waits,
        "%b = h.get_sub_block_idx -> i64 %i = arith.index_cast %b : i64 to index",
        "%s = memref.load %y[%c4] : gm<8xf32> memref.store %s, %y[%i] : gm<8xf32>",
        name="k_mix_aiv",
    )
    if waits:
        assert run(f"{vector}\n{cube}") == [-4, -4, 0, 0, -4, 0, 0, 0]
    else:
        assert failure(run, f"{vector}\n{cube}")[0] == "race"


@pytest.mark.parametrize(
    ("mode", "half", "places"),
    [("ROW", "1x4", [0, 1, 2, 3, 4, 5, 6, 7]), ("COLUMN", "2x2", [0, 1, 4, 5, 2, 3, 6, 7])],
)
def test_fixpipe_gives_each_vector_core_a_half(run, mode, half, places):
    cube = kernel(
        "%m = memref.expand_shape %x [[0, 1]] output_shape [2, 4] : gm<8xf32> into gm<2x4xf32>",
        "%s = h.pointer_cast(%a0) : cc<2x4xf32>",
        f"%half = h.pointer_cast(%a0) : ub<{half}xf32>",
        "h.load ins(%m : gm<2x4xf32>) outs[%s]",
        DRAIN,
        f"h.fixpipe ins[%s] outs[%half] dual_dst_mode = <{mode}_SPLIT>",
        "h.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE3>] flag = 0",
        DRAIN,
        name="k_mix_aic",
        core="AIC",
    )
    part = "memref<4xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>"
    vector = kernel(
        "%b = h.get_sub_block_idx -> i64 %i = arith.index_cast %b : i64 to index",
        "%at = arith.muli %i, %c4 : index",
        f"%part = memref.subview %y[%at] [4] [1] : gm<8xf32> to {part}",
        "%mine = h.pointer_cast(%a0) : ub<4xf32>",
        "h.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE3>] flag = 0",
        "h.store ins[%mine] outs[%part]",
        DRAIN,
        name="k_mix_aiv",
    )
    assert run(f"{vector}\n{cube}") == X[places].tolist()
    assert failure(run, f"{vector}\n{cube}".replace("<PIPE_FIX>", "<PIPE_S>"))[0] == "race"


def test_a_race_with_an_earlier_trip_says_so(opt):
    tiles = Path(__file__).parents[2] / "testdata" / "examples" / "add-tiles.mlir"
    result = opt(str(tiles), "--run", *["--input=16xf32=1"] * 3, "--input=4")
    assert "which an earlier run of it writes, and nothing orders them" in result.stderr


def unsplit(*lines):
    """The cube leaves `%x` in `%mid`, and a vector core takes it on to `%y`."""
    return kernel(
        "%mid = memref.alloc() : gm<8xf32>",
        "%acc = h.pointer_cast(%a0) : cc<8xf32>",
        "h.load ins[%x] outs[%acc]",
        handoff("MTE2", "FIX"),
        "h.fixpipe ins[%acc] outs[%mid]",
        *lines,
        "h.load ins[%mid] outs[%u]",
        handoff("MTE2", "MTE3"),
        STORE,
        DRAIN,
        core="MIX",
    )


def test_a_mixed_kernel_in_one_function_runs_on_both_kinds_of_core(run):
    signal = "h.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0"
    wait = "h.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = 0"
    assert run(unsplit(signal, wait)) == X.tolist()
    for within_a_core in (handoff("FIX", "MTE2"), DRAIN):
        assert failure(run, unsplit(within_a_core))[0] == "race"


@pytest.mark.parametrize("waits", [True, False])
def test_both_vector_cores_of_an_unsplit_kernel_wait_for_the_cube(run, waits):
    text = kernel(
        "scope.scope : () -> () {",
        "%s = memref.load %x[%c1] : gm<8xf32> memref.store %s, %y[%c4] : gm<8xf32>",
        "scope.return } {hivm.tcore_type = #hivm.tcore_type<CUBE>}",
        "h.sync_block_set[<CUBE>, <PIPE_S>, <PIPE_S>] flag = 0",
        "h.sync_block_wait[<VECTOR>, <PIPE_S>, <PIPE_S>] flag = 0" * waits,
        "%b = h.get_sub_block_idx -> i64 %i = arith.index_cast %b : i64 to index",
        "%t = memref.load %y[%c4] : gm<8xf32> memref.store %t, %y[%i] : gm<8xf32>",
        core="MIX",
    )
    if waits:
        assert run(text) == [-3, -3, 0, 0, -3, 0, 0, 0]
    else:
        assert failure(run, text)[0] == "race"


@pytest.mark.parametrize(("core", "expected"), [("MIX", [-4, -3]), ("AIV", [-4, 0])])
def test_only_a_mixed_kernel_has_a_second_vector_core(run, core, expected):
    text = kernel(
        "%b = h.get_sub_block_idx -> i64 %i = arith.index_cast %b : i64 to index",
        "%s = memref.load %x[%i] : gm<8xf32> memref.store %s, %y[%i] : gm<8xf32>",
        core=core,
    )
    assert run(text)[:2] == expected
