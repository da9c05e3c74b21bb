"""The names of values and blocks, while a region is being read."""

from __future__ import annotations

import re

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, nearest
from pyrepro_opt.ir.foreign import UNKNOWN_TYPE
from pyrepro_opt.ir.graph import Block, Value


def _find(source: Source, name: str, statement: int) -> Location:
    """Where a statement has a name. Only errors need that, so only they look for it."""
    match = re.compile(rf"{re.escape(name)}(?![\w$.-])").search(source.text, statement)
    return Location(source, match.start() if match else statement)


class ValueScope:
    """The values that can be named, inside one isolated op."""

    def __init__(self, source: Source, outer: ValueScope | None = None) -> None:
        self.source = source
        self.outer = outer
        self.visible: dict[str, Value] = {}
        self._awaited: dict[str, tuple[Value, int]] = {}
        """Stand-ins for values that were used before their definition, and where that was."""

    def use(self, name: str, type: Type | None, statement: int) -> Value:
        value = self.visible.get(name) or self.visible.get(name.removesuffix("#0"))
        if value is None:
            stand_in = Value(type or UNKNOWN_TYPE), statement
            value = self._awaited.setdefault(name.removesuffix("#0"), stand_in)[0]
        if type and value.type is UNKNOWN_TYPE:
            value.type = type
        elif type and value.type is not type:
            raise self._mismatch(name, value, type, statement)
        return value

    def define(self, name: str, value: Value, statement: int) -> None:
        if (first := self.visible.setdefault(name, value)) is not value:
            where = _find(self.source, name, statement)
            raise IRError(where, f"{name} is defined twice").note(first, "it is defined here")
        if self._awaited and name in self._awaited:
            stand_in, user = self._awaited.pop(name)
            if value.type is UNKNOWN_TYPE:
                value.type = stand_in.type
            elif stand_in.type not in (value.type, UNKNOWN_TYPE):
                raise self._mismatch(name, value, stand_in.type, user)
            stand_in.replace_with(value)

    def forget_after(self, count: int) -> None:
        """Ends a region, given how many values were visible when it began."""
        forget = self.visible.popitem
        for _ in range(len(self.visible) - count):
            forget()

    def finish(self) -> None:
        for name, (_, statement) in self._awaited.items():
            where, outer = _find(self.source, name, statement), self.outer
            while outer and name not in outer.visible:
                outer = outer.outer
            if outer:
                error = IRError(where, f"{name} comes from outside of an isolated op")
                raise error.note(outer.visible[name], "it is defined here")
            raise IRError(where, f"{name} is not defined{nearest(name, self.visible)}")

    def _mismatch(self, name: str, value: Value, type: Type, statement: int) -> IRError:
        where = _find(self.source, name, statement)
        error = IRError(where, f"{name} is used as {type}, but has the type {value.type}")
        return error.note(value, "it is defined here") if value.location.source else error


class LabelScope:
    """The blocks of one region."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._blocks: dict[str, Block] = {}
        self._awaited: dict[str, int] = {}

    def use(self, label: str, statement: int) -> Block:
        if label not in self._blocks:
            self._blocks[label], self._awaited[label] = Block(), statement
        return self._blocks[label]

    def define(self, label: str, offset: int) -> Block:
        if label in self._blocks and self._awaited.pop(label, None) is None:
            raise IRError(Location(self.source, offset), f"the block {label} is defined twice")
        return self._blocks.setdefault(label, Block())

    def finish(self) -> None:
        for label, statement in self._awaited.items():
            raise IRError(_find(self.source, label, statement), f"the block {label} is not defined")
