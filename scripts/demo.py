"""Takes a model and a kernel through the main job, and shows what changed and the results."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from pyrepro_opt import Document, IRError, load, parse_file, to_text, transform

EXAMPLES = Path(__file__).parents[1] / "testdata" / "examples"
STEPS = ["refine-usage", "schedule-execution", "inject-sync", "reuse-allocations"]
console = Console(markup=False, highlight=False)


def stream_ops(document: Document) -> Counter[str]:
    names = (op.name for op in document.root.walk())
    return Counter(name for name in names if name.startswith("stream.") and name.count(".") > 1)


def model() -> None:
    console.rule("A three-layer MLP with a dynamic batch, as iree-compile has it")
    document = parse_file(EXAMPLES / "mlp.mlir")
    counts = [stream_ops(document), *(stream_ops(transform(document, step)) for step in STEPS)]
    table = Table("stream.", "input", *(step.replace("-", "-\n") for step in STEPS), box=None)
    for name in sorted(set().union(*counts)):
        if len({each[name] for each in counts}) > 1:
            table.add_row(name.removeprefix("stream."), *(str(each[name] or "") for each in counts))
    console.print(table)
    program = load(document, schedule="adversarial")
    (result,) = program.call("main", np.load(EXAMPLES / "mlp-input.npy")).results
    error = np.abs(result - np.load(EXAMPLES / "mlp-expected.npy")).max()
    console.print(f"\nFirst row of the result: {np.round(result[0], 3)}")
    console.print(f"Largest difference from the expected result: {error:.1e}\n")


def kernel() -> None:
    console.rule("An HIVM kernel with no sync and no addresses")
    document = parse_file(EXAMPLES / "add-tiles.mlir")
    a = np.arange(16, dtype=np.float32)
    inputs = a, 10 * a, np.zeros_like(a), 4
    try:
        load(document).call("add_tiles", *inputs)
    except IRError as error:
        console.print(f"As written, its run stops: {error.diagnostic.message}\n", style="red")
    written = {op.name for op in document.root.walk()}
    for line in to_text(transform(document, STEPS)).splitlines():
        if name := re.search(r"hivm\.hir\.\w+|scf\.for|^    }", line):
            is_new = name[0].startswith("hivm") and name[0] not in written
            untyped = re.sub(r"( :|,) memref<.*?>>", "", line)
            console.print(f"{'+' if is_new else ' '}{untyped}", style="green" if is_new else "")
    outcome = load(document, schedule="adversarial").call("add_tiles", *inputs)
    console.print(f"\na + 10a = {outcome.arguments[2]}")


if __name__ == "__main__":
    model()
    kernel()
