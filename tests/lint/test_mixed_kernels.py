"""Sync between the halves of a mixed kernel: proved for every trip count, and held to runs."""

import random

import numpy as np
import pytest

from pyrepro_opt import Verdict, lint, load, parse
from pyrepro_opt.ir.diagnostics import IRError

HEAD = """!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
!cc = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>
"""
DRAIN = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
PRODUCE = "hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !cc) outs(%t : !tile)"
CONSUME = "hivm.hir.load ins(%t : !tile) outs(%u : !ub)"
PIPES = {"CUBE": "PIPE_FIX", "VECTOR": "PIPE_MTE2"}
QUIET = "uninitialized-read", "redundant-sync"


def sync(verb, core, id, pipe=None):
    if verb == "set":
        return f"hivm.hir.sync_block_set[<{core}>, <{pipe or PIPES[core]}>, <PIPE_S>] flag = {id}"
    return f"hivm.hir.sync_block_wait[<{core}>, <PIPE_FIX>, <{pipe or 'PIPE_S'}>] flag = {id}"


def function(name, kind, lines):
    mark = f"hivm.func_core_type = #hivm.func_core_type<{kind}>"
    mark += ", hivm.part_of_mix" * (kind != "MIX")
    return "\n".join([
        f"func.func @{name}(%x: !gm, %n: index) attributes {{hacc.entry, {mark}}} {{",
        *[f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 256, 1000)],
        "%at = arith.constant 0 : i64",
        "%c = hivm.hir.pointer_cast(%at) : !cc",
        "%u = hivm.hir.pointer_cast(%at) : !ub",
        *lines, DRAIN, "return", "}", "",
    ])  # fmt: skip


def mixed(cube, vector):
    return HEAD + function("left", "AIC", cube) + function("right", "AIV", vector)


def tile(index):
    view = "offset: [%o], sizes: [16, 16], strides: [16, 1] : !gm to !tile"
    return [f"%o = arith.muli {index}, %c256 : index", f"%t = memref.reinterpret_cast %x to {view}"]


def loop(slots, *body, is_nested=False):
    """If it is nested, the inner loop has up to three trips, as in the vendor's pipelines."""
    turn = [f"%slot = arith.remui %i, %c{slots} : index", *tile("%slot"), *body]
    if not is_nested:
        return ["scf.for %i = %c0 to %n step %c1 {", *turn, "}"]
    return [
        "scf.for %j = %c0 to %n step %c3 {",
        "%left = arith.subi %n, %j : index",
        "%m = arith.minsi %left, %c3 : index",
        "scf.for %i = %c0 to %m step %c1 {",
        *turn,
        "}",
        "}",
    ]


def ring(slots, credits, is_nested=False):
    """The cube fills tiles in turn, and may be `credits` ahead of the vector cores."""
    fill = sync("wait", "CUBE", 1), PRODUCE, "hivm.hir.pipe_barrier[<PIPE_FIX>]"
    take = sync("wait", "VECTOR", 0), CONSUME, "hivm.hir.pipe_barrier[<PIPE_MTE2>]"
    cube = loop(slots, *fill, sync("set", "CUBE", 0), is_nested=is_nested)
    vector = loop(slots, *take, sync("set", "VECTOR", 1), is_nested=is_nested)
    return cube + [sync("wait", "CUBE", 1)] * credits, [sync("set", "VECTOR", 1)] * credits + vector


def labels(text, **launch):
    found = lint(text, ignore=QUIET, **launch).findings
    return [each.rule.name + "?" * (not each.is_certain) for each in found]


@pytest.mark.parametrize(("slots", "credits"), [(1, 1), (2, 2), (4, 4), (3, 2), (1000, 15)])
def test_a_ring_of_tiles_is_proved_for_every_trip_count(slots, credits):
    cube, vector = ring(slots, credits)
    if slots == 1000:  # Each iteration has a tile of its own.
        cube, vector = ([e.replace("muli %slot", "muli %i") for e in h] for h in (cube, vector))
    assert labels(mixed(cube, vector)) == []


def test_a_short_inner_loop_is_followed_through_each_of_its_trip_counts():
    assert labels(mixed(*ring(3, 1, is_nested=True))) == []
    assert labels(mixed(*ring(2, 2, is_nested=True))) == ["race"]
    assert labels(mixed(*ring(2, 2, is_nested=True)), inputs=[np.zeros(512), 2]) == []


def test_a_cube_that_may_lead_by_more_than_the_ring_races():
    assert labels(mixed(*ring(2, 3))) == ["race"]


def test_a_flag_between_cores_must_not_be_left_set():
    cube, vector = ring(2, 2)
    assert labels(mixed(cube[:-1], vector)) == ["unbalanced-flag"]


def test_a_cube_that_nothing_holds_back_overflows_its_flag():
    text = mixed(loop(1, sync("set", "CUBE", 0)), loop(1, sync("wait", "VECTOR", 0)))
    assert labels(text, inputs=[np.zeros(256), 15]) == []
    assert labels(text, inputs=[np.zeros(256), 16]) == ["unbalanced-flag"]
    assert labels(text) != []


def test_loops_of_other_lengths_are_not_taken_as_a_pair():
    cube, vector = ring(2, 2)
    longer = ["%more = arith.maxsi %n, %c1 : index"] + [
        e.replace("to %n", "to %more") for e in cube
    ]
    assert labels(mixed(longer, vector)) != []


def test_both_vector_cores_run_the_vector_half():
    store = [*tile("%c0"), "hivm.hir.store ins(%u : !ub) outs(%t : !tile)"]
    assert labels(mixed([], store)) == ["race"]


def test_a_kernel_that_reads_its_sub_block_runs_on_both():
    def program(index):
        sub = "%s = hivm.hir.get_sub_block_idx -> i64", "%sub = arith.index_cast %s : i64 to index"
        store = "hivm.hir.store ins(%u : !ub) outs(%t : !tile)"
        text = function("f", "AIV", [*sub, *tile(index), store])
        return HEAD + text.replace(", hivm.part_of_mix", "")

    assert (labels(program("%sub")), labels(program("%c0"))) == ([], ["race"])


def test_one_cores_flag_does_not_order_the_halves_of_an_unsplit_kernel():
    def program(*between):
        return HEAD + function("f", "MIX", [*tile("%c0"), PRODUCE, *between, CONSUME])

    flag = [f"hivm.hir.{op}_flag[<PIPE_FIX>, <PIPE_MTE2>, <EVENT_ID0>]" for op in ("set", "wait")]
    assert labels(program(*flag)) == labels(program(DRAIN)) == ["race"]
    assert labels(program(sync("set", "CUBE", 0), sync("wait", "VECTOR", 0))) == []


def test_the_halves_of_an_unsplit_kernel_share_the_global_memory_that_it_allocates():
    def program(*between):
        whole = "memref<256xf32, #hivm.address_space<gm>>"
        fresh = f"%w = memref_ext.alloc_workspace() : {whole}"
        view = [each.replace("%x", "%w").replace("!gm", whole) for each in tile("%c0")]
        return HEAD + function("f", "MIX", [fresh, *view, PRODUCE, *between, CONSUME])

    assert labels(program(DRAIN)) == ["race"]
    assert labels(program(sync("set", "CUBE", 0), sync("wait", "VECTOR", 0))) == []


def test_a_store_to_a_bare_address_may_race_with_another_core():
    address = "%w = hivm.hir.pointer_cast(%at) [%c256] : !gm"
    view = [each.replace("%x", "%w") for each in tile("%c0")]
    store = "hivm.hir.store ins(%u : !ub) outs(%t : !tile)"
    assert labels(mixed([], [address, *view, store])) == ["out-of-bounds?", "race?"]


def edited(rng):
    halves = ring(rng.randint(1, 4), rng.randint(1, 3), is_nested=rng.random() < 0.3)
    for _ in range(rng.randint(0, 2)):
        lines = rng.choice(halves)
        at = rng.choice([at for at, line in enumerate(lines) if "sync_block" in line])
        pipe = rng.choice(["PIPE_S", "PIPE_MTE2", "PIPE_FIX", "PIPE_V"])
        match rng.randrange(4):
            case 0:
                lines[at] = lines[at].replace("<PIPE_S>]", f"<{pipe}>]")
            case 1:
                lines[at] = lines[at].replace("<PIPE_FIX>,", f"<{pipe}>,")
            case 2:
                lines.insert(max(at + rng.randint(-3, 2), 0), lines.pop(at))
            case 3:
                test = f"%p{rng.getrandbits(20)}", rng.choice(["sgt %n, %c2", "ne %n, %c0"])
                wrap = "{0} = arith.cmpi {1} : index\nscf.if {0} {{\n{2}\n}}"
                lines[at] = wrap.format(test[0], test[1].replace(" ", ", ", 1), lines[at])
    return mixed(*halves)


def stops(text, n):
    try:
        load(parse(text), schedule="adversarial").call("left", np.zeros(1024, np.float32), n)
    except IRError:
        return True
    return False


def verdicts(text, **launch):
    return {verdict for _, verdict in lint(text, ignore=QUIET, **launch).verdicts}


@pytest.mark.parametrize("seed", range(1, 9))
def test_no_verdict_goes_against_a_run(seed):
    text = edited(random.Random(seed))
    is_proved = verdicts(text) == {Verdict.CLEAN}
    for n in (0, 2, 7):
        found = labels(text, inputs=[np.zeros(1024), n])
        assert not any(each.endswith("?") for each in found)
        if stops(text, n):
            assert found and not is_proved
        else:  # A run does not mind a flag between cores that is left set.
            assert set(found) <= {"unbalanced-flag"} and not (found and is_proved)
