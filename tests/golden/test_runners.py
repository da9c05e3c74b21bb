"""One folder of golden files gets the same verdicts from pytest and from lit."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pyrepro_opt.golden.suite import GoldenError, load_test, run_test

LIT_CONFIG = Path(__file__).parents[2] / "testdata" / "lit.cfg.py"
FILES = {
    "shell": (
        "PASS",
        "// RUN: echo 100%% %S > %t.out\n"
        "// RUN: not ls %t.missing 2>&1 | grep missing >> %t.out\n"
        "// RUN: FileCheck %s --input-file %t.out \\\n"
        "// RUN:   --check-prefixes=A,B\n"
        "// A: 100% {{.*}}my tests\n// B-NEXT: missing\n",
    ),
    "windows": (
        "PASS",
        "\ufeff// RUN: echo one \\\r\n// RUN: two | FileCheck '%s'\r\n// CHECK: one two{{$}}\r\n",
    ),
    "help": ("PASS", "// RUN: FileCheck --help | grep -e -implicit-check-not\n"),
    "substitution": ("PASS", "// RUN: %greet | grep hello\n"),
    "mismatch": ("FAIL", "// RUN: echo actual | FileCheck %s\n// CHECK: wanted\n"),
    "pipefail": ("FAIL", "// RUN: false | true\n"),
    "not": ("FAIL", "// RUN: not true\n"),
    "known": ("XFAIL", "// RUN: false\n// XFAIL: *\n"),
    "fixed": ("XPASS", "// RUN: true\n// XFAIL: *\n"),
    "needs": ("UNSUPPORTED", "// REQUIRES: a-chip\n// RUN: false\n"),
    "unfinished": ("UNRESOLVED", "// RUN: true \\\n"),
    "unrun": ("UNRESOLVED", "// RUN true | FileCheck %s\n// CHECK: a\n"),
    "wide": ("UNRESOLVED", "// RUN: true\n"),
    "borrows": ("PASS", "// RUN: echo a | env FILECHECK_OPTS=-DX=a FileCheck %S/lent.mlir\n"),
    "refused": ("PASS", "// RUN: not pyrepro-opt %s\nnot IR\n"),
    "crashed": ("FAIL", "// RUN: not pyrepro-opt --load-pass-plugin=%S/bug.py --bug %s\n"),
    "hushed": ("FAIL", "// RUN: not pyrepro-opt --load-pass-plugin=%S/bug.py --bug %s 2> %t\n"),
}
BUG = """from pyrepro_opt import Pass
class Bug(Pass, name="bug"):
    def run(self, op):
        return 1 / 0
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my tests"
    folder.mkdir()
    shutil.copy(LIT_CONFIG, folder)
    (folder / "lit.local.cfg").write_text("config.substitutions.append(('%greet', 'echo hello'))")
    (folder / "example.mlir").write_text("module {}\n")
    (folder / "lent.mlir").write_text("// CHECK: [[X]]\n")
    (folder / "bug.py").write_text(BUG)
    for name, (_, text) in FILES.items():
        (folder / f"{name}.mlir").write_bytes(text.encode("utf-16" if name == "wide" else "utf-8"))
    return folder


def output_of(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_lit(folder):
    (folder / "__pycache__").mkdir()  # Python's, for the plug-in.
    before = sorted(folder.iterdir())
    output = output_of(folder, Path(sys.executable).with_name("lit"), "-j1", "-a", ".")
    verdicts = re.findall(r"^(\w+): golden :: (\w+)\.mlir", output, re.MULTILINE)
    assert {name: code for code, name in verdicts} == {n: code for n, (code, _) in FILES.items()}
    assert sorted(folder.iterdir()) == before


def test_pytest(folder):
    (folder / "pytest.ini").write_text("[pytest]\naddopts = -p pyrepro_opt.golden.plugin\n")
    output = output_of(folder, sys.executable, "-m", "pytest", "-v")
    outcomes = {"PASS": "PASSED", "XFAIL": "XFAIL", "UNSUPPORTED": "SKIPPED"}
    assert dict(re.findall(r"^(\w+)\.mlir::RUN (\w+)", output, re.MULTILINE)) == {
        name: outcomes.get(code, "FAILED") for name, (code, _) in FILES.items()
    }
    assert "// CHECK: wanted" in output
    assert ">>    1 | actual" in output


def test_tools_beside_the_interpreter_come_first(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "a.mlir").write_text("// RUN: lit --version\n")
    assert run_test(load_test(tmp_path / "a.mlir")).code.name == "PASS"


def test_time_limit(tmp_path):
    (tmp_path / "lit.cfg.py").write_text(
        "from pyrepro_opt.golden.suite import configure\nconfigure(config, timeout=1)\n"
    )
    (tmp_path / "a.mlir").write_text("// RUN: sleep 30\n")
    assert run_test(load_test(tmp_path / "a.mlir")).code.name == "TIMEOUT"


def test_a_broken_configuration_is_an_error(tmp_path):
    (tmp_path / "lit.cfg.py").write_text("nonsense(")
    (tmp_path / "a.mlir").write_text("// RUN: true\n")
    with pytest.raises(GoldenError, match="configuration"):
        load_test(tmp_path / "a.mlir")
