from __future__ import annotations

from pyrepro_opt.dialects.flow.dispatch import Executable
from pyrepro_opt.ir.diagnostics import emit
from pyrepro_opt.ir.interfaces import Function, is_public
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class VerifyInput(Pass, name="iree-stream-verify-input"):
    """Fails at a `flow.executable` that returns a result, where it should store it to a binding."""

    def run(self, op: Op) -> None:
        for executable in op.walk(Executable):
            if any(f.signature.outputs and is_public(f) for f in executable.walk(Function)):
                # In IREE's words, which tests of other tools' output look for.
                why = "cannot be converted to stream because it contains public functions"
                emit(executable.error(f"{why} with a result").diagnostic)
                raise executable.error(
                    "is illegal for this phase of lowering in the stream dialect"
                )
