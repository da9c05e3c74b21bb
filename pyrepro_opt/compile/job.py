"""What a compilation is asked for, and what it gives."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pyrepro_opt.compile.flags import Flags
from pyrepro_opt.ir.document import Document
from pyrepro_opt.pipeline.manager import Instrument

if TYPE_CHECKING:
    from pyrepro_opt.dialects.hivm.launch import Grid


class Job(NamedTuple):
    """`compile_file` says what these mean."""

    path: Path
    flags: Flags
    favor: str
    max_bytes: int | None
    dim: int | None
    emit: str
    verify: bool
    function: str | None
    inputs: Sequence[Any]
    parameters: Sequence[str]
    grid: Grid | None
    seed: int
    keep_as: Path
    """How the name starts of the folder that a failed check leaves."""
    watchers: Sequence[Instrument]


class Figure(NamedTuple):
    """One measure of a function in the vendor's own plan and in ours. None stands for unknown."""

    function: str
    measure: str
    unit: Literal["bytes", "seconds", "count"]
    theirs: float | None
    ours: float | None


class Check(NamedTuple):
    """A verification that went well."""

    runner: Literal["IREE's runtime", "numpy"]
    largest_difference: float
    """Between two elements, of all results and arguments after each call."""


class Compilation(NamedTuple):
    contents: bytes
    """The module, or the IR."""
    vendor: Literal["IREE", "Ascend"]
    plan: Document | None = None
    """What the steps made. None if the input or the flags left them nothing to do."""
    figures: Sequence[Figure] = ()
    dim: int | None = None
    """What the peaks take each dynamic dimension to be, if any depends on one that is not given."""
    check: Check | None = None
