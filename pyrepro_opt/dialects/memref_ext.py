"""Workspaces: scratch memory that the caller of a kernel provides."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.tensor.shapes import expect_sizes
from pyrepro_opt.ir.constraints import MEMREF
from pyrepro_opt.ir.effects import Allocate, Bytes, Effect, View
from pyrepro_opt.ir.fields import Operands, OptionalOperand, Result
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX


class AllocWorkspace(Op, name="memref_ext.alloc_workspace"):
    """A buffer in the workspace. Once planned it has a byte offset, or several that take turns."""

    workspace = OptionalOperand(MEMREF)
    dynamic_sizes = Operands(INDEX)
    offsets = Operands(INDEX)
    memref = Result(MEMREF)

    syntax = (
        "`(` $dynamic_sizes `)` (`from` $workspace^)? (`offset` `=` `[` $offsets^ `]`)? attr-dict"
        " `:` (`from` type($workspace)^ `to`)? type($memref)"
    )

    def verify(self) -> None:
        expect_sizes(self, self.memref, self.dynamic_sizes)

    def effects(self) -> Iterable[Effect]:
        if self.workspace and self.offsets:
            part = Bytes(self.offsets[0]) if len(self.offsets) == 1 else None
            yield View(self.memref, self.workspace, part)
        else:
            yield Allocate(self.memref)
