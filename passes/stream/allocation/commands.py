"""Turns async ops into commands, once each resource has its memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Any

from pyrepro_opt.dialects.stream import async_ops, cmd
from pyrepro_opt.dialects.stream.calls import AsyncCall, CmdCall
from pyrepro_opt.dialects.stream.cmd import Binding
from pyrepro_opt.dialects.stream.families import Streamable
from pyrepro_opt.dialects.stream.regions import AsyncConcurrent, CmdConcurrent
from pyrepro_opt.dialects.stream.types import NATIVE_PATTERN, is_resource, lifetime_of
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


class Address(NamedTuple):
    """A byte of an argument of the command region."""

    resource: Value
    size: Value
    offset: Value

    def as_fields(self, side: str) -> dict[str, Value]:
        return {side: self.resource, f"{side}_size": self.size, f"{side}_offset": self.offset}


class Memory(NamedTuple):
    address: Callable[[Value, Value | None], Address]
    """Where an async resource is, or an offset in it."""
    device: Attribute | None

    def bind(self, value: Value, offset: Value | None, length: Value, access: str) -> Binding:
        return Binding(*self.address(value, offset), length, access)


def commands_for(ops: Iterable[Op], memory: Memory) -> list[Op]:
    return [command for op in ops for command in _lowered(op, memory)]


@singledispatch
def _lowered(op: Op, memory: Memory) -> Iterable[Op]:
    if isinstance(op, Streamable) and op.is_metadata:
        return ()
    raise op.error("has no command, so it cannot stand in an execution region that is allocated")


@_lowered.register
def _wave(op: AsyncConcurrent, memory: Memory) -> Iterable[Op]:
    return [CmdConcurrent.holding(op.location, commands_for(op.contents(), memory))]


def _fill(op: async_ops.AsyncSplat | async_ops.AsyncFill, target: Address, length: Value) -> Op:
    if not NATIVE_PATTERN.accepts(op.value.type):
        raise op.error(
            f"repeats an {op.value.type}, which no command can;"
            " run iree-stream-materialize-builtins first"
        )
    fields = target.as_fields("target")
    return cmd.CmdFill.build(op.location, **fields, target_length=length, value=op.value)


def copy(op: Op, source: Address, target: Address, length: Value) -> Op:
    fields = source.as_fields("source") | target.as_fields("target")
    return cmd.CmdCopy.build(op.location, **fields, length=length)


@_lowered.register
def _splat(op: async_ops.AsyncSplat, memory: Memory) -> Iterable[Op]:
    return [_fill(op, memory.address(op.result, None), op.result_size)]


@_lowered.register
def _fill_range(op: async_ops.AsyncFill, memory: Memory) -> Iterable[Op]:
    return [_fill(op, memory.address(op.target, op.target_offset), op.target_length)]


@_lowered.register
def _clone(op: async_ops.AsyncClone, memory: Memory) -> Iterable[Op]:
    source, target = memory.address(op.source, None), memory.address(op.result, None)
    return [copy(op, source, target, op.result_size)]


@_lowered.register
def _slice(op: async_ops.AsyncSlice, memory: Memory) -> Iterable[Op]:
    source, target = memory.address(op.source, op.source_offset), memory.address(op.result, None)
    return [copy(op, source, target, op.result_size)]


@_lowered.register
def _update(op: async_ops.AsyncUpdate, memory: Memory) -> Iterable[Op]:
    source, target = memory.address(op.update, None), memory.address(op.target, op.target_offset)
    return [copy(op, source, target, op.update_size)]


@_lowered.register
def _copy_range(op: async_ops.AsyncCopy, memory: Memory) -> Iterable[Op]:
    source = memory.address(op.source, op.source_offset)
    return [copy(op, source, memory.address(op.target, op.target_offset), op.length)]


@_lowered.register
def _transfer(op: async_ops.AsyncTransfer, memory: Memory) -> Iterator[Op]:
    def across(kind: type[Op], value: Value, peer: Attribute | None) -> Iterator[Op]:
        if peer not in (None, memory.device) or lifetime_of(value) == "staging":
            fields = memory.address(value, None).as_fields("target")
            yield kind.build(
                op.location, **fields, target_length=op.result_size, source_affinity=peer
            )

    yield from across(cmd.CmdInvalidate, op.source, op.source_affinity)
    yield copy(op, memory.address(op.source, None), memory.address(op.result, None), op.result_size)
    yield from across(cmd.CmdFlush, op.result, op.target_affinity)


def _binding_fields(bindings: Sequence[Binding]) -> dict[str, Any]:
    names = (
        "resources",
        "resource_sizes",
        "resource_offsets",
        "resource_lengths",
        "resource_accesses",
    )
    return {name: tuple([each[i] for each in bindings]) for i, name in enumerate(names)}


@_lowered.register
def _collective(op: async_ops.AsyncCollective, memory: Memory) -> Iterator[Op]:
    bindings = []
    if op.op.kind != "recv":
        bindings.append(memory.bind(op.source, op.source_offset, op.source_length, "ro"))
    if op.op.kind != "send":
        bindings.append(memory.bind(op.target, op.target_offset, op.target_length, "wo"))
    yield cmd.CmdCollective.build(
        op.location,
        op=op.op,
        channel=op.channel,
        element_count=op.element_count,
        param=op.param,
        **_binding_fields(bindings),
    )


def _bindings(op: async_ops.Invocation, memory: Memory) -> list[Binding]:
    """Those of its operands, and then those of its untied results."""
    first = type(op).resource_operands.span(op).start
    ties = [op.tied_index(result.index) for result in op.results]
    bindings = [
        memory.bind(resource, offset, length, "rw" if first + place in ties else "ro")
        for place, resource, _, offset, _, length in op.ranges()
    ]
    for result, size, tie in zip(op.results, op.result_sizes, ties, strict=True):
        if tie is None:
            bindings.append(memory.bind(result, None, size, "wo"))
    return bindings


def _dialect_attributes(op: Op) -> Mapping[str, Attribute]:
    return op.attributes and {key: value for key, value in op.attributes.items() if "." in key}


@_lowered.register
def _dispatch(op: async_ops.AsyncDispatch, memory: Memory) -> Iterator[Op]:
    yield cmd.CmdDispatch.build(
        op.location,
        _dialect_attributes(op),
        entry_points=op.entry_points,
        workload=op.workload,
        uniform_operands=[each for each in op.resource_operands if not is_resource(each)],
        **_binding_fields(_bindings(op, memory)),
    )


@_lowered.register
def _call(op: AsyncCall, memory: Memory) -> Iterator[Op]:
    bindings = _bindings(op, memory)
    resources = iter([binding.resource for binding in bindings])
    operands = [next(resources) if is_resource(each) else each for each in op.resource_operands]
    yield CmdCall.build(
        op.location,
        _dialect_attributes(op),
        callee=op.callee,
        resource_operands=[*operands, *resources],
        resource_operand_sizes=[binding.size for binding in bindings],
        resource_operand_offsets=[binding.offset for binding in bindings],
        resource_operand_lengths=[binding.length for binding in bindings],
        resource_operand_accesses=tuple([binding.access for binding in bindings]),
    )
