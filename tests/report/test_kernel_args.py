"""The report of kernel arguments, and reading it back."""

import json

import pytest
from dispatch_programs import (
    ANNOTATE,
    DYNAMIC,
    MIXED,
    WITH_SIZES,
    claiming,
    copying,
    program,
)

from pyrepro_opt import (
    IRError,
    kernel_arguments,
    parse,
    read_kernel_arguments,
)


@pytest.fixture
def saved(opt, tmp_path):
    def call(text, *flags):
        path = tmp_path / "report.json"
        result = opt("--report=kernel-args", f"--report-file={path}", *flags, text=text)
        assert result.exit_code == 0, result.stderr
        return json.loads(path.read_text())

    return call


def test_the_report_lists_dispatches_in_order_and_reads_back(saved):
    kernel = claiming("stream.alignment = 16 : index", "stream.alignment = 64 : index")
    text = program("ro a n 64, wo b 64 64", "ro t 0 64, wo t 0 64", kernel=kernel, body=copying())
    report = saved(text)
    first, second = report["dispatches"]
    assert (report["version"], first["kernel"]) == (1, "@code::@kernel")
    assert "%cn for" in text.splitlines()[first["line"] - 1] and second["line"] == first["line"] + 1
    assert (first["workgroups"], first["min_alignment"]) == ([1, 1, 1], 16)
    assert (first["invariant_arguments"], second["invariant_arguments"]) == ([0], [])
    assert first["bindings"][0] == {
        "binding": 0, "access": "ro", "kind": "parameter", "slice_index": 0, "offset": None,
        "size": 64, "alignment": None, "written": False, "aliased": False, "invariant": True,
        "overlaps_write": False,
        "subspans": [{"type": "tensor<16xf32>", "offset": 0, "shape": [16]}],
    }  # fmt: skip
    assert read_kernel_arguments(json.dumps(report)) == kernel_arguments(parse(text, first["file"]))


def test_the_report_joins_the_parts_of_a_split_input(saved):
    text = "\n// -----\n".join([program(MIXED)] * 2)
    report = saved(text, "--split-input-file", "--interleave=kernel=1,4")
    assert [each["bindings"][0]["binding"] for each in report["dispatches"]] == [1, 1]


def test_the_table(opt):
    shown = opt("--report=kernel-args", text=program(WITH_SIZES, **DYNAMIC)).stderr
    assert "0 0 0 64 64 ro parameter no no yes tensor<?x2x?xf32>" in " ".join(shown.split())
    assert "Dimension 0 of tensor<?x2x?xf32> in binding 0 is ?, from operand #1" in shown


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report=kernel-args", "--interleave=kernel"], "takes KERNEL=POSITION"),
        (["--report=kernel-args", "--interleave=kernal=1"], "nothing dispatches a kernel 'kernal'"),
        (["--interleave=kernel=1,4"], "needs --report=kernel-args"),
        ([f"--{ANNOTATE}=constant-alignment=3"], "must be a power of two"),
    ],
)
def test_wrong_calls(opt, flags, message):
    result = opt(*flags, text=program(MIXED))
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("flag", ["--report=kernel-args", f"--{ANNOTATE}"])
def test_an_earlier_stage_is_refused(opt, flag, request):
    result = opt(flag, request.config.rootpath / "testdata/examples/mlp.mlir")
    assert result.exit_code == 1 and "run refine-usage first" in result.stderr


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("dynamic_dimensions 1 dimension", 0, "is bound twice"),
        ("dynamic_dimensions 0 binding", 1, "no such binding"),
        ("dynamic_dimensions 0 subspan", 2, "the binding has 2 subspans"),
        ("dynamic_dimensions 0 dimension", 3, "the rank is 3"),
        ("dynamic_dimensions 0 dimension", 1, "is not dynamic"),
        ("dynamic_dimensions 0 dimension", -1, "negative"),
        ("dynamic_dimensions 0 operands", [-1], "negative"),
        ("dynamic_dimensions 0 operands", [2, 4], "no such operand"),
        ("dynamic_dimensions 0 operands", [0], "f32 and not an integer"),
        ("min_alignment", 48, "not a power of two"),
        ("invariant_arguments", [], "argument 0 is invariant, but is not listed"),
        ("invariant_arguments", [0, 1], "argument 1 is wrongly listed"),
        ("bindings 0 size", "64", r"bindings\[0\].size must be of type int"),
        ("bindings 0", {}, "lacks 'binding'"),
    ],
)
def test_a_report_that_does_not_hold_together_is_refused(saved, path, value, message):
    report = saved(program(WITH_SIZES, **DYNAMIC))
    *keys, last = [int(key) if key.isdigit() else key for key in path.split()]
    holder = report["dispatches"][0]
    for key in keys:
        holder = holder[key]
    holder[last] = value
    with pytest.raises(IRError, match=message):
        read_kernel_arguments(json.dumps(report))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{", r"saved.json:2:2: error: this is not JSON"),
        ('{"version": 1, "report": "memory"}', "not a kernel-args report"),
        ('{"version": 2, "report": "kernel-args"}', "has version 2"),
    ],
)
def test_other_text_is_refused(text, message):
    with pytest.raises(IRError, match=message):
        read_kernel_arguments(text, "saved.json")
