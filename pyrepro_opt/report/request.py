"""What a report is asked about."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrepro_opt.analysis.stage import entry_functions, host_functions
from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.interpreter import RunOptions

if TYPE_CHECKING:
    from pyrepro_opt.report.memory.replanning import Unscheduled


class Request(NamedTuple):
    root: Op
    function: str | None = None
    inputs: Sequence[Any] = ()
    options: RunOptions = RunOptions()
    interleave: Sequence[str] = ()
    """Where kernels take their outputs, each as `KERNEL=POSITION,...`."""
    unscheduled: Unscheduled | None = None
    """What has watched the pipeline that made the IR."""

    def functions(self) -> list[Function]:
        """The one that was named, or else all that have a name and a body."""
        found = [f for f in host_functions(self.root) if f.symbol_name and not f.is_external]
        if self.function is None:
            return found
        if named := [each for each in found if each.symbol_name == self.function]:
            return named
        hint = nearest(self.function, [each.symbol_name or "" for each in found])
        raise UsageError(f"there is no function '{self.function}' with a body{hint}")

    def entries(self) -> list[Function]:
        """The one that was named, or else the public functions that no other one calls."""
        return entry_functions(self.root) if self.function is None else self.functions()
