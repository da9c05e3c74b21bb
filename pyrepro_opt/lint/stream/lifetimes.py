"""The rules on a buffer's life, from its allocation to its deallocation."""

from __future__ import annotations

from pyrepro_opt.analysis.timeline.findings import Hazard, Note, OneAccess, Unordered
from pyrepro_opt.analysis.timeline.memory import TrackedBuffer
from pyrepro_opt.analysis.timeline.state import State
from pyrepro_opt.analysis.timeline.witness import steps_to
from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.stream.order import unordered
from pyrepro_opt.lint.stream.rule import StreamRule, Words, at_other, does, origin


class UseBeforeAllocation(StreamRule, name="use-before-allocation", severity="error"):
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

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Unordered) -> Words:
        access = does(evidence.conflict.later)
        return unordered(evidence, f"{access} without waiting for its allocation")


class StreamUseAfterFree(rules.UseAfterFree, StreamRule):
    """Work follows the deallocation, or the deallocation does not wait for it.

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

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Unordered | OneAccess) -> Words:
        if isinstance(evidence, OneAccess):
            return _already_freed(hazard, evidence)
        message = f"{does(evidence.conflict.later)} without waiting for work that uses it"
        return unordered(evidence, message, names_bytes=False)


class StreamDoubleFree(rules.DoubleFree, StreamRule):
    """Two deallocations lie on one path.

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

    @classmethod
    def describe(cls, hazard: Hazard, evidence: OneAccess) -> Words:
        return _already_freed(hazard, evidence)


def _already_freed(hazard: Hazard, evidence: OneAccess) -> Words:
    freed = at_other(hazard, "it is freed here")
    return f"{does(evidence.access)} that is already freed", freed, origin(evidence.access)


class Leak(StreamRule, name="leak", severity="warning"):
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

    @classmethod
    def describe(cls, hazard: Hazard, evidence: None) -> Words:
        return hazard.message, at_other(hazard, "nothing frees, returns or stores it")


class NullHandle(StreamRule, name="null-handle", severity="error"):
    """An op takes a buffer or a command buffer that is null.

    It comes from `util.null`, or from a global that nothing stores to. The runtime refuses it.

    Example:
      !buffer = !stream.resource<variable>
      util.global private mutable @state : !buffer
    + util.initializer {
    +   %c64 = arith.constant 64 : index
    +   %r = stream.resource.alloc : !buffer{%c64}
    +   util.global.store %r, @state : !buffer
    +   util.return
    + }
      util.func @f() -> !buffer {
        %r = util.global.load @state : !buffer
        util.return %r : !buffer
      }
    """

    @classmethod
    def describe(cls, hazard: Hazard, evidence: Value) -> Words:
        if isinstance(op := hazard.op, GlobalLoad):
            return (f"'{op.name}' reads {op.symbol}, which nothing stores to",)
        return f"'{op.name}' takes a null {evidence.type}", Note(evidence, "it comes from here")


def takes_null(buffer: TrackedBuffer, state: State, function: Function) -> bool:
    """IREE falls back to null where a device is not the one that it compiled for, so only a null
    that the function's own arguments lead to is a fault."""
    if not isinstance(buffer.origin.op, Null):
        return False
    conditions = [step.condition for step in steps_to(state.place) if step.condition is not None]
    arguments = function.regions[0].entry.arguments
    return all(atom.subject in arguments for each in conditions for atom in each.unknowns)


def setters(module: Op) -> dict[Global | None, bool]:
    """The globals that something may store to, and whether an initializer does."""
    found: dict[Global | None, bool] = {}
    for op in module.walk(GlobalAccess):
        if not isinstance(op, GlobalLoad):
            function, variable = op.ancestor(Function), op.target()
            found[variable] = found.get(variable) or not (function and function.symbol_name)
    return found
