from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.stream.resource import ResourceSize, ResourceSubview
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import ResourceType, is_resource
from pyrepro_opt.dialects.util.buffers import BufferSize, BufferSubspan
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.dialects.util.types import BUFFER
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.companions import Propagation
from pyrepro_opt.pipeline import Pass

_SUFFIXES = ("storage_size", "offset", "length")


class PropagateSubranges(Pass, name="iree-util-propagate-subranges"):
    """Hands each resource or `!util.buffer` on as its whole storage and a range in that.

    That goes for private globals and functions, branches and `scf` ops. A view is then taken where
    it is used, and `canonicalize` can fold it into the commands.
    """

    def run(self, op: Op) -> None:
        _Subranges().run(op)


class _Subranges(Propagation):
    def companions(self, type: Type, following: Type | None) -> tuple[Type, ...]:
        return (INDEX,) * len(_SUFFIXES) if isinstance(type, ResourceType) or type is BUFFER else ()

    def add_globals(self, holder: Global) -> list[Global]:
        names = [f"{holder.sym_name}__{suffix}" for suffix in _SUFFIXES]
        if holder.initial_value or not holder.block or names[0] in holder.block.symbols:
            return []
        at, like = (
            Builder.after(holder),
            {"sym_visibility": "private", "is_mutable": True},
        )
        return [at.create(Global, sym_name=name, global_type=INDEX, **like) for name in names]

    def join(self, builder: Builder, value: Value, companions: Sequence[Value]) -> Op:
        users, (size, offset, length) = list(value.users), companions
        kind: type[Op] = ResourceSubview if is_resource(value) else BufferSubspan
        view = builder.create(
            kind, source=value, source_size=size, source_offset=offset, result_size=length
        )
        value.replace_with(view.results[0], within=users)
        return view

    def parts(self, builder: Builder, value: Value) -> Sequence[Value]:
        if isinstance(view := value.op, ResourceSubview | BufferSubspan):
            return view.source, view.source_size, view.source_offset, view.result_size
        kind: type[Op] = ResourceSize if is_resource(value) else BufferSize
        size = size_of(value) or builder.create(kind, operand=value).results[0]
        return value, size, builder.index(0), size
