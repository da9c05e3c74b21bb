"""The option by which a pass works for another chip than its module's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pyrepro_opt.dialects.hivm.machine import UnknownChipError, targeting
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op

CHIP_HELP = "The chip to work for, in place of the module's target."


@contextmanager
def working_for(chip: str | None, op: Op, pass_name: str) -> Iterator[None]:
    try:
        with targeting(op.walk(Function) if chip else (), chip):
            yield
    except UnknownChipError as error:
        raise UsageError(f"{pass_name}: {error}") from None
