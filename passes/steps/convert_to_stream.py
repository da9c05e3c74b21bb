from __future__ import annotations

from pyrepro_opt.analysis.stage import Stage
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.steps.lowering import Lowering, on_host

TO_TENSORS = (
    "iree-stream-clone-to-consumers",
    "iree-stream-conversion{static-sizes=false share-initializers=true simplify=true}",
    "iree-stream-verify-lowering-to-tensors",
)
TO_ASYNC = (
    on_host("canonicalize"),
    "iree-stream-specialize-encodings",
    on_host("iree-stream-encode-host-tensors"),
    "iree-stream-encode-device-tensors",
    "iree-stream-materialize-encodings",
    on_host("iree-stream-verify-lowering-to-async-resources,canonicalize,cse"),
    "iree-stream-combine-initializers",
    on_host("iree-stream-materialize-copy-on-write"),
    "iree-stream-drop-unread-globals",
    "iree-stream-elide-async-copies",
    "iree-stream-sink-weights",
    on_host("canonicalize,iree-stream-emplace-allocations"),
    "symbol-dce",  # IREE cannot finish an executable that nothing dispatches.
)


class ConvertToStream(Lowering, name="convert-to-stream"):
    """Takes what `iree-compile --compile-to=flow` writes to where `refine-usage` starts."""

    earliest = Stage.FLOW

    def on_stream(self, op: Op, stage: Stage) -> str:
        if stage > Stage.TENSORS:
            return ""
        return ",".join(TO_TENSORS + TO_ASYNC if stage is Stage.FLOW else TO_ASYNC)
