"""What one op does to memory, by its declaration: which names it links, and what it overwrites."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from pyrepro_opt.dialects.util.globals import Global, GlobalAccess, GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.effects import Allocate, Effect, Free, Part, Unknown, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, ControlFlow, Forwarder, Function, Storing, is_public
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

Holder: TypeAlias = Value | Global
"""A name for some memory."""


class Link(NamedTuple):
    """`target` may name the memory of `source`, which `op` takes.

    None is whatever cannot be followed: the caller, or an op whose effects are not known.
    """

    source: Holder | None
    target: Holder | None
    op: Op
    is_must: bool = False
    """Whether it always does, as a view does. A choice, a call or a global only may."""
    part: Part = None


def type_of(holder: Holder) -> Type:
    return holder.global_type if isinstance(holder, Global) else holder.type


def links_of(op: Op) -> Sequence[Link]:
    """Between values of any type. Those of a call or a loop include the ways back out of it."""
    return () if op.only_reads_operands else memory_of(op)[0]


def overwritten_by(op: Op) -> Sequence[Value]:
    """The operands whose bytes the op itself may change or free.

    The ops in its regions, or in its callee, speak for themselves.
    """
    if not op.operands or op.only_reads_operands or _only_forwards(op):
        return ()
    return _overwritten(op, op.effects())


def memory_of(op: Op) -> tuple[Sequence[Link], Sequence[Value]]:
    """Both of those, from one look at its effects."""
    if isinstance(op, GlobalAccess):
        return _through_global(op), ()
    if isinstance(op, ControlFlow):
        edges = [(edge.op, zip(edge.sources, edge.targets, strict=True)) for edge in op.edges()]
        links = [Link(source, target, user) for user, pairs in edges for source, target in pairs]
        return links, overwritten_by(op)
    if isinstance(op, Forwarder) and (not isinstance(op, Call) or op.defined_target()):
        return [Link(source, target, op) for source, target in op.handovers()], overwritten_by(op)
    if isinstance(op, Function):
        is_entry = is_public(op) and not op.is_external
        return _crossing(op, op.regions[0].entry.arguments, op.returns()) if is_entry else (), ()
    effects = list(op.effects())
    links = [Link(e.source, e.result, op, True, e.part) for e in effects if isinstance(e, View)]
    if isinstance(op, Tied) and not links:  # Tensors are tied too, although they have no bytes.
        ties = zip(op.ties(), op.results, strict=True)
        links = [Link(tie, result, op, True) for tie, result in ties if tie]
    if isinstance(op, Storing):
        links += [Link(source, target, op) for source, target in op.transfers()]
    if Unknown in map(type, effects):
        links += [Link(a, b, op) for a in op.operands for b in op.results if _may_return(a, b)]
        blocks = [block for region in op.regions for block in region.blocks]
        given = [*op.results, *[argument for block in blocks for argument in block.arguments]]
        links += _crossing(op, given, [op, *[block.last for block in blocks if block.last]])
    return links, _overwritten(op, effects)


def _through_global(op: GlobalAccess) -> list[Link]:
    """One that is public, or whose address is taken, may be read and set out of sight."""
    variable, links = op.target(), []
    if isinstance(op, GlobalLoad):
        links.append(Link(variable, op.result, op))
    elif isinstance(op, GlobalStore):
        links.append(Link(op.value, variable, op))
    if variable and (variable.is_public or not links):
        links += Link(None, variable, variable), Link(variable, None, variable)
    return links


def _may_return(operand: Value, result: Value) -> bool:
    return operand.type is result.type and result.type.is_mutable


def _only_forwards(op: Op) -> bool:
    return isinstance(op, GlobalStore) or (isinstance(op, Call) and bool(op.defined_target()))


def _crossing(op: Op, entering: Sequence[Value], takers: Sequence[Op]) -> list[Link]:
    leaving = [Link(value, None, taker) for taker in takers for value in taker.operands]
    return [*[Link(None, value, op) for value in entering], *leaving]


def _overwritten(op: Op, effects: Iterable[Effect]) -> list[Value]:
    written: dict[Value, None] = {}
    for effect in effects:
        if isinstance(effect, Unknown):
            return [each for each in op.operands if each.type.is_mutable]
        if isinstance(effect, (Write, Free)) and isinstance(buffer := effect.buffer, Value):
            written.update({} if buffer.op is op else {buffer: None})
    return list(written)


def is_fresh(value: Value) -> bool:
    """Whether its op makes new memory for it."""
    effects = value.op.effects() if value.op else ()
    return any(isinstance(each, Allocate) and each.buffer is value for each in effects)
