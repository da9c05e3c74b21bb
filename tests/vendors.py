"""Finds and calls the vendors' tools: IREE's, the Ascend compiler's and LLVM's FileCheck.

Mark a test that needs them with `needs_iree` or `needs_ascend`. It is then skipped only where the
vendor has no wheel, and with `needs_llvm` only where there is no apt. Anywhere else, a missing tool
fails it.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from functools import cache
from pathlib import Path

import pytest
from packaging.requirements import Requirement

MOST_SECONDS, MOST_BYTES = 120, 8 << 30
PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
# Where the wheels keep their programs. The scripts that IREE installs for them start more slowly.
WHEEL_FOLDERS = ("iree/compiler/_mlir_libs", "ascendnpuir/bin")
LLVM_FILE_CHECK = Path("/usr/lib/llvm-19/bin/FileCheck")


class ToolError(Exception):
    """A vendor's tool refused its input, crashed or ran out of time."""


def lacking_wheels(extra):
    requirements = map(Requirement, PROJECT["optional-dependencies"][extra])
    return [each.name for each in requirements if not each.marker.evaluate()]


def skip_without_wheels(extra):
    lacking = lacking_wheels(extra)
    reason = f"this platform and Python have no wheel of {' or '.join(lacking)}"
    return pytest.mark.skipif(bool(lacking), reason=reason)


needs_iree, needs_ascend = skip_without_wheels("iree"), skip_without_wheels("ascend")
needs_llvm = pytest.mark.skipif(
    not LLVM_FILE_CHECK.exists() and not shutil.which("apt-get"),
    reason="LLVM's FileCheck comes from the Debian package llvm-19-tools",
)


def search_path():
    folders = [os.path.join(sysconfig.get_path("platlib"), each) for each in WHEEL_FOLDERS]
    return [*folders, sysconfig.get_path("scripts"), *os.get_exec_path()]


@cache
def find(tool):
    """The tool in this Python's environment, or else on PATH."""
    path = shutil.which(tool, path=os.pathsep.join(search_path()))
    if path is None:
        raise FileNotFoundError(f"{tool} is missing: install it with pip install -e '.[dev]'")
    return Path(path)


def cap_resources():
    """Some wrong inputs make a compiler spin or take all memory."""
    import resource

    for kind, most in ((resource.RLIMIT_CPU, MOST_SECONDS), (resource.RLIMIT_AS, MOST_BYTES)):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard < 0 else min(most, hard), hard))


def run(tool, *arguments, text=""):
    """Gives what the tool prints for `text` on standard input. `tool` is a name or a `Path`."""
    command = [tool if isinstance(tool, Path) else find(tool), *map(str, arguments)]
    try:
        done = subprocess.run(
            command,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=MOST_SECONDS,
            preexec_fn=cap_resources if sys.platform == "linux" else None,
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{tool} gave no answer in {MOST_SECONDS} s") from None
    if done.returncode:
        raise ToolError(f"{tool} exited with {done.returncode}: {done.stderr[:4000]}")
    return done.stdout


def iree_opt(text, *flags):
    return run("iree-opt", "--mlir-disable-threading", *flags, text=text)


def bishengir_opt(text, *flags):
    return run("bishengir-opt", "--mlir-disable-threading", *flags, text=text)


def lower_synced_kernel(text):
    """What the Ascend compiler makes of a kernel after sync, short of its calls to the library."""
    passes = (
        "hivm-lower-to-loops,hivm-decompose-op,hivm-enable-multi-buffer,hivm-lift-lowest-stride"
    )
    return bishengir_opt(text, f"--pass-pipeline=builtin.module(func.func({passes}))")


def split_mixed_kernel(text):
    return bishengir_opt(text, "--hivm-split-mix-kernel")


def file_check(checks, output, *flags):
    """The finished process of LLVM's FileCheck, for the file `checks` and the bytes `output`."""
    if not LLVM_FILE_CHECK.exists():
        raise FileNotFoundError("FileCheck is missing: apt-get install llvm-19-tools")
    command = [LLVM_FILE_CHECK, checks, *flags]
    return subprocess.run(command, input=output, capture_output=True, timeout=MOST_SECONDS, env={})
