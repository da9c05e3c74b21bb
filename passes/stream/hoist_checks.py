from __future__ import annotations

from pyrepro_opt.analysis.stream.splits import has_side_effects
from pyrepro_opt.dialects.stream.families import Streamable
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.ir.effects import Observable
from pyrepro_opt.ir.graph import Block, order_key
from pyrepro_opt.ir.interfaces import Fallible, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, count


class HoistChecks(Pass, name="iree-stream-hoist-checks", on=Function):
    """Moves assertions on shapes before the device's work, which each would otherwise split.

    They keep their order, and pass nothing but that work. A call that fails then does less of it.
    """

    def run(self, function: Function) -> None:
        for op in function.walk():
            for block in [block for region in op.regions for block in region.blocks]:
                _hoist_in(block)


def _hoist_in(block: Block) -> None:
    first_work: Op | None = None
    for op in block.ops:
        if isinstance(op, Streamable):
            first_work = first_work or op
        elif first_work and not op.is_pure:
            if is_assertion(op) and (moving := _with_inputs(op, first_work)):
                for each in sorted(moving, key=order_key):
                    each.move_before(first_work)
                count("checks moved")
            elif isinstance(op, GlobalStore) or has_side_effects(op):
                first_work = None


def is_assertion(op: Op) -> bool:
    """Whether all that it does is to stop the program if something is wrong."""
    is_check = isinstance(op, Fallible) and op.precondition is None and not op.is_terminator
    return is_check and all(isinstance(each, Observable) for each in op.effects())


def _with_inputs(check: Op, work: Op) -> list[Op]:
    """It and what it needs from after the work. Nothing if that depends on any state."""
    moving = {check: None}
    pending = [check]
    for op in pending:
        if any(map(is_resource, op.operands)):
            return []
        for maker in [value.op for value in op.operands]:
            if (
                maker
                and maker.block is work.block
                and maker not in moving
                and not maker.is_before(work)
            ):
                if maker.regions or isinstance(maker, Streamable) or not _is_stateless(maker):
                    return []
                moving[maker] = None
                pending.append(maker)
    return pending


def _is_stateless(op: Op) -> bool:
    return op.is_pure or not any(True for _ in op.effects())
