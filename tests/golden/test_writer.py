import pytest
import vendors
from click.testing import CliRunner

from pyrepro_opt.cli.update_checks import main
from pyrepro_opt.golden.filecheck.options import parse_options
from pyrepro_opt.golden.filecheck.verdict import judge
from pyrepro_opt.golden.patterns import PatternWriter
from pyrepro_opt.golden.suite import load_test, run_test
from pyrepro_opt.golden.writer import update_checks

SOURCE = """\
// RUN: sed 's/addi/muli/; s,// [A-Z].*,,' %s | FileCheck %s

// Squares.
func.func @f(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32 // CHECK: stale
  return %0 : i32
}

// -----

// CHECK-NOT: stale
#map = affine_map<(d0) -> (d0)>
func.func private @g() attributes {map = #map}
"""
UPDATED = """\
// RUN: sed 's/addi/muli/; s,// [A-Z].*,,' %s | FileCheck %s

// Squares.
// CHECK-LABEL: func.func @f(
// CHECK-SAME:      %[[X:.+]]: i32) -> i32 {
// CHECK-NEXT:    %[[MULI:.+]] = arith.muli %[[X]], %[[X]] : i32
// CHECK-NEXT:    return %[[MULI]] : i32
// CHECK-NEXT:  }
func.func @f(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}

// -----

// CHECK:       #[[$MAP:.+]] = affine_map<(d0) -> (d0)>
// CHECK-LABEL: func.func private @g(
// CHECK-SAME:      ) attributes {map = #[[$MAP]]}
#map = affine_map<(d0) -> (d0)>
func.func private @g() attributes {map = #map}
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.mlir"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_checks_change(file, start, newline):
    def encoded(text):
        return (start + text.replace("\n", newline)).encode()

    file.write_bytes(encoded(SOURCE))
    assert update_checks(file)
    assert file.read_bytes() == encoded(UPDATED)
    assert not update_checks(file)
    assert run_test(load_test(file)).code.name == "PASS"


def test_a_prefix_is_shared_in_the_cases_where_outputs_agree(file):
    runs = (
        "// RUN: sed /RUN/d %s | FileCheck %s --check-prefixes=CHECK,OLD\n"
        "// RUN: sed '/RUN/d; s/two/2/; s/%%a/%%b/' %s | FileCheck %s --check-prefixes=CHECK,NEW\n"
    )
    file.write_text(runs + "%a = one\n// -----\ntwo")
    update_checks(file)
    assert file.read_text().removeprefix(runs) == (
        "// CHECK:       %[[A:.+]] = one\n%a = one\n"
        "// -----\n// OLD:       two\n// NEW:       2\ntwo"
    )


@vendors.needs_llvm
@pytest.mark.parametrize(
    ("output", "flags"),
    [
        ("func.func @f(%a: i32) {\n  return %a\n}\n", "--match-full-lines"),
        ("#a = 1\nfunc.func @f(%a: i32) {\n  use %a, #a\n}\n", "--enable-var-scope"),
        ("one\n", "--check-prefixes=CHECK,SPARE"),
        ("", "--allow-empty"),
    ],
)
def test_llvm_passes_the_checks_under_the_flags_of_the_run_line(file, output, flags):
    file.with_name("out").write_text(output)
    file.write_text(f"// RUN: FileCheck %s {flags} < %S/out\n")
    assert update_checks(file) and not update_checks(file)
    assert vendors.file_check(file, output.encode(), flags).returncode == 0
    assert vendors.file_check(file, b"other\n", flags).returncode == 1


def test_paths_and_their_line_numbers_are_not_kept(file):
    file.write_text("// RUN: echo %s:3:1: error: in %t | FileCheck %s")
    update_checks(file)
    assert file.read_text().endswith(
        "%s\n// CHECK:       {{.*}}: error: in {{.*}}/Output/a.mlir.tmp\n"
    )


def checks_for(output):
    checks = PatternWriter(output, ["CHECK", "A"], ["/nowhere"]).checks()
    return "".join(f"// CHECK{suffix}: {pattern}\n" for suffix, pattern in checks)


def passes(checks, output):
    return judge(parse_options(["a.mlir"]), checks.encode(), output.encode()).status == 0


@pytest.mark.parametrize(
    "output",
    [
        "%0 = c dense<[[1, 2], [3, 4]]> {{a}} {[[b]]} [{{c}}]",
        '%run, %a = op "RUN: x, XFAIL: *, A-NEXT: 5%d, END. expected-error // -----"',
        "%0:2 = op\nuse %0#1[[%0#0]]",
        "cf.br ^bb1(%1 : i32)\n^bb1(%2: i32):  // pred: ^bb0",
        "func.func @f(" + ", ".join(f"%arg{n}: i32" for n in range(60)) + ")",
        "%0:12 = loop " + ", ".join(f"%arg{n} = %x{n}" for n in range(12)) + " {%x11, %arg11, %x0}",
        "op {A{LITERAL}: {CHECK: 1}}",
    ],
)
def test_checks_match_their_output_and_hold_no_directive(output):
    checks = checks_for(output)
    assert passes(checks, output + "\n")
    for directive in ("RUN:", "XFAIL:", "A:", "A-NEXT:", "END.", "expected-", "// -----"):
        assert directive not in checks


@pytest.mark.parametrize("position", ["3:1", "3:1 to :9", "3:1 to 4:2"])
def test_a_location_in_the_test_may_move(position):
    assert checks_for(f'op loc("/nowhere":{position})') == '// CHECK: op loc("{{.*}})\n'


def test_checks_follow_values_and_not_names():
    checks = checks_for("%1 = a\n%10 = b\nuse %1\n")
    assert passes(checks, "%x = a\n%y = b\nuse %x\n")
    assert not passes(checks, "%1 = a\n%10 = b\nuse %10\n")
    assert not passes(checks, "%1 = a\n%10 = b\nextra\nuse %1\n")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (b"module {}\n", "with a RUN line"),
        (b"// RUN: true\n\xff", "byte 13 is not UTF-8"),
        (b"// RUN: true\n", "no RUN line gives its output"),
        (b"// RUN: true > %t/no/folder\n", "No such file"),
        (b"// RUN: false | FileCheck %s\n// CHECK: kept\n", "do not succeed"),
        (b"// RUN: true | FileCheck %s\n", "is empty"),
        (b"// RUN: echo a | FileCheck %s\n// XFAIL: *\n", "XFAIL"),
        (b"// RUN: echo a | FileCheck %s\n// RUN: echo b | FileCheck %s\n", "different output"),
    ],
)
def test_the_command_says_why_it_left_a_file_alone(file, text, why):
    file.write_bytes(text)
    result = CliRunner().invoke(main, [str(file)])
    assert result.exit_code == 1
    assert result.stderr.startswith(f"{file}: error: ")
    assert why in result.stderr
    assert file.read_bytes() == text
