import subprocess
import sys

import pytest

from pyrepro_opt import Pass, __version__

TWICE = """\
func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}
"""
BROKEN = "func.func @f() {\n\treturn %gone : i32\n}\n"


class Vandal(Pass, name="test-vandal"):
    """Leaves invalid IR."""

    def run(self, op):
        op.walk()[-1].erase()


@pytest.mark.parametrize(
    "flag",
    [
        "--cse",
        "-cse",
        "--pass-pipeline=cse",
        "--pass-pipeline=builtin.module(func.func(cse, canonicalize{top-down=false}))",
        "-pass-pipeline=any(cse)",
    ],
)
def test_spellings_of_a_pipeline(opt, flag):
    assert opt(flag, text=TWICE).stdout.count("arith.addi") == 1


@pytest.mark.parametrize("pipeline", ["", "builtin.module()", "builtin.module(util.func(cse))"])
def test_pipeline_that_reaches_nothing(opt, pipeline):
    assert opt(f"--pass-pipeline={pipeline}", text=TWICE).stdout.count("arith.addi") == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--canonicalise"], "did you mean '--canonicalize'"),
        (["--split-input-files"], "did you mean '--split-input-file'"),
        (["--pass-pipeline=refine-usge"], "did you mean 'refine-usage'"),
        (["--pass-pipeline=canonicalize{topdown=1}"], "did you mean 'top-down'"),
        (["--canonicalize=top-down=maybe"], "true or false"),
        (["--pass-pipeline=func.fun(cse)"], "did you mean 'func.func'"),
        (["--pass-pipeline=cse,(("], "cannot read the pipeline"),
        (["--pass-pipeline=cse", "--cse"], "beside --pass-pipeline"),
        (["--input=1"], "needs --run"),
        (["--run", "--output=@y.npy"], "--output-dir=DIR saves the results"),
        (["no-such-file.mlir"], "does not exist"),
        (["--run", "--parameters=model=no-such-file.irpa"], "does not exist"),
    ],
)
def test_wrong_call(opt, flags, message):
    result = opt(*flags, text=TWICE)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_error_has_place_line_and_caret(opt):
    result = opt(text=BROKEN)
    assert result.exit_code == 1
    assert result.stderr == (
        "<stdin>:2:9: error: %gone is not defined\n\treturn %gone : i32\n\t       ^\n"
    )


def test_control_characters_do_not_reach_the_terminal(opt):
    assert "\x1b" not in opt(text="// \x1b[2J\nfunc.func @f() { \x1b[2J }").stderr


def test_output_is_written_whole_or_not_at_all(opt, tmp_path):
    out = tmp_path / "out.mlir"
    assert opt("-o", out, text=TWICE).exit_code == 0
    good = out.read_text()
    assert opt("-o", out, "--split-input-file", text=f"{TWICE}// -----\n{BROKEN}").exit_code == 1
    assert "arith.muli" in good and out.read_text() == good
    assert list(tmp_path.iterdir()) == [out]


def test_split_parts_stand_alone_and_keep_their_lines(opt):
    result = opt("--split-input-file", text=f"{TWICE}// -----\n{BROKEN}// -----\n{TWICE}")
    assert [bool(part.strip()) for part in result.stdout.split("// -----")] == [True, False, True]
    assert result.stderr.startswith("<stdin>:9:9: error")


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("expected-error @+2 {{is not defined}}", 0),
        ("expected-error-re @+2 {{%{{g.ne}} is not}}", 0),
        ("expected-error @below {{is not defined}}", 1),
        ("expected-error @+2 {{something else}}", 1),
        ("expected-warning @+2 {{is not defined}}", 1),
    ],
)
def test_verify_diagnostics(opt, comment, status):
    assert opt("--verify-diagnostics", text=f"// {comment}\n{BROKEN}").exit_code == status


def test_stale_expectation_counts_only_under_its_flag(opt):
    text = "// expected-error @below {{stale}}\n" + TWICE
    assert opt(text=text).exit_code == 0
    assert "was not produced" in opt("--verify-diagnostics", text=text).stderr


def test_bytecode_is_named(opt):
    assert "MLIR bytecode" in opt(text=b"ML\xefR\x0d\x00").stderr


def test_dumps_go_to_standard_error(opt):
    result = opt(
        "--cse", "--cse", "--mlir-print-ir-after-all", "--mlir-print-ir-after-change", text=TWICE
    )
    assert result.stderr.count("// -----// IR Dump After CSEPass: cse //----- //") == 1
    assert "IR Dump" not in result.stdout


def test_timing_and_statistics(opt):
    stderr = opt("--cse", "--mlir-timing", "--mlir-pass-statistics", text=TWICE).stderr
    assert "(S) 1 merged ops" in stderr and "%)  cse" in stderr


def test_pass_that_breaks_the_ir_is_named_and_reproduced(opt, tmp_path):
    saved = tmp_path / "reproducer.mlir"
    first = opt(
        "--cse", "--test-vandal", f"--mlir-pass-pipeline-crash-reproducer={saved}", text=TWICE
    )
    again = opt("--run-reproducer", saved)
    for result in (first, again):
        assert result.exit_code == 1
        assert "the pass test-vandal left the IR like this" in result.stderr


def test_missing_symbols_on_request(opt):
    text = "func.func @f() {\n  call @elsewhere() : () -> ()\n  return\n}"
    assert "--allow-missing-symbols" in opt(text=text).stderr
    assert opt("--allow-missing-symbols", text=text).exit_code == 0


def test_elision(opt):
    text = "%0 = arith.constant dense<[1, 2, 3]> : tensor<3xi8>"
    assert "__elided__" in opt("--mlir-elide-elementsattrs-if-larger=2", text=text).stdout
    assert "[1, 2, 3]" in opt("--mlir-elide-elementsattrs-if-larger", 3, text=text).stdout


def test_listings(opt):
    assert "top-down=true" in opt("--list-passes").stdout
    assert ",stream," in opt("--show-dialects").stdout
    assert "start: VALUE condition_0" in opt("--dump-grammar=cf.assert").stdout


def script(code):
    return [sys.executable, "-c", f"import sys\nfrom pyrepro_opt.cli.opt import main\n{code}"]


def test_reading_and_printing_imports_nothing_heavy():
    code = "main._status([]); print({'numpy', 'rich', 'lark', 'inspect'} & set(sys.modules))"
    for _ in range(2):  # The first call may have to fill the cache.
        result = subprocess.run(
            script(code), input=TWICE, capture_output=True, text=True, check=True
        )
    assert result.stdout.endswith("set()\n")


def test_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(script("main()"), **pipes) as process:
        process.stdout.close()
        process.stdin.write(TWICE.encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_the_last_of_a_repeated_flag_wins(opt):
    printed = opt("--mlir-print-op-generic", "--mlir-print-op-generic=false", text=TWICE).stdout
    assert printed.startswith("module")


def test_version_needs_no_package_metadata(opt, monkeypatch):
    monkeypatch.delattr("importlib.metadata.version")
    assert opt("--version").stdout == f"pyrepro-opt {__version__}\n"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("<&-", "standard input is closed"),
        ("</dev/null >&-", "standard output is closed"),
        ("--help >/dev/full", "standard output: No space"),
        ("</dev/null -o /dev/full", "/dev/full: No space"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_stream_that_cannot_be_used_is_named(rest, message):
    call = f"'{sys.executable}' -c 'from pyrepro_opt.cli.opt import main; main()' {rest}"
    result = subprocess.run(call, shell=True, capture_output=True, text=True, check=False)
    assert result.returncode and message in result.stderr and "Traceback" not in result.stderr


def test_canonicalize_checks_its_options(opt):
    assert opt("--canonicalize=region-simplify=no", text=TWICE).exit_code == 2
    assert opt("--canonicalize=test-convergence", text=TWICE).exit_code == 0


def test_unfoldable_constant_with_a_sign_stays(opt):
    text = "util.func @f() -> ui8 { %0 = util.unfoldable_constant 3 : ui8 util.return %0 : ui8 }"
    assert "unfoldable_constant 3 : ui8" in opt("--canonicalize", text=text).stdout
