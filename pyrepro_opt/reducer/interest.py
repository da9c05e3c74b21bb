"""What makes a program interesting, and the tests that users bring."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Callable, Hashable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pyrepro_opt.ir.document import Document


class Candidate(NamedTuple):
    """A test may change the document. Its ops have the locations that they had in the input."""

    text: str
    document: Document


class Symptom(NamedTuple):
    """What the input shows, and so each smaller program must."""

    words: str
    key: Hashable = None
    faults: frozenset[str] = frozenset()
    """What else is wrong with the input, such as the lint rules that it breaks."""


class NotInteresting(Exception):
    """It says why not."""


class Test:
    """It runs in a fork, so nothing that it changes lasts."""

    follows_ops = False
    """Whether it tells two ops apart that print alike."""

    def examine(self, candidate: Candidate) -> Symptom:
        """Raises NotInteresting if it finds nothing."""
        raise NotImplementedError

    def shows(self, candidate: Candidate, symptom: Symptom) -> bool:
        try:
            return self.examine(candidate) == symptom
        except NotInteresting:
            return False


class Command(Test):
    """A shell command exits with 0 on the file `{}`, which is else its last argument."""

    def __init__(self, command: str, folder: str) -> None:
        """A fork that is killed cannot tidy up, so its files go in a `folder` of the caller's."""
        self._command = command if "{}" in command else f"{command.rstrip()} {{}}"
        self._folder = folder

    def examine(self, candidate: Candidate) -> Symptom:
        with TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            path, log = Path(folder, "candidate.mlir"), Path(folder, "log")
            path.write_bytes(candidate.text.encode("utf-8", "surrogateescape"))
            line = self._command.replace("{}", shlex.quote(str(path)))
            # Not a pipe, which a child in the background would hold open.
            with log.open("wb") as errors:
                nothing = subprocess.DEVNULL
                status = subprocess.call(
                    line, shell=True, stdin=nothing, stdout=nothing, stderr=errors
                )
            if status == 0:
                return Symptom("the test passes")
            last = log.read_bytes()[-300:].decode("utf-8", "replace").strip().splitlines()[-1:]
        raise NotInteresting(": ".join([f"the test exits with status {status}", *last]))


class Predicate(Test):
    def __init__(self, holds: Callable[[Document], object]) -> None:
        self._holds = holds

    def examine(self, candidate: Candidate) -> Symptom:
        try:
            holds = self._holds(candidate.document)
        except Exception as error:
            raise NotInteresting(f"the test raises {type(error).__name__}: {error}") from None
        if not holds:
            raise NotInteresting(f"the test gives {holds!r}")
        return Symptom("the test passes")
