"""IREE's passes that lead to machine code. Here they only say how to hand the program over."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self

from pyrepro_opt.ir.diagnostics import IRError, Location
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class LeftToIree(Pass):
    hand_off = (
        "after convert-to-hal, run"
        " `iree-compile --compile-from=executable-sources FILE -o program.vmfb`"
    )

    @classmethod
    def configured(cls, given: Mapping[str, str | None]) -> Self:
        return cls()  # Whatever IREE's options say, the answer is the same.

    def run(self, op: Op) -> None:
        error = IRError(op.location, f"{self.name} leads to machine code, which is IREE's job")
        raise error.note(Location(), self.hand_off)


class Instrument(LeftToIree, name="iree-hal-materialize-dispatch-instrumentation"):
    """Left to IREE: makes dispatches record what they do."""

    hand_off = (
        "in place of convert-to-hal, run `iree-opt --iree-stream-optimization-pipeline FILE |"
        " iree-compile --compile-from=stream --iree-hal-instrument-dispatches=16mib"
        " - -o program.vmfb`"
    )


class Configure(LeftToIree, name="iree-hal-configure-executables"):
    """Left to IREE: chooses how each executable is tiled."""


class ConfigureTarget(LeftToIree, name="iree-hal-configure-target-executable-variants"):
    """Left to IREE: chooses how the variants of one target are tiled."""


class Translate(LeftToIree, name="iree-hal-translate-all-executables"):
    """Left to IREE: lowers each executable to its target's dialect."""


class TranslateTarget(LeftToIree, name="iree-hal-translate-target-executable-variants"):
    """Left to IREE: lowers the variants of one target to its dialect."""


class Serialize(LeftToIree, name="iree-hal-serialize-all-executables"):
    """Left to IREE: compiles each executable to a binary."""


class SerializeTarget(LeftToIree, name="iree-hal-serialize-target-executables"):
    """Left to IREE: compiles the variants of one target to binaries."""
