"""Random kernels on tensors, held to plain numpy once they have buffers."""

import pytest
from random_chains import Chain, check
from vendors import bishengir_opt, needs_ascend

from pyrepro_opt import parse, to_text, transform


@pytest.mark.parametrize("seed", range(16))
def test_buffers_keep_what_tensors_mean(seed):
    kernel = Chain(seed, tensors=True, overwrites=seed % 2)
    document = transform(parse(kernel.text()), "refine-usage")
    text = to_text(document)
    assert "tensor" not in text
    assert to_text(transform(document, "refine-usage")) == text
    check(kernel, transform(document, ["reuse-allocations", "inject-sync"]))


def test_a_kernel_with_buffers_stays_as_it_is():
    document = parse(Chain(0).text())
    before = to_text(document)
    assert to_text(transform(document, "refine-usage")) == before


@needs_ascend
def test_the_vendor_plans_the_buffers():
    document = transform(parse(Chain(1, tensors=True).text()), "refine-usage")
    assert "memref.alloc" not in bishengir_opt(to_text(document), "-hivm-plan-memory")
