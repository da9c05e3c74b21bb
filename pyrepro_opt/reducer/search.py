"""The search: delta debugging, over every kind of edit in turn.

After an opening that clears away the bulk, a pass over the edits cuts the places of each into some
number of pieces, and tries one piece at a time. Each pass has twice the pieces of the last, so
whatever can go in bulk has gone before single ops are tried. It ends when no edit at any single
place gives a smaller, interesting program.

Jobs try the next pieces ahead of their turn. The first interesting one in order is taken, and the
later ones are dropped, so the result does not depend on how many ran at once.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from time import monotonic
from typing import Any, NamedTuple

from pyrepro_opt.api.batch import cores
from pyrepro_opt.api.plugins import explain
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, UsageError, listening
from pyrepro_opt.ir.document import Document
from pyrepro_opt.reducer.edits import EDITS, OPENING, Edit
from pyrepro_opt.reducer.interest import Candidate, NotInteresting, Symptom, Test
from pyrepro_opt.reducer.stand_ins import CannotEdit
from pyrepro_opt.reducer.versions import Form, Version
from pyrepro_opt.reducer.workers import Lost, in_order
from pyrepro_opt.text import PrintOptions

FIRST_TIMEOUT = 600.0
_LEAST_TIMEOUT, _TIMEOUT_FACTOR = 10.0, 10
_PRINTINGS = [PrintOptions(generic=g, debuginfo=d) for g in (False, True) for d in (False, True)]
"""Plainest first. A test may depend on locations, or on the generic form."""


@dataclass
class Progress:
    text: str
    """The smallest interesting program so far."""
    symptom: str
    """What is kept, in words."""
    doing: str = ""
    tests: int = 0
    timeouts: int = 0


class _Tried(NamedTuple):
    digest: bytes | None = None
    """Of the text, if it came as far as the test."""
    interesting: Version | None = None


class Search:
    def __init__(
        self,
        form: Form,
        test: Test,
        jobs: int | None = None,
        timeout: float | None = None,
        on_progress: Callable[[Progress], None] = lambda progress: None,
    ) -> None:
        if not hasattr(os, "fork"):
            raise UsageError("reducing needs a system with fork, such as Linux, macOS or WSL")
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        if timeout is not None and not timeout > 0:
            raise UsageError(f"the timeout must be more than 0 seconds, not {timeout}")
        self._form, self._test, self._on_progress = form, test, on_progress
        self._jobs, self._given_timeout = jobs or cores(), timeout
        self._timeout = timeout or FIRST_TIMEOUT
        self._rejected: set[bytes] = set()

    def run(self, document: Document) -> Progress:
        """`document` is that of the form's source. Raises IRError unless it is interesting."""
        self._start(document)
        for edit in OPENING:
            stride = len(edit.places(self._document.root))
            while stride:
                self._sweep(edit, stride)
                stride = min(stride, len(edit.places(self._document.root))) // 2
        self._passes()
        return self._progress

    def _passes(self) -> None:
        tried: dict[tuple[Edit, int], Version] = {}
        pieces, is_done = 1, False
        while not is_done:
            before, is_finest = self._best, True
            for edit in EDITS:
                stride = -(-len(edit.places(self._document.root)) // pieces)
                is_finest &= stride <= 1
                if stride and tried.get((edit, stride)) is not self._best:
                    tried[edit, stride] = self._best
                    self._sweep(edit, stride)
            pieces, is_done = 2 * pieces, is_finest and self._best is before

    def _start(self, document: Document) -> None:
        source, began = self._form.source, monotonic()
        where = Location(Source(source.name, ""))
        if isinstance(why := self._examined(Candidate(source.text, document)), str):
            raise IRError(where, f"the input is not interesting: {why}")
        usual = max(_TIMEOUT_FACTOR * (monotonic() - began), _LEAST_TIMEOUT)
        self._timeout = self._given_timeout or usual
        for options in _PRINTINGS:
            self._form = form = self._form._replace(options=options)
            self._best, self._document = form.reread(document, form.text_of(document))
            found = self._examined(Candidate(self._best.text, self._document))
            if isinstance(found, Symptom):
                self._symptom, self._progress = found, Progress(self._best.text, found.words)
                self._on_progress(self._progress)
                return
        raise IRError(
            where,
            "the input is interesting only as it is written: the test is flaky, or depends on"
            f" comments, layout or the names of values. Once the input is printed, {found}",
        )

    def _examined(self, candidate: Candidate) -> Symptom | str:
        """What it shows, or why it shows nothing."""

        def examine() -> Symptom | UsageError | str:
            try:
                with listening(lambda diagnostic: None):
                    return self._test.examine(candidate)
            except UsageError as error:
                return error
            except (NotInteresting, IRError) as error:
                return str(error)
            except Exception as error:
                return explain(error)

        (found,) = in_order([examine], 1, self._timeout)
        if isinstance(found, UsageError):
            raise found
        if found is Lost.TIMED_OUT:
            return f"the test timed out after {self._timeout:g} s"
        return f"the test {found.value}" if isinstance(found, Lost) else found

    def _sweep(self, edit: Edit, stride: int) -> None:
        """From the end of the text, so that users go first, and earlier places keep their index."""
        self._progress.doing, end = edit.doing, sys.maxsize
        while end:
            places = edit.places(self._document.root)
            ends = range(min(end, len(places)), 0, -stride)
            pieces = [places[max(each - stride, 0) : each] for each in ends]
            found = self._first_interesting(edit, pieces)
            if found is None:
                return
            end, self._best = max(ends[found[0]] - stride, 0), found[1]
            self._progress.text = self._best.text
            self._on_progress(self._progress)
            self._document = self._form.read(self._best)
            gc.collect(0)  # The command turns collection off, and each graph is a cycle.

    def _first_interesting(
        self, edit: Edit, pieces: Sequence[Sequence[Any]]
    ) -> tuple[int, Version] | None:
        jobs = [partial(self._try, edit, piece) for piece in pieces]
        with closing(in_order(jobs, self._jobs, self._timeout)) as results:
            for index, result in enumerate(results):
                if isinstance(result, Lost):
                    self._progress.tests += 1
                    self._progress.timeouts += result is Lost.TIMED_OUT
                elif result.digest and result.digest not in self._rejected:
                    self._progress.tests += 1
                    if result.interesting:
                        return index, result.interesting
                    self._rejected.add(result.digest)
                self._on_progress(self._progress)
        return None

    def _try(self, edit: Edit, places: Sequence[Any]) -> _Tried:
        """In a fork, which has the document to itself."""
        try:
            edit.apply(self._document.root, places)
            text = self._form.text_of(self._document)
            if text == self._best.text:
                return _Tried()
            version, document = self._form.reread(self._document, text)
        except (CannotEdit, IRError):
            return _Tried()
        except Exception:  # An op's own checks may trip over what no text could have said.
            if sys.flags.dev_mode:
                raise
            return _Tried()
        told = f"{version.offsets if self._test.follows_ops else ''}{text}"
        digest = sha256(told.encode("utf-8", "surrogateescape")).digest()
        if version.size >= self._best.size or digest in self._rejected:
            return _Tried()
        try:
            with listening(lambda diagnostic: None):
                shows = self._test.shows(Candidate(text, document), self._symptom)
        except Exception:  # As when the function that the inputs are for has gone.
            shows = False
        return _Tried(digest, version if shows else None)
