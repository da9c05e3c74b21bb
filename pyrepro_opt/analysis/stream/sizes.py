"""The sizes and offsets of one call, exactly, once its inputs are given.

The inputs go in before anything is computed, so every step is plain arithmetic on numbers, however
long the chain. What depends on data stays unknown, and is never guessed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder
from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.numbers.integers import width_of
from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic, number
from pyrepro_opt.dialects.hal.views import BufferViewDim
from pyrepro_opt.dialects.stream.resource import ResourceSize
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, ControlFlow, Function
from pyrepro_opt.ir.types import IndexType, IntegerType

Settle = Callable[[Value], int | Symbolic | None]
"""Gives an integer argument of the function, or a dimension of an input. With an unknown in place
of a number, the sizes are formulas of that."""


class Sizes:
    def __init__(self, function: Function, settle: Settle) -> None:
        self._function = function
        self._settle = settle
        self._passed: dict[Value, Symbolic] = {}
        """The arguments of the running callee, and the results of the calls that it made."""
        self._open: set[Value] = set()
        self._variables: set[Atom] = set()
        """The unknowns that `settle` gave."""
        self.integers = HostIntegers(self._given)

    def exactly(self, index: Index) -> int | None:
        return self.integers.of(index).constant

    def formula(self, index: Index) -> Symbolic | None:
        """None if it depends on more than the inputs."""
        value = self.integers.of(index)
        return value if self._variables.issuperset(value.unknowns) else None

    def at_most(self, index: Index) -> int | None:
        """The largest over all branches and iterations, if nothing else is open."""
        value = self.integers.of(index)
        left = value.substitute(dict.fromkeys(value.selectors, 0)).unknowns
        is_known = all(each.counts_iterations and each.high < 1 << 31 for each in left)
        return int(value.high) if is_known and 0 <= value.high < inf else None

    @contextmanager
    def calling(self, call: Call, callee: Function) -> Iterator[None]:
        pairs = zip(callee.regions[0].entry.arguments, call.call_arguments, strict=True)
        passed = [(inner, self.integers.of(given)) for inner, given in pairs if width_of(given)]
        outer = self.integers, self._passed
        self.integers, self._passed = HostIntegers(self._given), dict(passed)
        yield
        for result in filter(width_of, call.results):
            returned = {self.integers.of(end.operands[result.index]) for end in callee.returns()}
            outer[1].update({result: returned.pop()} if len(returned) == 1 else {})
        self.integers, self._passed = outer

    def _given(self, value: Value) -> Symbolic | None:
        op = value.op
        if value in self._passed or value in self._open:
            return self._passed.get(value)
        if isinstance(op, BufferViewDim) or value in self._function.regions[0].entry.arguments:
            if (given := self._settle(value)) is None:
                return None
            self._variables.update(number(given).unknowns)
            return number(given)
        if isinstance(op, ResourceSize) and (size := size_of(op.operand)):
            return self.integers.of(size)
        if isinstance(op, OptimizationBarrier):
            return self.integers.of(op.inputs[value.index])
        is_handed_on = op is None or isinstance(op, ControlFlow | GlobalLoad)
        return self._agreed(value) if is_handed_on else None

    @cached_property
    def _links(self) -> Aliases:
        return Aliases.around(
            self._function, lambda type: isinstance(type, IndexType | IntegerType)
        )

    def _agreed(self, value: Value) -> Symbolic | None:
        """The one number that all ways to a value give it, through branches and globals."""
        self._open.add(value)
        found = {each for name in self._links.upstream([value]) for each in self._own(name)}
        self._open.remove(value)
        return found.pop() if len(found) == 1 else None

    def _own(self, name: Holder) -> list[Symbolic | None]:
        """What it holds besides what is handed to it."""
        sources = [link.source for link in self._links.sources(name)]
        if isinstance(name, Global):
            if None in sources:
                return [None]
            initial = name.initial_value
            return [number(initial.value)] if isinstance(initial, IntegerAttr) else []
        if sources and None not in sources:
            return []
        return [None if name in self._open else self.formula(name)]
