"""The code and the commands in the docs work."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import pyrepro_opt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TOY = "func.func @f(%x: i32) -> i32 {\n  %y = toy.double %x : i32\n  return %y : i32\n}"
COMMAND = "from pyrepro_opt.cli.opt import main; main()"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def python(folder, *arguments, text=""):
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    return subprocess.run(
        [sys.executable, *arguments], input=text, env=environment, capture_output=True, text=True
    )


@pytest.fixture
def toy(tmp_path):
    plugin, _ = blocks(ROOT / "docs/library.md", "python")
    assert len(plugin.splitlines()) < 40
    (tmp_path / "toy.py").write_text(plugin)
    return tmp_path


def test_plugin_from_python(toy):
    result = python(toy, "-c", blocks(ROOT / "docs/library.md", "python")[1])
    assert (result.returncode, result.stderr) == (0, "")


def test_plugin_by_flag(toy):
    assert "unknown dialect" in python(toy, "-c", COMMAND, text=TOY).stderr
    result = python(toy, "-c", COMMAND, f"--load-pass-plugin={toy}/toy.py", "--lower-toy", text=TOY)
    assert "arith.addi" in result.stdout


def test_plugin_by_entry_point(toy):
    (toy / "toy-1.dist-info").mkdir()
    (toy / "toy-1.dist-info/METADATA").write_text("Name: toy\nVersion: 1\n")
    (toy / "toy-1.dist-info/entry_points.txt").write_text("[pyrepro_opt.plugins]\ntoy = toy\n")
    assert "i32=8" in python(toy, "-c", COMMAND, "--run", "--input=4", text=TOY).stdout


def test_broken_plugin_is_named_with_its_line(opt, tmp_path):
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    result = opt(f"--load-pass-plugin={tmp_path}/broken.py")
    assert result.exit_code == 2 and "broken.py: line 2: ZeroDivisionError" in result.stderr


def commands():
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
            if line.startswith("pyrepro-opt testdata/") and "|" not in line:
                yield pytest.param(shlex.split(line, comments=True)[1:], id=page.name)


@pytest.mark.parametrize("arguments", list(commands()))
def test_command(opt, arguments, tmp_path, monkeypatch):
    (tmp_path / "testdata").symlink_to(ROOT / "testdata")
    monkeypatch.chdir(tmp_path)
    result = opt(*arguments)
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_public_names_exist_and_are_documented():
    text = (ROOT / "docs/library.md").read_text(encoding="utf-8")
    for name in pyrepro_opt.__all__:
        assert getattr(pyrepro_opt, name) and re.search(rf"`{name}\b", text), name


def test_every_package_ships():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        ".".join(Path(folder).relative_to(ROOT).parts)
        for folder, _, files in os.walk(ROOT / "pyrepro_opt", followlinks=True)
        if "__init__.py" in files
    ]
    assert sorted(listed) == sorted(found)
