"""Dispatches variants of bodies in place of steps, and keeps the module's executables in order."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch, AsyncOp
from pyrepro_opt.dialects.stream.executable import Executable
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.ir.attributes import SymbolRef, Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import fresh_name, references
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.shrinking.bodies import Body
from pyrepro_opt.passes.stream.shrinking.sequence import Step
from pyrepro_opt.passes.stream.shrinking.sizes import computed
from pyrepro_opt.passes.stream.shrinking.variants import (
    Number,
    Passed,
    Run,
    Variant,
    View,
    executable_for,
)
from pyrepro_opt.pipeline import count


class Binding(NamedTuple):
    """A range of a resource, or with only a type a fresh result."""

    resource: Value | Type
    size: Value
    offset: Value
    length: Value
    view: View = ()


def binding_of(step: Step, port: int, builder: Builder) -> Binding:
    """The one that the step has now."""
    storage, place, part, result = step.ports[port]
    value = result if place is None else step.op.operands[place]
    assert value is not None
    size = size_of(value, step.op)
    assert size is not None
    resource = storage.root.type if place is None else value
    return Binding(resource, size, builder.sum(part.offset), builder.sum(part.length))


class Operands:
    """The numbers that one dispatch passes besides those that it had."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[Symbolic, object], int] = {}

    def size(self, number: Symbolic) -> Number:
        """A constant size stays in the type, where it makes for faster code."""
        return self._passed(number, None) if number.constant is None else number.constant

    def start(self, number: Symbolic, role: object) -> Number:
        """An offset is passed even if it is constant, so that slices share their code."""
        return self._passed(number, role)

    def _passed(self, number: Symbolic, role: object) -> Passed:
        return Passed(self.numbers.setdefault((number, role), len(self.numbers)))


def _places(bindings: Sequence[Binding], shared: tuple[int, int] | None) -> dict[int, int]:
    """For each port, its binding in the new dispatch. Fresh results come last."""
    ports = range(len(bindings))
    homes = {shared[1]: shared[0]} if shared else {}
    own = [at for at in ports if at not in homes]
    own.sort(key=lambda at: not isinstance(bindings[at].resource, Value))
    return {at: own.index(homes.get(at, at)) for at in ports}


class Launcher:
    def __init__(self, root: Op, suffix: str) -> None:
        self._root, self._suffix = root, suffix
        self._names: dict[Variant, str] = {}
        self._replaced: dict[Op | None, None] = {}

    def launch(
        self,
        step: Step,
        bindings: Sequence[Binding],
        builder: Builder,
        axis: int | None = None,
        runs: tuple[Run, ...] = (),
        operands: Operands | None = None,
        shared: tuple[int, int] | None = None,
    ) -> dict[int, Value]:
        """Gives the result for each port that is written. The `shared` ports get one binding."""
        op, body, numbers = step.op, step.body, operands.numbers if operands else {}
        assert body is not None and isinstance(op, AsyncOp)
        places = _places(bindings, shared)
        own = sorted([at for at in places if not shared or at != shared[1]], key=places.__getitem__)
        given = [bindings[at] for at in own if isinstance(bindings[at].resource, Value)]
        passed = tuple([role is None for _, role in numbers])
        views = tuple([each.view for each in bindings])
        variant = Variant(
            body, views, tuple(places.values()), len(own) - len(given), axis, runs, passed
        )
        written = sorted(step.written, key=places.__getitem__)
        values = [computed(number, builder) for number, _ in numbers]
        sizes = [value for value, is_size in zip(values, passed, strict=True) if is_size]
        workload, uniforms = (
            (op.workload, op.passed_numbers()) if isinstance(op, AsyncDispatch) else ((), ())
        )
        targets = [bindings[own[places[at]]] for at in written]
        builder.location = op.location
        dispatch = builder.create(
            AsyncDispatch,
            affinity=op.affinity,
            entry_points=(self._entry_point(variant, op),),
            workload=[*workload, *sizes],
            resource_operands=[*[each.resource for each in given], *uniforms, *values],
            resource_operand_sizes=[each.size for each in given],
            resource_operand_offsets=[each.offset for each in given],
            resource_operand_ends=[builder.sum(each.offset, each.length) for each in given],
            resource_operand_lengths=[each.length for each in given],
            result_sizes=[each.size for each in targets],
            outputs=[each.resource for each in targets],
            tied_operands=tuple([places[at] if places[at] < len(given) else -1 for at in written]),
        )
        return dict(zip(written, dispatch.results, strict=True))

    def _entry_point(self, variant: Variant, user: Op) -> SymbolRef:
        if variant not in self._names:
            old = variant.body.export.parent
            is_own = old is not None and old.parent is self._root
            name = fresh_name(self._root, f"{variant.body.export.sym_name}_{self._suffix}")
            executable, block = executable_for(variant, name), self._root.regions[0].entry
            block.insert(executable, old if is_own else user.ancestor_in(block))
            for op in () if is_own else executable.walk():
                op.location = user.location
            self._names[variant] = name
            self.retire(variant.body)
            count("executables added")
        return SymbolRef((self._names[variant],) * 2)

    def retire(self, body: Body) -> None:
        """Notes that a dispatch of it is gone."""
        self._replaced[body.export.parent] = None

    def drop_unused(self) -> None:
        """Erases each executable whose last dispatch is gone. IREE cannot compile such a one."""
        if not self._replaced:
            return
        ops = [op for each in host_functions(self._root) for op in each.walk()]
        used = {name.path[0] for op in ops for name in references(op)}
        for old in self._replaced:
            is_own = isinstance(old, Executable) and old.parent is self._root and not old.is_public
            if old and is_own and old.symbol_name not in used:
                old.erase()
