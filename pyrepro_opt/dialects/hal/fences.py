"""Fences: the events that queues and the host signal and wait for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pyrepro_opt.dialects.hal.enums import RESERVED_FLAGS
from pyrepro_opt.dialects.hal.syntax import END, FLAGS, RESULT, clause, listed, on, typed
from pyrepro_opt.dialects.hal.types import DEVICE, FENCE
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import HOST, Allocate, Effect, Observable, Signal, Wait
from pyrepro_opt.ir.fields import Operand, Operands, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32


def is_null(fence: Value) -> bool:
    """Whether it is plainly no fence at all, which nothing need wait for."""
    return isinstance(fence.op, Null)


class FenceCreate(Op, name="hal.fence.create"):
    """A fence that nothing has signalled yet."""

    device = Operand(DEVICE)
    flags = Property(RESERVED_FLAGS)
    result = Result(FENCE, hint="fence")

    syntax = f"{typed('device')} {FLAGS} {RESULT}"

    def effects(self) -> Iterable[Effect]:
        # It has no bytes, but each one is distinct from all others.
        yield Allocate(self.result, 0, HOST)


class FenceJoin(Op, name="hal.fence.join"):
    """A fence that is reached when all of these are."""

    fences = Operands(FENCE)
    flags = Property(RESERVED_FLAGS)
    result = Result(FENCE, hint="fence")

    syntax = f"{listed('at', 'fences')} {FLAGS} `->` type($result) {END}"

    def effects(self) -> Iterable[Effect]:
        return [*map(Wait, self.fences), Signal(self.result)]

    def fold(self) -> Sequence[Value] | None:
        return self.fences[:1] if len(set(self.fences)) == 1 else None


class FenceQuery(Op, name="hal.fence.query"):
    """A fence's status, without waiting: zero once it is reached."""

    fence = Operand(FENCE)
    result = Result(I32)

    syntax = f"{on('fence')} {RESULT}"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class FenceSignal(Op, name="hal.fence.signal"):
    """Signals a fence from the host."""

    fence = Operand(FENCE)

    syntax = f"{on('fence')} {END}"

    def effects(self) -> Iterable[Effect]:
        yield Signal(self.fence, HOST)


class FenceFail(Fallible, name="hal.fence.fail"):
    """Ends all waits for a fence with an error."""

    fence = Operand(FENCE)
    status = Operand(I32)

    syntax = f"{on('fence')} {clause('status')} {END}"

    def effects(self) -> Iterable[Effect]:
        return Signal(self.fence, HOST), Observable()

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        return True


class FenceAwait(Op, name="hal.fence.await"):
    """Blocks the host until all of these fences are reached or the time is up."""

    timeout_millis = Operand(I32)
    fences = Operands(FENCE)
    flags = Property(RESERVED_FLAGS)
    result = Result(I32, hint="status")

    syntax = f"{listed('until', 'fences')} {clause('timeout_millis')} {FLAGS} {RESULT}"

    def effects(self) -> Iterable[Effect]:
        # It must stay even if nobody looks at the status.
        return [*[Wait(fence, HOST) for fence in self.fences], Observable()]

    def fold(self) -> Sequence[Attribute] | None:
        return None if self.fences else [IntegerAttr(0, I32)]
