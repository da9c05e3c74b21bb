"""The arguments of a dispatch as plain data, field for field as in JSON. None means unknown."""

from __future__ import annotations

from pyrepro_opt.ir.tuples import NamedTuple


class Subspan(NamedTuple):
    """A tensor that the kernel sees in a binding."""

    type: str
    offset: int | None
    """From the start of the binding."""
    shape: tuple[int | None, ...]
    """None stands for a dynamic dimension."""


class Managed(NamedTuple):
    binding: int
    """Its place among the op's bindings, which interleaving does not change."""
    access: str
    kind: str
    """Of its allocation: "parameter", "constant" or "allocated"."""
    slice_index: int | None
    offset: int | None
    size: int | None
    alignment: int | None
    written: bool | None
    aliased: bool | None
    invariant: bool | None
    overlaps_write: bool | None
    """Whether it shares bytes with a different slice that is written."""
    subspans: tuple[Subspan, ...]


class Unmanaged(NamedTuple):
    """A scalar has no slice, so it keeps the defaults that promise nothing."""

    operand: int
    type: str
    value: int | None
    alignment: int = 0
    written: bool = True
    aliased: bool = True


class DynamicDimension(NamedTuple):
    binding: int
    subspan: int
    dimension: int
    operands: tuple[int, ...] | None
    """Those that its size is made from: one, or the two halves of an index."""
    size: int | None


class KernelArguments(NamedTuple):
    kernel: str
    function: str | None
    """The one that dispatches it. None is an initializer."""
    file: str | None
    line: int | None
    workgroups: tuple[int | None, ...]
    min_alignment: int | None
    """What the kernel asks of every binding, if it asks something of each."""
    invariant_arguments: tuple[int, ...]
    """Places in `bindings`."""
    bindings: tuple[Managed, ...]
    unmanaged: tuple[Unmanaged, ...]
    dynamic_dimensions: tuple[DynamicDimension, ...]
