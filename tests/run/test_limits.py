"""A run that would not end, or not fit, is a located error that names its limit."""

import subprocess
import sys

import pytest

from pyrepro_opt import IRError, load, parse

ENDLESS = """func.func @f() {
  cf.br ^again
^again:
  cf.br ^again
}"""
COUNT = """func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {}
  return
}"""
SPLAT = """func.func @f(%n: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %all = tensor.splat %one[%n] : tensor<?xf32>
  %changed = tensor.insert %one into %all[%c0] : tensor<?xf32>
  %first = tensor.extract %changed[%c0] : tensor<?xf32>
  return %first : f32
}"""


def test_endless_loop(opt):
    result = opt("--run", "--max-steps=1000", text=ENDLESS)
    assert result.exit_code == 1
    assert ":1:1: error: " in result.stderr and "limit of 1,000 steps" in result.stderr


def test_a_counted_loop_past_the_limit_is_refused_before_it_starts():
    with pytest.raises(IRError, match=r"has 1,000,000,000,000 trips, past the limit of 10,000,000"):
        load(parse(COUNT)).call("f", 10**12)


def test_each_call_has_its_own_steps():
    program = load(parse(COUNT), max_steps=11)
    assert program.call("f", 10) == program.call("f", 10)
    with pytest.raises(IRError, match=r"'scf\.for' .*limit of 11 steps"):
        program.call("f", 11)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's data")
@pytest.mark.parametrize(("elements", "fits"), [(1000, True), (2**31, False)])
def test_memory(elements, fits):
    command = [sys.executable, "-c", "from pyrepro_opt.cli.opt import main; main()"]
    flags = ["--run", f"--input={elements}", f"--max-memory={2**32}"]
    result = subprocess.run([*command, *flags], input=SPLAT, capture_output=True, text=True)
    assert (result.returncode == 0, "--max-memory" not in result.stderr) == (fits, fits)
    assert fits or ": error: 'tensor." in result.stderr
