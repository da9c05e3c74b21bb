"""Runs versions of a program on the same inputs, and holds their results against each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import ml_dtypes
import numpy as np

from pyrepro_opt.ir.diagnostics import IRError, UsageError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.caller import Outcome
from pyrepro_opt.run.calling import Array, describe
from pyrepro_opt.run.interpreter import RunOptions
from pyrepro_opt.run.program import Program

Results = dict[str, Outcome | IRError]
"""For each function, what it gave or why it could not."""


class Trials:
    """Without `inputs` they come from the seed, and without `function` all public ones run."""

    def __init__(
        self, options: RunOptions, function: str | None = None, inputs: Sequence[Any] = ()
    ) -> None:
        self._options = options
        self._function = function
        self._given = inputs
        self._inputs: dict[str, Sequence[Any]] = {}

    def run(self, root: Op, names: Sequence[str] = ()) -> Results:
        """Raises IRError if the program cannot even be loaded."""
        program, failed = Program(root, self._options), False
        results: Results = {}
        for name in names or self._names(program):
            if failed:  # That may have left the device in any state.
                program, failed = Program(root, self._options), False
            try:
                if name not in self._inputs:
                    self._inputs[name] = self._given or program.sample_inputs(name)
                results[name] = program.call(name, *deepcopy(self._inputs[name]))
            except IRError as error:
                results[name], failed = error, True
            except UsageError as error:
                if not names:
                    raise
                results[name] = IRError(root.location, str(error))
        return results

    def _names(self, program: Program) -> list[str]:
        if self._function:
            return [self._function.removeprefix("@")]
        return program.entry_points() if self._given else list(program.public_functions())


def differences(name: str, before: Outcome, after: Outcome) -> Iterator[str]:
    if len(before.results) != len(after.results):
        yield f"@{name} has {len(after.results)} results, where it had {len(before.results)}"
    results = enumerate(zip(before.results, after.results, strict=False))
    pairs = {f"result {index}": pair for index, pair in results}
    for index, old in before.arguments.items():
        pairs[f"argument {index}"] = old, after.arguments.get(index, old)
    for what, (old, new) in pairs.items():
        if (old.shape, old.dtype) != (new.shape, new.dtype):
            yield f"{what} of @{name} is {describe(new)}, where it was {describe(old)}"
        elif (wrong := ~_agree(old, new)).any():
            first = tuple(map(int, np.argwhere(wrong)[0]))
            yield (
                f"{what} of @{name} differs in {wrong.sum()} of {wrong.size} elements:"
                f" at {list(first)} it is {new[first]}, where it was {old[first]}"
            )


def _agree(old: Array, new: Array) -> Array:
    """A pass may reorder a sum, so floats need to agree only in the upper half of their digits."""
    if old.dtype.kind in "biu":
        return np.asarray(old == new)
    tolerance = float(ml_dtypes.finfo(old.dtype).eps) ** 0.5  # type: ignore[no-untyped-call]
    wide = np.complex128 if old.dtype.kind == "c" else np.float64
    old, new = old.astype(wide), new.astype(wide)
    sizes = np.abs(old[np.isfinite(old)])
    scale = float(np.median(sizes)) if sizes.size else 0.0
    return np.asarray(np.isclose(new, old, tolerance, tolerance * scale, equal_nan=True))
