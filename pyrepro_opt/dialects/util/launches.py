"""What Stream's and HAL's dispatches have in common, on the host and in their kernels."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.util.types import PRIMITIVE
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.effects import Bytes
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.verifier import verify


class Interface(NamedTuple):
    """How a kernel gets what it is passed."""

    takers: dict[int, list[Op]]
    """By the place of a binding, the ops that take it."""
    numbers: dict[Value, int]
    """The place of each among the numbers."""


class Launcher(Op):
    """Runs a kernel on ranges of buffers."""

    def bound_ranges(self) -> list[tuple[Value, Bytes]]:
        """The range behind each binding of its kernel."""
        raise NotImplementedError

    def passed_numbers(self) -> Sequence[Value]:
        raise NotImplementedError

    def kernels(self) -> list[Function]:
        """The functions of which it runs one. None at all unless each takes just these arguments,
        and shows all that it does with them."""
        raise NotImplementedError

    def interface(self, kernel: Function) -> Interface:
        raise NotImplementedError


class KernelHolder(Op):
    """An export, or a dispatch with its kernel in place. It shows which bindings may be written."""

    def writable_bindings(self) -> list[bool]:
        raise NotImplementedError


def written_places(holder: Op | None, operands: Sequence[Value]) -> list[int]:
    """Those of a dispatch's operands that are bound for writing. Without a kernel, any may be."""
    bound = [place for place, each in enumerate(operands) if not PRIMITIVE.accepts(each.type)]
    writable = holder.writable_bindings() if isinstance(holder, KernelHolder) else []
    return list(compress(bound, writable)) or bound


def verified_export(dispatch: Op, names: Sequence[SymbolRef]) -> Op | None:
    """The first one that it names, for use before the program as a whole is verified."""
    export = lookup(dispatch, names[0]) if names else None
    if isinstance(export, KernelHolder) and export.parent:
        verify(export.parent)
    return export


class Subspanner(Op):
    """Sees a binding, from a byte offset on, as a tensor or memref."""

    if TYPE_CHECKING:
        byte_offset: Any
        dynamic_dims: Any
        result: Any
