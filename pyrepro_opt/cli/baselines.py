"""The baselines of one call of `pyrepro-lint`. Each project in a folder can have its own."""

from __future__ import annotations

import os
from collections.abc import Sequence

from pyrepro_opt.api.batch import Job, Result
from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.cli.terminal import say
from pyrepro_opt.ir.diagnostics import UsageError, one_line
from pyrepro_opt.lint.baseline import Baseline
from pyrepro_opt.lint.reports import Stale


class Baselines:
    def __init__(self, jobs: Sequence[Job], named: str | None, writes: bool) -> None:
        """It reads them at once, so that a wrong call fails before the work."""
        self._named, self._writes = named, writes
        for job in jobs if writes else ():
            if job.data is not None or job.mode == "diff":
                raise UsageError("--write-baseline takes files, and cannot be given beside --diff")
            if not self._path_for(job):
                raise UsageError(
                    f"{job.path} has no baseline; give --baseline=FILE, or the setting"
                )
        paths = filter(None, dict.fromkeys([named, *map(self._path_for, jobs)]))
        self._by_path = {path: Baseline(path, may_be_missing=writes) for path in paths}

    def _path_for(self, job: Job) -> str:
        own = job.settings.baseline
        return self._named or (own and os.path.relpath(job.settings.root / own))

    def applied(self, jobs: Sequence[Job], results: Sequence[Result]) -> list[Result]:
        """The results with only their new findings. When it writes, few are."""
        applied = []
        for job, result in zip(jobs, results, strict=True):
            report = result.report
            if baseline := self._by_path.get(self._path_for(job)):
                if self._writes:
                    baseline.accept(job.path, report, job.settings)
                report = baseline.applied(job.path, report, job.settings)
            applied.append(result._replace(report=report))
        for path, baseline in self._by_path.items() if self._writes else ():
            write_atomically(path, baseline.text().encode())
            say(f"wrote {one_line(path)}\n")
        return applied

    def stale(self, results: Sequence[Result]) -> list[Stale]:
        gone = [] if self._writes else [each.of_missing_files() for each in self._by_path.values()]
        return [each for some in [*[r.report.stale for r in results], *gone] for each in some]
