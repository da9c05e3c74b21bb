from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.async_ops import AsyncConstant
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.pipeline import Pass, count


class SinkWeights(Pass, name="iree-stream-sink-weights"):
    """Uploads a weight where it is read, if only an initializer reads it, and only once.

    That is how a weight arrives that the model uses transposed or packed. Its global would keep the
    original for as long as the module lives.
    """

    def run(self, op: Op) -> None:
        accesses: dict[Global | None, list[GlobalAccess]] = {}
        for function in host_functions(op):
            for access in function.walk(GlobalAccess):
                accesses.setdefault(access.target(), []).append(access)
        for variable, (store, *loads) in accesses.items():
            is_hidden = variable and not variable.is_public and variable.initial_value is None
            if is_hidden and isinstance(store, GlobalStore) and len(loads) == 1:
                _sink(store, *loads)


def _sink(store: GlobalStore, load: GlobalAccess) -> None:
    upload = store.value.op
    if not (isinstance(upload, AsyncConstant) and isinstance(load, GlobalLoad)):
        return
    run_once = all(map(_always_runs_once, (store, load)))
    if run_once and len(store.value.users) == 1 and all(e.constant for e in upload.operands):
        store.erase()
        upload.move_before(load)
        builder = Builder.before(upload)
        upload.set_operands(
            [builder.constant(e.constant, e.type) for e in upload.operands if e.constant]
        )
        load.replace_with(upload.results)
        count("weights")


def _always_runs_once(op: Op) -> bool:
    return isinstance(op.parent, Initializer) and op.block is op.parent.regions[0].entry
