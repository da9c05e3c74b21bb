"""Triton kernels as our steps schedule them, beside the vendor's compiler, as a Markdown table.

Usage: triton.py PEERS, where PEERS is the environment that requirements.txt is installed in.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from plans import header, output, report, row, shares
from speed import MAIN_JOB, native

FRONT = (
    "--pass-pipeline=builtin.module(func.func(canonicalize-ext,hivm-opt-single-point,"
    "canonicalize-ext,memref-dse,hivm-inline-load-copy,hivm-lower-to-loops,hivm-decompose-op))"
)


def dumps(peers: Path, source: Path) -> tuple[str, str]:
    """The module before the vendor multi-buffers and plans it, and after it has synced it."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            native(peers, "bishengir-compile"), source, "-o", "kernel.o", "--target=Ascend910B1",
            "--enable-hfusion-compile", "--enable-triton-kernel-compile", "--enable-tuning-mode",
            "--enable-auto-multi-buffer=true", "--mlir-print-ir-after=cse,lower-memref-ext",
            "--mlir-print-ir-tree-dir=dumps",
        ]  # fmt: skip
        # It fails at its very end, for want of the chip's back end.
        subprocess.run(command, cwd=folder, capture_output=True, check=False)  # type: ignore[arg-type]
        files = Path(folder).glob("dumps/builtin_module_*/*.mlir")
        *_, early, late = sorted(files, key=lambda path: int(path.name.split("_")[0]))
        return early.read_text(), late.read_text()


def main() -> None:
    peers, pairs = Path(sys.argv[1]), []
    header("Kernel", "Our cycles", "The vendor's", "Ours / theirs")
    for source in sorted((Path(__file__).parent / "triton").glob("*.mlir")):
        launch = re.findall(r"--\S+", source.read_text().partition("\n")[0])
        early, theirs = dumps(peers, source.resolve())
        front = output([native(peers, "bishengir-opt"), FRONT], early)
        ours = output(["pyrepro-opt", MAIN_JOB], front)
        cycles = [round(report("timeline", text, *launch)["length"]) for text in (ours, theirs)]
        pairs.append((cycles[:1], cycles[1:]))
        row(source.stem, *(f"{each:,}" for each in cycles), f"{cycles[0] / cycles[1]:.2f}")
    row("Geometric mean", "", "", *shares(pairs))


if __name__ == "__main__":
    main()
