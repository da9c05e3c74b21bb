from __future__ import annotations

from pyrepro_opt.dialects.stream.families import Streamable
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences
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
        dominance = Dominance()
        blocks = list(function.regions[0].blocks)
        for block in blocks:  # It grows: outer blocks go first, as they hand cheap ops down.
            _schedule(block, dominance)
            holders = [op for op in block.ops if op.regions and not isinstance(op, WorkRegion)]
            blocks += [inner for op in holders for region in op.regions for inner in region.blocks]
        if blocks:
            Canonicalize().run(function)


def _schedule(block: Block, dominance: Dominance) -> None:
    work = [op for op in block.ops if isinstance(op, Streamable)]
    for op in work:
        if op.phase == "tensor":
            raise op.error(
                "is still in the tensor phase; run iree-stream-encode-host-tensors first"
            )
    if work:
        dependences = Dependences(block)
        partitions = partition(dependences)
        Submitter(dependences, partitions, dominance).run()
        count("execution regions", len(partitions))
