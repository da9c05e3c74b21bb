"""Weights that lie outside of the IR, in the files that `--parameters` names."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

import numpy as np

from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Machine


class _Stored(NamedTuple):
    path: str
    offset: int
    size: int


class Parameters:
    """External weights in safetensors files, which are mapped and not copied."""

    def __init__(self, machine: Machine) -> None:
        self._stored: dict[tuple[str, str], _Stored] = {}
        for given in machine.options.parameters:
            scope, _, path = given.partition("=") if "=" in given else ("", "", given)
            try:
                self._stored |= {(scope, key): place for key, place in _index(path).items()}
            except OSError as error:
                raise UsageError(f"cannot read {path}: {error.strerror}") from None
            except (ValueError, KeyError, TypeError, AttributeError):
                raise UsageError(f"{path} is not a whole safetensors file") from None

    def read(self, scope: str, key: str, offset: int, length: int, whole: bool = False) -> Array:
        """Writing to the result leaves the file alone. With `whole`, no bytes may be left over."""
        name = f'"{scope}"::"{key}"' if scope else f'"{key}"'
        if not (stored := self._stored.get((scope, key))):
            flag = f"--parameters={f'{scope}=' if scope else ''}FILE.safetensors"
            hint = nearest(key, [known for within, known in self._stored if within == scope])
            raise ValueError(f"needs the parameter {name}{hint or f'; give it with {flag}'}")
        if offset < 0 or offset + length > stored.size or (whole and length != stored.size):
            has = f"{stored.path} has {stored.size}"
            raise ValueError(f"needs {offset + length} bytes of the parameter {name}, but {has}")
        if not length:
            return np.zeros(0, np.uint8)
        return np.memmap(stored.path, np.uint8, "c", stored.offset + offset, (length,))


def _index(path: str) -> dict[str, _Stored]:
    """The file is the length of a JSON header, that header, and then the data."""
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        start = 8 + int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(min(start, size) - 8))
    ranges = {key: entry["data_offsets"] for key, entry in header.items() if key != "__metadata__"}
    if any(not 0 <= begin <= end <= size - start for begin, end in ranges.values()):
        raise ValueError("a tensor lies outside of the file")
    return {key: _Stored(path, start + begin, end - begin) for key, (begin, end) in ranges.items()}
