"""Replaces one `stream.async.execute` with allocations, commands and frees."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.stream.limits import limits_at
from pyrepro_opt.dialects.stream.async_ops import AsyncConstant
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.regions import AsyncExecute, Capture, CmdExecute
from pyrepro_opt.dialects.stream.resource import (
    ResourceAlloca,
    ResourceConstants,
    ResourceDealloca,
    ResourcePack,
    ResourceSubview,
)
from pyrepro_opt.dialects.stream.types import LIFETIMES, PERSISTENT, lifetime_of, resource_type
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.allocation import commands
from pyrepro_opt.passes.stream.allocation.devices import Devices
from pyrepro_opt.passes.stream.allocation.sharing import borrow, within_limit
from pyrepro_opt.passes.stream.allocation.storage import Place, RegionStorage, Storage
from pyrepro_opt.passes.stream.allocation.timepoints import joined


class _Home(NamedTuple):
    """Where storage lies in a resource outside of the region."""

    resource: Value
    size: Value
    offset: Value | None = None


class RegionAllocator:
    def __init__(self, execute: AsyncExecute, devices: Devices) -> None:
        _hoist_host_ops(execute)
        self.execute = execute
        self.devices = devices
        self.limits = limits_at(execute)
        self.builder = Builder.before(execute)
        self.storage = RegionStorage(execute)
        self.captures = execute.captures()
        captured = zip(self.storage.captured, self.captures, strict=True)
        self.homes = {storage: _Home(*capture) for storage, capture in captured}
        self.awaited = [*execute.awaited, *self.storage.awaited]
        """What the commands wait for."""
        self.beside: list[Value] = []
        """What the region's users wait for besides the commands."""

    def run(self, borrow_results: bool, split_transients: bool) -> None:
        made = [each for each in self.storage.made if each.escapes or each.is_touched]
        self._upload([each for each in made if isinstance(each.origin.op, AsyncConstant)])
        yielded = dict.fromkeys([place.storage for place in self.storage.results])
        results = [each for each in yielded if each not in self.homes]
        self._allocate_results(results, split_transients)
        temporaries = [each for each in made if each not in self.homes]
        if borrow_results:
            self._borrow(temporaries, results)
        groups = within_limit([each for each in temporaries if each not in self.homes], self.limits)
        slabs = [self._allocate_temporaries(group) for group in groups]
        outputs = zip(self.execute.outputs, self.storage.results, strict=True)
        replacements = [self._result(*each) for each in outputs]
        done = self._submit()
        for resource, size in slabs:
            free = self.builder.create(
                ResourceDealloca,
                affinity=self.execute.affinity,
                operand=resource,
                operand_size=size,
                await_timepoint=done,
            )
            self.beside.append(free.result_timepoint)
        self.execute.replace_with([*replacements, joined(self.builder, [*self.beside, done])])

    def _placement(self, storage: Storage) -> Attribute | None:
        return self.devices.placement(storage.origin, self.execute.affinity)

    def _upload(self, constants: Sequence[Storage]) -> None:
        groups: dict[tuple[Attribute | None, Type, bool], list[Storage]] = {}
        for each in constants:
            if not PERSISTENT.accepts(each.origin.type):
                assert each.origin.op is not None
                raise each.origin.op.error(
                    f"must be {PERSISTENT.description} to be uploaded, not {each.origin.type}"
                )
            key = self._placement(each), each.origin.type, each.escapes
            groups.setdefault(key, []).append(each)
        for (affinity, type, _), group in groups.items():
            ops = [each.origin.op for each in group]
            upload = ResourceConstants.build(
                group[0].origin.location,
                affinity=affinity,
                values=tuple([op.value for op in ops if isinstance(op, AsyncConstant)]),
                result_sizes=[each.size for each in group],
                outputs=[type] * len(group),
            )
            self.builder.insert(upload)
            for each, resource in zip(group, upload.outputs, strict=True):
                self.homes[each] = _Home(resource, each.size)
                if each.is_touched:
                    self.captures.append(Capture(resource, each.size))
            is_used = any(each.is_touched for each in group)
            (self.awaited if is_used else self.beside).append(upload.result_timepoint)

    def _allocate_results(self, results: Sequence[Storage], split_transients: bool) -> None:
        kinds: dict[Attribute | None, dict[str | None, list[Storage]]] = {}
        for each in results:
            lifetimes = kinds.setdefault(self._placement(each), {name: [] for name in LIFETIMES})
            lifetimes[lifetime_of(each.origin)].append(each)
        for affinity, lifetimes in kinds.items():
            for lifetime, alike in lifetimes.items():
                groups = within_limit(alike, self.limits)
                if split_transients and lifetime == "transient":
                    groups = [[each] for each in alike]
                for group in groups:
                    self._allocate_together(group, affinity)

    def _allocate_together(self, results: Sequence[Storage], affinity: Attribute | None) -> None:
        type = results[0].origin.type
        if len(results) == 1:
            resources = [self._alloca(results[0], type, results[0].size, affinity)]
        else:
            total, *offsets = self._pack(results, affinity)
            slab = _Home(self._alloca(results[0], type, total, affinity), total)
            placed = zip(results, offsets, strict=True)
            resources = [self._subview(slab, offset, each.size) for each, offset in placed]
        for each, resource in zip(results, resources, strict=True):
            self.homes[each] = _Home(resource, each.size)
            self.captures.append(Capture(resource, each.size))

    def _borrow(self, temporaries: Sequence[Storage], results: Sequence[Storage]) -> None:
        nearby = [
            each
            for each in results
            if lifetime_of(each.origin) != "staging"
            and self._placement(each) is self.execute.affinity
        ]
        for each, (lender, offset) in borrow(temporaries, nearby, self.limits).items():
            self.homes[each] = self.homes[lender]._replace(offset=self.builder.sum(offset))

    def _allocate_temporaries(self, temporaries: Sequence[Storage]) -> Capture:
        affinity = self.execute.affinity
        total, *offsets = self._pack(temporaries, affinity)
        slab = self._alloca(temporaries[0], resource_type("transient"), total, affinity)
        for each, offset in zip(temporaries, offsets, strict=True):
            self.homes[each] = _Home(slab, total, offset)
        self.captures.append(Capture(slab, total))
        return self.captures[-1]

    def _pack(self, storages: Sequence[Storage], affinity: Attribute | None) -> Sequence[Value]:
        sizes = [each.size for each in storages]
        return self.builder.create(
            ResourcePack,
            affinity=affinity,
            lifetime_intervals=tuple([wave for each in storages for wave in each.waves]),
            dynamic_slice_sizes=sizes,
            packed_offsets=sizes,
        ).results

    def _alloca(self, first: Storage, type: Type, size: Value, on: Attribute | None) -> Value:
        alloca = ResourceAlloca.build(
            first.origin.location,
            affinity=on,
            storage_size=size,
            result=type,
            await_timepoint=self.execute.await_timepoint,
        )
        self.awaited.append(self.builder.insert(alloca).result_timepoint)
        return alloca.result

    def _subview(self, home: _Home, offset: Value, size: Value) -> Value:
        return self.builder.create(
            ResourceSubview,
            source=home.resource,
            source_size=home.size,
            source_offset=offset,
            result_size=size,
        ).result

    def _result(self, result: Value, place: Place) -> Value:
        home = self.homes[place.storage]
        if home.resource.type is not result.type:
            raise self.execute.error(
                f"gives {home.resource.type} back as {result.type}; run refine-usage first"
            )
        if not place.offsets:
            return home.resource
        size = self.execute.result_sizes[result.index]
        return self._subview(home, self.builder.sum(*place.offsets), size)

    def _submit(self) -> Value:
        execute, parent = self.execute, self.execute.parent
        submission = CmdExecute.capturing(
            execute.location,
            self.captures,
            affinity=execute.affinity,
            once=isinstance(parent, Initializer) and execute.block is parent.regions[0].entry,
        )
        submission.attributes = execute.attributes
        body = submission.body.entry
        arguments = dict(zip(submission.resource_operands, body.arguments, strict=True))
        place, homes, add = self.storage.place, self.homes, self.builder.sum

        def address(value: Value, offset: Value | None) -> commands.Address:
            storage, offsets = place(value)
            resource, size, start = homes[storage]
            return commands.Address(arguments[resource], size, add(start, *offsets, offset))

        memory = commands.Memory(address, execute.affinity)
        for command in commands.commands_for(execute.contents(), memory):
            body.append(command)
        submission.finish()
        submission.set_awaited(joined(self.builder, self.awaited) if self.awaited else None)
        return self.builder.insert(submission).result_timepoint


def _hoist_host_ops(execute: AsyncExecute) -> None:
    """Sizes and offsets may be computed inside a region, but a command region holds no such ops."""
    for op in execute.walk():
        if not isinstance(op, StreamOp):
            if not op.is_pure or op.regions:
                raise op.error("cannot be moved out of the execution region that holds it")
            op.move_before(execute)
