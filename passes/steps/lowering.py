"""What the four steps share: which passes a program gets."""

from __future__ import annotations

from typing import ClassVar

from pyrepro_opt.analysis.stage import Stage, expect_stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Nested, Pass, Step
from pyrepro_opt.pipeline.strings import parse_pipeline


class Lowering(Step):
    """A step with a pipeline for Stream and one for HIVM. Either may be empty."""

    earliest: ClassVar[Stage]
    """The earliest stage of a Stream program that it takes."""

    def on_stream(self, op: Op, stage: Stage) -> str:
        return ""

    def on_kernels(self) -> str:
        return ""

    def expand(self, op: Op) -> list[Pass | Nested]:
        stage, _, has_kernels = expect_stage(op, self.earliest, self.name)
        pipelines = [
            self.on_stream(op, stage) if stage else "",
            self.on_kernels() if has_kernels else "",
        ]
        return [each for pipeline in pipelines for each in parse_pipeline(pipeline)]


def on_host(passes: str) -> str:
    """Passes for functions and initializers, which leave the executables alone."""
    return f"util.initializer({passes}),util.func({passes}),func.func({passes})"
