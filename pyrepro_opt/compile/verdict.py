"""Holds the calls of our plan against those of the reference, wherever they were made."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pyrepro_opt.api.trials import CallFailed, Trial, Trials, differences
from pyrepro_opt.compile.job import Check, Job
from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, IRError, counted, emit
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.agreement import largest_difference
from pyrepro_opt.run.calling import Array
from pyrepro_opt.run.interpreter import RunOptions


class Mismatch(IRError):
    """The reference runs, and our plan fails or does otherwise."""


def judge(reference: Trial, ours: Trial, what: str) -> float:
    """The largest difference. Raises Mismatch if it is more than rounding explains."""
    pairs = list(_pairs(reference, ours))
    largest = max((largest_difference(new, old) for old, new in pairs), default=0.0)
    for _, difference in differences(reference, ours):
        error = Mismatch(NOWHERE, f"against {what}, our plan changes {difference}")
        raise error.note(NOWHERE, f"the largest difference is {largest:.3g}")
    for name, (call, *_) in reference.calls.items():
        for index, result in enumerate(call.outcome.results):
            if result.size and (result != result).all():
                message = f"result {index} of @{name} is all NaN, so it shows little"
                emit(Diagnostic("warning", NOWHERE, message))
    return largest


def _pairs(reference: Trial, ours: Trial) -> Iterator[tuple[Array, Array]]:
    for name, calls in reference.calls.items():
        for (old, *_), (new, *_) in zip(calls, ours.calls[name], strict=True):
            pairs = [*zip(old.results, new.results, strict=False)]
            pairs += [(was, new.arguments.get(at, was)) for at, was in old.arguments.items()]
            yield from ((a, b) for a, b in pairs if (np.shape(a), a.dtype) == (b.shape, b.dtype))


def run_options(job: Job) -> RunOptions:
    return RunOptions("adversarial", job.seed, parameters=job.parameters, grid=job.grid)


def check_on_numpy(source: Op, planned: Op, job: Job) -> Check:
    """Unlike `--compare`, which then only lints, this fails if the source cannot be run."""
    trials = Trials(source, run_options(job), job.function, job.inputs)
    try:
        reference = trials.explore(source)
        for failure in reference.failures.values():
            raise failure
        if not reference.calls:
            raise source.error("has no public function")
    except IRError as error:
        raise error.note(NOWHERE, "the source does not run, so nothing is verified") from None
    try:
        ours = trials.repeat(planned, reference)
    except (CallFailed, IRError) as failure:
        cause = (failure.error if isinstance(failure, CallFailed) else failure).diagnostic
        mismatch = Mismatch(cause.location, f"our plan does not run: {cause.message}")
        mismatch.diagnostic = mismatch.diagnostic._replace(notes=cause.notes)
        raise mismatch from None
    say_seeded(len(trials.weights.made))
    return Check("numpy", judge(reference, ours, "the source"))


def say_seeded(parameters: int) -> None:
    if parameters:
        message = f"no file has {counted(parameters, 'parameter')}, so the seed gives them"
        emit(Diagnostic("remark", NOWHERE, message))
