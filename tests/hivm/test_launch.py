"""What a launch gives a kernel, at each stage of the vendor's compiler."""

import pytest

from pyrepro_opt import parse
from pyrepro_opt.dialects.hivm import launch
from pyrepro_opt.ir.diagnostics import IRError, UsageError
from pyrepro_opt.ir.interfaces import Function

SIZES = "%gx: i32, %gy: i32, %gz: i32"
IDS = "%x: i32, %y: i32, %z: i32"
POSITIONS = "SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64"
MARKED = (
    "%ffts: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>},"
    " %lock: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>},"
    " %ws: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>}"
)


def functions(text):
    return {each.symbol_name: each for each in parse(text).root.walk(Function)}


def kernel(arguments, attributes, body=""):
    return functions(f"func.func @k({arguments}) attributes {{{attributes}}} {{ {body} return }}")[
        "k"
    ]


def test_a_grid_counts_its_last_axis_fastest():
    grid = launch.Grid.of("2,3,4")
    ids = [(x, y, z) for x in range(2) for y in range(3) for z in range(4)]
    assert [grid.program_ids(block) for block in range(grid.blocks)] == ids
    assert launch.Grid.of(5) == launch.Grid.of([5, 1]) == (5, 1, 1)


@pytest.mark.parametrize("sizes", ["", "0", "2,", "1,1,1,1", "-1", "2x2", "300,300", [1.5], ()])
def test_what_is_no_grid_is_refused(sizes):
    with pytest.raises(UsageError, match="a grid"):
        launch.Grid.of(sizes)


def test_the_own_arguments_are_found_at_each_stage():
    own = "%p: memref<?xf32>, %n: i32"
    source = kernel(f"%lock: memref<?xi8>, %ws: memref<?xi8>, {own}, {SIZES}, {IDS}", POSITIONS)
    hidden = {0: launch.LOCK, 1: launch.WORKSPACE}
    assert launch.arguments_of(source) == (hidden, [2, 3], range(4, 7), range(7, 10))
    hidden = {0: launch.FFTS, 1: launch.LOCK, 2: launch.WORKSPACE}
    adapted = kernel(f"{MARKED}, {own}, {SIZES}, {IDS}", POSITIONS)
    assert launch.arguments_of(adapted) == (hidden, [3, 4], range(5, 8), range(8, 11))
    mark = "annotation.mark %gx {logical_block_num} : i32"
    lowered = kernel(f"{MARKED}, {own}, {SIZES}", POSITIONS, mark)
    assert launch.arguments_of(lowered) == (hidden, [3, 4], range(5, 8), range(0))
    with pytest.raises(IRError, match="three grid sizes and three program ids"):
        launch.arguments_of(kernel(f"{MARKED}, {own}, {SIZES}", POSITIONS))


def test_the_workspace_reaches_to_the_end_of_its_last_buffer():
    body = """%at = arith.constant 64 : index
        %m = memref_ext.alloc_workspace() from %ws offset = [%at]
            : from memref<?xi8> to memref<8xf16>"""
    assert launch.workspace_size(kernel(MARKED, "hacc.entry", body)) == 80


@pytest.mark.parametrize(
    ("names", "pairs"),
    [
        ("v:AIV c:AIC", ["c v"]),
        ("a:AIC b:AIV c:AIC d:AIV", ["a b", "c d"]),
        (
            "p_mix_aic:AIC c:AIC v:AIV p_mix_aiv:AIV",
            ["p_mix_aic p_mix_aiv", "c v"],
        ),
        ("a:AIC b:AIC v:AIV", ["a", "b", "v"]),
    ],
)
def test_halves_are_paired_by_their_attributes(names, pairs):
    half = """func.func @{}() attributes {{hacc.entry, hivm.part_of_mix,
        hivm.func_core_type = #hivm.func_core_type<{}>}} {{ return }}"""
    found = functions("\n".join(half.format(*each.split(":")) for each in names.split()))
    for pair in map(str.split, pairs):
        for name in pair:
            assert [each.symbol_name for each in launch.halves_of(found[name])] == pair
