"""Flags, missing tools and signals, with shell scripts in place of the vendors' tools."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import vendors
from packaging.requirements import Requirement

from pyrepro_opt.compile.tools import ASCEND, IREE

VERSION = '[ "$1" = --version ] && echo "IREE compiler version %s" && exit\n'


@pytest.fixture(autouse=True)
def files(tmp_path, stand_in):
    (tmp_path / "in.mlir").write_text("module {}")
    (tmp_path / "out").write_text("old")
    stand_in("iree-opt", "exit 1")


@pytest.mark.parametrize("vendor", [IREE, ASCEND])
def test_the_extras_install_the_tested_releases(vendor):
    pins = [Requirement(each) for each in vendors.PROJECT["optional-dependencies"][vendor.extra]]
    assert {str(each.specifier) for each in pins} == {f"=={vendor.tested}"}


@pytest.mark.parametrize(("flags", "extra"), [([], "iree"), (["--target=Ascend910B1"], "ascend")])
def test_a_missing_tool_gets_the_line_that_installs_it(compiler, monkeypatch, flags, extra):
    compiler("in.mlir", "-o", "out", "--favor=memory", "--target=Ascend")  # Imports what it needs.
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "path", [each for each in sys.path if "-packages" not in each])
    result = compiler("in.mlir", "-o", "out", *flags)
    assert result.exit_code == 1 and f"pip install 'pyrepro-opt[{extra}]'" in result.stderr


def test_an_untested_release_and_a_crash(compiler, stand_in):
    stand_in("iree-compile", VERSION % "3.9.0" + "printf 'last \\033[2Jwords'; kill -SEGV $$")
    result = compiler("in.mlir", "-o", "out")
    assert "warning: iree-compile is of release 3.9.0, and only 3.14.0 is tested" in result.stderr
    assert "error: iree-compile crashed (Segmentation fault" in result.stderr
    assert "last \ufffd[2Jwords" in result.stderr
    assert result.exit_code == 1 and Path("out").read_text() == "old"


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        (["in.mlir", "--a=$(b) c;", "-d"], ["--a=$(b) c;", "-d"]),
        (["--a", "b", "in.mlir", "--c", "d"], ["--a=b", "--c=d"]),
        (["--a", "in.mlir", "--verify=false"], ["--a"]),
        (["--a", "--", "in.mlir"], ["--a"]),
    ],
)
def test_other_flags_reach_the_vendor_as_they_are(compiler, stand_in, given, passed):
    stand_in("iree-compile", VERSION % IREE.tested + "printf '%s\\n' \"$@\" > got; exit 1")
    assert compiler("-o", "out", *given).exit_code == 1
    assert Path("got").read_text().splitlines()[: len(passed) + 2] == [
        "in.mlir", *passed, "--compile-from=start",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "flags",
    [
        ["--favor=memory", "--max-bytes=1"],
        ["--compile-from=nowhere"],
        ["--compile-to=flow", "--verify"],
        ["--report-file=a.json"],
        ["--grid=2", "--verify"],
        ["--input=@missing.npy"],
        ["-o", "missing/out"],
    ],
)
def test_wrong_calls(compiler, stand_in, flags):
    stand_in("iree-compile", VERSION % IREE.tested)
    result = compiler("in.mlir", "-o", "out", *flags)
    assert result.exit_code == 2 and result.stderr.startswith("pyrepro-compile: error: ")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_output_and_nothing_else(tmp_path, stand_in, number):
    work = 'touch "$TMPDIR/own"; sleep 100 & echo $$ $! > pids.new; mv pids.new pids; wait'
    stand_in("iree-compile", VERSION % IREE.tested + work)
    (temporary := tmp_path / "temporary").mkdir()
    path = os.pathsep.join([str(tmp_path / "bin"), *os.get_exec_path()])
    with subprocess.Popen(
        [
            sys.executable,
            "-c",
            "from pyrepro_opt.cli.compile import main; main()",
            "-",
            "-o",
            "out",
        ],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "TMPDIR": str(temporary)},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # The tests may ignore it.
    ) as process:
        while process.poll() is None and not (tmp_path / "pids").exists():
            time.sleep(0.02)
        started = [psutil.Process(int(each)) for each in (tmp_path / "pids").read_text().split()]
        assert any(temporary.rglob("own"))
        process.send_signal(number)
        assert process.communicate(timeout=60)[1] == b"" and process.returncode == 128 + number
    # A container may have no process that reaps orphans.
    assert all(each.status() == "zombie" for each in psutil.wait_procs(started, 0.2)[1])
    assert list(temporary.iterdir()) == [] and (tmp_path / "out").read_text() == "old"
