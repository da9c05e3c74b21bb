from __future__ import annotations

from pyrepro_opt.analysis.stream.peak import Peak, memory_plan
from pyrepro_opt.ir.diagnostics import IRError, UsageError, counted
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.pipeline import Pass, option

_LISTED = 20


class VerifyMemoryBudget(Pass, name="iree-stream-verify-memory-budget", on=Function):
    """Fails if a function needs more transient memory on a device than it may have.

    The error lists the buffers that are alive at the peak, with the commands that make them.
    """

    max_bytes: int = option(0, "The most transient bytes that one call may hold on one device.")
    dim: int | None = option(None, "The value to take for each dynamic dimension.")

    def run(self, function: Function) -> None:
        if self.max_bytes < 0 or (self.dim or 0) < 0:
            raise UsageError("'max-bytes' and 'dim' cannot be negative")
        plan = memory_plan(function, self.dim)
        for each in plan.allocations:
            if each.lifetime == "transient" and each.size is None:
                advice = "; the option dim=N gives the dynamic dimensions a value"
                raise each.op.error(
                    "has a size that only a run can know, so max-bytes cannot be checked"
                    + advice * (self.dim is None)
                )
        for device, lifetime in plan.pools():
            if (
                lifetime == "transient"
                and (peak := plan.peak(device, lifetime)).size > self.max_bytes
            ):
                raise self._over_budget(function, device, peak)

    def _over_budget(self, function: Function, device: str, peak: Peak) -> IRError:
        name = f"@{function.symbol_name}" if function.symbol_name else "this initializer"
        error = IRError(
            function.location,
            f"{name} needs {peak.size} transient bytes{device and f' on @{device}'}, more than"
            f" max-bytes={self.max_bytes}; no layout of this schedule needs less than"
            f" {peak.lower_bound}",
        )
        buffers = peak.buffers()
        for buffer in buffers[:_LISTED]:
            error.note(
                buffer.maker, f"{buffer.size} bytes that this op writes are alive at the peak"
            )
        if rest := buffers[_LISTED:]:
            total = sum(each.size for each in rest)
            error.note(function, f"so are {counted(len(rest), 'smaller buffer')}, of {total} bytes")
        return error
