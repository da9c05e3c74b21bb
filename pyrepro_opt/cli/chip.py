"""`--chip`: a kernel is planned for the chip that it is then run on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.dialects.hivm.machine import chip_named
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.pipeline import Nested, Pass


def for_chip(stages: Sequence[Pass | Nested], chip: str) -> list[Pass | Nested]:
    """Gives the option `chip` to each pass that has one and leaves it open."""
    try:
        chip_named(chip)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return [_with_chip(stage, chip) for stage in stages]


def _with_chip(stage: Any, chip: str) -> Pass | Nested:
    if isinstance(stage, Nested):
        return stage._replace(stages=for_chip(stage.stages, chip))
    is_open = "chip" in stage.options() and stage.chip is None
    given: Pass = type(stage)(**vars(stage) | {"chip": chip}) if is_open else stage
    return given
