from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyrepro_opt.analysis.stage import Stage, expect_stage
from pyrepro_opt.analysis.stream.launch.arguments import KINDS, agreed, kernel_arguments
from pyrepro_opt.analysis.stream.launch.records import Managed
from pyrepro_opt.dialects.stream.claims import ANNOTATED, Claims, claims_of, set_claims
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.ir.attributes import UNIT
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, count, option


class AnnotateKernelArguments(Pass, name="annotate-kernel-arguments"):
    """Writes onto each binding of a kernel what holds at all of its dispatches.

    That is `stream.alignment`, and `pyrepro.slice_index`, `written`, `aliased` and `invariant`.
    A greater alignment that the kernel already asks for stays. A run checks them at each launch.
    """

    parameter_alignment: int | None = option(None, "What an external resource is aligned to.")
    constant_alignment: int | None = option(None, "What an allocation of constants is aligned to.")
    allocated_alignment: int | None = option(None, "What any other allocation is aligned to.")

    def run(self, op: Op) -> None:
        expect_stage(op, Stage.COMMANDS, "annotate-kernel-arguments")
        stated = self.parameter_alignment, self.constant_alignment, self.allocated_alignment
        alignments = {kind: n for kind, n in zip(KINDS, stated, strict=True) if n is not None}
        sites: dict[Function, list[Sequence[Managed]]] = defaultdict(list)
        for dispatch, arguments in kernel_arguments(op, alignments).items():
            for export in dispatch.exports():
                if kernel := export.defined_function():
                    sites[kernel].append(arguments.bindings)
                    dispatch.set_attribute(ANNOTATED, UNIT)
        for kernel, dispatches in sites.items():
            old = {a: claims for a, claims in claims_of(kernel).items() if a.type is BINDING}
            columns = zip(old, zip(*dispatches, strict=True), strict=True)
            set_claims(kernel, {a: _proved(uses, old[a].alignment) for a, uses in columns})
            kernel.set_attribute(ANNOTATED, UNIT)
            count("annotated bindings", len(old))


def _proved(uses: Sequence[Managed], asked: int | None) -> Claims:
    alignment = min(each.alignment or 0 for each in uses)
    invariant = agreed(each.invariant for each in uses)
    # XLA assumes away a write to a part of an invariant slice. Here it has to be ruled out.
    may_change = any(each.overlaps_write is not False for each in uses)
    return Claims(
        alignment=max(alignment, asked or 0) or None,
        slice_index=agreed(each.slice_index for each in uses),
        written=agreed(each.written for each in uses),
        aliased=agreed(each.aliased for each in uses),
        invariant=None if invariant and may_change else invariant,
    )
