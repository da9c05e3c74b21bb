"""What the four steps share: which passes a program gets, and which programs are too early."""

from __future__ import annotations

from typing import ClassVar

from pyrepro_opt.analysis.stage import Stage, progress
from pyrepro_opt.ir.diagnostics import IRError, Location
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Nested, Pass, Step
from pyrepro_opt.pipeline.strings import parse_pipeline

_DUMP = (
    "`iree-compile --compile-to=stream --mlir-print-ir-before=iree-stream-refine-usage"
    " --mlir-print-ir-tree-dir=DIR` writes the IR that the steps start from, as its last dump"
)
_WAY_ON = {
    Stage.SOURCE: ("computes on tensors, outside of any dispatch", _DUMP),
    Stage.FLOW: ("is at the Flow stage", _DUMP),
    Stage.TENSORS: ("is in Stream's tensor phase", _DUMP),
    Stage.UNREFINED: ("has resources whose lifetime is still `*`", "run refine-usage first"),
    Stage.UNSCHEDULED: ("has work outside of execution regions", "run schedule-execution first"),
}


class Lowering(Step):
    """A step with a pipeline for Stream and one for HIVM. Either may be empty."""

    earliest: ClassVar[Stage]
    """The earliest stage of a Stream program that it takes."""

    def on_stream(self, stage: Stage) -> str:
        return ""

    def on_kernels(self) -> str:
        return ""

    def expand(self, op: Op) -> list[Pass | Nested]:
        stage, witness, has_kernels = progress(op)
        if witness and stage is not None and stage < self.earliest:
            what, way = _WAY_ON[stage]
            error = IRError(witness.location, f"{self.name} cannot take IR that {what}")
            raise error.note(Location(), way)
        pipelines = [
            self.on_stream(stage) if stage else "",
            self.on_kernels() if has_kernels else "",
        ]
        return [each for pipeline in pipelines for each in parse_pipeline(pipeline)]


def on_host(passes: str) -> str:
    """Passes for functions and initializers, which leave the executables alone."""
    return f"util.initializer({passes}),util.func({passes}),func.func({passes})"
