"""Canonicalizations of branches."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.cf import Assert, Br, CondBr, Switch
from pyrepro_opt.ir.constants import FALSE, TRUE
from pyrepro_opt.ir.dominance import predecessors, reverse_postorder
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Branch
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.tuples import NamedTuple


class _Jump(NamedTuple):
    block: Block
    values: tuple[Value, ...]


def _jumps(op: Branch) -> list[_Jump]:
    return [
        _Jump(block, edge.sources) for block, edge in zip(op.successors, op.edges(), strict=True)
    ]


@pattern(Assert)
def drop_true_assertion(op: Assert, rewriter: Rewriter) -> bool:
    if not op.condition.constant_int:
        return False
    rewriter.erase(op)
    return True


@pattern(Br, CondBr, Switch)
def simplify_branches(op: Branch, rewriter: Rewriter) -> bool:
    """Finding predecessors takes a look at the whole region, so all its branches go together."""
    assert op.block is not None and op.block.region is not None
    region = op.block.region
    if not (_simplify(op, rewriter) or op.block is region.entry):
        return False
    for block in reverse_postorder(region):
        if isinstance(block.last, Br | CondBr | Switch):
            _simplify(block.last, rewriter)
    _use_sole_predecessors(region, rewriter)
    return rewriter.has_edited


def _move_to(op: Branch, rewriter: Rewriter) -> None:
    assert op.block is not None
    rewriter.block, rewriter.anchor, rewriter.location = op.block, op, op.location


def _simplify(op: Branch, rewriter: Rewriter) -> bool:
    old = _jumps(op)
    jumps = [_past_empty_blocks(jump) for jump in old]
    if not isinstance(op, Br) and (only := _only_way(op, jumps)):
        _become_jump(op, only, rewriter)
        return True
    if jumps == old:
        return False
    op.set_successors([jump.block for jump in jumps])
    for index, jump in enumerate(jumps):
        op.set_forwarded(index, jump.values)
    return True


def _become_jump(op: Branch, jump: _Jump, rewriter: Rewriter) -> None:
    _move_to(op, rewriter)
    rewriter.create(Br, dest=jump.block, arguments=jump.values)
    rewriter.erase(op)


def _only_way(op: Branch, jumps: Sequence[_Jump]) -> _Jump | None:
    known = op.operands[0].constant_int
    if known is None:
        return jumps[0] if len(set(jumps)) == 1 else None
    if isinstance(op, Switch):
        return dict(zip(op.cases, jumps[1:], strict=True)).get(known, jumps[0])
    return jumps[not known]


def _past_empty_blocks(start: _Jump) -> _Jump:
    """Where a jump ends up, after the blocks that only jump on."""
    jump, seen = start, {start.block}
    while isinstance(onward := jump.block.first, Br):
        if onward.dest in seen:
            return start
        arguments = jump.block.arguments
        if any(user is not onward for argument in arguments for user in argument.users):
            break
        given = dict[Value, Value](zip(arguments, jump.values, strict=True))
        jump = _Jump(onward.dest, tuple([given.get(each, each) for each in onward.arguments]))
        seen.add(jump.block)
    return jump


def _use_sole_predecessors(region: Region, rewriter: Rewriter) -> None:
    # Merging renames a predecessor, but never changes how many ways lead to a block.
    ways = {block: len(sources) for block, sources in predecessors(region).items()}
    for block in reverse_postorder(region):
        while block.region and isinstance(end := block.last, Br | CondBr):
            if isinstance(end, Br) and ways[end.dest] == 1:
                _absorb(end, rewriter)
            elif isinstance(end, CondBr) and end.true_dest is end.false_dest:
                if ways[end.true_dest] != 2:
                    break
                ways[end.true_dest] = 1
                _select_arguments(end, rewriter)
            else:
                if isinstance(end, CondBr):
                    _know_origin(end, ways, rewriter)
                break


def _absorb(jump: Br, rewriter: Rewriter) -> None:
    dest = jump.dest
    for argument, value in zip(dest.arguments, jump.arguments, strict=True):
        argument.replace_with(value)
    _move_to(jump, rewriter)
    for op in dest.ops:
        rewriter.insert(op)
    rewriter.erase(jump)
    dest.erase()


def _select_arguments(op: CondBr, rewriter: Rewriter) -> None:
    _move_to(op, rewriter)
    values = [
        rewriter.create(Select, condition=op.condition, true_value=a, false_value=b, result=a.type)
        for a, b in zip(op.true_arguments, op.false_arguments, strict=True)
    ]
    _become_jump(op, _Jump(op.true_dest, tuple([each.result for each in values])), rewriter)


def _know_origin(op: CondBr, ways: dict[Block, int], rewriter: Rewriter) -> None:
    """In a block that only one side leads to, the arguments and the condition are known."""
    condition = op.condition
    for (dest, values), truth in zip(_jumps(op), (TRUE, FALSE), strict=True):
        if ways[dest] != 1:
            continue
        for argument, value in zip(dest.arguments, values, strict=True):
            if argument.users:
                argument.replace_with(value)
        users = [each for each in dest.ops if each in condition.users]
        if users and condition.constant is None:
            _move_to(op, rewriter)
            condition.replace_with(rewriter.constant(truth), users)
