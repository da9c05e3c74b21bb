"""Compiles a declaration's syntax string into both its grammar and its printer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.fields import (
    Bodies,
    ListedField,
    Operands,
    PropertyField,
    Results,
    Successors,
    UnitProperty,
)
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.directive import (
    Attributes,
    Directive,
    Listing,
    OperandList,
    PropertyValue,
    RegionList,
    SuccessorList,
    TypeList,
)
from pyrepro_opt.text.notation import SPACING, Term, pattern_of, read_notation, repeated
from pyrepro_opt.text.pattern import (
    NOTHING,
    Alternation,
    Concatenation,
    SemanticAction,
    Step,
    Terminal,
    TokenPattern,
    Trace,
    lark_grammar,
    position_of,
)
from pyrepro_opt.text.table import ParseTable, table_for

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

Show = Callable[[Any, "Printer"], str]
Piece = str | Show
Condition = Callable[[Any], object]


def _whole(kind: type[ListedField[Any]]) -> ListedField[Any]:
    field = kind()
    field.name, field.stretch = field.among, slice(None)
    return field


WHOLE_LISTS = {kind.among: _whole(kind) for kind in (Operands, Results, Bodies, Successors)}
"""`$operands`, `$results` and so on: all the fields of a list at once."""
_LISTINGS = {"operands": OperandList, "regions": RegionList, "successors": SuccessorList}


class Syntax:
    """The custom form of one op, type or attribute: `table` reads it, and `show` prints it."""

    def __init__(self, declaration: Any, text: str) -> None:
        compiler = _Compiler(declaration)
        self.pattern, pieces = compiler.compile(read_notation(text))
        self.show = _joined(pieces)
        self.text = text
        self.spelled = compiler.spelled
        """The keys of the properties that have a place of their own in the text."""
        self.known_steps: dict[tuple[int, ...], list[Step]] = {}
        """What `steps` gave for each path so far."""

    @property
    def grammar(self) -> str:
        return lark_grammar(self.pattern)

    @cached_property
    def table(self) -> ParseTable:
        return table_for(self.pattern.key, lambda: self.grammar, "start")

    def steps(self, path: Sequence[int]) -> list[Step]:
        """Which directive reads which tokens, in a statement that went through these states."""
        trace = Trace([position_of(rule) for rule in self.table.reductions("start", path)[1:]])
        self.pattern.capture(trace, 0)
        return trace.steps


_compiled: dict[tuple[type, bool], Syntax] = {}


def syntax_of(declaration: Any, older: bool = False) -> Syntax:
    """The syntax of an op or attribute, in the newer or the older version of MLIR."""
    syntax = _compiled.get((declaration, older))
    if syntax is None:
        text = getattr(declaration, "older_syntax", None) if older else declaration.syntax
        syntax = syntax_of(declaration) if text is None else Syntax(declaration, text)
        _compiled[declaration, older] = syntax
    return syntax


def _joined(pieces: list[Piece]) -> Show:
    """One function that prints all the pieces in turn."""
    steps, literal = list[tuple[str, Show]](), ""
    for piece in pieces:
        if isinstance(piece, str):
            literal += piece
        else:
            steps.append((literal, piece))
            literal = ""
    if len(steps) == 1 and not (steps[0][0] or literal):
        return steps[0][1]

    def show(holder: Any, out: Printer) -> str:
        text = ""
        for before, show_piece in steps:
            text += before + show_piece(holder, out)
        return text + literal

    return show


def _first_present(cases: list[tuple[Condition | None, Show]]) -> Show:
    if len(cases) == 1 and (has_anchor := cases[0][0]):
        show_group = cases[0][1]
        return lambda holder, out: show_group(holder, out) if has_anchor(holder) else ""

    def show(holder: Any, out: Printer) -> str:
        for is_present, show_option in cases:
            if is_present is None or is_present(holder):
                return show_option(holder, out)
        return ""

    return show


class _Compiler:
    """Spaces fall as in MLIR's declarative format, so that the same format prints the same."""

    def __init__(self, declaration: Any) -> None:
        self.declaration = declaration
        self.spelled: set[str] = set()
        self.anchors: list[Condition] = []
        self.wants_space = issubclass(declaration, Op)
        self.after_punctuation = not self.wants_space
        self.is_repeating = False

    def compile(self, term: Term, leads: bool = False) -> tuple[TokenPattern, list[Piece]]:
        """`leads` says that the term opens an optional group, so that it cannot be empty."""
        if term.kind == "sequence":
            patterns, pieces = list[TokenPattern](), list[Piece]()
            for part in term.parts:
                pattern, more = self.compile(part, leads and not patterns)
                patterns.append(pattern)
                pieces += more
            return Concatenation(*patterns), pieces
        if term.kind == "literal":
            return self.literal(term.text)
        if term.kind == "choice":
            return self.choice(term.parts)
        if term.kind == "repeat":
            return self.zipped(term)
        if term.kind == "call" and term.text == "any-order":
            return self.any_order(term.parts[0].parts, "*")
        if term.kind == "call" and term.text == "struct":
            return self.struct([self.field(part) for part in term.parts])
        return self.directive(term, leads)

    def literal(self, text: str) -> tuple[TokenPattern, list[Piece]]:
        if text in SPACING:
            self.wants_space, self.after_punctuation = False, True
            return NOTHING, [(lambda _, out: out.newline()) if text.strip(" ") else text]
        tight = ">)}]," if self.after_punctuation else "<>(){}[],"
        space = " " if self.wants_space and (len(text) > 1 or text not in tight) else ""
        self.wants_space = text not in ("<", "(", "{", "[")
        self.after_punctuation = not (text[0].isalpha() or text[0] == "_")
        return Terminal(text, captures=False), [space + text]

    def space(self) -> str:
        space = " " if self.wants_space or not self.after_punctuation else ""
        self.wants_space, self.after_punctuation = True, False
        return space

    def field(self, term: Term) -> Any:
        term = term.parts[0] if term.kind == "sequence" else term
        field = self.declaration.fields.get(term.text) or WHOLE_LISTS.get(term.text)
        if term.kind != "field" or field is None:
            raise TypeError(f"{self.declaration.name} has no field '{term.text}'")
        if isinstance(field, PropertyField):
            self.spelled.add(field.key)
        return field

    def directive(self, term: Term, leads: bool) -> tuple[TokenPattern, list[Piece]]:
        directive: Directive
        label = term.text.rpartition(".")[2].replace("-", "_")
        if term.kind == "field" or term.text == "type":
            field = self.field(term if term.kind == "field" else term.parts[0])
            if isinstance(field, PropertyField):
                directive = PropertyValue(field)
            else:
                many, optional = (",+", "") if leads else (",*", "?")
                times = {"one": "", "optional": optional, "many": many}[field.arity]
                listing = _LISTINGS[field.among] if term.kind == "field" else TypeList
                directive = listing(field, "" if self.is_repeating else times)
            label = field.name if term.kind == "field" else f"{field.name}_type"
        elif term.text in ("attr-dict", "attr-dict-with-keyword"):
            directive = Attributes(self.spelled, "" if term.text == "attr-dict" else "attributes")
        elif kind := registry.lookup(f"{term.text}()"):
            directive = kind(*map(self.field, term.parts))
        else:
            raise TypeError(f"{self.declaration.name} uses the unknown directive '{term.text}'")
        if term.is_anchor:
            only = directive.fields[0] if isinstance(directive, (Listing, PropertyValue)) else None
            self.anchors.append(only.presence_test() if only else directive.is_present)
        pattern = SemanticAction(label.lower(), pattern_of(directive.grammar), directive.read)
        if isinstance(directive, PropertyValue) and isinstance(directive.field, UnitProperty):
            return pattern, []
        if directive.is_glued:
            self.after_punctuation = False
            return pattern, [directive.show]
        if isinstance(directive, Listing) and not self.is_repeating:
            return pattern, [self.space(), directive.printer()]
        return pattern, [self.space(), directive.show]

    def group(self, term: Term) -> tuple[TokenPattern, list[Piece], list[Condition]]:
        outer, self.anchors = self.anchors, []
        pattern, pieces = self.compile(term, leads=True)
        anchors, self.anchors = self.anchors, outer
        return pattern, pieces, anchors

    def choice(self, options: Sequence[Term]) -> tuple[TokenPattern, list[Piece]]:
        """Prints the first option that has an anchor present, or no anchor at all."""
        groups, before, after = [], (self.wants_space, self.after_punctuation), None
        for option in options:
            self.wants_space, self.after_punctuation = before
            groups.append(self.group(option))
            after = after or (self.wants_space, self.after_punctuation)
        self.wants_space, self.after_punctuation = after or before

        cases: list[tuple[Condition | None, Show]] = []
        for _, pieces, anchors in groups:
            shown = _joined(pieces)
            cases += [(is_present, shown) for is_present in anchors] or [(None, shown)]
        if not groups[-1][1] and not groups[-1][2]:  # Nothing prints for an absent group.
            cases.pop()
        return Alternation(*[pattern for pattern, _, _ in groups]), [_first_present(cases)]

    def any_order(self, clauses: Sequence[Term], how: str) -> tuple[TokenPattern, list[Piece]]:
        """Optional clauses that are read in any order, and printed in this one."""
        options = [self.choice([clause, Term("sequence")]) for clause in clauses]
        each = Alternation(*[pattern.parts[0] for pattern, _ in options])  # type: ignore[attr-defined]
        return repeated(each, how), [piece for _, pieces in options for piece in pieces]

    def struct(self, fields: list[PropertyField[Any]]) -> tuple[TokenPattern, list[Piece]]:
        """`a = 1, b = 2`, in any order."""
        values = [PropertyValue(field) for field in fields]

        def show(holder: Any, out: Printer) -> str:
            present = [each for each in values if each.field.is_present(holder)]
            return ", ".join([f"{each.field.key} = {each.show(holder, out)}" for each in present])

        entries = [
            SemanticAction(v.field.name, pattern_of(f"`{v.field.key}` `=` {v.grammar}"), v.read)
            for v in values
        ]
        return repeated(Alternation(*entries), ",*"), [self.space(), show]

    def zipped(self, term: Term) -> tuple[TokenPattern, list[Piece]]:
        """`($a `:` type($a)),*`: variadic fields side by side, one item of each at a time."""
        lead = self.space()
        self.wants_space, self.after_punctuation, self.is_repeating = False, True, True
        pattern, pieces = self.compile(term.parts[0])
        self.is_repeating = False
        columns: list[Any] = [p if isinstance(p, str) else p.__self__ for p in pieces]  # type: ignore[attr-defined]

        def show(op: Op, out: Printer) -> str:
            texts = [repeat(c) if isinstance(c, str) else c.items(op, out) for c in columns]
            return ", ".join(map("".join, zip(*texts, strict=False)))

        return repeated(pattern, term.text), [lead, show]
