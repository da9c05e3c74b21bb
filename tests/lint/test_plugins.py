"""A plug-in's rules run beside the built-in ones, and are chosen and ignored as those are."""

import json
import subprocess
import sys

import pytest

from pyrepro_opt.lint import rules

PLUGIN = '''
from pyrepro_opt.lint.checker import CannotAnalyse, Checker
from pyrepro_opt.lint.findings import Rule

class Unwanted(Rule, name="NAME", severity="warning"):
    """An op is not wanted here.

    The house style forbids it.
    """

class House(Checker, dialect=DIALECT):
    def check(self, function):
        for op in function.walk():
            if op.name in ("stream.cmd.fill", "hivm.hir.load", "util.call"):
                yield Unwanted.at(op, "no")
        END
'''
(RACE, _), (KERNEL_RACE, _) = rules.Race.examples()


@pytest.fixture
def lint_with(tmp_path):
    """In a process of its own, since a plug-in stays for good."""

    def call(*arguments, dialect="stream", name="unwanted", end="", **texts):
        source = PLUGIN.replace("DIALECT", repr(dialect)).replace("NAME", name)
        (tmp_path / "house.py").write_text(source.replace("END", end))
        for stem, text in texts.items():
            (tmp_path / f"{stem}.mlir").write_text(text)
        command = [sys.executable, "-c", "from pyrepro_opt.cli.lint import main; main()"]
        flags = ["--load-dialect-plugin=house.py", *arguments]
        return subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True)

    return call


def found(result):
    return sorted({(each["file"], each["rule"]) for each in json.loads(result.stdout)})


def test_it_replaces_no_built_in_checker_in_any_process(lint_with):
    texts = {"a": RACE, "b": KERNEL_RACE}
    result = lint_with("--format=json", "--jobs=2", dialect=("stream", "hivm"), **texts)
    assert found(result) == [(f"{f}.mlir", rule) for f in "ab" for rule in ("race", "unwanted")]
    assert result.returncode == 1 and "2 faulty" in result.stderr


def test_it_does_not_take_a_wrapper_from_the_built_in_checker(lint_with):
    wrapper = "util.func @g(%v: i32) {\nutil.call @h(%v) : (i32) -> ()\nutil.return\n}\n"
    inner = "util.func private @h(%v: i32) {\n%t = util.call @f(%v) : (i32) -> !stream.timepoint"
    text = f"{rules.DoubleFree.bad_example()}{wrapper}{inner}\nutil.return\n}}"
    assert "0 proved clean, 3 faulty" in lint_with(dialect="util", a=text).stderr


def test_it_vouches_for_no_op_unless_it_says_so(lint_with):
    result = lint_with(dialect="gpu", a="func.func @f() {\ngpu.barrier\nreturn\n}")
    assert "0 proved clean" in result.stderr and "1 not analysed" in result.stderr


def test_when_it_gives_up_the_others_still_report(lint_with):
    result = lint_with("--format=json", end="raise CannotAnalyse(function, 'why')", a=RACE)
    assert [rule for _, rule in found(result)] == ["not-analysed", "race", "unwanted"]


@pytest.mark.parametrize(
    ("flags", "comment", "left"),
    [
        (["--select=unwanted"], "", "unwanted"),
        (["--ignore=unwanted"], "", "race"),
        ([], "// pyrepro-lint: ignore[unwanted]\n", "race"),
    ],
)
def test_its_rule_is_chosen_by_name(lint_with, flags, comment, left):
    text = RACE.replace("stream.cmd.fill", f"{comment}stream.cmd.fill")
    assert found(lint_with("--format=json", *flags, a=text)) == [("a.mlir", left)]


def test_its_rule_is_listed_and_explained(lint_with):
    assert "An op is not wanted here." in lint_with("--list-rules").stdout
    explanation = "unwanted (warning): An op is not wanted here.\n\nThe house style forbids it.\n"
    assert lint_with("--explain=unwanted").stdout == explanation


@pytest.mark.parametrize(
    ("name", "why"), [("leak", "there is a rule 'leak' already"), ("a,b", "only letters")]
)
def test_a_name_that_is_taken_or_cannot_be_chosen_is_refused(lint_with, name, why):
    result = lint_with(name=name, a=RACE)
    assert result.returncode == 2 and why in result.stderr
