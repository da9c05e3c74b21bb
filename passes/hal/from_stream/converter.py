"""What the patterns convert with: HAL's types, devices, fences, and the open command buffer."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal import types as hal
from pyrepro_opt.dialects.hal.affinity import ANY_QUEUE, Affinity, DeviceOptimal, OnQueues
from pyrepro_opt.dialects.hal.buffers import AllocatorSelect, ResolveMemoryProperties
from pyrepro_opt.dialects.hal.devices import DeviceAllocator, DevicesGet
from pyrepro_opt.dialects.hal.fences import FenceCreate
from pyrepro_opt.dialects.stream import types as stream
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.timepoint import TimepointChainExternal
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.declared import DeclaredType
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I64, FunctionType, IntegerType
from pyrepro_opt.passes.hal.devices import Devices
from pyrepro_opt.passes.hal.host_code import load, null
from pyrepro_opt.pipeline.conversion import Driver, Patterns

converts: Patterns[Value] = Patterns()
_HANDLES: dict[Type, Type] = {
    stream.TIMEPOINT: hal.FENCE,
    stream.CHANNEL: hal.CHANNEL,
    stream.FILE: hal.FILE,
}


@attribute_cache
def hal_type(type: Type) -> Type:
    if isinstance(type, stream.ResourceType):
        return hal.BUFFER
    if isinstance(type, FunctionType):
        return FunctionType(tuple(map(hal_type, type.inputs)), tuple(map(hal_type, type.outputs)))
    if isinstance(type, DeclaredType):  # A list or a pointer.
        fields = {field.name: field.get(type) for field in type.property_fields.values()}
        inner = {key: hal_type(each) for key, each in fields.items() if isinstance(each, Type)}
        if inner:
            return type.of(**fields | inner)
    return _HANDLES.get(type, type)


class Queue(NamedTuple):
    """The two operands that say where a HAL op runs."""

    device: Value
    queue_affinity: Value


class Memory(NamedTuple):
    """The two operands that say what a buffer is for."""

    memory_types: Value
    buffer_usage: Value


class Recording(NamedTuple):
    command_buffer: Value
    device: Value
    buffers: dict[Value, Value]
    """The buffer, or the slot of the binding table, for each argument of the execution region."""


class Converter(Driver[Value]):
    """A pattern sees Stream's types on its op's results, and either kind on the operands."""

    def __init__(self, module: Module, defers_workgroup_counts: bool, memoizes: bool) -> None:
        super().__init__(module.body.entry, converts)
        self.devices = Devices(module)
        self.defers_workgroup_counts = defers_workgroup_counts
        self.memoizes = memoizes
        self.recording: Recording | None = None

    def bind(self, old: Value, new: Value) -> None:
        old.replace_with(new)

    def integer(self, value: int, type: IntegerType) -> Value:
        return self.constant(IntegerAttr(value, type))

    def allocator(self, queue: Queue) -> Value:
        return self.create(DeviceAllocator, device=queue.device).result

    def memory(self, op: Op, resource: Value) -> Memory:
        """What suits a resource that `op` makes."""
        fields = {"affinity": self.devices.affinity_of(op), "lifetime": lifetime(op, resource)}
        return Memory(*self.create(ResolveMemoryProperties, **fields).results)

    def queue(self, op: Op, memory: Memory | None = None) -> Queue:
        """Of several devices: the one that best holds this memory, or else the first."""
        queues = self.queues(self.devices.affinity_of(op))
        if len(queues) == 1 or memory is None:
            return queues[0]
        devices, masks = zip(*queues, strict=True)
        fields = {"devices": devices, "queue_affinities": masks, **memory._asdict()}
        return Queue(*self.create(AllocatorSelect, **fields).results)

    def queues(self, affinity: Affinity | None) -> list[Queue]:
        if isinstance(affinity, DeviceOptimal):
            return [queue for each in affinity.affinities for queue in self.queues(each)]
        if isinstance(affinity, OnQueues):
            device = load(self, self.devices.globals[affinity.device_name], is_final=True)
            return [Queue(device, self.integer(affinity.queue_mask, I64))]
        first = self.create(DevicesGet, index=self.index(0)).result
        return [Queue(first, self.integer(ANY_QUEUE, I64))]

    def submit(self, kind: type[Op], op: Timeline, queue: Queue, /, **fields: Any) -> list[Value]:
        """Queues a HAL op in place of `op`. Gives its results, and then the fence it signals."""
        assert op.signalled is not None
        wait = op.awaited[0] if op.awaited else null(self, hal.FENCE)
        signal = self._fence_for(op.signalled, queue.device)
        fields |= {"wait_fence": wait, "signal_fence": signal, **queue._asdict()}
        if "flags" in kind.fields:
            fields.setdefault("flags", 0)
        return [*self.create(kind, **fields).results, signal]

    def _fence_for(self, timepoint: Value, device: Value) -> Value:
        if not timepoint.users:
            return null(self, hal.FENCE)
        chain, *others = timepoint.users
        # If all that happens to it is to be passed on to the caller's fence, signal that one.
        if isinstance(chain, TimepointChainExternal) and not others:
            fence = only_fence(chain, chain.external_values)
            if chain.block is self.block and fence.op is None:
                chain.erase()
                return fence
        return self.create(FenceCreate, device=device, flags=0).result


def lifetime(op: Op, resource: Value) -> str:
    found = stream.lifetime_of(resource)
    if found is None or found == stream.UNKNOWN:
        raise op.error("has a resource whose lifetime is still `*`: run refine-usage first")
    return found


def only_fence(op: Op, values: tuple[Value, ...]) -> Value:
    if [each.type for each in values] != [hal.FENCE]:
        raise op.error(f"cannot be converted: in HAL a timepoint is one {hal.FENCE}")
    return values[0]
