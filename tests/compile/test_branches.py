"""IREE's fault in the register moves of a branch."""

from pathlib import Path

import pytest
import vendors

from pyrepro_opt import parse_file, to_text, transform
from pyrepro_opt.compile.iree.branches import miscompiled_function

PLAN = Path(__file__).with_name("fills-in-branches.mlir")


@pytest.mark.parametrize(
    ("moves", "wrong"),
    [
        ("%i0->%i2, %i2->%i0, %i3->%i1", "f"),
        ("%i1->%i3, %i3->%i0", "f"),
        ("%i2->%i0, %i3->%i1, %i4->%i2, %R0->%r1", None),
        ("%i0->%i9, %i2->%i0, %i9->%i2", None),
    ],
)
def test_a_move_must_not_read_what_an_earlier_one_wrote(moves, wrong):
    body = f"^bb0:\n  %i2:3 = vm.const.i64 9\n  vm.br ^bb1({moves})\n"
    assert miscompiled_function(f"vm.func @f(%i0: i32, %i1: i32) -> () {{\n{body}}}") == wrong


@vendors.needs_iree
def test_a_module_with_a_wrong_branch_is_not_written(compiler):
    assert "iree-compile miscompiled @f0" in compiler(PLAN, "-o", "out.vmfb").stderr
    assert not Path("out.vmfb").exists()


@vendors.needs_iree
def test_branches_that_differ_in_their_fills_keep_their_patterns(compiler):
    plan = to_text(transform(parse_file(PLAN), "iree-stream-pin-forwarded-awaits"))
    assert compiler("-", "-o", "out.vmfb", text=plan).exit_code == 0
    inputs = "--input=8xi32=1", "--input=5", "--input=20"
    said = vendors.run("iree-run-module", "--module=out.vmfb", "--function=f0", *inputs)
    assert "32xi32=" + " ".join("9" * 32) in said
