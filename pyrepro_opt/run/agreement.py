"""Whether two arrays hold the same numbers, and if not, where they first differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.numerics.arrays import type_of_dtype
from pyrepro_opt.run.calling import Array, conform, describe


class Tolerance(NamedTuple):
    """How far a float may be from what is expected. The defaults are iree-run-module's.

    It may be off by its type's threshold, plus `rtol` times the size of the expected number.
    """

    f16: float = 1e-3
    bf16: float = 1e-2
    """Also for the floats of 8 bits or fewer."""
    f32: float = 1e-4
    f64: float = 1e-4
    rtol: float = 1e-5
    exact: bool = False
    """Whether the bytes must be equal instead."""

    def accepts(self, actual: Array, expected: Array) -> Array:
        if actual.dtype.kind in "biu":
            return np.asarray(actual == expected)
        if self.exact:
            bits = f"V{actual.itemsize}"
            return np.asarray(actual.view(bits) == expected.view(bits))
        name = np.zeros((), actual.dtype).real.dtype.name
        threshold = {"float16": self.f16, "float32": self.f32, "float64": self.f64}
        return _close(actual, expected, self.rtol, threshold.get(name, self.bf16))


def _wide(array: Array) -> Array:
    with np.errstate(all="ignore"):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _close(a: Array, b: Array, relative: float, absolute: float) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.isclose(_wide(a), _wide(b), relative, absolute, equal_nan=True))


def agree_after_rounding(new: Array, old: Array) -> Array:
    """A pass may reorder a sum, so floats need to agree only in the upper half of their digits."""
    if old.dtype.kind in "biu" or old.dtype.type is np.void:
        return np.asarray(old == new)
    if old.tobytes() == new.tobytes():
        return np.ones(old.shape, bool)
    import ml_dtypes  # It takes longer to import than a small model does to run.

    tolerance = float(ml_dtypes.finfo(old.dtype).eps) ** 0.5  # type: ignore[no-untyped-call]
    sizes = np.abs((wide := _wide(old))[np.isfinite(wide)])
    scale = float(np.median(sizes)) if sizes.size else 0.0
    return _close(new, old, tolerance, tolerance * scale)


def largest_difference(new: Array, old: Array) -> float:
    """Equal infinities differ by nothing, as do two NaNs. A NaN and a number differ infinitely."""
    if new.dtype.type is np.void:
        return 0.0 if new.tobytes() == old.tobytes() else float("inf")
    a, b = _wide(new), _wide(old)
    with np.errstate(all="ignore"):
        gaps = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, np.abs(a - b))
    return float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0))


def first_difference(new: Array, old: Array, agrees: Array, was: str) -> str | None:
    """As in "differs in 1 of 4 elements: at [2] it is 5, where it was 7"."""
    if agrees.all():
        return None
    first = tuple(map(int, np.unravel_index(agrees.argmin(), agrees.shape)))
    where = f"at {list(first)} it is {new[first]!s}, {was} {old[first]!s}"
    return f"differs in {agrees.size - agrees.sum()} of {agrees.size} elements: {where}"


def unexpected(
    results: Sequence[Array], expected: Sequence[Any], tolerance: Tolerance
) -> Iterator[str]:
    """Each way in which results are not the arrays or numbers expected. None stands for any."""
    if len(results) != len(expected):
        yield f"expected {counted(len(expected), 'result')}, but the run gave {len(results)}"
        return
    for index, (actual, given) in enumerate(zip(results, expected, strict=True)):
        if given is None:
            continue
        signed = actual.view(f"i{actual.itemsize}") if actual.dtype.kind == "u" else actual
        try:
            wanted = conform(given, TensorType(actual.shape, type_of_dtype(signed.dtype)))
        except ValueError:
            shown = describe(given) if isinstance(given, np.ndarray) else given
            yield f"result {index} is {describe(actual)}, but {shown} is expected"
            continue
        wanted = wanted.view(actual.dtype)
        agrees = tolerance.accepts(actual, wanted)
        if difference := first_difference(actual, wanted, agrees, "but should be"):
            yield f"result {index} {difference}"
