import pytest
from click.testing import CliRunner

from pyrepro_opt import IRError, compile_file, fix, lint, parse_file
from pyrepro_opt.api.sources import moment_of
from pyrepro_opt.cli import lint as linter
from pyrepro_opt.cli import reduce as reducer

LOG = """\
// -----// IR Dump After First (first) //----- //
#map = affine_map<(d0) -> (d0)>
func.func @one() attributes {test.map = #map} {
  return
}

model.mlir:3:1: warning: something odd
func.func @quoted() {
^
model.mlir:3:1: note: see current operation: 
"func.func"() ({
  "func.return"() : () -> ()
}) : () -> ()
[3/7] Building...
// -----// IR Dump After Second (second) //----- //
func.func @two() {
  return %gone : i32
}

// -----// IR Dump After Third (third) //----- //
func.func @three() {
  return
}
module @final {
}
"""  # noqa: W291


def test_each_dump_is_read_apart_and_messages_are_not(opt):
    for text in (LOG, LOG.replace("\n", "\r\n"), "iree-compile: warning: slow\n" + LOG):
        result = opt(text=text)
        first, second, third, final = result.stdout.split("// -----\n")
        assert first.startswith("// IR Dump After First (first)\n#map") and "@one" in first
        assert second == "// IR Dump After Second (second)\n"
        assert "@three" in third and "@final" in final
        assert result.stderr.count("error") == 1


def test_errors_have_the_lines_of_the_log(opt):
    assert opt(text=LOG).stderr.startswith("<stdin>:17:10: error: %gone")


def test_dump_of_a_variant_needs_no_executable_around_it(opt):
    text = 'hal.executable.variant public @v target(<"llvm-cpu", "elf">) {\n}\n'
    assert "--allow-missing-symbols" in opt(text=text).stderr
    assert "variant public @v" in opt("--allow-missing-symbols", text=text).stdout


TIME = "2026-03-01T04:40:00.1234567Z"
SAVED = {
    "GitHub and Azure": lambda line: f"{TIME} {line}",
    "gh run view": lambda line: f"build (linux)\tRun iree-compile\t{TIME} {line}",
    "GitLab": lambda line: f"{TIME} 01E {line}\x1b[0K",
    "Jenkins": lambda line: f"[{TIME}] {line}",
    "Jenkins, as shown": lambda line: f"04:40:00  {line}".rstrip(),
    "a browser": lambda line: line.replace(" ", "\xa0"),
    "a terminal": lambda line: f"\x1b[0m{line}".replace("error:", "\x1b[0;1;31merror:\x1b[0m"),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("style", SAVED)
def test_a_log_reads_the_same_however_it_was_saved(opt, style, ending):
    saved = "".join(SAVED[style](line) + ending for line in LOG.splitlines())
    plain, result = opt(text=LOG), opt(text=saved)
    assert (result.stdout, result.stderr) == (plain.stdout, plain.stderr)
    assert [str(each.diagnostic.location) for each in lint(saved, "log").findings] == ["log:17:10"]


def test_a_line_that_gitlab_broke_is_joined_and_later_ones_keep_their_numbers(opt):
    saved = "".join(f"{TIME} 01E {line}\n" for line in LOG.splitlines())
    result = opt(text=saved.replace("@one", f"@o\n{TIME} 01E+n\n{TIME} 01E+e", 1))
    assert result.stdout == opt(text=LOG).stdout
    assert result.stderr.startswith("<stdin>:19:10: error: %gone")


def test_a_header_in_a_comment_makes_no_log(opt):
    text = '// CHECK: // -----// IR Dump After\nmodule attributes {x.y = "\x1b[0m"} {}'
    assert r'"\1B[0m"' in opt(text=text).stdout


def test_a_dump_with_times_is_not_fixed():
    with open("testdata/examples/early-free.mlir") as file:
        lines = ["// -----// IR Dump After CSEPass: cse //----- //\n", *file]
    assert fix("".join(lines)).repaired == 1
    saved = "".join(f"{TIME} {line}" for line in lines)
    assert lint(saved).fails() and fix(saved)[:2] == (saved, 0)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Cse (cse)", "cse"),
        ("Cse Failed (cse)", "cse"),
        ("CSEPass: cse", "cse"),
        ("CSEPass Failed: cse ('func.func' operation: @f)", "cse"),
        ("CanonicalizerPass: canonicalize{max-iterations=10 top-down=true}", "canonicalize"),
        ("mlir::Folder ('func.func' operation: @f)", "mlir::Folder"),
    ],
)
def test_the_pass_that_a_header_names(title, name):
    assert moment_of(f"IR Dump After {title}") == ("after", name)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
def test_every_reader_names_utf16(opt, tmp_path, encoding, mark):
    (path := tmp_path / "in.mlir").write_bytes(f"{mark}module {{}}".encode(encoding))
    for result in (
        opt(path),
        opt(f"--compare={path}"),
        CliRunner().invoke(linter.main, [str(path)]),
        CliRunner().invoke(reducer.main, [str(path), "--test=true {}", "-o", str(tmp_path / "o")]),
    ):
        assert result.exit_code == 1 and "in UTF-16" in result.output
    for read in (parse_file, compile_file):
        with pytest.raises(IRError, match="in UTF-16"):
            read(path)
