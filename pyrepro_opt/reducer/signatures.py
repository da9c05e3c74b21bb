"""Removes the arguments and results of functions, from their calls too, and those of blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from pyrepro_opt.dialects.util.ties import TIES, UNTIED
from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.graph import Argument, Block, replace_values
from pyrepro_opt.ir.interfaces import Branch, Function, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.reducer.stand_ins import Need, any_value, calls_of

K = TypeVar("K")
T = TypeVar("T")


def without(items: Iterable[T], indices: Collection[int]) -> tuple[T, ...]:
    return tuple(each for index, each in enumerate(items) if index not in indices)


def grouped(places: Iterable[tuple[K, int]]) -> dict[K, set[int]]:
    groups = defaultdict(set)
    for key, index in places:
        groups[key].add(index)
    return groups


def drop_operands(op: Op, indices: Collection[int]) -> None:
    """Its fields keep the rest."""
    bounds = tuple(bound - sum(index < bound for index in indices) for bound in op.bounds)
    op.set_operands(without(op.operands, indices), bounds)


def drop_items(op: Op, key: str, indices: Collection[int]) -> None:
    """From a property that is an array, if the op has it."""
    if isinstance(array := op.properties.get(key), ArrayAttr):
        items = without(array.items, indices)
        op.set_property(key, ArrayAttr(items))


def renumber_ties(op: Op, dropped: Collection[int]) -> None:
    """After the operands at these places, among those that ties count in, have gone."""
    if isinstance(ties := op.properties.get("tied_operands"), ArrayAttr):
        moved = [
            UNTIED if tie in dropped else tie - sum(each < tie for each in dropped)
            for tie in TIES.decode(ties)
        ]
        op.set_property("tied_operands", TIES.encode(tuple(moved)))


def results(root: Op) -> list[tuple[Function, int]]:
    return [(f, index) for f in root.walk(Function) for index in range(len(f.signature.outputs))]


def drop_results(root: Op, places: Sequence[tuple[Function, int]]) -> None:
    for function, indices in grouped(places).items():
        calls = calls_of(function)
        for end in function.returns():
            drop_operands(end, indices)
        inputs, outputs = function.signature.inputs, function.signature.outputs
        function.set_property("function_type", FunctionType(inputs, without(outputs, indices)))
        for op in (function, *calls):
            drop_items(op, "res_attrs", indices)
            drop_items(op, "tied_operands", indices)
        for call in calls:
            for value in [call.results[index] for index in sorted(indices)]:
                if value.users:
                    value.replace_with(any_value(Need(value.type, call)))
            kept = without(call.results, indices)
            shorter = with_results(call, indices)
            shorter.move_before(call)
            replace_values(dict(zip(kept, shorter.results, strict=True)))
            call.erase()


def with_results(op: Op, dropped: Collection[int]) -> Op:
    """A detached op that lacks these results. It takes over the regions."""
    other = type(op)(
        op.operands,
        without(types_of(op.results), dropped),
        op.properties,
        op.attributes,
        [region.take() for region in op.regions],
        op.successors,
        op.location,
        op.bounds,
    )
    vars(other).update(vars(op))
    return other


def unused_arguments(root: Op) -> list[Argument]:
    """Those of functions, and of the blocks that are branched to."""
    found = []
    for op in root.walk():
        for region in op.regions:
            for block in region.blocks[0 if isinstance(op, Function) else 1 :]:
                found += [each for each in block.arguments if not each.users]
    return found


def drop_arguments(root: Op, arguments: Sequence[Argument]) -> None:
    for block, indices in grouped((each.block, each.index) for each in arguments).items():
        function = block.parent
        if isinstance(function, Function) and block is function.regions[0].entry:
            _drop_inputs(function, indices)
        else:
            _drop_forwarded(block, indices)
        block.set_arguments(without(block.arguments, indices))


def _drop_inputs(function: Function, indices: set[int]) -> None:
    inputs, outputs = function.signature.inputs, function.signature.outputs
    function.set_property("function_type", FunctionType(without(inputs, indices), outputs))
    calls = calls_of(function)
    for op in (function, *calls):
        drop_items(op, "arg_attrs", indices)
        renumber_ties(op, indices)
    for call in calls:
        drop_operands(call, indices)


def _drop_forwarded(block: Block, indices: set[int]) -> None:
    assert block.region is not None
    for branch in [each.last for each in block.region.blocks]:
        if isinstance(branch, Branch):
            for way, successor in enumerate(branch.successors):
                if successor is block:
                    branch.set_forwarded(way, without([*branch.edges()][way].sources, indices))
