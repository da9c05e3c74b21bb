"""Stream's canonicalizations."""

from pyrepro_opt.dialects.stream.patterns import (
    channels,
    closures,
    commands,
    copies,
    fills,
    resources,
    sinking,
    tensors,
    timepoints,
)

__all__ = [
    "channels",
    "closures",
    "commands",
    "copies",
    "fills",
    "resources",
    "sinking",
    "tensors",
    "timepoints",
]
