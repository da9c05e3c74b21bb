"""Lints and fixes many files, in parallel processes. One that is broken hides no other."""

from __future__ import annotations

import codecs
import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pyrepro_opt.api.linting import lint_source
from pyrepro_opt.api.plugins import explain, load_plugin
from pyrepro_opt.api.sources import decode
from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, Location, Source, UsageError
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding, Rule
from pyrepro_opt.lint.reports import Report
from pyrepro_opt.lint.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Job(NamedTuple):
    path: str
    settings: Settings
    mode: Literal["check", "diff", "fix"] = "check"
    data: bytes | None = None
    """What to take in place of the file's contents."""
    plugins: Sequence[str] = ()


class Result(NamedTuple):
    report: Report
    """Of the file as it now is on disk."""
    repaired: int = 0
    diff: str = ""
    remarks: Sequence[Diagnostic] = ()


def files_in(
    paths: Iterable[str], settings_of: Callable[[Path], Settings], force_exclude: bool = False
) -> list[str]:
    """The files that are named, and the `.mlir` files in the folders, each once and by name.

    With `force_exclude`, the settings leave out even what is named.
    """
    found: dict[str, str] = {}
    for path in paths:
        if force_exclude and path != "-" and _is_excluded(path, settings_of):
            continue
        for file in _walk(path, settings_of) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.realpath(file), file)
    return sorted(found.values())


def _is_excluded(path: str, settings_of: Callable[[Path], Settings]) -> bool:
    """Whether a walk from the current folder would skip it, or a folder on the way to it."""
    named, here = Path(os.path.abspath(path)), Path.cwd()
    way = [named, *[each for each in named.parents if here in each.parents]]
    return named != here and any(settings_of(each.parent).excludes(each) for each in way)


def _walk(top: str, settings_of: Callable[[Path], Settings]) -> Iterator[str]:
    unreadable: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=unreadable.append):
        settings = settings_of(Path(folder))
        names = sorted([*folders, *[name for name in files if name.endswith(".mlir")]])
        kept = [n for n in names if n[0] != "." and not settings.excludes(Path(folder, n))]
        inner = set(folders)
        folders[:] = [name for name in kept if name in inner]
        yield from [str(Path(folder, name)) for name in kept if name not in inner]
    yield from [error.filename for error in unreadable]  # Reading them will say what is wrong.


def run_all(jobs: Sequence[Job], processes: int | None = None) -> list[Result]:
    """The results in the order of the jobs."""
    processes = min(processes or cores(), len(jobs))
    if processes > 1 and (pool := _pool(processes)):
        with pool:
            return _run_in(pool, jobs)
    return [_run_and_collect(job) for job in jobs[:-1]] + [run(job) for job in jobs[-1:]]


def _run_in(pool: Executor, jobs: Sequence[Job]) -> list[Result]:
    from concurrent.futures import BrokenExecutor

    results: list[Result] = []
    with suppress(BrokenExecutor):
        results.extend(pool.map(_run_and_collect, jobs))
    why = "a worker process was killed, perhaps for lack of memory; --jobs=1 needs the least"
    return results + [_failed(job, rules.NotAnalysed, why) for job in jobs[len(results) :]]


def _pool(processes: int) -> Executor | None:
    from concurrent.futures import ProcessPoolExecutor

    try:
        return ProcessPoolExecutor(processes, initializer=_follow_parent)
    except OSError:  # Its locks are files, and there may be no room for them.
        return None


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent. If that is killed, a worker would wait for work for ever."""
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _run_and_collect(job: Job) -> Result:
    result = run(job)
    if not gc.isenabled():
        gc.collect(0)  # With the collector off, this file's graph is all in one generation.
    return result


def run(job: Job) -> Result:
    for plugin in job.plugins:  # Here, since a worker process may start afresh.
        load_plugin(plugin)
    try:
        data = Path(job.path).read_bytes() if job.data is None else job.data
        source = decode(job.path, data)
        if job.mode == "check":
            return Result(lint_source(source, job.settings))
        return _fixed(job, source, codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8))
    except IRError as error:
        return _failed(job, rules.Syntax, error.diagnostic.message)
    except UsageError as error:
        if not (job.settings.call.inputs or job.settings.call.grid):
            return _failed(job, rules.NotAnalysed, str(error))
        raise UsageError(f"{job.path}: {error}") from None
    except OSError as error:
        return _failed(job, rules.NotAnalysed, f"cannot use this file: {error.strerror}")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        return _failed(job, rules.NotAnalysed, explain(error))


def _failed(job: Job, rule: type[Rule], message: str) -> Result:
    diagnostic = Diagnostic("error", Location(Source(job.path, "")), message)
    return Result(Report([Finding(rule, diagnostic)], []))


def _fixed(job: Job, source: Source, mark: bytes) -> Result:
    from pyrepro_opt.api.files import write_atomically
    from pyrepro_opt.api.fixing import fix_source

    text, repaired, refusals = fix_source(source, job.settings)
    diff = ""
    if repaired and job.mode == "fix":
        write_atomically(job.path, mark + text.encode("utf-8", "surrogateescape"))
        source = Source(source.name, text)
    elif repaired:
        diff = _diff(job.path, mark.decode() + source.text, mark.decode() + text)
    return Result(lint_source(source, job.settings), repaired, diff, refusals)


def _diff(path: str, old: str, new: str) -> str:
    from difflib import unified_diff
    from io import StringIO

    lines = unified_diff(list(StringIO(old)), list(StringIO(new)), path, path)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
