"""Which blocks and values come first on every path."""

from __future__ import annotations

from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each before its successors but for back edges."""
    if len(region.blocks) < 2:
        return list(region.blocks)
    order, seen = [], {region.entry}
    stack = [(region.entry, reversed(region.entry.successors))]
    while stack:
        block, successors = stack[-1]
        if following := next((each for each in successors if each not in seen), None):
            seen.add(following)
            stack.append((following, reversed(following.successors)))
        else:
            order.append(block)
            stack.pop()
    return order[::-1]


def predecessors(region: Region) -> dict[Block, list[Block]]:
    """For each block, the source of each edge into it."""
    sources: dict[Block, list[Block]] = {block: [] for block in region.blocks}
    for block in region.blocks:
        for successor in block.successors:
            sources[successor].append(block)
    return sources


def immediate_dominators(region: Region) -> dict[Block, Block]:
    """For each reachable block but the entry, by Cooper, Harvey and Kennedy's iteration."""
    order, sources = reverse_postorder(region), predecessors(region)
    rank = {block: index for index, block in enumerate(order)}
    above = {region.entry: region.entry}

    def meet(a: Block, b: Block) -> Block:
        while a is not b:
            a, b = (above[a], b) if rank[a] > rank[b] else (a, above[b])
        return a

    changed = True
    while changed:
        changed = False
        for block in order[1:]:
            best, *others = (source for source in sources[block] if source in above)
            for other in others:
                best = meet(best, other)
            changed |= above.get(block) is not best
            above[block] = best
    del above[region.entry]
    return above


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, the blocks that it dominates directly."""
    below: dict[Block, list[Block]] = {block: [] for block in reverse_postorder(region)}
    if len(below) > 1:
        for block, above in immediate_dominators(region).items():
            below[above].append(block)
    return below


class Dominance:
    """Answers queries for as long as no edge between blocks changes."""

    def __init__(self) -> None:
        self._above: dict[Region, dict[Block, Block]] = {}

    def dominates(self, value: Value, op: Op) -> bool:
        """Whether `op` can use `value`."""
        home, user = value.block, op
        while user.block is None or user.block.region is not home.region:
            if user.parent is None:
                return False
            user = user.parent
        if user.block is home:
            return value.op is None or value.op.is_before(user)
        return self.block_dominates(home, user.block)

    def block_dominates(self, first: Block, second: Block) -> bool:
        """For two blocks of one region. A block dominates itself."""
        assert first.region is not None
        if first.region not in self._above:
            self._above[first.region] = immediate_dominators(first.region)
        above = self._above[first.region]
        while second is not first and second in above:
            second = above[second]
        return second is first
