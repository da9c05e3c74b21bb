from __future__ import annotations

from pyrepro_opt.dialects.stream.attributes import ResourceConfig
from pyrepro_opt.dialects.stream.claims import Claims, set_claims
from pyrepro_opt.dialects.stream.cmd import Binding, CmdDispatch
from pyrepro_opt.dialects.stream.executable import BindingSubspan
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.dispatch_sites import Kernel, equal_columns, kernels
from pyrepro_opt.pipeline import Pass, count


class FuseDispatchBindings(Pass, name="iree-stream-fuse-dispatch-bindings"):
    """Binds each resource whole and passes the offsets as operands, so that bindings can merge.

    Those merge that are the same resource at every dispatch. One that is written stays apart,
    unless the `#stream.resource_config` has `alias_mutable_bindings`.
    """

    def run(self, op: Op) -> None:
        zeros: dict[Op, Value] = {}
        for kernel in kernels(op):
            users = [user for binding in kernel.bindings for user in binding.users]
            if not all(isinstance(user, BindingSubspan) for user in users):
                continue  # Any other user would not hear of the offset.
            sites = [dispatch.bindings() for dispatch in kernel.dispatches]
            groups = _groups(sites, _may_alias_writes(kernel.export))
            count("merged bindings", len(kernel.bindings) - len(groups))
            _rewrite_code(kernel, groups)
            accesses = tuple([_widest_access(sites, group) for group in groups])
            for dispatch in kernel.dispatches:
                _rewrite_dispatch(dispatch, groups, _zero_for(dispatch, zeros))
                dispatch.resource_accesses = accesses


def _may_alias_writes(export: Op) -> bool:
    config = export.inherited("stream.resources")
    return isinstance(config, ResourceConfig) and bool(config.alias_mutable_bindings)


def _groups(sites: list[list[Binding]], may_alias_writes: bool) -> list[list[int]]:
    def identity(place: int, binding: Binding) -> object:
        return binding.resource if may_alias_writes or binding.access == "ro" else place

    return equal_columns([[identity(*each) for each in enumerate(site)] for site in sites])


def _widest_access(sites: list[list[Binding]], group: list[int]) -> str:
    """An executable has one layout, so its dispatches must agree."""
    accesses = {site[place].access for site in sites for place in group}
    return accesses.pop() if len(accesses) == 1 else "rw"


def _zero_for(dispatch: CmdDispatch, zeros: dict[Op, Value]) -> Value:
    submission = dispatch.ancestor(CmdExecute) or dispatch
    if submission not in zeros:
        zeros[submission] = Builder.before(submission).index(0)
    return zeros[submission]


def _rewrite_code(kernel: Kernel, groups: list[list[int]]) -> None:
    bindings, uniforms, offsets = kernel.bindings, kernel.uniforms, []
    set_claims(kernel.function, dict.fromkeys(bindings, Claims()))  # They were about other slices.
    for group in groups:
        for place in group:
            binding = bindings[place]
            offsets.append(binding.block.add_argument(INDEX, binding.location))
            for subspan in list(binding.users):
                assert isinstance(subspan, BindingSubspan)
                _shift(subspan, offsets[-1])
        for place in group[1:]:
            bindings[place].replace_with(bindings[group[0]])
    kernel.set_arguments([*(bindings[group[0]] for group in groups), *offsets, *uniforms])


def _shift(subspan: BindingSubspan, offset: Value) -> None:
    subspan.byte_offset = Builder.before(subspan).sum(offset, subspan.byte_offset)


def _rewrite_dispatch(dispatch: CmdDispatch, groups: list[list[int]], zero: Value) -> None:
    old = dispatch.bindings()
    offsets = [old[place].offset for group in groups for place in group]
    kept = [old[group[0]] for group in groups]
    dispatch.uniform_operands = [*offsets, *dispatch.uniform_operands]
    dispatch.resources = [binding.resource for binding in kept]
    dispatch.resource_sizes = dispatch.resource_lengths = [binding.size for binding in kept]
    dispatch.resource_offsets = [zero] * len(kept)
