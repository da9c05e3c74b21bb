"""Our plans in the hands of those they are for: real IREE, and the Ascend compiler."""

import re
from pathlib import Path

import callers
import numpy as np
import pytest
import vendors
from random_programs import Program
from trials import STEPS, KernelTrial, MixedTrial, ProgramTrial, SplitTrial, VectorTrial, through

from pyrepro_opt import load, parse, parse_file

EXAMPLES = Path(__file__).parents[1] / "testdata" / "examples"
CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
FENCED_BUT_NOT_RETURNED = r"(?s), (%\w+) = hal\.tensor\.barrier(?!.*export \1 )"
REVERSED_IN_ITS_OWN_BUFFER = (
    r"(?s)(?P<x>%\w+) = hal\.tensor\.import (?P<view>%\w+) "
    r".* (?P<y>%\w+) = flow\.dispatch @gathered\S+\((?P=x),"
    r".* hal\.tensor\.alias (?P=y) : \S+ to (?P=view) "
)
# The features of each program, and what its text must hold.
PROGRAMS = {
    "a cache behind fences": (
        ("mutation", "updates", "fences", "shared-buffers"),
        [r"alias wait", r"tensor\.update", FENCED_BUT_NOT_RETURNED],
    ),
    "results in the inputs that they reverse": (
        ("mutation", "output-storage", "gathers"),
        [REVERSED_IN_ITS_OWN_BUFFER],
    ),
    "a tied operand that is also read": (
        ("ties", "gathers"),
        [r"@tied\d+_gathered\w+\((%\w+), \1\)"],
    ),
    "snapshots": (
        ("slices", "elements", "updates", "two-results"),
        [r"slice %\w+\[%c0 for %c8\] : tensor<8x", r"flow\.tensor\.store", "_to_2x"],
    ),
    "globals in a loop": (
        ("globals", "initializers", "scf"),
        [r"util\.initializer", r"scf\.for", r"\n {6}util\.global\.store"],
    ),
    "globals, loops and calls behind a fence that is signalled late": (
        ("globals", "scf", "calls", "fences"),
        [r"(?s)coarse-fences.*scf\.for", r"(?s)coarse-fences.*global\.store", r"util\.call"],
    ),
    "calls and branches": (("calls", "cf", "ties"), [r"util\.call", r"cf\.cond_br", "@tied"]),
    "dynamic sizes on two devices": (
        ("dynamic-sizes", "devices"),
        [r"transfer %\w+ : tensor<\?x.*@b", r"dispatch @\w+xN::"],
    ),
}


@vendors.needs_iree
@pytest.mark.parametrize("name", PROGRAMS)
def test_iree_agrees_with_the_oracle_by_both_routes(name):
    features, patterns = PROGRAMS[name]

    def fits(program):
        has_all = all(re.search(each, program.text) for each in patterns)
        return has_all and program.module.features == set(features)

    seed = next(seed for seed in range(5000) if fits(Program(seed, features=features)))
    trial = ProgramTrial(seed, uses_vendors=True, features=features)
    trial.check(trial.generate())


def model_in_numpy(x):
    w = np.array([[1, 2, 3, 0], [0.5, -1, 0, 1], [2, 0, 1, 1], [-1, 1, 0.25, 2]])
    powers = np.exp(x @ w @ w)
    return powers / powers.sum(axis=1, keepdims=True)


@vendors.needs_iree
@pytest.mark.parametrize("stage", ["stream", "executable-sources"])
def test_model_goes_from_iree_and_back_to_machine_code(stage, tmp_path):
    flow = vendors.run("iree-compile", EXAMPLES / "model.mlir", "--compile-to=flow", *CPU)
    plan, document = through(parse(flow), ["convert-to-stream", *STEPS])
    if stage == "stream":
        ready = vendors.iree_opt(plan, f"--pass-pipeline={callers.BACK_TO_STREAM}")
    else:
        ready, _ = through(document, "convert-to-hal")
    module, x, y = (tmp_path / name for name in ("model.vmfb", "x.npy", "y.npy"))
    vendors.run("iree-compile", "-", f"--compile-from={stage}", "-o", module, text=ready)
    np.save(x, np.random.default_rng(0).normal(0, 0.2, (3, 4)).astype(np.float32))
    flags = f"--module={module}", "--function=main", f"--input=@{x}", f"--output=@{y}"
    vendors.run("iree-run-module", *flags)
    np.testing.assert_allclose(np.load(y), model_in_numpy(np.load(x)), rtol=1e-4)


@vendors.needs_ascend
@pytest.mark.parametrize("seed", range(1, 21, 2))
def test_kernel_that_ascend_lowers_agrees_with_the_oracle(seed):
    trial = KernelTrial(seed, uses_vendors=True)
    trial.check(trial.generate())


@vendors.needs_ascend
@pytest.mark.parametrize("kind", [VectorTrial, MixedTrial, SplitTrial])
def test_kernel_on_a_grid_that_ascend_lowers_or_splits_agrees_with_the_oracle(kind):
    trial = kind(4, uses_vendors=True)
    trial.check(trial.generate())


@vendors.needs_ascend
def test_ascend_lowers_a_planned_kernel_to_its_library():
    plan, _ = through(parse_file(EXAMPLES / "add-tiles.mlir"), STEPS)
    lowered = vendors.lower_synced_kernel(plan)
    a, b, c = np.random.default_rng(0).standard_normal((3, 16), np.float32)
    outcome = load(parse(lowered), schedule="adversarial").call("add_tiles", a, b, c, 4)
    np.testing.assert_array_equal(outcome.arguments[2], a + b)
    final = vendors.bishengir_opt(lowered, "--convert-hivm-to-std")
    assert set(re.findall(r"call @([a-z]+)_", final)) == {"load", "vadd", "store"}


def test_missing_tool_is_an_error_and_no_skip():
    with pytest.raises(FileNotFoundError, match="pip install"):
        vendors.run("iree-no-such-tool")


@vendors.needs_iree
def test_refusal_is_an_error():
    with pytest.raises(vendors.ToolError, match="exited with 1"):
        vendors.iree_opt("not IR")
