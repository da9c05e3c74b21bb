"""Inputs and results as text, in iree-run-module's spelling."""

from __future__ import annotations

import re
from math import prod
from typing import Any

import numpy as np

from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import FloatType, IntegerType, TensorType
from pyrepro_opt.run.calling import Array, conform, describe

_MOST_SHOWN = 1024


def read_input(text: str) -> Any:
    """`@x.npy`, `2x3xf32=1`, `2xi32=1 2` or a bare number. Raises UsageError."""
    try:
        if text.startswith("@"):
            return _load(text[1:])
        head, has_type, body = text.partition("=")
        return (
            _typed(head.strip(), body)
            if has_type or "x" in head.removeprefix("0x")
            else _number(text)
        )
    except (ValueError, OSError, EOFError, OverflowError, MemoryError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"cannot read the input '{text[:80]}': {reason}") from None


def _load(path: str) -> Array:
    with open(path, "rb") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def _number(word: str) -> float:
    word = {"true": "1", "false": "0"}.get(word.strip(), word.strip())
    if re.fullmatch(r"[-+]?(0x[\da-fA-F]+|\d+)", word):
        return int(word, 16 if "x" in word else 10)
    try:
        return float(word)
    except ValueError:
        raise ValueError(f"'{word}' is not a number") from None


def _typed(head: str, body: str) -> Array:
    match = re.fullmatch(r"((?:\d+x)*)(?:[su]?i(\d{1,2})|(\w+))", head)
    if not match or not (match[2] or match[3] in FORMATS):
        raise ValueError(f"'{head}' is not a shape and an element type, such as 2x3xf32")
    shape = tuple(map(int, match[1].split("x")[:-1]))
    scalar = TensorType((), IntegerType(int(match[2])) if match[2] else FloatType(match[3]))
    words = re.findall(r"[^\s,\[\]]+", body) or ["0"]
    if len(words) not in (1, prod(shape)):
        raise ValueError(f"{head} has {prod(shape)} elements, not {len(words)}")
    flat = np.stack([conform(_number(word), scalar) for word in words])
    return np.broadcast_to(flat[0], shape) if len(words) == 1 else flat.reshape(shape)


def show_array(array: Array) -> str:
    """`2x2xi32=[1 2][3 4]`, cut short after 1024 elements."""
    numbers = array.flat[:_MOST_SHOWN].tolist()
    items = [str(int(n)) if isinstance(n, int) else f"{n:G}" for n in numbers]
    separator = " "
    for size in reversed(array.shape[1:]) if items else ():
        items = [f"[{separator.join(items[i : i + size])}]" for i in range(0, len(items), size)]
        separator = ""
    return f"{describe(array)}={separator.join(items)}{'...' * (array.size > _MOST_SHOWN)}"
