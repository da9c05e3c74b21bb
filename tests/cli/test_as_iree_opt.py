"""What a RUN line or a reproducer written for iree-opt relies on."""

import pytest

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
