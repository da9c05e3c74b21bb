from __future__ import annotations

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.families import Streamable
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.dominance import reverse_postorder
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences
from pyrepro_opt.passes.stream.scheduling.guards import Guards
from pyrepro_opt.passes.stream.scheduling.partitions import partition
from pyrepro_opt.passes.stream.scheduling.submissions import Submitter
from pyrepro_opt.passes.stream.scheduling.writes import Writes
from pyrepro_opt.pipeline import Pass, count


class ScheduleExecution(Pass, name="iree-stream-schedule-execution"):
    """Puts async work in `stream.async.execute` regions, by device, joined by timepoints.

    Each block is scheduled on its own, and no work moves across a side effect of the host. The
    host waits only where it needs a value, before a loop, call or branch that may overwrite what
    is still being read, and for a write to the caller's memory that no result or fence covers. The
    functions are canonicalized afterwards.
    """

    def run(self, op: Op) -> None:
        writes = Writes(Aliases.around(op))
        for function in host_functions(op):
            guards = Guards(writes)
            blocks = _in_order(function.regions[0])
            for block in blocks:  # It grows: outer blocks go first, as they hand cheap ops down.
                if block is not blocks[0]:
                    writes.aliases.update(block.ops)
                _schedule(block, guards)
                nests = [o for o in block.ops if o.regions and not isinstance(o, WorkRegion)]
                blocks += [
                    b for nest in nests for region in nest.regions for b in _in_order(region)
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
        dependences = Dependences(block, guards.writes)
        partitions = partition(dependences)
        Submitter(dependences, partitions, guards).run()
        count("execution regions", len(partitions))
