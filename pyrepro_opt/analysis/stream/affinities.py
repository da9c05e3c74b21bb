"""On which devices each op runs and each tensor or resource lives, from the few that say so.

Work runs where its operands are made. What takes no operands, such as a constant or a global, goes
where it is used.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.links import links_of
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.flow.collectives import ChannelDefault
from pyrepro_opt.dialects.flow.tensors import Targeted, TensorBarrier, TensorTieShape
from pyrepro_opt.dialects.hal.tensors import Pinning
from pyrepro_opt.dialects.iree_tensor_ext import Reinterpretation
from pyrepro_opt.dialects.stream.families import Placed
from pyrepro_opt.dialects.stream.types import ResourceType
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad, GlobalStore
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Structured
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import TensorType

STATED = "stream.affinity"
"""The attribute that places an op, or all that is inside it."""
_DEFAULT = "stream.affinity.default"
_MADE, _USED = "made", "used"


def has_affinity(type: Type) -> bool:
    return isinstance(type, TensorType | ResourceType)


def is_placed(op: Op) -> bool:
    """Whether it runs on a device."""
    if isinstance(op, Placed | Pinning | ChannelDefault):
        return True
    if isinstance(op, Reinterpretation | TensorTieShape):
        return False
    is_work = op.name.startswith("flow.") or op.constant() is not None
    return is_work and any(has_affinity(result.type) for result in op.results)


def _pins(op: Op) -> bool:
    return isinstance(op, Pinning | TensorBarrier) or (isinstance(op, Placed) and op.pins_affinity)


def _stated(op: Op) -> Attribute | None:
    if isinstance(op, Targeted):
        return op.target
    if isinstance(op, Placed | Pinning) and op.affinity:
        return op.affinity
    around = op.ancestor(Placed)
    return _stated(around) if around else op.inherited(STATED)


def default_affinity(op: Op) -> Attribute | None:
    """Where an op runs if nothing else places it."""
    return op.inherited(_DEFAULT)


def declared_affinity(op: Op) -> Attribute | None:
    """Where the op, or what is around it, says that it runs."""
    return _stated(op) or default_affinity(op)


class Affinities:
    """Each answer is sorted. It is empty where nothing but the module's default applies."""

    def __init__(self, root: Op) -> None:
        # The nodes are ops, and pairs of a value with _MADE or _USED.
        self._found: dict[Hashable, set[Attribute]] = defaultdict(set)
        self._feeds: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._pinned: dict[Value, set[Attribute]] = defaultdict(set)
        ops = [op for function in host_functions(root) for op in function.walk()]
        placed = [op for op in ops if is_placed(op)]
        loads = [op for op in ops if isinstance(op, GlobalLoad) and has_affinity(op.result.type)]
        variables = [op for op in root.regions[0].entry.ops if isinstance(op, Global)]
        self._stated = {op: where for op in (*placed, *variables) if (where := _stated(op))}
        if not self._stated:
            return
        for op, where in self._stated.items():
            self._found[op].add(where)
        for op in placed:
            self._connect_work(op)
        self._connect_globals(loads, [op for op in ops if isinstance(op, GlobalStore)])
        passed = [pair for op in ops for pair in _handed_on(op) if has_affinity(pair[0].type)]
        for source, target in passed:
            if not self._moves(target.op):
                self._feeds[source, _MADE].append((target, _MADE))
            self._feeds[target, _USED].append((source, _USED))
        self._propagate()
        self._pin(placed, passed)

    def of_op(self, op: Op) -> list[Attribute]:
        """Where an op runs, or where a global lives."""
        return self._sorted(op)

    def origins(self, value: Value) -> list[Attribute]:
        """Where it may have been made."""
        return self._sorted((value, _MADE))

    def pins(self, value: Value) -> list[Attribute]:
        """Where it must be for an import or an export."""
        return sorted(self._pinned.get(value, ()), key=str)

    def homes(self, value: Value) -> list[Attribute]:
        """Where it is pinned, or else where it is made."""
        return self.pins(value) or self.origins(value)

    def visits(self, value: Value) -> list[Attribute]:
        """All the places that make, use or pin it."""
        places = {*self.homes(value), *self.origins(value), *self._sorted((value, _USED))}
        return sorted(places, key=str)

    def _sorted(self, node: Hashable) -> list[Attribute]:
        found = self._found.get(node, ())
        return sorted(found, key=str) if len(found) > 1 else list(found)

    def _moves(self, op: Op | None) -> bool:
        """Whether its operands will be brought to it, so even its tied results are made there."""
        return op is not None and op in self._stated and op.dialect == "flow"

    def _connect_work(self, op: Op) -> None:
        operands = [each for each in op.operands if has_affinity(each.type)]
        results = [each for each in op.results if has_affinity(each.type)]
        if isinstance(op, Placed) and isinstance(op, Tied) and not op.pins_affinity:
            # A resource that is written in place stays where it is, whoever writes it.
            results = [each for each in results if not op.tied_operand(each)]
        self._feeds[op] += [(operand, _USED) for operand in operands]
        if isinstance(op, Placed) and op.result_affinity not in (None, op.affinity):
            for result in results:
                self._found[result, _MADE].add(op.result_affinity)
        else:
            self._feeds[op] += [(result, _MADE) for result in results]
        if op not in self._stated:
            for node in [(v, _MADE) for v in operands] or [(v, _USED) for v in results]:
                self._feeds[node].append(op)

    def _connect_globals(self, loads: list[GlobalLoad], stores: list[GlobalStore]) -> None:
        """A global is read more often than it is written, so its readers place it."""
        read = set()
        for load in loads:
            read.add(variable := load.target())
            self._feeds[variable].append((load.result, _MADE))
            if variable and variable not in self._stated:
                self._feeds[load.result, _USED].append(variable)
        for store in stores:
            self._feeds[variable := store.target()].append((store.value, _USED))
            if variable and variable not in read and variable not in self._stated:
                self._feeds[store.value, _MADE].append(variable)

    def _propagate(self) -> None:
        pending = list(self._found)
        while pending:
            known = self._found[node := pending.pop()]
            for fed in self._feeds.get(node, ()):
                if not known <= self._found[fed]:
                    self._found[fed] |= known
                    pending.append(fed)

    def _pin(self, placed: list[Op], passed: list[tuple[Value, Value]]) -> None:
        later: dict[Value, list[Value]] = defaultdict(list)
        earlier: dict[Value, list[Value]] = defaultdict(list)
        for source, target in passed:
            later[source].append(target)
            earlier[target].append(source)
        pins: dict[Attribute, list[Op]] = defaultdict(list)
        for op in placed:
            if _pins(op) and op in self._stated:
                pins[self._stated[op]].append(op)
        for where, ops in pins.items():
            before = closure([v for op in ops for v in op.operands], earlier.__getitem__)
            after = closure([v for op in ops for v in op.results], later.__getitem__)
            for value in (*before, *after):
                self._pinned[value].add(where)


def _handed_on(op: Op) -> list[tuple[Value, Value]]:
    """The pairs of values that are the same tensor before and after an op."""
    if isinstance(op, TensorTieShape | TensorBarrier):
        return [(op.operand, op.result)]
    is_entered = isinstance(op, Structured) and any(map(op.always_runs, op.regions))
    return [
        (source, target)
        for source, target, user, *_ in links_of(op)
        if isinstance(source, Value) and isinstance(target, Value) and has_affinity(target.type)
        if not (is_entered and user is op and target.op is op)
    ]
