"""The base of all types and attributes, and the attributes that hold no typed data."""

from __future__ import annotations

import re
from _thread import RLock
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, ClassVar
from weakref import ref

from pyrepro_opt.ir.vendors import ALIASES

_PLAIN_STRING = re.compile(r"[ !#-\[\]-~]*")
_IDENTIFIER = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)


def quoted(text: str) -> str:
    """A string literal. Bytes that are not UTF-8 travel in `text` as surrogate escapes."""
    if not _PLAIN_STRING.fullmatch(text):
        as_bytes = text.encode("utf-8", "surrogateescape").decode("latin-1").replace("\\", "\\\\")
        text = re.sub(r"[^ !#-~]", lambda char: f"\\{ord(char[0]):02X}", as_bytes)
    return f'"{text}"'


def identifier(text: str) -> str:
    """A dictionary key or a symbol's name: bare where it can be."""
    return text if _IDENTIFIER.fullmatch(text) else quoted(text)


class _Entry(ref["Attribute"]):
    """An attribute in the pool of its class, and the keys that it stands under there."""

    __slots__ = ("pool", "keys")
    pool: dict[Hashable, _Entry]
    keys: list[Hashable]


_pools_lock = RLock()
"""Held to change a pool. An attribute may be freed, and so come to `_forget`, while it is held."""


def _forget(entry: _Entry, lock: RLock = _pools_lock) -> None:
    with lock:  # An argument, since Python may clear this module's globals first as it exits.
        for key in entry.keys:
            if entry.pool.get(key) is entry:
                del entry.pool[key]


class _Interned(type):
    """Makes equal attributes the same object, so that `is` and hashing cost nothing.

    A pool does not keep its attributes alive. It is a plain dict, since a `WeakValueDictionary`
    is slower to read and lets two threads each add their own copy.
    """

    _pool: dict[Hashable, _Entry]

    def __init__(cls, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        cls._pool = {}

    def __call__(cls, *args: Any, **named: Any) -> Any:
        pool = cls._pool
        if not named and (entry := pool.get(args)) and (found := entry()) is not None:
            return found
        fresh = type.__call__(cls, *args, **named)
        key = fresh.parameters()
        with _pools_lock:
            if not (entry := pool.get(key)) or (found := entry()) is None:
                found, entry = fresh, _Entry(fresh, _forget)
                entry.pool, entry.keys = pool, [key]
                pool[key] = entry
            if not named and args != key:  # As when an argument is left to its default.
                entry.keys.append(args)
                pool[args] = entry
        return found


class Attribute(metaclass=_Interned):
    """An immutable, interned constant. Constructors take hashable arguments only."""

    __slots__: tuple[str, ...] = ("__weakref__",)

    def parameters(self) -> tuple[Hashable, ...]:
        """What tells it from others of its class, in the order of the constructor."""
        return tuple([getattr(self, name) for name in self.__slots__])

    def children(self) -> Iterator[Attribute]:
        """The types and attributes directly inside."""
        pending = list(reversed(self.parameters()))
        while pending:
            part = pending.pop()
            if isinstance(part, Attribute):
                yield part
            elif isinstance(part, tuple):
                pending += reversed(part)

    def spell(self, out: Speller) -> str:
        """Its text. Whatever is nested goes through `out`, which may give an alias."""
        raise NotImplementedError

    def spell_short(self, out: Speller) -> str:
        """Its text in an array, where a default type is left out."""
        return out.show(self)

    def alias(self) -> str | None:
        """The name under which it is printed once, at the top of the file."""
        return None

    def __repr__(self) -> str:
        return self.spell(Speller())


class Type(Attribute):
    """A type. It can stand wherever an attribute can."""

    __slots__ = ()

    @property
    def is_mutable(self) -> bool:
        """Whether a value of this type refers to something that ops can change."""
        return False


class Speller:
    """Spells types and attributes in full. The printer refines it with aliases and elision."""

    older = False
    """Whether the text is for the older of the two versions of MLIR."""
    largest_decimal = 100
    """A constant with more elements than this is spelled in hex. With -1, none is."""
    show_by_syntax: ClassVar[Callable[[Any, Any], str]]
    """Prints a declared attribute by its `syntax`. Syntaxes are compiled in a layer above this
    one, so the package's `__init__` supplies the function."""

    def show(self, attribute: Attribute) -> str:
        return attribute.spell(self)

    def hex(self, *data: bytes) -> str:
        return f'"0x{b"".join(data).hex().upper()}"'

    def listed(self, attributes: Iterable[Attribute]) -> str:
        return ", ".join([self.show(attribute) for attribute in attributes])

    def dictionary(self, entries: Iterable[tuple[str, Attribute]]) -> str:
        spelled = [
            identifier(key) if value is UNIT else f"{identifier(key)} = {self.show(value)}"
            for key, value in entries
        ]
        return f"{{{', '.join(spelled)}}}"


class _Abridger(Speller):
    def __init__(self, parts: int) -> None:
        self._left = parts

    def show(self, attribute: Attribute) -> str:
        self._left -= 1
        return attribute.spell(self) if self._left >= 0 else "..."


def abridged(attribute: Attribute, parts: int) -> str:
    """The text of its first parts. Locations share theirs, so the whole can be beyond any size."""
    return _Abridger(parts).show(attribute)


class UnitAttr(Attribute):
    __slots__ = ()

    def spell(self, out: Speller) -> str:
        return "unit"


UNIT = UnitAttr()


class StringAttr(Attribute):
    __slots__ = ("value", "type")

    def __init__(self, value: str, type: Type | None = None) -> None:
        self.value = value
        self.type = type

    def spell(self, out: Speller) -> str:
        return quoted(self.value) + (f" : {out.show(self.type)}" if self.type else "")


class SymbolRef(Attribute):
    """`@executable::@export`, as the names along the way."""

    __slots__ = ("path",)

    def __init__(self, path: tuple[str, ...]) -> None:
        self.path = path

    def spell(self, out: Speller) -> str:
        return "::".join([f"@{identifier(name)}" for name in self.path])


class ArrayAttr(Attribute):
    __slots__ = ("items",)

    def __init__(self, items: tuple[Attribute, ...]) -> None:
        self.items = items

    def spell(self, out: Speller) -> str:
        return f"[{', '.join([item.spell_short(out) for item in self.items])}]"


class DictionaryAttr(Attribute):
    __slots__ = ("entries",)

    def __init__(self, entries: tuple[tuple[str, Attribute], ...]) -> None:
        self.entries = tuple(sorted(entries, key=lambda entry: entry[0]))

    @staticmethod
    def of(entries: Mapping[str, Attribute]) -> DictionaryAttr:
        return DictionaryAttr(tuple(entries.items()))

    def get(self, name: str) -> Attribute | None:
        return next((value for key, value in self.entries if key == name), None)

    def spell(self, out: Speller) -> str:
        return out.dictionary(self.entries)


class DistinctAttr(Attribute):
    """`distinct[0]<...>`: equal only to those with its number."""

    __slots__ = ("number", "value")

    def __init__(self, number: int, value: Attribute) -> None:
        self.number = number
        self.value = value

    def spell(self, out: Speller) -> str:
        return f"distinct[{self.number}]<{'' if self.value is UNIT else out.show(self.value)}>"


class OpaqueAttr(Attribute):
    """An attribute that nobody declares, as pieces of text and the attributes between them."""

    __slots__ = ("name", "parts", "type")

    def __init__(
        self, name: str, parts: tuple[str | Attribute, ...], type: Type | None = None
    ) -> None:
        self.name = name
        self.parts = parts
        self.type = type

    def alias(self) -> str | None:
        return ALIASES.get(self.name)

    def spell(self, out: Speller) -> str:
        text = self.name + _spell_parts(self.parts, out)
        return f"{text} : {out.show(self.type)}" if self.type else text


class OpaqueType(Type):
    """A type that nobody declares, kept as `OpaqueAttr` keeps an attribute."""

    __slots__ = ("name", "parts")

    def __init__(self, name: str, parts: tuple[str | Attribute, ...] = ()) -> None:
        self.name = name
        self.parts = parts

    @property
    def is_mutable(self) -> bool:
        return True

    def spell(self, out: Speller) -> str:
        return self.name + _spell_parts(self.parts, out)


def _spell_parts(parts: Iterable[str | Attribute], out: Speller) -> str:
    return "".join([part if isinstance(part, str) else out.show(part) for part in parts])
