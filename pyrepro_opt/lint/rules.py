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
    """


class RedundantSync(Rule, name="redundant-sync", severity="warning"):
    """A wait or a barrier orders nothing.

    All that it orders is ordered without it, or needs no order. It can only cost time.
    """
