"""Ops that read and write the elements of memrefs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

from pyrepro_opt.dialects.memref.views import ALIGNMENT, memref_type
from pyrepro_opt.dialects.tensor.shapes import can_be_equal, expect_indices, expect_same_element
from pyrepro_opt.ir.attributes import DictionaryAttr, Speller, Type
from pyrepro_opt.ir.constraints import ANY_MEMREF, FLOAT, INTEGER, MEMREF, Like
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import (
    HOST,
    AtomicWrite,
    Effect,
    Elements,
    Observable,
    Part,
    Read,
    Somewhere,
    Unknown,
    Write,
)
from pyrepro_opt.ir.fields import Body, Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import BOOL, Bool, Enum, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, I64, INDEX, MemRefType, element_of
from pyrepro_opt.text import Directive, Printer

OLDER_ATOMIC_KINDS = (
    "addf addi assign maximumf maxs maxu minimumf mins minu mulf muli ori andi maxnumf minnumf"
)
ATOMIC_KIND = Enum(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu"
    " mulf muli ori xori",
    I64,
    OLDER_ATOMIC_KINDS,
)


def expect_combinable(op: Op, kind: str, type: Type) -> None:
    """Raises unless the atomic `kind` works on this type."""
    wanted = FLOAT if kind.endswith("f") else INTEGER
    if kind != "assign" and not wanted.accepts(element_of(type)):
        raise op.error(f"needs {wanted.description} for '{kind}', not {type}")


class AtElement(Op):
    memref: Operand
    indices: Operands

    @property
    def element(self) -> Elements:
        ones = (1,) * len(self.indices)
        return Elements(self.indices, ones, ones)

    def verify(self) -> None:
        expect_indices(self, self.memref, len(self.indices))


class Hinted(AtElement):
    alignment = OptionalProperty(ALIGNMENT, only="newer")
    nontemporal = Property(BOOL, default=False, stored=False)

    _HINTS = "`alignment` `(` $alignment^ `)` | `nontemporal` `(` $nontemporal^ `)`"


class Load(Hinted, name="memref.load"):
    """Reads one element."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)
    invariant = Property(BOOL, default=False, stored=False, only="newer")
    result = Result(Like("memref", element_of))

    syntax = (
        f"$memref `[` $indices `]` any-order({Hinted._HINTS} | `invariant` `(` $invariant^ `)`)"
        " attr-dict `:` type($memref)"
    )
    older_syntax = "$memref `[` $indices `]` attr-dict `:` type($memref)"

    def effects(self) -> Iterable[Effect]:
        yield Read(self.memref, self.element, HOST)


class Store(Hinted, name="memref.store"):
    """Writes one element."""

    value = Operand(Like("memref", element_of))
    memref = Operand(MEMREF)
    indices = Operands(INDEX)

    syntax = (
        f"$value `,` $memref `[` $indices `]` any-order({Hinted._HINTS})"
        " attr-dict `:` type($memref)"
    )
    older_syntax = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"

    def effects(self) -> Iterable[Effect]:
        yield Write(self.memref, self.element, HOST)


class Copy(Op, name="memref.copy"):
    """Copies all elements to a memref of the same shape."""

    source = Operand(ANY_MEMREF)
    target = Operand(ANY_MEMREF)

    syntax = "$source `,` $target attr-dict `:` type($source) `to` type($target)"

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source, on=HOST)
        yield Write(self.target, on=HOST)

    def verify(self) -> None:
        expect_same_element(self, self.source, self.target)
        source, target = self.source.type, self.target.type
        shapes = [type.shape for type in (source, target) if isinstance(type, MemRefType)]
        if len(shapes) == 2 and not can_be_equal(*shapes):
            raise self.error(f"needs {source} and {target} to have the same shape")


class Updates(AtElement):
    result = Result(Like("memref", element_of))

    def effects(self) -> Iterable[Effect]:
        yield AtomicWrite(self.memref, self.element, HOST)


class AtomicRMW(Updates, name="memref.atomic_rmw"):
    """Combines an element with a value in one step, and gives what the element was."""

    kind = Property(ATOMIC_KIND)
    value = Operand(Like("memref", element_of))
    memref = Operand(MEMREF)
    indices = Operands(INDEX)

    syntax = (
        "$kind $value `,` $memref `[` $indices `]` attr-dict"
        " `:` `(` type($value) `,` type($memref) `)` `->` type($result)"
    )

    def verify(self) -> None:
        super().verify()
        expect_combinable(self, self.kind, self.value.type)


class GenericAtomicRMW(Updates, name="memref.generic_atomic_rmw"):
    """Replaces an element, in one step, by what the body makes of it."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)
    body = Body(ends_with="memref.atomic_yield")

    syntax = "$memref `[` $indices `]` `:` type($memref) $body attr-dict"

    def verify(self) -> None:
        super().verify()
        block, types = self.body.entry, [self.result.type]
        expect_types(self, "argument", block.arguments, types)
        expect_types(block.terminator, "operand", block.terminator.operands, types)
        for op in self.body.walk():
            if any(isinstance(effect, Read | Write) for effect in op.effects()):
                raise op.error(f"cannot touch memory inside of '{self.name}'")


class AtomicYield(Op, name="memref.atomic_yield"):
    """Gives the new element to a `memref.generic_atomic_rmw`."""

    value = Operand()

    syntax = "$value attr-dict `:` type($value)"
    is_terminator = True
    parents = ("memref.generic_atomic_rmw",)


class Either(Bool):
    """A flag that is written as one of two words."""

    def __init__(self, false: str, true: str) -> None:
        self.words = false, true
        self.grammar = f"('{false}' | '{true}')"

    def read(self, captured: str) -> bool:
        return captured == self.words[True]

    def show(self, value: bool, out: Speller) -> str:
        return self.words[value]


class Prefetches(Op):
    is_write = Property(Either("read", "write"), key="isWrite")
    locality = Property(Int(I32), key="localityHint")
    is_data = Property(Either("instr", "data"), key="isDataCache")

    ADVICE = (
        "`,` $is_write `,` `locality` `<` $locality `>` `,` $is_data attr-dict `:` type($memref)"
    )

    def effects(self) -> Iterable[Effect]:
        yield Observable()

    def verify(self) -> None:
        if not 0 <= self.locality <= 3:
            raise self.error(f"needs a locality from 0 to 3, not {self.locality}")
        super().verify()


class Prefetch(Prefetches, AtElement, name="memref.prefetch"):
    """Hints that an element will soon be used."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)

    syntax = f"$memref `[` $indices `]` {Prefetches.ADVICE}"


class Transfer(Directive, name="memref.transfer"):
    """`%from[%i], %to[%j], %count, %tag[%k] {x} : T, U, V`, as one list of operands."""

    grammar = "(VALUE (`[` VALUE,* `]`)?),+ DICTIONARY? `:` TYPE,+"

    def read(
        self,
        draft: Draft,
        items: list[tuple[Name, Any]],
        attributes: DictionaryAttr | None,
        types: list[Type],
    ) -> None:
        if not len(types) == sum(indices is not None for _, indices in items) == 3:
            raise ValueError("needs a source, a target and a tag, each with indices and a type")
        places = iter(enumerate(types))
        for name, indices in items:
            if indices is None:
                draft.add_values("values", [name], [INDEX])
            else:
                place, type = next(places)
                names = self.read_indices(draft, place, indices)
                draft.add_values("values", [name, *names], [type, *[INDEX] * len(names)])
        draft.attributes.update(attributes.entries if attributes else ())

    def read_indices(self, draft: Draft, place: int, captured: Any) -> list[Name]:
        return list(captured)

    def show_indices(self, op: Op, place: int, indices: Sequence[Value], out: Printer) -> str:
        return out.values(indices)

    def show(self, op: StartsTransfer, out: Printer) -> str:
        texts, memrefs = [], list[Value]()
        for value, indices in op.items():
            texts.append(out.names[value])
            if indices is not None:
                texts[-1] += f"[{self.show_indices(op, len(memrefs), indices, out)}]"
                memrefs.append(value)
        attributes = f" {out.dictionary(sorted(op.attributes.items()))}" if op.attributes else ""
        return f"{', '.join(texts)}{attributes} : {out.types(memrefs)}"


class StartsTransfer(Op):
    """Copies so many elements that lie in a row in memory, from one element on to another on.

    With a stride, they lie in runs on the side of the slower memory.
    """

    values = Operands()

    roles: ClassVar[tuple[str, ...]]
    """What its operands are. A stride and the length of a run may follow."""

    def index_count(self, role: str, memref: MemRefType) -> int:
        return memref.rank

    def items(self) -> list[tuple[Value, tuple[Value, ...] | None]]:
        """Each memref with its indices, and each number with None."""
        items: list[tuple[Value, tuple[Value, ...] | None]] = []
        rest = self.values
        for role in self.roles:
            if not rest or isinstance(type := rest[0].type, MemRefType) == (role == "count"):
                raise self.error(f"lacks its {role}")
            count = self.index_count(role, type) if isinstance(type, MemRefType) else 0
            if count >= len(rest):
                raise self.error(f"lacks the indices of its {role}")
            items.append((rest[0], None if role == "count" else rest[1 : count + 1]))
            rest = rest[count + 1 :]
        return items + [(value, None) for value in rest]

    def verify(self) -> None:
        if len(self.items()) - len(self.roles) not in (0, 2):
            raise self.error("needs both a stride and the length of a run, or neither")
        if sum(value.type is not INDEX for value in self.operands) != 3:
            raise self.error("needs all operands but its three memrefs to be of type index")


def _next_work(op: Op, step: Callable[[Op], Op | None]) -> Op | None:
    found = step(op)
    while found and found.is_pure:
        found = step(found)
    return found


class DmaStart(StartsTransfer, name="memref.dma_start"):
    """Starts to copy elements in the background."""

    syntax = "memref.transfer($values)"
    roles = ("source", "target", "count", "tag")

    def is_ended_by(self, op: Op | None) -> bool:
        return isinstance(op, DmaWait) and (op.memref, op.indices) == self.items()[3]

    def accesses(self) -> list[Effect]:
        source, target, (count, _), _, *runs = self.items()

        def part(memref: Value, indices: tuple[Value, ...] | None) -> Part:
            layout = memref_type(memref).strided
            is_row = layout is not None and layout.strides == (1,) and not runs
            return Elements(indices, (count,), (1,)) if is_row and indices else Somewhere()

        return [Read(source[0], part(*source), HOST), Write(target[0], part(*target), HOST)]

    def effects(self) -> Iterable[Effect]:
        """No event stands for its end, so it is known only if nothing runs before its wait."""
        is_plain = self.is_ended_by(_next_work(self, lambda op: op.next))
        return self.accesses() if is_plain else [Unknown()]


class DmaWait(AtElement, name="memref.dma_wait"):
    """Waits for the `memref.dma_start` with the same tag."""

    memref = Operand(MEMREF)
    indices = Operands(INDEX)
    count = Operand(INDEX)

    syntax = "$memref `[` $indices `]` `,` $count attr-dict `:` type($memref)"

    def effects(self) -> Iterable[Effect]:
        """The transfer lasts until here, so no other access to its elements may move before it."""
        start = _next_work(self, lambda op: op.previous)
        if isinstance(start, DmaStart) and start.is_ended_by(self):
            return start.accesses()
        return [Unknown()]
