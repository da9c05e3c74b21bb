from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.types import ResourceType
from pyrepro_opt.dialects.util.globals import GlobalAccess, GlobalStore
from pyrepro_opt.ir.interfaces import function_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.pipeline import Pass, count


class DropUnreadGlobals(Pass, name="iree-stream-drop-unread-globals"):
    """Removes the stores to private resource globals that nothing reads, and the work behind them.

    IREE would do so later, and then stop at an executable that is no longer dispatched.
    """

    def run(self, op: Op) -> None:
        while stores := _unread(op):
            functions = dict.fromkeys(filter(None, map(function_of, stores)))
            for store in stores:
                store.erase()
                count("stores")
            for function in functions:
                Canonicalize().run(function)


def _unread(root: Op) -> list[GlobalStore]:
    accesses = [op for function in host_functions(root) for op in function.walk(GlobalAccess)]
    read = {op.target() for op in accesses if not isinstance(op, GlobalStore)}
    return [
        op
        for op in accesses
        if isinstance(op, GlobalStore) and (variable := op.target()) and variable not in read
        if isinstance(variable.global_type, ResourceType) and not variable.is_public
    ]
