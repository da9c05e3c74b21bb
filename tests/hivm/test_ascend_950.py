"""The 950's variant of HIVM, and its functions of `vector` ops."""

from pathlib import Path

import pytest
import vendors

import pyrepro_opt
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
            printed = print_document(pyrepro_opt.parse(given), PrintOptions(generic=generic))
            assert as_the_vendor_reads(printed) == wanted


def reading(transfer):
    return pyrepro_opt.parse(f"""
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
    with pytest.raises(pyrepro_opt.IRError, match=message):
        reading(transfer)
