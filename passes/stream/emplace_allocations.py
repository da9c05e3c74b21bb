from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases, AliasSet
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.operands import Alignments, OperandRange, SharedOperands, ranges_of
from pyrepro_opt.dialects.stream.async_ops import AsyncAlloca, AsyncDispatch, AsyncOp, AsyncUpdate
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.ties import UNTIED
from pyrepro_opt.ir.effects import Bytes, Read, Unknown, Write
from pyrepro_opt.ir.graph import Block, Value, order_key
from pyrepro_opt.ir.interfaces import Call
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.pipeline import Pass, count


class EmplaceAllocations(Pass, name="iree-stream-emplace-allocations"):
    """Has a dispatch write a result straight into the resource that an update would copy it to.

    The write then happens earlier, so nothing in between may touch that resource, and the
    dispatch may not read what it now overwrites.
    """

    def run(self, op: Op) -> None:
        updates = [each for function in host_functions(op) for each in function.walk(AsyncUpdate)]
        if blocks := {each.result.block: None for each in updates if _maker(each)}:
            aliases = Aliases(op)
            operands, alignments = SharedOperands(aliases), Alignments()
            for block in blocks:
                _Emplacer(aliases, operands, alignments).run(block)


class _Touch(NamedTuple):
    op: Op
    resource: Value
    writes: bool


class _Emplacer:
    """Goes down one block, and keeps what has touched each alias set so far, in order."""

    def __init__(self, aliases: Aliases, operands: SharedOperands, alignments: Alignments) -> None:
        self._aliases = aliases
        self._operands = operands
        self._alignments = alignments
        self._touches: dict[AliasSet, list[_Touch]] = defaultdict(list)
        self._last_opaque: Op | None = None
        """A call or a region, which may get at memory without being given it."""
        self._untied: dict[AsyncDispatch, list[Value]] = {}

    def run(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, AsyncUpdate) and (maker := _maker(op)) and self._emplace(maker, op):
                count("emplaced results")
                continue
            self._last_opaque = op if op.regions or isinstance(op, Call) else self._last_opaque
            for touch in _touches(op):
                self._touches[self._aliases.set_of(touch.resource)].append(touch)
        for dispatch, results in self._untied.items():
            # An executable takes the operands and then the results, so all are tied, and in order.
            for result in results:
                if dispatch.tied_operand(result) is None:
                    _tie_to_fresh(dispatch, result)
            _sort_last_operands(dispatch, results)

    def _emplace(self, dispatch: AsyncDispatch, update: AsyncUpdate) -> bool:
        is_own = update.target.op is dispatch
        target = dispatch.tied_operand(update.target) if is_own else update.target
        needed = _needed_first(dispatch, update, is_own)
        if target is None or needed is None or not self._is_clear(dispatch, update, target):
            return False
        fresh = [result for result in dispatch.results if dispatch.tied_operand(result) is None]
        untied = self._untied.get(dispatch, fresh)
        # Their bindings are the kernel's last, so this counts from the end.
        binding = untied.index(update.update) - len(untied)
        if not self._alignments.allow(dispatch, binding, update.target_offset):
            return False
        moved = [each for op in (*needed, update) for each in _touches(op)]
        moved = [each for each in moved if each.resource is not update.update]
        for each in moved:
            if not self._can_pass(
                each, dispatch, {*needed, dispatch if each.op is update else update}
            ):
                return False
        sets = [self._aliases.set_of(each.resource) for each in moved]
        tails = {each: self._since(dispatch, each) for each in sets}
        for op in needed:
            op.move_before(dispatch)
        self._untied[dispatch] = untied
        bounds = update.target_offset, update.target_end, update.update_size
        _tie(dispatch, result := update.update, target, update.target_size, *bounds)
        for names, tail in tails.items():
            del (touches := self._touches[names])[len(touches) - len(tail) :]
            tail += [_Touch(dispatch, target, True)] * (names is self._aliases.set_of(target))
            touches += sorted(tail, key=lambda each: order_key(each.op))
        self._aliases.replace(update.result, result)
        self._aliases.update([dispatch])
        update.erase()
        return True

    def _since(self, op: Op, names: AliasSet) -> list[_Touch]:
        return list(
            takewhile(lambda each: not each.op.is_before(op), reversed(self._touches[names]))
        )

    def _can_pass(self, touch: _Touch, dispatch: Op, exempt: set[Op]) -> bool:
        """Whether an access can move up to the dispatch."""
        aliases, names = self._aliases, self._aliases.set_of(touch.resource)
        is_opaque = self._last_opaque and dispatch.is_before(self._last_opaque)
        if is_opaque and not all(
            isinstance(each, Value) and is_resource(each) for each in names.names
        ):
            return False
        return not any(
            (touch.writes or each.writes) and aliases.may_alias(each.resource, touch.resource)
            for each in self._since(dispatch, names)
            if each.op not in exempt and each.op.is_before(touch.op)
        )

    def _is_clear(self, dispatch: AsyncDispatch, update: AsyncUpdate, target: Value) -> bool:
        """Whether the dispatch can write the update's range while it uses its own."""
        ranges = ranges_of(dispatch)
        is_sole = dispatch not in self._untied and dispatch.ties().count(None) == 1
        part = Bytes(update.target_offset, update.update_size)
        written = OperandRange(
            len(dispatch.operands), len(ranges) if is_sole else None, target, part, True
        )
        return not any(self._operands.clash(dispatch, written, each) for each in ranges)


def _maker(update: AsyncUpdate) -> AsyncDispatch | None:
    """The dispatch beside it that makes its update in new memory, for it alone."""
    made, op = update.update, update.update.op
    if not isinstance(op, AsyncDispatch) or op.tied_operand(made) or len(made.uses()) > 1:
        return None
    return op if op.block is update.block and op.affinity is update.affinity else None


def _touches(op: Op) -> list[_Touch]:
    effects = list(op.effects())
    if op.regions or Unknown in map(type, effects):
        return [_Touch(op, each, True) for each in op.used_values() if each.type.is_mutable]
    return [
        _Touch(op, each.buffer, isinstance(each, Write))
        for each in effects
        if isinstance(each, Read | Write) and isinstance(each.buffer, Value)
    ]


def _needed_first(dispatch: AsyncDispatch, update: AsyncUpdate, is_own: bool) -> list[Op] | None:
    """The later ops that must come before the dispatch, in order. None if they cannot."""

    def late_makers(values: Iterable[Value]) -> list[Op]:
        makers = [value.op for value in values if value.op and value.op.block is dispatch.block]
        return [op for op in makers if not op.is_before(dispatch)]

    wanted = [update.target_size, update.target_offset, update.target_end, update.update_size]
    needed = closure(
        late_makers(wanted if is_own else [*wanted, update.target]),
        lambda op: late_makers(op.operands),
    )
    if dispatch in needed or not all(map(_can_move, needed)):
        return None
    return sorted(needed, key=order_key)


def _can_move(op: Op) -> bool:
    is_work = isinstance(op, AsyncOp) and not op.involves_others
    return not op.regions and (op.is_pure or is_work)


def _tie_to_fresh(dispatch: AsyncDispatch, result: Value) -> None:
    builder, size = Builder.before(dispatch), dispatch.result_sizes[result.index]
    zeros = [offset for offset in dispatch.resource_operand_offsets if offset.constant_int == 0]
    zero = zeros[0] if zeros else builder.index(0)
    room = builder.create(
        AsyncAlloca, affinity=dispatch.affinity, storage_size=size, result=result.type
    )
    _tie(dispatch, result, room.result, size, zero, size, size)


def _sort_last_operands(dispatch: AsyncDispatch, results: list[Value]) -> None:
    """Puts the operands that these results are tied to, which are its last, in their order."""
    ties = list(dispatch.tied_operands or ())
    end, length = len(dispatch.resource_operands), len(results)
    order = [ties[result.index] - end for result in results]
    for part in ("s", "_sizes", "_offsets", "_ends", "_lengths"):
        values = getattr(dispatch, f"resource_operand{part}")
        moved = [values[place] for place in order]
        setattr(dispatch, f"resource_operand{part}", [*values[:-length], *moved])
    for place, result in enumerate(results, start=end - length):
        ties[result.index] = place
    dispatch.set_ties(ties)


def _tie(
    dispatch: AsyncDispatch,
    result: Value,
    target: Value,
    size: Value,
    offset: Value,
    end: Value,
    length: Value,
) -> None:
    ties = [*(dispatch.tied_operands or ()), *[UNTIED] * len(dispatch.results)]
    ties[result.index] = len(dispatch.resource_operands)
    sizes = list(dispatch.result_sizes)
    sizes[result.index] = size
    dispatch.resource_operands = [*dispatch.resource_operands, target]
    dispatch.resource_operand_sizes = [*dispatch.resource_operand_sizes, size]
    dispatch.resource_operand_offsets = [*dispatch.resource_operand_offsets, offset]
    dispatch.resource_operand_ends = [*dispatch.resource_operand_ends, end]
    dispatch.resource_operand_lengths = [*dispatch.resource_operand_lengths, length]
    dispatch.result_sizes = sizes
    dispatch.set_ties(ties[: len(dispatch.results)])
    result.set_type(target.type)
