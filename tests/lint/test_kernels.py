"""The kernel checks on written cases, and against the runner on random kernels."""

import random
import re

import numpy as np
import pytest
import random_kernels

from pyrepro_opt import Verdict, fix, lint, load, parse, to_text, transform
from pyrepro_opt.ir.diagnostics import IRError

HEAD = """!gm = memref<256xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
"""
POINTERS = HEAD.replace("256x", "?x")
ENTRY = "attributes {hacc.entry}"
LOAD = "hivm.hir.load ins(%t : !tile) outs(%u : !ub)"
STORE = "hivm.hir.store ins(%u : !ub) outs(%t : !tile)"
SET, WAIT = (f"hivm.hir.{op}_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]" for op in ("set", "wait"))
DRAIN = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
BLOCK = "%b = hivm.hir.get_block_idx -> i64\n%block = arith.index_cast %b : i64 to index"
BARRIER = "hivm.hir.sync_block[<ALL_VECTOR>, 1 : i16] tvector_pipe = <PIPE_MTE3>"
WARNINGS = "uninitialized-read", "redundant-sync"
LOOP = "scf.for %i = %c0 to %n step %c1 {"


def tile(at):
    return f"%t = memref.subview %x[{at}] [64] [1] : !gm to !tile"


def function(*lines, name="f", attributes=ENTRY, at="%c0"):
    constants = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 5, 64, 256)]
    head = f"func.func @{name}(%x: !gm, %n: index, %p: i1) {attributes} {{"
    buffer = "%at = arith.constant 0 : i64", "%u = hivm.hir.pointer_cast(%at) : !ub"
    first = [tile(at)] if at else []
    return "\n".join([head, *constants, *buffer, *first, *lines, DRAIN, "return", "}", ""])


def errors(report):
    return [each for each in report.findings if each.diagnostic.severity == "error"]


def said(text):
    return "\n".join(str(each.labelled()) for each in errors(lint(HEAD + text)))


def verdicts(text, head=HEAD):
    return [verdict for _, verdict in lint(head + text).verdicts]


def test_a_race_between_iterations_has_its_whole_witness():
    text = said(function(LOOP, LOAD, SET, WAIT, STORE, "}"))
    assert "'hivm.hir.load' on PIPE_MTE2 reads bytes 0..256 of argument 0" in text
    assert "in iterations 0 and 1 of this loop" in text
    assert "argument 1 = 2" in text
    assert "set_flag[<PIPE_MTE3>, <PIPE_MTE2>]" in text


def test_a_loop_of_no_trips_hides_a_set():
    first = "%first = arith.cmpi eq, %i, %c0 : index", "scf.if %first {", SET, "}"
    text = said(function(LOOP, *first, "}", WAIT))
    assert "[deadlock]" in text
    assert "this loop runs zero times" in text


def test_two_branches_on_one_condition_go_the_same_way():
    assert verdicts(function("scf.if %p {", SET, "}", "scf.if %p {", WAIT, "}")) == [Verdict.CLEAN]


def test_a_rare_input_is_found():
    rare = "%rare = arith.cmpi eq, %n, %c256 : index"
    assert "argument 1 = 256" in said(function(rare, "scf.if %rare {", SET, "}"))


def test_a_condition_that_is_not_followed_gives_a_may():
    lost = "%k = math.ctpop %n : index", "%q = arith.cmpi eq, %k, %c256 : index"
    assert verdicts(function(*lost, "scf.if %q {", SET, "}")) == [Verdict.MAY]


def test_the_last_iteration_is_out_of_bounds():
    loop = "scf.for %i = %c0 to %c5 step %c1 {", "%o = arith.muli %i, %c64 : index"
    text = said(function(*loop, tile("%o"), LOAD, DRAIN, "}", at=None))
    assert "indices 256..320 of axis 0 of argument 0, which has 256 [out-of-bounds]" in text


FILL, FREE = LOAD.replace("%u", "%a"), "memref.dealloc %a : !ub"


@pytest.mark.parametrize(
    ("lines", "rule"),
    [
        ([FILL, DRAIN, FREE], None),
        (["scf.if %p {", FREE, "} else {", FREE, "}"], None),
        ([FILL, FREE], "use-after-free"),
        ([FREE, FILL], "use-after-free"),
        ([LOOP, FREE, "}"], "double-free"),
    ],
)
def test_lifetimes(lines, rule):
    report = lint(HEAD + function("%a = memref.alloc() : !ub", *lines))
    assert [each.rule.name for each in report.findings if each.rule.severity == "error"] == (
        [rule] if rule else []
    )
    assert report.fails() == bool(rule)


def test_calls_are_followed():
    def program(*lines):
        callee = f"func.func private @g(%t: !tile, %u: !ub) {{\n{LOAD}\n{SET}\nreturn\n}}\n"
        return callee + function("func.call @g(%t, %u) : (!tile, !ub) -> ()", *lines)

    assert verdicts(program(WAIT, STORE)) == [Verdict.CLEAN] * 2
    assert "[race]" in said(program(STORE, WAIT))
    external = "func.func private @g()\n" + function("func.call @g() : () -> ()")
    assert verdicts(external) == [Verdict.NOT_ANALYSED]


def test_blocks_need_bytes_of_their_own():
    def program(pitch):
        own = f"%o = arith.muli %block, {pitch} : index", tile("%o")
        return function(BLOCK, *own, LOAD, SET, WAIT, STORE, at=None)

    assert verdicts(program("%c64"), POINTERS) == [Verdict.CLEAN]
    assert verdicts(program("%n"), POINTERS) == [Verdict.MAY]
    assert re.search(r"on block 1 .* on block 0", said(program("%c5")))


def test_a_loop_that_strides_by_the_grid_is_clean():
    blocks = "%g = hivm.hir.get_block_num -> i64\n%blocks = arith.index_cast %g : i64 to index"
    loop = "scf.for %i = %block to %n step %blocks {", "%o = arith.muli %i, %c64 : index"
    text = function(BLOCK, blocks, *loop, tile("%o"), STORE, DRAIN, "}", at=None)
    assert verdicts(text, POINTERS) == [Verdict.CLEAN]


def test_every_core_must_reach_a_barrier():
    first = BLOCK, "%first = arith.cmpi eq, %block, %c0 : index", "scf.if %first {"
    text = function(*first, STORE, "}", BARRIER, LOAD)
    assert verdicts(text) == [Verdict.FAULTY]  # The barrier holds only the pipe that it names.
    assert verdicts(to_text(transform(parse(HEAD + text), "inject-sync"))) == [Verdict.CLEAN]
    assert "[deadlock]" in said(function(*first, BARRIER, "}"))


def test_the_halves_of_a_mixed_kernel_must_meet():
    def program(signal, wait):
        kind = "attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<{}>}}".format
        cube = function(STORE, signal, name="f_mix_aic", attributes=kind("AIC"))
        return cube + function(wait, LOAD, name="f_mix_aiv", attributes=kind("AIV"))

    signal = "hivm.hir.sync_block_set[<CUBE>, <PIPE_MTE3>, <PIPE_S>] flag = 0"
    wait = "hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 0"
    assert verdicts(program(signal, wait)) == [Verdict.CLEAN] * 2
    assert "on the cube of block 0 writes" in said(program(signal, ""))
    assert "[deadlock]" in said(program("", wait))


def test_a_matmul_sets_flags_of_its_own():
    l1, l0c = (f"memref<1x1x16x16xf32, #hivm.address_space<{space}>>" for space in ("cbuf", "cc"))
    buffers = f"%a = memref.alloc() : {l1}", f"%c = memref.alloc() : {l0c}"
    matmul = (
        f"hivm.hir.mmadL1 ins(%a, %a, %p, %n, %n, %n : {l1}, {l1}, i1, index, index, index)"
        f" outs(%c : {l0c})"
    )
    up, down = (each.replace("MTE2", "M").replace("MTE3", "MTE1") for each in (SET, WAIT))
    assert "sets it inside itself" in said(function(*buffers, up, matmul, down))
    assert verdicts(function(*buffers, matmul, up, down)) == [Verdict.CLEAN]


def test_a_read_of_fresh_bytes_is_a_warning():
    assert [each.rule.name for each in lint(HEAD + function(STORE)).findings] == [
        "uninitialized-read"
    ]


def test_fix_syncs_a_loop():
    text = HEAD + function(LOOP, LOAD + "  // fetch", STORE, "}")
    fixed = fix(text).text
    assert lint(fixed).verdicts == [("@f", Verdict.CLEAN)]
    lines = iter(fixed.splitlines())
    assert all(line in lines for line in text.splitlines())


def fails_to_run(text, seed):
    x = np.ones(random_kernels.SHAPE, np.float32)
    program = load(parse(text), custom_ops=random_kernels, schedule="adversarial", seed=seed)
    try:
        for inputs in (0, 2, 0, 1), (3, 0, 1, 0), (4, 3, 1, 1):
            program.call("kernel", x.copy(), -x, *inputs)
    except IRError:
        return True
    return False


@pytest.mark.parametrize("seed", range(3))
def test_the_linter_reports_what_the_runner_catches(seed):
    text = to_text(transform(parse(random_kernels.Kernel(seed, 12).text()), "hivm-inject-sync"))
    assert lint(text, ignore=["out-of-bounds", *WARNINGS]).findings == [] and not lint(text).fails()
    assert not fails_to_run(text, seed)
    lines = text.splitlines()
    syncs = [at for at, line in enumerate(lines) if re.search("_flag|pipe_barrier", line)]
    for at in random.Random(seed).sample(syncs, 3):
        planted = "\n".join(lines[:at] + lines[at + 1 :])
        assert lint(planted).fails() or not fails_to_run(planted, seed)
