"""What HAL's fences add to the host's work: they may be null, and may be queried."""

from __future__ import annotations

from pyrepro_opt.analysis.timeline.host import Host
from pyrepro_opt.analysis.timeline.state import Holder, State
from pyrepro_opt.dialects.hal.fences import FenceQuery, is_null
from pyrepro_opt.dialects.hal.types import FENCE
from pyrepro_opt.ir.effects import Effect
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op


class FenceHost(Host):
    def define(self, value: Value) -> None:
        if value.type is FENCE and is_null(value):
            self.state.clocks[value] = 0
        super().define(value)

    def hand_on(self, source: Holder, target: Holder, to: State) -> None:
        """A fence that is signalled is just a timepoint, so its paths merge with a null one's."""
        super().hand_on(source, target, to)
        ref = to.refs.get(target)
        if ref and ref.buffer.origin.type is FENCE and ref.buffer not in to.promises:
            to.clocks[target] = to.histories[to.refs.pop(target).buffer].reached

    def _start(self, op: Op, effects: list[Effect]) -> None:
        if not isinstance(op, FenceQuery):
            super()._start(op, effects)
        elif self._clock(op.fence) & ~self.state.host:
            self.state.doubt = op  # What follows may run only if the fence was found to be reached.

    def _signal(self, op: Op, event: Value, clock: int) -> None:
        if not is_null(event):
            super()._signal(op, event, clock)
