"""The 950's variant of HIVM, and its functions of `vector` ops."""

from pathlib import Path

import numpy as np
import pytest
import vendors

import pyrepro_opt
from pyrepro_opt import IRError, load, parse
from pyrepro_opt.dialects.vector.transfers import Transfer
from pyrepro_opt.ir.effects import known
from pyrepro_opt.text.printer import PrintOptions, print_document

TESTDATA = Path(__file__).parents[2] / "testdata"


def as_the_vendor_reads(text):
    return vendors.run("bishengir-opt-a5", "--mlir-print-op-generic", text=text)


@vendors.needs_ascend
def test_the_vendor_takes_back_either_form_of_either_form():
    text = (TESTDATA / "hivm/ascend-950.mlir").read_text()
    wanted = as_the_vendor_reads(text)
    for given in (text, wanted):
        for generic in (False, True):
            printed = print_document(parse(given), PrintOptions(generic=generic))
            assert as_the_vendor_reads(printed) == wanted


def reading(transfer):
    return parse(f"""
        func.func @f(%m: memref<6x10xf32>, %i: index, %pad: f32, %any: vector<64xi1>) {{
          %c4 = arith.constant 4 : index
          %few = vector.constant_mask [3] : vector<64xi1>
          %column = vector.constant_mask [2, 1] : vector<64x1xi1>
          %v = vector.transfer_read {transfer}
          return
        }}""")


INSIDE, ROW = "in_bounds = [true]", ": memref<6x10xf32>, vector<64xf32>"
MAPPED = "in_bounds = [true, true], permutation_map = affine_map<(i, j) ->"
WIDE = ": memref<6x10xf32>, vector<1x64xf32>"


@pytest.mark.parametrize(
    ("transfer", "sizes"),
    [
        (f"%m[%i, %i], %pad, %few {{{INSIDE}}} {ROW}", (1, 3)),
        (f"%m[%i, %c4], %pad {ROW}", (1, 6)),
        (f"%m[%i, %i], %pad {ROW}", None),
        (f"%m[%i, %i], %pad, %any {{{INSIDE}}} {ROW}", None),
        (f"%m[%i, %i], %pad, %column {{{MAPPED} (j, i)>}} {WIDE}", (2, 1)),
        (f"%m[%i, %i], %pad {{{MAPPED} (i, 0)>}} {WIDE}", (1, 1)),
    ],
)
def test_a_transfer_declares_the_box_of_its_lanes(transfer, sizes):
    (op,) = reading(transfer).root.walk(Transfer)
    (read,) = op.effects()
    assert (read.part and tuple(map(known, read.part.sizes))) == sizes


@pytest.mark.parametrize(
    ("transfer", "message"),
    [
        (f"%m[%i], %pad {ROW}", "an index for each axis"),
        (f"%m[%i, %i], %pad, %column {ROW}", "a mask of the shape"),
        (f"%m[%i, %i], %pad {{{MAPPED} (i, i)>}} {WIDE}", "cannot lay"),
        (f"%m[%i, %i], %pad {{{INSIDE}}} {WIDE}", "an 'in_bounds' for each axis"),
    ],
)
def test_a_malformed_transfer_is_refused(transfer, message):
    with pytest.raises(IRError, match=message):
        reading(transfer)


def computed(body, given, result, numbers):
    """What the body of a vector function leaves in %r, from the tensor %all or the vector %a."""
    element = given.rpartition("x")[2]
    start, corner = (", ".join(["%c0"] * type.count("x")) for type in (given, result))
    signature = f"(%all: tensor<{given}>) -> tensor<{result}>"
    program = load(
        parse(f"""
        func.func private @vf{signature} attributes {{hivm.vector_function}} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %pad = arith.constant {"9.0" if element[0] == "f" else 9} : {element}
          %a = vector.transfer_read %all[{start}], %pad : tensor<{given}>, vector<{given}>
          {body}
          %empty = tensor.empty() : tensor<{result}>
          %out = vector.transfer_write %r, %empty[{corner}] : vector<{result}>, tensor<{result}>
          return %out : tensor<{result}>
        }}
        func.func @kernel{signature} attributes {{hacc.entry}} {{
          hivm.hir.set_ctrl false at ctrl[60]
          %out = call @vf(%all) : (tensor<{given}>) -> tensor<{result}>
          return %out : tensor<{result}>
        }}""")
    )
    dtype = ("float" if element[0] == "f" else "int") + element[1:]
    return program.call("kernel", np.array(numbers, dtype)).results[0].tolist()


def marked(mode, saturates="false", signs="si2si"):
    return (
        f"{{enable_saturate = {saturates}, round_mode = #hfusion.round_mode<{mode}>,"
        f" unsigned_mode = #hfusion.unsigned_mode<{signs}>}}"
    )


@pytest.mark.parametrize(
    ("cast", "given", "result", "numbers", "wanted"),
    [
        (f"fptosi %a {marked('ceil')}", "2xf32", "2xi32", [1.25, -1.75], [2, -1]),
        (f"fptosi %a {marked('rint')}", "2xf32", "2xi32", [2.5, -1.75], [2, -2]),
        (f"trunci %a {marked('trunc')}", "2xi32", "2xi8", [300, -200], [44, 56]),
        (f"trunci %a {marked('rint', 'true')}", "2xi32", "2xi8", [300, -200], [127, -128]),
        (f"trunci %a {marked('rint', 'true', 'si2ui')}", "2xi32", "2xi8", [300, -200], [-1, 0]),
        (f"uitofp %a {marked('rint')}", "2xi8", "2xf16", [-1, 3], [255, 3]),
    ],
)
def test_a_marked_cast_follows_its_marks(cast, given, result, numbers, wanted):
    body = f"%r = arith.{cast} : vector<{given}> to vector<{result}>"
    assert computed(body, given, result, numbers) == wanted


def test_a_marked_cast_is_not_folded_as_a_plain_one():
    document = parse(f"""
        func.func @f() -> i32 {{
          %a = arith.constant 1.25 : f32
          %r = arith.fptosi %a {marked("ceil")} : f32 to i32
          return %r : i32
        }}""")
    pyrepro_opt.transform(document, "canonicalize")
    assert load(document).call("f").results[0] == 2


TILE, REDUCE = [[1, -2, 3], [4, 5, -6]], "%s = vector.broadcast %pad : i32 to vector<2xi32>\n%r ="
TO_COLUMN, READ = "[1] : vector<2x3xi32> to vector<2xi32>", "%r = vector.transfer_read %all"


@pytest.mark.parametrize(
    ("body", "result", "wanted"),
    [
        (f"{REDUCE} vector.multi_reduction <add>, %a, %s {TO_COLUMN}", "2xi32", [11, 12]),
        (f"{REDUCE} vector.multi_reduction <maxui>, %a, %s {TO_COLUMN}", "2xi32", [-2, -6]),
        (
            f"{REDUCE} vector.multi_reduction <maxsi>, %a, %s {{withoutInitMergeOp}} {TO_COLUMN}",
            "2xi32",
            [3, 5],
        ),
        (f"{READ}[%c1, %c1], %pad : tensor<2x3xi32>, vector<4xi32>", "4xi32", [5, -6, 9, 9]),
        (
            f"%m = vector.create_mask %c1, %c1 : vector<2x3xi1>\n{READ}[%c0, %c1], %pad, %m"
            f" {{{MAPPED} (j, i)>}} : tensor<2x3xi32>, vector<3x2xi32>",
            "3x2xi32",
            [[-2, 9], [9, 9], [9, 9]],
        ),
        (
            f"{READ}[%c0, %c1], %pad {{{MAPPED} (i, 0)>}} : tensor<2x3xi32>, vector<2x2xi32>",
            "2x2xi32",
            [[-2, -2], [5, 5]],
        ),
        (
            "%z = arith.subi %a, %a : vector<2x3xi32>\n%r = arith.divsi %z, %z : vector<2x3xi32>",
            "2x3xi32",
            [[0] * 3] * 2,
        ),
    ],
)
def test_vector_ops(body, result, wanted):
    assert computed(body, "2x3xi32", result, TILE) == wanted


def test_a_lane_that_is_promised_to_be_in_bounds_must_be():
    body = f"{READ}[%c1, %c1], %pad {{{INSIDE}}} : tensor<2x3xi32>, vector<4xi32>"
    with pytest.raises(IRError, match="out-of-bounds"):
        computed(body, "2x3xi32", "4xi32", TILE)


def through_unit_flags(module, *steps):
    """Runs `mmadL1`s and `fixpipe`s on one accumulator, with no flag between M and FIX."""
    lines = []
    for count, step in enumerate(steps):
        op, mode = step.split()
        mode = f"unit_flag_mode([#hivm.unit_flag<{UNIT_MODES[mode]}>])"
        if op == "mmad":
            lines += [f"h.mmadL1 ins[%a, %a, %no, %n, %n, %n] outs[%c] {mode}"]
        else:
            target = "%x" if count < 2 else "%y"
            lines += [f"h.fixpipe {{enable_nz2nd}} ins[%c] outs[{target}] {mode}"]
    root = module(f"""
        func.func @f(%a: cbuf<16x16xf16>, %c: cc<16x16xf32>, %x: gm<16x16xf32>, %y: gm<16x16xf32>,
                     %no: i1, %n: index) attributes {{hacc.entry}} {{
          {chr(10).join(lines)}
          h.pipe_barrier[<PIPE_ALL>]
          return
        }}""")
    zeros = np.zeros((16, 16), np.float32)
    program = load(pyrepro_opt.Document(root), schedule="adversarial")
    after = program.call("f", np.eye(16, dtype=np.float16), zeros, zeros, zeros, 0, 16).arguments
    return after[2][0, 0], after[3][0, 0]


UNIT_MODES = {"off": "DISABLED", "checks": "ENABLED_WITHOUT_UPDATE", "flips": "ENABLED_WITH_UPDATE"}


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ("mmad flips,fix flips,mmad flips,fix flips", (1, 2)),
        ("mmad off,mmad checks,mmad flips,fix flips", (0, 3)),
        ("mmad flips,fix checks,fix flips", (1, 1)),
        ("fix flips,mmad flips", (1, 0)),
    ],
)
def test_unit_flags_hand_an_accumulator_over(module, steps, wanted):
    assert through_unit_flags(module, *steps.split(",")) == wanted


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        ("mmad flips,fix off", "race"),
        ("mmad flips,fix flips,mmad off", "race"),
        ("mmad checks,fix flips", "deadlock"),
        ("mmad flips,mmad flips,fix checks", "deadlock"),
        ("mmad flips,fix checks", "unbalanced-flag"),
    ],
)
def test_unit_flags_that_do_not_pair_up_stop_a_run(module, steps, kind):
    with pytest.raises(IRError, match=f"error: {kind}"):
        through_unit_flags(module, *steps.split(","))


def test_a_tensor_goes_into_tiles_and_back():
    plain, tiled = "#hivm.data_layout<ND>", "#hivm.data_layout<Fractal, fractalSizes = [2, 2]>"
    program = load(
        parse(f"""
        func.func @f(%x: tensor<3x4xi32>) -> (tensor<2x2x2x2xi32>, tensor<3x4xi32>) {{
          %t = hivm.hir.convert_layout %x output_shape [2, 2, 2, 2]
              {{srcLayout = {plain}, dstLayout = {tiled}}}
              : (tensor<3x4xi32>) -> tensor<2x2x2x2xi32>
          %y = hivm.hir.convert_layout %t output_shape [3, 4]
              {{srcLayout = {tiled}, dstLayout = {plain}}}
              : (tensor<2x2x2x2xi32>) -> tensor<3x4xi32>
          return %t, %y : tensor<2x2x2x2xi32>, tensor<3x4xi32>
        }}""")
    )
    tiles, back = program.call("f", x := np.arange(12, dtype=np.int32).reshape(3, 4)).results
    assert tiles[1].tolist() == [[[2, 3], [6, 7]], [[10, 11], [0, 0]]]
    assert back.tolist() == x.tolist()
