"""The manual's examples work, and print what it shows. CONTRIBUTING.md has the rules."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
import soak
import vendors

import pyrepro_opt
from pyrepro_opt.cli import compile, lint, opt, reduce
from pyrepro_opt.golden.filecheck.options import OPTION_NAMES
from pyrepro_opt.pipeline.registry import all_passes

ROOT = Path(__file__).parents[2]
GENERATED = [ROOT / "docs/reference/passes.md", ROOT / "docs/reference/dialects/README.md"]
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*/*.md")) - set(GENERATED))]
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
RUN_LANGUAGES = {"sh", "console", "python", "pycon"}
OTHER_LANGUAGES = {"mlir", "text", "toml", "yaml"}
NOT_RUN = re.compile(r"(^|[|;&] *)(xdsl-|make\b|pip\b)")
NEEDS = {
    "iree": re.compile(
        r"(?m)(^|[|;&$] *)(iree-|pyrepro-compile\b(?!.*--target=Ascend))|compile_file\("
    ),
    "ascend": re.compile(r"(?m)(^|[|;&$] *)(bishengir-|pyrepro-compile\b.*--target=Ascend)"),
}
"""By extra. Where one has no wheel, a page stops at the first block that needs it."""
WITHOUT_PYTORCH = """
import shutil, numpy as np
from iree.runtime import ParameterIndex
shutil.copy("testdata/examples/mlp-torch.mlir", ".")
normal, index = np.random.default_rng(0).standard_normal, ParameterIndex()
np.save("x.npy", normal((256, 64), np.float32))
for key, size in {"0.weight": 32768, "0.bias": 512, "2.weight": 32768, "2.bias": 64}.items():
    index.add_buffer(key, normal(size, np.float32) / 8)
index.create_archive_file("weights.irpa")
"""
"""Writes what the tutorial's `export.py` does, which needs a gigabyte of packages."""
OTHERS_FLAGS = re.compile(
    r"--(compile-(to|from)|iree-(hal-link-executables|stream-optimization-pipeline)"
    r"|crash|target|iree-(stream|scheduling|execution)-[\w-]+|enable-[\w-]+|split-input-file)"
)


class Command(NamedTuple):
    line: str
    shown: str | None = None


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def commands(language, text):
    text = re.sub(r"\\\n *", "", text)
    if language == "sh":
        return [Command(line) for line in text.splitlines() if not line.startswith("#")]
    before, *entries = re.split(r"(?m)^\$ ", text)
    assert before == ""
    return [Command(*entry.split("\n", 1)) for entry in entries]


def execute(folder, line, text=""):
    environment = {
        **os.environ,
        "PATH": os.pathsep.join(vendors.search_path()),
        "PYTHONPATH": str(ROOT),
        "COLUMNS": "120",
        "NO_COLOR": "1",
    }
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        input=text,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def check(folder, command, text=""):
    result = execute(folder, command.line, text)
    story = f"$ {command.line}\n{text}{result.stdout}"
    shows_an_error = re.search(r"error:|\b[1-9]\d* errors?\b", command.shown or "")
    assert result.returncode == (1 if shows_an_error else 0), story
    if command.shown is not None:
        output = "".join(f"{line.rstrip()}\n" for line in result.stdout.rstrip().splitlines())
        assert doctest.OutputChecker().check_output(command.shown, output, doctest.ELLIPSIS), story


def has_examples(page):
    return any(language in RUN_LANGUAGES for language, _ in FENCE.findall(read(page)))


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


@each(filter(has_examples, PAGES))
def test_examples(page, tmp_path):
    for folder in ("testdata", "benchmarks/models", "benchmarks/triton"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for language, text in FENCE.findall(read(page)):
        for extra, pattern in NEEDS.items():
            is_needed = language in RUN_LANGUAGES and pattern.search(text.replace("\\\n", ""))
            if is_needed and (lacking := vendors.lacking_wheels(extra)):
                pytest.skip(f"the rest of the page needs {lacking[0]}, which has no wheel here")
        if named := re.match(r"(?:#|//) ([\w./-]+\.\w+)\n", text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            check(tmp_path, Command(f"'{sys.executable}' -"), text)
        elif language == "pycon":
            (tmp_path / "session.txt").write_text(text, encoding="utf-8")
            check(tmp_path, Command(f"'{sys.executable}' -m doctest -o ELLIPSIS session.txt"))
        elif language in RUN_LANGUAGES:
            for command in commands(language, text):
                if command.line == "python export.py":
                    if vendors.lacking_wheels("iree"):
                        pytest.skip("the tutorial needs IREE, which has no wheel here")
                    check(tmp_path, Command(f"'{sys.executable}' -"), WITHOUT_PYTORCH)
                elif not NOT_RUN.search(command.line):
                    check(tmp_path, command)


@pytest.mark.parametrize(
    "command",
    [Command("false"), Command("echo 1", "2\n"), Command("echo error: no", "error: no\n")],
)
def test_a_wrong_example_is_caught(command, tmp_path):
    with pytest.raises(AssertionError):
        check(tmp_path, command)


@each(PAGES)
def test_no_example_escapes(page):
    for language, text in FENCE.findall(read(page)):
        assert language in RUN_LANGUAGES | OTHER_LANGUAGES, text
        assert language != "text" or not re.search(r"(?m)^(\$ |>>> )", text), text
    assert re.findall(r"`pyrepro-[\w-]+ [^`]*\.(?:mlir|log)[^`]*`", prose(page)) == []


@each([*PAGES, ROOT / "CONTRIBUTING.md"])
def test_flags_exist(page):
    known = {name for tool in (opt, lint, compile, reduce) for name in tool.main.flag_names()}
    known |= {name for option in soak.main.params for name in option.opts}
    known |= {f"--{name}" for name in (*all_passes(), *OPTION_NAMES)}
    flags = set(re.findall(r"(?<=[` ])--[a-z][a-z0-9-]+", prose(page)))
    assert [flag for flag in flags - known if not OTHERS_FLAGS.fullmatch(flag)] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each([*PAGES, *GENERATED, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    manual = read(ROOT / "README.md").partition("## Manual")[2]
    paths = [page.relative_to(ROOT).as_posix() for page in (*PAGES[1:], *GENERATED)]
    assert [path for path in paths if f"({path})" not in manual] == []


def test_public_names_exist_and_are_documented():
    text = read(ROOT / "docs/guides/library.md")
    for name in pyrepro_opt.__all__:
        assert getattr(pyrepro_opt, name) and re.search(rf"`{name}\b", text), name


def test_every_package_ships():
    settings = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["setuptools"]
    found = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in settings["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    }
    assert sorted(settings["packages"]) == sorted(found)
