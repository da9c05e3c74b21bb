"""Makes the same calls of each version of a program, and holds what they do against each other.

Each function is called twice on the same buffers. Where globals can carry state, all functions are
then called in turn twice more, so that each sees what the others have left.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from pyrepro_opt.device import POISON
from pyrepro_opt.ir.diagnostics import IRError, UsageError
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.checker import Given
from pyrepro_opt.run.agreement import agree_after_rounding, first_difference
from pyrepro_opt.run.caller import Caller, Outcome
from pyrepro_opt.run.calling import Array, describe
from pyrepro_opt.run.global_state import contents_of_globals, has_state, is_allocated
from pyrepro_opt.run.interpreter import RunOptions
from pyrepro_opt.run.program import Program
from pyrepro_opt.run.seeded_weights import SeededWeights

_LATER_ROUNDS = 2


class CallRecord(NamedTuple):
    outcome: Outcome
    unsignalled: set[int]
    """The fence arguments that it left alone."""
    overwritten: set[int]
    """The results that a later call wrote to or freed."""


@dataclass
class Trial:
    """What one version did."""

    calls: dict[str, list[CallRecord]] = field(default_factory=dict)
    """By function. Those of one that failed end before the call that did."""
    failures: dict[str, IRError] = field(default_factory=dict)
    globals: dict[str, Array] = field(default_factory=dict)


class CallFailed(Exception):
    def __init__(self, name: str, done: int, error: IRError) -> None:
        """`done` calls of the function are known to have gone well."""
        self.name, self.done, self.error = name, done, error


class Trials:
    """Without `inputs` they come from the seed, and without `function` all public ones run."""

    def __init__(
        self,
        root: Op,
        options: RunOptions,
        function: str | None = None,
        inputs: Sequence[Any] = (),
        repeat: int = 2,
    ) -> None:
        """`root` is the first version."""
        self.weights = SeededWeights(root, options.seed)
        self._options = options._replace(absent_weights=self.weights.read)
        self._function = function and function.removeprefix("@")
        self._given = inputs
        self._repeat = max(repeat, 2)
        self._has_state = has_state(root)
        self._inputs: dict[str, Sequence[Any]] = {}
        self._donated: dict[str, set[int]] = {}
        """By function, as the first call of its first version showed."""
        self._whole_globals: dict[str, Array] = {}
        """A sample of each global from when it was known to hold one value and nothing else."""

    def launch_for(self, root: Op) -> Given | None:
        """What the linter is told of the calls. Without a grid, it proves what holds for any."""
        if self._options.grid is None:
            return None
        with importing():
            from pyrepro_opt.api.entry import call_of, given_for

        call = call_of(self._function or None, self._given, self._options.grid, self._options.chip)
        return given_for(root, [call], is_dump=True)

    def explore(self, root: Op) -> Trial:
        """Makes all the calls that succeed. Raises IRError if the program cannot be loaded."""
        program, trial = Program(root, self._options), Trial()
        full = self._repeat + _LATER_ROUNDS * self._has_state
        for group in self._groups(self._names(program)):
            counts = dict.fromkeys(group, full)
            while True:
                try:
                    self._play(program, counts, trial)
                    break
                except CallFailed as failure:  # That may have left the device in any state.
                    counts[failure.name], trial.failures[failure.name] = failure.done, failure.error
                    program = Program(root, self._options)
        return trial

    def repeat(self, root: Op, earlier: Trial) -> Trial:
        """Makes the calls of an earlier version. Raises IRError or CallFailed."""
        program, trial = Program(root, self._options), Trial()
        for group in self._groups(list(earlier.calls)):
            self._play(program, {name: len(earlier.calls[name]) for name in group}, trial)
        return trial

    def _names(self, program: Program) -> list[str]:
        public = list(program.public_functions())
        if not (self._function or self._given):
            return public
        chosen = [self._function] if self._function else program.entry_points()
        for name in chosen:
            program.function(name)
            if self._given:
                self._inputs[name] = self._given
        # The other functions are how a caller sees what the chosen one does to the globals.
        others = [name for name in public if name.removesuffix("$async") not in chosen]
        return list(dict.fromkeys(chosen + others * self._has_state))

    def _groups(self, names: list[str]) -> list[list[str]]:
        """The functions that can affect each other."""
        return [names] if self._has_state else [[name] for name in names]

    def _play(self, program: Program, counts: dict[str, int], trial: Trial) -> None:
        callers: dict[str, Caller] = {}
        calls: dict[str, list[CallRecord]] = {name: [] for name in counts}
        returned = []
        batches = [[name] * self._repeat for name in counts] + [[*counts] * _LATER_ROUNDS]
        for batch in batches:
            last = None
            for name in batch:
                if len(calls[name]) < counts[name]:
                    try:
                        if name not in callers:
                            callers[name] = self._caller(program, name)
                        outcome = self._call(caller := callers[name], last := name)
                    except IRError as error:
                        raise CallFailed(name, len(calls[name]), error) from None
                    calls[name].append(CallRecord(outcome, caller.unsignalled, set()))
                    returned.append((calls[name][-1], caller.result_memory, program.device.host))
            if last is not None:
                try:
                    callers[last].finish()
                except IRError as error:
                    raise CallFailed(last, len(calls[last]) - 1, error) from None
        for call, memory, then in returned:
            call.overwritten.update(at for at in memory if memory[at].is_changed_since(then))
        trial.calls |= calls
        if self._has_state:
            trial.globals = self._globals(program)

    def _caller(self, program: Program, name: str) -> Caller:
        try:
            program.function(name)
        except UsageError as error:  # A pass has removed it.
            raise IRError(program.machine.root.location, str(error)) from None
        if name not in self._inputs:
            self._inputs[name] = program.sample_inputs(name)
        caller = program.caller(name, self._inputs[name])
        caller.donated |= self._donated.get(name, set())
        return caller

    def _call(self, caller: Caller, name: str) -> Outcome:
        outcome = caller.call()
        if name not in self._donated:
            # A plan may reuse a consumed buffer for anything, unless the program writes to it.
            self._donated[name] = {
                index
                for index, contents in outcome.arguments.items()
                if index in caller.consumed and not caller.has_changed(index, contents)
            }
            caller.donated |= self._donated[name]
        return outcome

    def _globals(self, program: Program) -> dict[str, Array]:
        """Raw bytes get the type that an earlier version gave them, and go if the size differs."""
        found, may_be_shared = {}, is_allocated(program.machine.root)
        for name, array in contents_of_globals(program.machine).items():
            if array.dtype != "V1" or not (may_be_shared or name in self._whole_globals):
                self._whole_globals[name] = found[name] = array
            elif (
                whole := self._whole_globals.get(name)
            ) is not None and whole.nbytes == array.size:
                found[name] = array.view(whole.dtype).reshape(whole.shape)
        return found


def differences(before: Trial, after: Trial) -> Iterator[tuple[str, str]]:
    """The symbol that each is about, and how it goes on from "the pass changes"."""
    for name, calls in before.calls.items():
        for number, (old, new) in enumerate(zip(calls, after.calls[name], strict=True), start=1):
            of = f"of @{name}{f' in call {number}' * (number > 1)}"
            yield from ((name, each) for each in _between_calls(old, new, of))
    for name, held in before.globals.items():
        now = after.globals.get(name)
        if now is not None and (now.shape, now.dtype) == (held.shape, held.dtype):
            agrees = _globals_agree(now, held)
            shown = [each.view(np.uint8) if each.dtype == "V1" else each for each in (now, held)]
            if difference := first_difference(shown[0], shown[1], agrees, "where it was"):
                yield name, f"a global: after the calls, @{name} {difference}"


def _between_calls(old: CallRecord, new: CallRecord, of: str) -> Iterator[str]:
    before, after = old.outcome, new.outcome
    if len(before.results) != len(after.results):
        yield f"the number of results {of} from {len(before.results)} to {len(after.results)}"
        return
    results = enumerate(zip(before.results, after.results, strict=True))
    pairs = {f"a result: result {index}": pair for index, pair in results}
    for index in sorted(before.arguments.keys() & after.arguments.keys()):
        pairs[f"an argument: argument {index}"] = before.arguments[index], after.arguments[index]
    for what, (was, now) in pairs.items():
        if (was.shape, was.dtype) != (now.shape, now.dtype):
            yield f"{what} {of} is {describe(now)}, where it was {describe(was)}"
        elif found := first_difference(now, was, agree_after_rounding(now, was), "where it was"):
            yield f"{what} {of} {found}"
    for index in sorted(new.overwritten - old.overwritten):
        yield f"a result: a later call overwrites or frees result {index} {of}"
    for index in sorted(new.unsignalled - old.unsignalled):
        yield f"a fence: argument {index} {of} is no longer signalled or waited for"


def _globals_agree(now: Array, held: Array) -> Array:
    """What was never written may hold anything, and raw bytes may be floats of any type."""
    bytes = np.ascontiguousarray(held).view(np.uint8).reshape(*held.shape, held.itemsize)
    agrees = agree_after_rounding(now, held) | (bytes == POISON).all(-1)
    for dtype in (np.float32, np.float16, ml_dtypes.bfloat16) if held.dtype == "V1" else ():
        if not agrees.all() and held.size % (width := np.dtype(dtype).itemsize) == 0:
            as_floats = agree_after_rounding(now.view(dtype), held.view(dtype))
            if (agrees | as_floats.repeat(width)).all():
                return np.ones(held.shape, bool)
    return np.asarray(agrees)
