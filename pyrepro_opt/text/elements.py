"""Reads numbers and the contents of `dense<...>`, once their type is known."""

from __future__ import annotations

import re
import struct
from contextvars import ContextVar

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import DenseAttr, DenseStringsAttr, ElementsAttr, nested, storage_size
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.kinds import fitted
from pyrepro_opt.ir.types import (
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    bit_width,
)
from pyrepro_opt.text.lexemes import STRING, Hex, integer, unquote
from pyrepro_opt.text.regexes import compiled

_SCALAR = rf"({STRING}|-?0x[\da-fA-F]+|-?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?|true|false)|//[^\r\n]*"
_DECIMAL = r"[\[\s]*+-?\d++\.\d*+(?:[eE][-+]?\d++)?+[]\s]*+"
_DECIMALS = compiled(f"{_DECIMAL}(?:,{_DECIMAL})*+")
_WITHOUT_BRACKETS = str.maketrans("", "", "[]")
_ONLY_POINTS_AND_PUNCTUATION = str.maketrans("", "", "0123456789eE+- \t\r\n")
_STRUCT_CODES = {"f16": "e", "f32": "f", "f64": "d"}

MAX_CONSTANT_WIDTH = 8192
"""Any such integer has few enough digits for Python to print it."""


class BooleanHex:
    """How one text spells booleans in hex: the older MLIR packs eight to a byte, and the newer
    gives each a byte. The length tells which, but for one byte and up to eight elements."""

    def __init__(self, older: bool) -> None:
        self.older = older
        """How to take data whose length does not tell."""
        self.was_in_doubt = False
        self.was_packed = False

    def read(self, data: bytes, count: int) -> bytes:
        """One byte for each element, or one for them all."""
        is_packed = len(data) == (count + 7) // 8 != count and data not in (b"\0", b"\xff")
        if is_packed and len(data) == 1:
            self.was_in_doubt, is_packed = True, self.older
        if not is_packed:
            return data.translate(b"\0" + b"\1" * 255)
        self.was_packed = True
        digits = f"{int.from_bytes(data, 'little'):0{8 * len(data)}b}"[: -count - 1 : -1]
        return digits.encode().translate(bytes.maketrans(b"01", b"\0\1"))


boolean_hex: ContextVar[BooleanHex | None] = ContextVar("boolean_hex", default=None)
"""That of the text being read. An op's directive reads elements too, and is given no parser."""


def _check_width(type: Type) -> None:
    if isinstance(type, IntegerType) and type.width > MAX_CONSTANT_WIDTH:
        raise ValueError(f"this constant is wider than the limit of {MAX_CONSTANT_WIDTH} bits")


def scalar_bits(number: float, type: Type) -> int:
    """A literal as an integer of `type`, or as the bits of a float."""
    if isinstance(type, FloatType):
        if isinstance(number, float):
            return FORMATS[type.name].to_bits(number)
        if not isinstance(number, Hex):
            raise ValueError(f"a float needs a decimal point: {number}.0")
        if not 0 <= number < 1 << type.width:
            raise ValueError(f"these bits do not fit in {type}")
        return int(number)
    if not isinstance(type, (IndexType, IntegerType)):
        raise ValueError(f"a number cannot have the type {type}")
    if isinstance(number, float):
        raise ValueError(f"a float cannot have the type {type}")
    _check_width(type)
    return fitted(number, type)


def read_elements(text: str, type: Type) -> ElementsAttr:
    if not isinstance(type, ShapedType) or type.count is None:
        raise ValueError(f"a constant needs a type of static shape, not {type}")
    _check_width(type.element)
    is_numeric = bit_width(type.element) is not None
    if is_numeric and text.startswith('"0x') and text.endswith('"'):
        return _from_hex(text[3:-1], type)
    if (floats := _plain_floats(text, type)) is not None:
        return floats
    pieces = compiled(_SCALAR).split(text)
    scalars = [piece for piece in pieces[1::2] if piece]
    if is_numeric and len(scalars) == 1 and scalars[0].startswith('"0x'):
        return _from_hex(scalars[0][3:-1], type)
    pieces[1::2] = ["x" if piece else "" for piece in pieces[1::2]]
    _check_shape("".join("".join(pieces).split()), type, len(scalars))
    if not is_numeric:
        if any(scalar[0] != '"' for scalar in scalars):
            raise ValueError(f"the elements of {type} are written as strings")
        return DenseStringsAttr(type, tuple(map(unquote, scalars)))
    part = type.element.element if isinstance(type.element, ComplexType) else type.element
    return DenseAttr.of_bits(type, [scalar_bits(_number(each, part), part) for each in scalars])


def _plain_floats(text: str, type: ShapedType) -> DenseAttr | None:
    """Weights in decimal, with no Python call for each. None if the text has anything else."""
    code = isinstance(type.element, FloatType) and _STRUCT_CODES.get(type.element.name)
    if not code or not _DECIMALS.fullmatch(text):
        return None
    try:
        numbers = [*map(float, text.translate(_WITHOUT_BRACKETS).split(","))]
        data = struct.pack(f"<{len(numbers)}{code}", *numbers)
    except OverflowError:
        return None
    skeleton = text.translate(_ONLY_POINTS_AND_PUNCTUATION).replace(".", "x")
    _check_shape(skeleton, type, len(numbers))
    return DenseAttr(type, data)


def _number(lexeme: str, type: Type) -> float:
    if lexeme[0] in 'tf"':
        if lexeme[0] == '"' or bit_width(type) != 1:
            raise ValueError(f"{lexeme} is not a value of {type}")
        return int(lexeme == "true")
    return float(lexeme) if "." in lexeme else integer(lexeme)


def _check_shape(skeleton: str, type: ShapedType, scalars: int) -> None:
    """`skeleton` is the literal without layout, and with an x for each scalar."""
    item = "(x,x)" if isinstance(type.element, ComplexType) else "x"
    count = type.count or 0
    if skeleton == item or (count == 0 and re.fullmatch(r"[][,]*", skeleton)):
        return
    if scalars != count * item.count("x") or skeleton != nested([item] * count, type.shape, ","):
        raise ValueError(f"the elements do not have the shape of {type}")


def _from_hex(digits: str, type: ShapedType) -> DenseAttr:
    try:
        data = bytes.fromhex(digits)
    except ValueError:
        raise ValueError("hex data needs two hex digits for each byte") from None
    width = bit_width(type.element) or 0
    if width == 1:
        data = (boolean_hex.get() or BooleanHex(older=False)).read(data, type.count or 0)
    elif width < 8 and storage_size(type.element) == 1:  # Only the low bits count.
        data = data.translate(bytes(byte % (1 << width) for byte in range(256)))
    return DenseAttr(type, data)
