"""The rules on what orders work: timepoints, flags and barriers."""

from pyrepro_opt.lint.findings import Rule


class Race(Rule, name="race", severity="error"):
    """Two accesses touch the same bytes, one writes, and nothing orders them.

    Queues and pipes run side by side, ordered only by what they wait for. The order of the text
    means nothing between them, so the result depends on timing.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %first = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
    -   %second = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
    +   %second = stream.cmd.execute await(%first) => with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        %both = stream.timepoint.join max(%first, %second) => !stream.timepoint
        util.return %both : !stream.timepoint
      }
    """


class NotReady(Rule, name="not-ready", severity="error"):
    """A result is used before its timepoint is reached.

    An execution region returns at once. Its results hold their contents only for those who wait for
    its timepoint.

    Example:
      !buffer = !stream.resource<staging>
      util.func @f(%v: i32) -> i32 {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %done = stream.async.execute with() -> !buffer{%c64} {
          %0 = stream.async.splat %v : i32 -> !stream.resource<transient>{%c64}
          %1 = stream.async.transfer %0 : !stream.resource<transient>{%c64} -> !buffer{%c64}
          stream.yield %1 : !buffer{%c64}
        } => !stream.timepoint
    -   %first = stream.async.load %r[%c0] : !buffer{%c64} -> i32
    +   %ready = stream.timepoint.await %done => %r : !buffer{%c64}
    +   %first = stream.async.load %ready[%c0] : !buffer{%c64} -> i32
        util.return %first : i32
      }
    """


class Deadlock(Rule, name="deadlock", severity="error"):
    """A wait can never end.

    Nothing signals what it waits for, or the signal stands behind the wait. The device hangs. A
    loop that runs zero times, or a branch that is not taken, often hides the missing signal.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    +   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """


class UnbalancedFlag(Rule, name="unbalanced-flag", severity="error"):
    """A flag is set while it is up, or is still up when the kernel ends.

    A flag is one bit. A second set is lost, and a flag that is left up lets a wait of the next
    kernel through too early.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
    -   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """


class Undrained(Rule, name="undrained", severity="error"):
    """A kernel returns while a pipe still has work.

    The caller takes the return to mean that the outputs are written and the on-chip memory is free.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
    +   hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """


class ReservedEventId(Rule, name="reserved-event-id", severity="warning"):
    """A flag uses an event id that library code keeps for itself.

    The vendor's library sets and waits for the last id inside ops, where it would meet the kernel's
    own flag.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
    -   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID7>]
    -   hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID7>]
    +   hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    +   hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """


class RedundantSync(Rule, name="redundant-sync", severity="warning"):
    """A wait or a barrier orders nothing.

    All that it orders is ordered without it, or needs no order. It can only cost time.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    -   hivm.hir.pipe_barrier[<PIPE_V>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """
