"""Takes away regions and branches, and keeps the work that was in them."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.ir.attributes import StringAttr
from pyrepro_opt.ir.dominance import dominator_tree, predecessors
from pyrepro_opt.ir.effects import View
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Branch, Forwarder, Function, Symbol
from pyrepro_opt.ir.op import Op
from pyrepro_opt.reducer.stand_ins import Need, any_value


def regions(root: Op) -> list[Region]:
    """Those whose ops could stand in the place of the op around them."""
    named = Function, Symbol
    holders = [op for op in root.walk()[1:] if not (op.is_terminator or isinstance(op, named))]
    return [region for op in holders for region in op.regions if len(region.blocks) == 1]


def inline(root: Op, chosen: Sequence[Region]) -> None:
    """Each runs once, with the values that it would get first."""
    for region in reversed(chosen):
        op, block = region.parent, region.entry
        if op is None or op.block is None:  # Another of its regions has taken its place.
            continue
        given = [(e.source, e.result) for e in op.effects() if isinstance(e, View)]
        given += op.handovers() if isinstance(op, Forwarder) else []
        for argument in [each for each in block.arguments if each.users]:
            sources = [old for old, new in given if new is argument and old in op.operands]
            argument.replace_with(_fitting(sources, argument, op))
        end = block.last if block.last and block.last.is_terminator else None
        for inner in block.ops:
            if inner is not end:
                inner.move_before(op)
        for result in [each for each in op.results if each.users]:
            result.replace_with(_fitting(end.operands[result.index :] if end else (), result, op))
        op.erase()


def _fitting(values: Sequence[Value], old: Value, op: Op) -> Value:
    fitting = (each for each in values if each.type is old.type)
    return next(fitting, None) or any_value(Need(old.type, op))


def optional_regions(root: Op) -> list[Region]:
    """Those that are declared to do without blocks, as an `else` or a function's body does."""
    fields = [(op, f) for op in root.walk() for f in op.region_fields if f.blocks != "one"]
    return [region for op, field in fields for region in field.all(op) if region.blocks]


def empty(root: Op, chosen: Sequence[Region]) -> None:
    for region in reversed(chosen):
        for block in list(region.blocks):
            block.erase()
        if isinstance(region.parent, Function) and isinstance(region.parent, Symbol):
            region.parent.set_property("sym_visibility", StringAttr("private"))


def ways(root: Op) -> list[tuple[Branch, int | None]]:
    """Each branch with each of its successors, and with None for leaving the region."""
    return [(op, way) for op in root.walk(Branch) for way in (None, *range(len(op.successors)))]


def take(root: Op, chosen: Sequence[tuple[Branch, int | None]]) -> None:
    """Each branch always goes that way. The blocks that are then out of reach go."""
    for branch, way in chosen:
        if branch.block and (region := branch.block.region):
            if way is None:
                _leave(branch, region)
            else:
                _follow(branch, way, region)
            reached = dominator_tree(region)
            for block in [each for each in region.blocks if each not in reached]:
                block.erase()


def _leave(branch: Branch, region: Region) -> None:
    if end := next((each.last for each in region.blocks if not each.successors), None):
        copy = end.clone({each: any_value(Need(each.type, branch)) for each in end.operands})
        copy.move_before(branch)
        branch.erase()


def _follow(branch: Branch, way: int, region: Region) -> None:
    block, target, passed = branch.block, branch.successors[way], [*branch.edges()][way].sources
    assert block is not None
    if {*predecessors(region)[target]} == {block}:
        for argument, value in zip(target.arguments, passed, strict=True):
            argument.replace_with(value)
        branch.erase()
        for op in target.ops:
            block.insert(op)
    else:
        branch.set_successors([target] * len(branch.successors))
        for each in range(len(branch.successors)):
            branch.set_forwarded(each, passed)
