from __future__ import annotations

from pyrepro_opt.dialects.stream.families import Streamable
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.dominance import reverse_postorder
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences
from pyrepro_opt.passes.stream.scheduling.guards import Guards
from pyrepro_opt.passes.stream.scheduling.partitions import partition
from pyrepro_opt.passes.stream.scheduling.submissions import Submitter
from pyrepro_opt.pipeline import Pass, count


class ScheduleExecution(Pass, name="iree-stream-schedule-execution", on=Function):
    """Puts async work in `stream.async.execute` regions, by device, joined by timepoints.

    Each block is scheduled on its own, and no work moves across a side effect of the host. The
    host waits only where it needs a value, or before a loop, call or branch that may overwrite
    what is still being read. The function is canonicalized afterwards.
    """

    def run(self, function: Function) -> None:
        guards = Guards()
        blocks = _in_order(function.regions[0])
        for block in blocks:  # It grows: outer blocks go first, as they hand cheap ops down.
            _schedule(block, guards)
            holders = [op for op in block.ops if op.regions and not isinstance(op, WorkRegion)]
            blocks += [
                inner for op in holders for region in op.regions for inner in _in_order(region)
            ]
        if blocks:
            Canonicalize().run(function)


def _in_order(region: Region) -> list[Block]:
    return list(dict.fromkeys([*reverse_postorder(region), *region.blocks]))


def _schedule(block: Block, guards: Guards) -> None:
    work = [op for op in block.ops if isinstance(op, Streamable)]
    for op in work:
        if op.phase == "tensor":
            raise op.error(
                "is still in the tensor phase; run iree-stream-encode-host-tensors first"
            )
    if work:
        dependences = Dependences(block)
        partitions = partition(dependences)
        Submitter(dependences, partitions, guards).run()
        count("execution regions", len(partitions))
