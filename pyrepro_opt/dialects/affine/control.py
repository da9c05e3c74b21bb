"""Loops and conditions whose bounds are affine, and which values may stand in such bounds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from pyrepro_opt.dialects.affine.indices import MAP, Application, expect_inputs, plain_results
from pyrepro_opt.dialects.memref.accesses import ATOMIC_KIND, OLDER_ATOMIC_KINDS, expect_combinable
from pyrepro_opt.dialects.tensor.shapes import DimOf
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, AffineSet, Literal, Variable
from pyrepro_opt.ir.attributes import Attribute, Speller, Type, quoted
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.effects import Effect
from pyrepro_opt.ir.fields import Body, Operands, Property, Results
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Edge, Structured, expect_types, types_of
from pyrepro_opt.ir.kinds import ArrayOf, Attr, Enum, Int, Kind, fitted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32, I64, INDEX, TensorType
from pyrepro_opt.text import Directive, Printer
from pyrepro_opt.text.actions import Applied
from pyrepro_opt.text.directive import ResultTypes

_ONE_SYMBOL = AffineMap(0, 1, (Variable(0, True),))
_YIELD = "affine.yield"


def _is_affine(value: Value, is_symbol: bool) -> bool:
    """A symbol is fixed throughout its function. A dimension may also follow affine loops."""
    pending, seen = [value], {value}
    while pending:
        value = pending.pop()
        op, owner = value.op, value.block.parent
        if owner is None or owner.is_isolated or isinstance(op, DimOf):
            continue
        if op is None:
            if is_symbol or not isinstance(owner, For | Parallel):
                return False
        elif op.is_pure:
            pending += [each for each in op.operands if each not in seen]
            seen.update(op.operands)
        else:
            return False
    return True


def expect_affine(op: Op, map: AffineMap | AffineSet, operands: Sequence[Value]) -> None:
    """Raises unless `operands` may be the dimensions and the symbols of `map`."""
    expect_inputs(op, map, operands)
    for position, value in enumerate(operands):
        is_symbol = position >= map.dims
        if not _is_affine(value, is_symbol):
            role = "a symbol" if is_symbol else "a dimension"
            raise op.error(f"uses a value as {role} that is not one").note(value, "it is this one")


def spell_over(
    results: Iterable[AffineExpr], dims: int, operands: Sequence[Value], out: Printer
) -> str:
    """Expressions, with the names of values in place of their inputs."""

    def name(variable: Variable) -> str:
        if variable.is_symbol:
            return f"symbol({out.names[operands[dims + variable.position]]})"
        return out.names[operands[variable.position]]

    return ", ".join([result.text(name) for result in results])


class Yield(Op, name=_YIELD):
    """Ends the body of an affine loop or condition."""

    values = Operands()

    syntax = "attr-dict ($values^ `:` type($values))?"
    is_terminator = True
    parents = ("affine.for", "affine.if", "affine.parallel")


class Bound(Application, name="affine.lower-bound"):
    """`4`, `%n`, `#map(%i)`, or with several results, `max #map(%i)`."""

    word = "max"
    grammar = f"(INTEGER | VALUE | '{word}'? {Application.grammar})"

    def read(self, draft: Draft, bound: Any) -> None:  # type: ignore[override]
        field, operands = self.fields
        if isinstance(bound, Name):
            draft.set(field, _ONE_SYMBOL)
            draft.add_values(operands.name, [bound])
        elif isinstance(bound, int):
            draft.set(field, AffineMap(0, 0, (Literal(fitted(bound, INDEX)),)))
        else:
            word, map, dims, symbols = bound
            super().read(draft, map, dims, symbols)
            if len(map.results) > 1 and not word:
                raise ValueError(f"needs '{self.word}' before a bound with several results")

    def show(self, op: Op, out: Printer) -> str:
        map, operands = self.fields[0].get(op), self.fields[1].get(op)
        if map is _ONE_SYMBOL:
            return out.names[operands[0]]
        if len(map.results) > 1:
            return f"{self.word} {super().show(op, out)}"
        is_number = not operands and isinstance(map.results[0], Literal)
        return str(map.results[0]) if is_number else super().show(op, out)


class UpperBound(Bound, name="affine.upper-bound"):
    """The same, with `min`."""

    word = "min"
    grammar = Bound.grammar.replace(Bound.word, word)


class Counter(Directive, name="affine.counter"):
    """`%i`, the first argument of a body."""

    grammar = "VALUE LOCATION?"

    def read(self, draft: Draft, name: Name, origin: Attribute | None) -> None:
        draft.parameters["body"] = [Parameter(name, INDEX, origin)]

    def show(self, op: For, out: Printer) -> str:
        return out.names[op.body.entry.arguments[0]]


class Carried(Directive, name="affine.carried"):
    """`(%sum = %zero) -> (f32)`, the other arguments of a body and their first values."""

    grammar = "`(` (VALUE `=` VALUE),* `)` `->` (`(` TYPE,* `)` | TYPE)"
    is_glued = True

    def read(self, draft: Draft, pairs: list[tuple[Name, Name]], spelled: Any) -> None:
        types = [spelled] if isinstance(spelled, Type) else spelled
        if len(types) != len(pairs):
            raise ValueError(f"carries {counted(len(pairs), 'value')}, but has {len(types)} types")
        draft.add_values("inits", [init for _, init in pairs], types)
        draft.parameters["body"] += map(Parameter, [name for name, _ in pairs], types)

    def show(self, op: For, out: Printer) -> str:
        pairs = zip(op.body.entry.arguments[1:], op.inits, strict=True)
        text = ", ".join([f"{out.names[name]} = {out.names[init]}" for name, init in pairs])
        return f"({text}) -> ({out.types(op.inits)})"


class For(Structured, name="affine.for"):
    """Counts from the greatest lower bound to the least upper bound, and may carry values."""

    lower_operands = Operands(INDEX)
    upper_operands = Operands(INDEX)
    inits = Operands()
    lower_map = Property(MAP, key="lowerBoundMap")
    upper_map = Property(MAP, key="upperBoundMap")
    step = Property(Int(INDEX), default=1)
    outputs = Results(Like("inits"))
    body = Body(implicit=_YIELD)

    syntax = (
        "affine.counter($body) `=` affine.lower-bound($lower_map, $lower_operands)"
        " `to` affine.upper-bound($upper_map, $upper_operands) (`step` $step^)?"
        " (`iter_args` affine.carried($inits)^)? headless($body) attr-dict"
    )
    is_loop = True

    def edges(self) -> Iterable[Edge]:
        block = self.body.entry
        for op, span in ((self, For.inits.span(self)), (block.terminator, slice(None))):
            yield Edge(op, span, block.arguments[1:])
            yield Edge(op, span, self.results)

    def always_runs(self, region: Region) -> bool:
        lower = plain_results(self.lower_map, self.lower_operands)
        upper = plain_results(self.upper_map, self.upper_operands)
        return all(
            isinstance(a, int) and isinstance(b, int) and a < b for a in lower for b in upper
        )

    def verify(self) -> None:
        if self.step <= 0:
            raise self.error(f"needs a positive step, not {self.step}")
        expect_types(self, "argument", self.body.entry.arguments, [INDEX, *types_of(self.inits)])
        expect_affine(self, self.lower_map, self.lower_operands)
        expect_affine(self, self.upper_map, self.upper_operands)
        if not (self.lower_map.results and self.upper_map.results):
            raise self.error("needs the map of each bound to have a result")
        super().verify()


class If(Structured, name="affine.if"):
    """Runs its first region if the operands lie in a set, and else its second."""

    condition = Property(Attr(AffineSet, "an affine set"))
    inputs = Operands(INDEX)
    outputs = Results()
    then_body = Body(implicit=_YIELD)
    else_body = Body("at most one", implicit=_YIELD)

    syntax = (
        "affine.application($condition, $inputs) (`->` result-types($outputs)^)?"
        " $then_body (`else` $else_body^)? attr-dict"
    )

    def edges(self) -> Iterable[Edge]:
        for region in self.regions:
            for block in region.blocks:
                yield Edge(block.terminator, slice(None), self.results)

    def verify(self) -> None:
        expect_affine(self, self.condition, self.inputs)
        if self.results and not self.else_body.blocks:
            raise self.error("has results, so it needs an 'else'")
        if any(block.arguments for region in self.regions for block in region.blocks):
            raise self.error("cannot have arguments in its regions")
        super().verify()


class _Counts(Kind[tuple[int, ...]]):
    description = "a dense list of i32"

    def accepts(self, attribute: Attribute) -> bool:
        is_list = isinstance(attribute, DenseAttr) and attribute.type.rank == 1
        return is_list and attribute.type.element is I32  # type: ignore[attr-defined]

    def decode(self, attribute: DenseAttr) -> tuple[int, ...]:
        return tuple(attribute.bits()) * (attribute.type.shape[0] if attribute.is_splat else 1)

    def encode(self, value: tuple[int, ...]) -> Attribute:
        return DenseAttr.of_bits(TensorType((len(value),), I32), value)


class _Reduction(Enum):
    def show(self, value: str, out: Speller) -> str:
        return quoted(value)


def grouped(items: Sequence[Any], counts: Sequence[int]) -> list[Sequence[Any]]:
    """The results that each bound of an `affine.parallel` takes."""
    return [items[start:end] for start, end in pairwise(accumulate(counts, initial=0))]


class Ranges(Directive, name="affine.ranges"):
    """`(%i, %j) = (0, max(%a, 1)) to (8, %n) step (1, 2)`."""

    grammar = "`(` VALUE,* `)` `=` BOUNDS `to` BOUNDS (`step` `(` INTEGER,* `)`)?"

    def read(
        self, draft: Draft, names: list[Name], low: Applied, high: Applied, steps: list[int] | None
    ) -> None:
        draft.parameters["body"] = [Parameter(name, INDEX) for name in names]
        draft.set(Parallel.steps, tuple([fitted(step, I64) for step in steps or [1] * len(names)]))
        for bounds, word, map, counts in (
            (low, "max", Parallel.lower_map, Parallel.lower_counts),
            (high, "min", Parallel.upper_map, Parallel.upper_counts),
        ):
            if any(each not in ("", word) for each, _ in bounds.groups):
                raise ValueError("takes the 'max' of lower bounds and the 'min' of upper bounds")
            draft.set(map, bounds.map)
            draft.set(counts, tuple([count for _, count in bounds.groups]))
            draft.add_values("inputs", bounds.operands)

    def show(self, op: Parallel, out: Printer) -> str:
        sides = []
        for word, (map, operands, counts) in zip(("max", "min"), op.sides, strict=True):
            texts = [
                (f"{word}({{}})" if len(group) > 1 else "{}").format(
                    spell_over(group, map.dims, operands, out)
                )
                for group in grouped(map.results, counts)
            ]
            sides.append(f"({', '.join(texts)})")
        steps = f" step ({', '.join([str(n) for n in op.steps])})" if {*op.steps} - {1} else ""
        return f"({out.values(op.body.entry.arguments)}) = {' to '.join(sides)}{steps}"


class Parenthesized(ResultTypes, name="affine.results"):
    """What follows an arrow. Even one type prints in parentheses."""

    def show(self, op: Op, out: Printer) -> str:
        return f"({out.types(op.results)})"


class Parallel(Op, name="affine.parallel"):
    """Runs its body for each point of a box, in any order, and reduces what it yields."""

    inputs = Operands(INDEX)
    reductions = Property(
        ArrayOf(_Reduction(ATOMIC_KIND.numbers, I64, OLDER_ATOMIC_KINDS), False), default=()
    )
    lower_map = Property(MAP, key="lowerBoundsMap")
    lower_counts = Property(_Counts(), key="lowerBoundsGroups")
    upper_map = Property(MAP, key="upperBoundsMap")
    upper_counts = Property(_Counts(), key="upperBoundsGroups")
    steps = Property(ArrayOf(Int()))
    outputs = Results()
    body = Body(implicit=_YIELD)

    syntax = (
        "affine.ranges($lower_map, $lower_counts, $upper_map, $upper_counts, $steps)"
        " (`reduce` ` ` `(` $reductions^ `)` `->` affine.results($outputs))?"
        " headless($body) attr-dict"
    )

    @property
    def sides(self) -> list[tuple[AffineMap, tuple[Value, ...], tuple[int, ...]]]:
        """Of the lower and the upper bounds: the map, its operands, and each bound's results."""
        middle = len(self.lower_map.inputs)
        return [
            (self.lower_map, self.inputs[:middle], self.lower_counts),
            (self.upper_map, self.inputs[middle:], self.upper_counts),
        ]

    def effects(self) -> Iterable[Effect]:
        return ()

    def verify(self) -> None:
        block, rank = self.body.entry, len(self.steps)
        expect_types(self, "argument", block.arguments, [INDEX] * rank)
        if any(step <= 0 for step in self.steps):
            raise self.error("needs positive steps")
        for map, operands, counts in self.sides:
            if len(counts) != rank or 0 in counts or sum(counts) != len(map.results):
                raise self.error("needs a lower bound, an upper bound and a step for each index")
            expect_affine(self, map, operands)
        if len(self.reductions) != len(self.results):
            raise self.error("needs one reduction for each result")
        for kind, result in zip(self.reductions, self.results, strict=True):
            expect_combinable(self, kind, result.type)
        expect_types(block.terminator, "operand", block.terminator.operands, types_of(self.results))
