"""Every rule, with its reason and its example."""

from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.lint.findings import Rule, declared
from pyrepro_opt.lint.rules.bindings import MisalignedBinding, PartialOverlap
from pyrepro_opt.lint.rules.hal import BufferUsage, CommandBufferState
from pyrepro_opt.lint.rules.memory import (
    DoubleFree,
    Leak,
    Misaligned,
    OnChipOverflow,
    OutOfBounds,
    UninitializedRead,
    UseAfterFree,
    UseBeforeAllocation,
    WriteToConstant,
)
from pyrepro_opt.lint.rules.sync import (
    Deadlock,
    NotReady,
    Race,
    RedundantSync,
    ReservedEventId,
    UnbalancedFlag,
    Undrained,
)
from pyrepro_opt.lint.rules.text import Invalid, NotAnalysed, Syntax, VendorRefuses

__all__ = [
    "BufferUsage", "CommandBufferState",
    "Deadlock", "DoubleFree", "Invalid", "Leak", "Misaligned", "MisalignedBinding", "NotAnalysed",
    "NotReady", "OnChipOverflow", "OutOfBounds", "PartialOverlap", "Race", "RedundantSync",
    "ReservedEventId", "Syntax", "UnbalancedFlag", "Undrained", "UninitializedRead", "UseAfterFree",
    "UseBeforeAllocation", "VendorRefuses", "WriteToConstant", "all_rules", "rule_named",
]  # fmt: skip


def all_rules() -> list[type[Rule]]:
    """The errors and then the warnings, each by name."""
    return sorted(declared.values(), key=lambda rule: (rule.severity, rule.name))


def rule_named(name: str) -> type[Rule]:
    if name not in declared:
        hint = nearest(name, declared) or "; --list-rules shows them all"
        raise UsageError(f"there is no rule '{name}'{hint}")
    return declared[name]
