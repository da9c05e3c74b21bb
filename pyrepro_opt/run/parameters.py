"""Weights that lie outside of the IR, in the files that `--parameters` names."""

from __future__ import annotations

import re

import numpy as np

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import nearest
from pyrepro_opt.ir.types import ShapedType, bit_width
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.archives import StoredWeight, entries_of
from pyrepro_opt.run.interpreter import Machine


class Parameters:
    """The files are mapped and not copied. The first that has a key gives it, as in IREE."""

    def __init__(self, machine: Machine) -> None:
        self._absent = machine.options.absent_weights
        self._entries: dict[tuple[str, str], StoredWeight] = {}
        self._mapped: dict[str, Array] = {}
        self._lent: set[StoredWeight] = set()
        for given in machine.options.parameters:
            scope, _, path = given.partition("=") if "=" in given else ("", "", given)
            for key, entry in entries_of(path).items():
                self._entries.setdefault((scope, key), entry)

    def read(
        self,
        scope: str,
        key: str,
        offset: int,
        length: int,
        element: Type | None = None,
        whole: ShapedType | None = None,
    ) -> Array:
        """Bytes that are the caller's own: writing to them leaves the file alone.

        The parameter must have this `element` type, and be no more and no less than `whole`.
        """
        name = f'"{scope}"::"{key}"' if scope else f'"{key}"'
        if offset < 0 or length < 0:
            raise ValueError(f"needs bytes [{offset}, {offset + length}) of the parameter {name}")
        if not (entry := self._entries.get((scope, key))):
            if self._absent:
                return self._absent(scope, key, offset, length)  # type: ignore[no-any-return]
            flag = f"--parameters={f'{scope}=' if scope else ''}FILE"
            hint = nearest(key, [known for within, known in self._entries if within == scope])
            raise ValueError(f"needs the parameter {name}{hint or f'; give it with {flag}'}")
        if element and not _holds(entry, element, whole):
            wanted = "x".join(map(str, [*whole.shape, element])) if whole else f"of {element}"
            has = "x".join(map(str, [*entry.shape, entry.element]))
            raise ValueError(f"needs the parameter {name} to be {wanted}; {entry.path} has {has}")
        if offset + length > entry.size or (whole and length != entry.size):
            has = f"{entry.path} has {entry.size}"
            raise ValueError(f"needs {offset + length} bytes of the parameter {name}, but {has}")
        if entry.pattern or not length:
            pattern = np.roll(np.frombuffer(entry.pattern or b"\0", np.uint8), -offset)
            return np.tile(pattern, -(-length // pattern.size))[:length]
        return self._bytes(entry)[offset : offset + length]

    def _bytes(self, entry: StoredWeight) -> Array:
        """A mapping holds a file descriptor, so all entries share one until one is read again."""
        if entry in self._lent:
            return np.memmap(entry.path, np.uint8, "c", entry.offset, (entry.size,))
        self._lent.add(entry)
        if entry.path not in self._mapped:
            self._mapped[entry.path] = np.memmap(entry.path, np.uint8, "c")
        return self._mapped[entry.path][entry.offset : entry.offset + entry.size]


def _holds(entry: StoredWeight, element: Type, whole: ShapedType | None) -> bool:
    """A sign changes no bits, and files keep booleans and packed numbers in bytes."""
    if entry.element is None or (entry.element == "i8" and bit_width(element) in (2, 4)):
        return True
    wanted = re.sub(r"^[su]i", "i", "i64" if str(element) == "index" else str(element))
    is_alike = wanted == entry.element or {wanted, entry.element} == {"i1", "i8"}
    return is_alike and (whole is None or whole.shape == entry.shape)
