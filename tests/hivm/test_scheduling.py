"""What schedule-execution does to a kernel, and that sync and plan then come in either order."""

import numpy as np
import pytest

from pyrepro_opt import Document, listening, load, to_text, transform
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.sync import PipeBarrier
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.scf.branches import If

JOB = "schedule-execution,inject-sync,reuse-allocations"
LOOP = "scf.for %i = %c0 to %n step %c1 {"


def kernel(*lines, size=8):
    text = "\n".join([
        "func.func @k(%x: gm<Nxf32>, %y: gm<Nxf32>, %n: index, %p: i1, %q: i1)",
        "attributes {hacc.entry} {",
        *[f"%c{n} = arith.constant {n} : index" for n in range(4)],
        "%zero = arith.constant 0.0 : f32",
        *lines,
        "return }",
    ])  # fmt: skip
    return text.replace("<Nx", f"<{size}x")


def new(names, space="ub"):
    return "\n".join(f"%{name} = memref.alloc() : {space}<Nxf32>" for name in names)


def pad(name, condition):
    fill = f"h.vbrc ins(%zero : f32) outs[%{name}]"
    return f"scf.if %{condition} {{\n{fill}\n}} {{hivm.unlikely_condition}}"


TILE = "h.load ins[%x] outs[%a]", "h.vadd ins[%a, %a] outs[%b]", "h.store ins[%b] outs[%y]"
CHAINS = (
    new("abcd"),
    "h.load ins[%x] outs[%a]",
    "h.vabs ins[%a] outs[%b]",
    "h.load ins[%y] outs[%c]",
    "h.vexp ins[%b] outs[%b]",
    "h.vabs ins[%a] outs[%d]",
    "h.vadd ins[%d, %c] outs[%d]",
    "h.vadd ins[%d, %b] outs[%d]",
    "h.store ins[%d] outs[%y]",
)


@pytest.fixture
def scheduled(module):
    """Also checks that a second run changes nothing, and that the plan gives the same numbers."""

    def schedule(*lines, size=8, step="schedule-execution"):
        text, x = kernel(*lines, size=size), np.linspace(-1, 1, size, dtype=np.float32)
        document = transform(Document(module(text)), step)
        once = to_text(document)
        assert to_text(transform(document, step)) == once
        results = [
            load(transform(Document(module(text)), job), schedule="adversarial")
            .call("k", x, x * x, 5, 1, 1)
            .arguments[1]
            for job in (JOB, "inject-sync,reuse-allocations")
        ]
        np.testing.assert_array_equal(*results)
        return document.root

    return schedule


def work(root):
    return [op.name.removeprefix("hivm.hir.") for op in root.walk(Work)]


def copies(root):
    return [op.attributes["hivm.multi_buffer"].value for op in root.walk(Mark)]


def test_independent_work_goes_before_work_that_needs_a_barrier(scheduled):
    assert [name for name in work(scheduled(*CHAINS)) if name[0] == "v"][:2] == ["vabs", "vabs"]


@pytest.mark.parametrize(
    ("line", "step"),
    [("h.pipe_barrier[<PIPE_ALL>]", "schedule-execution"), ("", "schedule-execution{overlap=0}")],
)
def test_the_order_stays_with_sync_or_by_option(scheduled, module, line, step):
    assert work(scheduled(*CHAINS, line, step=step)) == work(module(kernel(*CHAINS)))


@pytest.mark.parametrize(
    "fence",
    ["h.sync_block[<ALL_VECTOR>, 1 : i16] tvector_pipe = <PIPE_MTE3>", "h.set_mask_norm"],
)
def test_no_work_crosses_a_sync_between_cores_or_a_change_of_mode(module, fence):
    root = module(kernel(*CHAINS[:5], fence, *CHAINS[5:]))
    before = set(root.walk(Work)[:4])
    assert set(transform(Document(root), "schedule-execution").root.walk(Work)[:4]) == before


def test_a_load_stays_behind_a_store_that_may_be_to_the_same_array(scheduled):
    lines = *TILE, "h.load ins[%x] outs[%c]", "h.vexp ins[%c] outs[%c]", "h.store ins[%c] outs[%x]"
    assert work(scheduled(new("abc"), *lines))[2:4] == ["store", "load"]


@pytest.mark.parametrize(("second", "branches"), [("p", 1), ("q", 3)])
def test_masked_tiles_are_all_padded_in_one_branch_before_any_is_loaded(
    scheduled, second, branches
):
    tiles = [
        line
        for name, condition in (("a", "p"), ("b", second))
        for line in (new(name, "cbuf"), pad(name, condition), f"h.copy ins[%x] outs[%{name}]")
    ]
    root = scheduled(*tiles)
    assert work(root) == ["vbrc", "vbrc", "copy", "copy"]
    assert len(root.walk(If)) == branches
    barriers = transform(Document(root), "inject-sync").root.walk(PipeBarrier)
    assert [op.parent.name for op in barriers] == ["scf.if", "func.func"]


@pytest.mark.parametrize(
    ("size", "loop", "expected"),
    [
        (8, LOOP, [4, 4]),
        (8, LOOP.replace("%n", "%c3"), [3, 3]),
        (8, LOOP.replace("%n", "%c1"), []),
        (8192, LOOP, [2, 2]),
        (49152, LOOP, []),
    ],
)
def test_a_transfer_gets_as_many_copies_as_pay_and_fit(scheduled, size, loop, expected):
    assert copies(scheduled(loop, new("ab"), *TILE, "}", size=size)) == expected


def test_a_buffer_from_before_the_loop_takes_turns_unless_it_carries_something(scheduled):
    lines = "h.load ins[%x] outs[%a]", "h.vadd ins[%a, %b] outs[%b]", TILE[2]
    root = scheduled(new("ab"), "h.vbrc ins(%zero : f32) outs[%b]", LOOP, *lines, "}")
    assert [op.src.op.parent.name for op in root.walk(Mark)] == ["scf.for"]


@pytest.mark.parametrize("size", [8, 16384])
@pytest.mark.parametrize("own", ["", "h.pipe_barrier[<PIPE_ALL>]"])
def test_sync_and_plan_give_one_kernel_in_either_order(module, size, own):
    text = kernel(LOOP, new("ab"), *TILE, "}", own, size=size)
    jobs = JOB, "schedule-execution,reuse-allocations,inject-sync"
    with listening(lambda each: pytest.fail(each.message)):
        first, second = (to_text(transform(Document(module(text)), job)) for job in jobs)
    assert first == second


def test_sync_that_is_left_without_addresses_draws_a_warning(module):
    found = []
    with listening(found.append):
        transform(Document(module(kernel(new("ab"), *TILE))), "inject-sync")
    assert [(each.severity, "no addresses" in each.message) for each in found] == [
        ("warning", True)
    ]


def test_ids_that_take_turns_in_a_loop_of_unknown_step_are_understood_again(module):
    loops = (
        "%step = arith.muli %n, %c2 : index",
        LOOP.replace("%c1", "%step"),
        LOOP.replace("%i", "%j"),
    )
    document = transform(Document(module(kernel(*loops, new("ab"), *TILE, "}", "}"))), JOB)
    once = to_text(document)
    assert "arith.select" in once
    assert to_text(transform(document, JOB)) == once
