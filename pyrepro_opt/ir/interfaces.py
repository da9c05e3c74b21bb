"""Families of ops that passes treat alike, whatever their dialect."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, ClassVar

from pyrepro_opt.ir.attributes import SymbolRef, Type
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Effect
from pyrepro_opt.ir.fields import Operands, OptionalProperty, Property
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.kinds import SYMBOL_NAME, VISIBILITY
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import resolve
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import FunctionType, bit_width

if TYPE_CHECKING:
    from pyrepro_opt.ir.formulas import N, Terms

_type_of = attrgetter("type")


def expect_types(op: Op, what: str, values: Sequence[Value], wanted: Sequence[Type]) -> None:
    """Raises unless `values` have just these types. `what` is a noun for one of them."""
    if len(values) != len(wanted):
        raise op.error(f"needs {counted(len(wanted), what)}, but has {len(values)}")
    for index, value in enumerate(values):
        if value.type is not wanted[index]:
            raise op.error(f"{what} #{index} must be {wanted[index]}, but is {value.type}")


def types_of(values: Iterable[Value]) -> tuple[Type, ...]:
    return tuple(map(_type_of, values))


class Symbol(Op):
    sym_name = Property(SYMBOL_NAME)
    sym_visibility = OptionalProperty(VISIBILITY)

    @property
    def is_public(self) -> bool:
        return self.sym_visibility in (None, "public")


def is_public(op: Op) -> bool:
    return isinstance(op, Symbol) and op.is_public


class _Inlinable(Op):
    @property
    def allows_inlining(self) -> bool:
        policy = self.properties.get("inlining_policy") or self.attributes.get("inlining_policy")
        is_allowed = policy is None or str(policy) == "#util.inline.always"
        return is_allowed and "no_inline" not in self.properties


class Function(_Inlinable):
    """A function or an initializer: what a function pass runs on. Its first region is its body."""

    is_isolated = True

    @property
    def signature(self) -> FunctionType:
        type = self.properties.get("function_type")
        return type if isinstance(type, FunctionType) else FunctionType((), ())

    @property
    def is_external(self) -> bool:
        return not self.regions[0].blocks

    def returns(self) -> list[Return]:
        return [block.last for block in self.regions[0].blocks if isinstance(block.last, Return)]

    def verify(self) -> None:
        if not self.is_external:
            expect_types(self, "argument", self.regions[0].entry.arguments, self.signature.inputs)
        elif isinstance(self, Symbol) and self.is_public:
            raise self.error("has no body, so it cannot be public")


def function_of(inner: Value | Op) -> Function | None:
    """The one that it is, or is in."""
    op = inner.block.parent if isinstance(inner, Value) else inner
    while not (op is None or isinstance(op, Function)):
        op = op.parent
    return op


class Return(Op):
    """Leaves a function with its operands."""

    is_terminator = True

    def verify(self) -> None:
        if isinstance(function := self.parent, Function):
            expect_types(self, "operand", self.operands, function.signature.outputs)


class FillsRange(Op):
    """Repeats a scalar over the bytes that it writes, which start and end at a multiple of it."""

    repeats: ClassVar[str] = "value"
    """The field of the scalar."""

    @property
    def pattern_width(self) -> int:
        """In bytes."""
        return -(-(bit_width(getattr(self, self.repeats).type) or 8) // 8)


class CopiesRange(Op):
    """Reads one range of bytes and then writes another, which must not overlap the first."""


class Fallible(Op):
    """Stops the program unless its operands are right: an assertion, a division."""

    precondition: ClassVar[str | None] = None
    """What it needs, as a clause. None for an assertion, whose very job is to stop the program."""

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        """None unless that follows from `constant`, which gives the integers that are known."""
        return None


class Forwarder(Op):
    """An op that gives values other names and leaves them as they are: a select, a call, a jump."""

    def handovers(self) -> list[tuple[Value, Value]]:
        """Each value that it may hand on, with the result or argument that this becomes."""
        raise NotImplementedError


class Storing(Op):
    """An op that puts values into a container, such as a list, or takes them out."""

    def transfers(self) -> list[tuple[Value, Value]]:
        """Each value with the container that now holds it, or each container with its item."""
        raise NotImplementedError


class Call(_Inlinable, Forwarder):
    """Calls the function that its `callee` property names."""

    @property
    def callee_name(self) -> SymbolRef:
        name = self.properties["callee"]
        assert isinstance(name, SymbolRef)
        return name

    @property
    def call_arguments(self) -> Sequence[Value]:
        return self.operands

    def target(self) -> Function | None:
        """The callee, unless it is outside of the text that was read."""
        return resolve(self, self.callee_name, Function, "a function")

    def defined_target(self) -> Function | None:
        """The callee, if its body is there to be followed."""
        callee = self.target()
        return callee if callee and not callee.is_external else None

    def handovers(self) -> list[tuple[Value, Value]]:
        """Those into the callee's body and out of it. Without a body, none is known."""
        pairs: list[tuple[Value, Value]] = []
        if callee := self.defined_target():
            pairs += zip(self.call_arguments, callee.regions[0].entry.arguments, strict=True)
            for end in callee.returns():
                pairs += zip(end.operands, self.results, strict=True)
        return pairs

    def verify_symbols(self) -> None:
        if function := self.target():
            expect_types(self, "argument", self.call_arguments, function.signature.inputs)
            expect_types(self, "result", self.results, function.signature.outputs)


def callees_of(function: Function) -> list[Function]:
    return [callee for call in function.walk(Call) if (callee := call.target())]


def with_callees(
    functions: Iterable[Function], callees: Callable[[Function], list[Function]] = callees_of
) -> list[Function]:
    """The functions, and all that they call, however indirectly. To ask for many functions in
    turn, give a cached `callees_of`."""
    found = list(functions)
    seen = set(found)
    for function in found:
        for callee in callees(function):
            if callee not in seen:
                seen.add(callee)
                found.append(callee)
    return found


class Edge(NamedTuple):
    """A way that control can take: the operands `span` of `op` become the values `targets`."""

    op: Op
    span: slice
    targets: Sequence[Value]

    @property
    def sources(self) -> tuple[Value, ...]:
        return self.op.operands[self.span]


class ControlFlow(Forwarder):
    """An op that hands values on, to blocks or into and out of its regions."""

    def edges(self) -> Iterable[Edge]:
        raise NotImplementedError

    def handovers(self) -> list[tuple[Value, Value]]:
        return [pair for e in self.edges() for pair in zip(e.sources, e.targets, strict=True)]

    def effects(self) -> Iterable[Effect]:
        return ()

    def verify(self) -> None:
        for edge in self.edges():
            expect_types(edge.op, "forwarded value", edge.sources, types_of(edge.targets))


class Branch(ControlFlow):
    """A terminator with one edge for each successor, in order."""

    is_terminator = True

    def set_forwarded(self, successor: int, values: Sequence[Value]) -> None:
        """Changes what it passes to one successor."""
        raise NotImplementedError


class Structured(ControlFlow):
    """A conditional or a loop. Its edges include those from its regions' terminators."""

    is_loop: ClassVar[bool] = False
    """Whether its regions can run again. If not, at most one of them runs."""
    is_exhaustive: ClassVar[bool] = False
    """Whether control always enters one of its regions, if only an empty one."""

    def always_runs(self, region: Region) -> bool:
        """Whether the region is known to run at least once."""
        return False


class Loop(Structured):
    """A loop that carries values from each iteration to the next."""

    is_loop = True

    if TYPE_CHECKING:
        inits = Operands()

    @property
    def carried(self) -> Sequence[Value]:
        """The arguments that start as its `inits`."""
        raise NotImplementedError

    @property
    def yielded(self) -> Sequence[Value]:
        """What those become in the next iteration."""
        raise NotImplementedError

    def trips(self, terms: Terms[N]) -> N | None:
        """How often it runs, if it counts. This may be negative where it does not run."""
        return None
