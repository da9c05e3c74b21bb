"""`pyrepro-compile` with the real Ascend compiler, and a stand-in for the chip's back end."""

import re
import shutil
from pathlib import Path

import pytest
import vendors

from pyrepro_opt import lint
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SetFlag, WaitFlag
from pyrepro_opt.ir.attributes import UNIT

pytestmark = vendors.needs_ascend
TESTDATA = Path(__file__).parents[2] / "testdata"
TARGET, _ = TARGETS = "--target=Ascend910B1", "--target=Ascend950PR_9589"
VECTOR = [TESTDATA / "examples" / "triton-scale.mlir", TARGET, "-o", "out"]
LAUNCH = ["--verify", "--grid=2", "--input=6xf32=1 2 3 4 5 6", "--input=6xf32=0", "--input=6"]
MIXED = [
    TESTDATA / "triton" / "matmul_bias_gelu.mlir", TARGET, "-o", "out", "--verify", "--grid=1,2",
    "--input=32x32xf16=0.25", "--input=64x32xf16=0.5", "--input=64xf32=1", "--input=32x64xf16=0",
    "--input=32",
]  # fmt: skip


@pytest.mark.parametrize("arguments", [VECTOR + LAUNCH, MIXED], ids=["vector", "mixed"])
@pytest.mark.parametrize("target", TARGETS)
def test_a_kernel_is_planned_and_verified(compiler, arguments, target):
    result = compiler(*arguments, target, "--emit=ir")
    assert result.exit_code == 0, result.stderr
    assert "Verified on numpy" in result.stderr and "unknown" not in result.stderr
    text = Path("out").read_text()
    assert "set_flag" in text and "memref.alloc(" not in text
    assert ("sync_block_set" in text) == (arguments is MIXED)
    assert [each for each in lint(text).findings if each.diagnostic.severity == "error"] == []


def test_a_pass_that_drops_flags_is_caught(compiler, plant):
    plant(lambda root: [op.erase() for op in root.walk((SetFlag, WaitFlag))])
    result = compiler(*VECTOR, *LAUNCH, "--emit=ir")
    assert result.exit_code == 1 and "our plan does not run: race" in result.stderr
    assert not Path("out").exists() and any(Path().glob("out.failed-*/ready.mlir"))


@pytest.mark.skipif(bool(shutil.which("hivmc")), reason="the back end is installed")
def test_a_missing_back_end_is_named(compiler):
    result = compiler(*VECTOR)
    assert result.exit_code == 1 and not Path("out").exists()
    assert "hivmc, is not installed" in result.stderr and "--emit=ir works" in result.stderr


COPY = '[ "$1" = --version ] && exit; in=$1; while [ "$1" != -o ]; do shift; done; cp "$in" "$2"'


@pytest.mark.parametrize("target", TARGETS)
def test_the_back_end_gets_our_plan_as_calls_to_the_library(compiler, stand_in, plant, target):
    stand_in("hivmc", COPY)
    stand_in("hivmc-a5", COPY)
    plant(lambda root: [op.set_attribute("is_ours", UNIT) for op in root.walk(PipeBarrier)])
    result = compiler(*VECTOR, target)
    assert result.exit_code == 0, result.stderr
    text = Path("out").read_text()
    assert "call @load_gm_to_ubuf_1d_float" in text and "is_ours" in text


def test_the_950_gets_our_addresses_even_if_its_own_planner_finds_no_room(compiler, stand_in):
    """In a loop the vendor wants two copies of each tile, and UB holds three."""
    source = re.sub(r"\b4(?=x| :)", "20000", VECTOR[0].read_text())
    loop = "%c0 = arith.constant 0 : index\nscf.for %i = %c0 to %size step %four {\n%start ="
    source = source.replace("%start =", loop).replace("muli %id, %four", "addi %id, %i")
    Path("large.mlir").write_text(source.replace("  return", "}\nreturn"))
    stand_in("hivmc-a5", COPY)
    result = compiler("large.mlir", TARGETS[1], "-o", "out")
    assert result.exit_code == 0, result.stderr
    assert re.search(r"flags and barriers +unknown", result.stderr)
    assert "call @load_gm_to_ubuf_1d_float" in Path("out").read_text()


def test_the_950_keeps_the_vendors_addresses_if_ours_do_not_fit(compiler, plant):
    def refuse(root):
        if not root.walk(PipeBarrier):
            raise root.error("does not fit")

    plant(refuse)
    result = compiler(*VECTOR, TARGETS[1], *LAUNCH, "--emit=ir")
    assert result.exit_code == 0 and "the vendor's addresses are kept" in result.stderr


def test_the_vendors_error_names_the_users_line(compiler):
    Path("bad.mlir").write_text(VECTOR[0].read_text().replace("%loaded, %loaded", "%loaded, %no"))
    result = compiler("bad.mlir", *VECTOR[1:], "--emit=ir")
    assert result.exit_code == 1 and 'bad.mlir":16:' in result.stderr


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--verify", "needs a --grid"),
        ("--favor=memory", "are for IREE's models"),
        ("--target=Ascend1", "is of no known family"),
    ],
)
def test_wrong_calls(compiler, flag, message):
    result = compiler(*VECTOR, flag)
    assert result.exit_code == 2 and message in result.stderr
