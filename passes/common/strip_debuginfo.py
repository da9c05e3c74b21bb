from __future__ import annotations

from pyrepro_opt.ir.locations import UnknownLoc
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class StripDebugInfo(Pass, name="strip-debuginfo"):
    """Makes every location unknown. Our own diagnostics still point at the text that was read."""

    def run(self, op: Op) -> None:
        unknown = UnknownLoc()
        for inner in op.walk():
            inner.location = inner.location._replace(origin=unknown)
            for argument in (a for r in inner.regions for b in r.blocks for a in b.arguments):
                argument.set_location(argument.location._replace(origin=unknown))
        op.touch()
