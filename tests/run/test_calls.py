"""What a program means beyond the results of one call, and that the checks see all of it."""

import numpy as np
import pytest

from pyrepro_opt import IRError, compare, listening, load, parse, transform
from pyrepro_opt.ir.fields import Result
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.run import interpreter
from pyrepro_opt.run.seeded_weights import SeededWeights

T, VIEW = "tensor<4xf32>", "!hal.buffer_view"
PLAN = "convert-to-stream,refine-usage,schedule-execution,inject-sync,reuse-allocations"
X = np.float32([1, 2, 3, 4])


def module(text):
    return f"""module attributes {{stream.affinity.default = #hal.device.affinity<@d>}} {{
    util.global private @d = #hal.device.target<"local",
      [#hal.executable.target<"vmvx", "vmvx-bytecode-fb">]> : !hal.device
    {text} }}"""


def flow(body, top="", arguments=""):
    """@main gets %x, has @e::@add at hand, and returns %y."""
    read, written = (f"!iree_tensor_ext.dispatch.tensor<{a}only:{T}>" for a in ("read", "write"))
    box = "offsets = [0], sizes = [4], strides = [1]"
    return module(f"""{top}
    flow.executable private @e {{
      flow.executable.export public @add
      builtin.module {{
        func.func @add(%a: {read}, %b: {read}, %c: {written}) {{
          %p = iree_tensor_ext.dispatch.tensor.load %a, {box} : {read} -> {T}
          %q = iree_tensor_ext.dispatch.tensor.load %b, {box} : {read} -> {T}
          %r = arith.addf %p, %q : {T}
          iree_tensor_ext.dispatch.tensor.store %r, %c, {box} : {T} -> {written}
          return
        }}
      }}
    }}
    util.func public @main(%v: {VIEW}{arguments}) -> {VIEW} {{
      %x = hal.tensor.import %v : {VIEW} -> {T}
      {body}
      %out = hal.tensor.export %y : {T} -> {VIEW}
      util.return %out : {VIEW}
    }}""")


def add(name, a, b):
    return f"{name} = flow.dispatch @e::@add({a}, {b}) : ({T}, {T}) -> {T}\n"


def differs(before, after, message, **options):
    compare(parse(before), parse(before), **options)
    with pytest.raises(IRError, match=message):
        compare(parse(before), parse(after), **options)


DOUBLES = flow(add("%d", "%x", "%x") + f"%y = hal.tensor.alias %d : {T} to %v : {VIEW}")


@pytest.mark.parametrize("passes", ["cse", PLAN, f"{PLAN},convert-to-hal"])
def test_repeat_works_on_the_same_buffers(passes):
    outcome = load(transform(parse(DOUBLES), passes)).call("main", given := X.copy(), repeat=3)
    outcome.expect(8 * X)
    assert (outcome.arguments[0] == 8 * X).all() and (given == X).all()


def test_arguments_are_saved_and_shown_if_they_change(opt, tmp_path):
    flags = "--run", "--input=4xf32=1", "--repeat=2", f"--output-dir={tmp_path}"
    assert opt(*flags, text=DOUBLES).stdout.endswith("// arg[0]: 4xf32=4 4 4 4\n")
    assert np.load(tmp_path / "arg_0.npy").tolist() == [4] * 4
    assert "// arg" not in opt(*flags, text=flow(add("%y", "%x", "%x"))).stdout
    assert np.load(tmp_path / "arg_0.npy").tolist() == [1] * 4


@pytest.mark.parametrize("passes", ["cse", PLAN])
def test_a_lost_write_to_an_argument_is_seen(passes):
    before = transform(parse(DOUBLES), passes)
    with pytest.raises(IRError, match="changes an argument: argument 0 of @main differs"):
        compare(before, parse(flow(add("%y", "%x", "%x"))))


def test_a_consumed_argument_may_be_reused():
    given_up = flow(add("%y", "%x", "%x")).replace("import %v", "import consume %v")
    compare(parse(given_up), parse(DOUBLES))


def test_a_right_plan_passes_each_check(opt):
    result = opt("--check-passes", f"--pass-pipeline={PLAN},convert-to-hal", text=DOUBLES)
    assert result.exit_code == 0 and "remark" not in result.stderr


STATE = f"util.global private mutable @g = dense<1.0> : {T}"
ACCUMULATES = f"%g = util.global.load @g : {T}\n{add('%y', '%g', '%x')}"
STORE = f"util.global.store %y, @g : {T}"
GETTER = f"""util.func public @get() -> {T} {{
  %g = util.global.load @g : {T}
  util.return %g : {T}
}}"""


def test_a_lost_store_shows_in_the_second_call():
    before, after = flow(ACCUMULATES + STORE, STATE), flow(ACCUMULATES, STATE)
    differs(before, after, "result 0 of @main in call 2 differs")
    compare(parse(before), transform(parse(before), PLAN))


def test_other_functions_show_a_global_that_was_renamed():
    before = flow(add("%y", "%x", "%x") + STORE, STATE + GETTER)
    after = before.replace("store %y, @g", "store %x, @g").replace("@g ", "@h ")
    differs(before, after, "result 0 of @get differs", function="main", inputs=[X])


@pytest.mark.parametrize("passes", ["cse", PLAN])
def test_a_global_is_compared_even_if_no_call_shows_it(passes):
    rarely = f"""%g = util.global.load @g : {T}
      %y = arith.select %rare, %g, %x : {T}
      {add("%d", "%x", "%x")} util.global.store %d, @g : {T}"""
    before = flow(rarely, STATE, ", %rare: i1")
    compare(parse(before), transform(parse(before), passes), inputs=[X, 0])
    after = transform(parse(before.replace("store %d, @g", "store %x, @g")), passes)
    with pytest.raises(IRError, match="changes a global: after the calls, @g differs"):
        compare(parse(before), after, inputs=[X, 0])


def test_a_global_that_nothing_reads_may_go():
    before = flow(add("%y", "%x", "%x") + STORE, STATE)
    compare(parse(before), parse(before.replace(STORE, "")))


def test_a_result_must_outlive_the_next_call():
    text = """memref.global "private" @scratch : memref<4xf32> = uninitialized
    func.func @f(%x: memref<4xf32>) -> memref<4xf32> {
      %y = memref.alloc() : memref<4xf32>
      memref.copy %x, %y : memref<4xf32> to memref<4xf32>
      return %y : memref<4xf32>
    }"""
    shared = text.replace("memref.alloc()", "memref.get_global @scratch")
    differs(text, shared, "a later call overwrites or frees result 0 of @f")


SIZED = "!stream.resource<external>{%c16}"
FENCED = module(f"""util.func public @main(%v: {VIEW}, %fence: !hal.fence) {{
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %r = stream.tensor.import %v : {VIEW} -> {T} in {SIZED}
  %now = stream.timepoint.immediate => !stream.timepoint
  %done = stream.cmd.execute with(%r as %m: {SIZED}) {{
    stream.cmd.fill %zero, %m[%c0 for %c16] : i32 -> {SIZED}
  }} => !stream.timepoint
  stream.timepoint.chain_external %done => (%fence : !hal.fence)
  util.return
}}""")


def test_a_fence_must_cover_the_writes_to_an_argument():
    assert not load(parse(FENCED)).call("main", X).arguments[0].any()
    with pytest.raises(IRError, match=r"race: .* argument 0 of @main, which the host reads"):
        load(parse(FENCED.replace("chain_external %done", "chain_external %now"))).call("main", X)


def test_a_fence_must_still_be_signalled():
    text = "util.func public @f(%fence: !hal.fence) {{\n{}\nutil.return\n}}"
    signal = "hal.fence.signal<%fence : !hal.fence>"
    differs(text.format(signal), text.format(""), "argument 0 of @f is no longer signalled")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"fill %zero, %m[%c2 for %c8] : i32 -> {SIZED}", "pattern of 4 bytes at offset 2"),
        (f"copy %m[%c0], %m[%c2], %c8 : {SIZED} -> {SIZED}", r"to \[2, 10\), which overlap"),
    ],
)
def test_commands_that_the_runtime_refuses(command, message):
    text = FENCED.replace(f"fill %zero, %m[%c0 for %c16] : i32 -> {SIZED}", command)
    sizes = "%c2 = arith.constant 2 : index\n%c8 = arith.constant 8 : index\n%zero ="
    with pytest.raises(IRError, match=message):
        load(parse(text.replace("%zero =", sizes))).call("main", X)


def weighted(key):
    top = f'util.global private @w = #flow.parameter.named<"m"::"{key}"> : {T}'
    return flow(f"%w = util.global.load @w : {T}\n" + add("%y", "%x", "%w"), top)


@pytest.mark.parametrize("first", ["cse", PLAN])
def test_absent_weights_come_from_the_seed_at_every_stage(first):
    before, said = transform(parse(weighted("a")), first), []
    with listening(said.append):
        compare(before, transform(parse(weighted("a")), f"{PLAN},convert-to-hal"))
    assert [each.message for each in said] == ["no file has 1 parameter, so the seed gives them"]
    with pytest.raises(IRError, match="changes a result"):
        compare(before, parse(weighted("b")))
    with pytest.raises(IRError, match="needs the parameter"):
        load(before).call("main", X)


def test_a_seeded_weight_is_the_same_in_ranges_and_keeps_a_layer_at_scale():
    root = parse('util.global @w = #flow.parameter.named<"w"> : tensor<300x400xf32>').root
    whole, weights = SeededWeights(root, 1).read("", "w", 0, 480_000), SeededWeights(root, 1)
    parts = [weights.read("", "w", start, 1000) for start in range(0, 480_000, 119_750)]
    assert all((part == whole[119_750 * k :][:1000]).all() for k, part in enumerate(parts))
    assert 0.8 < (whole.view(np.float32).reshape(300, 400) @ np.ones(400)).std() < 1.2
    assert (SeededWeights(root, 2).read("", "w", 0, 1000) != parts[0]).any()


def test_a_damaged_file_fails_a_comparison(opt, tmp_path):
    (tmp_path / "w.irpa").write_bytes(b"IRPA")
    (before := tmp_path / "before.mlir").write_text(weighted("a"))
    result = opt(before, f"--compare={before}", f"--parameters=m={tmp_path}/w.irpa")
    assert result.exit_code == 2 and "w.irpa is not a whole" in result.stderr


def test_sampled_sizes_are_those_that_the_program_expects():
    program = load(
        parse(f"""util.func public @f(%v: {VIEW}, %w: {VIEW}, %n: index) {{
          %d = hal.buffer_view.dim<%v : {VIEW}>[0] : index
          %m = util.assume.int %d<umin = 20, udiv = 16> : index
          %x = hal.tensor.import %v : {VIEW} -> tensor<?xf32>{{%m}}
          %y = hal.tensor.import %w : {VIEW} -> tensor<?xf32>{{%n}}
          util.return
        }}""")
    )
    first, second, size = program.sample_inputs("f")
    assert (first.shape, second.shape) == ((32,), (size,))


SAME = f"func.func @f(%x: {T}, %n: i32) -> ({T}, i32) {{ return %x, %n : {T}, i32 }}"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["4xf32=1.00005", "7"], ""),
        (["(ignored)", "i32=7"], ""),
        (["4xf32=1 1 1.01 1", "7"], "result 0 differs in 1 of 4 elements: at [2] it is 1.0, but"),
        (["4xf32=1.01", "7", "--expected_f32_threshold=0.02"], ""),
        (["4xf32=1.01", "7", "--expected-rtol=0.02"], ""),
        (["4xf32=1.00005", "7", "--equality-mode=exact"], "result 0 differs in 4"),
        (["4xf32=nan", "7"], "result 0 differs in 4"),
        (["4xf32=1", "8"], "result 1 differs"),
        (["4xf16=1", "7"], "result 0 is 4xf32, but 4xf16 is expected"),
        (["4xf32=1"], "expected 1 result, but the run gave 2"),
    ],
)
def test_expected_output(opt, flags, message):
    flags = [each if each.startswith("--") else f"--expected-output={each}" for each in flags]
    result = opt("--run", "--input=4xf32=1", "--input=7", *flags, text=SAME)
    assert result.exit_code == bool(message) and message in result.stderr


def test_expect_from_python():
    outcome = load(parse(SAME)).call("f", X, 7)
    outcome.expect(X + np.float32(0.01), None, f32=0.02)
    with pytest.raises(AssertionError, match="result 1 differs"):
        outcome.expect(X, 8)


@pytest.mark.parametrize("schedule", ["in-order", "adversarial"])
@pytest.mark.parametrize("made", [f"tensor.empty() : {T}", "memref.alloc() : memref<4xf32>"])
def test_fresh_memory_is_poisoned(schedule, made):
    type = made.split(" : ")[1]
    text = f"func.func @f() -> {type} {{\n%x = {made}\nreturn %x : {type} }}"
    assert np.isnan(load(parse(text), schedule=schedule).call("f").results[0]).all()


@pytest.mark.parametrize("op", ["divsi", "divui", "remsi", "remui", "ceildivsi", "floordivsi"])
def test_division_by_zero_is_an_error_only_where_it_executes(op):
    type = "tensor<3xi32>"
    text = f"""func.func @f(%a: {type}, %b: {type}, %skipped: index) -> {type} {{
      %r = linalg.generic {{indexing_maps = [{", ".join(["affine_map<(i) -> (i)>"] * 2)}],
          iterator_types = ["parallel"]}} ins(%b : {type}) outs(%a : {type}) {{
      ^bb0(%y: i32, %x: i32):
        %i = linalg.index 0 : index
        %runs = arith.cmpi ne, %i, %skipped : index
        %q = scf.if %runs -> i32 {{
          %d = arith.{op} %x, %y : i32
          scf.yield %d : i32
        }} else {{
          %k = arith.index_cast %i : index to i32
          scf.yield %k : i32
        }}
        linalg.yield %q : i32
      }} -> {type}
      return %r : {type}
    }}"""
    program, arrays = load(parse(text)), (np.int32([6, 6, 6]), np.int32([2, 0, 3]))
    program.call("f", *arrays, 1).expect(np.int32([0, 1, 0] if "rem" in op else [3, 1, 2]))
    with pytest.raises(IRError, match=f"'arith.{op}' op divides by zero"):
        program.call("f", *arrays, 0)


class Address(Op, name="latecomer.address"):
    result = Result(INDEX)


def test_semantics_may_be_registered_after_a_failed_run():
    program = load(
        parse("""func.func @f() -> index {
          %p = "latecomer.address"() : () -> index
          return %p : index
        }""")
    )
    with pytest.raises(IRError, match="no numpy semantics"):
        program.call("f")
    interpreter.semantics(Address)(lambda op, frame: [64])
    assert program.call("f").results == [64]


def mixed_kernel(trips, answered):
    """The cube sets a flag on each trip. The vector cores wait for it, and may answer."""

    def half(name, kind, core, steps):
        steps = [
            f"hivm.hir.sync_block_{s}[<{core}>, <PIPE_S>, <PIPE_S>] flag = {n}" for s, n in steps
        ]
        return f"""func.func @k_mix_{name}() attributes {{hacc.entry, hivm.part_of_mix,
            hacc.function_kind = #hacc.function_kind<DEVICE>,
            hivm.func_core_type = #hivm.func_core_type<{kind}>}} {{
          affine.for %i = 0 to {trips} {{ {" ".join(steps[: 1 + answered])} }}
          return
        }}"""

    cube = half("aic", "AIC", "CUBE", [("set", 1), ("wait", 2)])
    return load(parse(cube + half("aiv", "AIV", "VECTOR", [("wait", 1), ("set", 2)])))


def test_a_flag_between_cores_counts_to_15():
    mixed_kernel(15, answered=False).call("k_mix_aic")
    mixed_kernel(40, answered=True).call("k_mix_aic")
    with pytest.raises(IRError, match="flag-overflow: flag 1 from other cores may be set 16"):
        mixed_kernel(16, answered=False).call("k_mix_aic")
