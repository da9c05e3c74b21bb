"""What the author of a plug-in meets. Each call is a process, since declarations stay."""

import subprocess
import sys

import pytest

IR = "func.func @f(%x: i32) -> i32 {\n  %y = toy.same %x : i32\n  return %y : i32\n}"
TOY = """\
from pyrepro_opt import Op, Pass, option
from pyrepro_opt.ir.constraints import INTEGER, Like
from pyrepro_opt.ir.fields import Operand, Result

class Same(Op, name="toy.same"):
    value = Operand(INTEGER)
    result = Result(Like("value"))
    syntax = "$value attr-dict `:` type($value)"
    is_pure = True

class Slip(Pass, name="slip"):
    def run(self, root):
        root.walk()[99]

class Undecorated(Pass, name="undecorated"):
    times: int = option(1, "How often.")

    def run(self, root):
        print(self.times, "times", flush=True)

class Idle(Pass, name="idle"):
    def run(self, root):
        pass

from dataclasses import dataclass

@dataclass(frozen=True)
class Scale(Pass, name="scale"):
    by: float = option(1.0, "How much.")
"""


@pytest.fixture
def call(tmp_path):
    for name, text in {"toy.py": TOY, "a.mlir": IR, "b.mlir": IR, "broken.py": "\n1 / 0"}.items():
        (tmp_path / name).write_text(text)

    def call(command, *arguments):
        program = f"from pyrepro_opt.cli.{command} import main; main()"
        line = [sys.executable, "-c", program, *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    return call


def test_an_entry_point_needs_no_flag(call, tmp_path):
    assert "unknown dialect" in call("opt", "a.mlir").stderr
    (tmp_path / "toy-1.dist-info").mkdir()
    (tmp_path / "toy-1.dist-info/METADATA").write_text("Name: toy\nVersion: 1\n")
    (tmp_path / "toy-1.dist-info/entry_points.txt").write_text("[pyrepro_opt.plugins]\ntoy = toy")
    assert "toy.same %arg0" in call("opt", "a.mlir", "--idle").stdout


@pytest.mark.parametrize("command", ["opt", "lint"])
def test_a_file_that_does_not_load_is_named_with_its_line(call, command):
    result = call(command, "--load-dialect-plugin=broken.py", "a.mlir")
    assert result.returncode == 2
    assert "cannot load broken.py: line 2: ZeroDivisionError" in result.stderr


def test_a_fault_in_a_pass_is_named_with_its_line(call):
    result = call("opt", "--load-pass-plugin=toy.py", "--slip", "a.mlir")
    assert result.returncode == 1
    assert "error: toy.py: line 13: IndexError" in result.stderr


def test_an_option_of_another_type_is_refused(call):
    result = call("opt", "--load-pass-plugin=toy.py", "--scale=by=2", "a.mlir")
    assert result.returncode == 2
    assert "scale: 'by' must be declared as a bool, an int, a str," in result.stderr


def test_options_need_no_dataclass(call):
    result = call("opt", "--load-pass-plugin=toy.py", "--undecorated=times=3", "a.mlir")
    assert result.stdout.startswith("3 times")


def test_the_linter_loads_ops_in_each_process(call):
    result = call("lint", "--load-dialect-plugin=toy.py", "--jobs=2", "--strict")
    assert result.returncode == 0
    assert "2 proved clean" in result.stderr
