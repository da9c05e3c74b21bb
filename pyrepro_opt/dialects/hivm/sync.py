"""Flags and barriers between the pipes of a core, and between cores."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.hivm.attributes import (
    CORE_TYPE,
    EVENT,
    PIPE,
    SYNC_BLOCK_INSTR_MODE,
    SYNC_BLOCK_MODE,
    event_number,
)
from pyrepro_opt.dialects.hivm.work import clause, settings, shape_of
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import MEMREF, Where
from pyrepro_opt.ir.diagnostics import NOWHERE, Location
from pyrepro_opt.ir.effects import (
    Allocate,
    Barrier,
    Effect,
    Flag,
    Index,
    Observable,
    Signal,
    SignalPeers,
    Wait,
    WaitPeers,
)
from pyrepro_opt.ir.fields import Operand, OptionalOperand, OptionalProperty, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import Attr, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I64, MemRefType


def _verify_one_id(op: Op, static: object, dynamic: Value | None) -> None:
    if (static is None) == (dynamic is None):
        raise op.error("needs just one id: a constant or a value")


class FlagOp(Op):
    dynamic_event_id = OptionalOperand(I64)
    set_pipe = Property(PIPE)
    wait_pipe = Property(PIPE)
    static_event_id = OptionalProperty(EVENT)

    syntax = (
        "`[` $set_pipe `,` $wait_pipe `,` ($dynamic_event_id^ | $static_event_id) `]` attr-dict"
    )

    @classmethod
    def of(cls, flag: Flag, location: Location = NOWHERE) -> Self:
        """A detached op for a flag, whose id may be a number or a value."""
        is_static = isinstance(flag.id, int)
        return cls.build(
            location,
            set_pipe=flag.source,
            wait_pipe=flag.target,
            static_event_id=f"EVENT_ID{flag.id}" if is_static else None,
            dynamic_event_id=None if is_static else flag.id,
        )

    @property
    def flag(self) -> Flag:
        id = self.dynamic_event_id or event_number(self.static_event_id or "")
        return Flag(self.set_pipe, self.wait_pipe, id)

    def verify(self) -> None:
        _verify_one_id(self, self.static_event_id, self.dynamic_event_id)


class SetFlag(FlagOp, name="hivm.hir.set_flag"):
    """Raises a flag once all earlier work of the first pipe is complete."""

    def effects(self) -> Iterable[Effect]:
        yield Signal(self.flag, on=self.set_pipe)


class WaitFlag(FlagOp, name="hivm.hir.wait_flag"):
    """Holds back all later work of the second pipe until the flag is up, and lowers it."""

    def effects(self) -> Iterable[Effect]:
        yield Wait(self.flag, on=self.wait_pipe)


class PipeBarrier(Op, name="hivm.hir.pipe_barrier"):
    """Holds back later work of a pipe, or of all pipes, until the earlier work is complete."""

    pipe = Property(PIPE)

    syntax = "`[` $pipe `]` attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Barrier(on=self.pipe)


class PeerFlagOp(Op):
    """`tcore_type` is the core that it runs on. `tpipe` sets the flag, and `pipe` waits."""

    dynamic_flag_id = OptionalOperand(I64)
    tcore_type = Property(CORE_TYPE)
    tpipe = Property(PIPE)
    pipe = Property(PIPE)
    static_flag_id = OptionalProperty(Int())

    syntax = (
        "attr-dict `[` $tcore_type `,` $tpipe `,` $pipe `]`"
        " `flag` `=` ($dynamic_flag_id^ | $static_flag_id)"
    )

    @property
    def flag_id(self) -> Index:
        return self.dynamic_flag_id or self.static_flag_id or 0

    def verify(self) -> None:
        _verify_one_id(self, self.static_flag_id, self.dynamic_flag_id)


class SyncBlockSet(PeerFlagOp, name="hivm.hir.sync_block_set"):
    """Raises a flag on other cores once all earlier work of a pipe is complete."""

    ffts_base_addr = OptionalOperand(I64)
    sync_instr_mode = OptionalProperty(SYNC_BLOCK_INSTR_MODE, key="tsync_instr_mode")

    syntax = f"{PeerFlagOp.syntax}{settings('ffts_base_addr', 'sync_instr_mode')}"

    def effects(self) -> Iterable[Effect]:
        peers = {
            "INTER_BLOCK_SYNCHRONIZATION": machine.SAME_KIND,
            "INTER_SUBBLOCK_SYNCHRONIZATION": machine.SUB_BLOCKS,
        }.get(self.sync_instr_mode or "", machine.HALVES)
        yield SignalPeers(self.flag_id, peers, on=self.tpipe)


class SyncBlockWait(PeerFlagOp, name="hivm.hir.sync_block_wait"):
    """Holds back later work of a pipe until other cores have raised the flag."""

    sync_instr_mode = OptionalProperty(SYNC_BLOCK_INSTR_MODE, key="tsync_instr_mode")

    syntax = f"{PeerFlagOp.syntax}{settings('sync_instr_mode')}"

    def effects(self) -> Iterable[Effect]:
        yield WaitPeers(self.flag_id, on=self.pipe)


_MEETINGS = {
    "ALL": (machine.ALL_CORES, (machine.CUBE, machine.VECTOR)),
    "ALL_CUBE": (machine.SAME_KIND, (machine.CUBE,)),
    "ALL_VECTOR": (machine.SAME_KIND, (machine.VECTOR,)),
    "ALL_SUB_VECTOR": (machine.SUB_BLOCKS, (machine.VECTOR,)),
}
"""For each mode of `sync_block` that is more than a barrier: who meets, and their kinds."""


class SyncBlock(Op, name="hivm.hir.sync_block"):
    """Holds a pipe until a group of cores have all finished its earlier work.

    Other pipes go on, unless it names `PIPE_ALL`.
    """

    ffts_base_addr = OptionalOperand(I64)
    sync_block_mode = Property(SYNC_BLOCK_MODE)
    flag_id = OptionalProperty(Attr(IntegerAttr, "an integer"))
    tcube_pipe = OptionalProperty(PIPE)
    tvector_pipe = OptionalProperty(PIPE)

    syntax = (
        "attr-dict `[` $sync_block_mode (`,` $flag_id^)? `]`"
        f"{settings('ffts_base_addr', 'tcube_pipe', 'tvector_pipe')}"
    )

    @property
    def _pipes(self) -> dict[str, str | None]:
        return {machine.CUBE: self.tcube_pipe, machine.VECTOR: self.tvector_pipe}

    def effects(self) -> Iterable[Effect]:
        if self.sync_block_mode not in _MEETINGS:
            yield Barrier(on=machine.PIPE_ALL)
            return
        peers, kinds = _MEETINGS[self.sync_block_mode]
        kind = machine.core_of(self) or kinds[-1]
        if kind in kinds:
            default = machine.PEER_FLAG_IDS[-1 if machine.CUBE in kinds else -2]
            id, pipe = self.flag_id.value if self.flag_id else default, self._pipes[kind]
            yield Barrier(on=pipe)
            yield SignalPeers(id, peers, on=pipe)
            yield WaitPeers(id, on=machine.PIPE_S if pipe == machine.PIPE_ALL else pipe)

    def verify(self) -> None:
        _, kinds = _MEETINGS.get(self.sync_block_mode, ("", ()))
        for kind, pipe in self._pipes.items():
            if (pipe is None) == (kind in kinds):
                verb = "cannot have" if pipe else "needs"
                raise self.error(f"{verb} 't{kind.lower()}_pipe' in mode {self.sync_block_mode}")


class CreateSyncBlockLock(Op, name="hivm.hir.create_sync_block_lock"):
    """Makes a lock that blocks take in the order of their indices."""

    lock_arg = OptionalOperand(MEMREF)
    memref = Result(MEMREF)

    syntax = "(`from` $lock_arg^)? attr-dict `:` (`from` type($lock_arg)^ `to`)? type($memref)"

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.memref)

    def verify(self) -> None:
        if DYNAMIC in shape_of(self.memref):
            raise self.error(f"needs a static shape, unlike {self.memref.type}")


class LockOp(Op):
    lock_var = Operand(
        Where(
            "a memref of i64 of rank 1",
            lambda type: isinstance(type, MemRefType) and type.rank == 1 and type.element is I64,
        )
    )

    syntax = f"attr-dict{clause('lock_var', 'lock_var')}"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class SyncBlockLock(LockOp, name="hivm.hir.sync_block_lock"):
    """Waits until all blocks of a lower index have released the lock."""


class SyncBlockUnlock(LockOp, name="hivm.hir.sync_block_unlock"):
    """Drains all pipes, and passes the lock on to the next block."""

    def effects(self) -> Iterable[Effect]:
        return [Barrier(on=machine.PIPE_ALL), Observable()]


class FreeLockVar(LockOp, name="hivm.hir.free_lock_var"):
    """Takes and releases the lock, so that a block that skipped it holds up no other."""
