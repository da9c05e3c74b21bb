"""IREE's pipeline from Flow to what `iree-compile --compile-from=stream` takes, and its parts.

Each part ends at the same stage as in IREE. On the way it takes our steps, so its plan is ours.
"""

from __future__ import annotations

from typing import Literal

from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.convert_to_stream import TO_ASYNC, TO_TENSORS
from pyrepro_opt.passes.steps.lowering import on_host
from pyrepro_opt.passes.stream.dump_statistics import DumpStatistics
from pyrepro_opt.pipeline import Nested, Pass, Step, option
from pyrepro_opt.pipeline.strings import parse_pipeline

_CLEANUP = on_host("canonicalize,cse")


class _Pipeline(Step):
    initialization_mode: Literal["sync", "async"] = option(
        "sync", "`async` lets a module's loading end before its initializers' work does."
    )
    optimize_bindings: bool = option(True, "Whether to fuse the bindings of dispatches.")

    dump_statistics_format: Literal["pretty", "verbose", "csv"] | None = option(
        None, "Has the whole pipeline run `iree-stream-dump-statistics` on its commands."
    )
    dump_statistics_file: str = option("", "Where it writes those.")

    def passes(self) -> list[str]:
        raise NotImplementedError

    def expand(self, op: Op) -> list[Pass | Nested]:
        return parse_pipeline(",".join(self.passes()))


class CleanupPipeline(_Pipeline, name="iree-stream-cleanup-pipeline"):
    """Simplifies the host's code and its globals."""

    def passes(self) -> list[str]:
        return [_CLEANUP, "iree-util-fold-globals"]


class TensorPipeline(_Pipeline, name="iree-stream-tensor-transformation-pipeline"):
    """Lowers Flow to `stream.tensor` ops."""

    def passes(self) -> list[str]:
        return ["iree-stream-verify-input", *TO_TENSORS, _CLEANUP]


class AsyncPipeline(_Pipeline, name="iree-stream-async-transformation-pipeline"):
    """Lowers `stream.tensor` ops to `stream.async` ops in execution regions."""

    def passes(self) -> list[str]:
        return [
            *TO_ASYNC,
            "refine-usage",
            "iree-stream-verify-async-access-ranges",
            "iree-stream-place-transfer-executions",
            "schedule-execution",
            "inject-sync",
            *["iree-stream-sync-initializers"] * (self.initialization_mode == "sync"),
            "iree-stream-materialize-builtins",
            "iree-stream-verify-lowering-to-async",
        ]


class CmdPipeline(_Pipeline, name="iree-stream-cmd-transformation-pipeline"):
    """Lowers `stream.async` ops to commands on planned memory."""

    def passes(self) -> list[str]:
        return [
            "reuse-allocations",
            "iree-util-propagate-subranges",
            "iree-stream-cleanup-pipeline",
            "iree-stream-annotate-constant-transient-size",
            "iree-stream-verify-lowering-to-cmd",
        ]


class OptimizationPipeline(_Pipeline, name="iree-stream-optimization-pipeline"):
    """Readies commands for HAL: tells kernels about their arguments, and packs those in words."""

    def passes(self) -> list[str]:
        return [
            on_host("convert-scf-to-cf"),
            "iree-stream-cleanup-pipeline",
            "iree-stream-elide-timepoints",
            *["iree-stream-fuse-dispatch-bindings"] * self.optimize_bindings,
            "iree-stream-annotate-dispatch-arguments",
            "iree-stream-annotate-dispatch-assumptions",
            "iree-stream-pack-dispatch-operands",
            _CLEANUP,
            "iree-stream-fold-uniform-operands",
            "iree-stream-pin-forwarded-awaits",  # A callee may now return one size twice.
        ]


class TransformationPipeline(_Pipeline, name="iree-stream-transformation-pipeline"):
    """Runs the tensor, async, cmd, optimization and cleanup pipelines."""

    def expand(self, op: Op) -> list[Pass | Nested]:
        options, form = vars(self), self.dump_statistics_format
        return [
            *[part(**options) for part in (TensorPipeline, AsyncPipeline, CmdPipeline)],
            *(
                [DumpStatistics(output_format=form, output_file=self.dump_statistics_file)]
                if form
                else []
            ),
            *[part(**options) for part in (OptimizationPipeline, CleanupPipeline)],
            *parse_pipeline("symbol-dce"),
        ]
