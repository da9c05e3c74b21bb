"""Loops whose iterations may run in any order, or at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pyrepro_opt.dialects.scf.base import ARROW_TYPES, Construct, operands_from
from pyrepro_opt.dialects.scf.loops import (
    ASSIGNMENTS,
    Assignments,
    read_carried,
    show_assignments,
)
from pyrepro_opt.dialects.tensor.slicing import INDICES, expect_list, merged
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import TENSOR
from pyrepro_opt.ir.diagnostics import NOWHERE, Location
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.effects import Index, known
from pyrepro_opt.ir.fields import Bodies, Body, Operand, Operands, OptionalProperty, Property
from pyrepro_opt.ir.graph import NO_ATTRIBUTES, Argument, Block, Region, Value
from pyrepro_opt.ir.interfaces import Edge, expect_types, types_of
from pyrepro_opt.ir.kinds import ATTRIBUTE, ArrayOf
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.text import Directive, Printer


class Nest(Construct):
    """A loop with one counter for each of its axes."""

    lowers = Operands(INDEX)
    uppers = Operands(INDEX)
    steps = Operands(INDEX)
    inits = Operands()
    body = Body()

    is_loop = True

    @property
    def axes(self) -> list[tuple[Index, Index, Index]]:
        """The lower bound, upper bound and step of each counter."""
        return list(zip(self.lowers, self.uppers, self.steps, strict=True))

    @property
    def counters(self) -> list[Argument]:
        return self.body.entry.arguments[: len(self.axes)]

    def always_runs(self, region: Region) -> bool:
        bounds = [(known(lower), known(upper)) for lower, upper, _ in self.axes]
        return all(a is not None and b is not None and a < b for a, b in bounds)

    def inits_to(self, targets: Sequence[Value]) -> Edge:
        return Edge(self, operands_from(self, self.bounds[3]), targets)


class Counters(Directive, name="scf.counters"):
    """`(%i, %j)`."""

    grammar = "`(` VALUE,* `)`"

    def read(self, draft: Draft, names: list[Name]) -> None:
        draft.parameters["body"] = [Parameter(name, INDEX) for name in names]

    def show(self, op: Nest, out: Printer) -> str:
        return f"({out.values(op.counters)})"


class NestBody(Directive, name="scf.nest_body"):
    """A region that may leave out its terminator. Only a `scf.forall` without results does."""

    grammar = "REGION"

    def read(self, draft: Draft, region: object) -> None:
        draft.regions["body"] = [region]

    def show(self, op: Nest, out: Printer) -> str:
        is_brief = isinstance(op, Forall) and not op.results
        return out.region(op.body, Forall.body if is_brief else None, arguments=False)


class Reduce(Op, name="scf.reduce"):
    """Ends a `scf.parallel`, and combines each value into a result with a region of its own."""

    values = Operands()
    reductions = Bodies(ends_with="scf.reduce.return")

    syntax = "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict"
    is_terminator = True
    parents = ("scf.parallel",)

    def verify(self) -> None:
        if len(self.values) != len(self.reductions):
            raise self.error("needs one region for each value")
        for value, region in zip(self.values, self.reductions, strict=True):
            expect_types(self, "region argument", region.entry.arguments, [value.type] * 2)


class ReduceReturn(Op, name="scf.reduce.return"):
    """Ends a reduction with the combination of its two arguments."""

    value = Operand()

    syntax = "$value attr-dict `:` type($value)"
    is_terminator = True
    parents = ("scf.reduce",)

    def verify(self) -> None:
        assert self.block is not None
        if types := types_of(self.block.arguments[:1]):
            expect_types(self, "operand", self.operands, types)


class Parallel(Nest, name="scf.parallel"):
    """Runs its body for each point of a box, and reduces what the runs give."""

    body = Body(implicit="scf.reduce")

    syntax = (
        "scf.counters `=` ` ` `(` $lowers `)` `to` ` ` `(` $uppers `)` `step` ` ` `(` $steps `)`"
        " (`init` ` ` `(` $inits^ `)`)? (`->` result-types($outputs)^)?"
        " scf.nest_body($body) attr-dict"
    )

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.add_types("inits", draft.types.get("outputs", ()))

    def edges(self) -> Iterable[Edge]:
        yield self.inits_to(self.results)
        reduce, first = self.body.entry.terminator, self.bounds[3]
        for i, region in enumerate(reduce.regions):
            so_far, contribution = region.entry.arguments
            yield Edge(self, slice(first + i, first + i + 1), [so_far])
            yield Edge(reduce, slice(i, i + 1), [contribution])
            for target in (so_far, self.results[i]):
                yield Edge(region.entry.terminator, slice(0, 1), [target])

    def verify(self) -> None:
        if not len(self.lowers) == len(self.uppers) == len(self.steps) > 0:
            raise self.error("needs as many lower bounds, upper bounds and steps, and at least one")
        if any((step := each.constant_int) is not None and step <= 0 for each in self.steps):
            raise self.error("needs its steps to be positive")
        expect_types(self, "counter", self.body.entry.arguments, [INDEX] * len(self.steps))
        reduce = self.body.entry.terminator
        if len(reduce.operands) != len(self.results):
            raise self.error("needs one reduction for each result")
        expect_types(reduce, "operand", reduce.operands, types_of(self.results))
        super().verify()


class InParallel(Op, name="scf.forall.in_parallel"):
    """Ends a `scf.forall` with the ops that write its part of each shared tensor."""

    body = Body()

    syntax = "$body attr-dict"
    is_terminator = True
    needs_terminator = False
    parents = ("scf.forall",)

    @classmethod
    def build(
        cls,
        location: Location = NOWHERE,
        attributes: Mapping[str, Attribute] = NO_ATTRIBUTES,
        /,
        **given: Any,
    ) -> Self:
        """Without a body it gets an empty one, as when the text leaves the op out."""
        return super().build(location, attributes, **{"body": Region([Block()]), **given})

    def verify(self) -> None:
        loop = self.parent
        assert loop is not None
        if self.body.entry.arguments:
            raise self.error("cannot have arguments in its region")
        for op in self.body.entry.ops:
            if op.results or not op.operands:
                raise self.error(f"can only hold ops that update a tensor, unlike '{op.name}'")
            target = op.fields.get("dest")
            if target and target.get(op) not in loop.regions[0].entry.arguments:
                raise op.error("can only write to a shared output of the loop")


class Strided(Directive, name="scf.strided"):
    """Prints nothing. It anchors the long form of bounds that do not count from 0 by 1."""

    grammar = ""
    is_glued = True

    def read(self, draft: Draft) -> None:
        pass

    def show(self, op: Forall, out: Printer) -> str:
        return ""

    def is_present(self, op: Forall) -> bool:
        return any((known(lower), known(step)) != (0, 1) for lower, _, step in op.axes)


class SharedOutputs(Directive, name="scf.shared_outs"):
    """`shared_outs(%o = %init) -> (tensor<4xf32>)`."""

    grammar = f"`shared_outs` ({ASSIGNMENTS}) {ARROW_TYPES}"

    def read(self, draft: Draft, assignments: Assignments, types: list[Type] | Type) -> None:
        read_carried(draft, (assignments, types))

    def show(self, op: Forall, out: Printer) -> str:
        return f"shared_outs{show_assignments(op.shared, op.inits, out)} -> ({out.types(op.inits)})"


class Forall(Nest, name="scf.forall"):
    """Runs its body for each point of a box. Each run writes a part of the shared tensors."""

    inits = Operands(TENSOR)
    static_lowers = Property(INDICES, key="staticLowerBound")
    static_uppers = Property(INDICES, key="staticUpperBound")
    static_steps = Property(INDICES, key="staticStep")
    mapping = OptionalProperty(ArrayOf(ATTRIBUTE))
    body = Body(implicit="scf.forall.in_parallel")

    _UPPERS = "tensor.mixed_in_parens($uppers, $static_uppers)"
    syntax = (
        "scf.counters (`=` scf.strided^ tensor.mixed_in_parens($lowers, $static_lowers)"
        f" `to` {_UPPERS} `step` tensor.mixed_in_parens($steps, $static_steps) | `in` {_UPPERS})"
        " (scf.shared_outs($inits)^)? scf.nest_body($body) attr-dict"
    )

    @classmethod
    def complete(cls, draft: Draft) -> None:
        if cls.static_steps.key not in draft.properties:
            rank = len(draft.parameters["body"]) - len(draft.values.get("inits", ()))
            draft.set(cls.static_lowers, (0,) * rank)
            draft.set(cls.static_steps, (1,) * rank)

    @property
    def axes(self) -> list[tuple[Index, Index, Index]]:
        return list(zip(*[merged(*fields) for fields in self._lists().values()], strict=True))

    def _lists(self) -> dict[str, tuple[Sequence[int], Sequence[Value]]]:
        return {
            "lower bounds": (self.static_lowers, self.lowers),
            "upper bounds": (self.static_uppers, self.uppers),
            "steps": (self.static_steps, self.steps),
        }

    @property
    def shared(self) -> list[Argument]:
        """The body's arguments that stand for `inits`."""
        return self.body.entry.arguments[len(self.static_steps) :]

    @property
    def updates(self) -> list[Op]:
        """The ops in its terminator."""
        return self.body.entry.terminator.regions[0].entry.ops

    def edges(self) -> Iterable[Edge]:
        return self.inits_to(self.shared), self.inits_to(self.results)

    def verify(self) -> None:
        rank = len(self.static_lowers)
        for noun, (static, dynamic) in self._lists().items():
            expect_list(self, noun, static, dynamic, rank)
        expect_types(self, "counter", self.counters, [INDEX] * rank)
        if self.mapping and len(self.mapping) != rank:
            raise self.error(f"needs its mapping to have one entry for each of {rank} axes")
        if self.mapping and len(set(self.mapping)) != rank:
            raise self.error("maps two axes to the same unit")
        super().verify()
