"""Reads the values of `--input` and `--expected-output`, in iree-run-module's spellings."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import prod
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.floats import FORMATS
from pyrepro_opt.ir.types import FloatType, IntegerType, TensorType
from pyrepro_opt.numerics.arrays import Array, byte_size, from_bytes
from pyrepro_opt.run.calling import conform


def read_inputs(texts: Iterable[str], what: str = "input") -> list[Any]:
    """Arrays, bare numbers, and None for `(null)` and `(ignored)`. Raises UsageError."""
    reader, values = _Reader(), []
    for text in texts:
        try:
            values += reader.values(text.strip())
        except (ValueError, OSError, EOFError, OverflowError, MemoryError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error)
            raise UsageError(
                f"cannot read the {what} '{text[:80]}': {reason or 'it is too large'}"
            ) from None
    return values


class _Reader:
    """`@FILE` reads from a file's start. `+FILE` and `*FILE` go on where the last read ended."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}

    def values(self, text: str) -> list[Any]:
        if text in ("(null)", "(ignored)"):
            return [None]
        if text.startswith("*") and not re.match(r"\*\d+(=|$)", text):
            with self._opened(text) as file:
                return list(_remaining_arrays(file))
        if _names_file(text):
            with self._opened(text) as file:
                return [_next_array(file)]
        # `&` asks IREE for a plain buffer. Here the argument's type says that.
        head, has_type, body = text.removeprefix("&").strip('"').partition("=")
        if not has_type and _is_number(head):
            return [_number(head)]
        if not has_type and not re.search(r"\dx|^[a-z]+\d+$", head):
            raise ValueError("it is no number, no typed value such as 2xf32=1, and no @FILE")
        return [self._typed(head.strip(), body.strip())]

    @contextmanager
    def _opened(self, text: str) -> Iterator[BinaryIO]:
        mark, path = text[0], text[1:]
        with open(path, "rb") as file:
            if mark != "@":
                file.seek(self._positions.get(path, 0))
            yield file
            self._positions[path] = file.tell()

    def _typed(self, head: str, body: str) -> Array:
        match = re.fullmatch(r"((?:\d+x)*)(?:[su]?i(\d{1,2})|\*(8|16)|(\w+))", head)
        if not match or not (match[2] or match[3] or match[4] in FORMATS):
            raise ValueError(f"'{head}' is not a shape and an element type, such as 2x3xf32")
        shape, width = tuple(map(int, match[1].split("x")[:-1])), match[2] or match[3]
        element = IntegerType(int(width)) if width else FloatType(match[4])
        if _names_file(body):
            with self._opened(body) as file:
                array = _raw_array(file, element, shape)
        else:
            words = re.findall(r"[^\s,\[\]]+", body) or ["00" * byte_size(element, ())]
            if len(words) not in (1, prod(shape)):
                raise ValueError(f"{head} has {prod(shape)} elements, not {len(words)}")
            flat = np.stack([_element(word, element, bool(match[3])) for word in words])
            array = np.broadcast_to(flat[0], shape) if len(words) == 1 else flat.reshape(shape)
        return array.view(f"V{array.itemsize}") if match[3] else array


def _names_file(text: str) -> bool:
    first = re.split(r"[\s,\[\]]", text)[0]
    return text.startswith("@") or (text.startswith("+") and not _is_number(first))


def _left_in(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def _next_array(file: BinaryIO) -> Array:
    start, magic = file.tell(), file.read(len(np.lib.format.MAGIC_PREFIX))
    if not magic:
        raise ValueError("the file has no more arrays" if start else "the file is empty")
    if magic != np.lib.format.MAGIC_PREFIX:
        raise ValueError("it is no .npy file; raw bytes need a type, as in 2xf32=@FILE")
    file.seek(start)
    try:
        array = np.lib.format.read_array(file, allow_pickle=False)
    except (TokenError, SyntaxError, TypeError):
        raise ValueError("its header is damaged") from None
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def _remaining_arrays(file: BinaryIO) -> Iterator[Array]:
    while _left_in(file):
        yield _next_array(file)


def _raw_array(file: BinaryIO, element: Type, shape: tuple[int, ...]) -> Array:
    if (size := byte_size(element, shape)) > (left := _left_in(file)):
        raise ValueError(f"it takes {size} bytes, but the file has only {left} left")
    if file.name.endswith(".npy"):
        raise ValueError("an .npy file has a type of its own; leave out the part before '@'")
    return from_bytes(np.frombuffer(file.read(size), np.uint8), element, shape)


def _element(word: str, type: Type, is_opaque: bool) -> Array:
    if is_opaque:
        if len(raw := bytes.fromhex(word)) != (size := byte_size(type, ())):
            raise ValueError(f"'{word}' is not {2 * size} hexadecimal digits")
        return from_bytes(np.frombuffer(raw, np.uint8), type, ())
    return conform(_number(word), TensorType((), type))


def _is_number(word: str) -> bool:
    try:
        _number(word)
    except ValueError:
        return False
    return True


def _number(word: str) -> float:
    word = {"true": "1", "false": "0"}.get(word.strip(), word.strip())
    if re.fullmatch(r"[-+]?(0x[\da-fA-F]+|\d+)", word):
        return int(word, 16 if "x" in word else 10)
    try:
        return float(word)
    except ValueError:
        raise ValueError(f"'{word}' is not a number") from None
