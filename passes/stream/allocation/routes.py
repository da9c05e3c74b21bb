"""Where a resource that is used in several blocks of a function stops being needed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.dialects.cf import Br
from pyrepro_opt.ir.dominance import Dominance, predecessors
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Branch, Return
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class CfgEdge(NamedTuple):
    """From a block to one of its successors."""

    source: Block
    successor: int

    def split(self) -> Block:
        """Puts a new block on it."""
        branch, middle = self.source.terminator, Block()
        assert isinstance(branch, Branch) and self.source.region is not None
        successors, edge = list(branch.successors), list(branch.edges())[self.successor]
        middle.append(
            Br.build(branch.location, arguments=edge.sources, dest=successors[self.successor])
        )
        self.source.region.insert(middle, after=self.source)
        successors[self.successor] = middle
        branch.set_forwarded(self.successor, ())
        branch.set_successors(successors)
        return middle


class Route(NamedTuple):
    """On each path the resource ends once: in a block, on an edge, with a new owner or returned."""

    entered: list[Block]
    """The blocks at whose start it is needed."""
    last_blocks: list[Block]
    last_edges: list[CfgEdge]
    next_owners: list[tuple[CfgEdge, Value]]
    """The block arguments that take it over, as its only name."""
    borrowers: list[Value]
    """The block arguments that may be one more name of it."""


class Routes:
    """For the blocks of one region, for as long as its edges stay."""

    def __init__(self, region: Region) -> None:
        self._sources = predecessors(region)
        self._dominance = Dominance()

    def of(self, home: Block, is_whole: Mapping[Value, bool], users: Iterable[Op]) -> Route | None:
        """`is_whole` has each name, and whether that surely is all of the resource.

        None if a name gets to where the resource cannot be freed.
        """
        used_in = [outermost(user, home).block for user in users]
        needed = closure(
            [home, *filter(None, used_in)], lambda b: () if b is home else self._sources[b]
        )
        route, entered = Route(needed[1:], [], [], [], []), set(needed[1:])
        for block in needed:
            end = block.terminator
            passed = [each for each in end.operands if each in is_whole]
            if not passed and entered.isdisjoint(block.successors):
                route.last_blocks.append(block)
            elif isinstance(end, Branch):
                for index, edge in enumerate(end.edges()):
                    step, goes_on = CfgEdge(block, index), block.successors[index] in entered
                    pairs = zip(edge.sources, edge.targets, strict=True)
                    takers = {target: is_whole[name] for name, target in pairs if name in is_whole}
                    if not goes_on and list(takers.values()) == [True]:
                        route.next_owners.append((step, next(iter(takers))))
                        continue
                    route.borrowers.extend(takers)
                    if not goes_on:
                        route.last_edges.append(step)
            elif not (isinstance(end, Return) and all(is_whole[each] for each in passed)):
                return None
        is_in_sight = all(
            each.block is not home and self._dominance.block_dominates(home, each.block)
            for each in route.borrowers
        )
        return route if is_in_sight else None


def outermost(op: Op, home: Block) -> Op:
    """The op that is, or holds, this one in the region of `home`."""
    while op.block and op.block.region is not home.region and op.parent:
        op = op.parent
    return op
