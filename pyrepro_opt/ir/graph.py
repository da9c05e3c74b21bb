"""The op graph: operations in blocks in regions, and the values between them.

Change it only through these methods. They keep use lists and symbol tables right, and tell the
verifier and the rewrite driver what they must look at again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, repeat
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

from pyrepro_opt.ir.attributes import Attribute, StringAttr, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import NOWHERE, Location
from pyrepro_opt.ir.edits import affected_ops, note_affected, note_edit

if TYPE_CHECKING:
    from pyrepro_opt.ir.op import Op

T = TypeVar("T")
NO_ATTRIBUTES: Mapping[str, Attribute] = MappingProxyType({})
_ORDER_GAP = 1 << 20


class Value:
    """A result of `op`, or else an argument of a block."""

    __slots__ = ("index", "op", "type", "users")

    def __init__(self, type: Type, op: Op | None = None, index: int = 0) -> None:
        self.type = type
        self.op = op
        self.index = index
        self.users: dict[Op, None] = {}
        """Each op that uses it, once, in the order in which they came to."""

    @property
    def block(self) -> Block:
        assert self.op is not None and self.op.block is not None
        return self.op.block

    @property
    def location(self) -> Location:
        return self.op.location if self.op else NOWHERE

    @property
    def constant(self) -> Attribute | None:
        return self.op.constant() if self.op else None

    @property
    def constant_int(self) -> int | None:
        constant = self.op.constant() if self.op else None
        return constant.value if isinstance(constant, IntegerAttr) else None

    def uses(self) -> list[tuple[Op, int]]:
        """Each use, as the op and the place among its operands."""
        return [(op, i) for op in self.users for i, each in enumerate(op.operands) if each is self]

    def set_type(self, type: Type) -> None:
        if type is not self.type:
            self.type = type
            note_affected(self.op, *self.users)
            for op in (self.op or self.block.parent, *self.users):
                if op:
                    op.touch()

    def replace_with(self, other: Value, within: Iterable[Op] | None = None) -> None:
        """Moves all uses, or those in the ops `within`, to `other`."""
        users = [*self.users] if within is None else [op for op in within if op in self.users]
        if other is self or not users:
            return
        note_affected(*users, self.op)
        for op in users:
            operands, index = list(op.operands), -1
            for _ in range(operands.count(self)):  # An op can have thousands of operands.
                operands[index := operands.index(self, index + 1)] = other
            op.operands = tuple(operands)
            self.users.pop(op, None)
            other.users[op] = None
            op.touch()

    def __repr__(self) -> str:
        return f"<{self.op.name if self.op else 'argument'} #{self.index}: {self.type}>"


class Argument(Value):
    __slots__ = ("_block", "_location")

    def __init__(self, type: Type, block: Block, index: int, location: Location) -> None:
        self.type = type
        self.op = None
        self.index = index
        self.users = {}
        self._block = block
        self._location = location

    @property
    def block(self) -> Block:
        return self._block

    @property
    def location(self) -> Location:
        return self._location

    def set_location(self, location: Location) -> None:
        self._location = location


class Node:
    """An op's place in the graph. `Op` adds what the op means; every node is one."""

    name: str
    is_symbol_table: ClassVar[bool] = False
    """Whether the symbols directly inside are looked up here."""
    _order: int
    """Only while its block is `_ordered`."""

    __slots__ = (
        "_order", "attributes", "block", "bounds", "location", "next", "operands", "previous",
        "properties", "regions", "results", "successors", "verified",
    )  # fmt: skip

    def __init__(  # type: ignore[misc]
        self: Op,
        operands: Sequence[Value] = (),
        result_types: Sequence[Type] = (),
        properties: Mapping[str, Attribute] = NO_ATTRIBUTES,
        attributes: Mapping[str, Attribute] = NO_ATTRIBUTES,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
        location: Location = NOWHERE,
        bounds: tuple[int, ...] = (),
    ) -> None:
        self.operands: tuple[Value, ...] = tuple(operands)
        self.bounds: tuple[int, ...] = bounds
        """Where each operand field starts, and the last ends, if several vary in length."""
        self.results: tuple[Value, ...]
        if len(result_types) == 1:
            self.results = (Value(result_types[0], self),)
        elif result_types:
            self.results = tuple(map(Value, result_types, repeat(self), count()))
        else:
            self.results = ()
        # Ops share these two mappings, so they are replaced and never changed.
        self.properties: Mapping[str, Attribute] = properties
        self.attributes: Mapping[str, Attribute] = attributes
        self.regions: tuple[Region, ...] = tuple(regions) if regions else ()
        self.successors: tuple[Block, ...] = tuple(successors) if successors else ()
        self.location: Location = location
        self.block: Block | None = None
        self.previous: Op | None = None
        self.next: Op | None = None
        self.verified: bool = False
        for operand in operands:
            operand.users[self] = None
        if regions:
            for region in regions:
                region.parent = self

    @property
    def parent(self) -> Op | None:
        block = self.block
        return block.region.parent if block and block.region else None

    def ancestors(self) -> Iterator[Op]:
        """The ops around this one, innermost first."""
        op = self.parent
        while op:
            yield op
            op = op.parent

    def ancestor(self, kind: type[T]) -> T | None:
        return next((op for op in self.ancestors() if isinstance(op, kind)), None)

    def ancestor_in(self: Op, block: Block) -> Op | None:  # type: ignore[misc]
        """The op of `block` that is, or holds, this one."""
        op: Op | None = self
        while op and op.block is not block:
            op = op.parent
        return op

    @overload
    def walk(self) -> list[Op]: ...
    @overload
    def walk(self, kind: type[T]) -> list[T]: ...
    def walk(self: Op, kind: type[T] | None = None) -> list[Op] | list[T]:  # type: ignore[misc]
        """This op and all inside, in the order of the text. It is a list: edit as you go."""
        found = [self]
        self._collect(found)
        if kind is None:
            return found
        # A model has few classes, and `isinstance` is slow to say no.
        kinds = {each for each in {*map(type, found)} if issubclass(each, kind)}
        matching: list[Any] = [op for op in found if type(op) in kinds] if kinds else []
        return matching

    def _collect(self, found: list[Op]) -> None:
        for region in self.regions:
            for block in region.blocks:
                op = block.first
                while op:
                    found.append(op)
                    if op.regions:
                        op._collect(found)
                    op = op.next

    def used_values(self) -> Sequence[Value]:
        """Its operands, and then what its regions use from outside. A value may repeat."""
        if not self.regions:
            return self.operands
        return [*self.operands, *[value for region in self.regions for value in region.captures()]]

    def is_before(self, other: Node) -> bool:
        """Whether it comes earlier in the block that both are in."""
        assert self.block is not None and self.block is other.block
        if not self.block._ordered:
            self.block._renumber()
        return self._order < other._order

    @property
    def symbol_name(self) -> str | None:
        name = self.properties.get("sym_name") or self.attributes.get("sym_name")
        return name.value if isinstance(name, StringAttr) else None

    def touch(self) -> None:
        """Marks this op and those around it as changed since they were verified."""
        op: Node | None = self
        while op and op.verified:
            op.verified = False
            op = op.parent

    def set_operands(  # type: ignore[misc]
        self: Op, operands: Sequence[Value], bounds: tuple[int, ...] | None = None
    ) -> None:
        note_edit(self)
        for old in self.operands:
            old.users.pop(self, None)
        self.operands = tuple(operands)
        self.bounds = self.bounds if bounds is None else bounds
        for new in operands:
            new.users[self] = None
        self.touch()

    def set_operand(self: Op, index: int, value: Value) -> None:  # type: ignore[misc]
        note_edit(self)
        old = self.operands[index]
        self.operands = (*self.operands[:index], value, *self.operands[index + 1 :])
        if old not in self.operands:
            del old.users[self]
        value.users[self] = None
        self.touch()

    def set_successors(self: Op, successors: Sequence[Block]) -> None:  # type: ignore[misc]
        note_edit(self)
        self.successors = tuple(successors)
        self.touch()

    def set_property(self: Op, name: str, value: Attribute | None) -> None:  # type: ignore[misc]
        """None removes it."""
        note_edit(self)
        self.properties = _updated(self.properties, name, value)
        if self.block and "sym_name" in self.properties:
            self.block._symbols_changed(renamed=name == "sym_name")
        self.touch()

    def set_attribute(self: Op, name: str, value: Attribute | None) -> None:  # type: ignore[misc]
        """None removes it."""
        note_edit(self)
        self.attributes = _updated(self.attributes, name, value)
        self.touch()

    def detach(self) -> Self:
        """Takes it out of its block. It keeps its operands and its users."""
        if self.block:
            self.block._unlink(self)
        return self

    def erase(self: Op) -> None:  # type: ignore[misc]
        """Removes it for good, with all that it holds."""
        self.detach()
        for op in self.walk() if self.regions else (self,):
            note_edit(op)
            for operand in op.operands:
                operand.users.pop(op, None)
            op.block = None

    def replace_with(self: Op, values: Sequence[Value]) -> None:  # type: ignore[misc]
        """Gives its results' uses to `values`, and erases it."""
        note_edit(self)
        if len(self.results) == len(values) == 1:
            self.results[0].replace_with(values[0])
        else:
            replace_values(dict(zip(self.results, values, strict=True)))
        self.erase()

    def move_before(self: Op, other: Node) -> None:  # type: ignore[misc]
        assert other.block is not None
        other.block.insert(self, before=other)

    def move_after(self: Op, other: Node) -> None:  # type: ignore[misc]
        assert other.block is not None
        other.block.insert(self, before=other.next)

    def clone(self, values: dict[Value, Value] | None = None) -> Self:
        """A detached copy. `values` maps operands, and learns the copy's results."""
        values = {} if values is None else values
        copy = self._copy(values, {})
        if self.regions:  # A block can use what a later block defines.
            for op in copy.walk()[1:]:
                if any(operand in values for operand in op.operands):
                    op.set_operands([values.get(each, each) for each in op.operands])
        return copy

    def _copy(self, values: dict[Value, Value], blocks: dict[Block, Block]) -> Self:
        copy = type(self)(
            [values.get(operand, operand) for operand in self.operands],
            [result.type for result in self.results],
            self.properties,
            self.attributes,
            [region._copy(values, blocks) for region in self.regions],
            [blocks.get(successor, successor) for successor in self.successors],
            self.location,
            self.bounds,
        )
        vars(copy).update(vars(self))
        values.update(zip(self.results, copy.results, strict=True))
        return copy


def order_key(op: Node) -> int:
    """Sorts the ops of one block as they stand in it."""
    assert op.block is not None
    if not op.block._ordered:
        op.block._renumber()
    return op._order


def replace_values(replacements: Mapping[Value, Value]) -> None:
    """Moves the uses of many values at once, visiting each user just once."""
    for op in {op: None for value in replacements for op in value.users}:
        op.set_operands([replacements.get(each, each) for each in op.operands])


def _updated(
    entries: Mapping[str, Attribute], name: str, value: Attribute | None
) -> dict[str, Attribute]:
    kept = {key: old for key, old in entries.items() if key != name}
    return kept if value is None else {**kept, name: value}


class Block:
    __slots__ = ("_ordered", "_symbols", "arguments", "first", "last", "region", "symbols_changed")

    def __init__(self, types: Iterable[Type] = (), location: Location = NOWHERE) -> None:
        self.arguments: list[Argument] = []
        for type in types:
            self.arguments.append(Argument(type, self, len(self.arguments), location))
        self.region: Region | None = None
        self.first: Op | None = None
        self.last: Op | None = None
        self.symbols_changed = False
        """Whether a symbol in here, at any depth, went or changed since it was verified."""
        self._symbols: dict[str, Op] | None = None
        self._ordered = False

    @property
    def parent(self) -> Op | None:
        return self.region.parent if self.region else None

    @property
    def ops(self) -> list[Op]:
        """A list of its own: edit the block as you go."""
        ops, op = [], self.first
        while op:
            ops.append(op)
            op = op.next
        return ops

    @property
    def terminator(self) -> Op:
        assert self.last is not None
        return self.last

    @property
    def successors(self) -> tuple[Block, ...]:
        return self.last.successors if self.last else ()

    @property
    def symbols(self) -> Mapping[str, Op]:
        if self._symbols is None:
            self._symbols = {name: op for op in self.ops if (name := op.symbol_name) is not None}
        return self._symbols

    def add_argument(self, type: Type, location: Location = NOWHERE) -> Argument:
        argument = Argument(type, self, len(self.arguments), location)
        self.arguments.append(argument)
        if self.region:
            self._touch()
        return argument

    def set_arguments(self, arguments: Iterable[Argument]) -> None:
        """Keeps these of its arguments, in this order."""
        self.arguments = list(arguments)
        for index, argument in enumerate(self.arguments):
            argument.index = index
        note_affected(self.last)
        self._touch()

    def append(self, op: Op) -> None:
        last = self.last
        if last is None or op.block or self.region or self._ordered or self._symbols is not None:
            self.insert(op)
        else:  # A block that is being built has no records to keep yet.
            op.block, op.previous, op.next, op.verified = self, last, None, False
            last.next = self.last = op

    def insert(self, op: Op, before: Node | None = None) -> None:
        """Puts `op` before another, or at the end, taking it from wherever it was."""
        if op is before:
            return
        if (affected := affected_ops()) is not None:
            affected += op.walk() if op.regions and not op.block else (op,)
        if op.block:
            op.block._unlink(op)
        previous = before.previous if before else self.last
        op.block, op.previous, op.verified = self, previous, False
        op.next = previous.next if previous else self.first
        if previous:
            previous.next = op
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op
        if self._ordered:
            low = previous._order if previous else 0
            op._order = (low + before._order) // 2 if before else low + _ORDER_GAP
            self._ordered = op._order != low
        if self._symbols is not None and (name := op.symbol_name) is not None:
            self._symbols[name] = op
        self._touch()

    def split_before(self, op: Op) -> Block:
        """Moves `op` and all after it to a new block, which follows this one."""
        assert self.region is not None
        rest, ops = Block(), self.ops
        for moved in ops[ops.index(op) :]:
            rest.append(moved)
        self.region.insert(rest, after=self)
        return rest

    def erase(self) -> None:
        for op in self.ops:
            op.erase()
        if self.region:
            self._touch()
            self.region.blocks.remove(self)
            self.region = None

    def _unlink(self, op: Node) -> None:
        if op.previous:
            op.previous.next = op.next
        else:
            self.first = op.next
        if op.next:
            op.next.previous = op.previous
        else:
            self.last = op.previous
        op.block = op.previous = op.next = None
        if "sym_name" in op.properties:
            self._symbols_changed(renamed=True)
        self._touch()

    def _renumber(self) -> None:
        for index, op in enumerate(self.ops, start=1):
            op._order = index * _ORDER_GAP
        self._ordered = True

    def _touch(self) -> None:
        if self.region and (parent := self.region.parent) and parent.verified:
            parent.touch()

    def _symbols_changed(self, renamed: bool) -> None:
        if renamed:
            self._symbols = None
        self.symbols_changed = True
        if self.parent and self.parent.block:
            self.parent.block._symbols_changed(renamed=False)


class Region:
    __slots__ = ("blocks", "parent")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.parent: Op | None = None
        self.blocks: list[Block] = []
        for block in list(blocks):
            self.insert(block)

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def insert(self, block: Block, after: Block | None = None) -> None:
        """Puts `block` after another, or at the end, taking it from wherever it was."""
        if block.region:
            block._touch()
            block.region.blocks.remove(block)
        block.region = self
        self.blocks.insert(self.blocks.index(after) + 1 if after else len(self.blocks), block)
        if block.last:
            block.last.verified = False  # A terminator answers to its new parent.
            note_affected(block.last)
        block._touch()

    def take(self) -> Region:
        """A new region with all of this one's blocks, to give to another op."""
        return Region(self.blocks)

    def walk(self) -> list[Op]:
        return [op for block in self.blocks for each in block.ops for op in each.walk()]

    def captures(self) -> list[Value]:
        """The values from outside that it uses, in the order of first use."""
        ops = self.walk()
        inside = {*self.blocks, *(b for op in ops for region in op.regions for b in region.blocks)}
        return list({v: None for op in ops for v in op.operands if v.block not in inside})

    def _copy(self, values: dict[Value, Value], blocks: dict[Block, Block]) -> Region:
        for block in self.blocks:
            blocks[block] = Block()
            for argument in block.arguments:
                values[argument] = blocks[block].add_argument(argument.type, argument.location)
        for block in self.blocks:
            for op in block.ops:
                blocks[block].append(op._copy(values, blocks))
        return Region(blocks[block] for block in self.blocks)
