"""Dispatches of functions that were compiled elsewhere."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.hal.executables import Launchable, expect_computation
from pyrepro_opt.dialects.hal.syntax import END, Computation, clause, spell_computation
from pyrepro_opt.dialects.hal.targets import OBJECTS, TARGETS
from pyrepro_opt.dialects.util.launches import written_places
from pyrepro_opt.dialects.util.shapes import expect_dims
from pyrepro_opt.dialects.util.ties import TIES, Tied
from pyrepro_opt.ir.attributes import ArrayAttr
from pyrepro_opt.ir.draft import Draft, Parameter
from pyrepro_opt.ir.fields import (
    Bodies,
    Operands,
    OptionalProperty,
    Property,
    Results,
)
from pyrepro_opt.ir.kinds import STRING, ArrayOf, Int
from pyrepro_opt.ir.types import I1, INDEX
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class _TargetObjects(Directive, name="hal.target-objects"):
    """`#target if(...) -> i1 {...} ordinal(0) = [objects]` on each line."""

    grammar = f"(ATTRIBUTE (`if` {Computation.grammar})? `ordinal` `(` INTEGER `)` `=` ATTRIBUTE),+"

    def read(self, draft: Draft, rows: list[tuple[Any, ...]]) -> None:
        targets, conditions, ordinals, objects = zip(*rows, strict=True)
        draft.properties[self.fields[0].key] = ArrayAttr(targets)
        draft.set(self.fields[1], ordinals)
        draft.properties[self.fields[2].key] = ArrayAttr(objects)
        field = self.fields[3].name
        draft.regions[field] = [condition and condition[-1] for condition in conditions]
        for place, condition in enumerate(conditions):
            if condition:
                draft.parameters[f"{field}#{place}"] = [Parameter(*each) for each in condition[0]]

    def show(self, op: DispatchExtern, out: Printer) -> str:
        rows = zip(
            op.targets, op.target_regions, op.target_ordinals, op.target_objects, strict=True
        )
        outer, lines = out.indent, []
        out.indent += "  "
        for target, region, ordinal, objects in rows:
            text = out.newline() + out.show(target)
            text += f" if{spell_computation(region, out)}" if region.blocks else ""
            lines.append(f"{text} ordinal({ordinal}) = {OBJECTS.show(objects, out)}")
        out.indent = outer
        return ",".join(lines) + out.newline()


class DispatchExtern(Launchable, Tied, name="hal.dispatch.extern"):
    """Dispatches a function from object files on tensors."""

    workload = Operands(INDEX)
    arguments = Operands()
    argument_dims = Operands(INDEX)
    result_dims = Operands(INDEX)
    export_name = Property(STRING)
    targets = Property(TARGETS)
    target_ordinals = Property(ArrayOf(Int(INDEX)))
    target_objects = Property(ArrayOf(OBJECTS))
    tied_operands = OptionalProperty(TIES)
    outputs = Results()
    target_regions = Bodies("at most one")

    syntax = (
        "$export_name (`[` $workload^ `]`)? `` `(` $arguments `)` `:` util.shaped-function-type("
        "$arguments, $argument_dims, $outputs, $result_dims, $tied_operands)"
        f" `count` hal.computation($workgroup_count) {clause('layout')} `objects` `(` `{{`"
        " hal.target-objects($targets, $target_ordinals, $target_objects, $target_regions) `}` `)`"
        f" util.properties($workgroup_size, $subgroup_size, $workgroup_local_memory) {END}"
    )
    ties_among = "arguments"
    is_pure = is_isolated = True

    def overwritten_places(self) -> list[int]:
        return written_places(self, self.arguments)

    def verify(self) -> None:
        super().verify()
        expect_dims(self, "arguments", self.arguments, self.argument_dims)
        expect_dims(self, "results", self.outputs, self.result_dims)
        if not self.workgroup_count.blocks:
            raise self.error("needs a workgroup count")
        if len(self.workgroup_count.entry.arguments) != 1 + len(self.workload):
            raise self.error("needs its workgroup count to take a device and then the workload")
        columns = self.targets, self.target_ordinals, self.target_objects, self.target_regions
        if len(set(map(len, columns))) > 1:
            raise self.error("needs an ordinal, objects and a region for each target")
        for region in self.target_regions:
            expect_computation(self, "condition", region, [I1])
