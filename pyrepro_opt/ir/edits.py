"""Lets a rewrite driver learn which ops an edit of the graph may have given something to do.

Those are the edited op, the ops that define its operands, which may have lost their last use, and
the ops that use its results. The graph's own methods report them, so no pattern can forget to.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyrepro_opt.ir.op import Op

_affected: ContextVar[list[Op] | None] = ContextVar("affected", default=None)
affected_ops = _affected.get
"""Gives the list that this thread's edits add to, or None if nobody records them."""


@contextmanager
def recording_edits() -> Iterator[list[Op]]:
    """Gives a list that grows with each edit. An op may repeat in it, or be erased by now."""
    affected: list[Op] = []
    token = _affected.set(affected)
    try:
        yield affected
    finally:
        _affected.reset(token)


def note_edit(op: Op) -> None:
    """To be called before the edit, while the op still has its old operands and users."""
    if (affected := affected_ops()) is not None:
        affected.append(op)
        affected += [value.op for value in op.operands if value.op]
        for result in op.results:
            affected += result.users


def note_affected(*ops: Op | None) -> None:
    if (affected := affected_ops()) is not None:
        affected += filter(None, ops)
