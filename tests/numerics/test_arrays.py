import numpy as np
import pytest

from pyrepro_opt.ir.constants import Blob, DenseAttr, FloatAttr, ResourceAttr
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import F32, I1, I32, FloatType, IntegerType, TensorType
from pyrepro_opt.numerics.arrays import array_of, attribute_of, from_bytes, to_bytes


@pytest.mark.parametrize("name", [name for name, each in FORMATS.items() if each.width <= 16])
def test_small_floats_have_the_values_that_the_text_gives_them(name):
    type = FloatType(name)
    for bits in range(0, 2**type.width, 1 if type.width <= 8 else 257):
        attribute = FloatAttr(bits, type)
        np.testing.assert_equal(float(array_of(attribute)), attribute.value)
        assert attribute_of(array_of(attribute), type) is attribute


@pytest.mark.parametrize("width", [2, 4, 8, 24, 33, 64])
def test_dense_integers_are_sign_extended(width):
    attribute = DenseAttr.of_bits(TensorType((1, 3), IntegerType(width)), [-2, 1, 0])
    assert array_of(attribute).tolist() == [[-2, 1, 0]]
    assert attribute_of(array_of(attribute), attribute.type) is attribute


def test_a_splat_takes_no_memory():
    array = array_of(DenseAttr.of_bits(TensorType((2**20, 2**20), I32), [7]))
    assert (array[5, 5], array.strides) == (7, (0, 0))


def test_a_resource_needs_its_data():
    attribute = ResourceAttr(TensorType((2,), F32), blob := Blob("weights"))
    with pytest.raises(ValueError, match="weights> is not in the file"):
        array_of(attribute)
    blob.data = np.float32([1, 2]).tobytes()
    assert array_of(attribute).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("element", "numbers", "raw"),
    [
        (I1, [1, 0, 1], [1, 0, 1]),
        (IntegerType(2), [1, -1, 0, -2, 1], [0b10001101, 1]),
        (IntegerType(4), [1, -2, 7], [0xE1, 7]),
        (IntegerType(4, "u"), [1, 14], [0xE1]),
        (FloatType("f4E2M1FN"), [0.5, -6], [0xF1]),
        (I32, [-2], [254, 255, 255, 255]),
    ],
)
def test_device_layout(element, numbers, raw):
    array = from_bytes(np.array(raw, np.uint8), element, [len(numbers)])
    assert array.tolist() == numbers
    assert to_bytes(array, element).tolist() == raw


def test_whole_bytes_are_viewed_in_place():
    raw = np.zeros(12, np.uint8)
    from_bytes(raw, I32, [2])[1] = 9
    assert raw[4] == 9
    with pytest.raises(ValueError, match="4xi32 takes 16 bytes, but there are only 12"):
        from_bytes(raw, I32, [4])
