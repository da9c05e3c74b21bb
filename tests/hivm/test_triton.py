"""Triton kernels run from their grid: the adapter's output, and each of the vendor's dumps."""

import math
import os
import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import vendors

from pyrepro_opt import IRError, UsageError, lint, load, parse
from pyrepro_opt.api.sources import split
from pyrepro_opt.ir.diagnostics import Source

TESTDATA = Path(__file__).parents[2] / "testdata"
SCALE = TESTDATA / "examples" / "triton-scale.mlir"
SCALE_FLAGS = ["--grid=2", "--input=6xf32=1 2 3 4 5 6", "--input=6xf32=0", "--input=6"]


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(dtype)


def outer_grid3d():
    a, b = normal(2, 20), normal(2, 70)
    inputs = [a, b, np.zeros((2, 20, 70), np.float32), 20, 70]
    return (2, 2, 2), inputs, {2: a[:, :, None] + b[:, None]}


def atomic_colstats():
    x = normal(48, 64)
    inputs = [x, np.zeros(64, np.float32), np.full(64, -9, np.float32), 16]
    return 3, inputs, {1: x.sum(0), 2: x.max(0)}


def argmin_axes():
    x = normal(2, 16, 32)
    outputs = np.zeros((2, 32), np.int32), np.zeros((2, 16), np.int32), np.zeros_like(x[..., 0])
    return 2, [x, *outputs], {1: x.argmin(1), 2: x.argmin(2), 3: x.min(2)}


def matmul_bias_gelu(depth=32):
    (a, w), bias = (normal(rows, depth, dtype=np.float16) for rows in (32, 64)), normal(64)
    h = a.astype(np.float32) @ w.T + bias
    gelu = h * (1 + np.vectorize(math.erf)(h / math.sqrt(2))) / 2
    return (1, 2), [a, w, bias, np.zeros((32, 64), np.float16), depth], {3: gelu}


def odd_tiles():
    x = normal(5, 150)
    outputs = np.zeros(5, np.float32), np.zeros(150, np.float32), np.zeros((150, 5), np.float16)
    return 1, [x, *outputs], {1: (x * x).sum(1), 2: x.max(0), 3: (x * x).T}


KERNELS = [outer_grid3d, atomic_colstats, argmin_axes, matmul_bias_gelu]


def source_of(kernel):
    return (TESTDATA / "triton" / f"{kernel.__name__}.mlir").read_text()


def check(kernel, text, **sizes):
    grid, inputs, expected = kernel(**sizes)
    program = load(parse(text), grid=grid, schedule="adversarial")
    arguments = program.call(kernel.__name__, *inputs).arguments
    for index, array in expected.items():
        np.testing.assert_allclose(arguments[index], array, rtol=2e-3, atol=2e-3)


@cache
def log_of(source, module_scope=True):
    """The compiler fails at its very end, for want of the chip's back end."""
    with TemporaryDirectory() as folder:
        Path(folder, "source.mlir").write_text(source)
        command = [
            vendors.find("bishengir-compile"), "source.mlir", "-o", "kernel.o",
            "--target=Ascend910B1", "--enable-hfusion-compile", "--enable-triton-kernel-compile",
            "--enable-tuning-mode", "--mlir-disable-threading", "--mlir-print-ir-after-all",
            "--mlir-print-ir-after-change", *["--mlir-print-ir-module-scope"] * module_scope,
        ]  # fmt: skip
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=vendors.MOST_SECONDS
        ).stderr


def dumps_of(kernel):
    """By pass, but for the last, which makes calls to the vendor's library."""
    *parts, last = split(Source("log", log_of(source_of(kernel))), at_markers=False)
    assert "convert-hivm-to-std" in last.title
    return [(re.search(r"\(([\w-]+)\)", part.title)[1], part.source.text) for part in parts]


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_source_runs(kernel):
    check(kernel, source_of(kernel))


@vendors.needs_ascend
@pytest.mark.parametrize("kernel", KERNELS[1:])
def test_every_dump_runs(kernel):
    dumps = dumps_of(kernel)
    assert len(dumps) > 25
    for _, text in dumps:
        check(kernel, text)


@vendors.needs_ascend
@pytest.mark.parametrize(
    "stage", ["hivm-cross-core-gss", "hivm-split-mix-kernel", "hivm-bind-sub-block"]
)
@pytest.mark.parametrize(("lost", "kind"), [("wait", "race"), ("set", "deadlock")])
def test_cube_and_vector_work_need_their_sync_at_each_stage(stage, lost, kind):
    text = re.sub(rf".*sync_block_{lost}.*\n", "", dict(dumps_of(matmul_bias_gelu))[stage])
    with pytest.raises(IRError, match=f"error: {kind}"):
        check(matmul_bias_gelu, text)


@cache
def dumps_for_the_950(kernel, *flags):
    """The last dump before the split into cores, and the last before the chip's instructions."""
    with TemporaryDirectory() as folder:
        Path(folder, "source.mlir").write_text(source_of(kernel))
        command = [
            vendors.find("bishengir-compile-a5"), "source.mlir", "-o", "kernel.o", *flags,
            "--target=Ascend950PR_9589", "--enable-hfusion-compile",
            "--enable-triton-kernel-compile", "--enable-tuning-mode", "--mlir-disable-threading",
            "--mlir-print-ir-before=hivm-cross-core-gss,hivm-plan-memory,hivm-delayed-cross-core-gss",
            "--mlir-print-ir-after=hivm-graph-sync-solver", "--mlir-print-ir-module-scope",
        ]  # fmt: skip
        log = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=vendors.MOST_SECONDS
        ).stderr
    parts = split(Source("log", log), at_markers=False)
    return {re.search(r"\(([\w-]+)\)", part.title)[1]: part.source.text for part in parts}


@vendors.needs_ascend
@pytest.mark.parametrize("kernel", [*KERNELS, odd_tiles])
def test_the_950s_dumps_run(kernel):
    dumps = dumps_for_the_950(kernel)
    assert "vector.transfer_read" in dumps["hivm-graph-sync-solver"]
    check(kernel, dumps["hivm-cross-core-gss"])
    check(kernel, dumps["hivm-graph-sync-solver"])


@vendors.needs_ascend
@pytest.mark.parametrize("lost", [r"sync_block_wait", r"_flag\[<PIPE_V>, <PIPE_MTE3>"])
def test_a_vector_function_needs_its_sync(lost):
    text = dumps_for_the_950(matmul_bias_gelu)["hivm-graph-sync-solver"]
    with pytest.raises(IRError, match="error: race"):
        check(matmul_bias_gelu, re.sub(rf".*{lost}.*\n", "", text))


@vendors.needs_ascend
def test_halves_run_before_planning_and_are_refused_until_their_last_sync():
    dumps = dumps_for_the_950(matmul_bias_gelu)
    check(matmul_bias_gelu, dumps["hivm-plan-memory"])
    with pytest.raises(IRError, match="not yet the last sync"):
        check(matmul_bias_gelu, dumps["hivm-delayed-cross-core-gss"])


@vendors.needs_ascend
def test_the_vendors_unit_flags_order_a_kernel():
    dumps = dumps_for_the_950(matmul_bias_gelu, "--enable-hivm-unit-flag-sync")
    check(matmul_bias_gelu, text := dumps["hivm-graph-sync-solver"], depth=96)
    with pytest.raises(IRError, match="error: race"):
        check(matmul_bias_gelu, text.replace("ENABLED_WITH_UPDATE", "DISABLED"), depth=96)
    # In a loop of one trip, the vendor's mode for the first trip hides that for the last.
    with pytest.raises(IRError, match="error: deadlock"):
        check(matmul_bias_gelu, text, depth=32)


@vendors.needs_ascend
def test_a_synced_dump_has_only_its_flags_to_order_it():
    text = dict(dumps_of(argmin_axes))["hivm-graph-sync-solver"]
    with pytest.raises(IRError, match="error: race"):
        check(argmin_axes, re.sub(r".*_flag\[.*\n", "", text))


@pytest.mark.parametrize(
    ("kernel", "old", "new", "kind"),
    [
        (outer_grid3d, "arith.maxsi", "arith.addi", "race|out-of-bounds"),
        (outer_grid3d, "muli %pidy, %c64_i32", "muli %pidy, %c16_i32", "race"),
        (atomic_colstats, "atomic = <max>", "", "race"),
        (atomic_colstats, "muli %pidx, %rows", "muli %gridx, %rows", "out-of-bounds"),
    ],
)
def test_a_bug_in_the_source_stops_its_run(kernel, old, new, kind):
    with pytest.raises(IRError, match=f"error: ({kind})"):
        check(kernel, source_of(kernel).replace(old, new))


def test_only_the_own_arguments_are_given_and_saved(opt, tmp_path):
    done = opt(SCALE, "--run", *SCALE_FLAGS, f"--output-dir={tmp_path}")
    assert "// arg[1]: 6xf32=2 4 6 8 10 12" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arg_0.npy", "arg_1.npy"]


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--grid=0"], 2, "a grid is X[,Y[,Z]]"),
        (["--grid=2", "--cores=2"], 2, "only one of the two"),
        (
            SCALE_FLAGS[:-1],
            1,
            "takes 3 inputs (memref<?xf32>, memref<?xf32>, i32), but was given 2",
        ),
    ],
)
def test_a_wrong_launch_is_refused(opt, flags, status, said):
    done = opt(SCALE, "--run", *flags)
    assert (done.exit_code, said in done.stderr) == (status, True)


def test_only_a_kernel_takes_a_grid():
    with pytest.raises(IRError, match="is no kernel"):
        load(parse("func.func @f() { return }"), grid=2).call("f")
    with pytest.raises(UsageError, match="a grid is"):
        load(parse(SCALE.read_text()), grid=(2, 0))


@vendors.needs_ascend
def test_compare_names_the_pass_that_broke_a_kernel(opt):
    log = log_of(SCALE.read_text())
    sound = opt(f"--compare={SCALE}", *SCALE_FLAGS, text=log)
    assert (sound.exit_code, "warning" in sound.stderr) == (0, False)
    head, title, rest = log.partition("(hivm-infer-mem-scope)")
    broken = opt(
        f"--compare={SCALE}", *SCALE_FLAGS, text=head + title + rest.replace("vadd", "vmul")
    )
    assert broken.stderr.count("error:") == 1
    assert (
        "the pass hivm-infer-mem-scope changes an argument: argument 1 of @scale" in broken.stderr
    )


@vendors.needs_ascend
def test_a_run_of_a_log_says_which_dump_fails_and_which_it_leaves_out(opt):
    log = re.sub(r".*wait_flag\[<PIPE_V>.*\n", "", log_of(SCALE.read_text(), module_scope=False))
    done = opt("--run", *SCALE_FLAGS, text=log)
    first = re.search(r"note: in the IR Dump After \w+ \((.*?)\)", done.stderr)
    assert (done.exit_code, first[1]) == (1, "hivm-graph-sync-solver")
    assert done.stderr.count("calls functions that have no body") == 1


@vendors.needs_ascend
def test_a_run_does_not_seem_to_vouch_for_sync_that_is_yet_to_come(opt):
    parts = split(Source("log", log_of(SCALE.read_text())), at_markers=False)
    planned = [part for part in parts if "hivm-plan-memory" in part.title][-1]
    done = opt("--run", *SCALE_FLAGS, text=planned.source.text)
    assert (done.exit_code, "remark: @scale has no flags yet" in done.stderr) == (0, True)
    timed = opt("--report=timeline", *SCALE_FLAGS, text=planned.source.text)
    assert (timed.exit_code, "run inject-sync first" in timed.stderr) == (1, True)
    timed = opt("--inject-sync", "--report=timeline", *SCALE_FLAGS, text=planned.source.text)
    assert "PIPE_MTE2 of block 1" in timed.stdout + timed.stderr


@vendors.needs_ascend
@pytest.mark.parametrize("kernel", [atomic_colstats, matmul_bias_gelu])
def test_the_documented_way_back_to_the_vendor_keeps_a_kernel_right(kernel, tmp_path):
    manual = (TESTDATA.parent / "docs/guides/kernel-plans.md").read_text()
    (tmp_path / "replan.sh").write_text(re.search(r"(?s)```sh\n(# replan.sh\n.*?)```", manual)[1])
    (tmp_path / "source.mlir").write_text(source_of(kernel))
    folders = [str(vendors.find(tool).parent) for tool in ("bishengir-opt", "pyrepro-opt")]
    subprocess.run(
        ["sh", "replan.sh", "source.mlir"],
        cwd=tmp_path,
        env=os.environ | {"PATH": os.pathsep.join([*folders, *os.get_exec_path()])},
        check=True,
        timeout=vendors.MOST_SECONDS,
    )
    back, (grid, inputs, _) = (tmp_path / "back.mlir").read_text(), kernel()
    assert "set_flag" in back
    check(kernel, back)
    findings = lint(back, grid=grid, inputs=inputs).findings
    assert [
        each.rule for each in findings if each.diagnostic.severity == "error" or not each.is_certain
    ] == []
