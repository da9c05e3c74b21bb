"""Loops whose iterations run one after another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Self

from pyrepro_opt.dialects.scf.base import (
    ARROW_TYPES,
    Construct,
    as_list,
    extend_operands,
    operands_from,
    picked,
)
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX, Like
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.fields import Body, Operand, Operands, UnitProperty
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Argument, Block, Region, Value, replace_values
from pyrepro_opt.ir.interfaces import Edge, Fallible, Loop, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, INDEX, FunctionType, bit_width
from pyrepro_opt.text import Directive, Printer

ASSIGNMENTS = "`(` (VALUE `=` VALUE),* `)`"
Assignments = list[tuple[Name, Name]]


def read_assignments(
    draft: Draft, region: str, assignments: Assignments, types: Sequence[Type]
) -> None:
    """`(%argument = %init)`: the op's `inits`, and the last arguments of a region."""
    if len(assignments) != len(types):
        raise ValueError(
            f"carries {counted(len(assignments), 'value')}, but has {counted(len(types), 'type')}"
        )
    draft.add_values("inits", [init for _, init in assignments], types)
    draft.parameters.setdefault(region, []).extend(
        Parameter(name, type) for (name, _), type in zip(assignments, types, strict=True)
    )


def read_carried(draft: Draft, carried: tuple[Assignments, list[Type] | Type] | None) -> None:
    """`(%argument = %init) -> (i32)`, which gives the types of the results too."""
    if carried:
        types = as_list(carried[1])
        read_assignments(draft, "body", carried[0], types)
        draft.add_types("outputs", types)


def show_assignments(arguments: Sequence[Value], inits: Sequence[Value], out: Printer) -> str:
    pairs = zip(arguments, inits, strict=True)
    return f"({', '.join([f'{out.names[name]} = {out.names[init]}' for name, init in pairs])})"


class ForHeader(Directive, name="scf.for_header"):
    """`%i = %a to %b step %c iter_args(%x = %init) -> (f32) : i32`."""

    grammar = (
        "VALUE `=` VALUE `to` VALUE `step` VALUE"
        f" (`iter_args` ({ASSIGNMENTS}) {ARROW_TYPES})? (`:` TYPE)?"
    )

    def read(
        self,
        draft: Draft,
        counter: Name,
        lower: Name,
        upper: Name,
        step: Name,
        carried: tuple[Assignments, list[Type] | Type] | None,
        type: Type | None,
    ) -> None:
        for field, name in (("lower", lower), ("upper", upper), ("step", step)):
            draft.add_values(field, [name], [type or INDEX])
        draft.parameters["body"] = [Parameter(counter, type or INDEX)]
        read_carried(draft, carried)

    def show(self, op: For, out: Printer) -> str:
        counter, lower, upper, step = (out.names[each] for each in (op.counter, *op.operands[:3]))
        text = f"{counter} = {lower} to {upper} step {step}"
        if op.inits:
            text += f" iter_args{show_assignments(op.carried, op.inits, out)}"
            text += f" -> ({out.types(op.inits)})"
        return text if op.lower.type is INDEX else f"{text}  : {out.show(op.lower.type)}"


class For(Construct, Loop, Fallible, name="scf.for"):
    """Counts from `lower` up to, but not including, `upper`, and carries values along."""

    lower = Operand(INTEGER_OR_INDEX)
    upper = Operand(Like("lower"))
    step = Operand(Like("lower"))
    inits = Operands()
    is_unsigned = UnitProperty(key="unsignedCmp")
    body = Body(implicit="scf.yield")

    syntax = "(`unsigned` $is_unsigned^)? scf.for_header headless($body) attr-dict"
    precondition = "each loop has a positive step"

    @property
    def counter(self) -> Argument:
        return self.body.entry.arguments[0]

    @property
    def carried(self) -> list[Argument]:
        """The body's arguments that start as `inits`."""
        return self.body.entry.arguments[1:]

    @property
    def yielded(self) -> tuple[Value, ...]:
        return self.body.entry.terminator.operands

    def steps(self, lower: int, upper: int, step: int) -> range:
        """What the counter goes through, unsigned if the loop is. The step must be positive."""
        width = bit_width(self.lower.type) or 0
        if self.is_unsigned:
            lower, upper, step = (number % (1 << width) for number in (lower, upper, step))
        elif width == 1:
            lower, upper, step = -lower, -upper, -step
        if step <= 0:
            raise ValueError(f"needs a positive step, not {step}")
        return range(lower, upper, step)

    @property
    def trip_count(self) -> int | None:
        if self.lower is self.upper:
            return 0
        lower, upper, step = (bound.constant_int for bound in self.operands[:3])
        if lower is None or upper is None or step is None:
            return None
        try:
            steps = self.steps(lower, upper, step)
        except ValueError:
            return None
        return max(-((steps.start - steps.stop) // steps.step), 0)  # `len` stops at 2**63.

    def stride(self, terms: Terms[N]) -> N:
        """Its step, which must be positive."""
        read = terms.unsigned if self.is_unsigned else terms.signed
        return terms.maximum(read(self.step), terms.of(1))

    def trips(self, terms: Terms[N]) -> N:
        read = terms.unsigned if self.is_unsigned else terms.signed
        return (read(self.upper) - read(self.lower)).ceildiv(self.stride(terms))

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        if value is not self.counter:
            return None
        count = terms.of(self.lower) + self.stride(terms) * terms.iteration(self)
        is_natural = terms.of(self.lower).low >= 0 and terms.of(self.upper).low >= 0
        may_wrap = value.type is I1 or (self.is_unsigned and not is_natural)
        return terms.truncated(count, value) if may_wrap else count

    def always_runs(self, region: Region) -> bool:
        lower, upper = self.lower.constant_int, self.upper.constant_int
        if lower is None or upper is None or self.lower.type is I1:
            return False
        return bool(self.steps(lower, upper, 1))

    def edges(self) -> Iterable[Edge]:
        end = self.body.entry.terminator
        for op, span in ((self, operands_from(self, 3)), (end, operands_from(end))):
            yield Edge(op, span, self.carried)
            yield Edge(op, span, self.results)

    def add_carried(self, inits: Sequence[Value]) -> Self:
        """The loop that replaces it, and carries these too. It yields them unchanged, for now."""
        extend_operands(self, inits)
        extend_operands(self.body.entry.terminator, _add_arguments(self.body.entry, inits))
        return self.rebuilt(range(len(self.results)), types_of(inits))

    def keep_carried(self, kept: Sequence[int]) -> Self:
        """The loop that replaces it, and carries just these. Uses of the others get their init."""
        block, inits = self.body.entry, self.inits
        block.terminator.set_operands(picked(self.yielded, kept))
        for values in (self.carried, self.results):
            _reset_others(values, inits, kept)
        block.set_arguments([self.counter, *picked(self.carried, kept)])
        self.inits = picked(inits, kept)
        return self.rebuilt(kept)

    def verify(self) -> None:
        if not self.body.entry.arguments or self.counter.type is not self.lower.type:
            raise self.error(f"needs its body's first argument to be the {self.lower.type} counter")
        super().verify()

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        step = constant(self.step)
        return None if step is None else step == 0 or (step < 0 and not self.is_unsigned)


def _add_arguments(block: Block, like: Sequence[Value]) -> list[Argument]:
    return [block.add_argument(value.type, value.location) for value in like]


def _reset_others(values: Sequence[Value], inits: Sequence[Value], kept: Sequence[int]) -> None:
    staying = set(kept)
    replace_values({value: inits[i] for i, value in enumerate(values) if i not in staying})


class Condition(Op, name="scf.condition"):
    """Hands its values to the body of a `scf.while` if the condition holds, and else ends it."""

    condition = Operand(I1)
    values = Operands()

    syntax = "`(` $condition `)` attr-dict ($values^ `:` type($values))?"
    is_terminator = True
    parents = ("scf.while",)


class WhileHeader(Directive, name="scf.while_header"):
    """`(%x = %init) : (i32) -> f32`."""

    grammar = f"({ASSIGNMENTS})? `:` `(` TYPE,* `)` {ARROW_TYPES}"

    def read(
        self,
        draft: Draft,
        assignments: Assignments | None,
        inputs: list[Type],
        outputs: list[Type] | Type,
    ) -> None:
        read_assignments(draft, "before", assignments or [], inputs)
        draft.add_types("outputs", as_list(outputs))

    def show(self, op: While, out: Printer) -> str:
        text = f": {FunctionType(types_of(op.inits), types_of(op.results)).spell(out)}"
        return f"{show_assignments(op.carried, op.inits, out)} {text}" if op.inits else text


class While(Construct, Loop, name="scf.while"):
    """Runs `before`, and for as long as its condition holds, `after` and then `before` again."""

    inits = Operands()
    before = Body()
    after = Body()

    syntax = "scf.while_header headless($before) `do` $after attr-dict-with-keyword"
    is_exhaustive = True

    @property
    def carried(self) -> list[Argument]:
        """The arguments of `before`, which start as `inits`."""
        return self.before.entry.arguments

    @property
    def test(self) -> Condition:
        """Its values become the arguments of `after`, or the results."""
        end = self.before.entry.terminator
        assert isinstance(end, Condition)
        return end

    @property
    def yielded(self) -> tuple[Value, ...]:
        return self.after.entry.terminator.operands

    def always_runs(self, region: Region) -> bool:
        return region is self.before or bool(self.test.condition.constant_int)

    def edges(self) -> Iterable[Edge]:
        test, end = self.test, self.after.entry.terminator
        yield Edge(self, operands_from(self), self.carried)
        yield Edge(test, operands_from(test, 1), self.after.entry.arguments)
        yield Edge(test, operands_from(test, 1), self.results)
        yield Edge(end, operands_from(end), self.carried)

    def add_carried(self, inits: Sequence[Value]) -> Self:
        """The loop that replaces it, and hands these unchanged through both regions and out."""
        extend_operands(self, inits)
        for block in (self.before.entry, self.after.entry):
            extend_operands(block.terminator, _add_arguments(block, inits))
        return self.rebuilt(range(len(self.results)), types_of(inits))

    def keep_carried(self, kept: Sequence[int]) -> None:
        """Keeps just these arguments of `before`. Uses of the others get their init."""
        self.after.entry.terminator.set_operands(picked(self.yielded, kept))
        _reset_others(self.carried, self.inits, kept)
        self.before.entry.set_arguments(picked(self.carried, kept))
        self.inits = picked(self.inits, kept)

    def keep_results(self, kept: Sequence[int]) -> Self:
        """The loop that replaces it, with just these results and arguments of `after`."""
        self.test.values = picked(self.test.values, kept)
        self.after.entry.set_arguments(picked(self.after.entry.arguments, kept))
        return self.rebuilt(kept)

    def verify(self) -> None:
        for region, name in ((self.before, "scf.condition"), (self.after, "scf.yield")):
            if (end := region.entry.terminator).name != name:
                raise self.error(f"needs '{name}' to end a region").note(end, "it ends here")
        super().verify()

    def integer_formula(self, value: Value, terms: Terms[N]) -> N | None:
        is_passed = value.op is None and value.block is self.after.entry
        return terms.of(self.test.values[value.index]) if is_passed else None
