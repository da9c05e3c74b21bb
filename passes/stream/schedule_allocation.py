from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.calls import AsyncCall, AsyncFunc
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.allocation import host
from pyrepro_opt.passes.stream.allocation.devices import Devices
from pyrepro_opt.passes.stream.allocation.region import RegionAllocator
from pyrepro_opt.pipeline import Pass, count, option


class ScheduleAllocation(Pass, name="iree-stream-schedule-allocation"):
    """Gives each resource memory, and turns execution regions into commands.

    A region's constants are uploaded and its results allocated before it. Its temporaries become
    slices of one transient allocation, each alive from the first wave that touches it to the last.
    """

    borrow_results: bool = option(
        False, "Whether temporaries may lie in a result's memory until that result is written."
    )
    split_transients: bool = option(
        False, "Whether each transient result is allocated alone, so that it can be freed alone."
    )

    def run(self, op: Op) -> None:
        ops = [inner for function in host_functions(op) for inner in function.walk()]
        for inner in ops:
            if isinstance(inner, AsyncCall):  # Before its callee is lowered.
                inner.verify_meaning()
        devices = Devices(op, ops)
        for inner in ops:
            if isinstance(inner, AsyncExecute):
                RegionAllocator(inner, devices).run(self.borrow_results, self.split_transients)
                count("regions")
            elif isinstance(inner, AsyncFunc):
                host.lower_declaration(inner)
            elif type(inner) in host.EXPLICIT_FORMS:
                host.make_explicit(inner)
