"""IREE's hardware abstraction layer: devices, buffers, command buffers, queues and executables."""

from pyrepro_opt.dialects.hal import affinity, devices, fences, targets, views

__all__ = ["affinity", "devices", "fences", "targets", "views"]

# Every Stream program names the modules above, but few name these, which are most of the dialect.
DEFERRED = ("tensors", "executables", "interface", "buffers", "queues", "channels", "commands")
