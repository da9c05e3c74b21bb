"""Where each weight lies in a file of parameters. Only the file's table is read."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pyrepro_opt.ir.diagnostics import UsageError


class StoredWeight(NamedTuple):
    path: str
    offset: int
    size: int
    element: str | None = None
    """As MLIR spells it, or as the file does if MLIR cannot. None if the file does not say."""
    shape: tuple[int, ...] = ()
    pattern: bytes = b""
    """For a splat, which has no data in the file, the bytes that it repeats."""


_ELEMENTS = {
    "bool": "i1", "bfloat16": "bf16", "bf16": "bf16", "complex64": "complex<f32>",
    "c64": "complex<f32>", "complex128": "complex<f64>", "f8_e4m3": "f8E4M3FN",
    "f8_e5m2": "f8E5M2", "f8_e8m0": "f8E8M0FNU", "f4": "f4E2M1FN",
    **{f"{name}{n}": f"f{n}" for name in ("f", "float") for n in (16, 32, 64)},
    **{f"{name}{n}": f"i{n}" for name in ("i", "u", "int", "uint") for n in (8, 16, 32, 64)},
    **{
        f"{name}8_{kind.lower()}": f"f8{kind}"
        for name in ("f", "float")
        for kind in ("E4M3FN", "E4M3FNUZ", "E5M2", "E5M2FNUZ", "E8M0FNU")
    },
}  # fmt: skip
"""By the names of safetensors, numpy and PyTorch, in lower case."""


def entries_of(path: str) -> dict[str, StoredWeight]:
    """By key. The format goes by the file's name, as in IREE. Raises UsageError."""
    suffix = Path(path).suffix.lower()
    if suffix == ".gguf":
        advice = "`iree-convert-parameters` turns it into an .irpa file"
        raise UsageError(f"cannot read {path}: GGUF is not supported; {advice}")
    kind, read = {
        ".irpa": ("IREE parameter archive", _irpa),
        ".json": ("index of safetensors files", _shards),
    }.get(suffix, ("safetensors file", _safetensors))
    try:
        with open(path, "rb") as file:
            return dict(reversed(list(read(path, file))))  # The first entry with a key gives it.
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path} is not a whole {kind}: {error}") from None
    except (KeyError, TypeError, AttributeError, RecursionError, struct.error):
        raise UsageError(f"{path} is not a whole {kind}: its table is malformed") from None


def _inside(file: BinaryIO, offset: int, size: int, what: str) -> int:
    if not (type(offset) is type(size) is int and offset >= 0 and size >= 0):
        raise ValueError(f"{what} has no proper place")
    if offset + size > (end := os.fstat(file.fileno()).st_size):
        raise ValueError(f"{what} ends at byte {offset + size}, but the file has {end}")
    return offset


def _read(file: BinaryIO, offset: int, size: int, what: str) -> bytes:
    file.seek(_inside(file, offset, size, what))
    return file.read(size)


def _typed(entry: StoredWeight, description: Any) -> StoredWeight:
    if "dtype" not in description:
        return entry
    name, shape = description["dtype"], tuple(description["shape"])
    return entry._replace(element=_ELEMENTS.get(name.lower(), name), shape=shape)


def _safetensors(path: str, file: BinaryIO) -> Iterator[tuple[str, StoredWeight]]:
    """The file is the length of a JSON header, that header, and then the data."""
    length = int.from_bytes(_read(file, 0, 8, "its header"), "little")
    for key, item in json.loads(_read(file, 8, length, "its header")).items():
        if key != "__metadata__":
            begin, end = item["data_offsets"]
            _inside(file, begin, end - begin, f"'{key}'")
            offset = _inside(file, 8 + length + begin, end - begin, f"'{key}'")
            yield key, _typed(StoredWeight(path, offset, end - begin), item)


def _shards(path: str, file: BinaryIO) -> Iterator[tuple[str, StoredWeight]]:
    """The index names, for each key, the file beside it that holds it."""
    index, shards = json.load(file), dict[str, dict[str, StoredWeight]]()
    if "weight_map" not in index:
        raise ValueError("it has no 'weight_map'")
    for key, name in index["weight_map"].items():
        if name not in shards:
            if not name.endswith(".safetensors"):
                raise ValueError(f"it names '{name}', which is no .safetensors file")
            shards[name] = entries_of(str(Path(path).parent / name))
        if key not in shards[name]:
            raise ValueError(f"it says that '{key}' is in {name}, which does not have it")
        yield key, shards[name][key]


_HEADER = struct.Struct("<4sHHQQQ7Q")
_ENTRY = struct.Struct("<QIQ4QQ")
_SKIPPED, _SPLAT, _DATA = range(3)


def _irpa(path: str, file: BinaryIO) -> Iterator[tuple[str, StoredWeight]]:
    """A chain of headers, each with the offsets from itself of its entries, names and data."""
    base = 0
    while True:
        header = _HEADER.unpack(_read(file, base, _HEADER.size, "a header"))
        magic, major, _, _, following, _, count, *segments = header
        if magic != b"IRPA":
            raise ValueError(f"there is no 'IRPA' at byte {base}")
        if major:
            raise ValueError(f"it has version {major}, and only 0 can be read")
        table = _read(file, base + segments[0], segments[1], "its table")
        strings = _read(file, base + segments[2], segments[3], "its list of names")
        at = 0
        for _ in range(count):
            size, kind, _, *texts, _ = _ENTRY.unpack_from(table, at)
            if size < _ENTRY.size or max(sum(texts[:2]), sum(texts[2:])) > len(strings):
                raise ValueError("its table is malformed")
            name, metadata = (strings[start : start + n] for start, n in (texts[:2], texts[2:]))
            key, rest = name.decode(errors="surrogateescape"), table[at + _ENTRY.size : at + size]
            at += size + -size % 16
            if kind == _SPLAT:
                length, pattern, width = struct.unpack_from("<Q16sB", rest)
                if not 0 < width <= len(pattern) or length % width:
                    raise ValueError(f"the pattern of '{key}' does not fill it")
                yield (
                    key,
                    _described(StoredWeight(path, 0, length, pattern=pattern[:width]), metadata),
                )
            elif kind == _DATA:
                offset, length = struct.unpack_from("<QQ", rest)
                if offset + length > segments[5]:
                    raise ValueError(f"'{key}' lies outside of its data")
                offset = _inside(file, base + segments[4] + offset, length, f"'{key}'")
                yield key, _described(StoredWeight(path, offset, length), metadata)
            elif kind != _SKIPPED:
                raise ValueError(f"'{key}' is neither data nor a splat, but of the kind {kind}")
        if not following:
            return
        base += following


def _described(entry: StoredWeight, metadata: bytes) -> StoredWeight:
    """Metadata may be anything. IREE's Python package and iree-turbine put the type there."""
    version, _, text = metadata.partition(b":")
    return _typed(entry, json.loads(text)) if version in (b"TENSORv0", b"PYTORCH") else entry
