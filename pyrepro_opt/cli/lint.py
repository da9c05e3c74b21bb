"""The `pyrepro-lint` command line."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pyrepro_opt.api.batch import Job, Result, files_in, run_all
from pyrepro_opt.api.linting import call_from
from pyrepro_opt.api.plugins import load_plugin
from pyrepro_opt.cli.command import command
from pyrepro_opt.cli.flags import SOME, Section, file, path
from pyrepro_opt.cli.terminal import read_standard_input, render, say, write_output, write_rendered
from pyrepro_opt.ir.diagnostics import UsageError, counted
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.reports import summary
from pyrepro_opt.lint.rules import all_rules, rule_named
from pyrepro_opt.lint.settings import Settings, SettingsFinder

choosing, reading = Section("Rules"), Section("Reading")
output, fixing = Section("Output"), Section("Fixing")


@command("pyrepro-lint", "[PATHS]...", path)
@choosing.value("--select", metavar="RULE,...", multiple=True, help="Report only these.")
@choosing.value("--ignore", metavar="RULE,...", multiple=True, help="Do not report these.")
@choosing.flag("--strict/--no-strict", default=None, help="Fail on warnings too.")
@choosing.value("--explain", metavar="RULE", help="Show its reason, and a bad and a good example.")
@choosing.flag("--list-rules", help="List the rules.")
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
    results = run_all(jobs, flags.jobs)
    if flags.diff:
        write_output("".join(result.diff for result in results))
    else:
        _show([finding for each in results for finding in each.report.findings], flags.format)
    _sum_up(results, flags)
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
    for name in files_in(flags.paths or ["."], finder.of):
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


def _names(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]


def _show(findings: Sequence[Finding], format: str) -> None:
    if format == "text":
        write_rendered("".join([render(finding.labelled()) for finding in findings]))
    else:
        from pyrepro_opt.lint.formats import FORMATS

        write_output(FORMATS[format](findings))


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
