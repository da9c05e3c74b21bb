"""Which values of an execution region are the same memory, and in which waves it is in use."""

from __future__ import annotations

from typing import NamedTuple

from pyrepro_opt.dialects.stream.families import Streamable, StreamOp
from pyrepro_opt.dialects.stream.regions import AsyncExecute, AsyncRegion
from pyrepro_opt.dialects.stream.resource import ResourceSubview
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op

NEVER = -1


class Storage:
    """The memory behind a value and all that is tied to it."""

    __slots__ = ("end", "escapes", "origin", "size", "start")

    def __init__(self, origin: Value, size: Value) -> None:
        self.origin = origin
        """An argument of the region, or the result that makes the memory."""
        self.size = size
        self.start = self.end = NEVER
        """The first and the last wave that touch it."""
        self.escapes = False

    @property
    def is_touched(self) -> bool:
        return self.start != NEVER

    @property
    def waves(self) -> tuple[int, int]:
        """When it needs its bytes, as a slice of a pack. Results all outlive the region."""
        return (0, 0) if self.escapes else (self.start, self.end)


class Place(NamedTuple):
    storage: Storage
    offsets: tuple[Value, ...] = ()
    """Their sum is where the value starts in the storage."""


class RegionStorage:
    def __init__(self, execute: AsyncExecute) -> None:
        arguments = zip(execute.body.entry.arguments, execute.resource_operand_sizes, strict=True)
        self.captured = [Storage(*each) for each in arguments]
        self.made: list[Storage] = []
        self.places = {storage.origin: Place(storage) for storage in self.captured}
        self.awaited: list[Value] = []
        """The timepoints that single ops wait for."""
        for wave, op in enumerate(execute.contents()):
            self._visit(op, wave)
        self.results = [self.places[value] for value in execute.yielded]
        for place in self.results:
            place.storage.escapes = True

    def _visit(self, op: Op, wave: int) -> None:
        places = self.places
        if isinstance(op, AsyncRegion):
            arguments = zip(op.body.entry.arguments, op.resource_operands, strict=True)
            places.update({argument: places[operand] for argument, operand in arguments})
            for inner in op.contents():
                self._visit(inner, wave)
            places.update(zip(op.outputs, [places[each] for each in op.yielded], strict=True))
            return
        assert isinstance(op, StreamOp)
        self.awaited += getattr(op, "awaited", ())
        for result in op.results:
            if isinstance(op, ResourceSubview):
                storage, offsets = places[op.source]
                places[result] = Place(storage, (*offsets, op.source_offset))
            elif isinstance(op, Tied) and (tied := op.tied_operand(result)):
                places[result] = places[tied]
            elif size := op.size_of_result(result):
                self.made.append(Storage(result, size))
                places[result] = Place(self.made[-1])
        if isinstance(op, Streamable) and not op.is_metadata:
            for value in (*op.operands, *op.results):
                if value in places:
                    storage = places[value].storage
                    storage.start = wave if storage.start == NEVER else storage.start
                    storage.end = wave
