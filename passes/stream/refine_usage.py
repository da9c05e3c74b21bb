from __future__ import annotations

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.lifetimes import choose_lifetimes
from pyrepro_opt.dialects.stream.async_ops import (
    AsyncAlloca,
    AsyncCast,
    AsyncCopy,
    AsyncSlice,
    AsyncTransfer,
)
from pyrepro_opt.dialects.stream.calls import ExternalFunction
from pyrepro_opt.dialects.stream.types import is_resource, resource_type
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.dominance import predecessors, reverse_postorder
from pyrepro_opt.ir.graph import Region, replace_values
from pyrepro_opt.ir.interfaces import Branch, Function, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.pipeline import Pass, count


class RefineUsage(Pass, name="iree-stream-refine-usage"):
    """Gives each `!stream.resource<*>` a lifetime, through ties, branches, loops and calls.

    What the outside sees is external, what a global holds is variable or constant, and the rest
    is transient. The two ends of a copy get the same lifetime where they can, so that
    `iree-stream-elide-async-copies` can remove it. A cast goes, or becomes a transfer.
    """

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            _drop_relayed_arguments(function.regions[0])
        chosen = choose_lifetimes(aliases := Aliases(op))
        count("refined resources", len(chosen))
        for holder, lifetime in chosen.items():
            if isinstance(holder, Global):
                holder.global_type = resource_type(lifetime)
            else:
                holder.set_type(resource_type(lifetime))
        for each in aliases.ops:
            if isinstance(each, AsyncCast):
                _resolve_cast(each)
            elif isinstance(each, AsyncSlice) and each.source.type is not each.result.type:
                copy_across_lifetimes(each)
        for function in aliases.functions:
            if not isinstance(function, ExternalFunction):  # It takes any lifetime for a `*`.
                _update_signature(function)


def _drop_relayed_arguments(body: Region) -> None:
    """A block that one edge leads to can use that edge's resources by their own names."""
    sources = predecessors(body)
    for block in reverse_postorder(body):
        branch = sources[block][0].terminator if len(sources[block]) == 1 else None
        if isinstance(branch, Branch) and any(map(is_resource, block.arguments)):
            place = branch.successors.index(block)
            passed = dict(zip(block.arguments, list(branch.edges())[place].sources, strict=True))
            kept = [argument for argument in block.arguments if not is_resource(argument)]
            replace_values({each: passed[each] for each in block.arguments if is_resource(each)})
            branch.set_forwarded(place, [passed[argument] for argument in kept])
            block.set_arguments(kept)


def _resolve_cast(cast: AsyncCast) -> None:
    value = cast.source
    if value.type is not cast.result.type:
        transfer = Builder.before(cast).create(
            AsyncTransfer,
            source=value,
            source_size=cast.source_size,
            result_size=cast.result_size,
            result=cast.result.type,
            source_affinity=cast.affinity,
            target_affinity=cast.affinity,
        )
        value = transfer.result
    cast.replace_with([value])


def copy_across_lifetimes(op: AsyncSlice) -> None:
    """A slice cannot change the lifetime, but a copy into new memory can, and costs the same."""
    builder, size = Builder.before(op), op.result_size
    room = builder.create(
        AsyncAlloca, affinity=op.affinity, storage_size=size, result=op.result.type
    )
    copy = builder.create(
        AsyncCopy,
        affinity=op.affinity,
        target=room.result,
        target_size=size,
        target_offset=builder.index(0),
        target_end=size,
        source=op.source,
        source_size=op.source_size,
        source_offset=op.source_offset,
        source_end=op.source_end,
        length=size,
    )
    op.replace_with(copy.results)


def _update_signature(function: Function) -> None:
    old, unknown = function.signature, resource_type()
    if unknown not in old.inputs + old.outputs:
        return
    external = resource_type("external")
    inputs, outputs = (
        tuple([external if type is unknown else type for type in types])
        for types in (old.inputs, old.outputs)
    )
    if not function.is_external:
        inputs = types_of(function.regions[0].entry.arguments)
    if not function.is_external and (ends := function.returns()):
        outputs = types_of(ends[0].operands)
    function.set_property("function_type", FunctionType(inputs, outputs))
