"""The `pyrepro-lint` command line."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pyrepro_opt.api.batch import Job, Result, files_in, run_all
from pyrepro_opt.api.linting import call_from
from pyrepro_opt.api.plugins import load_plugin
from pyrepro_opt.cli.command import command
from pyrepro_opt.cli.flags import SOME, Section, file, path
from pyrepro_opt.cli.terminal import read_standard_input, render, say, write_output, write_rendered
from pyrepro_opt.ir.diagnostics import UsageError, counted
from pyrepro_opt.lint.reports import Stale, summary
from pyrepro_opt.lint.rules import all_rules, rule_named
from pyrepro_opt.lint.settings import Settings, SettingsFinder

if TYPE_CHECKING:
    from pyrepro_opt.cli.baselines import Baselines

choosing, reading = Section("Rules"), Section("Reading")
output, fixing, accepting = Section("Output"), Section("Fixing"), Section("Baseline")


@command("pyrepro-lint", "[PATHS]...", path)
@choosing.value("--select", metavar="RULE,...", multiple=True, help="Report only these.")
@choosing.value("--ignore", metavar="RULE,...", multiple=True, help="Do not report these.")
@choosing.flag("--strict/--no-strict", default=None, help="Fail on warnings too.")
@choosing.value("--explain", metavar="RULE", help="Show its reason, and a bad and a good example.")
@choosing.flag("--list-rules", help="List the rules.")
@accepting.value("--baseline", metavar="FILE", help="Report only the findings that it lacks.")
@accepting.flag("--no-baseline", help="Report all, whatever the settings say.")
@accepting.flag("--write-baseline", help="Accept the findings of these files into it.")
@reading.flag("--force-exclude", help="Apply `exclude` to the paths that are named too.")
@reading.flag("--allow-unregistered-dialect", default=None, help="Let ops of any dialect through.")
@reading.flag("--allow-missing-symbols", default=None, help="Take undefined symbols as external.")
@reading.value(
    "--load-dialect-plugin",
    metavar="FILE.py",
    type=file,
    multiple=True,
    help="Add ops and rules.",
)
@reading.value(
    "--input",
    "inputs",
    metavar="VALUE",
    multiple=True,
    help="7, 8x64xf32 or @x.npy: lint such a call.",
)
@reading.value("--grid", metavar="X[,Y[,Z]]", help="Lint a kernel's launch on this grid.")
@reading.value("--chip", metavar="NAME", help="The chip to judge for, not the module's target.")
@reading.value("--function", metavar="NAME", help="Which function gets the inputs.")
@reading.value("-j", "--jobs", metavar="N", type=SOME, help="Processes; one for each core.")
@output.value(
    "--format",
    metavar="text|json|sarif|github",
    default="text",
    help="The form of the findings.",
)
@fixing.flag("--fix", help="Add the missing sync to the files.")
@fixing.flag("--fix-may", help='With --fix or --diff, repair what is only a "may" too.')
@fixing.flag("--diff", help="Show what --fix would change, and write nothing.")
def main(**given: Any) -> int:
    """Finds races, deadlocks and lifetime faults in Stream, HAL and HIVM IR, from the text alone.

    PATHS are files, folders of .mlir files, or - for standard input; by default, this folder.
    Settings come from [tool.pyrepro-lint] in the nearest pyproject.toml.
    """
    flags = SimpleNamespace(**given)
    for plugin in flags.load_dialect_plugin:
        load_plugin(plugin)
    if flags.explain is not None:
        write_output(rule_named(flags.explain).explanation())
        return 0
    if flags.list_rules:
        write_output("".join(f"{r.name:22} {r.severity:9}{r.summary()}\n" for r in all_rules()))
        return 0
    if flags.diff and flags.format != "text":
        raise UsageError(f"--diff takes the place of the findings, so not --format={flags.format}")
    if flags.fix_may and not (flags.fix or flags.diff):
        raise UsageError("--fix-may only says what --fix or --diff repairs")
    jobs = _jobs(flags)
    baselines = _baselines(jobs, flags)
    results = run_all(jobs, flags.jobs)
    stale = []
    if baselines:
        results = baselines.applied(jobs, results)
        stale = baselines.stale(results)
    if flags.diff:
        write_output("".join(result.diff for result in results))
    else:
        _show(results, stale if baselines else None, flags.format)
    say("".join([render(each.remark) for each in stale]))
    _sum_up(results, flags)
    if stale:
        say(f"{len(stale)} stale in the baseline; --write-baseline drops what went away\n")
    pairs = zip(jobs, results, strict=True)
    return int(any(each.diff or each.report.fails(job.settings.strict) for job, each in pairs))


def _jobs(flags: SimpleNamespace) -> list[Job]:
    finder = SettingsFinder()
    select, ignore = _names(flags.select), _names(flags.ignore)
    Settings(select, ignore).checked()
    switches = {
        name: value
        for name in ("strict", "allow_unregistered_dialect", "allow_missing_symbols")
        if (value := getattr(flags, name)) is not None
    }
    if flags.fix and not flags.diff and "-" in flags.paths:
        raise UsageError("--fix needs a file; `pyrepro-opt --inject-sync` takes standard input")
    inputs, jobs = [], []
    if flags.inputs:
        from pyrepro_opt.run.inputs import read_inputs

        inputs = read_inputs(flags.inputs)
    call = call_from(flags.function, inputs, flags.grid, flags.chip)
    for name in files_in(flags.paths or ["."], finder.of, flags.force_exclude):
        found = finder.of(Path(name).parent)
        # A rule that the command line selects is reported, whatever the settings ignore.
        left_out = [*ignore, *[name for name in found.ignore if name not in select]]
        settings = found._replace(select=select or found.select, ignore=left_out, **switches)
        settings = settings._replace(call=call, fixes_may=flags.fix_may)
        job = Job(name, settings, "diff" if flags.diff else "fix" if flags.fix else "check")
        job = job._replace(plugins=flags.load_dialect_plugin)
        is_piped = name == "-"
        jobs.append(job._replace(path="<stdin>", data=read_standard_input()) if is_piped else job)
    return jobs


def _baselines(jobs: Sequence[Job], flags: SimpleNamespace) -> Baselines | None:
    if flags.no_baseline and (flags.baseline or flags.write_baseline):
        raise UsageError("--no-baseline cannot be given beside --baseline or --write-baseline")
    is_set = any(job.settings.baseline for job in jobs) and not flags.no_baseline
    if not (is_set or flags.baseline or flags.write_baseline):
        return None
    from pyrepro_opt.cli.baselines import Baselines

    return Baselines(jobs, flags.baseline, flags.write_baseline)


def _names(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]


def _show(results: Sequence[Result], stale: Sequence[Stale] | None, format: str) -> None:
    """`stale` is None where there is no baseline."""
    findings = [finding for each in results for finding in each.report.findings]
    if format == "text":
        write_rendered("".join([render(finding.labelled()) for finding in findings]))
        return
    from pyrepro_opt.lint.formats import Compared, as_github, as_json, as_sarif

    if format == "sarif":
        known = [finding for each in results for finding in each.report.known]
        write_output(as_sarif(findings, None if stale is None else Compared(known, stale)))
    else:
        write_output(as_json(findings) if format == "json" else as_github(findings))


def _sum_up(results: Sequence[Result], flags: SimpleNamespace) -> None:
    say("".join([render(remark) for result in results for remark in result.remarks]))
    if flags.fix or flags.diff:
        repaired = [result.repaired for result in results if result.repaired]
        what = f"{counted(sum(repaired), 'finding')} in {counted(len(repaired), 'file')}"
        say(f"--fix would repair {what}\n" if flags.diff else f"repaired {what}\n")
    say(summary(result.report for result in results))
    findings = [each for result in results for each in result.report.findings]
    repairable = sum(bool(each.repair) and each.is_certain for each in findings)
    if repairable and not (flags.fix or flags.diff):
        say(f"{counted(repairable, 'finding')} can be repaired with --fix; --diff shows how\n")
