"""What a property may hold: its attribute, its Python value, and its custom syntax."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

from pyrepro_opt.ir.attributes import (
    ArrayAttr,
    Attribute,
    DictionaryAttr,
    Speller,
    StringAttr,
    SymbolRef,
    Type,
    identifier,
    quoted,
)
from pyrepro_opt.ir.caches import attribute_memo
from pyrepro_opt.ir.constants import DenseArrayAttr, IntegerAttr, wrap
from pyrepro_opt.ir.types import I1, I32, I64, IndexType, IntegerType

T = TypeVar("T")
A = TypeVar("A", bound=Attribute)


class Kind(Generic[T]):
    """Code sees a `T`, the generic form an attribute, and the custom form `grammar`."""

    description: str
    grammar: str
    is_versioned = False
    """Whether `converted` changes anything."""

    def accepts(self, attribute: Attribute) -> bool:
        raise NotImplementedError

    def decode(self, attribute: Any) -> T:
        """The value of an attribute that it accepts."""
        return attribute.value  # type: ignore[no-any-return]

    def encode(self, value: T) -> Attribute:
        raise NotImplementedError

    def converted(self, attribute: Any, to_older: bool) -> Attribute:
        """The attribute that means the same in the other version of MLIR."""
        return attribute  # type: ignore[no-any-return]

    def read(self, captured: Any) -> T:
        """The value for what `grammar` captured. It raises ValueError for a wrong one."""
        return captured  # type: ignore[no-any-return]

    def show(self, value: T, out: Speller) -> str:
        return str(value)


class Attr(Kind[A]):
    """An attribute or type of a class, written in full."""

    def __init__(self, kind: type[A], description: str = "") -> None:
        self.kind = kind
        self.description = description or f"a {getattr(kind, 'name', kind.__name__)}"
        tokens = {Type: "TYPE", SymbolRef: "SYMBOL", DictionaryAttr: "DICTIONARY"}
        self.grammar = next((t for k, t in tokens.items() if issubclass(kind, k)), "ATTRIBUTE")

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, self.kind)

    def decode(self, attribute: A) -> A:
        return attribute

    def encode(self, value: A) -> Attribute:
        return value

    def show(self, value: A, out: Speller) -> str:
        return out.show(value)


class String(Kind[str]):
    description = "a string"
    grammar = "STRING"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, StringAttr)

    def encode(self, value: str) -> Attribute:
        return StringAttr(value)

    def show(self, value: str, out: Speller) -> str:
        return quoted(value)


class SymbolName(String):
    """A string that is written `@name`."""

    grammar = "SYMBOL"

    def read(self, captured: SymbolRef) -> str:
        if len(captured.path) > 1:
            raise ValueError(f"a symbol's name has one part, unlike {captured}")
        return captured.path[0]

    def show(self, value: str, out: Speller) -> str:
        return f"@{identifier(value)}"


def _choice(words: Iterable[str]) -> str:
    return f"({' | '.join([repr(word) for word in words])})"


class Keyword(String):
    """One of a few strings, written bare."""

    def __init__(self, *words: str) -> None:
        self.words = words
        self.description = f"one of {', '.join(words)}"
        self.grammar = _choice(words)

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, StringAttr) and attribute.value in self.words

    def show(self, value: str, out: Speller) -> str:
        return value


class _StoredAsInteger(Kind[T]):
    type: IntegerType | IndexType

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntegerAttr) and attribute.type is self.type


class Int(_StoredAsInteger[int]):
    """An integer of a fixed type, written without it."""

    grammar = "INTEGER"

    def __init__(self, type: IntegerType | IndexType = I64) -> None:
        self.type = type
        self.description = f"an integer of type {type}"

    def encode(self, value: int) -> Attribute:
        return IntegerAttr(value, self.type)

    def read(self, captured: int) -> int:
        return fitted(captured, self.type)


def fitted(value: int, type: IntegerType | IndexType) -> int:
    """`value`, if a literal of the type may have it: a signless one may be signed or not."""
    half = 1 << max(type.width - 1, 0)
    signed_only = type.sign == "s" or isinstance(type, IndexType)
    if not (0 if type.sign == "u" else -half) <= value < (half if signed_only else 2 * half):
        raise ValueError(f"the integer does not fit in {type}")
    return wrap(value, type)


class Bool(_StoredAsInteger[bool]):
    description = "true or false"
    grammar = "('true' | 'false')"
    type = I1

    def decode(self, attribute: IntegerAttr) -> bool:
        return bool(attribute.value)

    def encode(self, value: bool) -> Attribute:
        return IntegerAttr(int(value), I1)

    def read(self, captured: str) -> bool:
        return captured == "true"

    def show(self, value: bool, out: Speller) -> str:
        return "true" if value else "false"


class Enum(_StoredAsInteger[str]):
    """A word that is stored as its number. Cases in a string are numbered from zero."""

    def __init__(
        self, cases: str | Mapping[str, int], type: IntegerType = I32, older: str = ""
    ) -> None:
        """`older` lists the cases in the older version of MLIR, if that numbers them otherwise."""
        self.older = older.split()
        self.is_versioned = bool(older)
        if isinstance(cases, str):
            cases = {word: number for number, word in enumerate(cases.split())}
        self.numbers = cases
        self.words = {number: word for word, number in cases.items()}
        self.type = type
        self.description = f"one of {', '.join(cases)}"
        self.grammar = f"({_choice(cases)} | STRING)"

    def accepts(self, attribute: Attribute) -> bool:
        return super().accepts(attribute) and attribute.value in self.words  # type: ignore[attr-defined]

    def decode(self, attribute: IntegerAttr) -> str:
        return self.words[attribute.value]

    def encode(self, value: str) -> Attribute:
        return IntegerAttr(self.numbers[value], self.type)

    def converted(self, attribute: Attribute, to_older: bool) -> Attribute:
        pairs = [
            (self.encode(word), IntegerAttr(n, self.type)) for n, word in enumerate(self.older)
        ]
        return dict(pairs if to_older else [pair[::-1] for pair in pairs]).get(attribute, attribute)

    def read(self, captured: str) -> str:
        if captured not in self.numbers:
            raise ValueError(f"'{captured}' is not {self.description}")
        return captured


class BitEnum(_StoredAsInteger[int]):
    """Named bits, written with `separator` between them. A name for several bits prints first."""

    def __init__(self, bits: Mapping[str, int], separator: str = "|", type: IntegerType = I32):
        self.bits = bits
        self.separator = separator
        self.type = type
        self.description = f"a set of {', '.join(bits)}"
        self.grammar = f"{_choice(bits)} (`{separator.strip()}` {_choice(bits)})*"

    def encode(self, value: int) -> Attribute:
        return IntegerAttr(value, self.type)

    def read(self, captured: tuple[str, list[str]]) -> int:
        return self.of(captured[0], *captured[1])

    def of(self, *words: str) -> int:
        value = 0
        for word in words:
            if word not in self.bits:
                raise ValueError(f"'{word}' is not in {self.description}")
            value |= self.bits[word]
        return value

    def show(self, value: int, out: Speller) -> str:
        words, left = [], value
        for word, bits in sorted(self.bits.items(), key=lambda case: case[1].bit_count() < 2):
            if (bits and left & bits == bits) or bits == value == 0:
                words.append(word)
                left &= ~bits
        return self.separator.join(words)


class IntArray(Kind[tuple[int, ...]]):
    """`array<i64: 1, 2>`, written `[1, 2]`."""

    grammar = "`[` (INTEGER),* `]`"

    def __init__(self, element: IntegerType = I64) -> None:
        self.element = element
        self.description = f"an array<{element}>"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, DenseArrayAttr) and attribute.element is self.element

    def decode(self, attribute: DenseArrayAttr) -> tuple[int, ...]:
        return attribute.values

    def encode(self, value: tuple[int, ...]) -> Attribute:
        return DenseArrayAttr(self.element, tuple(value))

    def read(self, captured: list[int]) -> tuple[int, ...]:
        return tuple([fitted(number, self.element) for number in captured])

    def show(self, value: tuple[int, ...], out: Speller) -> str:
        return f"[{', '.join(map(str, value))}]"


class ArrayOf(Kind[tuple[T, ...]]):
    """An array attribute of one kind, written in brackets unless `brackets` is off."""

    def __init__(self, item: Kind[T], brackets: bool = True) -> None:
        self.item = item
        self.brackets = brackets
        self._decoded: dict[ArrayAttr, tuple[T, ...]] = attribute_memo({})
        self.is_versioned = item.is_versioned
        self.description = f"an array, each item {item.description}"
        self.grammar = f"`[` ({item.grammar}),* `]`" if brackets else f"({item.grammar}),+"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ArrayAttr) and all(map(self.item.accepts, attribute.items))

    def decode(self, attribute: ArrayAttr) -> tuple[T, ...]:
        if (items := self._decoded.get(attribute)) is None:
            items = self._decoded[attribute] = tuple(map(self.item.decode, attribute.items))
        return items

    def encode(self, value: tuple[T, ...]) -> Attribute:
        return ArrayAttr(tuple([self.item.encode(item) for item in value]))

    def converted(self, attribute: Attribute, to_older: bool) -> Attribute:
        if not isinstance(attribute, ArrayAttr):
            return attribute
        return ArrayAttr(tuple([self.item.converted(item, to_older) for item in attribute.items]))

    def read(self, captured: list[Any]) -> tuple[T, ...]:
        return tuple([self.item.read(item) for item in captured])

    def show(self, value: tuple[T, ...], out: Speller) -> str:
        text = ", ".join([self.item.show(item, out) for item in value])
        return f"[{text}]" if self.brackets else text


ATTRIBUTE = Attr(Attribute, "an attribute")
TYPE = Attr(Type, "a type")
SYMBOL = Attr(SymbolRef, "a symbol reference")
DICTIONARY = Attr(DictionaryAttr, "a dictionary")
STRING = String()
SYMBOL_NAME = SymbolName()
VISIBILITY = Keyword("public", "private", "nested")
BOOL = Bool()
