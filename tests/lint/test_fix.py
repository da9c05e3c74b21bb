from difflib import ndiff
from pathlib import Path

import pytest

import pyrepro_opt
from pyrepro_opt.api import fixing
from pyrepro_opt.lint import rules

UNSYNCED = rules.UseAfterFree.bad_example().replace("{%c64}) {\n", "{%c64}) {  // fills\n")
SYNCED = rules.UseAfterFree.good_example().replace("{%c64}) {\n", "{%c64}) {  // fills\n")
KERNEL = rules.rule_named("undrained").bad_example()


def changes(old, new):
    return [line for line in ndiff(old.splitlines(), new.splitlines()) if line[0] in "+-"]


def test_a_wait_is_added_in_the_users_own_words():
    text, repaired, refusals = pyrepro_opt.fix(UNSYNCED)
    assert (repaired, refusals) == (1, [])
    assert text == SYNCED


def test_a_kernel_gets_new_lines_and_loses_none():
    assert changes(KERNEL, pyrepro_opt.fix(KERNEL).text) == [
        "+   hivm.hir.pipe_barrier[<PIPE_ALL>]"
    ]


def test_the_mark_and_the_line_ends_stay(lint):
    def saved(text):
        return b"\xef\xbb\xbf// caf\xe9\r\n" + text.replace("\n", "\r\n").rstrip().encode()

    files = {"a.mlir": saved(f"{UNSYNCED}// -----\n{SYNCED}// -----\n{UNSYNCED}")}
    result = lint("--fix", files=files)
    assert result.exit_code == 0
    assert "repaired 2 findings in 1 file" in result.stderr
    assert Path("a.mlir").read_bytes() == saved("// -----\n".join([SYNCED] * 3))


def test_diff_writes_nothing(lint):
    assert "can be repaired with --fix" in lint(files={"a.mlir": UNSYNCED}).stderr
    result = lint("--diff")
    assert result.exit_code == 1
    signs = "".join(line[0] for line in result.stdout.splitlines())
    assert signs.replace(" ", "") == "-+@-+"
    assert Path("a.mlir").read_text() == UNSYNCED


def test_a_function_whose_finding_is_ignored_is_left_alone():
    other = UNSYNCED.partition("\n")[2].replace("@f", "@g")
    other = other.replace("  %freed", "  // pyrepro-lint: ignore[use-after-free]\n  %freed")
    other = other.replace(
        "    stream.cmd.fill", "    // pyrepro-lint: ignore[use-after-free]\n    stream.cmd.fill"
    )
    other = other.replace("// fills", "// pyrepro-lint: ignore[use-after-free]")
    assert pyrepro_opt.fix(UNSYNCED + other).text == SYNCED + other


@pytest.mark.parametrize("rule", [rules.OutOfBounds, rules.Syntax])
def test_what_sync_cannot_mend_stays(rule):
    assert pyrepro_opt.fix(rule.bad_example()) == (rule.bad_example(), 0, [])


def test_a_hopeless_function_holds_up_no_other():
    hopeless = rules.DoubleFree.bad_example().partition("\n")[2].replace("@f", "@g")
    text, repaired, (remark,) = pyrepro_opt.fix(UNSYNCED + hopeless)
    assert (text, repaired) == (SYNCED + hopeless, 1)
    assert remark.message.startswith("@g in <string> is not fixed: ")


def test_a_single_dump_is_fixed_but_a_log_is_not():
    header = "// -----// IR Dump After CSE (cse) //----- //\n"
    assert pyrepro_opt.fix(header + UNSYNCED).text == header + SYNCED
    text, _, (remark,) = pyrepro_opt.fix((header + UNSYNCED) * 2)
    assert text == (header + UNSYNCED) * 2
    assert "is a log" in remark.message


def test_a_repair_that_adds_a_fault_is_thrown_away(monkeypatch):
    def free_twice(document, functions):
        free = document.root.walk()[-2]
        free.clone().move_after(free)

    monkeypatch.setattr(fixing, "_inject_sync", free_twice)
    text, repaired, (remark,) = pyrepro_opt.fix(UNSYNCED)
    assert (text, repaired) == (UNSYNCED, 0)
    assert "would add a finding" in remark.message
