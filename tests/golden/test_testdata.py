"""Each golden file of testdata/ passes, by our FileCheck and by LLVM's.

Most RUN lines are a pipe from `pyrepro-opt` to `FileCheck`. Those run in this process, since
starting Python would take longer than they do. lit runs the others.
"""

import re
import shlex
from functools import cache
from pathlib import Path

import pytest
import vendors
from click.testing import CliRunner

from pyrepro_opt.cli.opt import main
from pyrepro_opt.golden.filecheck.verdict import judge
from pyrepro_opt.golden.patterns import PatternWriter
from pyrepro_opt.golden.suite import load_test, run_test
from pyrepro_opt.golden.writer import Call, record_calls

TESTDATA = Path(__file__).parents[2] / "testdata"
FILES = [path for path in sorted(TESTDATA.rglob("*.mlir")) if load_test(path)]
WORDS = r"(?:%s|[^|<>&;%])*"
PLAIN_PIPE = re.compile(rf"pyrepro-opt{WORDS}(\| pyrepro-opt{WORDS})*(\| FileCheck{WORDS})?")

each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(TESTDATA)))


def run_lines(path):
    lines = re.findall(r"RUN:(.*)", path.read_text(encoding="utf-8"))
    return "\n".join(line.strip() for line in lines).replace("\\\n", "").splitlines()


def run_in_process(line, path):
    output = b""
    for command in line.split("|"):
        tool, *arguments = (word.replace("%s", str(path)) for word in shlex.split(command))
        if tool == "FileCheck":
            yield Call(arguments, output)
        else:
            result = CliRunner().invoke(main, arguments, input=output)
            assert result.exit_code == 0, result.stderr
            output = result.stdout_bytes


@cache
def calls_of(path):
    """Runs all but FileCheck, and gives what that was to check."""
    lines = run_lines(path)
    if lines and all(map(PLAIN_PIPE.fullmatch, lines)):
        return [call for line in lines for call in run_in_process(line, path)]
    if any("FileCheck" in line for line in lines):
        return record_calls(load_test(path))
    result = run_test(load_test(path))
    assert result.code.name == "PASS", result.output
    return []


@each_file
def test_passes(path):
    for call in calls_of(path):
        status, report = judge(call.options, path.read_bytes(), call.output)
        if status:
            pytest.fail(report, pytrace=False)


@vendors.needs_llvm
@each_file
def test_llvm_passes_its_checks_and_those_that_we_would_write(path, tmp_path):
    written = tmp_path / "checks"
    for call in calls_of(path):
        flags = [each for each in call.arguments if each != str(path)]
        done = vendors.file_check(path, call.output, *flags)
        assert done.returncode == 0, done.stderr.decode()

        checks = PatternWriter(call.output.decode(), ["CHECK"], [str(path)]).checks()
        written.write_text("".join(f"// CHECK{suffix}: {text}\n" for suffix, text in checks))
        done = vendors.file_check(written, call.output, "--enable-var-scope")
        assert done.returncode == 0, done.stderr.decode()
