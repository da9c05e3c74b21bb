"""Takes memrefs out of what loops and branches hand on."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.scf.branches import Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured


def drop_unused_handovers(op: Structured) -> None:
    """An op that cannot lose results goes on handing them over, which does no harm."""
    unused = {each for edge in op.edges() for each in memrefs(edge.targets) if not each.users}

    def kept(*sides: Sequence[Value]) -> list[int]:
        return [at for at, each in enumerate(zip(*sides, strict=True)) if not unused >= {*each}]

    if unused and isinstance(op, For):
        op.keep_carried(kept(op.carried, op.results))
    elif unused and isinstance(op, While):
        op.keep_carried(kept(op.carried))
        op.keep_results(kept(op.after.entry.arguments, op.results))
    elif unused and isinstance(op, Selection):
        op.keep_results(kept(op.results))
