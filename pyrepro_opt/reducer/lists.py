"""Removes entries from an op's optional and variadic fields.

Such lists often run side by side: a resource has a size, an offset and an access, and a loop's
initial value has a block argument, a yielded value and a result. Only the op's own checks know
which. So each list of a fitting length is a possible companion, and the entry goes with the fewest
of them that leave the op valid.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, islice
from typing import Any, Literal, NamedTuple

from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.conformance import check_conformance
from pyrepro_opt.ir.constants import DenseArrayAttr
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.effects import View
from pyrepro_opt.ir.fields import ListedField
from pyrepro_opt.ir.foreign import ForeignOp, OpaqueOp
from pyrepro_opt.ir.graph import Value, replace_values
from pyrepro_opt.ir.op import Op
from pyrepro_opt.reducer.signatures import (
    drop_items,
    drop_operands,
    grouped,
    renumber_ties,
    with_results,
    without,
)

_MOST_TRIES = 256


class _List(NamedTuple):
    among: Literal["operands", "results", "arguments", "yielded", "property"]
    start: int = 0
    """Where its first entry lies there."""
    region: int = 0
    key: str = ""


Entry = tuple[tuple[Op, str], int]
"""An op, the name of a field, and an index in that. An undeclared op's lists are its fields."""


def entries(root: Op) -> list[Entry]:
    """A terminator answers to the op around it, and loses entries only along with that."""
    found = []
    for op in root.walk()[1:]:
        for name, (_, span) in _spans(op).items() if not op.is_terminator else ():
            found += [((op, name), index) for index in range(span.stop - span.start)]
    return found


def unused_entries(root: Op) -> list[Entry]:
    """The results that nothing uses, and the operands that a region takes in and never uses."""

    @cache
    def idle(op: Op) -> set[Value]:
        views = [each for each in op.effects() if isinstance(each, View)] if op.regions else []
        needed = {each.source for each in views if each.result.users}
        return {each.source for each in views} - needed | {e for e in op.results if not e.users}

    return [
        ((op, name), index)
        for (op, name), index in entries(root)
        if idle(op) and _value(op, name, index) in idle(op)
    ]


def _value(op: Op, name: str, index: int) -> Any:
    among, span = _spans(op)[name]
    return getattr(op, among)[span.start + index]


def _spans(op: Op) -> dict[str, tuple[Any, slice]]:
    """By name, each list whose length can change: what it is among, and where."""
    if isinstance(op, ForeignOp):
        lists = () if isinstance(op, OpaqueOp) else ("operands", "results")
        return {each: (each, slice(0, len(getattr(op, each)))) for each in lists}
    fields: list[ListedField[Any]] = [*op.operand_fields, *op.result_fields]
    return {each.name: (each.among, each.span(op)) for each in fields if each.arity != "one"}


def drop_entries(root: Op, places: Sequence[Entry]) -> None:
    """An entry that cannot go, or has gone as a companion, is passed over."""
    order = {op: index for index, op in enumerate(root.walk())}
    groups = grouped(places)
    lengths = {(op, name): _length(_spans(op)[name][1]) for op, name in groups}
    current: dict[Op, Op] = {}
    # Inner ops first, since an op is replaced by a copy of all that it holds.
    for first, name in sorted(groups, key=lambda each: -order[each[0]]):
        op = current.get(first, first)
        if _length(_spans(op)[name][1]) == lengths[first, name]:
            current[first] = _shortened(op, name, groups[first, name])


def _length(span: slice) -> int:
    return int(span.stop - span.start)


def _shortened(op: Op, name: str, indices: set[int]) -> Op:
    among, span = _spans(op)[name]
    own = _List(among, span.start)
    others = list(dict.fromkeys(e for e in _companions(op, own, _length(span)) if e != own))
    choices = (some for count in range(len(others) + 1) for some in combinations(others, count))
    for some in islice(choices, _MOST_TRIES):
        if shorter := _attempt(op, [own, *some], indices):
            return shorter
    return op


def _companions(op: Op, own: _List, length: int) -> Iterator[_List]:
    def starts(count: int) -> Iterator[int]:
        """A list may match the field, or all operands, as the maps of a `linalg.generic` do."""
        if count == length:
            yield 0
        elif own.among == "operands" and count == len(op.operands):
            yield own.start

    for among, span in _spans(op).values():
        if _length(span) == length:
            yield _List(among, span.start)
    for key, value in op.properties.items():
        if isinstance(value, ArrayAttr | DenseArrayAttr):
            items = value.items if isinstance(value, ArrayAttr) else value.values
            yield from (_List("property", start, key=key) for start in starts(len(items)))
    for index, region in enumerate(op.regions):
        if len(region.blocks) == 1:
            count, end = len(region.entry.arguments), region.entry.last
            after_counters = [count - length] * (count > length)
            yield from (_List("arguments", at, index) for at in (*starts(count), *after_counters))
            for among, span in _spans(end).values() if end and end.is_terminator else ():
                if among == "operands" and _length(span) == length:
                    yield _List("yielded", span.start, index)


def _attempt(op: Op, lists: Sequence[_List], indices: set[int]) -> Op | None:
    """Puts a copy without those entries in the op's place, if that is valid."""

    def places(among: str, region: int = 0) -> dict[int, int]:
        chosen = [each for each in lists if (each.among, each.region) == (among, region)]
        return {each.start + index: index for each in chosen for index in sorted(indices)}

    def heir(value: Value, index: int) -> Value | None:
        """The operand of the entry stands in for its argument or result."""
        own = lists[0]
        operand = op.operands[own.start + index] if own.among == "operands" else None
        return operand if operand and operand.type is value.type else None

    results = places("results")
    heirs = {op.results[at]: heir(op.results[at], index) for at, index in results.items()}
    if any(value.users and not other for value, other in heirs.items()):
        return None
    whole = op.clone()
    copy = with_results(whole, results)
    whole.erase()
    copy.move_before(op)
    if isinstance(op, Tied):
        first = _spans(op)[op.ties_among][1].start if op.ties_among in _spans(op) else 0
        renumber_ties(copy, [at - first for at in places("operands") if at >= first])
    drop_operands(copy, places("operands"))
    for each in lists:
        dropped = {each.start + index for index in indices}
        if isinstance(array := copy.properties.get(each.key), DenseArrayAttr):
            copy.set_property(
                each.key, DenseArrayAttr(array.element, without(array.values, dropped))
            )
        drop_items(copy, each.key, dropped)
    is_whole = True
    for number, region in enumerate(copy.regions):
        if yielded := places("yielded", number):
            drop_operands(region.entry.terminator, yielded)
        if arguments := places("arguments", number):
            for at, index in arguments.items():
                argument = region.entry.arguments[at]
                if not op.is_isolated and (other := heir(argument, index)):
                    argument.replace_with(other)
                is_whole &= not argument.users
            region.entry.set_arguments(without(region.entry.arguments, arguments))
    if not (is_whole and _is_valid(copy)):
        copy.erase()
        return None
    replace_values({value: other for value, other in heirs.items() if other})
    replace_values(dict(zip(without(op.results, results), copy.results, strict=True)))
    op.erase()
    return copy


def _is_valid(op: Op) -> bool:
    """By its own checks and those of its terminators. The rest is verified with the program."""
    ends = [block.last for region in op.regions for block in region.blocks]
    checked = [*[each for each in ends if each and each.is_terminator], op]
    try:
        for each in checked:
            check_conformance(each)
        for each in checked:
            each.verify()
        op.verify_symbols()
    except IRError:
        return False
    return True
