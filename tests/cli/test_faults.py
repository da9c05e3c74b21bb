"""A full disk, a kill or a crowd of copies loses nothing, corrupts nothing and shows no traceback.

A limit on the size of files stands for the full disk. With its signal left fatal, the kernel
kills the process in the middle of a write.
"""

import os
import shutil
import signal
import sys
from subprocess import PIPE, Popen

import pytest
from report_inputs import SLAB

from pyrepro_opt.lint import rules

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")

ROOM = 512
PADDING = f"// {'.' * 2 * ROOM}\n"
UNSYNCED = rules.UseAfterFree.bad_example() + PADDING
FILES = {
    "slab.mlir": SLAB,
    "unsynced.mlir": UNSYNCED,
    "same.mlir": "func.func @f(%a: tensor<?xi8>) -> tensor<?xi8> { return %a : tensor<?xi8> }",
    "ones.mlir": "func.func @f() -> tensor<999xi8> {\n"
    "%a = arith.constant dense<1> : tensor<999xi8>\nreturn %a : tensor<999xi8> }",
    "golden.mlir": f"// RUN: echo a | FileCheck %s\n{PADDING}",
    **dict.fromkeys(("out.mlir", "out.json", "result_0.npy"), "old"),
}
FAILING = "--load-pass-plugin=../fail.py --fail --mlir-pass-pipeline-crash-reproducer=out.mlir"
WRITERS = {
    "output": ("opt slab.mlir -o out.mlir", "out.mlir"),
    "in place": ("opt slab.mlir -o slab.mlir", "slab.mlir"),
    "report": ("opt slab.mlir --report=memory --report-file=out.json", "out.json"),
    "results": ("opt ones.mlir --run --output-dir=.", "result_0.npy"),
    "reproducer": (f"opt slab.mlir {FAILING}", "out.mlir"),
    "fix": ("lint --fix unsynced.mlir", "unsynced.mlir"),
    "checks": ("update_checks golden.mlir", "golden.mlir"),
}
FAIL = """from pyrepro_opt import Pass
class Fail(Pass, name="fail"):
    def run(self, op):
        raise op.error("is refused")
"""
KILL = """import multiprocessing, os, signal
from pyrepro_opt.lint.checker import Checker
class Kill(Checker, dialect="toy"):
    def check(self, function):
        os.kill(VICTIM, signal.SIGKILL)
        return []
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    (tmp_path / "fail.py").write_text(FAIL)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def start(call, *, room=None, fatal=False, stdout=PIPE, stderr=PIPE, **environment):
    tool, *arguments = call.split()
    code = [f"from pyrepro_opt.cli.{tool} import main", "from resource import *"]
    if room is not None:
        code.append(f"setrlimit(RLIMIT_FSIZE, ({room}, {room})); setrlimit(RLIMIT_CORE, (0, 0))")
    if fatal:
        code.append("from signal import *; signal(SIGXFSZ, SIG_DFL)")
    command = [sys.executable, "-c", "\n".join([*code, "main()"]), *arguments]
    environment = {**os.environ, "PYTHONUNBUFFERED": "", **environment}
    environment["PYTHONDONTWRITEBYTECODE"] = "1"  # A child without room would leave a cut one.
    return Popen(command, stdout=stdout, stderr=stderr, text=True, env=environment)


def finish(process):
    """Its status, and all that it said."""
    said = "".join(filter(None, process.communicate(timeout=120)))
    assert not any(sign in said for sign in ("Traceback", "Exception ignored", "internal error"))
    return process.returncode, said


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_write_is_whole_or_leaves_the_old_file(folder, writer):
    call, target = WRITERS[writer]
    status, said = finish(start(call, room=ROOM))
    assert status == 1 and target in said and "File too large" in said
    assert contents(folder) == FILES

    # This also fills the cache, so that the kill comes at the write that is meant.
    finish(start(call))
    assert (folder / target).stat().st_size > ROOM
    assert (folder / target).read_bytes() != FILES[target].encode()

    (folder / target).write_text(FILES[target])
    assert finish(start(call, room=ROOM, fatal=True))[0] == -signal.SIGXFSZ
    (draft,) = folder.glob(".*.tmp")
    assert draft.stat().st_size == ROOM
    draft.unlink()
    assert contents(folder) == FILES


def test_a_reproducer_that_cannot_be_saved_hides_no_error():
    assert "is refused" in finish(start(WRITERS["reproducer"][0], room=0))[1]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("call", ["opt slab.mlir", "lint --format=sarif slab.mlir"])
def test_output_that_is_cut_short_is_a_failure(call, unbuffered):
    with open("log", "wb") as log:
        status, said = finish(start(call, room=ROOM, stdout=log, PYTHONUNBUFFERED=unbuffered))
    assert status == 1 and said.endswith("error: standard output: File too large\n")


@pytest.mark.parametrize("call", ["opt slab.mlir --mlir-timing", "lint slab.mlir"])
def test_full_standard_error_is_a_failure(call):
    with open("/dev/full", "wb") as full:
        assert finish(start(call, stderr=full))[0] == 1


def test_lint_needs_no_room_for_its_workers():
    status, said = finish(start("lint --jobs=2 slab.mlir same.mlir", room=0))
    assert status == 0 and "0 errors and 0 warnings in 2 files" in said


@pytest.mark.parametrize(
    ("victim", "status", "message"),
    [
        ("os.getpid()", 1, "a worker process was killed"),
        ("multiprocessing.parent_process().pid", -signal.SIGKILL, ""),
    ],
)
def test_lint_ends_when_one_of_its_processes_is_killed(folder, victim, status, message):
    """A worker that outlived its parent would hold the pipes open."""
    (folder / "kill.py").write_text(KILL.replace("VICTIM", victim))
    (folder / "toy.mlir").write_text('func.func @f() { "toy.a"() : () -> () return }')
    flags = "--jobs=2 --allow-unregistered-dialect --load-dialect-plugin=kill.py"
    ended, said = finish(start(f"lint {flags} toy.mlir slab.mlir"))
    assert ended == status and message in said


def test_a_cache_that_was_cut_short_is_not_used(tmp_path):
    call, cache = "opt same.mlir", tmp_path / "cache"
    expected = finish(start(call))
    assert finish(start(call, room=ROOM, XDG_CACHE_HOME=cache)) == expected
    assert not list(cache.glob("*/*/*.*"))
    shutil.rmtree(cache)
    assert finish(start(call, room=ROOM, fatal=True, XDG_CACHE_HOME=cache))[0] == -signal.SIGXFSZ
    assert finish(start(call, XDG_CACHE_HOME=cache)) == expected


def test_twenty_copies_share_an_empty_cache_and_an_output(folder, tmp_path):
    (folder / "same.mlir").write_text("module {}")
    cache = tmp_path / "cache"
    copies = [start("opt same.mlir -o out.mlir", XDG_CACHE_HOME=cache) for _ in range(20)]
    assert [finish(each) for each in copies] == [(0, "")] * 20
    assert not list(cache.glob("*/*/*.*"))
    entries = {path: path.stat().st_ino for path in cache.glob("*/*/*")}
    _, printed = finish(start("opt same.mlir", XDG_CACHE_HOME=cache))
    assert entries and entries == {path: path.stat().st_ino for path in entries}
    assert contents(folder) == FILES | {"same.mlir": "module {}", "out.mlir": printed}
