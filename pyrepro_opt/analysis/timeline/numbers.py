"""What the host's integers hold, everywhere and on one path."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from pyrepro_opt.analysis.numbers.host import LARGEST_DIMENSION, HostIntegers
from pyrepro_opt.analysis.numbers.symbolic import ZERO, Atom, Rebuilt, Symbolic, unknown
from pyrepro_opt.dialects.stream.resource import ResourcePack
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import INDEX, IntegerType

_MOST_DECIDED = 8
_SLICE_ALIGNMENT = 16  # The least that a layout gives, and enough for any fill.


def is_integer(value: Value) -> bool:
    return value.type is INDEX or isinstance(value.type, IntegerType)


def is_global(atom: Atom) -> bool:
    return isinstance(atom.subject, SymbolRef)


class WalkIntegers(HostIntegers):
    """With the unknowns that a walk needs for what it comes to more than once."""

    def __init__(self) -> None:
        super().__init__(self._packed)
        self._packs: dict[Value, Symbolic] = {}
        self._offsets: dict[Hashable, Symbolic] = {}
        self._instances: dict[tuple[Atom, Hashable], Symbolic] = {}

    def own_unknown(self, value: Value) -> Atom | None:
        """The unknown that stands for a value of which nothing more is known."""
        atom = self.of(value).atom if is_integer(value) else None
        return atom if atom and atom.subject is value else None

    def instance(self, atom: Atom, occasion: Hashable) -> Symbolic:
        """The unknown as it is on another call or iteration."""
        if (atom, occasion) not in self._instances:
            self._instances[atom, occasion] = unknown(
                atom.subject, atom.low, atom.high, atom.divisor, (), atom.magnitude
            )
        return self._instances[atom, occasion]

    def somewhere_in(self, holder: Hashable) -> Symbolic:
        """One fixed unknown for each holder: a distance that a loop has made too many of."""
        if holder not in self._offsets:
            self._offsets[holder] = unknown(holder, 0, LARGEST_DIMENSION)
        return self._offsets[holder]

    def of_global(self, name: SymbolRef) -> Atom:
        """What a path binds to the number that it knows a mutable global to hold."""
        return self.somewhere_in(name).unknowns[0]

    def _packed(self, value: Value) -> Symbolic | None:
        """Until a pass lays the slices out, none shares bytes with another."""
        if isinstance(pack := value.op, ResourcePack) and value not in self._packs:
            start = end = self.of(pack.offset) if pack.offset else ZERO
            for each in pack.slices():
                self._packs[each.offset] = end
                end += self.of(each.size).ceildiv(_SLICE_ALIGNMENT) * _SLICE_ALIGNMENT
            self._packs[pack.total_length] = end - start
        return self._packs.get(value)


class Numbers:
    """What a path has settled: the values of some unknowns, and the outcome of some conditions.

    It never changes, so an access can keep it and work out its bytes when they are asked for.
    """

    __slots__ = ("_rebuilt", "bound", "decided", "integers")

    def __init__(
        self, integers: WalkIntegers, bound: Mapping[Atom, Symbolic], decided: Mapping[Atom, int]
    ) -> None:
        self.integers = integers
        self.bound = bound
        self.decided = decided
        self._rebuilt: tuple[Rebuilt, Rebuilt] = {}, {}

    def of(self, value: Index) -> Symbolic:
        return self.settled(self.integers.of(value))

    def settled(self, value: Symbolic) -> Symbolic:
        value = value.substitute(self.bound, self._rebuilt[0])
        return value.substitute(self.decided, self._rebuilt[1])

    def guards(self, *values: Symbolic) -> list[Symbolic]:
        """Numbers that are not negative on this path, where these values are computed."""
        found = [atom.value - 1 if is_so else -atom.value for atom, is_so in self.decided.items()]
        return [*found, *map(self.settled, self.integers.iterations_left(values))]

    def binding(self, values: Mapping[Atom, Symbolic]) -> Numbers:
        return Numbers(self.integers, {**self.bound, **values}, self.decided) if values else self

    def assuming(self, condition: Symbolic) -> Numbers:
        """`condition` is already settled, and is 0 or 1."""
        outcomes = {
            atom: is_so
            for is_so, test in enumerate((1 - condition, condition))
            if (atom := test.atom)
        }
        return (
            Numbers(self.integers, self.bound, {**self.decided, **outcomes}) if outcomes else self
        )

    def only_about(self, values: Iterable[Symbolic]) -> Numbers:
        """Forgets what bears on none of these, so that more paths look alike."""
        needed = {atom for value in values for atom in value.unknowns}
        bound = {
            atom: value for atom, value in self.bound.items() if atom in needed or is_global(atom)
        }
        needed.update(atom for value in bound.values() for atom in value.unknowns)
        decided = [
            each for each in self.decided.items() if needed.issuperset(each[0].value.unknowns)
        ]
        return Numbers(self.integers, bound, dict(decided[-_MOST_DECIDED:]))

    @property
    def key(self) -> Hashable:
        return frozenset(self.bound.items()), frozenset(self.decided.items())
