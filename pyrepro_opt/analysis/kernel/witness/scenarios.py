"""Inputs to try a kernel on: small trip counts first, and values that turn its conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random

from pyrepro_opt.analysis.kernel.program import Compound
from pyrepro_opt.analysis.kernel.whole import Kernel
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.dialects.scf.loops import For

__all__ = ["Scenario", "growing", "scenarios"]

_Opening = tuple[int, tuple[int, int]]
_LARGEST_POWER = 21
_OPENINGS = [(n, truths) for truths in ((1, 1), (0, 0), (0, 1), (1, 0)) for n in (2, 0, 1, 4)]
"""One number for all integers, and truth values for the conditions at even and at odd places."""
_SMALL = 0, 0, 1, 1, 2, 2, 3, 3, 4, 5


class Scenario:
    """It settles an input when it is first asked for. Without an `index`, it settles none."""

    def __init__(
        self,
        index: int | None = None,
        landmarks: dict[Atom, list[int]] | None = None,
        opening: _Opening | None = None,
    ) -> None:
        self.assumes_nothing = index is None
        self._random = Random(index := index or 0)
        self._opening = opening or (_OPENINGS[index] if index < len(_OPENINGS) else None)
        self._landmarks = landmarks or {}
        self.arguments: dict[int, int] = {}
        self.was_asked = False
        """If not, any other would have done the same."""

    def argument(self, index: int, atom: Atom) -> int:
        if index not in self.arguments:
            drawn = self.datum(atom)
            if self._opening:
                number, truths = self._opening
                drawn = truths[index % 2] if atom.high == 1 else number
            self.arguments[index] = drawn
        return self.arguments[index]

    def datum(self, atom: Atom) -> int:
        if atom.high == 1:
            return self._random.randrange(2)
        landmarks = self._landmarks.get(atom)
        drawn = self._random.choice(
            landmarks if landmarks and self._random.randrange(2) else _SMALL
        )
        return int(min(max(drawn, atom.low), atom.high))


def scenarios(halves: Sequence[Kernel]) -> Iterator[Scenario]:
    found: dict[Atom, set[int]] = {}
    for kernel in halves:
        for node in kernel.nodes:
            if isinstance(node, Compound):
                tested = [body.guard for body in node.bodies if body.guard]
                if isinstance(node.op, For):
                    tested.append(kernel.integers.trip_count(node.op))
                for number in tested:
                    near = {v for c in _constants(number) for v in (c - 1, c, c + 1, 2 * c, 3 * c)}
                    for atom in number.unknowns:
                        found.setdefault(atom, set()).update(near)
    landmarks = {atom: sorted(values) for atom, values in found.items()}
    return (Scenario(index, landmarks) for index in count())


def growing() -> Iterator[Scenario]:
    """Ones in which all integers are one power of two, for what only a long loop reaches."""
    return (Scenario(0, {}, (1 << power, (1, 1))) for power in range(3, _LARGEST_POWER))


def _constants(number: Symbolic) -> set[int]:
    found = {abs(factor) for factor in number.terms.values() if abs(factor) < 1 << 24}
    inner = [each for monomial in number.terms for atom in monomial for each in atom.arguments]
    return found.union(*map(_constants, inner))
