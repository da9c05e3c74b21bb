"""Where the host's loops, branches and calls may lead to a write in place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder, links_of, overwritten_by
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, Return, function_of, is_public
from pyrepro_opt.ir.op import Op


class Writes:
    def __init__(self, aliases: Aliases) -> None:
        self.aliases = aliases
        loads: dict[Global, list[Op]] = defaultdict(list)
        for load in [op for op in aliases.ops if isinstance(op, GlobalLoad)]:
            if aliases.leads_to_write(load.result) and (variable := load.target()):
                loads[variable].append(load)
        self._globals: dict[Op, list[Holder]] = defaultdict(list)
        """Those that are loaded to be written, somewhere in an op's regions or its callees."""
        for variable, found in loads.items():
            for op in closure(found, self._around)[len(found) :]:
                self._globals[op].append(variable)

    def _around(self, op: Op) -> Sequence[Op | None]:
        return self.aliases.calls[op] if isinstance(op, Function) else [op.parent]

    def through(self, op: Op) -> Sequence[Holder]:
        """The names from outside whose memory may be written while the op runs."""
        if not (op.regions or isinstance(op, Call)):
            return overwritten_by(op)
        inside, set_of = op.walk(), self.aliases.set_of
        sets = {
            set_of(value)
            for inner in inside
            for value in (inner.operands if isinstance(inner, Call) else overwritten_by(inner))
        }
        outside = {v for v in op.used_values() if v.type.is_mutable and set_of(v) in sets}
        used = [(user, value) for user in inside for value in user.operands if value in outside]
        written = {value: None for user, value in used if self.may_change(user, value)}
        return [*written, *self._globals.get(op, ())]

    def may_change(self, user: Op, value: Value) -> bool:
        """Whether the op writes its operand, or gives it a name under which it may be written."""
        if user.is_terminator:
            leaves = (
                isinstance(user, Return) and (caller := function_of(user)) and is_public(caller)
            )
            return not leaves and bool(self.aliases.set_of(value).writers)
        names = [link.target for link in links_of(user) if link.source is value and link.target]
        return value in overwritten_by(user) or any(map(self.aliases.leads_to_write, names))

    def under_other_names(self, value: Value) -> bool:
        """Whether its memory may be written by way of a name that does not come from it."""
        aliases = self.aliases
        if not (writers := aliases.set_of(value).writers):
            return False
        start: list[Holder] = [value]
        views = closure(start, lambda v: [k.source for k in aliases.sources(v) if k.is_must])
        own = {*views, *aliases.downstream(start)}
        written = (each for op in writers if op.block for each in overwritten_by(op))
        return any(each not in own and aliases.may_alias(each, value) for each in written)
