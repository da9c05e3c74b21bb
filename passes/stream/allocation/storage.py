"""The memory that an execution region needs, and in which waves each piece is in use."""

from __future__ import annotations

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.dialects.stream.families import Streamable
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.ir.effects import Index
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.tuples import NamedTuple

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
    offsets: tuple[Index, ...] = ()
    """Their sum is where the value starts in the storage."""


class RegionStorage:
    def __init__(self, execute: AsyncExecute) -> None:
        self._aliases = Aliases(execute)
        arguments = zip(execute.body.entry.arguments, execute.resource_operand_sizes, strict=True)
        self.captured = [Storage(*each) for each in arguments]
        self._storages = dict(zip(execute.resource_operands, self.captured, strict=True))
        self.made: list[Storage] = []
        self.awaited: list[Value] = []
        """The timepoints that single ops wait for."""
        for wave, op in enumerate(execute.contents()):
            for inner in op.walk(Streamable):
                if not inner.regions:
                    self._visit(inner, wave)
        self.results = [self.place(value) for value in execute.yielded]
        for place in self.results:
            place.storage.escapes = True

    def place(self, resource: Value) -> Place:
        base, offsets = self._aliases.base(resource)
        return Place(self._storages[base], offsets)

    def _visit(self, op: Streamable, wave: int) -> None:
        self.awaited += getattr(op, "awaited", ())
        for result in op.results:
            if not self._aliases.is_view(result) and (size := op.size_of_result(result)):
                self._storages[result] = Storage(result, size)
                self.made.append(self._storages[result])
        for value in () if op.is_metadata else filter(is_resource, (*op.operands, *op.results)):
            storage = self._storages.get(value) or self.place(value).storage
            storage.start = wave if storage.start == NEVER else storage.start
            storage.end = wave
