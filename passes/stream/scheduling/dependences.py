"""The order that the ops of a block must keep."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.overwrites import is_writable, overwritten_by, passes_on
from pyrepro_opt.dialects.stream.regions import Closure
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalLoad
from pyrepro_opt.dialects.util.ties import Tied, tied_base
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.effects import Bytes, Part, Read, View, Write, known
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op

_WRITES_KEPT_APART = 256
"""Past this many parts of one buffer, a write counts for all of it. That bounds the time."""
_NO_END = 1 << 64


class _Access(NamedTuple):
    op: Op
    start: int = 0
    end: int = _NO_END

    def overlaps(self, other: _Access) -> bool:
        return self.start < other.end and other.start < self.end

    def covers(self, other: _Access) -> bool:
        return self.start <= other.start and other.end <= self.end


class _History:
    """The accesses to one buffer that no later write has hidden."""

    def __init__(self) -> None:
        self.reads: list[_Access] = []
        self.writes: list[_Access] = []


class Dependences:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.ops = block.ops
        self.before: dict[Op, dict[Op, bool]] = {}
        """The ops that each must follow, and for each whether it must also be complete.

        It need not be if it only hands on a buffer of which it touches another part.
        """
        self.spoils: dict[Op, list[Op]] = {}
        """For an op that writes in place, the earlier ops that touch those bytes."""
        self._merged: dict[Hashable, Hashable] = {}
        self._offsets: dict[Value, int | None] = {}
        self._blurred: set[Hashable] = set()
        """The buffers that have names at unknown offsets from each other."""
        self._histories: dict[Hashable, _History] = {}
        used = {op: self._follow_values(op) for op in self.ops}
        written = {op: _written(op, resources) for op, resources in used.items() if resources}
        for resources in written.values():
            self._histories.update({self.storage(each): _History() for each in resources})
        for op, resources in used.items():
            if self._histories and any(self.storage(each) in self._histories for each in resources):
                self._follow_bytes(op, resources, written[op])
            if not isinstance(op, StreamOp):
                self._follow_globals(op)

    def storage(self, resource: Hashable) -> Hashable:
        """A key that is the same for any two resources that may share bytes."""
        merged = self._merged
        while (above := merged.get(resource, resource)) != resource:
            merged[resource] = merged.get(above, above)
            resource = above
        return resource

    def _follow_values(self, op: Op) -> list[Value]:
        """Notes the producers of what the op uses, and returns the resources among that."""
        before = self.before[op] = {}
        resources = []
        for value in dict.fromkeys(op.used_values()):
            producer = value.op
            is_local = producer is not None and producer.block is self.block
            if is_resource(value):
                resources.append(value)
                if not is_local and value not in self._offsets:
                    self._offsets[value] = 0
                    self._merge(value, _outer_base(value), is_exact=False)
            if producer and is_local:
                before[producer] = before.get(producer) or value not in self._offsets
        if op.results:
            self._name_results(op, resources)
        return resources

    def _name_results(self, op: Op, resources: list[Value]) -> None:
        if isinstance(op, StreamOp):
            for effect in op.effects() if isinstance(op, Tied) and any(op.ties()) else ():
                if (
                    isinstance(effect, View)
                    and effect.result.op is op
                    and effect.source in resources
                ):
                    self._offsets[effect.result] = self._start(effect.source, effect.part)
                    self._merge(effect.result, effect.source)
            return
        for result in filter(is_resource, op.results):
            if isinstance(op, GlobalLoad):
                self._merge(result, ("contents", op.symbol))
            for source in resources:
                if source.type is result.type:
                    self._merge(result, source)
                    self._blurred.add(self.storage(result))

    def _merge(self, name: Hashable, other: Hashable, is_exact: bool = True) -> None:
        """Without `is_exact`, it is blurred if the other has a name already."""
        ours, theirs = self.storage(name), self.storage(other)
        if ours != theirs:
            if ours in self._blurred or (
                not is_exact and (theirs in self._merged or theirs in self._offsets)
            ):
                self._blurred.add(theirs)
            self._merged[ours] = self._merged[theirs] = theirs

    def _follow_bytes(self, op: Op, used: list[Value], written: list[Value]) -> None:
        for buffer, part, is_write in _accesses(op, used, written):
            key = self.storage(buffer)
            if history := self._histories.get(key):
                access, start = _Access(op), self._start(buffer, part)
                if start is not None and key not in self._blurred:
                    length = known(part.length) if isinstance(part, Bytes) else None
                    access = _Access(op, start, _NO_END if length is None else start + length)
                earlier = self._record(history, access, is_write)
                if earlier and is_write:
                    self.spoils.setdefault(op, []).extend(earlier)

    def _start(self, buffer: Value, part: Part) -> int | None:
        base = self._offsets.get(buffer, 0)
        offset = known(part.offset) if isinstance(part, Bytes) else 0
        return None if base is None or offset is None else base + offset

    def _follow_globals(self, op: Op) -> None:
        for effect in (effect for inner in op.walk() for effect in inner.effects()):
            if isinstance(effect, Read | Write) and isinstance(effect.buffer, SymbolRef):
                history = self._histories.setdefault(effect.buffer, _History())
                self._record(history, _Access(op), isinstance(effect, Write))

    def _record(self, history: _History, access: _Access, is_write: bool) -> list[Op]:
        """Orders an access after those that it conflicts with, and returns their ops."""
        op = access.op
        if is_write and len(history.writes) >= _WRITES_KEPT_APART:
            access = _Access(op)
        rivals = history.writes + history.reads if is_write else history.writes
        earlier = [old.op for old in rivals if old.op is not op and old.overlaps(access)]
        if is_write:
            history.reads = [old for old in history.reads if not access.covers(old)]
            history.writes = [*(old for old in history.writes if not access.covers(old)), access]
        else:
            history.reads.append(access)
        self.before[op].update(dict.fromkeys(earlier, True))
        return earlier


def written_through(op: Op) -> list[Value]:
    """The resources from outside that an op, or any op inside it, may write."""
    return _written(op, list(filter(is_resource, dict.fromkeys(op.used_values()))))


def _outer_base(value: Value) -> Value:
    parent = None if value.op else value.block.parent
    return tied_base(parent.capture_of(value).resource if isinstance(parent, Closure) else value)


def _written(op: Op, used: list[Value]) -> list[Value]:
    if not op.regions:
        return overwritten_by(op)
    inside, outside = op.walk(), set(used)
    written = [value for inner in inside for value in overwritten_by(inner)]
    if not written:
        return []
    renamed = [
        v for inner in inside for v in inner.operands if v in outside and passes_on(inner, v)
    ]
    return [v for v in dict.fromkeys(written + renamed) if v in outside and is_writable(v)]


def _accesses(
    op: Op, used: list[Value], written: list[Value]
) -> Iterator[tuple[Value, Part, bool]]:
    if op.regions or not isinstance(op, StreamOp):
        yield from ((value, None, value in written) for value in used)
        return
    for effect in op.effects():
        if isinstance(effect, Read | Write) and isinstance(buffer := effect.buffer, Value):
            if buffer.op is op:  # Its users follow it anyway.
                continue
            yield buffer, effect.part, isinstance(effect, Write)
