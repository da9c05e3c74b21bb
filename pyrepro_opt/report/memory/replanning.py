"""What only the program before its scheduling can tell: what `favor=memory` would make of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyrepro_opt.analysis.stage import Stage, host_functions, progress
from pyrepro_opt.dialects.util.launches import Launcher
from pyrepro_opt.ir.diagnostics import IRError, UsageError
from pyrepro_opt.ir.interfaces import with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass
from pyrepro_opt.pipeline.manager import tried
from pyrepro_opt.report.content import Report, size_text
from pyrepro_opt.report.memory.dimensions import SizedCall

_LONG = 1024
"""Stands for each dimension that was not given, since at 1 there is nothing to save."""


class Unscheduled:
    """Watches a pipeline, and keeps a copy of the program as the scheduling found it."""

    def __init__(self) -> None:
        self.root: Op | None = None
        self.favors_memory = False
        self._plans: dict[str, Op] = {}

    @contextmanager
    def around(self, each: Pass, op: Op) -> Iterator[None]:
        if self.root is None and each.name.removeprefix("iree-stream-") == "schedule-execution":
            root = [op, *op.ancestors()][-1]
            if progress(root).stage is Stage.UNSCHEDULED:
                self.root = root.clone()
                self.favors_memory = getattr(each, "favor", None) == "memory"
        yield

    def planned(self, options: str) -> Op:
        if options not in self._plans:
            assert self.root is not None
            passes = f"schedule-execution{{{options}}},inject-sync,reuse-allocations"
            self._plans[options] = tried(self.root, passes)
        return self._plans[options]


def advice(
    call: SizedCall, inputs: Sequence[Any], unscheduled: Unscheduled | None
) -> tuple[Report, SizedCall | None]:
    """What `favor=memory` would save, and the call as it would plan it."""
    if unscheduled and unscheduled.favors_memory:
        return _without("This plan was made with favor=memory."), None
    unknown = "What favor=memory would save cannot be told"
    if unscheduled is None or unscheduled.root is None:
        return _without(f"{unknown} from a program that was scheduled already."), None
    if call.size is None:
        return _without(f"{unknown} while the peak is unknown."), None
    given = [each.value for each in call.dimensions if each.is_given and each.value > 0]
    options = "favor=memory" + (f" dim={max(given)}" if given else "")
    try:
        root = unscheduled.planned(options)
    except (IRError, UsageError) as error:
        why = error.diagnostic.message if isinstance(error, IRError) else error
        return _without(f"{unknown}, since planning with it fails: {why}"), None
    twins = [f for f in host_functions(root) if f.symbol_name == call.function.symbol_name]
    if len(twins) != 1 or (leaner := SizedCall(twins[0], inputs)).size is None:
        return _without(f"{unknown} for this function."), None
    sentence = f"With {options} it would be {_change(call.size, leaner.size)}"
    longer = {e.meaning: _LONG for e in call.dimensions if not e.is_given and e.most >= _LONG}
    if longer and (ours := call.size_at(longer)) and (theirs := leaner.size_at(longer)):
        sentence = (
            f"With each open dimension at {_LONG:,} the peak is {size_text(ours)}, and with"
            f" {options} it would be {_change(ours, theirs)}"
        )
    counts = _dispatches(leaner), _dispatches(call)
    if counts[0] != counts[1]:
        sentence += ", in {:,} dispatches instead of {:,}".format(*counts)
    data = {"options": options, "peak": leaner.size, "dispatches": counts[0]}
    return Report([sentence + "."], {"favor_memory": data}), leaner


def _without(sentence: str) -> Report:
    return Report([sentence], {"favor_memory": None})


def _change(old: int, new: int) -> str:
    if new == old or not old:
        return size_text(new) + ", which is no less"
    share = abs(new - old) / old
    amount = f"{share:.0%}" if share >= 0.01 else size_text(abs(new - old))
    return f"{size_text(new)}, which is {amount} {'less' if new < old else 'more'}"


def _dispatches(call: SizedCall) -> int:
    """In the text of the function and its callees."""
    return sum(len(each.walk(Launcher)) for each in with_callees([call.function]))
