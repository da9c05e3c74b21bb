"""Whole-process CPU time and peak memory beside the peers, as a Markdown table.

Usage: speed.py PEERS, where PEERS is the environment that requirements.txt is installed in.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from subprocess import DEVNULL
from typing import NamedTuple

from programs import (
    command_chain,
    core_program,
    decimal_weights,
    dispatch_graph,
    hex_weights,
    models,
)

EXAMPLES = Path(__file__).parents[1] / "testdata" / "examples"
MAIN_JOB = "--pass-pipeline=refine-usage,schedule-execution,inject-sync,reuse-allocations"
_SCHEDULE = "iree-stream-schedule-execution,iree-stream-schedule-concurrency,canonicalize"
IREE_MAIN_JOB = (
    "--pass-pipeline=builtin.module(iree-stream-refine-usage,iree-stream-elide-async-copies,"
    f"util.func({_SCHEDULE}),util.initializer({_SCHEDULE}),iree-stream-cmd-transformation-pipeline)"
)
Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost(command: Command, file: str) -> Cost:
    with subprocess.Popen([*command, file], stdout=DEVNULL, stderr=DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(
    work: str, text: str | Iterable[str], ours: Command, peer: Command, runs: int = 3
) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        # A child starts with our own peak memory, so large texts come in pieces.
        file.writelines([text] if isinstance(text, str) else text)
        file.flush()
        return compare_on(work, file.name, ours, peer, Path(peer[0]).name, runs)


def compare_on(
    work: str, path: str, ours: Command, peer: Command, peer_name: str, runs: int = 3
) -> float:
    """Prints a row for the best of some interleaved runs, and returns our share of their time."""
    rounds = [(cost(ours, path), cost(peer, path)) for _ in range(runs)]
    our_best, their_best = (min(each) for each in zip(*rounds, strict=True))
    ratio: float = our_best.seconds / their_best.seconds
    print(f"| {work} | {our_best} | {peer_name} | {their_best} | {ratio:.2f} |", flush=True)
    return ratio


def compare_each(work: str, texts: dict[str, str], ours: Command, peer: Command) -> None:
    ratios = [compare(f"{work}, {name}", text, ours, peer, runs=7) for name, text in texts.items()]
    print(f"| **{work}, geometric mean** | | iree-opt | | **{geometric_mean(ratios):.2f}** |")


def lint_folder(files: int, iree_opt: Path) -> None:
    """Its peer only reads each file, as a CI job without a linter would have it do."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(files):
            Path(folder, f"{number}.mlir").write_text(command_chain(2 + number % 10))
        each: Command = ["sh", "-ec", 'for file in "$1"/*; do "$0" "$file"; done', iree_opt]
        work = f"Lint {files:,} small files in one call"
        compare_on(work, folder, ["pyrepro-lint"], each, "iree-opt, on each", runs=1)


def planned(text: str) -> str:
    return subprocess.check_output(["pyrepro-opt", MAIN_JOB], input=text, text=True)


def native(peers: Path, name: str) -> Path:
    """The binary itself, without the Python launcher in front of it."""
    return next(peers.glob(f"lib/*/site-packages/**/{name}"))


def main() -> None:
    peers = Path(sys.argv[1])
    ours, xdsl, iree = ["pyrepro-opt"], [peers / "bin/xdsl-opt"], [native(peers, "iree-opt")]
    print("| Work | pyrepro-opt | Peer | Its cost | Time, ours / theirs |\n|---|---|---|---|---|")
    alone: Command = [*iree, "--mlir-disable-threading"]
    compare_each("Read and print", models("exported"), ours, alone)
    compare_each(
        "Flow to commands",
        models("exported"),
        [*ours, MAIN_JOB.replace("refine-usage", "convert-to-stream,refine-usage")],
        [*alone, "--iree-stream-transformation-pipeline"],
    )
    compare("Start-up (25 ops)", core_program(25), ours, xdsl, runs=7)
    with tempfile.TemporaryDirectory() as cache:
        first_call = ["env", f"XDG_CACHE_HOME={cache}", *ours]
        compare("Start-up with no cache", core_program(25), first_call, xdsl, runs=1)
    compare("Read and print 10,000 ops", core_program(10_000), ours, xdsl)
    compare("Read and print 100,000 ops", core_program(100_000), ours, iree)
    compare("Read and print 3,000,000 floats", decimal_weights(3_000_000), ours, iree, runs=1)
    theirs: Command = [*alone, IREE_MAIN_JOB]
    compare_each("Main job", models(), [*ours, MAIN_JOB], theirs)
    for count in (2_000, 20_000):
        work = f"Main job, {count:,} dispatches"
        compare(work, dispatch_graph(count), [*ours, MAIN_JOB], theirs, runs=1)
    compare("Main job, 500 MB of hex", hex_weights(500), [*ours, MAIN_JOB], theirs, runs=1)
    for name, text in models().items():
        compare(f"Lint {name}, planned", planned(text), ["pyrepro-lint"], ours)
    for count in (2_000, 20_000):
        compare(f"Lint {count:,} commands", command_chain(count), ["pyrepro-lint"], ours)
    lint_folder(1000, iree[0])
    run = [*ours, "--run", "--function=main", f"--input=@{EXAMPLES / 'mlp-input.npy'}"]
    compiler: Command = [native(peers, "iree-compile"), "--compile-from=flow"]
    compare("Run mlp, or compile it", (EXAMPLES / "mlp.mlir").read_text(), run, compiler)


if __name__ == "__main__":
    main()
