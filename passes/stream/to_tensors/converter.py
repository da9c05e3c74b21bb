"""What the patterns convert with: the resource that stands for each tensor, and where it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.affinities import STATED, Affinities, default_affinity
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.flow.collectives import CHANNEL as FLOW_CHANNEL
from pyrepro_opt.dialects.hal.affinity import can_run_together
from pyrepro_opt.dialects.hal.tensors import Pinning, TensorAlias, TensorExport, TensorImport
from pyrepro_opt.dialects.stream.async_ops import AsyncClone, AsyncTransfer
from pyrepro_opt.dialects.stream.attributes import AFFINITY
from pyrepro_opt.dialects.stream.tensor import TensorSizeOf
from pyrepro_opt.dialects.stream.types import CHANNEL, UNKNOWN, lifetime_of, resource_type
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import TensorType
from pyrepro_opt.pipeline.conversion import Driver, Patterns

ANY_RESOURCE = resource_type()
Place = Attribute | None


class Held(NamedTuple):
    """A tensor as a resource."""

    resource: Value
    size: Value
    place: Place
    """None if it is not known, or if the program names no device."""
    dims: Sequence[Value] = ()
    """Its dynamic dims, where the op that made it gave them."""


converts: Patterns[Held | Value] = Patterns()


def is_tensor(value: Value) -> bool:
    return isinstance(value.type, TensorType)


def stream_type(type: Type) -> Type:
    if isinstance(type, TensorType):
        return ANY_RESOURCE
    return CHANNEL if type is FLOW_CHANNEL else type


def kept_attributes(op: Op) -> dict[str, Attribute]:
    """The attributes that go on to the op that replaces this one."""
    return {key: value for key, value in op.attributes.items() if key != STATED}


def _overwritten_buffers(module: Module) -> set[Value]:
    """Those that a result is stored in, or that an import uses up while another tensor is there."""
    ops = [op for function in host_functions(module) for op in function.walk(Pinning)]
    imports = [op for op in ops if isinstance(op, TensorImport)]
    consumed = [op for op in imports if op.consume]
    if not (consumed or any(isinstance(op, TensorAlias) for op in ops)):
        return set()
    aliases = Aliases(module)
    exported = [op.target for op in ops if isinstance(op, TensorExport)]
    counts = Counter(map(aliases.set_of, [*exported, *[op.source for op in imports]]))
    sets = {aliases.set_of(op.storage) for op in ops if isinstance(op, TensorAlias)}
    sets.update([each for op in consumed if counts[each := aliases.set_of(op.source)] > 1])
    return {name for each in sets for name in each.names if isinstance(name, Value)}


class Converter(Driver[Held | Value]):
    """An erased op's tensors keep their types and their users until those are converted too."""

    def __init__(self, module: Module, static_sizes: bool, simplifies: bool) -> None:
        super().__init__(module.body.entry, converts)
        self.held: dict[Value, Held] = {}
        self.size_globals: dict[Global, Global] = {}
        self.overwritten = _overwritten_buffers(module)
        """A tensor cannot lie in one of these, since it must keep its value."""
        self._affinities = Affinities(module)
        self._default = default_affinity(module)
        self._static_sizes = static_sizes
        self._simplifies = simplifies
        self._shared_sizes: dict[tuple[Block, Type, tuple[Value, ...], Place], Value] = {}

    def bind(self, old: Value, new: Held | Value) -> None:
        if isinstance(new, Held):
            self.held[old] = new
        else:
            old.replace_with(new)

    def carries_size(self, type: Type, is_public: bool = False) -> bool:
        """Whether a value of this type travels with its size."""
        if not isinstance(type, TensorType):
            return False
        return self._static_sizes or is_public or type.count is None

    def place_of(self, op: Op) -> Place:
        """Where an op runs, or a global lives. Of several devices the default is preferred."""
        places = self._affinities.of_op(op)
        place = self._default if not places or self._default in places else places[0]
        if place and not AFFINITY.accepts(place):
            raise op.error(f"is placed on {place}, which is not a device affinity")
        return place

    def origin_of(self, value: Value) -> Place:
        """Where a tensor is that control flow or a call hands over, if it is just one place."""
        places = self._affinities.origins(value)
        if not places:
            return self._default
        return places[0] if len(places) == 1 else None

    def size_of(self, type: Type, dims: Sequence[Value], place: Place) -> Value:
        key = self.block, type, tuple(dims), place
        if size := self._shared_sizes.get(key):
            return size
        sizeof = self.create(TensorSizeOf, affinity=place, encoding=type, encoding_dims=dims)
        if self._simplifies or not self.carries_size(type):
            self._shared_sizes[key] = sizeof.storage_size
        return sizeof.storage_size

    def transfer(self, held: Held, place: Place, lifetime: str = UNKNOWN) -> Held:
        source, size, result = held.resource, held.size, resource_type(lifetime)
        fields = {"source": source, "source_size": size, "result_size": size, "result": result}
        is_local = held.place is place and "staging" not in (lifetime_of(source), lifetime)
        moved = (
            self.create(AsyncClone, affinity=place, **fields)
            if is_local and self._simplifies
            else self.create(
                AsyncTransfer, source_affinity=held.place, target_affinity=place, **fields
            )
        )
        return held._replace(resource=moved.result, place=place)

    def is_at(self, held: Held, place: Place) -> bool:
        if held.place is None:
            return place is None
        return can_run_together(held.place, place)

    def at(self, tensor: Value, place: Place) -> Held:
        """The tensor on a device, to which it is transferred if need be."""
        held = self.held[tensor]
        return held if self.is_at(held, place) else self.transfer(held, place)


def described(side: str, held: Held, type: Type, dims: Sequence[Value]) -> dict[str, Any]:
    """The four fields with which a `stream.tensor` op takes a tensor."""
    return {
        side: held.resource,
        f"{side}_encoding": type,
        f"{side}_encoding_dims": dims,
        f"{side}_size": held.size,
    }
