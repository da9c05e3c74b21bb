"""Calls one function again and again on the same argument buffers, as an application does.

After a call it waits only for what the function promises: its fences and the timepoints that it
returns. Other work stays in flight, so the device finds it if it races with the caller's reads
or with the next call.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import DeviceError, Region
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import IRError, counted
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.agreement import Tolerance, unexpected
from pyrepro_opt.run.calling import Array, Consumed, convention_for
from pyrepro_opt.run.interpreter import Machine, blame


class Outcome(NamedTuple):
    results: list[Array]
    arguments: dict[int, Array]
    """What each tensor, buffer or memref argument holds after the call, by its position."""

    def expect(self, *expected: Any, **tolerance: Any) -> None:
        """Raises AssertionError unless the results are these arrays or numbers. None takes any.

        The keywords are `f16`, `bf16`, `f32`, `f64`, `rtol` and `exact`, as in `Tolerance`.
        """
        if faults := list(unexpected(self.results, expected, Tolerance(**tolerance))):
            raise AssertionError("; ".join(faults))


class Caller:
    def __init__(
        self,
        machine: Machine,
        function: Function,
        inputs: Sequence[Any],
        enter: Callable[[Function, list[Any]], list[Any]],
        types: Sequence[Type],
    ) -> None:
        """`enter` runs the function's body, on the host or on cores, from arguments of `types`."""
        self.types = types
        self._machine, self._function, self._enter = machine, function, enter
        self._name = f"@{function.symbol_name}"
        self._conventions = [convention_for(type, machine) for type in types]
        wanted = {at: each for at, each in enumerate(self._conventions) if each.takes_input}
        if len(wanted) != len(inputs):
            listed = ", ".join([str(each.type) for each in wanted.values()])
            takes = f"takes {counted(len(wanted), 'input')} ({listed})"
            raise IRError(function.location, f"{self._name} {takes}, but was given {len(inputs)}")
        self.inputs = dict(zip(wanted, inputs, strict=True))
        """By the position of their arguments."""
        self.consumed: set[int] = set()
        """The arguments that were imported with `consume`, as output storage is too."""
        self.donated: set[int] = set()
        """Those that the caller gives up: it does not read them, and passes a new one each time."""
        self.unsignalled: set[int] = set()
        """The fence arguments that the last call neither signalled nor waited for."""
        self.result_memory: dict[int, Region] = {}
        """Where the last call's results lie, but for those in an argument's buffer."""
        self._kept: dict[int, Any] = {}

    def call(self) -> Outcome:
        with running(self._machine, self._function):
            arguments = [self._argument(index) for index in range(len(self._conventions))]
            values = self._enter(self._function, arguments)
            given = list(zip(self._conventions, arguments, strict=True))
            outputs = [convention_for(t, self._machine) for t in self._function.signature.outputs]
            returned = list(zip(outputs, values, strict=True))
            self.unsignalled = {at for at, (each, v) in enumerate(given) if not each.wait(v)}
            for each, value in returned:
                each.wait(value)

            borrowed, after = set(), {}
            for index, (each, value) in enumerate(given):
                region = each.memory(value)
                if region and region.buffer in self._machine.state(Consumed):
                    self.consumed.add(index)
                if region and region.buffer.freed:
                    self.donated.add(index)
                if index not in self.donated and (array := each.contents(value)) is not None:
                    after[index] = array
                    borrowed.add(region and region.buffer)

            self.result_memory, results = {}, list[Array]()
            for index, (each, value) in enumerate(returned):
                with about(self._function, f"result {index} of {self._name}"):
                    if (array := each.result(value)) is not None:
                        if (region := each.memory(value)) and region.buffer not in borrowed:
                            self.result_memory[len(results)] = region
                        results.append(array)
        return Outcome(results, after)

    def repeat(self, count: int) -> Outcome:
        """What the last of `count` calls gives. The device is idle afterwards."""
        for _ in range(count - 1):
            self.call()
        outcome = self.call()
        self.finish()
        return outcome

    def finish(self) -> None:
        """Waits for the work that the calls have left in flight."""
        with running(self._machine, self._function):
            self._machine.device.drain()

    def has_changed(self, index: int, contents: Array) -> bool:
        """Whether an argument's contents are other than those that it was given."""
        return contents.tobytes() != np.asarray(self.inputs[index]).tobytes()

    def _argument(self, index: int) -> Any:
        if index not in self._kept or index not in self.inputs or index in self.donated:
            with about(self._function, what := f"argument {index} of {self._name}"):
                self._kept[index] = self._conventions[index].argument(self.inputs.get(index), what)
        return self._kept[index]


@contextmanager
def running(machine: Machine, function: Op) -> Iterator[None]:
    """Goes around a call from outside, and turns the device's errors into errors at its ops."""
    machine.steps = 0
    try:
        with np.errstate(all="ignore"):
            yield
    except (DeviceError, MemoryError) as error:
        raise blame(function, error) from error


@contextmanager
def about(function: Op, what: str) -> Iterator[None]:
    """Makes a ValueError an error at the function, whose message starts with `what`."""
    try:
        yield
    except ValueError as error:
        raise IRError(function.location, f"{what} {error}") from error
