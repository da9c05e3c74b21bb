from __future__ import annotations

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.dialects.hivm.cores import is_unsplit
from pyrepro_opt.dialects.hivm.launch import halves_of
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.hivm.chips import CHIP_HELP, working_for
from pyrepro_opt.pipeline import Pass, option


class InjectBlockSync(Pass, name="hivm-inject-block-sync"):
    """Adds the flags that the cube and the vector cores of a mixed kernel lack, split or not."""

    chip: str | None = option(None, CHIP_HELP)

    def run(self, op: Op) -> None:
        with working_for(self.chip, op, self.name):
            self._run(op)

    def _run(self, op: Op) -> None:
        for function in filter(is_kernel, op.walk(Function)):
            cube, *others = [function] * 2 if is_unsplit(function) else halves_of(function)
            if others and function is cube:
                # Most kernels are for one kind of core, and need not load this.
                from pyrepro_opt.passes.hivm.cores.injection import add_sync_between

                add_sync_between(cube, *others)
