"""Decides where each tensor lies.

A tensor is a value, but its buffer can be overwritten. The ops are taken in the order of the text,
and each writes in place unless that would change a tensor that is still to be read. If it would,
the op gets a fresh buffer, with a copy of what it starts from if that matters.

What a loop or a branch hands on either stays in one place throughout, or is a whole buffer that
nothing else uses any more. So the receiver may write it without asking where it came from.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pyrepro_opt.analysis.kernel.footprints import roots_of
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import overwritten_by
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.bufferization import AllocTensor, ToTensor
from pyrepro_opt.dialects.hacc import is_output
from pyrepro_opt.dialects.hivm.machine import GLOBAL, space_of
from pyrepro_opt.dialects.hivm.work import Work, shape_of
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.dialects.tensor.parts import ExtractSlice, InsertSlice
from pyrepro_opt.dialects.tensor.whole import Empty
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.effects import Elements, known
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Edge, Function, Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, MemRefType
from pyrepro_opt.passes.hivm.bufferization.order import Order
from pyrepro_opt.passes.hivm.bufferization.tensors import (
    Destination,
    destinations_of,
    is_tensor,
    is_view,
    reads,
    tensors,
)

Use = tuple[Op, int]
"""An op, and the place of one of its operands."""


class _Buffer:
    def __init__(self, first: Value) -> None:
        self.first = first
        self.tensors: list[Value] = []
        """All that have lain in it so far."""
        self.is_writable = True
        self.is_own = True
        """Whether it is a plain allocation, which can be handed on."""
        self.is_global = False
        self.is_shared = False
        """Whether it is global memory that others see, so that a store must reach that very one."""
        self.is_written = False


class _Slice(NamedTuple):
    box: Elements
    shape: tuple[int, ...]


class _Place(NamedTuple):
    """A buffer, and the slices and the reshaping ops that lead to a part of it."""

    buffer: _Buffer
    path: tuple[_Slice | Op, ...] = ()

    def then(self, step: _Slice | Op) -> _Place:
        return _Place(self.buffer, (*self.path, step))

    @property
    def is_whole(self) -> bool:
        return not any(isinstance(step, _Slice) for step in self.path)

    def holds(self, other: _Place) -> bool:
        return self.buffer is other.buffer and other.path[: len(self.path)] == self.path


class Placement:
    """Any operand that it does not mention is used, or written, where it lies."""

    def __init__(self, function: Function) -> None:
        self.fresh: dict[Use, bool] = {}
        """The operands that give way to a fresh buffer, and whether that needs their contents."""
        self.over: dict[Use, Value | InsertSlice] = {}
        """The outputs that go over a dying input, or straight to where they will be inserted."""
        self.stays: dict[Value, Use | Value] = {}
        """For what a loop or a branch hands on without moving it, the operand or tensor there."""
        self.idle: set[Op] = set()
        """The insertions of what lies there already."""
        self._function, self._order = function, Order(function)
        self._integers, self._dominance = Integers(), Dominance()
        self._aliases = Aliases(function)
        self._places: dict[Value, _Place] = {}
        entry = function.regions[0].entry
        for argument in tensors(entry.arguments):
            buffer = self._put_in_new(argument)
            buffer.is_global, buffer.is_own = True, False
            buffer.is_writable = is_output(function, argument.index)
        self._block(entry)

    def expect_unshared(self, view: Op) -> None:
        """For a view that has to be a copy after all."""
        buffer = self._places[view.results[0]].buffer
        if buffer.is_shared and buffer.is_written:
            raise view.error("needs a copy of global memory that the kernel also stores to")

    def _put(self, tensor: Value, place: _Place) -> None:
        self._places[tensor] = place
        place.buffer.tensors.append(tensor)

    def _put_in_new(self, tensor: Value) -> _Buffer:
        self._put(tensor, _Place(buffer := _Buffer(tensor)))
        return buffer

    def _block(self, block: Block) -> None:
        for op in block.ops:
            if isinstance(op, Structured):
                (self._loop if op.is_loop else self._branch)(op)
                continue
            for inner in [each for region in op.regions for each in region.blocks]:
                self._block(inner)
            if is_view(op):
                step = _slice(op, op.result) if isinstance(op, ExtractSlice) else op
                self._put(op.results[0], self._places[op.operands[0]].then(step))
            elif isinstance(op, ToTensor):
                self._from_memref(op)
            elif isinstance(op, InsertSlice):
                self._insertion(op)
            elif destinations := destinations_of(op):
                self._writer(op, destinations)
            else:
                for result in tensors(op.results):
                    self._put_in_new(result)

    def _from_memref(self, op: ToTensor) -> None:
        buffer, roots = self._put_in_new(op.result), roots_of(op.memref)
        spaces = {space_of(each.type) for each in roots}
        if GLOBAL in spaces or (None in spaces and not all(map(_is_allocated, roots))):
            buffer.is_global = buffer.is_shared = True
            buffer.is_own = False
            return
        names = [n for n in self._aliases.set_of(op.memref).names if isinstance(n, Value)]
        users = [user for name in names for user in name.users if not isinstance(user, Mark)]
        writers = [user for user in users if any(each in names for each in overwritten_by(user))]
        if any(self._order.comes_after(user, op) for user in writers):
            self.fresh[op, 0] = True
            return
        is_last = not any(self._order.may_follow(u, op, root) for u in users for root in roots)
        buffer.is_writable = op.writable and is_last and all(map(_is_allocated, roots))
        is_plain = isinstance(op.memref.type, MemRefType) and not op.memref.type.layout
        buffer.is_own = buffer.is_writable and is_plain and _is_allocated(op.memref)

    # What a write would disturb

    def _later_uses(self, tensor: Value, op: Op) -> Iterator[Use]:
        """Those that may run after the op, or inside it."""
        return (use for use in tensor.uses() if self._order.may_follow(use[0], op, tensor))

    def _disturbs(self, op: Op, place: _Place) -> bool:
        """Whether a write there would change what is read after the op."""
        return any(
            reads(*use) and not self._leaves_out(use, op, place)
            for tensor in self._overlapping(place)
            for use in self._later_uses(tensor, op)
        )

    def _overlapping(self, place: _Place) -> list[Value]:
        return [
            each
            for each in place.buffer.tensors
            if not (_is_undefined(each) or self._are_apart(self._places[each], place))
        ]

    def _leaves_out(self, use: Use, writer: Op, place: _Place) -> bool:
        """Whether it takes a slice elsewhere, or replaces all that was written."""
        op, index = use
        tensor = op.operands[index]
        if self._order.may_come_round(op, writer, tensor):  # Its box may have moved by then.
            return False
        if isinstance(op, ExtractSlice):
            return self._are_apart(self._places[tensor].then(_slice(op, op.result)), place)
        if isinstance(op, InsertSlice) and index == 1:
            return self._places[tensor].then(_slice(op, op.source)).holds(place)
        return False

    def _are_apart(self, one: _Place, other: _Place) -> bool:
        if one.buffer is not other.buffer:
            return True
        a, b = next(((a, b) for a, b in zip(one.path, other.path, strict=False) if a != b), (0, 0))
        if not (isinstance(a, _Slice) and isinstance(b, _Slice)):
            return False
        of = self._integers.of
        return any(
            of(stride).low > 0 and (of(start) - of(offset) - (of(size) - 1) * of(stride)).low > 0
            for first, second in ((a.box, b.box), (b.box, a.box))
            for offset, size, stride, start in zip(*first, second.offsets, strict=True)
        )

    def _can_write(self, op: Op, index: int, place: _Place) -> bool:
        """Whether that operand's new contents can go there. The op's own inputs count too."""
        in_place = op.in_place_inputs if isinstance(op, Work) else ()
        overlapping = self._overlapping(place)
        for at, operand in enumerate(op.operands):
            is_rival = at != index and operand in overlapping and reads(op, at)
            if is_rival and not (operand in in_place and self._places[operand] == place):
                return False
        return place.buffer.is_writable and not self._disturbs(op, place)

    # Ops that write

    def _writer(self, op: Op, destinations: list[Destination]) -> None:
        taken: list[_Place] = []
        for destination in destinations:
            index, result, is_read, _ = destination
            place = self._target(op, destination, taken)
            if place is None:
                self.fresh[op, index] = is_read and not _is_undefined(op.operands[index])
                place = _Place(_Buffer(result or op.operands[index]))
                place.buffer.is_global = destination.is_global
            place.buffer.is_written = True
            taken.append(place)
        for destination, place in zip(destinations, taken, strict=True):
            if destination.result:
                self._put(destination.result, place)

    def _target(self, op: Op, destination: Destination, taken: list[_Place]) -> _Place | None:
        index, result, is_read, is_global = destination
        operand = op.operands[index]
        own = self._places[operand]
        if own.buffer.is_shared and is_global:
            return own
        choices: list[tuple[_Place, Value | InsertSlice | None]] = []
        if not _is_undefined(operand):
            choices.append((own, None))
        if result and (_is_undefined(operand) or not is_read):
            choices += self._insertions_of(result, op)
            choices += [(self._places[each], each) for each in self._inputs_like(op, result)]
        for place, holder in choices:
            is_reachable = is_global or not place.buffer.is_global
            is_free = all(self._are_apart(place, each) for each in taken)
            if (
                is_reachable
                and is_free
                and not place.buffer.is_shared
                and self._can_write(op, index, place)
            ):
                self.over |= {(op, index): holder} if holder else {}
                return place
        return None

    def _insertions_of(self, result: Value, op: Op) -> list[tuple[_Place, InsertSlice]]:
        return [
            (self._places[user.dest].then(_slice(user, result)), user)
            for user in result.users
            if isinstance(user, InsertSlice)
            and user.block is op.block
            and all(self._dominance.dominates(each, op) for each in user.operands[1:])
        ]

    def _inputs_like(self, op: Op, result: Value) -> list[Value]:
        """What a loop carries comes first, so that an accumulator stays where it is. Of two tiles
        it is the second, so that the first can be loaded again meanwhile."""
        inputs = tensors(op.in_place_inputs) if isinstance(op, Work) else []
        is_sure = DYNAMIC not in shape_of(result) or (isinstance(op, Work) and op.of_one_shape)
        fitting = [
            e for e in inputs if is_sure and e.type is result.type and self._places[e].is_whole
        ]
        firsts = {each: self._places[each].buffer.first for each in reversed(fitting)}
        return sorted(firsts, key=lambda each: firsts[each].op is not None)

    def _insertion(self, op: InsertSlice) -> None:
        whole = self._places[op.dest]
        part = whole.then(_slice(op, op.source))
        if self._places[op.source] == part:
            self.idle.add(op)
        elif whole.buffer.is_shared or not self._can_write(op, 1, part):
            self.fresh[op, 1] = not _is_undefined(op.dest)
            whole = _Place(_Buffer(op.result))
        whole.buffer.is_written |= op not in self.idle
        self._put(op.result, whole)

    # Loops and branches

    def _branch(self, op: Structured) -> None:
        for region in op.regions:
            for block in region.blocks:
                self._block(block)
        edges = list(op.edges())
        for result in tensors(op.results):
            first, *others = {self._places[edge.sources[result.index]] for edge in edges}
            there = [each for each in first.buffer.tensors if self._places[each] == first]
            outside = [each for each in there if self._dominance.dominates(each, op)]
            if outside and not others:
                self.stays[result] = outside[0]
        for edge in edges:
            self._hand_on(edge)
        for result in tensors(op.results):
            if isinstance(there_before := self.stays.get(result), Value):
                self._put(result, self._places[there_before])
            else:
                self._put_in_new(result)

    def _loop(self, op: Structured) -> None:
        """The regions run in turn, and the last hands back to the first."""
        blocks = [region.entry for region in op.regions]
        edges = {(edge.op, edge.targets[0].op): edge for edge in op.edges() if edge.targets}
        senders = [op, *[block.terminator for block in blocks]]
        start, *onward = [edges.get((sender, None)) for sender in senders]
        origins: dict[_Place, int] = {}
        """For the place of each argument, the initial value that it is if nothing has moved."""
        for block, edge in zip(blocks, [start, *onward], strict=False):
            for at, source, target in _tensors_of(edge):
                given, buffer = self._places[source], self._put_in_new(target)
                buffer.is_global, buffer.is_shared = given.buffer.is_global, given.buffer.is_shared
                if (origin := at if edge is start else origins.get(given)) is not None:
                    origins[_Place(buffer)] = origin
            self._block(block)
        leaving = edges.get((senders[1], op))
        for (at, init, _), (_, again, _) in zip(
            _tensors_of(start), _tensors_of(onward[-1]), strict=True
        ):
            names = [place.buffer for place, origin in origins.items() if origin == at]
            results = [r for _, s, r in _tensors_of(leaving) if origins.get(self._places[s]) == at]
            has_one_name = len(names) == len(blocks) and len(results) == 1
            if has_one_name and origins.get(self._places[again]) == at:
                self.stays |= {name.first: (op, at) for name in names} | {results[0]: (op, at)}
                self._keep_in_place(op, at, results[0], any(name.is_written for name in names))
            elif self._places[init].buffer.is_shared and any(name.is_written for name in names):
                raise op.error("moves a tensor in global memory that it also stores to")
        for edge in filter(None, (start, *onward)):
            self._hand_on(edge, op)
        for result in tensors(op.results):
            if result not in self.stays:
                self._put_in_new(result)

    def _keep_in_place(self, loop: Op, index: int, result: Value, is_written: bool) -> None:
        init = loop.operands[index]
        place = self._places[init]
        # The loop's own writes were placed as if this buffer were no other tensor's.
        is_used_inside = any(
            self._order.is_inside(user, loop)
            for tensor in place.buffer.tensors
            if not self._are_apart(self._places[tensor], place)
            for user in tensor.users
        )
        rivals = [
            each
            for at, each in enumerate(loop.operands)
            if is_tensor(each) and at != index and (loop, at) not in self.fresh
        ]
        is_alone = not is_used_inside and all(
            self._are_apart(self._places[e], place) for e in rivals
        )
        can_write = place.buffer.is_writable and not self._disturbs(loop, place)
        can_stay = is_alone and (can_write or not is_written) and not _is_undefined(init)
        if can_stay or place.buffer.is_shared:
            place.buffer.is_written |= is_written
            self._put(result, place)
        else:
            self.fresh[loop, index] = not _is_undefined(init)
            self._put_in_new(result)

    def _hand_on(self, edge: Edge, loop: Op | None = None) -> None:
        """Copies what the receiver could not have to itself."""
        sender, handed = edge.op, list(_tensors_of(edge))
        taken = {
            self._places[source].buffer
            for at, source, target in handed
            if target in self.stays and (sender, at) not in self.fresh
        }
        for at, source, target in handed:
            buffer = (place := self._places[source]).buffer
            if target in self.stays:
                continue
            is_outer = loop not in (None, sender) and self._dominance.dominates(
                buffer.first, loop or sender
            )
            is_spent = not any(any(self._later_uses(each, sender)) for each in buffer.tensors)
            is_free = buffer.is_own and not (is_outer or buffer.is_global or buffer in taken)
            if is_free and place.is_whole and is_spent:
                taken.add(buffer)
                buffer.is_written = True  # By whoever gets it.
            else:
                self.fresh[sender, at] = not _is_undefined(source)


def _tensors_of(edge: Edge | None) -> Iterable[tuple[int, Value, Value]]:
    """The place of each tensor among the sender's operands, the tensor, and what it becomes."""
    if edge is None:
        return ()
    pairs = enumerate(zip(edge.sources, edge.targets, strict=True), edge.span.start or 0)
    return [(at, source, target) for at, (source, target) in pairs if is_tensor(source)]


def _slice(op: ExtractSlice | InsertSlice, part: Value) -> _Slice:
    def settled(items: Sequence[Value | int]) -> tuple[Value | int, ...]:
        return tuple([each if (number := known(each)) is None else number for each in items])

    return _Slice(Elements(*map(settled, op.box)), shape_of(part))


def _is_undefined(tensor: Value) -> bool:
    op = tensor.op
    return isinstance(op, Empty) or (isinstance(op, AllocTensor) and not op.copy)


def _is_allocated(memref: Value) -> bool:
    return isinstance(memref.op, Allocates)
