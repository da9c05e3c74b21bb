from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.cf import Br
from pyrepro_opt.dialects.stream.families import Copy
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.constants import FloatAttr, IntegerAttr
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.interfaces import Call, Function, is_public, with_callees
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.passes.common.inline import inline_call
from pyrepro_opt.pipeline import Pass, count

_DEEPEST_CALL = 4


class CombineInitializers(Pass, name="iree-stream-combine-initializers"):
    """If only initializers set a global, and do so twice, leaves one of them with one store.

    IREE makes such a global immutable, and then refuses the second store. An inline value counts as
    one. The pass must run while resources are values, before `materialize-copy-on-write`.
    """

    def run(self, op: Op) -> None:
        functions = list(host_functions(op))
        initializers = [each for each in functions if isinstance(each, Initializer)]
        later = [each for each in functions if is_public(each) and each not in initializers]
        callees = with_callees(initializers)[len(initializers) :]
        stores = _stores(initializers) + _stores(callees) * 2  # A callee may run more than once.
        later_stores = [s for each in with_callees(later) for s in each.walk(GlobalStore)]
        mutable = {each.target() for each in later_stores if not _stores_what_it_holds(each)}
        counts = Counter(each for each in stores if each not in mutable and not each.is_public)
        twice = [each for each, n in counts.items() if n + (each.initial_value is not None) > 1]
        for module in dict.fromkeys(each.parent for each in twice):
            own = [each for each in initializers if each.parent is module]
            if own:
                self.combine(own, [each for each in twice if each.parent is module])

    def combine(self, initializers: list[Initializer], variables: list[Global]) -> None:
        at = Builder(entry := initializers[0].regions[0].entry, entry.first, variables[0].location)
        for variable in variables:
            if isinstance(variable.initial_value, IntegerAttr | FloatAttr):
                value, variable.initial_value = at.constant(variable.initial_value), None
                at.create(GlobalStore, symbol=SymbolRef((variable.sym_name,)), value=value)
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
        _inline_stores(initializers[-1], set(variables))
        Canonicalize().run(initializers[-1])
        for block in initializers[-1].regions[0].blocks:
            _forward_stores(block)
        Canonicalize().run(initializers[-1])


def _stores(functions: Sequence[Function]) -> list[Global]:
    targets = [store.target() for each in functions for store in each.walk(GlobalStore)]
    return list(filter(None, targets))


def _stores_what_it_holds(store: GlobalStore) -> bool:
    """IREE drops such a store, which can leave the global to the initializers."""
    source = store.value.op
    while isinstance(source, Copy):
        source = source.operands[0].op
    return isinstance(source, GlobalLoad) and source.symbol is store.symbol


def _inline_stores(initializer: Initializer, variables: set[Global]) -> None:
    for _ in range(_DEEPEST_CALL):
        for call in initializer.walk(Call):
            callee = call.defined_target() if call.parent is initializer else None
            reached = with_callees([callee]) if callee else []
            used = {access.target() for each in reached for access in each.walk(GlobalAccess)}
            if callee and not variables.isdisjoint(used):
                inline_call(call, callee)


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
