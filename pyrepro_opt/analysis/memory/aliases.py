"""The one alias relation: which values and globals are, or may be, the same memory.

It is the graph of the links that ops declare: views, ties, choices, branches, calls and globals.
Views alone lead from a value back to its *base*, at a known offset. All links together divide the
names into *alias sets*, and names in different sets never share a byte. A link from or to None
says that a walk is incomplete there, because the caller or an unknown op has the memory too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.links import Holder, Link, is_fresh, memory_of, type_of
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.util.globals import GlobalAccess
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.effects import Bytes, Index, known
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

_is_mutable = attrgetter("is_mutable")


class AliasSet:
    """Names that links join, in whatever direction."""

    __slots__ = ("names", "writers")

    def __init__(self, name: Holder) -> None:
        self.names = [name]
        self.writers: list[Op] = []
        """The ops that write in place through any of them."""


class Base(NamedTuple):
    """The value that another is a view of, and that is no view itself."""

    value: Value
    offsets: tuple[Index, ...] = ()
    """Their sum is where the view starts."""

    @property
    def offset(self) -> int | None:
        numbers = [known(each) for each in self.offsets]
        return None if None in numbers else sum(filter(None, numbers))


class Aliases:
    """For the host code of a module, or for just one op and what is inside it.

    It follows the values whose type `follows` accepts. A pass that edits them calls `replace` or
    `update`, and need not build it again.
    """

    def __init__(self, root: Op, follows: Callable[[Type], bool] = _is_mutable) -> None:
        self.functions = list(host_functions(root))
        self.ops = [op for each in self.functions for op in each.walk()] or root.walk()
        """As they were at first, in the order of the text."""
        self.calls: dict[Function, list[Call]] = defaultdict(list)
        self._follows = follows
        self._sources: dict[Holder, list[Link]] = {}
        self._targets: dict[Holder, list[Link]] = {}
        self._views: dict[Holder, Link] = {}
        self._bases: dict[Value, Base] = {}
        self._sets: dict[Holder, AliasSet] = {}
        self._written: set[Holder] = set()
        self._dominance = Dominance()
        self.update(self.ops)

    @classmethod
    def around(cls, op: Op, follows: Callable[[Type], bool] = _is_mutable) -> Aliases:
        """For the whole module that an op is in."""
        return cls([op, *op.ancestors()][-1], follows)

    def update(self, ops: Iterable[Op]) -> None:
        """Takes note of ops that are new, or have new operands."""
        follows = self._follows
        for op in ops:
            takes_part = op.operands or op.regions or isinstance(op, (Call, GlobalAccess))
            if not takes_part or op.only_reads_operands:
                continue
            links, written = memory_of(op)
            for link in links:
                source, target = link.source, link.target
                source = source if source and follows(type_of(source)) else None
                target = target if target and follows(type_of(target)) else None
                if source is link.source and target is link.target:
                    self._add(link)
                elif source or target:
                    self._add(link._replace(source=source, target=target))
            for value in written:
                if follows(value.type):
                    self.set_of(value).writers.append(op)
                    self._note_written(value)
            if isinstance(op, Call) and (callee := op.target()):
                self.calls[callee].append(op)

    def replace(self, old: Value, new: Value) -> list[Holder]:
        """Hands the uses of a value to another, which for a view must have the same base.

        Gives the names that only now lead to a write.
        """
        newly_written = self._note_written(new) if old in self._written else []
        for link in self._targets.pop(old, ()):
            if link.target:
                self._sources[link.target].remove(link)
            self._add(link._replace(source=new))
        self._join(old, new)
        if old not in self._views:
            self._bases.clear()
        old.replace_with(new)
        return newly_written

    def sources(self, holder: Holder) -> Sequence[Link]:
        """The links that end at it. Fresh memory has none."""
        return self._sources.get(holder, ())

    def targets(self, holder: Holder) -> Sequence[Link]:
        """The links that start at it."""
        return self._targets.get(holder, ())

    def upstream(self, holders: Iterable[Holder]) -> list[Holder]:
        """These, and all that they ever come from."""
        return closure(holders, lambda each: [link.source for link in self.sources(each)])

    def downstream(self, holders: Iterable[Holder]) -> list[Holder]:
        """These, and all that they are ever handed to."""
        return closure(holders, lambda each: [link.target for link in self.targets(each)])

    def leads_to_write(self, holder: Holder) -> bool:
        """Whether it, or something that it is handed to, is written in place."""
        return holder in self._written

    def set_of(self, holder: Holder) -> AliasSet:
        if (found := self._sets.get(holder)) is None:
            found = self._sets[holder] = AliasSet(holder)
        return found

    def is_view(self, value: Value) -> bool:
        return value in self._views

    def has_offsets(self) -> bool:
        """Whether some view is of only a part of its source."""
        return any(isinstance(link.part, Bytes) for link in self._views.values())

    def base(self, value: Value) -> Base:
        if value not in self._views:
            return Base(value)
        chain: list[Link] = []
        while value not in self._bases and (link := self._views.get(value)):
            assert isinstance(link.source, Value)
            chain.append(link)
            value = link.source
        found = self._bases.get(value) or Base(value)
        for link in reversed(chain):
            assert isinstance(link.target, Value)
            if isinstance(link.part, Bytes) and link.part.offset != 0:
                found = Base(found.value, (*found.offsets, link.part.offset))
            self._bases[link.target] = found
        return found

    def may_alias(self, one: Value, other: Value) -> bool:
        """Whether two values that are both in scope at some op can be one allocation there."""
        one, other = self.base(one).value, self.base(other).value
        if one is other or self.set_of(one) is not self.set_of(other):
            return one is other
        return not (self._is_newer(one, other) or self._is_newer(other, one))

    def _is_newer(self, made: Value, other: Value) -> bool:
        """Memory that is just being made has no name yet, however a loop hands it on later."""
        if made.op is None or not is_fresh(made):
            return False
        return is_fresh(other) or self._dominance.dominates(other, made.op)

    def _add(self, link: Link) -> None:
        source, target = link[:2]
        if source:
            self._targets.setdefault(source, []).append(link)
        if target:
            self._sources.setdefault(target, []).append(link)
        if source and target:
            self._join(source, target)
            if link.is_must and isinstance(target, Value):
                if target in self._views and self._views[target].source is not source:
                    self._bases.clear()
                self._views[target] = link
                self._bases.pop(target, None)
            if target in self._written:
                self._note_written(source)

    def _join(self, one: Holder, other: Holder) -> None:
        large = self.set_of(one)
        if (small := self._sets.get(other)) is None:
            large.names.append(other)
            self._sets[other] = large
            return
        if len(small.names) > len(large.names):
            small, large = large, small
        if small is not large:
            large.names += small.names
            large.writers += small.writers
            self._sets.update(dict.fromkeys(small.names, large))

    def _note_written(self, holder: Holder) -> list[Holder]:
        def unmarked(each: Holder) -> list[Holder | None]:
            return [link.source for link in self.sources(each) if link.source not in self._written]

        found = [] if holder in self._written else closure([holder], unmarked)
        self._written.update(found)
        return found
