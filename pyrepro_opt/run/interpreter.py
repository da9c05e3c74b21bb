"""Runs ops on the host, one after another. What each one computes is in `semantics/`.

A scalar is a Python int or a numpy scalar, as `numerics` has it. A tensor is a numpy array that
nobody writes to. Each dialect chooses the values of its own types.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyrepro_opt.device import Device, DeviceError
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.loading import load_module
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import array_of

if TYPE_CHECKING:
    from pyrepro_opt.dialects.hivm.launch import Grid

T = TypeVar("T")
Semantics = Callable[[Any, "Frame"], Sequence[Any] | None]
MAX_CALL_DEPTH = 64
MAX_STEPS = 10_000_000
FAILURES = (ValueError, DeviceError, MemoryError)
"""The exceptions that mean a fault in the program, which `blame` reports at its op."""
_semantics: dict[type[Op], Semantics] = {}


def semantics(*ops: type[Op]) -> Callable[[Semantics], Semantics]:
    """Makes `function(op, frame)` what these ops, or families of ops, compute.

    It returns the results' values, or None if there are none. For a branch it returns the index
    of the successor, as its one item. A ValueError becomes an error at the op, whose name comes
    before the message.
    """

    def register(function: Semantics) -> Semantics:
        _semantics.update(dict.fromkeys(ops, function))
        _inherited.cache_clear()
        return function

    return register


@cache
def load_semantics(dialect: str) -> None:
    module = f"pyrepro_opt.run.semantics.{dialect}"
    if registry.names_in(dialect) and find_spec(module):
        load_module(module)


def semantics_of(op: Op | type[Op]) -> Semantics | None:
    kind: Any = op if isinstance(op, type) else type(op)
    return _inherited(kind)


@cache
def _inherited(kind: Any) -> Semantics | None:
    load_semantics(registry.dialect_of(kind.name))
    load_module("pyrepro_opt.run.semantics.families")
    if not any(base in _semantics for base in kind.__mro__):
        registry.load_installed_plugins()
    return next((_semantics[base] for base in kind.__mro__ if base in _semantics), None)


class RunOptions(NamedTuple):
    schedule: str = "in-order"
    seed: int = 0
    cores: int = 1
    custom_ops: Any = None
    """An object, such as a module, with a function `NAME(ins, outs)` for each custom op."""
    parameters: Sequence[str] = ()
    """Files of external weights, each as `[SCOPE=]FILE`."""
    absent_weights: Callable[[str, str, int, int], Any] | None = None
    """Gives the bytes of a weight that no file has, from its scope, key, offset and length."""
    on_work: Callable[[Op], None] = lambda op: None
    """Called as each dispatch or other piece of device work is done, to show progress."""
    on_print: Callable[[Op, str], None] = lambda op, text: None
    """Called with what a debugging op prints."""
    chip: str | None = None
    """The chip that a kernel runs on, in place of its module's target."""
    max_steps: int = MAX_STEPS
    """How many blocks one call of a program may enter, so that an endless loop is an error."""
    grid: Grid | None = None
    """The sizes of a Triton kernel's grid. A call then gives only the kernel's own arguments."""


class World(NamedTuple):
    """Which of the copies of a program this is, and the channels that they all share."""

    rank: int
    size: int
    groups: dict[Any, Any]


class Machine:
    """What lasts from call to call: the device, and whatever state the dialects keep."""

    def __init__(
        self,
        root: Op,
        options: RunOptions,
        world: World | None = None,
        device: Device | None = None,
    ) -> None:
        self.root = root
        self.options = options
        self.world = world or World(0, 1, {})
        self.device = device or Device(schedule=options.schedule, seed=options.seed)
        self._states: dict[Callable[[Machine], Any], Any] = {}
        self._depth = 0
        self.steps = 0
        self.new_frame: Callable[[Machine], Frame] = Frame
        """Makes the frame of a call. One that looks at each op can stand in for a while."""

    def state(self, kind: Callable[[Machine], T]) -> T:
        """The machine's one `kind(machine)`, made when it is first asked for."""
        if kind not in self._states:
            self._states[kind] = kind(self)
        return self._states[kind]  # type: ignore[no-any-return]

    def call(self, function: Function, arguments: Sequence[Any]) -> list[Any]:
        if function.is_external:
            raise function.error("has no body, so it cannot run")
        if self._depth == MAX_CALL_DEPTH:
            raise function.error(f"is called deeper than the limit of {MAX_CALL_DEPTH}")
        self._depth += 1
        try:
            return self.new_frame(self).run(function.regions[0], arguments)
        finally:
            self._depth -= 1


class Frame(dict[Value, Any]):
    """The values of one call: `frame[op.lhs]`.

    A loop overwrites them, so work that runs later must take what it needs when it is submitted.
    """

    __slots__ = ("machine", "trips")

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.trips: dict[Op, int] = {}
        """How many iterations each loop has ended in this call."""

    def all(self, items: Iterable[Value | int | None]) -> list[Any]:
        """The values of a list, in which a plain int stands for itself."""
        return [self[item] if isinstance(item, Value) else item for item in items]

    def expect_steps(self, loop: Op, *axes: range) -> None:
        """Refuses at once a loop whose trips alone would pass the limit."""
        trips = prod([max(-((axis.start - axis.stop) // axis.step), 0) for axis in axes])
        if self.machine.steps + trips > (limit := self.machine.options.max_steps):
            raise loop.error(
                f"has {trips:,} trips, past the limit of {limit:,} steps (--max-steps)"
            )

    def run(self, region: Region, arguments: Sequence[Any] = ()) -> list[Any]:
        """Runs a region to its end, and returns the operands of the terminator that leaves it."""
        block, machine = region.entry, self.machine
        while True:
            machine.steps += 1
            if machine.steps > machine.options.max_steps:
                assert region.parent is not None
                limit = f"{machine.options.max_steps:,} steps (--max-steps)"
                raise region.parent.error(f"is still running at the limit of {limit}")
            self.update(zip(block.arguments, arguments, strict=True))
            op = block.first
            while op and not op.is_terminator:
                if results := self.execute(op):
                    self.update(zip(op.results, results, strict=True))
                op = op.next
            if op is None:
                return []
            if not op.successors:
                if semantics_of(op):
                    self.execute(op)
                return [self[value] for value in op.operands]
            (index,) = self.execute(op) or ()
            block, edge = op.successors[index], list(op.edges())[index]  # type: ignore[attr-defined]
            arguments = self.all(edge.sources)

    def execute(self, op: Op) -> Sequence[Any] | None:
        """Computes one op from its operands here, and does not keep the results."""
        function = semantics_of(op)
        try:
            if function:
                return function(op, self)
            if constant := op.constant():
                return [array_of(constant)]
        except FAILURES as error:
            raise blame(op, error) from error
        raise op.error("cannot be run: there are no numpy semantics for it")


def blame(op: Op, error: Exception) -> IRError:
    """One of `FAILURES` as an error at `op`, or at the two ops that the device names."""
    if isinstance(error, MemoryError):
        return op.error("needs more memory than the machine, or --max-memory, allows")
    if not isinstance(error, DeviceError):
        return op.error(str(error))
    located = IRError((error.origin if isinstance(error.origin, Op) else op).location, str(error))
    if error.other and isinstance(error.other_origin, Op):
        located.note(error.other_origin, f"this is {error.other.description}")
    return located
