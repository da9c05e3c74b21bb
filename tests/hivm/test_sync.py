"""What the hazard model finds, and what the sync pass does about it."""

import re

import numpy as np
import pytest

from pyrepro_opt import Document, IRError, listening, load, to_text, transform
from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.dialects.hivm.sync import FlagOp, PipeBarrier, SetFlag
from pyrepro_opt.ir.interfaces import Function

LOAD, ABS, STORE = "h.load ins[%x] outs[%u]", "h.vabs ins[%u] outs[%u]", "h.store ins[%u] outs[%y]"
DRAIN = "h.pipe_barrier[<PIPE_ALL>]"
LOOP = "scf.for %i = %c0 to %n step %c1 {"
X = np.arange(8, dtype=np.float32) - 4


def kernel(*lines):
    constants = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 8)]
    constants += [f"%a{n} = arith.constant {32 * n} : i64" for n in range(12)]
    return "\n".join([
        "func.func @k(%x: gm<8xf32>, %y: gm<8xf32>, %n: index, %p: i1) attributes {hacc.entry} {",
        *constants,
        "%u = h.pointer_cast(%a0) : ub<8xf32>",
        "%v = h.pointer_cast(%a1) : ub<8xf32>",
        *lines,
        "return }",
    ])  # fmt: skip


def flag(verb, source, target, id=0):
    return f"h.{verb}_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID{id}>]"


def handoff(source, target):
    return f"{flag('set', source, target)}\n{flag('wait', source, target)}"


@pytest.fixture
def analyse(module):
    return lambda *lines: Hazards(Program(module(kernel(*lines)).walk(Function)[0]))


@pytest.fixture
def synced(module):
    """Also runs the result with each trip count and condition, which fails on a race."""

    def sync(*lines):
        document = transform(Document(module(kernel(*lines))), "hivm-inject-sync")
        program = load(document, schedule="adversarial")
        for trips in range(4):
            for condition in (0, 1):
                program.call("k", X, X.copy(), trips, condition)
        text = to_text(document)
        assert to_text(transform(document, "hivm-inject-sync")) == text
        return document.root

    return sync


def pairs(hazards):
    return [(h.earlier.pipe[5:], h.later.pipe[5:], h.kind) for h in hazards.unordered()]


@pytest.mark.parametrize("skippable", ["scf.if %p {", LOOP])
@pytest.mark.parametrize("sync", [DRAIN, handoff("MTE2", "V")])
def test_sync_counts_only_on_paths_that_run_it(analyse, synced, skippable, sync):
    lines = LOAD, skippable, sync, "}", ABS
    assert pairs(analyse(*lines)) == [("MTE2", "V", "read after write")]
    assert synced(*lines).walk(FlagOp)


def test_a_loop_that_always_runs_does_order(analyse):
    assert not pairs(analyse(LOAD, LOOP.replace("%n", "%c2"), DRAIN, "}", ABS))


def test_branches_on_one_condition_go_the_same_way(analyse):
    assert not pairs(analyse("scf.if %p {", LOAD, "}", "scf.if %p {", DRAIN, "}", ABS))


def test_order_passes_through_a_pipe_that_does_no_work(analyse):
    assert not pairs(analyse(LOAD, handoff("MTE2", "V"), handoff("V", "MTE3"), STORE))
    assert pairs(analyse(LOAD, handoff("V", "MTE3"), handoff("MTE2", "V"), STORE))


def test_a_wait_on_the_scalar_pipe_holds_back_every_pipe(analyse):
    assert not pairs(analyse(LOAD, handoff("MTE2", "S"), ABS))


def test_a_flag_that_is_set_twice_orders_nothing(analyse, synced):
    early, wait = flag("set", "MTE2", "V"), flag("wait", "MTE2", "V")
    hazards = analyse(early, LOAD, early, wait, ABS, wait)
    assert pairs(hazards) == [("MTE2", "V", "read after write")]
    assert [fault.kind for fault in hazards.balance.faults] == ["set twice", "never set"]


def test_flags_must_balance_on_every_path(analyse):
    faults = analyse(flag("set", "V", "S"), LOOP, flag("wait", "V", "S"), "}").balance.faults
    assert sorted(fault.kind for fault in faults) == ["left set", "never set"]


def test_each_sync_op_says_what_it_orders(analyse):
    hazards = analyse(LOAD, handoff("MTE2", "V"), "h.pipe_barrier[<PIPE_V>]", ABS)
    assert [len(each) for each in hazards.ordered_by().values()] == [1, 1, 0]
    assert [step.pipe for step in hazards.undrained()] == ["PIPE_V", "PIPE_MTE2"]


def window(name, row, column, size="2, 4", steps="1, 1", strides="8, 1"):
    shape = size.replace(", ", "x")
    return (
        f"{name} = memref.subview %w[{row}, {column}] [{size}] [{steps}] : ub<8x8xf32> to"
        f" memref<{shape}xf32, strided<[{strides}], offset: ?>, #hivm.address_space<ub>>"
    )


@pytest.mark.parametrize(
    ("first", "second", "meet"),
    [
        (("%c0", 0), ("%c0", 4), False),
        (("%c0", 0), ("%c1", 3), True),
        (("%n", 0), ("%c1", 4), False),
        (("%n", 0), ("%c1", 0), True),
        (("%c0", 0, "2, 4", "1, 2", "8, 2"), ("%c0", 1, "2, 4", "1, 2", "8, 2"), False),
    ],
)
def test_strided_views_conflict_only_where_they_share_bytes(analyse, first, second, meet):
    lines = "%w = h.pointer_cast(%a2) : ub<8x8xf32>", window("%s", *first), window("%t", *second)
    assert (
        bool(pairs(analyse(*lines, "h.vabs ins[%s] outs[%s]", "h.vabs ins[%t] outs[%t]"))) == meet
    )


@pytest.mark.parametrize(("step", "meet"), [("%c2", False), ("%c1", True)])
def test_tiles_of_different_iterations_meet_only_if_they_overlap(analyse, step, meet):
    loop = f"scf.for %i = %c0 to %n step {step} {{"
    lines = "%w = h.pointer_cast(%a2) : ub<8x8xf32>", loop, window("%s", "%i", 0)
    assert bool(pairs(analyse(*lines, "h.vabs ins[%s] outs[%s]", "}"))) == meet


@pytest.mark.parametrize(("pitch", "meet"), [("%n", False), ("%c1", True)])
def test_masked_rows_of_a_grid_stride_loop_are_apart(analyse, pitch, meet):
    row = "memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>"
    part = "memref<?xf32, strided<[1]>, #hivm.address_space<ub>>"
    hazards = analyse(
        "%id = h.get_block_idx -> i64",
        "%count = h.get_block_num -> i64",
        *[f"%{name}_ = arith.index_cast %{name} : i64 to index" for name in ("id", "count")],
        "%first = arith.remsi %id_, %count_ : index",
        "%size = arith.minsi %n, %c8 : index",
        "scf.for %i = %first to %c8 step %count_ {",
        f"%at = arith.muli %i, {pitch} : index",
        "%row = memref.reinterpret_cast %y to offset: [%at], sizes: [%size], strides: [1]",
        f": gm<8xf32> to {row}",
        f"%part = memref.subview %u[0] [%size] [1] : ub<8xf32> to {part}",
        f"h.store ins(%part : {part}) outs(%row : {row})",
        "}",
    )
    assert bool(pairs(hazards)) == meet


@pytest.mark.parametrize(
    ("fill", "inside"), [("%u", ["set_flag", "wait_flag"]), ("%l1", ["pipe_barrier"])]
)
def test_the_sync_for_an_unlikely_branch_stays_inside_it(synced, fill, inside):
    root = synced(
        "%zero = arith.constant 0.0 : f32",
        "%l1 = h.pointer_cast(%a0) : cbuf<8xf32>",
        "scf.if %p {",
        f"h.vbrc ins(%zero : f32) outs[{fill}]",
        "} {hivm.unlikely_condition}",
        f"h.{'load' if fill == '%u' else 'copy'} ins[%x] outs[{fill}]",
    )
    sync = [op for op in root.walk() if isinstance(op, FlagOp | PipeBarrier)][:-1]
    assert [(op.parent.name, op.name[9:]) for op in sync] == [("scf.if", n) for n in inside]


def test_an_unknown_address_may_be_any(analyse):
    lines = "%a = arith.index_cast %n : index to i64", "%w = h.pointer_cast(%a) : ub<8xf32>"
    assert pairs(analyse(*lines, LOAD, "h.vabs ins[%w] outs[%w]"))


def test_a_ping_pong_gets_an_id_for_each_half_and_no_full_barrier(synced):
    root = synced(
        LOOP,
        "%r = arith.remui %i, %c2 : index",
        "%even = arith.cmpi eq, %r, %c0 : index",
        "%w = arith.select %even, %u, %v : ub<8xf32>",
        "h.load ins[%x] outs[%w]",
        "h.vabs ins[%w] outs[%w]",
        "}",
    )
    assert [op.parent.name for op in root.walk(PipeBarrier) if op.pipe == "PIPE_ALL"] == [
        "func.func"
    ]
    assert [op.set_pipe for op in root.walk(FlagOp) if op.dynamic_event_id] == ["PIPE_V"] * 2


def test_a_carried_flag_has_an_id_for_each_iteration_of_its_distance(synced):
    root = synced(
        "%w = h.pointer_cast(%a2) : ub<8x8xf32>",
        "%c4 = arith.constant 4 : index",
        LOOP,
        "%next = arith.addi %i, %c1 : index",
        "%r = arith.remui %i, %c4 : index",
        "%q = arith.remui %next, %c4 : index",
        window("%s", "%q", 0, "1, 8"),
        window("%t", "%r", 0, "1, 8"),
        "%z = memref.expand_shape %x [[0, 1]] output_shape [1, 8] : gm<8xf32> into gm<1x8xf32>",
        "h.load ins(%z : gm<1x8xf32>) outs[%s]",
        "h.vabs ins[%t] outs[%t]",
        "}",
    )
    opened = [op for op in root.walk(SetFlag) if op.parent.name == "func.func"]
    assert [op.flag for op in opened] == [("PIPE_V", "PIPE_MTE2", id) for id in range(3)]


def test_an_op_may_have_more_rotations_than_can_be_followed_together(synced):
    lines = [f"%c{n} = arith.constant {n} : index" for n in (3, 5)]
    lines += ["%w = h.pointer_cast(%a2) : ub<8x8xf32>", LOOP]
    for n, column in ((2, 0), (3, 4), (5, 4)):
        lines.append(f"%r{n} = arith.remui %i, %c{n} : index")
        lines.append(window(f"%s{n}", f"%r{n}", column, "1, 4"))
    lines += ["h.vadd ins[%s3, %s5] outs[%s2]", "%z = memref.alloc() : gm<1x4xf32>"]
    root = synced(*lines, "h.store ins[%s2] outs[%z]", "}")
    assert any(op.dynamic_event_id for op in root.walk(FlagOp))


@pytest.mark.parametrize("in_loop", [False, True])
def test_flags_are_merged_when_ids_run_out(synced, in_loop):
    names = [f"%b{n}" for n in range(12)]
    root = synced(
        *[f"%b{n} = h.pointer_cast(%a{n}) : ub<8xf32>" for n in range(12)],
        LOOP * in_loop,
        *[f"h.load ins[%x] outs[{name}]" for name in names],
        *[f"h.vabs ins[{name}] outs[{name}]" for name in names],
        "}" * in_loop,
    )
    assert {op.flag.id for op in root.walk(FlagOp)} == set(range(7))
    assert [op.pipe for op in root.walk(PipeBarrier)].count("PIPE_ALL") == 1


def test_all_pipes_are_drained_with_a_remark_if_every_id_is_taken(synced):
    sets, waits = ([flag(verb, "MTE2", "V", n) for n in range(7)] for verb in ("set", "wait"))
    remarks = []
    with listening(remarks.append):
        root = synced(*sets, LOAD, ABS, *waits)
    assert [each.message for each in remarks] == [
        "all pipes are drained here: no event id from PIPE_MTE2 to PIPE_V is free"
    ]
    assert [op.pipe for op in root.walk(PipeBarrier)] == ["PIPE_ALL"] * 2


def test_new_flags_keep_off_an_id_that_is_up(synced):
    root = synced(flag("set", "MTE2", "V"), LOAD, ABS, flag("wait", "MTE2", "V"))
    assert [op.flag.id for op in root.walk(FlagOp)] == [0, 1, 1, 0]


def test_no_flag_is_up_during_a_call(module):
    callee = f"""func.func @g(%x: gm<8xf32>) {{
      %a = arith.constant 0 : i64
      %w = h.pointer_cast(%a) : ub<8xf32>
      h.load ins[%x] outs[%w]
      h.vabs ins[%w] outs[%w]
      return }}
    {kernel(LOOP, LOAD, "scf.if %p {", "func.call @g(%x) : (gm<8xf32>) -> ()", "}", ABS, "}")}"""
    document = transform(Document(module(callee)), "hivm-inject-sync")
    for condition in (0, 1):
        load(document, schedule="adversarial").call("k", X, X.copy(), 3, condition)


def test_sync_carries_the_location_of_the_op_that_needs_it(module):
    root = module(kernel(f'{LOAD} loc("model.py":1:1)', f'{ABS} loc("model.py":2:1)'))
    transform(Document(root), "hivm-inject-sync")
    assert [re.search(r":(\d)", str(op.location.origin))[1] for op in root.walk(FlagOp)] == [
        "1",
        "2",
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ((LOAD, "cf.br ^next", "^next:", ABS), "structured control flow"),
        (
            (
                "%t = tensor.empty() : tensor<8xf32>",
                "%r = h.vabs ins[%t] outs[%t] -> tensor<8xf32>",
            ),
            "run refine-usage first",
        ),
    ],
)
def test_what_cannot_be_synced_is_an_error(module, lines, message):
    with pytest.raises(IRError, match=message):
        transform(Document(module(kernel(*lines))), "hivm-inject-sync")
