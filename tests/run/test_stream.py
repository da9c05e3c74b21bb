import json

import numpy as np
import pytest
from stream_programs import executable

from pyrepro_opt import IRError, load, parse

T = "!stream.resource<transient>"
ALLOCA = f"%r, %made = stream.resource.alloca uninitialized : {T}{{%c64}} => !stream.timepoint"
CONSTANTS = " ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 16, 32, 48, 64))


def function(*lines, prelude=""):
    """Each of `lines` has a line of its own, from line 3 on."""
    head = f"util.func public @f() {{\n{CONSTANTS} %one = arith.constant 1 : i32\n"
    return head + "\n".join(lines) + "\nutil.return }" + prelude


def execute(name, after, *commands):
    wait = f"await({after}) => " if after else ""
    head = f"{name} = stream.cmd.execute {wait}with(%r as %x: {T}{{%c64}})"
    return f"{head} {{ {' '.join(commands)} }} => !stream.timepoint"


def fill(offset="%c0", length="%c64"):
    return f"stream.cmd.fill %one, %x[{offset} for {length}] : i32 -> {T}{{%c64}}"


def free(name, after):
    return (
        f"{name} = stream.resource.dealloca await({after}) => %r : {T}{{%c64}} => !stream.timepoint"
    )


def mix(*ranges):
    accesses = zip(("ro", "ro", "wo"), ranges, strict=True)
    bindings = ", ".join(f"{access} %x[{part}] : {T}{{%c64}}" for access, part in accesses)
    return f"stream.cmd.dispatch @mix::@run {{ {bindings} }}"


MIX = executable("mix", ["readonly", "readonly", "writeonly"])
FAULTS = {
    "race": (
        [ALLOCA, execute("%a", "%made", fill()), execute("%b", "%made", fill("%c48", "%c16"))],
        {4, 5},
    ),
    "use-before-allocation": ([ALLOCA, execute("%a", "", fill())], {3, 4}),
    "use-after-free": ([ALLOCA, execute("%a", "%made", fill()), free("%b", "%made")], {4, 5}),
    "double-free": ([ALLOCA, free("%a", "%made"), free("%b", "%a")], {4, 5}),
    "out-of-bounds": ([ALLOCA, execute("%a", "%made", fill("%c48", "%c32"))], {4}),
    "deadlock": (
        [
            "%device = hal.devices.get %c0 : !hal.device",
            '%f = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence',
            '%s = hal.fence.await until([%f]) timeout_millis(%one) flags("None") : i32',
        ],
        {4, 5},
    ),
}


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize(
    ("schedule", "seed"), [("in-order", 0), ("adversarial", 0), ("adversarial", 3)]
)
def test_fault_is_named_and_points_at_both_ops(kind, schedule, seed):
    lines, wanted = FAULTS[kind]
    with pytest.raises(IRError) as caught:
        load(parse(function(*lines)), schedule=schedule, seed=seed).call("f")
    error = caught.value.diagnostic
    assert error.message.startswith(f"{kind}: ")
    assert {int(str(each.location).split(":")[1]) for each in (error, *error.notes)} == wanted


def concurrent(*commands):
    body = f"stream.cmd.concurrent {{ {' '.join(commands)} }}"
    return load(parse(function(ALLOCA, execute("%a", "%made", fill(), body), prelude=MIX)))


def test_dispatch_touches_what_its_body_does_and_not_its_whole_bindings():
    program = concurrent(mix("%c0 for %c64", "%c0 for %c64", "%c16 for %c48"), fill("%c32", "%c32"))
    assert program.call("f").results == []


def test_members_of_a_concurrent_region_race():
    with pytest.raises(IRError, match=r"race: .* bytes \[16, 32\)"):
        concurrent(mix("%c0 for %c64", "%c0 for %c64", "%c16 for %c48"), fill("%c16", "%c16")).call(
            "f"
        )


def test_body_that_leaves_its_binding_names_its_dispatch():
    with pytest.raises(IRError, match=r"(?s)out-of-bounds: .* note: in this dispatch"):
        concurrent(mix("%c0 for %c0", "%c0 for %c64", "%c16 for %c48")).call("f")


def returning(value):
    sized = "!stream.resource<constant>{%c16}"
    return parse(f"""
    util.func public @f() -> !hal.buffer_view {{
      %c16 = arith.constant 16 : index
      %r = stream.async.constant : {sized} = {value} : tensor<4xi32>
      %v = stream.tensor.export %r : tensor<4xi32> in {sized} -> !hal.buffer_view
      util.return %v : !hal.buffer_view
    }}""")


def test_elided_constant_is_named_with_its_line():
    with pytest.raises(
        IRError, match=r":4:12: error: .*dense_resource<__elided__> is not in the file"
    ):
        load(returning("dense_resource<__elided__>")).call("f")


@pytest.mark.parametrize(
    ("key", "message"), [("w", None), ("ww", "did you mean 'w'"), ("short", "needs 16 bytes")]
)
def test_parameters(tmp_path, key, message):
    header = json.dumps(
        {"w": {"data_offsets": [4, 20]}, "short": {"data_offsets": [0, 4]}}
    ).encode()
    path = tmp_path / "weights.safetensors"
    path.write_bytes(
        len(header).to_bytes(8, "little") + header + np.arange(5, dtype="<i4").tobytes()
    )
    program = load(returning(f'#stream.parameter.named<"m"::"{key}">'), parameters=[f"m={path}"])
    if message:
        with pytest.raises(IRError, match=message):
            program.call("f")
    else:
        assert program.call("f").results[0].tolist() == [1, 2, 3, 4]


def test_globals_keep_their_state():
    program = load(
        parse("""
        util.global private mutable @count : i32
        util.initializer {
          %ten = arith.constant 10 : i32
          util.global.store %ten, @count : i32
          util.return
        }
        util.func public @twice() -> i32 {
          %old = util.global.load @count : i32
          %new = arith.addi %old, %old : i32
          util.global.store %new, @count : i32
          util.return %new : i32
        }""")
    )
    assert [program.call("twice").results[0] for _ in range(2)] == [20, 40]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("5x31xf32=0", "to be 5x32xf32, but it is 5x31xf32"),
        ("5x32xi32=0", "but it is 5x32xi32"),
        ("1", "needs a shape"),
    ],
)
def test_wrong_tensor_names_the_argument(opt, request, given, message):
    model = request.config.rootpath / "testdata/examples/mlp.mlir"
    stderr = opt(model, "--run", "--function=main", f"--input={given}").stderr
    assert "argument 0 of @main" in stderr and message in stderr


def test_function_that_takes_fences(opt, request):
    model = request.config.rootpath / "testdata/examples/mlp.mlir"
    results = [
        opt(model, "-o", "/dev/null", "--run", f"--function={name}", "--input=2x32xf32=1").stdout
        for name in ("main", "main$async")
    ]
    assert "result[0]: 2x10xf32=" in results[0]
    assert results[0].splitlines()[1] == results[1].splitlines()[1]


@pytest.mark.parametrize(("last", "fails"), [("2.00005", False), ("2.001", True)])
def test_false_check_fails_the_run(opt, last, fails):
    text = function(
        "%a = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>",
        f"%b = arith.constant dense<[1.0, {last}]> : tensor<2xf32>",
        "check.expect_almost_eq(%a, %b) : tensor<2xf32>",
    )
    result = opt("--run", text=text)
    assert (result.exit_code, "failed: at [1]" in result.stderr) == (fails, fails)


def test_more_unordered_submissions_than_the_device_has_streams():
    loop = "%n = arith.constant 2100 : index scf.for %i = %c0 to %n step %c1 {"
    program = load(
        parse(
            function(
                "%c1 = arith.constant 1 : index", loop, ALLOCA, execute("%a", "%made", fill()), "}"
            )
        )
    )
    program.call("f")
    assert program.device.available_streams == 0
    assert sum(span.name == "stream.cmd.fill" for span in program.device.timeline) == 2100
