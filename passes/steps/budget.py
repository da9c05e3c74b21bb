"""Finds the mildest way to schedule a program that meets a budget of transient bytes.

The slicer only estimates a peak: waves, layout and the room in results all change it. So each way
is tried on a copy of the program, through the remaining steps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.peak import memory_plan
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.shrinking.choosing import Chooser
from pyrepro_opt.passes.stream.shrinking.sequence import USUAL_DIM
from pyrepro_opt.passes.stream.slice_chains import USUAL_SLICES, with_generators_repeated
from pyrepro_opt.passes.stream.verify_memory_budget import VerifyMemoryBudget
from pyrepro_opt.pipeline.manager import tried

_MOST_SLICES = 32

Pipeline = Callable[[str, str | None], str]
"""The passes for a value of `favor`, and the options of `slice-chains` if it is to run."""


class _Trial(NamedTuple):
    peak: int
    passes: str
    planned: Op


def within_budget(root: Op, most: int, dim: int | None, pipeline: Pipeline) -> str:
    """Raises IRError, with what holds the least peak that was reached, if none fits."""
    trials: list[_Trial] = []

    def fits(passes: str) -> bool:
        planned = tried(root, f"{passes},inject-sync,reuse-allocations")
        trials.append(_Trial(_peak(planned, dim), passes, planned))
        return trials[-1].peak <= most

    if fits(pipeline("concurrency", None)) or fits(pipeline("memory", None)):
        return trials[-1].passes
    wanted = float("inf")
    for estimate, options, is_last in _slicings(root, dim or USUAL_DIM):
        if estimate <= wanted or is_last:
            if fits(pipeline("memory", options)):
                return trials[-1].passes
            # A way that should save less than half of what is lacking is not worth a trial.
            wanted = estimate - (trials[-1].peak - most) / 2
    best = min(trials, key=lambda each: each.peak)
    try:
        for function in host_functions(best.planned):
            VerifyMemoryBudget(max_bytes=most, dim=dim).run(function)
    except IRError as error:
        reached = f"no schedule fits max-bytes={most}: the least that slices reach is {best.peak}"
        refusal = IRError(error.diagnostic.location, reached + " transient bytes")
        refusal.diagnostic = refusal.diagnostic._replace(notes=error.diagnostic.notes)
        raise refusal from None
    raise AssertionError("a peak above the budget must fail its check")


def _slicings(root: Op, dim: int) -> Iterator[tuple[int, str, bool]]:
    """Falling estimates, with their options, and whether each is the least in so many slices."""
    program = with_generators_repeated(tried(root, "iree-stream-forward-stores"), dim)
    least = float("inf")
    for most_slices in (USUAL_SLICES, _MOST_SLICES):
        plans = [each for each in Chooser(program, most_slices).plans() if each.peak < least]
        for plan in plans:
            least = plan.peak
            yield (
                plan.peak,
                f"limit={plan.peak} most-slices={most_slices} dim={dim}",
                plan is plans[-1],
            )


def _peak(planned: Op, dim: int | None) -> int:
    """On any one device. Raises IRError if a size is not known."""
    peaks = [0]
    for function in host_functions(planned):
        plan = memory_plan(function, dim)
        if any(e.lifetime == "transient" and e.size is None for e in plan.allocations):
            VerifyMemoryBudget(max_bytes=0, dim=dim).run(function)
        peaks += [plan.peak(*pool).size for pool in plan.pools() if pool[1] == "transient"]
    return max(peaks)
