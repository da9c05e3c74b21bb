"""HAL, from the views and fences at a program's edge down to command buffers and queues."""

from pyrepro_opt.run.semantics.hal import (
    buffers,
    commands,
    devices,
    executables,
    fences,
    queues,
    tensors,
    views,
)

__all__ = ["buffers", "commands", "devices", "executables", "fences", "queues", "tensors", "views"]
