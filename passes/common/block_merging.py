"""What `region-simplify=aggressive` adds: blocks that do the same become one.

Two blocks are alike if they have the same ops and successors, and differ at most in values from
outside them. Each such value becomes an argument. Nothing outside may use what either defines,
since the merged block no longer comes before just those uses.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from itertools import compress

from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Branch

_Entries = dict[Block, list[tuple[Branch, int]]]
"""The branches to each block, and which of their successors it is."""


def merge_blocks(region: Region) -> bool:
    """Also drops each argument that all branches give one value. Says whether it changed any."""
    entries: _Entries = defaultdict(list)
    for block in region.blocks:
        for index, successor in enumerate(block.successors):
            if not isinstance(branch := block.terminator, Branch):
                return False
            entries[successor].append((branch, index))
    alike: dict[Hashable, list[Block]] = defaultdict(list)
    for block in region.blocks[1:]:
        if _can_merge(block):
            alike[_shape(block)].append(block)
    changed = False
    for blocks in alike.values():
        if len(blocks) > 1:
            _merge(blocks, entries)
            changed = True
    return changed or any([_drop_uniform(each, entries) for each in region.blocks[1:]])  # noqa: C419


def _defined(block: Block) -> list[Value]:
    return [*block.arguments, *[result for op in block.ops for result in op.results]]


def _can_merge(block: Block) -> bool:
    is_flat = not any(region.blocks for op in block.ops for region in op.regions)
    return is_flat and all(user.block is block for each in _defined(block) for user in each.users)


def _shape(block: Block) -> Hashable:
    numbers = {value: number for number, value in enumerate(_defined(block))}
    ops = [
        (
            op.name,
            op.bounds,
            frozenset(op.properties.items()),
            frozenset(op.attributes.items()),
            *[numbers.get(value, value.type) for value in op.operands],
        )
        for op in block.ops
    ]
    return tuple([each.type for each in numbers]), block.successors, *ops


def _passed(branch: Branch, index: int) -> list[Value]:
    return list(list(branch.edges())[index].sources)


def _merge(blocks: list[Block], entries: _Entries) -> None:
    kept = blocks[0]
    added: dict[tuple[Value, ...], Value] = {}
    """The argument for each choice of values, one a block."""
    for ops in zip(*[block.ops for block in blocks], strict=True):
        for index, values in enumerate(zip(*[op.operands for op in ops], strict=True)):
            if values[0].block is not kept and len(set(values)) > 1:
                if values not in added:
                    added[values] = kept.add_argument(values[0].type, values[0].location)
                ops[0].set_operand(index, added[values])
    for number, block in enumerate(blocks):
        for branch, index in entries[block]:
            if branch.block is not None:
                passed = _passed(branch, index) + [values[number] for values in added]
                successors = list(branch.successors)
                successors[index] = kept
                branch.set_successors(successors)
                branch.set_forwarded(index, passed)
    for block in blocks[1:]:
        block.erase()


def _drop_uniform(block: Block, entries: _Entries) -> bool:
    passed = [_passed(*entry) for entry in entries[block]]
    varying = [len(set(values)) > 1 for values in zip(*passed, strict=True)]
    if all(varying):
        return False
    for entry, values in zip(entries[block], passed, strict=True):
        entry[0].set_forwarded(entry[1], list(compress(values, varying)))
    for argument, value, varies in zip(block.arguments, passed[0], varying, strict=True):
        if not varies:
            argument.replace_with(value)
    block.set_arguments(list(compress(block.arguments, varying)))
    return True
