from __future__ import annotations

from collections import Counter

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.cf import Br
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.dialects.util.globals import GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.interfaces import Call, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.pipeline import Pass, count


class CombineInitializers(Pass, name="iree-stream-combine-initializers"):
    """If initializers store to a global twice, makes one of them all, and keeps the last store.

    IREE makes a global immutable if only initializers store to it, and then refuses a second store.
    It must run while resources are still values, before `materialize-copy-on-write`.
    """

    def run(self, op: Op) -> None:
        initializers = [each for each in host_functions(op) if isinstance(each, Initializer)]
        for module in dict.fromkeys(each.parent for each in initializers):
            self.combine([each for each in initializers if each.parent is module])

    def combine(self, initializers: list[Initializer]) -> None:
        functions = with_callees(initializers)
        stores = Counter(store.symbol for each in functions for store in each.walk(GlobalStore))
        if max(stores.values(), default=0) < 2:
            return
        starts = [each.regions[0].entry for each in initializers]
        for each, following in zip(initializers, starts[1:], strict=False):
            for end in each.returns():
                Builder.before(end).create(Br, arguments=(), dest=following)
                end.erase()
        for block in [block for each in initializers for block in each.regions[0].blocks]:
            initializers[-1].regions[0].insert(block)
        for each in initializers[:-1]:
            each.erase()
            count("combined")
        Canonicalize().run(initializers[-1])
        for block in initializers[-1].regions[0].blocks:
            _forward_stores(block)


def _forward_stores(block: Block) -> None:
    latest: dict[SymbolRef, GlobalStore] = {}
    for op in block.ops:
        if isinstance(op, GlobalStore):
            if op.symbol in latest:
                latest[op.symbol].erase()
            latest[op.symbol] = op
        elif isinstance(op, GlobalLoad):
            if op.symbol in latest:
                op.replace_with([latest[op.symbol].value])
        else:
            reached = with_callees(filter(None, [call.target() for call in op.walk(Call)]))
            for access in [found for each in (op, *reached) for found in each.walk(GlobalAccess)]:
                latest.pop(access.symbol, None)
