"""Feeds one of the parsers with mutations of the test files. Any error but a diagnostic is a fault.

Usage: fuzz.py ir|pipeline|input FOLDER [libFuzzer flags]. FOLDER keeps the corpus, and one input
for each kind of fault.
"""

import random
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyrepro_opt"]):
    from pyrepro_opt import IRError, UsageError, parse, to_text
    from pyrepro_opt.pipeline.strings import parse_pipeline
    from pyrepro_opt.run.values import read_input

TESTDATA = Path(__file__).parents[1] / "testdata"
LONGEST = 3000
WORD = re.compile(rb"[\w.$%@#!^]+|\s+|.")


def reads_back(text):
    with suppress(IRError):
        document = parse(text, allow_unregistered=True)
        for generic in (False, True):
            try:
                parse(to_text(document, generic=generic), allow_unregistered=True)
            except IRError as error:
                raise AssertionError(f"what was printed does not read back: {error}") from None


def reads_pipeline(text):
    with suppress(UsageError):
        parse_pipeline(text)


def reads_input(text):
    with suppress(UsageError):
        read_input(text.lstrip("@"))  # No files.


TARGETS = {
    "ir": (reads_back, r"(?s)(.+?)(?:// -----|\Z)"),
    "pipeline": (reads_pipeline, r"""--pass-pipeline=["']?([^"'\n|]+)"""),
    "input": (reads_input, r"""--input=("[^"]+"|\S+)"""),
}


def samples(pattern):
    for path in sorted(TESTDATA.rglob("*.mlir")):
        for found in re.findall(pattern, path.read_text(encoding="utf-8")):
            sample = re.sub(r"(?m)^\s*//.*\n", "", found).strip('"').encode()
            if 0 < len(sample) <= LONGEST:
                yield sample


def mutate(data, limit, seed):
    """Swaps whole words too, which gets past the parser far more often than changed bytes do."""
    rng, words = random.Random(seed), WORD.findall(data)
    if not words or rng.random() < 0.3:
        return atheris.Mutate(data, limit)
    at, word = rng.randrange(len(words)), rng.choice(words)
    alike = [each for each in words if each[:1] == words[at][:1] or each[:1].isdigit()]
    words[at] = rng.choice([b"", word, rng.choice(alike), words[at] + word, b"-1", b"9" * 20])
    return b"".join(words)[:limit]


def main(name, folder, *flags):
    target, pattern = TARGETS[name]
    corpus, faults = Path(folder, name), Path(folder, "faults")
    for each in (corpus, faults):
        each.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples(pattern)):
        (corpus / f"seed-{number}").write_bytes(sample)

    def attempt(data):
        try:
            target(data.decode("utf-8", "surrogateescape"))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kind = (
                faults / f"{name}-{type(error).__name__}-{Path(frame.filename).stem}-{frame.name}"
            )
            if not kind.exists():
                kind.write_bytes(data)

    arguments = [sys.argv[0], str(corpus), f"-max_len={LONGEST}", f"-artifact_prefix={faults}/"]
    atheris.Setup([*arguments, "-timeout=20", *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    with atheris.instrument_imports(include=["pyrepro_opt"]):  # Dialects load on first use.
        main(*sys.argv[1:])
