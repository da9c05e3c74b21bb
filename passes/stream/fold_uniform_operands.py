from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.iree_tensor_ext import WorkloadOrdinal
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.dispatch_sites import Kernel, equal_columns, kernels
from pyrepro_opt.pipeline import Pass, count


class FoldUniformOperands(Pass, name="iree-stream-fold-uniform-operands"):
    """Drops the operands of a dispatch that tell its executable nothing new.

    One that is the same constant at every dispatch moves into the executable. Of operands or
    workload values that equal each other at every dispatch, the first stays.
    """

    def run(self, op: Op) -> None:
        for kernel in kernels(op):
            _fold_operands(kernel)
            if kernel.export.workgroup_count.blocks:
                _fold_workload(kernel)


def _identities(values: Sequence[Value]) -> list[object]:
    return [value.constant or value for value in values]


def _fold_operands(kernel: Kernel) -> None:
    sites = [dispatch.uniform_operands for dispatch in kernel.dispatches]
    uniforms, entry = kernel.uniforms, kernel.function.regions[0].entry
    builder, kept = Builder(entry, entry.first, kernel.function.location), []
    for first, *others in equal_columns([_identities(site) for site in sites]):
        value: Value = uniforms[first]
        constant = sites[0][first].constant
        if constant and all(site[first].constant is constant for site in sites):
            value = builder.constant(constant, value.type)
        else:
            kept.append(first)
        for place in (first, *others):
            uniforms[place].replace_with(value)
    if len(kept) < len(uniforms):
        staying = {*kernel.bindings, *(uniforms[place] for place in kept)}
        kernel.set_arguments([each for each in entry.arguments if each in staying])
        for dispatch, site in zip(kernel.dispatches, sites, strict=True):
            dispatch.uniform_operands = [site[place] for place in kept]
        count("removed operands", len(uniforms) - len(kept))


def _fold_workload(kernel: Kernel) -> None:
    sites = [dispatch.workload for dispatch in kernel.dispatches]
    groups = equal_columns([_identities(site) for site in sites])
    if len(groups) == len(sites[0]):
        return
    block = kernel.export.workgroup_count.entry
    workload = [each for each in block.arguments if each.type is INDEX]
    for first, *others in groups:
        for place in others:
            workload[place].replace_with(workload[first])
    gone = {workload[place] for group in groups for place in group[1:]}
    block.set_arguments([each for each in block.arguments if each not in gone])
    new_place = {place: index for index, group in enumerate(groups) for place in group}
    for marker in kernel.function.walk(WorkloadOrdinal):
        marker.ordinal = new_place.get(marker.ordinal, marker.ordinal)
    for dispatch, site in zip(kernel.dispatches, sites, strict=True):
        dispatch.workload = [site[group[0]] for group in groups]
