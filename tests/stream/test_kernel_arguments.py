import json
import random

import numpy as np
import pytest

from pyrepro_opt import (
    IRError,
    UsageError,
    kernel_arguments,
    lint,
    load,
    parse,
    read_kernel_arguments,
    to_text,
    transform,
)

TENSOR = "!iree_tensor_ext.dispatch.tensor"
LIFETIMES = {"a": "external", "b": "external", "k": "constant", "t": "transient", "v": "variable"}
NUMBERS = (0, 2, 4, 16, 32, 60, 64, 96, 128, 256, 512)
STEPS = "refine-usage,schedule-execution,inject-sync,reuse-allocations"
ANNOTATE = "annotate-kernel-arguments"


def dispatch(bindings, uniforms="", workload=""):
    """`bindings` is as in "ro a 0 64, wo b n 64": access, resource, offset and length."""
    ranges = [
        f"{access} %in_{name}[%c{offset} for %c{length}] : !{name}{{%c512}}"
        for access, name, offset, length in map(str.split, bindings.split(","))
    ]
    return f"stream.cmd.dispatch @code::@kernel{workload}{uniforms} {{ {', '.join(ranges)} }}"


def program(*dispatches, kernel=None, body="", export="", host="", top="", **resources):
    """%a and %b are parameters, %k a constant, %v a variable, %t fresh, and %cn not known."""
    commands = [each if "@" in each else dispatch(each) for each in dispatches]
    if kernel is None:
        kernel = ", ".join(f"%p{n}: !stream.binding" for n in range(commands[0].count(" for ")))
    types = "\n".join(f"!{name} = !stream.resource<{kind}>" for name, kind in LIFETIMES.items())
    numbers = "\n".join(f"%c{n} = arith.constant {n} : index" for n in NUMBERS)
    captures = [f"{resources.get(n, f'%{n}')} as %in_{n}: !{n}{{%c512}}" for n in LIFETIMES]
    return f"""{types}
{top}
stream.executable private @code {{
  stream.executable.export public @kernel {export}
  builtin.module {{
    func.func @kernel({kernel}) {{
      {body}
      return
    }}
  }}
}}
util.func @f(%a: !a, %b: !b, %k: !k, %v: !v, %cn: index) {{
  {numbers}
  %cn16 = arith.muli %cn, %c16 : index
  %t = stream.resource.alloc : !t{{%c512}}
  {host}
  %done = stream.cmd.execute with({", ".join(captures)}) {{
    {chr(10).join(commands)}
  }} => !stream.timepoint
  %ready = stream.timepoint.await %done => %t : !t{{%c512}}
  util.return
}}"""


def described(*dispatches, alignments=None, interleave=None, **parts):
    document = parse(program(*dispatches, **parts))
    return kernel_arguments(document, alignments=alignments, interleave=interleave)[0]


def column(field, *dispatches, **parts):
    return [getattr(each, field) for each in described(*dispatches, **parts).bindings]


def subspan(name, binding, access, shape, offset="%zero", dims=""):
    type = f"{TENSOR}<{access}:tensor<{shape}xf32>>{dims}"
    return f"%{name} = stream.binding.subspan %{binding}[{offset}] : !stream.binding -> {type}\n"


def copying(read_at="%zero", write_at="%zero"):
    """Adds 1 to 16 floats of %p0, and stores them in %p1."""
    box = "offsets = [0], sizes = [16], strides = [1]"
    return f"""%zero = arith.constant 0 : index
    {subspan("x", "p0", "readonly", "16", read_at)}{subspan("y", "p1", "writeonly", "16", write_at)}
    %old = iree_tensor_ext.dispatch.tensor.load %x, {box}
        : {TENSOR}<readonly:tensor<16xf32>> -> tensor<16xf32>
    %one = arith.constant dense<1.0> : tensor<16xf32>
    %new = arith.addf %old, %one : tensor<16xf32>
    iree_tensor_ext.dispatch.tensor.store %new, %y, {box}
        : tensor<16xf32> -> {TENSOR}<writeonly:tensor<16xf32>>"""


def claiming(*claims):
    return ", ".join(f"%p{n}: !stream.binding {{{each}}}" for n, each in enumerate(claims))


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


def drawn(text):
    findings = lint(text, select=["misaligned-binding", "partial-overlap"]).findings
    return [(each.rule.name, each.diagnostic.message) for each in findings]


def test_equal_slices_share_an_index_and_all_else_and_none_is_removed():
    bindings = described("ro a 0 64, ro b 0 64, wo a 0 64, ro a 0 32, ro b 0 64").bindings
    assert [each.slice_index for each in bindings] == [0, 1, 0, 2, 1]
    first, repeat = ((e.alignment, e.written, e.aliased) for e in (bindings[0], bindings[2]))
    assert first == repeat == (64, True, True)


def test_a_slice_is_counted_from_its_root_through_subviews():
    host = "%part = stream.resource.subview %a[%c32] : !a{%c512} -> !a{%c256}"
    bindings = described("ro a 96 64, wo b 64 64", host=host, b="%part").bindings
    assert [(e.slice_index, e.offset, e.size, e.alignment) for e in bindings] == [
        (0, 96, 64, 32)
    ] * 2


def test_alignment_follows_the_kind_of_allocation():
    bindings = "ro a 0 64, ro k 0 64, ro v 0 64, wo t 0 64, wo b 0 64"
    kinds = ["parameter", "constant", "allocated", "allocated", "parameter"]
    assert column("kind", bindings) == kinds
    assert column("alignment", bindings) == [64] * 5
    gpu = {"parameter": 16, "constant": 256, "allocated": 128}
    assert column("alignment", bindings, alignments=gpu) == [16, 256, 128, 128, 16]


def test_alignment_is_what_the_base_and_the_offset_share():
    bindings = "ro a 128 4, ro a 96 4, ro a 4 4, ro a n16 4, ro a n 4"
    assert column("alignment", bindings) == [64, 32, 4, 16, None]
    assert column("offset", bindings) == [128, 96, 4, None, None]


def test_the_base_alignment_is_the_devices():
    config = "stream.resources = #stream.resource_config<{min_buffer_offset_alignment = 256}>"
    text = program("ro a 0 64, wo t 128 64").replace(
        "index) {\n", f"index) attributes {{{config}}} {{\n"
    )
    assert [each.alignment for each in kernel_arguments(parse(text))[0].bindings] == [256, 128]


@pytest.mark.parametrize("alignments", [{"constant": 48}, {"constant": 0}, {"weights": 64}])
def test_a_wrong_base_alignment_is_refused(alignments):
    with pytest.raises(UsageError, match=r"power of two|no kind"):
        described("ro a 0 64", alignments=alignments)


IN_A_GLOBAL = """util.global private @weights : !k
util.initializer {
  %at = arith.constant 4 : index
  %size = arith.constant 512 : index
  %all = arith.constant 1024 : index
  %pool = stream.resource.alloc : !k{%all}
  %part = stream.resource.subview %pool[%at] : !k{%all} -> !k{%size}
  util.global.store %part, @weights : !k
  util.return
}"""
LOADED = {"top": IN_A_GLOBAL, "host": "%w = util.global.load @weights : !k", "k": "%w"}


def test_a_global_is_only_as_aligned_as_what_was_stored_in_it():
    assert column("alignment", "ro k 0 64, ro k 60 64", **LOADED) == [4, 64]


@pytest.mark.parametrize(
    ("bindings", "written", "aliased", "invariant"),
    [
        ("ro a 0 64, wo b 0 64, rw t 0 64", "nyy", "nnn", "ynn"),
        ("ro a 0 64, wo a 0 64", "yy", "nn", "nn"),
        ("ro a 0 64, wo a 32 64", "ny", "ny", "yn"),
        ("ro a 0 64, wo a 64 64", "ny", "nn", "yn"),
        ("wo a 0 64, wo a 32 64", "yy", "yy", "nn"),
        ("ro a 0 64, ro a 32 64", "nn", "nn", "yy"),
        ("ro a 0 64, wo a n 64", "?y", "??", "?n"),
        ("ro a 0 32, wo a n 64", "ny", "n?", "yn"),
        ("ro a n 64, wo a n 64", "yy", "nn", "nn"),
        ("ro a 0 n, wo a n 64", "ny", "nn", "yn"),
    ],
)
def test_written_aliased_and_invariant(bindings, written, aliased, invariant):
    letters, found = {True: "y", False: "n", None: "?"}, described(bindings).bindings
    rows = [[letters[x] for x in (e.written, e.aliased, e.invariant)] for e in found]
    assert list(map("".join, zip(*rows, strict=True))) == [written, aliased, invariant]


def test_a_slice_that_may_be_a_repeat_leaves_later_indices_open():
    assert column("slice_index", "ro a 0 64, ro a n 64, ro b 0 64, ro a 0 64") == [0, None, None, 0]


def test_what_differs_between_paths_is_unknown():
    host = "%is = arith.cmpi eq, %cn, %c0 : index\n%either = arith.select %is, %a, %b : !a"
    assert column("written", "ro a 0 64, wo b 0 64", host=host, b="%either") == [None, True]


def test_a_resource_from_an_unknown_source_may_be_anywhere():
    top, host = "util.func private @other(!a) -> !a", "%r = util.call @other(%a) : (!a) -> !a"
    _, binding = described("wo a 0 64, ro b 0 64", top=top, host=host, b="%r").bindings
    assert (binding.offset, binding.alignment, binding.invariant) == (None, None, None)


def test_slices_that_are_not_laid_out_have_no_offset():
    host = "%c:3 = stream.resource.pack slices({[0, 1] = %c4, [0, 1] = %c4}) : index"
    text = program("wo t 64 4", host=host).replace("[%c64 for", "[%c#2 for")
    (binding,) = kernel_arguments(parse(text))[0].bindings
    assert (binding.offset, binding.alignment) == (None, None)


def test_uniform_operands_are_unmanaged_and_come_last():
    command = dispatch("wo a 0 64", "(%c4, %cn : index, index)")
    found = described(command, kernel="%x: index, %p: !stream.binding, %y: index")
    assert [(e.slice_index, e.aliased) for e in found.bindings] == [(0, False)]
    assert [e._asdict() for e in found.unmanaged] == [
        {
            "operand": n,
            "type": "index",
            "value": v,
            "alignment": 0,
            "written": True,
            "aliased": True,
        }
        for n, v in enumerate([4, None])
    ]


MIXED = "wo t 0 64, ro a 0 64, ro b 0 64, ro t 0 64, rw v 0 64"


@pytest.mark.parametrize(
    ("positions", "order", "indices"),
    [
        (None, [0, 1, 2, 3, 4], [0, 1, 2, 0, 3]),
        ([], [1, 2, 3, 0, 4], [0, 1, 2, 2, 3]),
        ([1, 4], [1, 0, 2, 3, 4], [0, 1, 2, 1, 3]),
        ([0, 1], [0, 4, 1, 2, 3], [0, 1, 2, 3, 0]),
    ],
)
def test_outputs_are_interleaved_before_slices_are_numbered(positions, order, indices):
    bindings = described(MIXED, interleave={"kernel": positions}).bindings
    assert [each.binding for each in bindings] == order
    assert [each.slice_index for each in bindings] == indices


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([1, 5], "5 is out of bounds for 5 bindings"),
        ([-1, 2], "-1 is out of bounds"),
        ([0, 1, 2], "no output is left for position 2"),
        ([1], "the inputs cannot fill"),
        ([4, 1], "strictly increase"),
        ([1, 1], "strictly increase"),
        ([1, 4, 4], "strictly increase"),
    ],
)
def test_wrong_positions_are_refused(positions, message):
    with pytest.raises(IRError, match=message):
        described(MIXED, interleave={"kernel": positions})


def test_interleaving_takes_no_unmanaged_arguments():
    command, kernel = dispatch("wo a 0 64", "(%c4 : index)"), "%p: !stream.binding, %x: index"
    with pytest.raises(IRError, match="takes no unmanaged arguments"):
        described(command, kernel=kernel, interleave={"kernel": [0]})


DYNAMIC = {
    "kernel": "%p: !stream.binding, %scale: f32, %rows: index, %low: i32, %high: i32",
    "host": """%s = arith.constant 1.0 : f32
    %l = arith.constant 3 : i32
    %h = arith.constant 1 : i32""",
    "body": """%zero = arith.constant 0 : index
    %bits = arith.constant 32 : i64
    %0 = arith.extui %low : i32 to i64
    %1 = arith.extui %high : i32 to i64
    %2 = arith.shli %1, %bits : i64
    %3 = arith.ori %0, %2 : i64
    %joined = arith.index_castui %3 : i64 to index
    %id = stream.dispatch.workgroup.id[0] : index
    """
    + subspan("x", "p", "readonly", "?x2x?", dims="{%rows, %joined}")
    + subspan("y", "p", "readonly", "?", dims="{%id}"),
}
WITH_SIZES = dispatch("ro a 0 64", "(%s, %cn, %l, %h : f32, index, i32, i32)")


def test_dynamic_dimensions_are_bound_to_their_operands():
    assert described(WITH_SIZES, **DYNAMIC).dynamic_dimensions == (
        (0, 0, 0, (1,), None),
        (0, 0, 2, (2, 3), 2**32 + 3),
        (0, 1, 0, None, None),
    )


def test_workgroups_are_the_count_region_applied_to_the_workload():
    export = """workgroups(%x: index, %y: index) -> (index, index, index) {
      %tile = arith.constant 32 : index
      %tiles = arith.ceildivui %x, %tile : index
      stream.return %tiles, %y, %tile : index, index, index
    }"""
    command = dispatch("wo a 0 64", workload="[%c96, %cn]")
    assert described(command, export=export).workgroups == (3, None, 32)
    assert described(command).workgroups == (96, None, 1)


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
    assert [name for name, said in drawn(text) if message in said] == ["invalid"]


def test_a_launch_checks_the_real_address():
    kernel = claiming("", "stream.alignment = 64 : index")
    text = program("ro a 0 64, wo b n 64", kernel=kernel, body=copying())
    run(text, 128)
    with pytest.raises(IRError, match=r"bytes \[96, 160\) .* binding #1, .* not aligned to 64"):
        run(text, 96)


ALIGNED_OPERAND = "%p: !stream.binding, %at: index {stream.alignment = 64 : index}"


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


@pytest.mark.parametrize("bindings", ["ro a 0 64, wo a 32 64", "ro b 0 64, ro a 0 64"])
def test_a_run_fails_when_an_invariant_buffer_changes(bindings):
    kernel = claiming(
        *["pyrepro.invariant = true" * ("ro" in each) for each in bindings.split(",")]
    )
    with pytest.raises(IRError, match=r"changes byte (34 of binding #0|2 of binding #1)"):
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
    assert "pyrepro.invariant = true" in to_text(document) and drawn(to_text(document)) == []
    (result,) = load(document).call("main", np.load(folder / "mlp-input.npy")).results
    np.testing.assert_allclose(result, np.load(folder / "mlp-expected.npy"), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("bindings", "parts", "miss"),
    [
        ("ro a 96 64", {}, "at 32 past a multiple of 64"),
        ("ro a 128 64", {}, None),
        ("ro a n 64", {}, None),
        (
            "ro a x 64",
            {"host": "%cx = arith.addi %cn16, %c4 : index"},
            "at 4 past a multiple of 16",
        ),
        ("ro k 0 64", LOADED, "at 4 past a multiple of 64"),
        ("ro k 60 64", LOADED, None),
    ],
)
def test_lint_finds_a_binding_that_misses_its_kernels_alignment(bindings, parts, miss):
    text = program(bindings, kernel=claiming("stream.alignment = 64 : index"), **parts)
    message = f"'stream.cmd.dispatch' passes binding #0 {miss}, but its kernel needs 64"
    assert drawn(text) == ([("misaligned-binding", message)] if miss else [])


def test_lint_finds_misaligned_operands_and_elements():
    ((_, operand),) = drawn(program(dispatch("ro a 0 64", "(%c4 : index)"), kernel=ALIGNED_OPERAND))
    ((_, element),) = drawn(program("ro a 2 64, wo b 0 64", body=copying()))
    assert "operand #0 at 4 past a multiple of 64" in operand
    assert "tensor<16xf32> in binding #0 at 2 past a multiple of 4" in element
    assert drawn(program("ro a 4 64, wo b 0 64", body=copying())) == []


@pytest.mark.parametrize(
    ("bindings", "write_at", "shared"),
    [
        ("ro a 0 64, wo a 32 64", "%c0", "32..64"),
        ("ro a 0 64, rw a 32 64", "%c0", "32..64"),
        ("ro a 0 64, wo a 0 64", "%c0", None),
        ("ro a 0 64, wo a 64 64", "%c0", None),
        ("ro a 0 64, wo b 32 64", "%c0", None),
        ("ro a 0 512, wo a 64 64", "%c0", None),
        ("ro a 0 512, wo a 0 512", "%c64", None),
        ("ro a 0 512, wo a 0 512", "%c16", "16..64"),
    ],
)
def test_lint_goes_by_the_bytes_that_are_really_read_and_written(bindings, write_at, shared):
    kernel, command = f"{claiming('', '')}, %at: index", dispatch(bindings, f"({write_at} : index)")
    found = drawn(program(command, kernel=kernel, body=copying(write_at="%at")))
    assert [name for name, said in found if f"bytes {shared}" in said or not shared] == (
        ["partial-overlap"] if shared else []
    )
