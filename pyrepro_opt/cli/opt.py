"""The `pyrepro-opt` command line."""

from __future__ import annotations

from typing import Any

import click

from pyrepro_opt import __version__
from pyrepro_opt.cli.flags import Decorator, MlirTool, Section

FILE = click.Path(dir_okay=False, exists=True)
COUNT = click.IntRange(min=0)
SOME = click.IntRange(min=1)
COPIES = click.IntRange(1, 2**16 - 1)
BYTES = click.IntRange(1, 2**63 - 1)
SLACK = click.FloatRange(min=0)
passes, reading, printing = Section("Passes"), Section("Reading"), Section("Printing")
running, watching, about = Section("Running"), Section("Watching passes"), Section("About")
reporting, expecting = Section("Reports"), Section("Checking results")


def only(name: str, value: str) -> Decorator:
    """A flag of mlir-opt's that is taken where it asks for what we always do."""
    choice = click.Choice([value])
    return about.value(
        name, metavar=value, type=choice, bare="true", hidden=True, expose_value=False, help=""
    )


@click.command(
    "pyrepro-opt",
    cls=MlirTool,
    context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 100},
)
@click.argument("file", default="-", type=click.Path(dir_okay=False, exists=True, allow_dash=True))
@passes.value(
    "--pass-pipeline", metavar="PIPELINE", help="a,b{k=v} or builtin.module(util.func(a))."
)
@passes.flag(
    "--verify-each/--no-verify-each", default=True, help="Verify after each pass (default)."
)
@passes.value("--load-pass-plugin", metavar="FILE.py", type=FILE, multiple=True, help="Add passes.")
@passes.value("--load-dialect-plugin", metavar="FILE.py", type=FILE, multiple=True, help="Add ops.")
@passes.flag("--run-reproducer", help="Run the pipeline that the file records.")
@passes.flag("--mlir-disable-threading", hidden=True, expose_value=False, help="")
@reading.value(
    "--split-input-file",
    metavar="MARKER",
    bare="true",
    help="Treat the parts between // ----- apart.",
)
@reading.value(
    "--verify-diagnostics",
    metavar="all|only-expected",
    type=click.Choice(["all", "only-expected", "", "true", "false"]),
    bare="all",
    help="Check the expected-error comments.",
)
@reading.value(
    "--mlir-diagnostic-verbosity-level",
    metavar="errors|warnings|remarks",
    type=click.Choice(["errors", "warnings", "remarks"]),
    default="remarks",
    help="The least that is shown.",
)
@reading.flag("--mlir-disable-diagnostic-notes", help="Show no notes.")
@only("--mlir-print-op-on-diagnostic", "false")
@only("--mlir-timing-display", "list")
@only("--mlir-pass-statistics-display", "list")
@reading.flag("--allow-unregistered-dialect", help="Let ops of any dialect through.")
@reading.flag("--allow-missing-symbols", help="Take undefined symbols as external.")
@reading.flag("--no-implicit-module", help="Put no module around the top op.")
@reading.flag("--verify-roundtrip", help="Check that the input prints and reads back.")
@printing.value("-o", "--output", metavar="FILE", default="-", help="Where the IR goes.")
@printing.value("--output-split-marker", metavar="MARKER", help="What stands between the parts.")
@printing.value(
    "--mlir-print-elementsattrs-with-hex-if-larger",
    metavar="N",
    type=click.IntRange(min=-1),
    default=100,
    help="In elements; -1 is never.",
)
@printing.flag("--mlir-print-op-generic", help="Print the generic form.")
@printing.flag("--mlir-print-debuginfo", help="Print locations.")
@printing.flag("--mlir-print-local-scope", help="Print no aliases.")
@printing.value(
    "--mlir-elide-elementsattrs-if-larger", metavar="N", type=COUNT, help="In elements."
)
@printing.value(
    "--mlir-elide-resource-strings-if-larger", metavar="N", type=COUNT, help="In characters."
)
@printing.value(
    "--mlir-flavor",
    metavar="older|newer",
    type=click.Choice(["older", "newer"]),
    help="bishengir-opt's MLIR, or iree-opt's.",
)
@running.flag("--run", help="Run the result on numpy.")
@running.value("--function", metavar="NAME", help="Which function.")
@running.value("--input", "inputs", metavar="VALUE", multiple=True, help="@x.npy, 2xi32=1 2, or 7.")
@running.value("--repeat", metavar="N", type=SOME, help="Call it N times on the same buffers.")
@running.value("--output-dir", metavar="DIR", help="Write result_N.npy and arg_N.npy there.")
@expecting.value(
    "--expected-output", metavar="VALUE", multiple=True, help="Like --input, or (ignored)."
)
@expecting.value("--expected-f16-threshold", metavar="X", type=SLACK, help="Default: 1e-3.")
@expecting.value("--expected-bf16-threshold", metavar="X", type=SLACK, help="Default: 1e-2.")
@expecting.value("--expected-f32-threshold", metavar="X", type=SLACK, help="Default: 1e-4.")
@expecting.value("--expected-f64-threshold", metavar="X", type=SLACK, help="Default: 1e-4.")
@expecting.value("--expected-rtol", metavar="X", type=SLACK, help="Relative. Default: 1e-5.")
@expecting.value(
    "--equality-mode",
    metavar="approximate|exact",
    type=click.Choice(["approximate", "exact"]),
    help="Whether floats must have the same bytes.",
)
@running.value("--custom-ops", metavar="FILE.py", type=FILE, help="Functions for HIVM custom ops.")
@running.value("--parameters", metavar="[SCOPE=]FILE", multiple=True, help="External weights.")
@running.value(
    "--schedule",
    metavar="in-order|adversarial",
    type=click.Choice(["in-order", "adversarial"]),
    help="Whether to reorder all that the sync allows.",
)
@running.value("--seed", metavar="N", type=COUNT, help="The seed of that reordering.")
@running.value("--ranks", metavar="N", type=COPIES, help="How many copies run, joined by channels.")
@running.value("--cores", metavar="N", type=COPIES, help="How many cores run a kernel.")
@running.value("--grid", metavar="X[,Y[,Z]]", help="Launch a Triton kernel on its own arguments.")
@running.value("--chip", metavar="NAME", help="The chip to plan, sync and run for: Ascend950.")
@running.value("--max-steps", metavar="N", type=SOME, help="How many blocks a call may enter.")
@running.value("--max-memory", metavar="BYTES", type=BYTES, help="For this process, while it runs.")
@watching.flag("--check-passes", help="Lint and run after each pass; stop at one that breaks it.")
@watching.value("--compare", metavar="BEFORE", type=FILE, help="Lint and run against that version.")
@reporting.value("--report", metavar="NAME", help="One of memory, sync, timeline, kernel-args.")
@reporting.value("--report-file", metavar="FILE", help="Write it to a .json or .html file.")
@reporting.value(
    "--baseline", metavar="OLD.json", type=FILE, help="Fail if memory grew since that report."
)
@reporting.value(
    "--interleave", metavar="KERNEL=N,...", multiple=True, help="Where kernel-args puts outputs."
)
@watching.value(
    "--mlir-print-ir-before", metavar="PASS,...", multiple=True, help="Dump before these."
)
@watching.value(
    "--mlir-print-ir-after", metavar="PASS,...", multiple=True, help="Dump after these."
)
@watching.flag("--mlir-print-ir-before-all", help="Dump before each pass.")
@watching.flag("--mlir-print-ir-after-all", help="Dump after each pass.")
@watching.flag("--mlir-print-ir-after-change", help="Dump after a pass only if it changed the IR.")
@watching.flag("--mlir-print-ir-after-failure", help="Dump after a pass only if it failed.")
@watching.flag("--mlir-print-ir-module-scope", help="Dump the whole module, for any pass.")
@watching.value("--mlir-print-ir-tree-dir", metavar="DIR", help="Write each dump to a file there.")
@watching.flag("--mlir-timing", help="Show the time of each pass.")
@watching.flag("--mlir-pass-statistics", help="Show what each pass counted.")
@watching.flag("--dump-pass-pipeline", help="Show the pipeline, and what its steps expand to.")
@watching.value(
    "--mlir-pass-pipeline-crash-reproducer",
    metavar="FILE",
    help="Save input and pipeline on failure.",
)
@watching.flag("--mlir-pass-pipeline-local-reproducer", help="Save just the pass that failed.")
@watching.value("--mlir-generate-reproducer", metavar="FILE", help="Save them in any case.")
@about.flag("--list-passes", help="List the passes and their options.")
@about.flag("--show-dialects", help="List the dialects.")
@about.value("--dump-grammar", metavar="OP", help="Print an op's Lark grammar.")
@click.version_option(__version__, message="pyrepro-opt %(version)s")
@click.pass_context
def main(context: click.Context, /, **given: Any) -> int:
    """Reads Stream, HAL or HIVM IR from FILE or standard input, runs passes, and prints it.

    A pass can also be a flag of its own: --PASS[=OPTIONS]. The main job is

    \b
      --pass-pipeline=refine-usage,schedule-execution,inject-sync,reuse-allocations
    """
    from pyrepro_opt.cli.driver import Driver

    return Driver(given, context.meta["passes"], context.meta["flags"]).main()
