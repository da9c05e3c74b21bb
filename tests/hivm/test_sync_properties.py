"""Random kernels, judged by the runner, which shares no analysis with the passes."""

import random

import numpy as np
import pytest
import random_kernels

from pyrepro_opt import load, parse, to_text, transform
from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.ir.interfaces import Function

X = np.random.default_rng(0).standard_normal(random_kernels.SHAPE, np.float32)
SMALL_UB = (
    'module attributes {dlti.target_system_spec = #dlti.target_system_spec<"NPU" :'
    ' #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 20480 : i32>>>}'
)


def results(document, settings, **options):
    program = load(document, custom_ops=random_kernels, **options)
    runs = [program.call("kernel", X.copy(), -X, *each).arguments for each in settings]
    return [(arrays[0], arrays[1]) for arrays in runs]


def check(kernel, document, seed):
    rng = random.Random(seed)
    settings = [
        (rng.randint(0, 4), rng.randint(0, 4), rng.randrange(2), rng.randrange(2)) for _ in range(3)
    ]
    settings.append((4, 0, 1, 0))
    expected = [kernel.expected(X, -X, *each) for each in settings]
    np.testing.assert_array_equal(
        results(document, settings, schedule="adversarial", seed=seed), expected
    )
    hazards = Hazards(Program(*document.root.walk(Function)))
    assert (hazards.unordered(), hazards.balance.faults, hazards.undrained()) == ([], [], [])


@pytest.mark.parametrize("seed", range(8))
def test_synced_kernels_are_right_and_need_nothing_more(seed):
    kernel = random_kernels.Kernel(seed)
    document = transform(parse(kernel.text()), "hivm-inject-sync")
    text = to_text(document)
    assert text.count("PIPE_ALL") <= 1
    assert to_text(transform(document, "hivm-inject-sync")) == text
    check(kernel, transform(document, "hivm-enable-multi-buffer") if seed % 2 else document, seed)


@pytest.mark.parametrize("seed", range(4))
def test_planning_and_syncing_are_safe_in_either_order(seed):
    kernel = random_kernels.Kernel(seed, ops=40, planned=False)
    passes = ["hivm-inject-sync", "hivm-plan-memory"][:: 1 if seed % 2 else -1]
    document = transform(parse(f"{SMALL_UB} {{\n{kernel.text()}\n}}"), passes)
    assert "memref.alloc" not in to_text(document)
    check(kernel, document, seed)
