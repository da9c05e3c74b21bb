"""The peak as a formula, and what `favor=memory` would save."""

import gzip
import random

import pytest
from report_inputs import DYNAMIC, EXAMPLES, MAIN_JOB, SLAB

from pyrepro_opt import memory_report, parse, parse_file

STEPS = MAIN_JOB.partition("=")[2]
LEAN = STEPS.replace("schedule-execution", "schedule-execution{favor=memory dim=512}")


def function(document, *pipeline, **options):
    return memory_report(document, *pipeline, **options).data["functions"][0]


def random_sizes(seed):
    """Two allocations whose sizes follow two dimensions, as those of a layout do."""
    rng, names = random.Random(seed), ["%n", "%m", "%k"]
    lines = [
        "%n = hal.buffer_view.dim<%a : !hal.buffer_view>[0] : index",
        "%m = hal.buffer_view.dim<%b : !hal.buffer_view>[1] : index",
        "%k = arith.constant 64 : index",
    ]
    for at in range(10):
        a, b = rng.choice(names), rng.choice(names)
        choices = [f"arith.addi {a}, {b}", f"arith.maxui {a}, {b}", f"util.align {a}, %k"] * 2
        choices += [f"arith.{op} {rng.choice(names[:2])}, {rng.choice(names[:3])}"
                    for op in ("muli", "muli", "ceildivui", "minui", "remui")]  # fmt: skip
        lines.append(f"%v{at} = {rng.choice(choices)} : index")
        names.append(f"%v{at}")
    for at, size in enumerate(names[-2:]):
        sized = f"!stream.resource<transient>{{{size}}} => !stream.timepoint"
        lines.append(f"%s{at}, %t{at} = stream.resource.alloca uninitialized : {sized}")
        if rng.random() < 0.5:
            lines.append(f"%f{at} = stream.resource.dealloca await(%t{at}) => %s{at} : {sized}")
    head = "util.func public @f(%a: !hal.buffer_view, %b: !hal.buffer_view) {"
    return parse("\n".join([head, *lines, "util.return }"]))


def assert_formula_holds(document, inputs_for, values):
    found = function(document)
    names = {each["name"]: int(each["meaning"][-1]) for each in found["dimensions"]}
    formula = found["formula"] or {"bytes": str(found["peak"]), "slack": 0}
    for each in values:
        low = eval(formula["bytes"], {name: each[place] for name, place in names.items()})
        assert 0 <= function(document, inputs=inputs_for(*each))["peak"] - low <= formula["slack"]


@pytest.mark.parametrize("seed", range(40))
def test_the_formula_holds_at_any_dimensions(seed):
    rng = random.Random(seed)
    values = [(1, 1), *[(rng.randint(1, 99), rng.randint(1, 999)) for _ in range(5)]]
    assert_formula_holds(random_sizes(seed), lambda n, m: [f"{n}xf32", f"2x{m}xf32"], values)


@pytest.mark.parametrize("steps", [STEPS, LEAN])
def test_the_formula_and_samples_of_a_model(steps):
    found = function(document := parse_file(EXAMPLES / "mlp.mlir"), steps)
    assert found["formula"]
    assert_formula_holds(document, lambda n: [f"{n}x32xf32"], [(1,), (7,), (64,), (1001,)])
    last = found["dimensions"][0]["samples"][-1]
    assert function(document, inputs=[f"{last['value']}x32xf32"])["peak"] == last["peak"]


def test_an_input_needs_no_values_however_large(opt, tmp_path):
    page = tmp_path / "m.html"
    flags = "--report=memory", f"--input={2**40}xf32"
    assert "The peak is 256*d0 bytes, where d0 is axis 0 of" in opt(*flags, text=DYNAMIC).stderr
    opt(*flags, f"--report-file={page}", text=DYNAMIC)
    assert f"262144 GiB at d0 = {2**40:,}" in page.read_text(encoding="utf-8")


def test_a_static_model_has_no_formula():
    found = function(parse(SLAB))
    assert (found["formula"], found["dimensions"]) == (None, [])


def test_the_saving_is_that_of_a_real_plan(opt):
    path, inputs = EXAMPLES / "mlp.mlir", ["512x32xf32"]
    usual, lean = (function(parse_file(path), steps, inputs=inputs) for steps in (STEPS, LEAN))
    assert usual["favor_memory"]["peak"] == lean["peak"] < usual["peak"]
    assert lean["favor_memory"] is None
    with_report = opt(path, MAIN_JOB, "--report=memory", f"--input={inputs[0]}")
    assert "With favor=memory dim=512 it would be" in with_report.stderr
    assert with_report.stdout == opt(path, MAIN_JOB).stdout
    assert "would save cannot be told" in opt("--report=memory", text=with_report.stdout).stderr


def test_the_slices_of_a_tensor_are_one_buffer():
    text = gzip.decompress((EXAMPLES.parents[1] / "benchmarks/models/unet.mlir.gz").read_bytes())
    found = function(parse(text.decode()), LEAN)
    for allocation in found["allocations"]:
        for now in range(allocation["start"], allocation["end"]):
            held = [each for each in allocation["buffers"] if each["start"] <= now <= each["end"]]
            assert sum(each["size"] for each in held) <= allocation["size"]
    assert found["lower_bound"] > 0.8 * found["peak"]
