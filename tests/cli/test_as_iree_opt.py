"""What a RUN line or a reproducer written for iree-opt relies on."""

import pytest
import vendors

CHAIN = """
func.func @f(%a: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = arith.addi %a, %zero : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.addi %0, %a : i32
  %3 = arith.subi %1, %2 : i32
  return %3 : i32
}
"""
TAKEN = """
func.func private @use()
func.func @f() {
  %true = arith.constant true
  scf.if %true {
    func.call @use() : () -> ()
  }
  return
}
"""
ALIKE = """
func.func private @use(i32, i32)
func.func @f(%a: i32, %b: i32, %c: i1) {
  cf.cond_br %c, ^yes, ^no
^yes:
  call @use(%a, %a) : (i32, i32) -> ()
  return
^no:
  call @use(%b, %a) : (i32, i32) -> ()
  return
}
"""


@pytest.mark.parametrize(
    ("options", "additions"),
    [
        ("", 2),
        ("max-iterations=0", 3),
        ("max-num-rewrites=0", 3),
        ("max-num-rewrites=1", 2),
        ("cse-between-iterations", 0),
        ("cse-between-iterations max-iterations=1", 1),
        ("test-convergence max-iterations=2", 2),
    ],
)
def test_the_limits_of_canonicalize(opt, options, additions):
    assert opt(f"--canonicalize={options}", text=CHAIN).stdout.count("addi") == additions


def test_canonicalize_converges_only_with_an_iteration_that_changes_nothing(opt):
    result = opt("--canonicalize=test-convergence max-iterations=1", text=CHAIN)
    assert result.exit_code == 1
    assert "does not converge within max-iterations=1" in result.stderr


@pytest.mark.parametrize(
    ("options", "applies"),
    [
        ("filter-dialects=arith", False),
        ("filter-dialects={arith, scf}", True),
        ("disable-patterns=inline_taken_region", False),
        ("disable-patterns=drop_empty_else", True),
        ("enable-patterns=drop_empty_else", False),
        ("enable-patterns=drop_empty_else,inline_taken_region", True),
    ],
)
def test_the_filters_of_canonicalize(opt, options, applies):
    result = opt(f"--pass-pipeline=canonicalize{{{options}}}", text=TAKEN)
    assert (result.exit_code, "scf.if" not in result.stdout) == (0, applies)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--canonicalize=filter-dialects=arit", "did you mean 'arith'"),
        ("--canonicalize=disable-patterns=drop_empty", "did you mean 'drop_empty_else'"),
        ("--canonicalize=top-down='", "cannot read the options"),
        ("--inline=inlining-threshold=0", "supports only inlining-threshold=4294967295"),
    ],
)
def test_options_that_cannot_be_met(opt, flag, message):
    result = opt(flag)
    assert result.exit_code == 2
    assert message in result.stderr


def test_only_aggressive_merges_blocks(opt):
    assert opt("--canonicalize", text=ALIKE).stdout.count("call @use") == 2
    merged = opt("--canonicalize=region-simplify=aggressive", text=ALIKE).stdout
    assert "%0 = arith.select %arg2, %arg0, %arg1 : i32\n    call @use(%0, %arg0)" in merged
    assert merged.count("call @use") == 1


def test_a_reproducer_of_iree_opt_runs_before_the_other_passes(opt):
    pipeline = (
        "builtin.module(inline{default-pipeline=canonicalize inlining-threshold=4294967295"
        " max-iterations=4 },convert-scf-to-cf{allow-pattern-rollback=true},"
        "func.func(canonicalize{cse-between-iterations=false    max-iterations=10"
        " max-num-rewrites=-1 region-simplify=normal test-convergence=false top-down=true}))"
    )
    settings = f'pipeline: "{pipeline}", disable_threading: false, verify_each: false'
    text = f"{CHAIN}{{-# external_resources: {{mlir_reproducer: {{{settings}}}}} #-}}"
    assert opt("--run-reproducer", text=text).stdout.count("addi") == 2
    assert opt("--run-reproducer", "--cse", text=text).stdout.count("addi") == 1


OLDER_OP = "func.func @f(%a: i32) {\nannotation.mark %a : i32\nreturn\n}"


@pytest.mark.parametrize(
    ("data", "count", "rest", "flags", "elements"),
    [
        ("01", 3, "", [], "true"),
        ("02", 3, "", [], "true"),
        ("020000", 3, "", [], "[true, false, false]"),
        ("01", 3, "", ["--mlir-flavor=older"], "[true, false, false]"),
        ("01", 3, OLDER_OP, [], "[true, false, false]"),
        ("01", 3, OLDER_OP, ["--mlir-flavor=newer"], "[true, false, false]"),
        ("FF", 9, OLDER_OP, [], "true"),
        ("01" + "00" * 12, 104, "", [], f'"0x01{"00" * 12}"'),
        ("01" + "00" * 12, 104, "", ["--mlir-flavor=newer"], f'"0x01{"00" * 103}"'),
    ],
)
def test_booleans_in_hex_follow_the_flavor(opt, data, count, rest, flags, elements):
    for form in (
        "module attributes {{x.y = dense<{}> : tensor<{}xi1>}} {{}}",
        "memref.global @g : memref<{1}xi1> = dense<{0}>",
    ):
        text = form.format(f'"0x{data}"', count) + f"\n{rest}"
        assert f"dense<{elements}>" in opt(*flags, text=text).stdout


NESTED = """
module @top {
  func.func @f(%a: i32) -> i32 attributes {x.map = affine_map<(d0) -> (d0)>} {
    %0 = arith.addi %a, %a : i32
    return %a : i32
  }
  module {
    func.func private @"../g"() attributes {x.data = dense<[1, 2, 3]> : tensor<3xi8>}
  }
}
"""
PIPELINE = (
    "--pass-pipeline=builtin.module(func.func(cse,canonicalize),builtin.module(func.func(cse)),"
    "symbol-dce,convert-scf-to-cf)"
)


def files_in(folder):
    return {
        each.relative_to(folder).as_posix(): each.read_text() for each in folder.rglob("*.mlir")
    }


@vendors.needs_iree
@pytest.mark.parametrize(
    "flags",
    [
        ["--mlir-print-ir-after-all"],
        ["--mlir-print-ir-before-all", "--mlir-print-ir-module-scope"],
        ["--mlir-print-ir-after=cse,symbol-dce", "--mlir-print-local-scope"],
        ["--mlir-print-ir-before=cse", "--mlir-print-elementsattrs-with-hex-if-larger=2"],
    ],
)
def test_dumps_are_those_of_iree_opt(opt, tmp_path, flags):
    flags = [PIPELINE, "--mlir-disable-threading", *flags]
    theirs = vendors.iree_opt(NESTED, *flags, f"--mlir-print-ir-tree-dir={tmp_path / 'theirs'}")
    ours = opt(*flags, f"--mlir-print-ir-tree-dir={tmp_path / 'ours'}", text=NESTED)
    assert (ours.stdout, ours.stderr) == (theirs, "")
    assert files_in(tmp_path / "ours") == files_in(tmp_path / "theirs") != {}


def test_a_tree_of_dumps_loses_none_and_stays_in_its_folder(opt, tmp_path):
    text = NESTED + "util.initializer { util.return }\n" * 2
    flags = "--mlir-print-ir-after-all", f"--mlir-print-ir-tree-dir={tmp_path}"
    opt("--pass-pipeline=util.initializer(cse),any(any(func.func(cse)))", *flags, text=text)
    root = "builtin_module_no-symbol-name"
    assert sorted(files_in(tmp_path)) == [
        f"{root}/builtin_module_top/{root}/func_func_.._g/0_0_0_0_cse.mlir",
        f"{root}/util_initializer_no-symbol-name/0_0_cse.mlir",
        f"{root}/util_initializer_no-symbol-name/0_1_cse.mlir",
    ]


def test_a_dump_in_module_scope_names_the_op_of_the_pass(opt):
    log = opt(PIPELINE, "--mlir-print-ir-after=cse", "--mlir-print-ir-module-scope", text=NESTED)
    header = "// -----// IR Dump After CSEPass: cse ('func.func' operation: @f) //----- //\n"
    assert log.stderr.startswith(f"{header}#map = ")
    assert opt(text=log.stderr).stdout.count("module @top") == 2


@pytest.mark.parametrize(
    ("flags", "between"),
    [
        (["--split-input-file=// (*)"], "// -----\n"),
        (["--split-input-file=// (*)", "--output-split-marker=// next"], "// next\n"),
        (["--split-input-file=// (*)", "--output-split-marker="], "\n"),
    ],
)
def test_split_markers(opt, flags, between):
    text = "module @a {}\n// (*)\n// ----- is no marker here\nmodule @b {}\n"
    assert opt(*flags, text=text).stdout == f"module @a {{\n}}\n\n{between}module @b {{\n}}\n\n"


def test_a_flag_whose_value_is_optional_leaves_the_file_alone(opt, tmp_path):
    (path := tmp_path / "in.mlir").write_text("module @a {}\n// -----\nmodule @b {}\n")
    assert "// -----" in opt("--split-input-file", path).stdout
    assert "// -----" not in opt("--verify-diagnostics", path, "--split-input-file=false").stdout


@pytest.mark.parametrize(
    ("mode", "comment", "status"),
    [
        ("all", "", 1),
        ("only-expected", "", 0),
        ("only-expected", "// expected-error @below {{expected an op}}", 0),
        ("only-expected", "// expected-error @below {{something else}}", 1),
    ],
)
def test_only_expected_diagnostics_can_be_checked(opt, mode, comment, status):
    assert opt(f"--verify-diagnostics={mode}", text=f"{comment}\nbad").exit_code == status


def test_fewer_diagnostics(opt):
    assert "remark" in opt("--refine-usage").stderr
    assert not opt("--refine-usage", "--mlir-diagnostic-verbosity-level=warnings").stderr
    twice = "func.func private @f()\nfunc.func private @f()"
    assert "note" in opt("--mlir-print-op-on-diagnostic=false", text=twice).stderr
    assert "note" not in opt("--mlir-disable-diagnostic-notes", text=twice).stderr
    assert opt("--mlir-print-op-on-diagnostic").exit_code == 2


def test_a_reproducer_can_be_had_without_a_failure(opt, tmp_path):
    done = opt(PIPELINE, f"--mlir-generate-reproducer={tmp_path / 'r.mlir'}", text=NESTED)
    assert "addi" in (tmp_path / "r.mlir").read_text()
    assert opt("--run-reproducer", tmp_path / "r.mlir").stdout == done.stdout


def test_a_local_reproducer_has_just_the_pass_that_failed(opt, tmp_path):
    failing = "canonicalize{max-iterations=1 test-convergence=true}"
    flags = f"--mlir-pass-pipeline-crash-reproducer={tmp_path / 'r.mlir'}"
    pipeline = f"--pass-pipeline=symbol-dce,func.func({failing})"
    opt(pipeline, flags, "--mlir-pass-pipeline-local-reproducer", text=NESTED)
    saved = (tmp_path / "r.mlir").read_text()
    assert f'"builtin.module(func.func({failing}))"' in saved and "../g" not in saved
    assert "does not converge" in opt("--run-reproducer", text=saved).stderr
