import json
from pathlib import Path

import pytest

import pyrepro_opt

EARLY_FREE = Path("testdata/examples/early-free.mlir").read_text()
BASE = "--baseline=base.json"


def entries(path="base.json"):
    return [
        (e["file"], e["rule"], e["count"]) for e in json.loads(Path(path).read_text())["findings"]
    ]


def test_only_new_findings_fail(lint, toy):
    written = lint(BASE, "--write-baseline", files={"a.mlir": toy("race", "leak", "leak")})
    assert (written.exit_code, written.stdout) == (0, "")
    assert entries() == [("a.mlir", "leak", 2), ("a.mlir", "race", 1)]
    same = lint(BASE, "--strict")
    assert (same.exit_code, same.stdout) == (0, "")
    assert "0 warnings in 1 file (3 more in the baseline)\n1 function: 0 proved" in same.stderr
    more = lint(BASE, files={"a.mlir": toy("race", "leak", "leak", "race")})
    assert more.exit_code == 1 and more.stdout.startswith("a.mlir:5:3: error: a race")
    assert "base.json has 1 like this" in more.stdout and more.stdout.count("error") == 1


def test_lines_may_move_and_values_be_renamed(lint):
    lint(BASE, "--write-baseline", files={"a.mlir": EARLY_FREE})
    assert entries() == [("a.mlir", "use-after-free", 1)]
    edited = "\n\n" + EARLY_FREE.replace("%", "%v").replace(" : ", "  :  ").replace(
        "\n", " // x\r\n"
    )
    assert lint(BASE, "--strict", files={"a.mlir": edited}).exit_code == 0
    assert lint().exit_code == 1


def test_aliases_and_locations_may_be_renumbered(lint, toy):
    def program(n):
        text = toy(f"race loc(#loc{n})").replace("() :", f"() {{map = #map{n}}} :")
        return f'#map{n} = "m"\n#loc{n} = loc("m.py":{n}:1)\n{text}'

    lint(BASE, "--write-baseline", files={"a.mlir": program(1)})
    assert lint(BASE, files={"a.mlir": program(12)}).exit_code == 0


@pytest.mark.parametrize("file, name", [("a.mlir", "g"), ("b.mlir", "f")])
def test_the_same_fault_elsewhere_is_new(lint, toy, file, name):
    lint(BASE, "--write-baseline", files={"a.mlir": toy("race")})
    result = lint(BASE, files={"a.mlir": "", file: toy("race", name=name)})
    assert result.exit_code == 1
    assert "base.json has 1 finding of race in @f that went away" in result.stderr


def test_a_may_that_becomes_an_error_is_new_but_not_the_reverse(lint, toy):
    lint(BASE, "--write-baseline", files={"a.mlir": toy("race", "maybe")})
    text = Path("base.json").read_text()
    assert lint(BASE, "--strict", files={"base.json": text.replace("false", "true")}).exit_code == 0
    assert lint(BASE, files={"base.json": text.replace("true", "false")}).exit_code == 1


def test_stale_entries_are_reported_and_do_not_fail(lint, toy):
    files = {"a.mlir": toy("race", "race", "leak"), "b.mlir": toy("race"), "c.mlir": toy("leak")}
    lint(BASE, "--write-baseline", files=files)
    Path("b.mlir").unlink()
    result = lint(BASE, "--strict", "--ignore=leak", "a.mlir", files={"a.mlir": toy("race")})
    remarks = [line.split(":")[0] for line in result.stderr.splitlines() if "went away," in line]
    assert (result.exit_code, remarks) == (0, ["a.mlir", "b.mlir"])
    lint(BASE, "--write-baseline", "--ignore=leak", "a.mlir")
    assert entries() == [("a.mlir", "leak", 1), ("a.mlir", "race", 1), ("c.mlir", "leak", 1)]


@pytest.mark.parametrize("broken", ["nonsense", "func.func @f() {}", "crash"])
def test_a_file_that_was_not_checked_is_never_accepted(lint, toy, broken):
    lint(BASE, "--write-baseline", files={"a.mlir": toy("race")})
    files = {"a.mlir": toy("crash") if broken == "crash" else broken.replace("{}", "{\n^a:\n}")}
    result = lint(BASE, "--write-baseline", files=files)
    assert result.exit_code == 1 and "went away" not in result.stderr
    assert entries() == [("a.mlir", "race", 1)]


def test_each_project_has_the_baseline_of_its_settings(lint, toy, monkeypatch):
    settings = '[tool.pyrepro-lint]\nbaseline = "known.json"'
    files = {f"{p}/pyproject.toml": settings for p in "pq"}
    lint("--write-baseline", files={**files, "p/in/a.mlir": toy("race"), "q/b.mlir": toy("leak")})
    assert entries("p/known.json") == [("in/a.mlir", "race", 1)]
    assert entries("q/known.json") == [("b.mlir", "leak", 1)]
    monkeypatch.chdir("p/in")
    assert (lint().exit_code, lint("--no-baseline").exit_code) == (0, 1)


def test_sarif_has_the_state_of_each(lint, toy):
    lint(BASE, "--write-baseline", files={"a.mlir": toy("race", "leak")})
    result = lint(BASE, "--format=sarif", files={"a.mlir": toy("race", "maybe")})
    found = json.loads(result.stdout)["runs"][0]["results"]
    assert [
        (e["ruleId"], e["level"], e["baselineState"], len(e["suppressions"])) for e in found
    ] == [
        ("race", "warning", "new", 0),
        ("race", "error", "unchanged", 1),
        ("leak", "none", "absent", 1),
    ]
    assert "baselineState" not in lint("--format=sarif").stdout
    assert len(json.loads(lint(BASE, "--format=json").stdout)) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<<<<<<< HEAD", "is no baseline of pyrepro-lint"),
        ('{"report": "memory"}', "another program wrote it"),
        ('{"tool": "pyrepro-lint", "version": 2}', "only version 1"),
        ('{"tool": "pyrepro-lint", "version": 1, "findings": [{"file": 3}]}', "needs 'file'"),
    ],
)
def test_another_file_is_neither_read_nor_overwritten(lint, text, message):
    for flags in ([], ["--write-baseline"]):
        result = lint(BASE, *flags, files={"base.json": text, "a.mlir": ""})
        assert result.exit_code == 2 and message in result.stderr
    assert Path("base.json").read_text() == text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([BASE], "--write-baseline makes it"),
        (["--write-baseline"], "a.mlir has no baseline"),
        ([BASE, "--write-baseline", "-"], "takes files"),
        ([BASE, "--no-baseline"], "cannot be given beside"),
    ],
)
def test_wrong_calls(lint, flags, message):
    result = lint(*flags, files={"a.mlir": ""})
    assert result.exit_code == 2 and message in result.stderr


def test_from_python(tmp_path):
    (file := tmp_path / "a.mlir").write_text(EARLY_FREE)
    path = tmp_path / "base.json"
    pyrepro_opt.write_baseline(path, {str(file): pyrepro_opt.lint(EARLY_FREE)})
    report = pyrepro_opt.lint(pyrepro_opt.parse_file(file), baseline=path)
    assert (report.fails(), [each.function for each in report.known]) == (False, ["@clear"])
    fixed = pyrepro_opt.lint(pyrepro_opt.fix(EARLY_FREE).text, str(file), baseline=path)
    assert [each.rule for each in fixed.stale] == ["use-after-free"]


def test_force_exclude_holds_for_what_is_named(lint, toy):
    files = {
        "pyproject.toml": '[tool.pyrepro-lint]\nexclude = ["dumps", "vendor"]',
        "vendor/pyproject.toml": "[tool.pyrepro-lint]",
        **dict.fromkeys(["dumps/a.mlir", "vendor/b.mlir", "c.mlir"], toy("race")),
    }
    named = "dumps/a.mlir", "dumps", str(Path("vendor/b.mlir").absolute())
    assert lint(*named, files=files).stdout.count("error:") == 2
    assert lint("--force-exclude", *named).exit_code == 0
    assert lint("--force-exclude", *named, ".").stdout.count("error:") == 1
