"""What `annotate-kernel-arguments` writes on a kernel, and how a launch checks it."""

import random

import numpy as np
import pytest
from dispatch_programs import (
    ALIGNED_OPERAND,
    ANNOTATE,
    binding_findings,
    claiming,
    copying,
    dispatch,
    program,
)

from pyrepro_opt import (
    IRError,
    kernel_arguments,
    load,
    parse,
    to_text,
    transform,
)

STEPS = "refine-usage,schedule-execution,inject-sync,reuse-allocations"


def run(text, n=0):
    return load(parse(text)).call("f", *[np.zeros(512, np.uint8)] * 4, n)


def annotated(text, pipeline=ANNOTATE):
    return to_text(transform(parse(text), pipeline))


def claims(text, pipeline=ANNOTATE):
    """The attributes of each argument of the kernel, less their prefixes."""
    document = transform(parse(text), pipeline)
    kernel = next(op for op in document.root.walk() if op.name == "func.func")
    return [
        {key.partition(".")[2]: value.value for key, value in each.entries}
        for each in kernel.arg_attrs or ()
    ]


def test_the_pass_writes_what_holds_at_every_dispatch():
    text = program("ro a 0 64, wo b 0 64, ro k n 4", "ro t 32 64, wo t 32 64, ro k 0 4")
    assert claims(text) == [
        {"alignment": 32, "slice_index": 0, "aliased": 0},
        {"alignment": 32, "written": 1, "aliased": 0, "invariant": 0},
        {"written": 0, "aliased": 0, "invariant": 1},
    ]
    assert annotated(annotated(text)) == annotated(text)


@pytest.mark.parametrize("offset", ["32", "n"])
def test_a_slice_that_may_be_partly_overwritten_is_not_claimed_invariant(offset):
    assert "invariant" not in claims(program(f"ro a 0 60, wo a {offset} 64"))[0]


def test_the_pass_keeps_other_attributes_and_a_greater_alignment():
    kernel = claiming("stream.alignment = 128 : index, other.note = 7", "stream.alignment = 4")
    first, second = claims(program("ro a 0 64, wo b 0 64", kernel=kernel))
    assert (first["alignment"], first["note"], second["alignment"]) == (128, 7, 64)


def test_claims_do_not_outlive_the_bindings_that_they_were_about():
    text = annotated(program("ro a 0 64, wo a 64 64", body=copying()))
    assert claims(text, "iree-stream-fuse-dispatch-bindings") == []
    widened = text.replace("%c64 for %c64]", "%c0 for %c64]")
    with pytest.raises(IRError, match="which binding #1 writes"):
        run(widened)
    run(widened.replace("} attributes {pyrepro.annotated}", "}"))


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ("stream.alignment = 48 : index", "argument #0 to be a power of two, not 48"),
        ("stream.alignment = 0 : index", "a power of two"),
        ('stream.alignment = "64"', "an integer"),
        ("pyrepro.invariant = 1", "true or false"),
    ],
)
def test_an_ill_formed_claim_is_an_error_everywhere(stated, message):
    text = program("ro a 0 64", kernel=claiming(stated))
    for use in (run, annotated, lambda text: kernel_arguments(parse(text))):
        with pytest.raises(IRError, match=message):
            use(text)
    assert [name for name, said in binding_findings(text) if message in said] == ["invalid"]


def test_a_launch_checks_the_real_address():
    kernel = claiming("", "stream.alignment = 64 : index")
    text = program("ro a 0 64, wo b n 64", kernel=kernel, body=copying())
    run(text, 128)
    with pytest.raises(IRError, match=r"bytes \[96, 160\) .* binding #1, .* not aligned to 64"):
        run(text, 96)


def test_a_launch_checks_an_operands_alignment():
    text = program(dispatch("ro a 0 64", "(%cn : index)"), kernel=ALIGNED_OPERAND)
    run(text, 64)
    with pytest.raises(IRError, match="passes 4 as operand #0, which is not a multiple of 64"):
        run(text, 4)


@pytest.mark.parametrize(
    ("first", "second", "right", "wrong", "message"),
    [
        ("pyrepro.invariant = true", "", 64, 0, "which binding #1 writes"),
        ("pyrepro.invariant = false", "", 0, 64, "which no binding writes"),
        ("pyrepro.written = false", "", 32, 0, "which binding #1 writes"),
        ("pyrepro.written = true", "", 0, 32, "which no binding writes"),
        ("", "pyrepro.aliased = false", 0, 32, "is written and overlaps binding #0"),
        ("pyrepro.slice_index = 0", "pyrepro.slice_index = 0", 0, 64, "not the slice of binding"),
    ],
)
def test_a_launch_checks_each_claim(first, second, right, wrong, message):
    text = program("ro a 0 64, wo a n 64", kernel=claiming(first, second))
    run(text, right)
    with pytest.raises(IRError, match=message):
        run(text, wrong)


def test_a_run_fails_when_an_invariant_buffer_changes():
    bindings, kernel = "ro b 0 64, ro a 0 64", claiming(*["pyrepro.invariant = true"] * 2)
    with pytest.raises(IRError, match="changes byte 2 of binding #1"):
        run(program(bindings, kernel=kernel, body=copying()))


@pytest.mark.parametrize("seed", range(25))
def test_what_the_pass_proves_holds_in_every_run(seed):
    pick = random.Random(seed).choice
    places = ["0", "4", "32", "64", "n", "n16"]
    bindings = [
        f"{pick(['ro', 'wo'])} {pick('aat')} {pick(places)} {pick(['32', '64', 'n'])}"
        for _ in range(3)
    ]
    text = annotated(program(", ".join(bindings)))
    assert "pyrepro.annotated" in text
    for n in (0, 2, 4, 16):
        run(text, n)


def test_an_annotated_model_gives_the_same_numbers(request):
    folder = request.config.rootpath / "testdata/examples"
    document = transform(parse((folder / "mlp.mlir").read_text()), f"{STEPS},{ANNOTATE}")
    assert (
        "pyrepro.invariant = true" in to_text(document)
        and binding_findings(to_text(document)) == []
    )
    (result,) = load(document).call("main", np.load(folder / "mlp-input.npy")).results
    np.testing.assert_allclose(result, np.load(folder / "mlp-expected.npy"), rtol=1e-4, atol=1e-5)
