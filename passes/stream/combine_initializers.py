from __future__ import annotations

from collections import Counter

from pyrepro_opt.dialects.cf import Br
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.dialects.util.globals import GlobalStore
from pyrepro_opt.ir.interfaces import with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.pipeline import Pass, count


class CombineInitializers(Pass, name="iree-stream-combine-initializers"):
    """Makes one initializer of all, in their order, if two of them store to the same global.

    IREE makes a global immutable if only initializers store to it, and then refuses a second
    initializer that does. Its own pipeline has combined them before that.
    """

    def run(self, op: Op) -> None:
        initializers = [each for each in op.regions[0].entry.ops if isinstance(each, Initializer)]
        stores = Counter(name for each in initializers for name in _stored_by(each))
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


def _stored_by(initializer: Initializer) -> set[object]:
    return {op.symbol for each in with_callees([initializer]) for op in each.walk(GlobalStore)}
