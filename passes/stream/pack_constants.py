from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.stream.limits import limits_at, too_large
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.stream.attributes import NamedParameter
from pyrepro_opt.dialects.stream.file import FileConstant, FileRead
from pyrepro_opt.dialects.stream.parameter import CmdParameterGather, CmdParameterLoad
from pyrepro_opt.dialects.stream.resource import (
    ResourceAlloc,
    ResourceConstants,
    ResourceSubview,
    ResourceTryMap,
)
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate
from pyrepro_opt.dialects.stream.types import TIMEPOINT, lifetime_of
from pyrepro_opt.dialects.util.buffers import BufferConstant
from pyrepro_opt.dialects.util.types import Composite, storage_size
from pyrepro_opt.ir.attributes import Attribute, StringAttr, Type
from pyrepro_opt.ir.constants import DenseAttr, IntegerAttr
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I8, I64, INDEX, IndexType, IntegerType, VectorType, aligned
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count


class PackConstants(Pass, name="iree-stream-pack-constants", on=Function):
    """Packs constants into a few aligned buffers, and uploads those.

    The device maps a buffer of constants if it can, and else reads it into new memory, as it
    always does for variables. Parameters are loaded, or gathered if they can be written.
    """

    def run(self, function: Function) -> None:
        for op in function.walk(ResourceConstants):
            _Upload(op).run()
            count("constants", len(op.results) - 1)


class _Constant(NamedTuple):
    resource: Value
    size: Value
    value: Attribute


class _Bundle(NamedTuple):
    """Constants that share an allocation."""

    constants: list[_Constant]
    offsets: list[int]
    length: int


class _Upload:
    def __init__(self, op: ResourceConstants) -> None:
        self.op = op
        self.limits = limits_at(op)
        self.builder = Builder.before(op)
        self.numbers = {each.constant: each for each in op.result_sizes}
        self.ready = self.builder.create(TimepointImmediate).result_timepoint
        """Each transfer waits for the one before, which bounds the memory that staging takes."""
        self.replacements: dict[Value, Value] = {}

    def index(self, number: int, type: IndexType | IntegerType = INDEX) -> Value:
        if (constant := IntegerAttr(number, type)) not in self.numbers:
            self.numbers[constant] = self.builder.constant(constant)
        return self.numbers[constant]

    def run(self) -> None:
        op = self.op
        groups: dict[tuple[Type, bool], list[_Constant]] = {}
        for each in map(_Constant, op.outputs, op.result_sizes, op.values):
            key = each.resource.type, isinstance(each.value, NamedParameter)
            groups.setdefault(key, []).append(each)
        for (type, is_parameter), group in groups.items():
            is_constant = lifetime_of(group[0].resource) == "constant"
            if is_parameter and is_constant:
                self._load(group)
                continue
            for bundle in self._bundles(group):
                if is_parameter:
                    resource = self._gather(bundle, type)
                elif is_constant:
                    resource = self._map_or_read(self._host_buffer(bundle), bundle, type)
                else:
                    host = self._host_buffer(bundle)
                    self.ready, resource = self._read(self.builder, host, bundle, type)
                self._hand_out(bundle, resource)
        op.replace_with([*[self.replacements[each] for each in op.outputs], self.ready])

    def _length(self, constant: _Constant) -> int:
        length = constant.size.constant_int
        length = storage_size(constant.value) if length is None else length
        if length is None:
            raise self.op.error(f"needs a known size for constant #{constant.resource.index}")
        return length

    def _bundles(self, constants: Sequence[_Constant]) -> Iterator[_Bundle]:
        limits, bundle = self.limits, _Bundle([], [], 0)
        for each in constants:
            length = aligned(self._length(each), limits.range_alignment)
            if length > limits.largest_allocation:
                raise too_large(self.op, length, limits)
            offset = aligned(bundle.length, limits.offset_alignment)
            if offset + length > limits.largest_allocation:
                yield bundle
                bundle, offset = _Bundle([], [], 0), 0
            bundle.constants.append(each)
            bundle.offsets.append(offset)
            bundle = bundle._replace(length=offset + length)
        yield bundle

    def _hand_out(self, bundle: _Bundle, resource: Value) -> None:
        for each, offset in zip(bundle.constants, bundle.offsets, strict=True):
            self.replacements[each.resource] = self.builder.create(
                ResourceSubview,
                source=resource,
                source_size=self.index(bundle.length),
                source_offset=self.index(offset),
                result_size=each.size,
            ).result

    def _host_buffer(self, bundle: _Bundle) -> Value:
        parts = []
        ends = [*bundle.offsets[1:], bundle.length]
        for each, offset, end in zip(bundle.constants, bundle.offsets, ends, strict=True):
            stored = storage_size(each.value)
            padding = end - offset - (self._length(each) if stored is None else stored)
            if padding < 0:
                raise self.op.error(
                    f"gives constant #{each.resource.index} {self._length(each)} bytes,"
                    f" but its value takes {stored}"
                )
            parts.append(each.value)
            if padding:
                parts.append(DenseAttr(VectorType((padding,), I8), b"\0"))
        value = Composite.of(length=bundle.length, parts=tuple(parts))
        alignment = self.limits.offset_alignment
        return self.builder.create(BufferConstant, value=value, alignment=alignment).result

    def _map_or_read(self, host: Value, bundle: _Bundle, type: Type) -> Value:
        attempt = self.builder.create(
            ResourceTryMap,
            affinity=self.op.affinity,
            source=host,
            result_size=self.index(bundle.length),
            source_offset=self.index(0),
            result=type,
        )
        mapped, read = [Builder(Block(), location=self.op.location) for _ in range(2)]
        mapped.create(Yield, values=[self.ready, attempt.result])
        read.create(Yield, values=self._read(read, host, bundle, type))
        self.ready, resource = self.builder.create(
            If,
            condition=attempt.did_map,
            outputs=[TIMEPOINT, type],
            then_region=Region([mapped.block]),
            else_region=Region([read.block]),
        ).results
        return resource

    def _allocate(self, at: Builder, bundle: _Bundle, type: Type) -> Value:
        size, on = self.index(bundle.length), self.op.affinity
        return at.create(
            ResourceAlloc, affinity=on, uninitialized=True, storage_size=size, result=type
        ).result

    def _read(self, at: Builder, host: Value, bundle: _Bundle, type: Type) -> tuple[Value, Value]:
        resource, length = self._allocate(at, bundle, type), self.index(bundle.length)
        file = at.create(
            FileConstant,
            affinity=self.op.affinity,
            source=host,
            source_size=length,
            source_offset=self.index(0),
            source_length=length,
        )
        read = at.create(
            FileRead,
            affinity=self.op.affinity,
            source=file.result,
            source_offset=self.index(0, I64),
            target=resource,
            target_size=length,
            target_offset=self.index(0),
            length=length,
            await_timepoint=self.ready,
        )
        return read.result_timepoint, resource

    def _load(self, parameters: Sequence[_Constant]) -> None:
        for group, sources in self._by_scope(parameters):
            load = self.builder.create(
                CmdParameterLoad,
                **sources,
                outputs=[each.resource.type for each in group],
                result_sizes=[each.size for each in group],
            )
            self.ready = load.result_timepoint
            resources = [each.resource for each in group]
            self.replacements.update(zip(resources, load.outputs, strict=True))

    def _gather(self, bundle: _Bundle, type: Type) -> Value:
        resource = self._allocate(self.builder, bundle, type)
        offsets = dict(zip(bundle.constants, bundle.offsets, strict=True))
        gathers = [
            self.builder.create(
                CmdParameterGather,
                **sources,
                target=resource,
                target_size=self.index(bundle.length),
                target_offsets=[self.index(offsets[each]) for each in group],
                target_lengths=[each.size for each in group],
            ).result_timepoint
            for group, sources in self._by_scope(bundle.constants)
        ]
        self.ready = joined(self.builder, gathers)
        return resource

    def _by_scope(
        self, constants: Sequence[_Constant]
    ) -> Iterator[tuple[list[_Constant], dict[str, object]]]:
        """The parameters of each scope, with the fields of the op that fetches them."""
        scopes: dict[str | None, dict[_Constant, NamedParameter]] = {}
        for each in constants:
            assert isinstance(each.value, NamedParameter)
            scopes.setdefault(each.value.scope, {})[each] = each.value
        for scope, group in scopes.items():
            sources: dict[str, object] = {
                "affinity": self.op.affinity,
                "await_timepoint": self.ready,
                "source_offsets": [self._offset_in(each) for each in group.values()],
                "source_keys": [self._string(each.key) for each in group.values()],
                "source_scope": self._string(scope) if scope else None,
            }
            yield list(group), sources

    def _offset_in(self, parameter: NamedParameter) -> Value:
        offset = parameter.config and parameter.config.get("offset")
        number = offset.value if isinstance(offset, IntegerAttr) else 0
        return self.index(number, I64)

    def _string(self, text: str) -> Value:
        return self.builder.create(BufferConstant, value=StringAttr(text)).result
