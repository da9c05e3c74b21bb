"""Reads what starts with `#` or `!`: aliases, and the types and attributes of dialects."""

from __future__ import annotations

from functools import cached_property

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, OpaqueAttr, OpaqueType, Type
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.diagnostics import Source, nearest
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.locations import LocationAttr
from pyrepro_opt.ir.vendors import OLDER_DIALECTS, PARTLY_DECLARED, VENDOR_DIALECTS
from pyrepro_opt.text.lexemes import GAP, LEXEME, STRING, SUFFIX, WORD
from pyrepro_opt.text.limits import bounded
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.scanner import Scanner
from pyrepro_opt.text.syntax import syntax_of

_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_PIECE = rf"(?s)({GAP})([#!]{SUFFIX}|{WORD}|{STRING}|->|>=|.|\Z)"


class AttributeReader(Scanner):
    def __init__(self, source: Source, memoize: bool, allow_unregistered: bool) -> None:
        super().__init__(source, memoize)
        self.allow_unregistered = allow_unregistered
        self.aliases: dict[str, Attribute] = {}
        self.is_older = False
        """Whether the text so far could only come from the older version of MLIR."""
        self._read_ahead: dict[str, Attribute | None] = {}

    def define_alias(self, name: str, start: int, value_start: int) -> int:
        if name in self.aliases or "." in name:
            problem = "is defined twice" if name in self.aliases else "cannot have a dot"
            raise self.error(start, f"the alias {name} {problem}")
        read = self.type if name[0] == "!" else self.attribute
        value, end = read(self.skip(value_start))
        self.aliases[name] = self._bounded(value, start)
        return end

    def _bounded(self, value: Attribute, start: int) -> Attribute:
        try:
            return bounded(value, len(self.text))
        except ValueError as error:
            raise self.error(start, str(error)) from None

    def prefixed(self, name: str, start: int) -> tuple[str, Attribute, int]:
        end = start + len(name)
        if "." not in name and not self.text.startswith("<", end):
            value = self.aliases.get(name) or self._later_location(name, start)
            return "<NAMED_TYPE>" if name[0] == "!" else "<ALIAS>", value, end
        key = "<NAMED_TYPE>" if name[0] == "!" else "<DIALECT_ATTRIBUTE>"
        dialect = registry.dialect_of(name)
        self.is_older |= dialect in OLDER_DIALECTS
        if declaration := registry.lookup(name):
            return key, *self._declared(declaration, end)
        self.check_foreign(name, start)
        parts, end = self._opaque_body(end, tidy=dialect in VENDOR_DIALECTS)
        kind = OpaqueType if name[0] == "!" else OpaqueAttr
        return key, self._bounded(kind(name, parts), start), end

    def check_foreign(self, name: str, start: int) -> None:
        """Raises unless this name, which nobody declares, may pass through as it is."""
        dialect, prefix = registry.dialect_of(name), name[0] if name[0] in "#!" else ""
        noun = {"#": "attribute", "!": "type", "": "op"}[prefix]
        declared = registry.names_in(dialect)
        if declared and "." in name and dialect not in PARTLY_DECLARED:
            from pyrepro_opt.text.misnomers import advice

            peers = [n for n in declared if n.startswith(prefix + dialect) and n[-1] != ")"]
            hint = advice(noun, name) or nearest(name, peers)
            raise self.error(start, f"'{dialect}' has no {noun} '{name}'{hint}")
        if not (declared or dialect in VENDOR_DIALECTS or self.allow_unregistered):
            hint = nearest(dialect, {*VENDOR_DIALECTS, *registry.dialects()})
            raise self.error(start, f"the {noun} '{name}' is of an unknown dialect{hint}").note(
                self.error(start, "").diagnostic.location,
                "--allow-unregistered-dialect lets it pass through",
            )

    def stripped(self, name: str, start: int) -> tuple[Attribute, int]:
        declaration = registry.lookup(name)
        if self.text[start] not in "#!":
            return self._declared(declaration, start)
        _, value, end = self.prefixed(LEXEME.match(self.text, start)[0], start)  # type: ignore[index]
        if not isinstance(value, declaration):
            raise self.error(start, f"expected a {name}, but found {value}")
        return value, end

    def _declared(self, declaration: type[DeclaredAttr], start: int) -> tuple[Attribute, int]:
        draft = Draft(self.names)
        end = self.read_custom_form(syntax_of(declaration), start, draft, declaration.name)
        declaration.complete(draft)
        return declaration(tuple(draft.properties.items())), end

    @cached_property
    def _location_definitions(self) -> dict[str, int]:
        pattern = compiled(rf"{STRING}|//[^\r\n]*|(#{SUFFIX}){GAP}={GAP}(?=loc\b)")
        return {match[1]: match.end() for match in pattern.finditer(self.text) if match[1]}

    def _later_location(self, name: str, start: int) -> Attribute:
        """Locations alone may be used before they are defined."""
        if name not in self._read_ahead and name in self._location_definitions:
            self._read_ahead[name] = None
            value, _ = self.attribute(self._location_definitions[name])
            self._read_ahead[name] = self._bounded(value, start)
        if isinstance(location := self._read_ahead.get(name), LocationAttr):
            return location
        if name in self._read_ahead:
            raise self.error(start, f"the alias {name} is defined by itself")
        raise self.error(start, f"the alias {name} is not defined{nearest(name, self.aliases)}")

    def _opaque_body(self, start: int, tidy: bool) -> tuple[tuple[str | Attribute, ...], int]:
        """Reads from `<` to its `>`, as pieces of text and the attributes nested between them.

        White space means nothing to a vendor's dialect, so `tidy` makes it uniform. In an unknown
        dialect it may matter.
        """
        if not self.text.startswith("<", start):
            return (), start
        parts: list[str | Attribute] = [""]
        closers: list[str] = []
        offset, previous, next_piece = start, "", compiled(_PIECE).match
        while closers or offset == start:
            match = next_piece(self.text, offset)
            assert match is not None
            (gap, piece), offset = match.groups(), match.end()
            if piece == '"':
                raise self.error(offset - 1, "this string is not closed")
            if piece == ">=" and (not gap or len(closers) == 1):
                piece, offset = ">", offset - 1
            if gap and tidy and (previous in _CLOSERS or piece in (",", ">", ")", "]", "}")):
                gap = ""
            elif gap and (tidy or gap.strip(" ")):
                gap = " "
            parts[-1] = f"{parts[-1]}{gap}"
            previous = piece
            if nested := self._nested(piece, match.start(2), tidy):
                parts += [nested[0], ""]
                offset = nested[1]
                continue
            parts[-1] = f"{parts[-1]}{piece}"
            if piece in _CLOSERS:
                closers.append(_CLOSERS[piece])
            elif piece in (">", ")", "]", "}", "") and piece != closers.pop():
                raise self.error(start, "the brackets of this body do not match")
        return tuple(parts), offset

    def _nested(self, piece: str, start: int, tidy: bool) -> tuple[Attribute | Type, int] | None:
        if piece in ("affine_map", "affine_set") and tidy:
            return self.attribute(start)
        if piece in self.aliases or (tidy and piece[:1] in ("#", "!") and len(piece) > 1):
            return self.prefixed(piece, start)[1:]
        return None
