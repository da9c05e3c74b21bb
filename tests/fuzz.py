"""Feeds one of the parsers with mutations of the test files. Any error but a diagnostic is a fault.

Usage: fuzz.py ir|pipeline|input|golden FOLDER [libFuzzer flags]. FOLDER keeps the corpus, and one
input for each kind of fault.
"""

import random
import re
import sys
import tempfile
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyrepro_opt", "lit"]):
    from lit import TestRunner
    from lit.ShCommands import Seq
    from lit.ShUtil import ShParser

    from pyrepro_opt import IRError, UsageError, parse, to_text
    from pyrepro_opt.golden.filecheck.errors import CallError
    from pyrepro_opt.golden.filecheck.options import parse_options
    from pyrepro_opt.golden.filecheck.verdict import judge
    from pyrepro_opt.golden.suite import load_test
    from pyrepro_opt.pipeline.registry import all_passes
    from pyrepro_opt.pipeline.strings import parse_pipeline
    from pyrepro_opt.run.inputs import read_inputs

ROOT = Path(__file__).parents[1]
LONGEST = 3000
SCRATCH = tempfile.TemporaryDirectory()
WORD = re.compile(rb"[\w.$%@#!^]+|\s+|.")


class Unreadable(Exception):
    """What was printed does not read back."""


def reads_back(text):
    with suppress(IRError):
        document = parse(text, allow_unregistered=True)
        for generic in (False, True):
            try:
                parse(to_text(document, generic=generic), allow_unregistered=True)
            except IRError as error:
                raise Unreadable(error.diagnostic.message) from None


def reads_pipeline(text):
    try:
        stages = parse_pipeline(text)
    except UsageError:
        return
    assert parse_pipeline(",".join(map(str, stages))) == stages  # As a reproducer records it.


def reads_input(text):
    with suppress(UsageError):
        read_inputs([text.translate(dict.fromkeys(b"@+*"))])  # No files.


def reads_golden(text):
    """Only parses the RUN lines. Each FileCheck among them is given the file itself."""
    test = golden_test()
    data = text.encode("utf-8", "surrogateescape")
    Path(test.getSourcePath()).write_bytes(data)
    for command in commands_in(test):
        words = [str(word) for word in command.args]
        if len(words) > 3 and words[3].endswith("filecheck.command"):
            with suppress(CallError):
                judge(parse_options(words[4:]), data, data.replace(b"CHECK", b"\n"))


def commands_in(test):
    """The steps that lit takes before it runs anything."""
    test.xfails, test.requires, test.unsupported = [], [], []
    try:
        script = TestRunner.parseIntegratedTestScript(test)
        substitutions = TestRunner.getDefaultSubstitutions(test, *TestRunner.getTempPaths(test))
        is_script = isinstance(script, list)
        lines = TestRunner.applySubstitutions(script, substitutions) if is_script else []
    except ValueError:  # `run_test` reports it.
        return
    for line in lines:
        try:
            pieces = [ShParser(re.fullmatch(TestRunner.kPdbgRegex, line)[2]).parse()]
        except Exception:  # lit reports whatever its shell parser raises.
            return
        for piece in pieces:
            if isinstance(piece, Seq):
                pieces += [piece.lhs, piece.rhs]
            else:
                yield from piece.commands


@cache
def golden_test():
    path = Path(SCRATCH.name, "fuzzed.mlir")
    path.write_text("// RUN: true\n")
    return load_test(path)


TARGETS = {
    "ir": (reads_back, r"(?s)(.+?)(?:// -----|\Z)"),
    "pipeline": (reads_pipeline, r"""--pass-pipeline=["']?([^"'\n|]+)"""),
    "input": (reads_input, r"""--input=("[^"]+"|[^\s"`]+)"""),
    "golden": (reads_golden, r"(?m)^// RUN:(?:.*\n){1,20}"),
}


def samples(name, pattern):
    paths = list(ROOT.glob("testdata/**/*.mlir"))
    if name in ("pipeline", "input"):
        paths += [*ROOT.glob("tests/**/test_*.py"), *ROOT.glob("docs/*/*.md")]
    # This loads the passes too, which under atheris takes longer than one input may.
    for flag, kind in all_passes().items() if name == "pipeline" else ():
        options = [f"{key}={field.default}" for key, field in kind.options().items()]
        yield f"{flag}{{{' '.join(options)}}}".encode()
    for path in sorted(paths):
        for found in re.findall(pattern, path.read_text(encoding="utf-8")):
            kept = found if name == "golden" else re.sub(r"(?m)^\s*//.*\n", "", found)
            sample = kept.strip('"').encode()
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
    for number, sample in enumerate(samples(name, pattern)):
        (corpus / f"seed-{number}").write_bytes(sample)

    def attempt(data):
        try:
            target(data.decode("utf-8", "surrogateescape"))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).stem}-{frame.name}"
            if isinstance(error, Unreadable):
                place = "-".join(re.findall(r"(?<!\S)[a-z]+(?!\S)", str(error))[:5])
            kind = faults / f"{name}-{type(error).__name__}-{place}"
            if not kind.exists():
                kind.write_bytes(data)

    arguments = [sys.argv[0], str(corpus), f"-max_len={LONGEST}", f"-artifact_prefix={faults}/"]
    atheris.Setup([*arguments, "-timeout=20", *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    with atheris.instrument_imports(include=["pyrepro_opt"]):  # Dialects load on first use.
        main(*sys.argv[1:])
