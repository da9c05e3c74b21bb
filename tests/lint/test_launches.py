"""A Triton kernel is proved for every launch, or decided for the one that is given."""

import json

import numpy as np
import pytest

import pyrepro_opt
from pyrepro_opt import Verdict, fix, parse, to_text
from pyrepro_opt.ir.diagnostics import UsageError

HEAD = """!gm = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<8x16xf32, strided<[?, 1], offset: ?>, #hivm.address_space<gm>>
!part = memref<?x?xf32, strided<[?, 1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<8x16xf32, #hivm.address_space<ub>>
!some = memref<?x?xf32, strided<[16, 1]>, #hivm.address_space<ub>>
"""
FLAG = "\n".join(
    f"hivm.hir.{op}_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]" for op in ("set", "wait")
)
DRAIN = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
FILL = "hivm.hir.vbrc ins(%one : f32) outs(%u : !ub)"
MASKS = """%c8 = arith.constant 8 : i32
%c16 = arith.constant 16 : i32
%one = arith.constant 1.0 : f32
%row32 = arith.muli %px, %c8 : i32
%column32 = arith.muli %py, %c16 : i32
%start = arith.muli %row32, %n32 : i32
%m = arith.index_cast %m32 : i32 to index
%n = arith.index_cast %n32 : i32 to index
%row = arith.index_cast %row32 : i32 to index
%column = arith.index_cast %column32 : i32 to index
%first = arith.index_cast %start : i32 to index
%o = arith.addi %first, %column : index
%rows_left = affine.max affine_map<(a, b) -> (a - b, 0)>(%m, %row)
%rows = affine.min affine_map<(a) -> (a, 8)>(%rows_left)
%columns_left = affine.max affine_map<(a, b) -> (a - b, 0)>(%n, %column)
%columns = affine.min affine_map<(a) -> (a, 16)>(%columns_left)
%t = memref.reinterpret_cast %y to offset: [%o], sizes: [8, 16], strides: [%n, 1] : !gm to !tile
%to = memref.subview %t[0, 0] [%rows, %columns] [1, 1] : !tile to !part"""
TILES = f"""{HEAD}func.func @k(%y: !gm, %m32: i32, %n32: i32, %gx: i32, %gy: i32, %gz: i32)
    attributes {{hacc.entry}} {{
%yz = arith.muli %gz, %gy : i32
%all = arith.muli %gx, %yz : i32
annotation.mark %all {{logical_block_num}} : i32
%b64 = hivm.hir.get_block_idx -> i64
%b = arith.trunci %b64 : i64 to i32
%qx = arith.divsi %b, %yz : i32
%px = arith.remsi %qx, %gx : i32
%qy = arith.divsi %b, %gz : i32
%py = arith.remsi %qy, %gy : i32
{MASKS}
%at = arith.constant 0 : i64
%u = hivm.hir.pointer_cast(%at) : !ub
%from = memref.subview %u[0, 0] [%rows, %columns] [1, 1] : !ub to !some
{FILL}
{FLAG}
hivm.hir.store ins(%from : !some) outs(%to : !part)
{DRAIN}
return
}}
"""
SOURCE = f"""{HEAD.replace(", #hivm.address_space<gm>", "")}
func.func @k(%y: !gm, %m32: i32, %n32: i32, %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32,
    %pz: i32) attributes {{global_kernel = "local"}} {{
{MASKS}
%empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
%ones = linalg.fill ins(%one : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
bufferization.materialize_in_destination %ones in writable %to : (tensor<?x?xf32>, !part) -> ()
return
}}
"""
OVERLAP = "constant 16 : i32", "constant 15 : i32"
LAUNCH = "--grid=3,2 --input=400xf32 --input=20 --input=20"


def call(m=20, n=20, size=None, grid=(3, 2)):
    array = np.broadcast_to(np.float32(0), (size or m * n,))
    return {"grid": grid, "inputs": [array, m, n]}


def labels(text, **launch):
    found = pyrepro_opt.lint(text, **launch).findings
    return [each.rule.name + "?" * (not each.is_certain) for each in found]


def assumed(text, **launch):
    return " | ".join(what for _, what in pyrepro_opt.lint(text, **launch).assumptions)


@pytest.mark.parametrize("text", [TILES, SOURCE], ids=["synced", "source"])
class TestEachStage:
    def test_masked_tiles_are_proved_for_every_launch(self, text):
        assert labels(text) == []
        assert "size 1 along z" in assumed(text) and "does not overflow" in assumed(text)

    def test_a_launch_needs_no_assumption_on_grid_or_size(self, text):
        assert labels(text, **call()) == []
        assert not any(word in assumed(text, **call()) for word in ("grid", "overflow", "large"))

    def test_tiles_that_overlap_are_a_may_until_a_launch_decides(self, text):
        faulty = text.replace(*OVERLAP)
        assert labels(faulty) == ["race?"]
        assert labels(faulty, **call()) == ["race"]
        assert labels(faulty, **call(n=15)) == []

    def test_an_axis_that_is_not_read_races_with_itself(self, text):
        assert labels(text, **call(grid=(3, 2, 2))) == ["race"]

    def test_the_last_block_overruns_a_short_array(self, text):
        (finding,) = pyrepro_opt.lint(text, **call(size=399)).findings
        assert "on block 5 (program ids 2, 1, 0)" in str(finding.labelled())
        assert finding.is_certain and finding.rule.name == "out-of-bounds"


def test_a_kernel_that_reads_no_id_may_race():
    text = TILES.replace("muli %px, %c8", "muli %c8, %c8").replace("muli %py,", "muli %c8,")
    assert labels(text) == ["race?"]


def test_an_offset_that_overflows_in_a_launch_is_found():
    assert "out-of-bounds" in labels(TILES, **call(m=24, n=1 << 27, grid=3))


def test_a_large_grid_is_proved_without_being_played():
    assert labels(TILES, **call(m=2000, n=4000, grid=(250, 250))) == []


def test_a_launch_past_the_limit_is_a_may_that_says_so(monkeypatch):
    hidden = TILES.replace("%row32 = arith.muli %px,", "%c5 = arith.constant 5 : i32\n"
        "%swapped = arith.xori %px, %c5 : i32\n%row32 = arith.muli %swapped,")  # fmt: skip
    assert labels(hidden, **call(m=64, n=16, grid=8)) == []
    monkeypatch.setattr("pyrepro_opt.analysis.kernel.witness.search._NODES_OF_A_LAUNCH", 1000)
    report = pyrepro_opt.lint(hidden, select=["race"], **call(m=8000, n=16, grid=1000))
    assert [verdict for _, verdict in report.verdicts] == [Verdict.MAY]
    assert "too large" in str(report.findings[0].labelled())


def test_a_missing_closing_barrier_is_one_error():
    other_pipe = f"%v = memref.alloc() : !ub\n{FILL.replace('%u', '%v')}"
    assert labels(TILES.replace(DRAIN, other_pipe)) == ["undrained"]


def test_the_tiles_of_a_matrix_must_hold_what_a_launch_puts_there():
    l1 = "memref<1x1x16x16xf32, #hivm.address_space<cbuf>>"
    load = (
        f"%l = hivm.hir.pointer_cast(%at) : {l1}\nhivm.hir.nd2nz ins(%to : !part) outs(%l : {l1})"
    )
    text = TILES.replace(DRAIN, f"{DRAIN}\n{load}\n{DRAIN}")
    assert labels(text, **call()) == []
    assert labels(text.replace("1x1x16x16", "1x1x4x16"), **call()) == ["shape-mismatch"]


def test_a_launch_follows_a_buffer_that_a_loop_hands_on():
    loop = f"""%c1 = arith.constant 1 : index
%far = arith.constant 1024 : i64
%v = hivm.hir.pointer_cast(%far) : !ub
%last = scf.for %i = %c1 to %m step %c1 iter_args(%kept = %u) -> !ub {{
scf.yield %v : !ub
}}
{FILL}
{FILL.replace("%u", "%last")}"""
    text = TILES.replace(FILL, loop)
    assert (labels(text, **call(m=1)), labels(text, **call(m=2))) == (["race"], [])


def test_the_chip_sets_the_size_of_on_chip_memory():
    high = TILES.replace("constant 0 : i64", "constant 204800 : i64")
    assert (labels(high), labels(high, chip="Ascend950")) == (["on-chip-overflow"], [])
    with pytest.raises(UsageError, match="no known family"):
        labels(high, chip="Pentium")


def test_a_folder_of_kernels_states_its_launches(lint):
    comment = f"// pyrepro-lint: launch {LAUNCH}\n"
    files = {"right.mlir": comment + TILES, "wrong.mlir": comment + TILES.replace(*OVERLAP)}
    found = json.loads(lint("--format=json", files=files).stdout)
    assert [(each["file"], each["severity"]) for each in found] == [("wrong.mlir", "error")]
    assert lint("wrong.mlir", "--grid=3").exit_code == 0


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_comment_ends_with_its_line_however_that_ends(ending):
    comments = f"// pyrepro-lint: launch {LAUNCH}\n// pyrepro-lint: ignore[race]\n"
    text = comments + TILES.replace(*OVERLAP)
    (wanted,) = pyrepro_opt.lint(text).findings
    (found,) = pyrepro_opt.lint(text.replace("\n", ending)).findings
    assert str(found.diagnostic) == str(wanted.diagnostic)


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        ("--grid=0", "each at least 1"),
        ("--grid 2", "is none of"),
        ("--grid=2 --input=@x.npy", "a number or a shape"),
        ("--grid=2 --input=7", "takes 3 inputs besides its grid"),
        ("--grid=2 --grid=3", "twice"),
        ("--grid='2", "quotation"),
    ],
)
def test_a_wrong_launch_comment_is_an_error_at_its_line(launch, message):
    (finding,) = pyrepro_opt.lint(f"{TILES}// pyrepro-lint: launch {launch}\n").findings
    assert message in finding.diagnostic.message and finding.diagnostic.severity == "error"
    assert f":{len(TILES.splitlines()) + 1}:" in str(finding.diagnostic.location)


def test_a_log_names_the_pass_that_broke_the_kernel():
    def origins(*stages):
        stages = [to_text(parse(each)) for each in stages]
        dumps = [f"// -----// IR Dump After P (p{n}) //----- //\n{e}" for n, e in enumerate(stages)]
        report = pyrepro_opt.lint("".join(dumps), select=["race"], **call())
        return [each.diagnostic.notes[-1].message for each in report.findings]

    unsynced = TILES.replace(FLAG, "").replace(DRAIN, "")
    assert origins(SOURCE, unsynced, TILES) == []
    assert origins(SOURCE, unsynced, TILES.replace(FLAG, "")) == ["it first appears after p2"]
    broken = [each.replace(*OVERLAP) for each in (unsynced, TILES)]
    assert origins(SOURCE, *broken) == ["it first appears after p1"]
    lowered = broken[1].replace(DRAIN, "func.call @library() : () -> ()")
    lowered += "func.func private @library()"
    assert origins(SOURCE, *broken, lowered) == ["it first appears after p1"]


def test_fix_leaves_a_may_alone_unless_asked(lint):
    rare = "%k = math.ctpop %n : index\n%p = arith.cmpi eq, %k, %m : index"
    text = TILES.replace(FLAG, f"{rare}\nscf.if %p {{\n{FLAG}\n}}")
    assert labels(text) == ["race?"]
    assert fix(text).text == text
    assert labels(fix(text, may=True).text, ignore=["redundant-sync"]) == []
    assert not lint("--diff", files={"k.mlir": text}).stdout
    assert "set_flag" in lint("--diff", "--fix-may").stdout
