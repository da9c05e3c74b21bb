"""The arguments of a dispatch as plain data, field for field as in JSON. None means unknown."""

from __future__ import annotations

import re
from typing import NamedTuple

from pyrepro_opt.dialects.stream.claims import is_alignment
from pyrepro_opt.ir.diagnostics import counted

_INTEGER_TYPE = re.compile(r"index|[su]?i\d+")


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

    def verify(self) -> None:
        """Raises ValueError at the first thing that does not fit the rest."""
        if self.min_alignment is not None and not is_alignment(self.min_alignment):
            raise ValueError(f"the minimum alignment {self.min_alignment} is not a power of two")
        invariant = {place for place, each in enumerate(self.bindings) if each.invariant}
        for place in sorted(invariant ^ set(self.invariant_arguments)):
            how = "is invariant, but is not listed" if place in invariant else "is wrongly listed"
            raise ValueError(f"argument {place} {how} in invariant_arguments")
        bound = set()
        for each in self.dynamic_dimensions:
            self._verify_dimension(each)
            if (target := each[:3]) in bound:
                raise ValueError(f"{_name(each)} is bound twice")
            bound.add(target)

    def _verify_dimension(self, bound: DynamicDimension) -> None:
        if min(*bound[:3], *bound.operands or ()) < 0:
            raise ValueError(f"the binding of {_name(bound)} has a negative number")
        target = next((each for each in self.bindings if each.binding == bound.binding), None)
        if target is None:
            raise ValueError(f"{_name(bound)} is bound, but there is no such binding")
        if bound.subspan >= len(target.subspans):
            has = counted(len(target.subspans), "subspan")
            raise ValueError(f"{_name(bound)} is bound, but the binding has {has}")
        shape = target.subspans[bound.subspan].shape
        if bound.dimension >= len(shape):
            raise ValueError(f"{_name(bound)} is bound, but the rank is {len(shape)}")
        if shape[bound.dimension] is not None:
            raise ValueError(f"{_name(bound)} is bound, but is not dynamic")
        for operand in bound.operands or ():
            source = f"{_name(bound)} is bound to operand {operand}"
            if operand >= len(self.unmanaged):
                raise ValueError(f"{source}, but there is no such operand")
            if not _INTEGER_TYPE.fullmatch(type := self.unmanaged[operand].type):
                raise ValueError(f"{source}, which is {type} and not an integer")


def _name(bound: DynamicDimension) -> str:
    return f"dimension {bound.dimension} of subspan {bound.subspan} of binding {bound.binding}"
