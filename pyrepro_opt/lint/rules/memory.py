"""The rules on a buffer's life, its bounds and its contents."""

from pyrepro_opt.lint.findings import Rule


class UseBeforeAllocation(Rule, name="use-before-allocation", severity="error"):
    """Work touches a buffer without waiting for its allocation.

    An allocation is itself work on a queue. Until its timepoint is reached, the bytes may still
    belong to another buffer.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
    -   %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
    +   %done = stream.cmd.execute await(%made) => with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        %freed = stream.resource.dealloca await(%done) => %r : !buffer{%c64} => !stream.timepoint
        util.return %freed : !stream.timepoint
      }
    """


class UseAfterFree(Rule, name="use-after-free", severity="error"):
    """Work touches a buffer that may already be freed.

    Freed bytes go to the next allocation at once. A deallocation must await all work that uses the
    buffer, and no work may follow it.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
        %done = stream.cmd.execute await(%made) => with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
    -   %freed = stream.resource.dealloca await(%made) => %r : !buffer{%c64} => !stream.timepoint
    +   %freed = stream.resource.dealloca await(%done) => %r : !buffer{%c64} => !stream.timepoint
        util.return %freed : !stream.timepoint
      }
    """


class DoubleFree(Rule, name="double-free", severity="error"):
    """A buffer is freed twice.

    The second deallocation frees bytes that may by then belong to another buffer.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
        %done = stream.cmd.execute await(%made) => with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        %freed = stream.resource.dealloca await(%done) => %r : !buffer{%c64} => !stream.timepoint
    -   %again = stream.resource.dealloca await(%freed) => %r : !buffer{%c64} => !stream.timepoint
    -   util.return %again : !stream.timepoint
    +   util.return %freed : !stream.timepoint
      }
    """


class OutOfBounds(Rule, name="out-of-bounds", severity="error"):
    """An access reaches outside of its buffer.

    Buffers lie side by side in one allocation or one on-chip memory, so the access reads or
    overwrites a neighbour, and nothing traps.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
    -     stream.cmd.fill %v, %x[%c64 for %c64] : i32 -> !buffer{%c64}
    +     stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """


class WriteToConstant(Rule, name="write-to-constant", severity="warning"):
    """Work writes to a constant resource.

    Constants are shared between calls, and may be mapped read-only from a file. Only an initializer
    should fill them.

    Example:
    - !buffer = !stream.resource<constant>
    + !buffer = !stream.resource<variable>
      util.func @f(%r: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """


class UninitializedRead(Rule, name="uninitialized-read", severity="warning"):
    """Work reads bytes that nothing has written.

    Fresh memory holds whatever its last user left there, so the result differs from run to run.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%out: !buffer, %v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
        %done = stream.cmd.execute await(%made) =>
            with(%r as %x: !buffer{%c64}, %out as %y: !buffer{%c64}) {
    +     stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
          stream.cmd.copy %x[%c0], %y[%c0], %c64 : !buffer{%c64} -> !buffer{%c64}
        } => !stream.timepoint
        %freed = stream.resource.dealloca await(%done) => %r : !buffer{%c64} => !stream.timepoint
        util.return %freed : !stream.timepoint
      }
    """


class Leak(Rule, name="leak", severity="warning"):
    """A transient buffer is neither freed nor handed on.

    Its memory does not return to the queue's pool in the order of the work, so later allocations
    cannot reuse it.

    Example:
      !buffer = !stream.resource<transient>
      util.func @f(%v: i32) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %r, %made = stream.resource.alloca uninitialized : !buffer{%c64} => !stream.timepoint
        %done = stream.cmd.execute await(%made) => with(%r as %x: !buffer{%c64}) {
          stream.cmd.fill %v, %x[%c0 for %c64] : i32 -> !buffer{%c64}
        } => !stream.timepoint
    -   util.return %done : !stream.timepoint
    +   %freed = stream.resource.dealloca await(%done) => %r : !buffer{%c64} => !stream.timepoint
    +   util.return %freed : !stream.timepoint
      }
    """


class OnChipOverflow(Rule, name="on-chip-overflow", severity="warning"):
    """An on-chip buffer ends past the size of its memory.

    The size is that of the module's target, or of the Ascend 910B where it names none. The kernel
    cannot run on that chip.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
    -   %at = arith.constant 196608 : i64
    +   %at = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%at) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """


class Misaligned(Rule, name="misaligned", severity="warning"):
    """An on-chip buffer does not start at a multiple of its memory's alignment.

    The pipes move whole blocks: 32 bytes in UB and L1, and 512 in L0A, L0B and L0C.

    Example:
      !gm = memref<64xf32, #hivm.address_space<gm>>
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f(%x: !gm, %y: !gm) attributes {hacc.entry} {
    -   %at = arith.constant 4 : i64
    +   %at = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%at) : !ub
        hivm.hir.load ins(%x : !gm) outs(%u : !ub)
        hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
        hivm.hir.store ins(%u : !ub) outs(%y : !gm)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """
