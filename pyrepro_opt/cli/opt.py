"""The `pyrepro-opt` command line."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.cli.command import command
from pyrepro_opt.cli.flags import COUNT, SOME, Decorator, Section, file, is_flag, number, weights

COPIES, BYTES, SLACK = number(int, 1, 2**16 - 1), number(int, 1, 2**63 - 1), number(float, 0)
passes, reading, printing = Section("Passes"), Section("Reading"), Section("Printing")
running, watching, about = Section("Running"), Section("Watching passes"), Section("About")
reporting, expecting = Section("Reports"), Section("Checking results")


def only(name: str, value: str) -> Decorator:
    """A flag of mlir-opt's that is taken where it asks for what we always do."""
    return about.value(name, metavar=value, choices=[value], bare="true", help="")


def _pass_flags(words: list[str], files: list[str]) -> list[str]:
    """Any flag that is not listed names a pass."""
    files[:0] = [word for word in words if not is_flag(word)]
    return list(filter(is_flag, words))


@command("pyrepro-opt", "[FILE]", sort_out=_pass_flags)
@passes.value(
    "--pass-pipeline", metavar="PIPELINE", help="a,b{k=v} or builtin.module(util.func(a))."
)
@passes.flag(
    "--verify-each/--no-verify-each", default=True, help="Verify after each pass (default)."
)
@passes.value("--load-pass-plugin", metavar="FILE.py", type=file, multiple=True, help="Add passes.")
@passes.value("--load-dialect-plugin", metavar="FILE.py", type=file, multiple=True, help="Add ops.")
@passes.flag("--run-reproducer", help="Run the pipeline that the file records.")
@passes.flag("--mlir-disable-threading", help="")
@reading.value(
    "--split-input-file",
    metavar="MARKER",
    bare="true",
    help="Treat the parts between // ----- apart.",
)
@reading.value(
    "--verify-diagnostics",
    metavar="all|only-expected",
    choices=["all", "only-expected", "", "true", "false"],
    bare="all",
    help="Check the expected-error comments.",
)
@reading.value(
    "--mlir-diagnostic-verbosity-level",
    metavar="errors|warnings|remarks",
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
    type=number(int, -1),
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
    help="Whether floats must have the same bytes.",
)
@running.value("--custom-ops", metavar="FILE.py", type=file, help="Functions for HIVM custom ops.")
@running.value(
    "--parameters", metavar="[SCOPE=]FILE", type=weights, multiple=True, help="External weights."
)
@running.value(
    "--schedule",
    metavar="in-order|adversarial",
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
@watching.value("--compare", metavar="BEFORE", type=file, help="Lint and run against that version.")
@reporting.value("--report", metavar="NAME", help="One of memory, sync, timeline, kernel-args.")
@reporting.value("--report-file", metavar="FILE", help="Write it to a .json or .html file.")
@reporting.value(
    "--baseline", metavar="OLD.json", type=file, help="Fail if memory grew since that report."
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
def main(foreign: list[str], **given: Any) -> int:
    """Reads Stream, HAL or HIVM IR from FILE or standard input, runs passes, and prints it.

    A pass can also be a flag of its own: --PASS[=OPTIONS]. The main job is

      --pass-pipeline=refine-usage,schedule-execution,inject-sync,reuse-allocations
    """
    from pyrepro_opt.cli.driver import Driver

    passes = [word.lstrip("-").partition("=")[::2] for word in foreign]
    return Driver(given, passes, main.flag_names()).main()
