"""IREE's hardware abstraction layer: devices, buffers, command buffers, queues and executables."""

from pyrepro_opt.dialects.hal import (
    affinity,
    buffers,
    channels,
    commands,
    devices,
    executables,
    fences,
    interface,
    queues,
    targets,
    tensors,
    views,
)

__all__ = [
    "affinity", "buffers", "channels", "commands", "devices", "executables", "fences", "interface",
    "queues", "targets", "tensors", "views",
]  # fmt: skip
