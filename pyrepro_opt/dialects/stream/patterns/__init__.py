"""Stream's canonicalizations."""

from pyrepro_opt.dialects.stream.patterns import (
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
    "closures",
    "commands",
    "copies",
    "fills",
    "resources",
    "sinking",
    "tensors",
    "timepoints",
]
