"""The attributes behind `loc(...)`: where an op came from, in the user's own source."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.ir.attributes import Attribute, Speller, quoted


class LocationAttr(Attribute):
    __slots__ = ()

    def spell(self, out: Speller) -> str:
        return f"loc({self.spell_inside(out)})"

    def spell_inside(self, out: Speller) -> str:
        raise NotImplementedError

    def alias(self) -> str:
        return "loc"

    def files(self) -> Iterator[FileLoc]:
        """The places in files that it mentions, innermost first."""
        pending: list[Attribute] = [self]
        seen = set()
        while pending:
            location = pending.pop()
            if isinstance(location, FileLoc):
                yield location
            elif location not in seen:
                seen.add(location)
                pending += reversed(list(location.children()))


def spell_bare(location: Attribute, out: Speller) -> str:
    """A location within `loc(...)`: its alias, or its text without a second `loc`."""
    text = out.show(location)
    return text[4:-1] if text.startswith("loc(") else text


class UnknownLoc(LocationAttr):
    __slots__ = ()

    def spell_inside(self, out: Speller) -> str:
        return "unknown"


class FileLoc(LocationAttr):
    """A point, or with `end`, a range up to that line and column."""

    __slots__ = ("file", "line", "column", "end")

    def __init__(
        self, file: str, line: int, column: int, end: tuple[int, int] | None = None
    ) -> None:
        self.file = file
        self.line = line
        self.column = column
        self.end = None if end == (line, column) else end

    def spell_inside(self, out: Speller) -> str:
        text = f"{quoted(self.file)}:{self.line}:{self.column}"
        if self.end is None:
            return text
        return f"{text} to {'' if self.end[0] == self.line else self.end[0]}:{self.end[1]}"


class NameLoc(LocationAttr):
    __slots__ = ("name", "child")

    def __init__(self, name: str, child: Attribute | None = None) -> None:
        self.name = name
        self.child = None if isinstance(child, UnknownLoc) else child

    def spell_inside(self, out: Speller) -> str:
        return quoted(self.name) + (f"({spell_bare(self.child, out)})" if self.child else "")


class CallSiteLoc(LocationAttr):
    __slots__ = ("callee", "caller")

    def __init__(self, callee: Attribute, caller: Attribute) -> None:
        self.callee = callee
        self.caller = caller

    def spell_inside(self, out: Speller) -> str:
        return f"callsite({spell_bare(self.callee, out)} at {spell_bare(self.caller, out)})"


class FusedLoc(LocationAttr):
    __slots__ = ("members", "metadata")

    def __init__(self, members: tuple[Attribute, ...], metadata: Attribute | None = None) -> None:
        self.members = members
        self.metadata = metadata

    def spell_inside(self, out: Speller) -> str:
        metadata = f"<{out.show(self.metadata)}>" if self.metadata else ""
        return f"fused{metadata}[{', '.join([spell_bare(each, out) for each in self.members])}]"


def fuse(locations: tuple[Attribute, ...], metadata: Attribute | None = None) -> Attribute:
    """One location for several, without repeats, unknowns or needless nesting."""
    members: dict[Attribute, None] = {}
    for location in locations:
        if isinstance(location, FusedLoc) and location.metadata is metadata:
            members.update(dict.fromkeys(location.members))
        elif not isinstance(location, UnknownLoc):
            members[location] = None
    kept = tuple(members) or (UnknownLoc(),)
    return kept[0] if len(kept) == 1 and metadata is None else FusedLoc(kept, metadata)
