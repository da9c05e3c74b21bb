"""Ops that nobody declares. Their effects are unknown: they may touch all that they name."""

from __future__ import annotations

from typing import Literal

from pyrepro_opt.ir.attributes import Attribute, Speller, Type
from pyrepro_opt.ir.op import Op


class ForeignOp(Op):
    """An op of another dialect, in generic form. Its name is its own, not its class's."""

    needs_terminator = False
    is_graph = keeps_constants = True


class UnknownType(Type):
    """The type of a value until some use of it spells one."""

    __slots__ = ()

    def spell(self, out: Speller) -> str:
        return "none"


UNKNOWN_TYPE = UnknownType()


class Placeholder(Attribute):
    """Where an opaque op's text names the n-th of its operands, successors or local values."""

    __slots__ = ("among", "index")

    def __init__(self, among: Literal["operands", "successors", "locals"], index: int) -> None:
        self.among = among
        self.index = index

    def spell(self, out: Speller) -> str:
        return "^" if self.among == "successors" else "%"


class OpaqueText(Attribute):
    """What follows an opaque op's name. The symbols, aliases and locations in it are attributes."""

    __slots__ = ("parts", "locals")

    def __init__(self, parts: tuple[str | Attribute, ...], locals: tuple[str, ...]) -> None:
        self.parts = parts
        self.locals = locals
        """The names of the values that it defines for itself, as in its regions."""

    def spell(self, out: Speller) -> str:
        return "".join([p if isinstance(p, str) else out.show(p) for p in self.parts])


class OpaqueOp(ForeignOp):
    """An op of another dialect in its custom form, which is kept as it was written."""

    @property
    def text(self) -> OpaqueText:
        text = self.properties["text"]
        assert isinstance(text, OpaqueText)
        return text


ForeignOp.name = ""
ForeignOp._declare()
