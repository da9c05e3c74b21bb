"""The rules on the text itself, those that Stream and kernels share, and finding any by name.

What finds a shared rule in each kind of program, and its example there, is a subclass in
`stream/` or `kernel/`.
"""

from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.ir.registry import load_installed_plugins
from pyrepro_opt.lint.findings import Rule, declared, load_rules


def all_rules() -> list[type[Rule]]:
    """The errors and then the warnings, each by name."""
    load_rules()
    return sorted(declared.values(), key=lambda rule: (rule.severity, rule.name))


def rule_named(name: str) -> type[Rule]:
    load_rules(until=name)
    if name not in declared:
        load_installed_plugins()
    if name not in declared:
        hint = nearest(name, declared) or "; --list-rules shows them all"
        raise UsageError(f"there is no rule '{name}'{hint}")
    return declared[name]


class Syntax(Rule, name="syntax", severity="error"):
    """The text cannot be parsed.

    Nothing else is checked in that file, or in that part of a split file.

    Example:
      func.func @f() -> index {
    -   %c0 = arith.constant 0 :: index
    +   %c0 = arith.constant 0 : index
        return %c0 : index
      }
    """


class Invalid(Rule, name="invalid", severity="error"):
    """The text parses, but an op breaks a rule of its dialect.

    Nothing else is checked in that file, or in that part of a split file.

    Example:
      func.func @f(%n: index) -> index {
    -   return
    +   return %n : index
      }
    """


class NotAnalysed(Rule, name="not-analysed", severity="warning"):
    """A function could not be analysed, so it may have any fault.

    It has an op whose effects are unknown, or asynchronous work that no check covers. Lint the
    program at a stage where it is Stream or HIVM.

    Example:
      func.func @f() {
    -   gpu.wait
        return
      }
    """


class Race(Rule, name="race", severity="error"):
    """Two accesses touch the same bytes, one writes, and nothing orders them.

    Queues and pipes run side by side, ordered only by what they wait for. The order of the text
    means nothing between them, so the result depends on timing.
    """


class UseAfterFree(Rule, name="use-after-free", severity="error"):
    """Work touches a buffer that may already be freed.

    Freed bytes go to the next allocation at once. A deallocation must await all work that uses the
    buffer, and no work may follow it.
    """


class DoubleFree(Rule, name="double-free", severity="error"):
    """A buffer is freed twice.

    The second deallocation frees bytes that may by then belong to another buffer.
    """


class OutOfBounds(Rule, name="out-of-bounds", severity="error"):
    """An access reaches outside of its buffer.

    Buffers lie side by side in one allocation or one on-chip memory, so the access reads or
    overwrites a neighbour, and nothing traps.
    """


class UninitializedRead(Rule, name="uninitialized-read", severity="warning"):
    """Work reads bytes that nothing has written.

    Fresh memory holds whatever its last user left there, so the result differs from run to run.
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


class VendorRefuses(Rule, name="vendor-refuses", severity="warning"):
    """The vendor's tool would refuse a custom op.

    bishengir-opt asks every custom op, builtins too, for its core type, its pipes and its symbol.

    Example:
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f() attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.custom {
    +     symbol = "fill_impl",
          hivm.pipe = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>,
          hivm.vf_mode = #hivm.vf_mode<SIMD>
        } "fill" outs(%u : !ub)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """
