"""The four steps together: results stay the same, and each step leaves what it has done."""

from pathlib import Path

import numpy as np
import pytest
from random_programs import Program
from trials import STEPS, expect_no_lint_error, expect_right_answers

from pyrepro_opt import IRError, load, parse, parse_file, to_text, transform

EXAMPLES = Path(__file__).parents[2] / "testdata" / "examples"
LOWERINGS = ["convert-to-hal", "convert-to-hal{link}"]
SHAPES = {
    "mlp": [(3, 32)],
    "kv-decode": [(1, 32)] + [(32, 32)] * 4,
    "control-flow": [(8, 32), (32, 32), (8, 32)],
}


def two_calls(document, inputs, seed):
    """The second call shows what the first left in the globals."""
    program = load(document, schedule="adversarial", seed=seed)
    return [result for _ in range(2) for result in program.call("main", *inputs).results]


def keeps_results(document, inputs):
    """A check that a later form of the document gives what it does now."""
    wanted = two_calls(document, inputs, seed=1)
    return lambda later: np.testing.assert_equal(two_calls(later, inputs, seed=1), wanted)


def random_program(seed):
    """A document as the steps take it, and a check that a later form of it is right."""
    program = Program(seed)
    document = transform(parse(program.text), "convert-to-stream")
    return document, lambda later: expect_right_answers(later, program, seed)


def real_model(name):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(0, 0.1, shape).astype(np.float32) for shape in SHAPES[name]]
    document = parse_file(EXAMPLES / f"{name}.mlir")
    return document, keeps_results(document, inputs)


def check_steps(document, check):
    for step in STEPS:
        text = to_text(transform(document, step))
        check(document)
        assert to_text(transform(parse(text), step)) == text, f"a second {step} changed it"
    assert "stream.async." not in text and "resource<*>" not in text


@pytest.mark.parametrize("seed", range(40))
def test_random_program(seed):
    check_steps(*random_program(seed))


@pytest.mark.parametrize("name", SHAPES)
def test_real_model(name):
    check_steps(*real_model(name))


def test_model_gives_the_expected_numbers():
    program = load(transform(parse_file(EXAMPLES / "mlp.mlir"), STEPS))
    (result,) = program.call("main", np.load(EXAMPLES / "mlp-input.npy")).results
    np.testing.assert_allclose(result, np.load(EXAMPLES / "mlp-expected.npy"), atol=1e-5)


def test_every_op_keeps_a_place_in_the_text():
    for name in ("control-flow", "add-tiles"):
        document = transform(parse_file(EXAMPLES / f"{name}.mlir"), STEPS)
        assert [op.name for op in document.root.walk() if op.location.source is None] == []


@pytest.mark.parametrize(
    ("steps", "way"),
    [
        ("schedule-execution", "run refine-usage first"),
        ("refine-usage,inject-sync", "run schedule-execution first"),
        ("refine-usage,reuse-allocations", "run schedule-execution first"),
    ],
)
def test_step_out_of_turn_names_the_missing_one(opt, steps, way):
    result = opt(EXAMPLES / "mlp.mlir", f"--pass-pipeline={steps}")
    assert (result.exit_code, result.stdout) == (1, "")
    assert way in result.stderr


def test_source_program_is_told_the_way(opt):
    text = """func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = arith.addf %x, %x : tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    result = opt("--refine-usage", text=text)
    assert result.exit_code == 1 and "iree-compile" in result.stderr


def test_nothing_to_do_draws_a_remark(opt):
    result = opt(*(f"--{step}" for step in STEPS), text="func.func @f() { return }")
    assert (result.exit_code, result.stderr) == (0, "remark: the pipeline found nothing to do\n")


def test_steps_show_what_they_expand_to(opt):
    result = opt(EXAMPLES / "mlp.mlir", "--refine-usage", "--dump-pass-pipeline")
    assert "refine-usage: iree-stream-separate-bindings,iree-stream-refine-usage," in result.stderr


def check_lowering(document, check, step):
    text = to_text(transform(document, [*STEPS, step]))
    assert "!stream." not in text and "stream.cmd" not in text
    assert "scf." not in text  # IREE would move the accesses of globals across it.
    check(parse(text))
    assert to_text(transform(parse(text), step)) == text


@pytest.mark.parametrize("seed", range(12))
def test_random_program_in_hal(seed):
    check_lowering(*random_program(seed), LOWERINGS[seed % 2])


@pytest.mark.parametrize("step", LOWERINGS)
@pytest.mark.parametrize("name", ["mlp", "kv-decode"])
def test_real_model_in_hal(name, step):
    check_lowering(*real_model(name), step)


def test_every_hal_op_keeps_a_place_in_the_text():
    document = transform(parse_file(EXAMPLES / "control-flow.mlir"), [*STEPS, LOWERINGS[1]])
    assert [op.name for op in document.root.walk() if op.location.source is None] == []


def test_hal_needs_commands(opt):
    result = opt(EXAMPLES / "mlp.mlir", *(f"--{step}" for step in STEPS[:3]), "--convert-to-hal")
    assert result.exit_code == 1 and "run reuse-allocations first" in result.stderr


@pytest.mark.parametrize("seed", range(0, 40, 5))
def test_random_program_in_blocks_survives_eliding(seed):
    document, check = random_program(seed)
    transform(document, ["convert-scf-to-cf", *STEPS, "iree-stream-elide-timepoints"])
    check(document)
    expect_no_lint_error(document)


def test_a_triton_source_is_told_of_its_own_compiler():
    with pytest.raises(IRError) as caught:
        transform(parse_file(EXAMPLES / "triton-scale.mlir"), "refine-usage")
    assert "pyrepro-compile --target=Ascend" in str(caught.value)
    assert "iree-compile" not in str(caught.value)
