"""Ops that run at most one of their regions, once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

from pyrepro_opt.dialects.scf.base import (
    ARROW_TYPES,
    Construct,
    Yield,
    as_list,
    extend_operands,
    operands_from,
    picked,
)
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Bodies, Body, Operand, Property, UnitProperty
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Edge, types_of
from pyrepro_opt.ir.kinds import IntArray, fitted
from pyrepro_opt.ir.types import I1, I64, INDEX
from pyrepro_opt.text import Directive, Printer


class Selection(Construct):
    """Its results are what the region that runs yields."""

    def yields(self) -> list[Yield]:
        ends = [block.last for region in self.regions for block in region.blocks]
        return [end for end in ends if isinstance(end, Yield)]

    def edges(self) -> Iterable[Edge]:
        return [Edge(end, operands_from(end), self.results) for end in self.yields()]

    def taken(self) -> Region | None:
        """The region that runs, if that is known. It may have no block."""
        raise NotImplementedError

    def always_runs(self, region: Region) -> bool:
        return region is self.taken()

    def add_results(self, *yielded: Sequence[Value]) -> Self:
        """The op that replaces it, with more results: one list of values for each of `yields()`."""
        for end, values in zip(self.yields(), yielded, strict=True):
            extend_operands(end, values)
        return self.rebuilt(range(len(self.results)), types_of(yielded[0]))

    def keep_results(self, kept: Sequence[int]) -> Self:
        """The op that replaces it, with just these results. The others must be unused."""
        for end in self.yields():
            end.set_operands(picked(end.operands, kept))
        return self.rebuilt(kept)

    def verify(self) -> None:
        if any(region.blocks and region.entry.arguments for region in self.regions):
            raise self.error("cannot have arguments in its regions")
        super().verify()


class ArrowTypes(Directive, name="scf.arrow_types"):
    """`-> (i32)`. The parentheses around one type are always printed, but need not be there."""

    grammar = ARROW_TYPES

    def read(self, draft: Draft, types: list[Type] | Type) -> None:
        draft.add_types("outputs", as_list(types))

    def show(self, op: Construct, out: Printer) -> str:
        return f"-> ({out.types(op.results)})"


class If(Selection, name="scf.if"):
    """Runs its first region if the condition holds, and else its second, which may be missing."""

    condition = Operand(I1)
    then_region = Body(implicit="scf.yield")
    else_region = Body("at most one", implicit="scf.yield")

    syntax = (
        "$condition (scf.arrow_types($outputs)^)? $then_region (`else` $else_region^)? attr-dict"
    )
    is_exhaustive = True

    @property
    def then_block(self) -> Block:
        return self.then_region.entry

    @property
    def else_block(self) -> Block | None:
        return self.else_region.entry if self.else_region.blocks else None

    def taken(self) -> Region | None:
        known = self.condition.constant_int
        return None if known is None else self.then_region if known else self.else_region

    def add_results(self, *yielded: Sequence[Value]) -> Self:
        """It takes a list for each side, and makes the `else` block if there is none."""
        if not self.else_block:
            self.else_region.insert(Block())
            self.else_region.entry.append(Yield.build(self.location))
        return super().add_results(*yielded)

    def verify(self) -> None:
        if self.results and not self.else_block:
            raise self.error("has results, so it needs an 'else' block")
        super().verify()

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        yes, no = (terms.of(end.operands[value.index]) for end in self.yields())
        return terms.choose(terms.of(self.condition), yes, no)


class Cases(Directive, name="scf.cases"):
    """`case 1 {...}`, each on a line of its own."""

    grammar = "(`case` INTEGER REGION)*"

    def read(self, draft: Draft, cases: list[tuple[int, object]]) -> None:
        draft.set(IndexSwitch.cases, tuple([fitted(number, I64) for number, _ in cases]))
        draft.regions["case_regions"] = [region for _, region in cases]

    def show(self, op: IndexSwitch, out: Printer) -> str:
        cases = zip(op.cases, op.case_regions, strict=True)
        return "".join([f"{out.newline()}case {n} {out.region(region)}" for n, region in cases])


class IndexSwitch(Selection, name="scf.index_switch"):
    """Runs the region of the case that equals `selector`, or else the default."""

    selector = Operand(INDEX)
    cases = Property(IntArray())
    default_region = Body(implicit="scf.yield")
    case_regions = Bodies(implicit="scf.yield")

    syntax = (
        "$selector attr-dict (`->` type($outputs)^)? scf.cases($cases, $case_regions)"
        " `\\n` `` `default` $default_region"
    )
    is_exhaustive = True

    def region_for(self, selector: int) -> Region:
        regions = dict(zip(self.cases, self.case_regions, strict=True))
        return regions.get(selector, self.default_region)

    def taken(self) -> Region | None:
        known = self.selector.constant_int
        return None if known is None else self.region_for(known)

    def verify(self) -> None:
        if len(self.cases) != len(self.case_regions):
            raise self.error("needs one value for each of its cases")
        if len(set(self.cases)) != len(self.cases):
            raise self.error("has two cases for the same value")
        super().verify()


class ExecuteRegion(Selection, name="scf.execute_region"):
    """Runs its region once. That may have several blocks, even where its parent's may not."""

    no_inline = UnitProperty(only="newer")
    body = Body("any")

    syntax = "(`->` result-types($outputs)^)? (`no_inline` $no_inline^)? $body attr-dict"
    older_syntax = "(`->` result-types($outputs)^)? $body attr-dict"

    def taken(self) -> Region:
        return self.body

    def verify(self) -> None:
        if not self.body.blocks:
            raise self.error("needs at least one block")
        super().verify()
