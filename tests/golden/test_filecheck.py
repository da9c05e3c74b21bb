"""Our FileCheck gives LLVM's verdicts, and says where and why a check fails."""

import pytest
import random_checks
import vendors
from random_checks import Call, llvm_status, our_status

from pyrepro_opt.golden.filecheck.errors import CallError
from pyrepro_opt.golden.filecheck.options import parse_options
from pyrepro_opt.golden.filecheck.verdict import judge

TEN = "".join(f"[[V{n}:.]]" for n in range(10))
# The flags, the checks with `;` for a line end, an output that passes, and one that fails.
CASES = {
    "next is not the same line": ("", "C: a;C-NEXT: b", "a\nb", "a b\nb"),
    "same": ("", "C: a;C-SAME: b", "a b", "a\nb"),
    "empty": ("", "C: a;C-EMPTY:;C-NEXT: b", "a\n\nb", "a\n \nb"),
    "not ends at the next match": ("", "C: a;C-NOT: x;C: b", "x a b x", "a x b"),
    "count": ("", "C-COUNT-2: a;C-NOT: a", "a a", "a a a"),
    "dags do not overlap": ("", "C-DAG: ab;C-DAG: b", "b ab", "ab"),
    "not orders dags": ("", "C-DAG: a;C-NOT: x;C-DAG: b", "a b", "b a"),
    "a label ends a block": ("", "C-LABEL: f;C: a;C-LABEL: g", "f a g", "f g a g"),
    "literal": ("", "C{LITERAL}: [[a]] {{b}}", "[[a]] {{b}}", "a b"),
    "comment": ("", "COM: C: a;C: b COM: c", "b COM: c", "a b"),
    "the longest branch wins": ("", "C: [[X:a|ab]];C: <[[X]]>", "ab <ab>", "ab <a>"),
    "a variable on its own line": ("", "C: ([[X:.+]], [[X]])", "(a, b, a, b)", "(a, b)"),
    "no escapes for classes": ("", r"C: {{\d}}", "d", "1"),
    "a dot is a byte": ("", "C: <{{..}}>", "<é>", "<e>"),
    "a class spans lines": ("", "C: a{{[[:space:]]}}b{{[^x]}}", "a\nbc", "a\nb\n"),
    "numbers": ("", "C: [[#%x,N:]];C: [[#%.3d,div(N,-2)+@LINE]]", "f -005", "f -006"),
    "old line numbers": ("", ";C: [[@LINE+1]]", "3", "2"),
    "definitions": ("-DX=a. -D#N=2", "C: [[X]][[#N+1]]", "a.3", "ab3"),
    "implicit not": ("--implicit-check-not=b", "C: a;C: b", "a b", "a b b"),
    "globals": ("--enable-var-scope", "C: [[$X:.]];C-LABEL: f;C: [[$X]]", "a f a", "a f b"),
    "full lines": ("--match-full-lines", "C: a b", " a  b ", "a b c"),
    "strict blanks": ("--strict-whitespace", "C: a  b", "a  b", "a b"),
    "case": ("--ignore-case", "C: a{{[b]}}", "AB", "AC"),
    "CRLF": ("", "C: a{{$}}\r;C-NEXT: b", "a\r\nb", "a \r\nb"),
    "no output": ("--allow-empty", "C-NOT: a", "", "a"),
}
# The flags, checks that fail for the output `a b`, and what we say.
FAULTS = [
    ("", "C-NEXT: a", "a.mlir:1: error: C-NEXT has no 'C:' before it"),
    ("", "C: a;C-DAG-NOT: c", "a.mlir:2: error: C-DAG-NOT is no directive"),
    ("", "C: a;C_SAME: b", "a.mlir:2: error: C_SAME is misspelled"),
    ("", "C-COUNT-0: a", "a number from 1 up"),
    ("", "C:", "the pattern is empty"),
    ("", "C-LABEL: [[X:a]]", "neither define nor use"),
    ("", "C: {{(a}}", "'(' is not closed"),
    ("", "C: {{.*?}}", "'?' follows nothing"),
    ("", "C: {{a{1}}}", "put it in parentheses"),
    ("", "C: [[1, 2]]", "add {LITERAL}"),
    ("", "C-NOT: [[GONE]]", "undefined variable: GONE"),
    ("", f"C: {TEN}[[V9]]", "only the first 9 captures"),
    ("", "C: [[#N:]] [[#N+1]]", "in the check that defines it"),
    ("", "C: [[#div(1,0)]]", "division by zero"),
    ("", "C: [[#0-1]]", "-1 does not fit the format %u"),
    ("", r"C: {{\w}}", r"\w is the letter w"),
    ("", "C: [[X:a]];C: [[X]]", 'note: X is "a"'),
    ("", "C: a;C-NEXT: b", "on the same line as the previous match"),
    ("", "C-COUNT-2: a", "only 1 of 2"),
    ("", "C-DAG: a;C-DAG: a", "another DAG check has taken"),
    ("--check-prefix=TYPO", "C: a", "no check has the prefix TYPO"),
    ("--check-prefix=COM", "C: a", "COM is given twice"),
    ("--implicit-check-not=b", "C: a", "command line: error: --implicit-check-not: the excluded"),
    ("--enable-var-scope", "C: [[X:]];C-LABEL: a;C: [[X]]b", "undefined variable: X"),
]
each_case = pytest.mark.parametrize(("flags", "checks", "good", "bad"), CASES.values(), ids=CASES)


def call(flags, checks, output):
    text = checks.replace(";", "\n")
    return Call(["--check-prefix=C", *flags.split()], text.encode(), output.encode())


def report(flags, checks, output):
    flags, *texts = call(flags, checks, output)
    status, text = judge(parse_options(["a.mlir", *flags]), *texts)
    assert status
    return text


@each_case
def test_verdict(flags, checks, good, bad):
    assert [our_status(call(flags, checks, output)) for output in (good, bad)] == [0, 1]


@pytest.mark.parametrize(("flags", "checks", "words"), FAULTS)
def test_fault_is_explained(flags, checks, words):
    assert words in report(flags, checks, "a b")


@vendors.needs_llvm
def test_llvm_agrees_with_those_tables(tmp_path):
    for name, (flags, checks, *outputs) in CASES.items():
        statuses = [llvm_status(call(flags, checks, output), tmp_path) for output in outputs]
        assert statuses == [0, 1], name
    for flags, checks, _ in FAULTS:
        assert llvm_status(call(flags, checks, "a b"), tmp_path), checks


@vendors.needs_llvm
def test_llvm_agrees_on_random_checks(tmp_path):
    statuses, differences = random_checks.compare(range(500), tmp_path)
    assert not differences
    assert min(statuses[status] for status in (0, 1, 2)) > 50


@pytest.mark.parametrize(
    ("flags", "checks", "words"),
    [
        ("--enable-var-scope", "C-LABEL: a;C: [[#N:]];C-LABEL: b;C: [[#N]]", "undefined numeric"),
        ("--implicit-check-not={{(}}", "C: a", "is not closed"),
        ("", r"C: {{(a)\1}}", "capture it in a variable"),
    ],
)
def test_where_we_are_stricter_than_llvm(flags, checks, words):
    assert words in report(flags, checks, "aa 1 b 1")


@pytest.mark.parametrize(
    ("checks", "marked"),
    [
        ("C-LABEL: two;C-NEXT: four", ">>    4 | four"),
        ("C-LABEL: two;C-LABEL: five", ">>    3 | three"),
        ("C: one;C-NOT: three", ">>    3 | three"),
        ("C: one;C: fours", "?     4 | four"),
    ],
)
def test_failure_points_into_the_output(checks, marked):
    text = report("", checks, "one\ntwo\nthree\nfour\n")
    assert text.startswith("a.mlir:2: error: ")
    assert marked in text


def test_each_block_reports_its_first_failure():
    text = report("--dump-input=never", "C-LABEL: f;C: x;C: x;C-LABEL: g;C: y", "f\ng\n")
    assert [line[:8] for line in text.splitlines() if "error" in line] == ["a.mlir:2", "a.mlir:5"]
    assert " | " not in text


def test_output_is_shown_as_text():
    assert "| é\ufffd[2J" in report("", "C: a", "é\x1b[2J")


@pytest.mark.parametrize(
    "check", ["{{" + "(" * 5000 + "}}", "[[#" + "1+" * 5000 + "1]]", "[[#N:]]"]
)
def test_what_is_too_much_for_python_is_a_located_error(check):
    assert report("", f"C: {check}", "1" * 5000).startswith("a.mlir:1: error: ")


def test_wildcards_do_not_take_exponential_time():
    assert "Couldn't match" in report("", "C: " + "{{.+}}, " * 40 + "{{x}}", "a, " * 100_000)


@pytest.mark.parametrize("flags", ["", "a b", "a --what", "a -DX", "a --input-file", "a -v=maybe"])
def test_wrong_call(flags):
    with pytest.raises(CallError):
        parse_options(flags.split())
