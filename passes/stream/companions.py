"""Hands each resource on with values that say more of it, such as its timepoint.

That goes for private globals and functions, branches and `scf` ops. First all that receives a
resource gets its companions too, and an op that puts the two together. Then all that sends one
looks through such an op, and sends its parts.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.func import NamedFunction
from pyrepro_opt.dialects.scf.base import Construct
from pyrepro_opt.dialects.scf.branches import Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.util.globals import Global, GlobalAddress, GlobalLoad, GlobalStore
from pyrepro_opt.ir.attributes import SymbolRef, Type
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Branch, Call, Return, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.passes.stream.signatures import widened_properties


class Propagation:
    globals_come_first = False
    """Whether the companions of a global are loaded and stored before it, as IREE has some."""

    def companions(self, type: Type, following: Type | None) -> tuple[Type, ...]:
        """The types that must come after a value of this one."""
        raise NotImplementedError

    def add_globals(self, holder: Global) -> list[Global]:
        """Those that hold its companions. If there are none, it is left alone."""
        raise NotImplementedError

    def join(self, builder: Builder, value: Value, companions: Sequence[Value]) -> Op:
        """Makes an op of a value and its companions, and gives the value's uses to that."""
        raise NotImplementedError

    def parts(self, builder: Builder, value: Value) -> Sequence[Value]:
        """What is sent in its place: a value and its companions."""
        raise NotImplementedError

    def run(self, root: Op) -> None:
        functions = [each for each in host_functions(root) if not each.is_external]
        ops = [inner for function in functions for inner in _host_ops(function)]
        self._private = {op for op in ops if isinstance(op, NamedFunction) and not op.is_public}
        pointed_at = {op.target() for op in ops if isinstance(op, GlobalAddress)}
        accessed = [op.target() for op in ops if isinstance(op, GlobalLoad | GlobalStore)]
        self._globals: dict[Global | None, list[Global]] = {
            each: self.add_globals(each)
            for each in dict.fromkeys(accessed)
            if each and each not in pointed_at and not each.is_public
            if self.companions(each.global_type, None)
        }
        self.tentative: list[Op] = []
        """What `join` made at the top of the regions of `scf` ops."""
        for op in ops:
            self.receive(op)
        for function in functions:
            for op in _host_ops(function)[1:]:
                self.send(op)

    def receive(self, op: Op) -> None:
        if isinstance(op, GlobalLoad) and (holders := self._globals.get(op.target())):
            builder = Builder.after(op)
            at = Builder.before(op) if self.globals_come_first else builder
            loads = [
                at.create(GlobalLoad, symbol=_name(each), result=each.global_type)
                for each in holders
            ]
            self.join(builder, op.result, [each.result for each in loads])
        elif isinstance(op, NamedFunction) and op in self._private:
            old = op.signature
            self._widen_properties(op, old.inputs, old.outputs)
            op.function_type = FunctionType(self._widened(old.inputs), self._widened(old.outputs))
            self._widen_arguments(op.body.entry)
        elif self._calls_private(op):
            self._widen_properties(op, types_of(op.operands), types_of(op.results))
            self._widen_results(op)
        elif isinstance(op, For | While | Selection):
            for block in (region.entry for region in op.regions if region.blocks):
                self.tentative += self._widen_arguments(block)
            op = self._widen_results(op)
        for block in (block for region in op.regions for block in region.blocks[1:]):
            self._widen_arguments(block)

    def send(self, op: Op) -> None:
        builder = Builder.before(op)
        if isinstance(op, GlobalStore) and (holders := self._globals.get(op.target())):
            op.value, *companions = self.parts(builder, op.value)
            builder = builder if self.globals_come_first else Builder.after(op)
            for holder, value in zip(holders, companions, strict=True):
                builder.create(GlobalStore, symbol=_name(holder), value=value)
        elif self._calls_private(op) or (isinstance(op, Return) and op.parent in self._private):
            op.set_operands(self._sent(builder, op.operands))
        elif isinstance(op, Branch):
            for index in range(len(op.successors)):
                op.set_forwarded(index, self._sent(builder, list(op.edges())[index].sources))
        elif isinstance(op, For | While) or (
            op.is_terminator and isinstance(op.parent, For | While | Selection)
        ):
            op.set_operands(self._sent(builder, op.operands))  # Bounds and conditions have none.

    def _calls_private(self, op: Op) -> bool:
        return isinstance(op, Call) and op.target() in self._private

    def _groups(self, types: Sequence[Type]) -> list[tuple[Type, ...]]:
        pairs = zip(types, [*types[1:], None], strict=False)
        return [(type, *self.companions(type, following)) for type, following in pairs]

    def _widened(self, types: Sequence[Type]) -> tuple[Type, ...]:
        return tuple(chain.from_iterable(self._groups(types)))

    def _widen_properties(self, op: Op, inputs: Sequence[Type], outputs: Sequence[Type]) -> None:
        for key, value in widened_properties(
            op, self._groups(inputs), self._groups(outputs)
        ).items():
            op.set_property(key, value)

    def _widen_arguments(self, block: Block) -> list[Op]:
        builder, old = Builder(block, block.first), list(block.arguments)
        arguments, made = [], []
        for argument, (_, *types) in zip(old, self._groups(types_of(old)), strict=True):
            added = [block.add_argument(type, argument.location) for type in types]
            arguments += [argument, *added]
            if added:
                builder.location = argument.location
                made.append(self.join(builder, argument, added))
        block.set_arguments(arguments)
        return made

    def _widen_results(self, op: Op) -> Op:
        types = types_of(op.results)
        if (widened := self._widened(types)) == types:
            return op
        regions = [region.take() for region in op.regions]
        wider = type(op)(
            op.operands, widened, op.properties, op.attributes, regions, location=op.location
        )
        wider.move_before(op)
        places = list(accumulate(map(len, self._groups(types)), initial=0))
        op.replace_with([wider.results[place] for place in places[:-1]])
        builder = Builder.after(wider)
        for start, end in pairwise(places):
            if companions := wider.results[start + 1 : end]:
                self.join(builder, wider.results[start], companions)
                if isinstance(wider, Construct):  # IREE has these in reverse.
                    builder = Builder.after(wider)
        return wider

    def _sent(self, builder: Builder, values: Sequence[Value]) -> list[Value]:
        pairs = zip(values, self._groups(types_of(values)), strict=True)
        return [
            part
            for value, group in pairs
            for part in (self.parts(builder, value) if group[1:] else [value])
        ]


def _host_ops(op: Op) -> list[Op]:
    return [inner for inner in op.walk() if not isinstance(inner.parent, WorkRegion)]


def _name(variable: Global) -> SymbolRef:
    return SymbolRef((variable.sym_name,))
