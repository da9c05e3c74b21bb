"""The order that the ops of a block must keep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.memory.aliases import AliasSet
from pyrepro_opt.analysis.memory.links import Holder
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.effects import Bytes, Part, Read, Write, known
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.scheduling.writes import Writes

_WRITES_KEPT_APART = 256
"""Past this many parts of one alias set, a write counts for all of it. That bounds the time."""
_NO_END = 1 << 64


class _Touch(NamedTuple):
    op: Op
    base: Value | None = None
    """None is all that the alias set names."""
    start: int = 0
    end: int = _NO_END

    def covers(self, other: _Touch) -> bool:
        is_around = self.start <= other.start and other.end <= self.end
        return self.base is None or (self.base is other.base and is_around)


class _Touches:
    """Those to one alias set, or one global, that no later write has hidden."""

    def __init__(self) -> None:
        self.reads: list[_Touch] = []
        self.writes: list[_Touch] = []


class Dependences:
    def __init__(self, block: Block, writes: Writes) -> None:
        self.block = block
        self.ops = block.ops
        self.aliases = writes.aliases
        self.before = {op: self._producers(op) for op in self.ops}
        """The ops that each must follow, and for each whether it must also be complete.

        It need not be if it only hands on a buffer of which it touches another part.
        """
        self.anti: dict[Op, list[Op]] = {}
        """Anti-dependences: for an op that writes in place, earlier ops that touch those bytes."""
        written = {op: writes.through(op) for op in self.ops}
        self._touches: dict[AliasSet | SymbolRef, _Touches] = {
            self.aliases.set_of(each): _Touches() for found in written.values() for each in found
        }
        for op in self.ops:
            if self._touches:
                self._follow_bytes(op, written[op])
            if not isinstance(op, StreamOp):
                self._follow_globals(op)

    def _producers(self, op: Op) -> dict[Op, bool]:
        before: dict[Op, bool] = {}
        for value in op.used_values():
            if (producer := value.op) and producer.block is self.block:
                hands_on = isinstance(producer, StreamOp) and _is_tied(producer, value)
                before[producer] = before.get(producer) or not hands_on
        return before

    def _follow_bytes(self, op: Op, written: Sequence[Holder]) -> None:
        for name, part, is_write in _accesses(op, written):
            if touches := self._touches.get(self.aliases.set_of(name)):
                touch = self._locate(op, name, part) if isinstance(name, Value) else _Touch(op)
                earlier = self._record(touches, touch, is_write)
                if earlier and is_write:
                    self.anti.setdefault(op, []).extend(earlier)

    def _locate(self, op: Op, name: Value, part: Part) -> _Touch:
        base, part = self.aliases.base(name), part if isinstance(part, Bytes) else Bytes()
        start, offset, length = base.offset, known(part.offset), known(part.length)
        if start is None or offset is None:
            return _Touch(op, base.value)
        start += offset
        return _Touch(op, base.value, start, _NO_END if length is None else start + length)

    def _follow_globals(self, op: Op) -> None:
        for effect in (effect for inner in op.walk() for effect in inner.effects()):
            if isinstance(effect, Read | Write) and isinstance(effect.buffer, SymbolRef):
                touches = self._touches.setdefault(effect.buffer, _Touches())
                self._record(touches, _Touch(op), isinstance(effect, Write))

    def _record(self, touches: _Touches, touch: _Touch, is_write: bool) -> list[Op]:
        """Orders an access after those that it conflicts with, and returns their ops."""
        op = touch.op
        rivals = touches.writes + touches.reads if is_write else touches.writes
        met = [old for old in rivals if old.op is not op and self._overlap(old, touch)]
        # One that may meet another base could never hide that, and the lists would only grow.
        is_vague = any(old.base and old.base is not touch.base for old in met)
        if is_write and (is_vague or len(touches.writes) >= _WRITES_KEPT_APART):
            touch, met = _Touch(op), [old for old in rivals if old.op is not op]
        earlier = [old.op for old in met]
        if is_write:
            touches.reads = [old for old in touches.reads if not touch.covers(old)]
            touches.writes = [*(old for old in touches.writes if not touch.covers(old)), touch]
        else:
            touches.reads.append(touch)
        self.before[op].update(dict.fromkeys(earlier, True))
        return earlier

    def _overlap(self, one: _Touch, other: _Touch) -> bool:
        if one.base is other.base:
            return one.start < other.end and other.start < one.end
        return not (one.base and other.base) or self.aliases.may_alias(one.base, other.base)


def _is_tied(op: Op, result: Value) -> bool:
    return isinstance(op, Tied) and op.tied_operand(result) is not None


def _accesses(op: Op, written: Sequence[Holder]) -> Iterator[tuple[Holder, Part, bool]]:
    if op.regions or not isinstance(op, StreamOp):
        names = dict.fromkeys([*filter(is_resource, op.used_values()), *written])
        yield from ((name, None, name in written) for name in names)
        return
    for effect in op.effects():
        if isinstance(effect, Read | Write) and isinstance(buffer := effect.buffer, Value):
            if buffer.op is op:  # Its users follow it anyway.
                continue
            yield buffer, effect.part, isinstance(effect, Write)
