"""The `pyrepro-reduce` command line."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from pyrepro_opt.cli.command import command
from pyrepro_opt.cli.flags import COUNT, SOME, Section, file, number, weights
from pyrepro_opt.cli.opt import COPIES

testing, searching, reading = Section("The test; give one"), Section("Search"), Section("Reading")
calling = Section("The call that the built-in tests lint and run, as for pyrepro-opt")


@command("pyrepro-reduce", "FILE")
@testing.value("--test", metavar="'COMMAND {}'", help="It exits with 0 on the file {}.")
@testing.value("--lint", metavar="RULE", help="The rule finds the same fault.")
@testing.value("--pass-pipeline", metavar="PIPELINE", help="It fails, or changes a result.")
@testing.flag("--run-reproducer", help="Likewise, for the pipeline that the file records.")
@searching.value(
    "-o", "--output", metavar="FILE", default="reduced.mlir", help="Default: reduced.mlir."
)
@searching.value("-j", "--jobs", metavar="N", type=SOME, help="Tests at once; one for each core.")
@searching.value(
    "--timeout",
    metavar="SECONDS",
    type=number(float, 0),
    help="For a test. Default: 10 times the first.",
)
@reading.flag("--allow-unregistered-dialect", help="Let ops of any dialect through.")
@reading.flag("--allow-missing-symbols", help="Take undefined symbols as external.")
@reading.value(
    "--load-dialect-plugin", metavar="FILE.py", type=file, multiple=True, help="Add ops."
)
@reading.value(
    "--load-pass-plugin", metavar="FILE.py", type=file, multiple=True, help="Add passes."
)
@calling.value("--function", metavar="NAME", help="Which function.")
@calling.value("--input", "inputs", metavar="VALUE", multiple=True, help="@x.npy, 2xi32=1 2, or 7.")
@calling.value("--grid", metavar="X[,Y[,Z]]", help="Launch a Triton kernel on its own arguments.")
@calling.value("--chip", metavar="NAME", help="Whose memories to plan and run in.")
@calling.value("--repeat", metavar="N", type=SOME, help="Call it N times on the same buffers.")
@calling.value("--custom-ops", metavar="FILE.py", type=file, help="Functions for HIVM custom ops.")
@calling.value(
    "--parameters", metavar="[SCOPE=]FILE", type=weights, multiple=True, help="External weights."
)
@calling.value(
    "--schedule",
    metavar="in-order|adversarial",
    help="Default: adversarial.",
)
@calling.value("--seed", metavar="N", type=COUNT, help="For the inputs and the schedule.")
@calling.value("--cores", metavar="N", type=COPIES, help="How many cores run a kernel.")
@calling.value("--max-steps", metavar="N", type=SOME, help="How many blocks a call may enter.")
def main(**given: Any) -> int:
    """Shrinks the IR in FILE for as long as a test still finds it interesting.

    Each candidate is valid IR. The output always holds the smallest so far.
    """
    from pyrepro_opt.cli.reducing import reduce_file

    return reduce_file(SimpleNamespace(**given))
