"""Branches between blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import DenseAttr, IntegerAttr
from pyrepro_opt.ir.constraints import INTEGER
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import Effect, Observable
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalProperty,
    Property,
    Successor,
    Successors,
)
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Branch, Edge, Fallible
from pyrepro_opt.ir.kinds import STRING, Attr, IntArray, fitted
from pyrepro_opt.ir.types import I1, I32, IntegerType, VectorType
from pyrepro_opt.text import Directive, Printer

Target = tuple[str, tuple[list[Name], list[Type]] | None]


class Assert(Fallible, name="cf.assert"):
    """Stops the program with a message unless the condition holds."""

    condition = Operand(I1)
    msg = Property(STRING)

    syntax = "$condition `,` $msg attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Observable()

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        holds = constant(self.condition)
        return None if holds is None else not holds


class Br(Branch, name="cf.br"):
    """Goes to a block."""

    arguments = Operands()
    dest = Successor()

    syntax = "$dest (`(` $arguments^ `:` type($arguments) `)`)? attr-dict"

    def edges(self) -> Iterable[Edge]:
        yield Edge(self, Br.arguments.span(self), self.dest.arguments)

    def set_forwarded(self, successor: int, values: Sequence[Value]) -> None:
        self.arguments = values


class CondBr(Branch, name="cf.cond_br"):
    """Goes to one of two blocks."""

    condition = Operand(I1)
    true_arguments = Operands()
    false_arguments = Operands()
    branch_weights = OptionalProperty(IntArray(I32))
    true_dest = Successor()
    false_dest = Successor()

    syntax = (
        "$condition (`weights` `(` $branch_weights^ `)`)? `,`"
        " $true_dest (`(` $true_arguments^ `:` type($true_arguments) `)`)? `,`"
        " $false_dest (`(` $false_arguments^ `:` type($false_arguments) `)`)? attr-dict"
    )

    def edges(self) -> Iterable[Edge]:
        yield Edge(self, CondBr.true_arguments.span(self), self.true_dest.arguments)
        yield Edge(self, CondBr.false_arguments.span(self), self.false_dest.arguments)

    def set_forwarded(self, successor: int, values: Sequence[Value]) -> None:
        if successor:
            self.false_arguments = values
        else:
            self.true_arguments = values


class Cases(Directive, name="cf.cases"):
    """`default: ^bb1(%a : i32), 42: ^bb2`."""

    _TARGET = "`:` BLOCK (`(` VALUE,* `:` TYPE,* `)`)?"
    grammar = f"`default` ({_TARGET}) (`,` INTEGER ({_TARGET}))*"

    def read(self, draft: Draft, default: Target, cases: list[tuple[int, Target]]) -> None:
        flag = draft.types["flag"][0]
        if not isinstance(flag, IntegerType):
            raise ValueError(f"switches on an integer, not on {flag}")
        draft.successors["dests"], sizes = [], []
        for index, (label, passed) in enumerate([default, *(target for _, target in cases)]):
            names, types = passed or ([], [])
            draft.successors["dests"].append(label)
            draft.add_values("case_arguments" if index else "default_arguments", names, types)
            sizes.append(len(names))
        draft.set(Switch.case_operand_segments, tuple(sizes[1:]))
        if cases:
            numbers = [fitted(number, flag) for number, _ in cases]
            draft.set(
                Switch.case_values, DenseAttr.of_bits(VectorType((len(cases),), flag), numbers)
            )

    def show(self, op: Switch, out: Printer) -> str:
        def target(label: Any, block: Block, edge: Edge) -> str:
            passed = f"({out.values(edge.sources)} : {out.types(edge.sources)})"
            return f"  {label}: {out.labels[block]}{passed if edge.sources else ''}"

        cases = zip(["default", *op.cases], op.successors, op.edges(), strict=True)
        text = f",{out.newline()}".join([target(*case) for case in cases])
        return text + out.newline() if op.cases else text


class Switch(Branch, name="cf.switch"):
    """Goes to the block of the case that equals `flag`, or else to the default."""

    flag = Operand(INTEGER)
    default_arguments = Operands()
    case_arguments = Operands()
    case_values = OptionalProperty(Attr(DenseAttr, "dense integers"))
    case_operand_segments = Property(IntArray(I32))
    dests = Successors()

    syntax = (
        "$flag `:` type($flag) `,` `[` `\\n` cf.cases($case_values, $case_operand_segments) `]`"
        " attr-dict"
    )

    @property
    def cases(self) -> list[int]:
        if self.case_values is None:
            return []
        numbers = [
            each.value for each in self.case_values.scalars() if isinstance(each, IntegerAttr)
        ]
        return numbers * (self.case_values.type.count or 0) if len(numbers) == 1 else numbers

    def _spans(self) -> list[slice]:
        sizes = len(self.default_arguments), *self.case_operand_segments
        starts = list(accumulate(sizes, initial=1))
        return list(map(slice, starts, starts[1:]))

    def edges(self) -> Iterable[Edge]:
        for span, block in zip(self._spans(), self.dests, strict=True):
            yield Edge(self, span, block.arguments)

    def set_forwarded(self, successor: int, values: Sequence[Value]) -> None:
        groups = [self.operands[span] for span in self._spans()]
        groups[successor] = tuple(values)
        self.default_arguments = groups[0]
        self.case_arguments = [value for group in groups[1:] for value in group]
        self.case_operand_segments = tuple(map(len, groups[1:]))

    def verify(self) -> None:
        if not len(self.cases) == len(self.case_operand_segments) == len(self.dests) - 1:
            raise self.error("needs a default block, and a value and a block for each case")
        super().verify()
