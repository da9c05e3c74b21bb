from __future__ import annotations

from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.dialects.hivm.scalar import PointerCast
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.hivm.chips import CHIP_HELP, working_for
from pyrepro_opt.passes.hivm.sync.selects import spell_out
from pyrepro_opt.pipeline import Pass, count, option


class EnableMultiBuffer(Pass, name="hivm-enable-multi-buffer", on=Function):
    """Turns a `pointer_cast` of several addresses into a select by the number of the iteration."""

    chip: str | None = option(None, CHIP_HELP)

    def run(self, function: Function) -> None:
        with working_for(self.chip, function, self.name):
            self._run(function)

    def _run(self, function: Function) -> None:
        integers = Integers()
        for op in function.walk(PointerCast):
            if len(op.addrs) > 1:
                spell_out(op, integers)
                count("multi-buffers")
