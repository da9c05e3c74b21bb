"""Ops that nobody declares."""

from __future__ import annotations

from pyrepro_opt.ir.op import Op


class ForeignOp(Op):
    """An op of another dialect. Its name is its own, and its effects are unknown."""

    needs_terminator = False
    is_graph = keeps_constants = True


ForeignOp.name = ""
ForeignOp._declare()
