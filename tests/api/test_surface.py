"""Pins what users write against: names, arguments, flags and JSON keys.

A line that leaves surface.txt is a break. To add lines: python tests/api/test_surface.py
"""

import inspect
import json
import tempfile
from pathlib import Path

from click.testing import CliRunner

import pyrepro_opt
from pyrepro_opt import device
from pyrepro_opt.cli import compile, lint, opt, reduce, update_checks

PINNED = Path(__file__).with_name("surface.txt")
EXAMPLES = Path(__file__).parents[2] / "testdata" / "examples"
MAIN_JOB = "--pass-pipeline=refine-usage,schedule-execution,inject-sync,reuse-allocations"
REPORTS = {
    "memory": ["mlp.mlir"],
    "kernel-args": ["mlp.mlir"],
    "sync": ["add-tiles.mlir"],
    "timeline": ["add-tiles.mlir", "--input=4"],
}


def names():
    for module in (pyrepro_opt, device):
        for name in module.__all__:
            yield f"{module.__name__}.{name}"
            if inspect.isfunction(function := getattr(module, name)):
                for index, each in enumerate(inspect.signature(function).parameters.values()):
                    place = "" if each.kind is each.KEYWORD_ONLY else f"{index}: "
                    yield f"{module.__name__}.{name}({place}{each.name})"


def flags():
    for command in (opt.main, lint.main, compile.main, reduce.main, update_checks.main):
        yield from (f"{command.name} {each}" for each in command.flag_names())


def keys(path, data):
    if isinstance(data, dict):
        for key, value in data.items():
            yield f"{path}.{key}"
            yield from keys(f"{path}.{key}", value)
    elif isinstance(data, list):
        for item in data:
            yield from keys(f"{path}[]", item)


def json_keys(folder):
    findings = CliRunner().invoke(lint.main, ["--format=json", f"{EXAMPLES}/early-free.mlir"])
    yield from keys("lint", json.loads(findings.stdout))
    for report, (example, *inputs) in REPORTS.items():
        file = Path(folder, f"{report}.json")
        arguments = [MAIN_JOB, f"--report={report}", f"--report-file={file}", *inputs]
        result = CliRunner().invoke(opt.main, [f"{EXAMPLES}/{example}", *arguments])
        assert result.exit_code == 0, result.stderr
        yield from keys(report, json.loads(file.read_text()))


def surface():
    with tempfile.TemporaryDirectory() as folder:
        return sorted({*names(), *flags(), *json_keys(folder)})


def test_surface_is_the_pinned_one():
    assert surface() == PINNED.read_text().splitlines()


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n")
