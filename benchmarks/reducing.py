"""What `pyrepro-reduce` makes of a planted fault, and its CPU time, as a Markdown table.

Usage: reducing.py. It fails if a result is too long, took too long, or shows another fault.
"""

import re
import resource
import subprocess
import sys
from pathlib import Path

from plans import header, output, row
from programs import models
from speed import MAIN_JOB

from pyrepro_opt import lint

MOST_LINES, MOST_SECONDS = 40, 120


def planted(text: str, sync: str, rest: str) -> str:
    """The plan of a program, with `rest` in place of the first match of `sync`."""
    faulty, count = re.subn(sync, rest, output(["pyrepro-opt", MAIN_JOB], text), count=1)
    assert count == 1
    return faulty


def faults(text: str, rule: str) -> set[tuple[str, ...]]:
    """The kinds of op that each sure finding of the rule, and its first note, speak of."""
    found = [e.diagnostic for e in lint(text, select=[rule]).findings if e.is_certain]
    return {tuple(re.findall(r"'[\w.]+'", e.message + e.notes[0].message)) for e in found}


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name: str, text: str, rule: str) -> bool:
    before = seconds_of_children()
    command = [
        Path(sys.executable).with_name("pyrepro-reduce"),
        "-",
        f"--lint={rule}",
        "-j1",
        "-o-",
    ]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)  # type: ignore[arg-type]
    seconds, lines = seconds_of_children() - before, done.stdout.count("\n")
    (tests,) = re.findall(r"in (\d+) tests", done.stderr)
    row(name, f"{len(text.splitlines()):,}", str(lines), tests, f"{seconds:.0f} s")
    left = faults(done.stdout, rule)
    return lines <= MOST_LINES and seconds < MOST_SECONDS and bool(left & faults(text, rule))


def main() -> None:
    kernel = (Path(__file__).parent / "kernels" / "compiled-softmax.mlir").read_text()
    early_free = planted(models()["gpt2"], r"(dealloca .*)await\(%\w+\) => ", r"\1")
    no_wait = planted(kernel, r".*wait_flag\[<PIPE_MTE2>, <PIPE_V>.*\n", "")
    header("Fault", "Lines", "Lines left", "Tests", "CPU time")
    met = [
        measure("GPT-2, 12 layers: a free without its `await`", early_free, "use-after-free"),
        measure("A softmax kernel: a dropped `wait_flag`", no_wait, "race"),
    ]
    sys.exit(None if all(met) else "a reduction missed its target")


if __name__ == "__main__":
    main()
