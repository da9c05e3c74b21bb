"""Our memory plans beside IREE's, and our sync beside the vendor's solver, as Markdown tables.

Usage: plans.py PEERS, where PEERS is the environment that requirements.txt is installed in.
Our own reports measure both sides.
"""

import json
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from programs import models, phased_kernel
from speed import IREE_MAIN_JOB, MAIN_JOB, Command, compare, native

from pyrepro_opt import Op, parse
from pyrepro_opt.dialects.hivm.sync import FlagOp, PipeBarrier
from pyrepro_opt.dialects.stream.cmd import CmdCopy, CmdDispatch, CmdFill
from pyrepro_opt.dialects.stream.regions import CmdConcurrent

ROOT = Path(__file__).parents[1]
EXAMPLES = {"mlp": ("1024x32xf32",), "two-devices": ()}
EXPORTED = {"paged": ("1x64xf32", "32x2x2x16x64xf32", "3xi64", "1xi64"), "smol135": ("1x1024xi64",)}
"""The shapes that each is called with."""
GENERATOR = ROOT / "tests/random_kernels.py"
RANDOM_KERNELS, RANDOM_OPS = 30, 30
RANDOM_FLAGS = [f"--custom-ops={GENERATOR}", "--input=4", "--input=3", "--input=1", "--input=0"]
OUR_SYNC = ["pyrepro-opt", "--inject-sync"]


def output(command: Command, text: str) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def report(name: str, text: str, *flags: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        output(["pyrepro-opt", f"--report={name}", f"--report-file={file}", *flags], text)
        return json.loads(file.read_bytes())["parts"][0]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def shares(pairs: Iterable[tuple[Sequence[float], Sequence[float]]]) -> list[str]:
    """For each figure, the geometric mean of ours over theirs."""
    ratios = ([a / b for a, b in zip(ours, theirs, strict=True)] for ours, theirs in pairs)
    return [f"{geometric_mean(each):.2f}" for each in zip(*ratios, strict=True)]


class Plan(NamedTuple):
    total: int
    transient: int
    waves: int
    dispatches: int


def waves(op: Op) -> int:
    """The longest chain of commands that run one after another."""
    if isinstance(op, CmdDispatch | CmdCopy | CmdFill):
        return 1
    inner = [waves(each) for region in op.regions for block in region.blocks for each in block.ops]
    return max(inner, default=0) if isinstance(op, CmdConcurrent) else sum(inner)


def measured(text: str, *inputs: str) -> Plan:
    """Of one call, once IREE has finished the Stream phase."""
    (call,) = report("memory", text, *inputs)["functions"]
    transient = max(pool["peak"] for pool in call["pools"] if pool["lifetime"] == "transient")
    functions = [op for op in parse(text).root.walk() if op.name == "util.func"]
    dispatches = sum(len(each.walk(CmdDispatch)) for each in functions)
    return Plan(call["peak"], transient, sum(map(waves, functions)), dispatches)


def memory(peers: Path) -> None:
    iree, compiler = native(peers, "iree-opt"), native(peers, "iree-compile")
    examples = {name: (ROOT / f"testdata/examples/{name}.mlir").read_text() for name in EXAMPLES}
    header("Model", "Plan", "Peak bytes", "Transient, on one device", "Waves", "Dispatches")
    plans: dict[str, list[Plan]] = {"IREE": [], "Ours": [], "`favor=memory`": []}
    exported = {name: text for name, text in models("exported").items() if name in EXPORTED}
    for name, text in {**models(), **exported, **examples}.items():
        job = MAIN_JOB.replace("refine-usage", "convert-to-stream,refine-usage")
        lean_job = job.replace("schedule-execution", "schedule-execution{favor=memory}")
        theirs: Command = [iree, IREE_MAIN_JOB]
        if name in EXPORTED:
            theirs = [compiler, "-", "--compile-from=flow", "--compile-to=stream"]
        for who, planner in zip(
            plans, (theirs, ["pyrepro-opt", job], ["pyrepro-opt", lean_job]), strict=True
        ):
            finished = output([iree, "--iree-stream-optimization-pipeline"], output(planner, text))
            inputs = [f"--input={each}" for each in (EXAMPLES | EXPORTED).get(name, ())]
            plans[who].append(made := measured(finished, *inputs))
            row(name * (who == "IREE"), who, *(f"{figure:,}" for figure in made))
    baseline = plans.pop("IREE")
    for who, ours in plans.items():
        row("Over IREE's, geometric mean", who, *shares(zip(ours, baseline, strict=True)))


class Sync(NamedTuple):
    cycles: int
    ops: int


def sync(solver: Command, text: str, flags: Sequence[str]) -> Sync:
    text = output(solver, text)
    ops = sum(isinstance(op, FlagOp | PipeBarrier) for op in parse(text).root.walk())
    return Sync(round(report("timeline", text, *flags)["length"]), ops)


def random_kernel(seed: int, ops: int) -> str:
    """Marked as a device function, since the solver drains no other at its end."""
    text: str = runpy.run_path(str(GENERATOR))["Kernel"](seed, ops).text()
    return text.replace(
        "hacc.entry", "hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>"
    )


def summary(title: str, pairs: Sequence[tuple[Sync, Sync]]) -> None:
    cycles, ops = shares(pairs)
    row(f"{title}, over the solver's, geometric mean", cycles, "1", ops, "1")


def kernels(solver: Command) -> None:
    header("Kernel", "Our cycles", "The solver's", "Our flags and barriers", "The solver's")
    written, generated = [], []
    for path in sorted((ROOT / "benchmarks/kernels").glob("*.mlir")):
        text = path.read_text()
        inputs = text.partition("\n")[0].removeprefix("// inputs:").split()
        flags = [f"--input={each}" for each in inputs]
        ours, theirs = sync(OUR_SYNC, text, flags), sync(solver, text, flags)
        written.append((ours, theirs))
        row(path.stem, f"{ours.cycles:,}", f"{theirs.cycles:,}", ours.ops, theirs.ops)
    summary(f"These {len(written)}", written)

    for seed in range(RANDOM_KERNELS):
        text = random_kernel(seed, RANDOM_OPS)
        generated.append((sync(OUR_SYNC, text, RANDOM_FLAGS), sync(solver, text, RANDOM_FLAGS)))
    summary(f"{len(generated)} random kernels of {RANDOM_OPS} ops", generated)
    behind = sum(ours.cycles > 1.02 * theirs.cycles for ours, theirs in written + generated)
    print(f"\nOurs is over 2% slower on {behind} of these {len(written + generated)} kernels.")

    header("Work", "pyrepro-opt", "Peer", "Its cost", "Time, ours / theirs")
    compare("Sync a random kernel of 1,000 ops", random_kernel(0, 1000), OUR_SYNC, solver, runs=1)
    reader = OUR_SYNC[:1]
    for tiles in (300, 3_000):
        work = f"Sync {tiles:,} loads, then their vector ops, then their stores, or only read them"
        compare(work, phased_kernel(tiles), OUR_SYNC, reader, runs=1)
    # Last, since making it raises our peak memory, with which each child starts.
    large = random_kernel(0, 10_000)
    compare("Sync a random kernel of 10,000 ops, or only read it", large, OUR_SYNC, reader, runs=1)


def main() -> None:
    peers = Path(sys.argv[1])
    memory(peers)
    kernels([native(peers, "bishengir-opt"), "-hivm-graph-sync-solver"])


if __name__ == "__main__":
    main()
