"""A loaded module: its initializers have run, and its functions can be called."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pyrepro_opt.ir.diagnostics import Diagnostic, UsageError, nearest
from pyrepro_opt.ir.interfaces import Function, Symbol
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.caller import Caller, Outcome, about, running
from pyrepro_opt.run.calling import Array, convention_for
from pyrepro_opt.run.interpreter import Machine, RunOptions


class Program:
    """Globals keep their state from call to call."""

    def __init__(self, root: Op, options: RunOptions, machine: Machine | None = None) -> None:
        for op in root.walk():
            op.verify_meaning()
        self.machine = machine or Machine(root, options)
        self.device = self.machine.device
        ops = [root] if isinstance(root, Function) else root.regions[0].entry.ops
        functions = [op for op in ops if isinstance(op, Function)]
        self._functions = {op.sym_name: op for op in functions if isinstance(op, Symbol)}
        self._has_kernels = options.grid is not None or any(
            op.dialect == "hivm" or "global_kernel" in op.attributes for op in root.walk()
        )
        if options.grid is not None and options.cores != 1:
            raise UsageError("a grid says how many cores there are, so give only one of the two")
        for function in functions:
            if not isinstance(function, Symbol):
                with running(self.machine, function):
                    self.machine.call(function, ())
                    self.device.drain()

    def public_functions(self) -> dict[str, Function]:
        """Where there are kernels, those that the host launches."""
        public = {name: op for name, op in self._functions.items() if op.is_public}
        if self._has_kernels:
            with importing():
                from pyrepro_opt.run.launching import kernels_among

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
            raise self.machine.root.error("has no public function to run")
        return list(public)

    def entry_point(self) -> str:
        """For a caller that can run only one."""
        names = self.entry_points()
        if len(names) > 1:
            raise _undecided(names)
        return names[0]

    def function(self, name: str) -> Function:
        """A mixed kernel also answers to the name that it had before it was split."""
        if name not in self._functions and self._has_kernels:
            with importing():
                from pyrepro_opt.run.launching import renamed

            name = renamed(name, self._functions)
        if name not in self._functions:
            hint = nearest(name, self._functions) or f"; there is {', '.join(self._functions)}"
            raise UsageError(f"there is no function '{name}'{hint if self._functions else ''}")
        return self._functions[name]

    def caveat(self, name: str) -> Diagnostic | None:
        """What a run of this function that goes well does not show."""
        if not self._has_kernels:
            return None
        with importing():
            from pyrepro_opt.run.launching import unsynced

        return unsynced(self.function(name))

    def sample_inputs(self, name: str) -> list[Array]:
        """Inputs for `call`, made from the seed."""
        with importing():
            from pyrepro_opt.run.samples import sample

        function, inputs = self.function(name), []
        random = np.random.default_rng(self.machine.options.seed)
        for place, index in enumerate(() if function.is_external else self._given(function)):
            argument = function.regions[0].entry.arguments[index]
            if convention_for(argument.type, self.machine).takes_input:
                with about(function, f"argument {place} of @{name}"):
                    inputs.append(sample(argument, random))
        return inputs

    def call(self, name: str, *inputs: Any, repeat: int = 1) -> Outcome:
        """Calls a function with an array or a number for each argument but its fences.

        With `repeat`, it is called that often on the same buffers, and the last results are kept.
        """
        if repeat < 1:
            raise UsageError(f"repeat must be at least 1, not {repeat}")
        return self.caller(name, inputs).repeat(repeat)

    def caller(self, name: str, inputs: Sequence[Any]) -> Caller:
        function = self.function(name)
        types = [function.signature.inputs[index] for index in self._given(function)]
        if self.machine.options.grid is not None and len(types) == len(inputs):
            with importing():
                from pyrepro_opt.run.launching import shaped_like

            types = list(map(shaped_like, types, inputs))
        return Caller(self.machine, function, inputs, self._call, types)

    def _given(self, function: Function) -> Sequence[int]:
        """The arguments that come from the caller: with a grid, only the kernel's own."""
        if self.machine.options.grid is None:
            return range(len(function.signature.inputs))
        with importing():
            from pyrepro_opt.run.launching import own_arguments

        return own_arguments(function)

    def _call(self, function: Function, arguments: list[Any]) -> list[Any]:
        if not self._has_kernels:
            return self.machine.call(function, arguments)
        with importing():
            from pyrepro_opt.run.launching import launch_kernel

        return launch_kernel(self.machine, function, arguments)


def _undecided(names: Iterable[str]) -> UsageError:
    return UsageError(f"say which function to run with --function: {', '.join(names)}")
