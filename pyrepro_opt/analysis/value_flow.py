"""How a resource passes from one value to another: by ties, edges, choices, calls and globals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.async_ops import Invocation
from pyrepro_opt.dialects.stream.types import ResourceType, is_resource
from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.ties import UNTIED
from pyrepro_opt.ir.effects import Free, Unknown, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import (
    Call,
    Forwarder,
    Function,
    Return,
    function_of,
    is_public,
)
from pyrepro_opt.ir.op import Op

T = TypeVar("T")
Holder: TypeAlias = Value | Global
"""Something that names a resource's memory."""


class Link(NamedTuple):
    """`target` may name the memory of `source`. None is the world outside of the program."""

    source: Holder | None
    target: Holder | None


class ValueFlow:
    """It reads the IR as it is asked, so it stays right while no call or global access changes."""

    def __init__(self, root: Op) -> None:
        self.functions = list(host_functions(root))
        self.calls: dict[Function, list[Call]] = defaultdict(list)
        self.loads: dict[Global, list[GlobalLoad]] = defaultdict(list)
        self.stores: dict[Global, list[GlobalStore]] = defaultdict(list)
        self._addressed: set[Global] = set()
        self._calls_into: dict[Function, list[Call]] = {}
        self._links: dict[Op, tuple[object, object, list[Link]]] = {}
        """With the operands and the properties that the op had."""
        for op in self.ops():
            if isinstance(op, Call):
                if callee := op.target():
                    self.calls[callee].append(op)
            elif isinstance(op, GlobalAccess) and (variable := op.target()):
                if isinstance(op, GlobalLoad):
                    self.loads[variable].append(op)
                elif isinstance(op, GlobalStore):
                    self.stores[variable].append(op)
                else:
                    self._addressed.add(variable)

    def ops(self) -> list[Op]:
        """The host's functions, and all that is in them."""
        return [op for function in self.functions for op in function.walk()]

    def is_exposed(self, variable: Global) -> bool:
        """Whether more than its loads and stores can get at a global."""
        return variable.is_public or variable in self._addressed

    def with_calls(self, ops: Sequence[Op]) -> list[Op]:
        """These ops, and the calls during which one of them may run."""
        functions = dict.fromkeys(map(function_of, ops))
        return [*ops, *(call for each in functions if each for call in self._calls_running(each))]

    def _calls_running(self, function: Function) -> list[Call]:
        if function not in self._calls_into:
            callers = closure([function], lambda f: map(function_of, self.calls.get(f, ())))
            self._calls_into[function] = [call for f in callers for call in self.calls.get(f, ())]
        return self._calls_into[function]

    def links(self, op: Op) -> list[Link]:
        """Each way in which the op takes a resource and hands it on."""
        known = self._links.get(op)
        if known and known[0] is op.operands and known[1] is op.properties:
            return known[2]
        links = []
        for source, target in self._pairs(op):
            link = Link(_if_resource(source), _if_resource(target))
            if link.source or link.target:
                links.append(link)
        if not (op.regions or isinstance(op, Forwarder)):  # Else they depend on other ops too.
            self._links[op] = op.operands, op.properties, links
        return links

    def _pairs(self, op: Op) -> Iterable[tuple[Holder | None, Holder | None]]:
        if only_reads(op):
            return ()
        if isinstance(op, GlobalLoad):
            return [(op.target(), op.result)]
        if isinstance(op, GlobalStore):
            return [(op.value, op.target())]
        if isinstance(op, Forwarder) and (not isinstance(op, Call) or op.defined_target()):
            return op.handovers()
        if isinstance(op, Function):
            if op.is_external or not is_public(op):
                return ()
            returned = [value for end in op.returns() for value in end.operands]
            return _crossing(op.regions[0].entry.arguments, returned)
        effects = list(op.effects())
        if any(isinstance(effect, Unknown) for effect in effects):
            arguments = [a for region in op.regions for b in region.blocks for a in b.arguments]
            ends = [b.last for region in op.regions for b in region.blocks if b.last]
            taken = [value for each in (op, *ends) for value in each.operands]
            return _crossing([*op.results, *arguments], taken)
        return [(effect.source, effect.result) for effect in effects if isinstance(effect, View)]

    def _forwarders(self, user: Op) -> Sequence[Op]:
        """The ops whose links may start at the user's operands."""
        if not user.is_terminator or user.successors or (parent := user.parent) is None:
            return (user,)
        if isinstance(user, Return) and isinstance(parent, Function):
            return (parent, *self.calls.get(parent, ()))
        return (parent,)

    def targets(self, holder: Holder) -> list[Holder | None]:
        """What it is handed to next."""
        if isinstance(holder, Global):
            loaded: list[Holder | None] = [_if_resource(op.result) for op in self.loads[holder]]
            return [*loaded, None] if self.is_exposed(holder) else loaded
        return [
            link.target
            for user in holder.users
            for op in self._forwarders(user)
            for link in self.links(op)
            if link.source is holder
        ]

    def hands_on(self, user: Op, value: Value) -> bool:
        """Whether the user gives the value's memory another name, or to the outside."""
        return any(link.source is value for op in self._forwarders(user) for link in self.links(op))

    def sources(self, holder: Holder) -> list[Holder | None]:
        """What it is handed from. Empty for fresh memory."""
        if isinstance(holder, Global):
            stored: list[Holder | None] = [_if_resource(op.value) for op in self.stores[holder]]
            return [*stored, None] if self.is_exposed(holder) else stored
        return [
            link.source
            for op in self._givers(holder)
            for link in self.links(op)
            if link.target is holder
        ]

    def _givers(self, value: Value) -> Sequence[Op]:
        if value.op:
            return (value.op,)
        block = value.block
        assert block.region is not None and block.parent is not None
        if block is not block.region.entry:
            return [each.terminator for each in block.region.blocks if block in each.successors]
        calls = self.calls.get(block.parent, ()) if isinstance(block.parent, Function) else ()
        return (block.parent, *calls)

    def downstream(self, holders: Iterable[Holder]) -> list[Holder]:
        """These, and all that they are ever handed to."""
        return closure(holders, self.targets)

    def upstream(self, holders: Iterable[Holder]) -> list[Holder]:
        """These, and all that they ever come from."""
        return closure(holders, self.sources)

    def aliases(self, holder: Holder) -> list[Holder]:
        """All that may ever name the same memory."""
        return self.downstream(self.upstream([holder]))

    def exits(self, holder: Holder) -> list[Op]:
        """The ops that hand it to the outside. An exposed global does so itself."""
        if isinstance(holder, Global):
            return [holder] if self.is_exposed(holder) else []
        leaving = Link(holder, None)
        return [
            user
            for user in holder.users
            if any(leaving in self.links(op) for op in self._forwarders(user))
        ]


def writers(holder: Holder) -> list[Op]:
    """The ops that may change, or free, its memory by this very name."""
    if isinstance(holder, Global):
        return []
    return [user for user in holder.users if holder in written_by(user)]


def written_by(op: Op) -> Sequence[Value]:
    """The operands that the op itself may write to. A callee's ops speak for themselves."""
    if only_reads(op) or (isinstance(op, Call) and op.defined_target()):
        return ()
    written: list[Value] = []
    for effect in op.effects():
        if isinstance(effect, Unknown):
            return op.operands
        if isinstance(effect, (Write, Free)) and effect.buffer in op.operands:
            assert isinstance(effect.buffer, Value)
            written.append(effect.buffer)
    return written


def only_reads(op: Op) -> bool:
    """Whether it is the commonest op: a dispatch or call that hands on and writes no operand."""
    return isinstance(op, Invocation) and max(op.tied_operands or (UNTIED,)) == UNTIED


def _if_resource(holder: Holder | None) -> Holder | None:
    if isinstance(holder, Global):
        return holder if isinstance(holder.global_type, ResourceType) else None
    return holder if holder and is_resource(holder) else None


def _crossing(
    entering: Iterable[Value], leaving: Iterable[Value]
) -> list[tuple[Holder | None, Holder | None]]:
    return [*((None, value) for value in entering), *((value, None) for value in leaving)]
