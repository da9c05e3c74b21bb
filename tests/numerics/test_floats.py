import math
from pathlib import Path

import numpy as np
import pytest

from pyrepro_opt.dialects.arith.scalar import Scalar
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.types import BF16, F16, F32, F64, I1, I8, I32, I64, FloatType, element_of
from pyrepro_opt.numerics import floats
from pyrepro_opt.numerics.arrays import as_array, dtype_of
from pyrepro_opt.text.reader import read_document

pytestmark = pytest.mark.filterwarnings("error")
NAN, INF = math.nan, math.inf


@pytest.mark.parametrize("dialect", ["arith", "math", "complex"])
def test_every_op_maps_over_arrays_as_it_computes_on_scalars(dialect):
    path = Path(__file__).parents[2] / "testdata" / "dialects" / f"{dialect}.mlir"
    for op in read_document(Source(path.name, path.read_text())).root.walk(Scalar):
        arrays = [as_array(np.array([1, 2]), element_of(each.type)) for each in op.operands]
        scalars = [int(each[1]) if each.dtype.kind in "ib" else each[1] for each in arrays]
        results = zip(op.results, op.evaluate(*arrays), op.evaluate(*scalars), strict=True)
        for result, array, scalar in results:
            assert array.dtype == dtype_of(result.type), op
            assert isinstance(scalar, int if array.dtype.kind in "ib" else array.dtype.type), op
            np.testing.assert_equal(array[1], scalar, op.name)


@pytest.mark.parametrize(
    ("name", "operands", "wanted"),
    [
        ("maximumf", (-0.0, 0.0), 0.0),
        ("maximumf", (0.0, -0.0), 0.0),
        ("minimumf", (0.0, -0.0), -0.0),
        ("maximumf", (1, NAN), NAN),
        ("maxnumf", (NAN, 1), 1.0),
        ("minnumf", (1, NAN), 1.0),
        ("remf", (-7, 2), -1.0),
        ("round", (2.5,), 3.0),
        ("round", (-0.25,), -0.0),
        ("round", (-INF,), -INF),
        ("roundeven", (2.5,), 2.0),
        ("rsqrt", (0,), INF),
        ("log", (-1,), NAN),
        ("erf", (-0.0,), -0.0),
        ("erf", (-INF,), -1.0),
        ("erf", (NAN,), NAN),
        ("erfc", (INF,), 0.0),
        ("divf", (None, -1, 0), -INF),
        ("subf", ("downward", 1, 1), -0.0),
        ("addf", ("downward", 0.0, 0.0), 0.0),
        ("fpowi", (I64, -1, 2**62 + 1), -1.0),
        ("fpowi", (I32, 2, -2), 0.25),
    ],
)
def test_special_values(name, operands, wanted):
    for type in (BF16, F16, F32, F64):
        assert repr(float(getattr(floats, name)(type, *operands))) == repr(wanted)


def test_error_functions_are_accurate_in_double_precision():
    x = np.concatenate([np.random.default_rng(0).uniform(-7, 26, 2000), [1e-300, 1e-9]])
    np.testing.assert_allclose(floats.erf(F64, x), [*map(math.erf, x)], rtol=1e-15)
    np.testing.assert_allclose(floats.erfc(F64, x), [*map(math.erfc, x)], rtol=2e-15)


@pytest.mark.parametrize(
    ("predicate", "wanted"),
    [("olt", "1000"), ("one", "1010"), ("ord", "1110"), ("uge", "0111"), ("ueq", "0101"),
     ("une", "1011"), ("uno", "0001"), ("true", "1111"), ("false", "0000")],
)  # fmt: skip
def test_comparisons(predicate, wanted):
    result = floats.cmpf(F32, predicate, np.array([0, 1, 2, NAN], np.float32), np.float32(1))
    assert "".join(map(str, result.astype(int))) == wanted


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        (None, [2048, -2048, 2052, INF]),
        ("downward", [2048, -2050, 2050, 65504]),
        ("upward", [2050, -2048, 2052, INF]),
        ("toward_zero", [2048, -2048, 2050, 65504]),
        ("to_nearest_away", [2050, -2050, 2052, INF]),
    ],
)
def test_rounding_modes(mode, wanted):
    x = np.array([2049, -2049, 2051.5, 1e6], np.float32)
    assert floats.truncf(F32, F16, mode, x).tolist() == wanted


def test_results_are_rounded_just_once():
    assert floats.truncf(F64, BF16, None, np.float64(1 + 2**-8 + 2**-40)) == 1 + 2**-7
    assert floats.fma(F32, None, 1 + 2**-12, 1 + 2**-12, 2**-80) == 1 + 2**-11 + 2**-23
    assert floats.fma(F64, None, 1 + 2**-30, 1 - 2**-30, -1.0) == -(2**-60)
    assert floats.addf(F64, "upward", 1.0, 1e-300) == 1 + 2**-52
    assert floats.addf(F32, "toward_zero", 1.0, -1e-30) == 1 - 2**-24
    assert floats.sitofp(I64, BF16, 2**62 + 2**54 + 1) == 2.0**62 + 2.0**55


def test_conversions_to_and_from_integers():
    x = np.array([-1.9, 200.5, 1e30, NAN], np.float32)
    assert floats.fptosi(F32, I8, x).tolist() == [-1, 127, 127, 0]
    assert floats.fptoui(F32, I8, x).tolist() == [0, -56, -1, 0]
    assert floats.fptosi(F32, I64, x).tolist() == [-1, 200, 2**63 - 1, 0]
    assert floats.fptosi(F32, I1, x).tolist() == [1, 0, 0, 0]
    assert (floats.sitofp(I1, F32, 1), floats.uitofp(I1, F32, 1)) == (-1, 1)
    assert floats.uitofp(I64, F64, -1) == 2.0**64
    assert floats.bitcast(F32, I32, np.float32(-0.0)) == -(2**31)


def test_a_format_that_numpy_lacks_is_an_error():
    with pytest.raises(ValueError, match="cannot compute with elements of type f80"):
        floats.negf(FloatType("f80"), 1.0)
