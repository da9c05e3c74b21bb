"""A loaded module: its initializers have run, and its functions can be called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.device import DeviceError
from pyrepro_opt.ir.diagnostics import IRError, UsageError, counted, nearest
from pyrepro_opt.ir.interfaces import Function, Symbol
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.calling import Array, convention_for
from pyrepro_opt.run.interpreter import Machine, RunOptions, blame


class Outcome(NamedTuple):
    results: list[Array]
    arguments: dict[int, Array]
    """What each memref argument holds after the call, by its position."""


class Program:
    """Globals keep their state from call to call."""

    def __init__(self, root: Op, options: RunOptions, machine: Machine | None = None) -> None:
        self._machine = machine or Machine(root, options)
        self.device = self._machine.device
        ops = [root] if isinstance(root, Function) else root.regions[0].entry.ops
        functions = [op for op in ops if isinstance(op, Function)]
        self._functions = {op.sym_name: op for op in functions if isinstance(op, Symbol)}
        self._has_kernels = any(op.dialect == "hivm" for op in root.walk())
        for function in functions:
            if not isinstance(function, Symbol):
                with self._running(function):
                    self._machine.call(function, ())

    def public_functions(self) -> dict[str, Function]:
        """Where there are kernels, those that the host launches."""
        public = {name: op for name, op in self._functions.items() if op.is_public}
        if self._has_kernels:
            from pyrepro_opt.run.cores import kernels_among

            public = kernels_among(public) or public
        return dict(public)

    def entry_points(self) -> list[str]:
        """The only public function, or every public function if none takes arguments."""
        public = self.public_functions()
        # A PyTorch model exports its function a second time, with fences.
        for name in list(public):
            public.pop(f"{name}$async", None)
        if len(public) > 1 and any(op.signature.inputs for op in public.values()):
            raise _undecided(public)
        if not public:
            raise self._machine.root.error("has no public function to run")
        return list(public)

    def entry_point(self) -> str:
        """For a caller that can run only one."""
        names = self.entry_points()
        if len(names) > 1:
            raise _undecided(names)
        return names[0]

    def function(self, name: str) -> Function:
        if name not in self._functions:
            hint = nearest(name, self._functions) or f"; there is {', '.join(self._functions)}"
            raise UsageError(f"there is no function '{name}'{hint if self._functions else ''}")
        return self._functions[name]

    def sample_inputs(self, name: str) -> list[Array]:
        """Inputs for `call`, made from the seed."""
        from pyrepro_opt.run.samples import sample

        function, inputs = self.function(name), []
        random = np.random.default_rng(self._machine.options.seed)
        for argument in () if function.is_external else function.regions[0].entry.arguments:
            if convention_for(argument.type, self._machine).takes_input:
                with _about(function, f"argument {argument.index} of @{name}"):
                    inputs.append(sample(argument, random))
        return inputs

    def call(self, name: str, *inputs: Any) -> Outcome:
        """Calls a function with an array or a number for each argument but its fences."""
        function, machine = self.function(name), self._machine
        conventions = [convention_for(type, machine) for type in function.signature.inputs]
        wanted = [str(each.type) for each in conventions if each.takes_input]
        if len(wanted) != len(inputs):
            takes = f"{counted(len(wanted), 'input')} ({', '.join(wanted)})"
            raise IRError(function.location, f"@{name} takes {takes}, but was given {len(inputs)}")
        given, arguments, results = iter(inputs), [], []
        with self._running(function):
            for index, each in enumerate(conventions):
                with _about(function, what := f"argument {index} of @{name}"):
                    arguments.append(each.argument(next(given) if each.takes_input else None, what))
            values = self._call(function, arguments)
            after = [each.after_call(v) for each, v in zip(conventions, arguments, strict=True)]
            outputs = [convention_for(type, machine) for type in function.signature.outputs]
            for each, value in zip(outputs, values, strict=True):
                each.before_results(value)
            for index, each in enumerate(outputs):
                with _about(function, f"result {index} of @{name}"):
                    if (array := each.result(values[index])) is not None:
                        results.append(array)
        return Outcome(results, {i: array for i, array in enumerate(after) if array is not None})

    def _call(self, function: Function, arguments: list[Any]) -> list[Any]:
        if not self._has_kernels:
            return self._machine.call(function, arguments)
        from pyrepro_opt.run.cores import launch

        return launch(self._machine, function, arguments)

    @contextmanager
    def _running(self, function: Op) -> Iterator[None]:
        """Lets the device finish afterwards, and turns its errors into errors at both ops."""
        self._machine.steps = 0
        try:
            with np.errstate(all="ignore"):
                yield
                self._machine.device.drain()
        except (DeviceError, MemoryError) as error:
            raise blame(function, error) from error


def _undecided(names: Iterable[str]) -> UsageError:
    return UsageError(f"say which function to run with --function: {', '.join(names)}")


@contextmanager
def _about(function: Op, what: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise IRError(function.location, f"{what} {error}") from error
