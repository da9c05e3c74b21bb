from __future__ import annotations

from collections.abc import Hashable

from pyrepro_opt.ir.dominance import dominator_tree
from pyrepro_opt.ir.effects import Allocate, Effect, Place, Read, View, Write
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Forwarder
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, count


class Cse(Pass, name="cse"):
    """Gives the uses of an op to an equal one that comes first, and drops what is unused.

    An op that reads memory merges only within its block, and if nothing may write in between.
    """

    title = "CSEPass"

    def run(self, op: Op) -> None:
        for region in op.regions:
            _merge_region(region, {})


def _merge_region(region: Region, known: dict[Hashable, Op]) -> None:
    below = dominator_tree(region)
    pending = [(block, len(known)) for block in region.blocks[:1]]
    outer = len(known)
    while pending:
        block, dominating = pending.pop()
        _forget(known, dominating)
        _merge_block(block, known)
        pending += [(each, len(known)) for each in reversed(below[block])]
    _forget(known, outer)


def _forget(known: dict[Hashable, Op], keep: int) -> None:
    while len(known) > keep:
        known.popitem()


def _merge_block(block: Block, known: dict[Hashable, Op]) -> None:
    reads: dict[Hashable, Op] = {}
    for op in block.ops:
        for region in op.regions:
            _merge_region(region, {} if op.is_isolated else known)
        if op.is_terminator or not (op.results or reads):
            continue
        effects = _effects(op)
        kinds = {type(effect) for effect in effects}
        if any(map(_takes_contents, effects)):
            kinds.add(Read)
        is_pure = op.is_pure and Write not in kinds
        if op.is_pure and not is_pure and _is_read_only_copy(op, effects):
            kinds &= {Read}
        if not kinds <= {View, Read, Allocate, Place}:
            reads.clear()
        if op.results and not any(result.users for result in op.results) and op.is_removable():
            op.erase()
            count("dead ops")
        elif op.results and (is_pure or kinds <= {View, Read}):
            first = (reads if Read in kinds else known).setdefault(_identity(op, {}), op)
            if first is not op:
                op.replace_with(first.results)
                count("merged ops")


def _effects(op: Op) -> list[Effect]:
    """With those inside it, up to a write that settles that it stays and that reads end."""
    effects: list[Effect] = []
    for inner in op.walk() if op.regions else (op,):
        for effect in inner.effects():
            effects.append(effect)
            if type(effect) is Write and not op.is_pure:
                return effects
    return effects


def _takes_contents(effect: Effect) -> bool:
    """Whether it turns a buffer into a tensor, which holds what is there at that moment."""
    if not isinstance(effect, View):
        return False
    return effect.source.type.is_mutable and not effect.result.type.is_mutable


def _is_read_only_copy(op: Op, effects: list[Effect]) -> bool:
    """Whether it writes only new memory, which nothing writes again. Two of those can be one."""
    fresh = [effect.buffer for effect in effects if isinstance(effect, Allocate)]
    written = [effect.buffer for effect in effects if isinstance(effect, Write)]
    return all(each in fresh for each in written) and all(map(_is_only_read, op.results))


def _is_only_read(value: Value) -> bool:
    for user in value.users:
        naming = [effect for effect in user.effects() if value in effect[:2]]
        only_measures = user.is_pure and not isinstance(user, Forwarder)
        if not (naming or only_measures) or not all(isinstance(effect, Read) for effect in naming):
            return False
    return True


def _identity(op: Op, inner: dict[Value | Block, int]) -> Hashable:
    """Equal for ops that compute the same. `inner` numbers what their regions define."""
    operands = [inner.get(value, value) for value in op.operands] if inner else op.operands
    regions = []
    for region in op.regions:
        for block in region.blocks:
            defined: list[Value | Block] = [block, *block.arguments]
            for item in defined + [result for each in block.ops for result in each.results]:
                inner[item] = len(inner)
        regions.append(tuple([_block_identity(block, inner) for block in region.blocks]))
    return (
        op.name,
        frozenset(operands) if op.is_commutative and len(operands) == 2 else tuple(operands),
        op.bounds,
        frozenset(op.properties.items()),
        frozenset(op.attributes.items()),
        tuple([result.type for result in op.results]),
        tuple([inner[block] for block in op.successors]),
        *regions,
    )


def _block_identity(block: Block, inner: dict[Value | Block, int]) -> Hashable:
    return *[each.type for each in block.arguments], *[_identity(op, inner) for op in block.ops]
