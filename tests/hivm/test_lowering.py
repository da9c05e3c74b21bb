"""An op means what the vendor's passes lower it to: the same numbers, on the same pipes."""

import random
import re

import numpy as np
import pytest
from single_op_kernels import ENTRY, IS_THOROUGH, case, cases
from vendors import bishengir_opt, needs_ascend

from pyrepro_opt import IRError, lint, load, parse, to_text, transform
from pyrepro_opt.dialects.hivm.composites import is_composite
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.ir.document import Document

NAN, INF = np.nan, np.inf
UNARY, BINARY, INDEXED = "ins[a] outs[o]", "ins[a, b] outs[o]", "ins[a] outs[o, p]"
DOWN = f"{UNARY} cum_dims = [0] reverse = false"


def after(text, *passes):
    return to_text(transform(parse(text), list(passes)))


def expanded(module, text):
    return to_text(Document(module(text)))


def faults(text):
    findings = lint(text).findings
    return [f.diagnostic.message for f in findings if f.rule.name != "uninitialized-read"]


def run(text, *inputs, **options):
    program = load(parse(text), schedule="adversarial", **options)
    return [np.array(each) for each in program.call("k", *inputs).arguments.values()]


def drained(text):
    """With all the sync that there can be, and no op decomposed."""
    return re.sub(r"(hivm\.hir|memref\.store).*", r"\g<0>\nhivm.hir.pipe_barrier[<PIPE_ALL>]", text)


def main_op(each):
    name = f"hivm.hir.{each.text.split()[0]}"
    return next(op for op in each.ops() if op.name == name)


def reduction(kind, shape, axis, element):
    sizes = shape.split("x")
    unit = "x".join([*sizes[:axis], "1", *sizes[axis + 1 :]])
    text = f"vreduce <{kind}> {INDEXED} reduce_dims = [{axis}]"
    return case(text, a=f"{shape}x{element}", o=f"{unit}x{element}", p=f"{unit}xi32")


@pytest.mark.parametrize(
    ("each", "pipe"),
    [
        (case(f"vadd {BINARY}", a="8xi64", b="i64", o="8xi64"), "S"),
        (case(f"vadd {BINARY}", a="8xi32", b="i32", o="8xi32"), "V"),
        (case(f"vsub {BINARY}", a="i64", b="8xi64", o="8xi64"), "V"),
        (case(f"vand {BINARY}", a="8xi64", b="8xi64", o="8xi64"), "V"),
        (case(f"vmod {BINARY}", a="8xi32", b="8xi32", o="8xi32"), "S"),
        (case(f"vshl {BINARY}", a="8xi16", b="8xi16", o="8xi16"), "S"),
        (case(f"vshl {BINARY}", a="8xi16", b="i16", o="8xi16"), "V"),
        (case(f"vcmp {BINARY} compare_mode = <lt>", a="8xi32", b="i32", o="8xi8"), "S"),
        (case(f"vcmp {BINARY} compare_mode = <ne>", a="8xi32", b="i32", o="8xi8"), "V"),
        (case("vmulext ins[a, a] outs[o, p]", a="8xi32", o="8xi32", p="8xi32"), "S"),
        (case(f"vcumsum {DOWN}", a="4x1xf32", o="4x1xf32"), "S"),
        (case(f"vcumsum {DOWN}", a="4x2xf32", o="4x2xf32"), "V"),
        (case(f"vreduce <sum> {UNARY} reduce_dims = [0]", a="8xi64", o="1xi64"), "S"),
        (reduction("max_with_index_left", "8", 0, "i16"), "S"),
        (reduction("max_with_index_left", "2x3x4", 2, "f32"), "V"),
        (reduction("max_with_index_left", "2x3x4", 1, "f32"), "S"),
        (reduction("max_with_index_right", "2x3x4", 2, "f32"), "S"),
        (reduction("max_with_index_right", "2x3x4", 0, "f32"), "V"),
    ],
    ids=str,
)
def test_work_is_synced_on_the_pipe_where_it_runs(each, pipe):
    assert {effect.on for effect in main_op(each).effects()} == {f"PIPE_{pipe}"}
    assert f"wait_flag[<PIPE_MTE2>, <PIPE_{pipe}>" in after(each.kernel(), "inject-sync")


def test_a_chip_with_vector_registers_sums_along_rows():
    kernel = case(f"vcumsum {DOWN}", a="8xf32", o="8xf32").kernel()
    text = f'module attributes {{hacc.target = #hacc.target<"Ascend950PR_9589">}} {{ {kernel} }}'
    assert "PIPE_S" not in after(text, "inject-sync")


@pytest.mark.parametrize(
    ("each", "inputs", "wanted"),
    [
        (case(f"vcast {UNARY}", a="2xf32", o="2xi8"), [[2.5001, 0.50001]], [[2, 0]]),
        (case(f"vdiv {BINARY}", a="2xi64", b="2xi64", o="2xi64"), [[0, -7], [0, 2]], [[0, -3]]),
        (case(f"vshr {BINARY} round : true", a="1xi64", b="i64", o="1xi64"), [[7], 1], [[3]]),
        (case(f"vrec {UNARY}", a="2xf32", o="2xf32"), [[4, -0.5]], [[0.25, -2]]),
        (case("vrec ins[a] outs[a]", a="2xf32"), [[4, -0.5]], [[0.25, -2]]),
        (case(f"vabs {UNARY}", a="2xi16", o="2xi16"), [[-3, -32768]], [[3, -32768]]),
        (
            case(f"vcmp {BINARY} compare_mode = <lt>", a="2xi32", b="i32", o="2xi1"),
            [[1, 5], 3],
            [[True, False]],
        ),
        (
            case(f"vreduce <sum> {UNARY} reduce_dims = [0, 1]", a="2x2xi64", o="1x1xi64"),
            [[[1, 2], [3, 4]]],
            [[[10]]],
        ),
        (reduction("max_with_index_right", "4", 0, "f32"), [[1, 3, NAN, 9]], [[NAN], [1]]),
        (reduction("min_with_index_right", "3", 0, "f32"), [[INF, NAN, 0]], [[NAN], [0]]),
        (reduction("max_with_index_left", "4", 0, "f32"), [[1, 3, NAN, 9]], [[NAN], [2]]),
        (
            case("atomic_xchg ins[a] outs[g]", a="2xi32", g="2xi32"),
            [[7, 8], [1, 2]],
            [[1, 2], [7, 8]],
        ),
        (
            case("atomic_xchg ins[a] outs[g] mask[m]", m="2xi1", a="2xi32", g="2xi32"),
            [[False, True], [7, 8], [1, 2]],
            [[7, 2], [1, 8]],
        ),
        (
            case(f"vpad {UNARY} low[-1] high[2] pad_value %b : i32", a="2xi32", b="i32", o="3xi32"),
            [[1, 2], 9],
            [[2, 9, 9]],
        ),
    ],
    ids=lambda each: each.text if hasattr(each, "text") else "",
)
def test_numbers_are_the_vendor_s_whole_or_decomposed(each, inputs, wanted):
    given = each.inputs(0)
    given[: len(inputs)] = [np.array(x, y.dtype)[()] for x, y in zip(inputs, given, strict=False)]
    for text in (drained(each.kernel()), after(each.kernel(), "inject-sync")):
        np.testing.assert_equal([x.tolist() for x in run(text, *given)[-len(wanted) :]], wanted)


def test_atomics_on_tensors_give_the_old_value(module):
    text = """func.func @k(%x: tensor<2xi32>, %m: tensor<2xi32>)
        -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
      %a = h.atomic_rmw ins[%x] outs[%m] atomic_kind = <add> -> tensor<2xi32>
      %b = h.atomic_xchg ins[%x] outs[%m] -> tensor<2xi32>
      %c = h.atomic_cas ins[%m, %x] outs[%m] -> tensor<2xi32>
      return %a, %b, %c : tensor<2xi32>, tensor<2xi32>, tensor<2xi32> }"""
    results = load(parse(expanded(module, text))).call("k", *np.int32([[7, 7], [1, 2]])).results
    assert [each.tolist() for each in results] == [[1, 2]] * 3


ON_A_GRID = "%block = hivm.hir.get_block_idx -> i64"
ADDING = "set_ctrl true at ctrl[8]; store ins[a] outs[g]; set_ctrl false at ctrl[8]"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (ADDING, 10 + 3 * 6),
        (f"set_ctrl true at ctrl[10]; {ADDING}", 6),
        ("set_atomic kind = <add>[type = i32]; store ins[a] outs[g]", 10 + 3 * 6),
        ("store ins[a] outs[g] atomic = <xor>", 10 ^ 6),
        ("atomic_rmw ins[a] outs[g] atomic_kind = <or>", 10 | 6),
        ("atomic_cas ins[a, a] outs[g]", 10),
    ],
)
def test_cores_update_one_place_in_turn(text, wanted):
    kernel = case(f"{ON_A_GRID}; {text}", a="8xi32", g="8xi32").kernel()
    synced = after(re.sub(r".*outs\(%a_ .*\n", "", kernel), "inject-sync")
    assert faults(synced) == []
    inputs = np.full(8, 6, "i4"), np.full(8, 10, "i4")
    assert run(synced, *inputs, cores=3)[1].tolist() == [wanted] * 8


def test_a_store_outside_the_atomic_mode_races_between_cores():
    kernel = case(f"{ON_A_GRID}; {ADDING}; store ins[a] outs[g]", a="8xi32", g="8xi32").kernel()
    synced = after(re.sub(r".*outs\(%a_ .*\n", "", kernel), "inject-sync")
    assert "on another core" in faults(synced)[0]
    with pytest.raises(IRError, match="race"):
        run(synced, *np.ones((2, 8), "i4"), cores=2)


def test_an_atomic_mode_that_the_hardware_lacks_is_an_error():
    each = case("set_atomic kind = <xor>[type = i32]; store ins[a] outs[g]", a="8xi32", g="8xi32")
    with pytest.raises(IRError, match="cannot set xor of i32"):
        run(drained(each.kernel()), *each.inputs(0))
    assert "cannot set xor of i32" in faults(drained(each.kernel()))[0]


def test_no_sync_around_a_composite_orders_its_parts():
    kernel = case(f"vcast {UNARY}", a="8xf32", o="8xi8").kernel()
    assert "becomes several ops" in faults(drained(kernel))[0]
    synced = after(kernel, "inject-sync")
    assert (faults(synced), synced.count("vcast"), after(synced, "inject-sync")) == ([], 2, synced)


@pytest.mark.parametrize(
    ("each", "message"),
    [
        (case("store ins[a] outs[g] atomic = <umax>", a="8xf32", g="8xf32"), "-hivm-decompose-op"),
        (case(f"vabs {UNARY} transpose = [1, 0, 2]", a="2x3x8xi64", o="3x2x8xi64"), "'transpose'"),
    ],
)
def test_what_cannot_be_lowered_rightly_is_refused(each, message):
    with pytest.raises(IRError, match=message):
        after(each.kernel(), "inject-sync")
    assert faults(drained(each.kernel()))


TAIL = f"""func.func @k(%x: gm<8xf32>, %y: gm<8xi8>, %n: index) {ENTRY} {{
  %zero = arith.constant 0 : i64
  %far = arith.constant 64 : i64
  %a = h.pointer_cast(%zero) : ub<8xf32>
  %b = h.pointer_cast(%far) : ub<8xi8>
  %s = memref.subview %a[0] [%n] [1] : ub<8xf32> to ub<?xf32>
  %t = memref.subview %b[0] [%n] [1] : ub<8xi8> to ub<?xi8>
  h.load ins[%x] outs[%a]
  h.load ins[%y] outs[%b]
  h.vcast ins[%s] outs[%t]
  h.store ins[%b] outs[%y]
  return }}"""


@pytest.mark.parametrize("step", ["inject-sync", "reuse-allocations"])
def test_the_parts_of_a_planned_kernel_get_addresses(module, step):
    text = after(drained(expanded(module, TAIL)), step)
    assert "memref.alloc" not in text
    assert run(text, np.arange(8, dtype="f4"), np.zeros(8, "i1"), 3)[1].tolist()[:4] == [0, 1, 2, 0]


def padded(module, at, settings):
    view = "memref<2xf32, strided<[1], offset: ?>, #hivm.address_space<ub>>"
    text = f"""func.func @k(%x: gm<2xf32>, %y: gm<8xf32>, %n: index, %p: i1) {ENTRY} {{
      %pad = arith.constant 9.0 : f32
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %a = memref.alloc() : ub<8xf32>
      %low = memref.subview %a[0] [3] [1] : ub<8xf32> to ub<3xf32>
      %v = memref.subview %a[{at}] [2] [1] : ub<8xf32> to {view}
      h.load ins[%y] outs[%a]
      h.vadd ins[%low, %low] outs[%low]
      h.load ins[%x] outs(%v : {view}) pad_mode = <PadValue> pad_value = %pad : f32 {settings}
      h.store ins[%a] outs[%y]
      return }}"""
    return after(expanded(module, text), "inject-sync")


@pytest.mark.parametrize(
    ("at", "settings", "wanted"),
    [
        ("%c3", "left_padding_num = %c2 : index", [4, 9, 9, 1, 1, 2, 2, 2]),
        ("%n", "left_padding_num = %n : index", [9, 9, 9, 1, 1, 2, 2, 2]),
        ("%c3", "init_out_buffer = true", [9, 9, 9, 1, 1, 9, 9, 9]),
        ("%c3", "init_out_buffer = true init_condition = %p : i1", [4, 4, 4, 1, 1, 2, 2, 2]),
    ],
)
def test_padding_outside_the_view_is_written_and_synced(module, at, settings, wanted):
    inputs = np.ones(2, "f4"), np.full(8, 2, "f4"), 3, np.False_
    assert run(padded(module, at, settings), *inputs)[1].tolist() == wanted


def test_left_padding_stays_in_its_buffer(module):
    text = padded(module, "%c2", "left_padding_num = %c3 : index")
    assert faults(text)
    with pytest.raises(IRError, match="out-of-bounds"):
        run(text, np.ones(2, "f4"), np.ones(8, "f4"), 3, np.False_)


def nest(module, rng):
    """Two loops whose bounds wrap, around a multi-buffer. Each turn adds one to the output."""
    bound = rng.choice(["minui", "minsi", "maxui", "remui", "divui", "shrui", "xori", "andi"])
    lower, upper = rng.choice([("%odd", "%c8"), ("%c1", "%odd")])
    text = f"""func.func @k(%x: gm<8xf32>, %y: gm<8xf32>, %n: i32) {ENTRY} {{
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c8 = arith.constant 8 : index
      %one = arith.constant 1 : i32
      %p = arith.constant 0 : i64
      %q = arith.constant 256 : i64
      scf.for %i = %one to %n step %one : i32 {{
        %left = arith.subi %n, %i : i32
        %wide = arith.{rng.choice(["index_cast", "index_castui"])} %left : i32 to index
        %odd = arith.{bound} %wide, %c3 : index
        scf.for %j = {lower} to {upper} step {rng.choice(["%c1", "%c3"])} {{
          %t = h.pointer_cast(%p, %q) : ub<8xf32>
          h.load ins[%x] outs[%t]
          h.store ins[%t] outs[%y] atomic = <add>
        }}
      }}
      return }}"""
    return expanded(module, text)


def rotated(module, seed):
    return after(nest(module, random.Random(seed)), "inject-sync", "hivm-enable-multi-buffer")


@pytest.mark.parametrize("seed", range(16))
def test_buffers_take_turns_whatever_the_bounds_come_from(module, seed):
    inputs = np.ones(8, "f4"), np.zeros(8, "f4"), np.int32(7)
    wanted = run(drained(nest(module, random.Random(seed))), *inputs)[1]
    assert run(rotated(module, seed), *inputs)[1].tolist() == wanted.tolist()


def through_vendor(texts, *passes):
    flags = [f"--{each}" for each in passes]
    return bishengir_opt("// -----\n".join(texts), "--split-input-file", *flags).split("// -----\n")


@needs_ascend
def test_the_vendor_reads_the_turns(module):
    texts = through_vendor([rotated(module, seed) for seed in range(16)])
    assert ["scf.for" in text for text in texts] == [True] * 16


def as_the_vendor_runs_it(texts):
    """Its compiler decomposes both before and after it makes loops."""
    passes = "hivm-decompose-op", "hivm-lower-to-loops", "hivm-decompose-op"
    return through_vendor(texts, *passes)


def outcome(text, inputs):
    return [each.astype("f8") if each.dtype.kind == "V" else each for each in run(text, *inputs)]


@needs_ascend
def test_each_op_is_on_the_vendor_s_pipe():
    whole = [each for each in cases() if not any(map(is_composite, each.ops()))]
    lowered = through_vendor([each.kernel() for each in whole], "hivm-lower-to-loops")
    assert len(whole) > 500
    for each, text in zip(whole, lowered, strict=True):
        is_loop = any(op.is_scalar_loop for op in each.ops() if isinstance(op, Work))
        assert is_loop == ("scf.for" in text), each


@needs_ascend
def test_numbers_and_verdicts_are_the_same_after_the_vendor_s_passes():
    def changes(op):
        return is_composite(op) or (isinstance(op, Work) and op.is_scalar_loop)

    # The linter cannot bound the index with which a scalar loop looks into `indices`.
    chosen = [e for e in cases() if any(map(changes, e.ops())) and "indices" not in e.text]
    if not IS_THOROUGH:
        chosen = list({each.text[:16]: each for each in chosen}.values())
    assert len(chosen) > 25
    synced = [after(each.kernel(), "inject-sync") for each in chosen]
    lowered = as_the_vendor_runs_it([each.kernel() for each in chosen] + synced)
    for each, ours, theirs, both in zip(
        chosen, synced, lowered, lowered[len(chosen) :], strict=False
    ):
        assert (faults(ours), faults(both)) == ([], []), each
        for inputs in map(each.inputs, (0, 1)):
            wanted = outcome(drained(theirs), inputs)
            for text in (drained(each.kernel()), both):
                for got, right in zip(outcome(text, inputs), wanted, strict=True):
                    np.testing.assert_array_equal(got, right, str(each))
