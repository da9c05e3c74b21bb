from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.affinities import Affinities
from pyrepro_opt.dialects.hal.affinity import can_run_together
from pyrepro_opt.dialects.stream.async_ops import AsyncTransfer
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, count


class PlaceTransferExecutions(Pass, name="iree-stream-place-transfer-executions"):
    """Has a device fetch a transfer's result itself, if an import or export pins that to it.

    If the other device sent it, the result would have to lie in memory that both can reach.
    """

    def run(self, op: Op) -> None:
        sent = [
            each
            for function in host_functions(op)
            for each in function.walk(AsyncTransfer)
            if "execution_affinity" not in each.properties
            and not can_run_together(each.affinity, each.target_affinity)
        ]
        if not sent:
            return
        affinities = Affinities(op)
        for transfer in sent:
            pins = affinities.pins(transfer.result)
            if len(pins) == 1 and can_run_together(pins[0], transfer.target_affinity):
                transfer.affinity = pins[0]
                count("placed")
