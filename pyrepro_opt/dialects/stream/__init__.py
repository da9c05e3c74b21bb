"""IREE's Stream dialect: work on devices, from tensors through async ops to commands."""

from pyrepro_opt.dialects.stream import (
    async_ops,
    calls,
    channel,
    cmd,
    directives,
    encoded,
    executable,
    file,
    parameter,
    parameter_syntax,
    regions,
    resource,
    tensor,
    testing,
    timepoint,
)

__all__ = [
    "async_ops", "calls", "channel", "cmd", "directives", "encoded", "executable", "file",
    "parameter", "parameter_syntax", "regions", "resource", "tensor", "testing", "timepoint",
]  # fmt: skip
