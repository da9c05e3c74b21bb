"""What Stream's and HAL's dispatches have in common, on the host and in their kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrepro_opt.ir.effects import Bytes
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple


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


class Subspanner(Op):
    """Sees a binding, from a byte offset on, as a tensor or memref."""

    if TYPE_CHECKING:
        byte_offset: Any
        dynamic_dims: Any
        result: Any
