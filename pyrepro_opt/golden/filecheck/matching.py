"""Holds an output against the checks.

Labels cut the output into blocks. In a block, each check is looked for from the end of the match
before it, and its first match is final. A run of DAG checks shares one start. A NOT is looked for
between the matches around it.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from pyrepro_opt.golden.filecheck.directives import Check, Script
from pyrepro_opt.golden.filecheck.errors import PatternError
from pyrepro_opt.golden.filecheck.options import Options
from pyrepro_opt.golden.filecheck.pattern import Span

_BEFORE_EMPTY_LINE = re.compile(r"\n(?=\n|\Z)")
_LINE_END = re.compile(r"\r\n|\n\r|\n|\r")


class Mismatch(Exception):
    """`check` fails. It was looked for `within` a span, and maybe `found` in a wrong place."""

    def __init__(self, check: Check, why: str, within: Span, found: Span | None = None) -> None:
        self.check, self.within, self.found = check, within, found
        self.why = f"{check.name}: {why}" if why else f'Couldn\'t match "{check.text}".'
        self.values: dict[str, str | int] = {}


class Outcome(NamedTuple):
    matches: list[tuple[Check, Span]]
    mismatches: list[Mismatch]
    """The first of each block."""


def match(script: Script, output: str, options: Options) -> Outcome:
    matcher = _Matcher(script, output, options)
    matcher.match_blocks()
    return matcher.outcome


class _Matcher:
    def __init__(self, script: Script, output: str, options: Options) -> None:
        self._script, self._output, self._options = script, output, options
        self._values = dict(script.values)
        self.outcome = Outcome([], [])

    def match_blocks(self) -> None:
        """A block ends with its label, so that a NOT before the label has an end."""
        blocks: list[list[Check]] = [[]]
        for check in self._script.checks:
            blocks[-1].append(check)
            if check.kind == "LABEL":
                blocks.append([])
        start = 0
        for checks in blocks:
            rest, is_last = Span(start, len(self._output)), checks is blocks[-1]
            end = None
            try:
                end = rest.end if is_last else self._expect(checks[-1], rest).end
                if self._options.enable_var_scope and checks is not blocks[0]:
                    self._values = {n: v for n, v in self._values.items() if n.startswith("$")}
                self._match_block(checks, Span(start, end), is_last)
            except Mismatch as mismatch:
                mismatch.values = dict(self._values)
                self.outcome.mismatches.append(mismatch)
            if end is None:
                return
            start = end

    def _match_block(self, checks: list[Check], block: Span, is_last: bool) -> None:
        start = block.start
        nots = self._script.implicit_nots
        for is_dag, run in groupby(checks, lambda check: check.kind == "DAG"):
            if is_dag:
                found = self._match_in_any_order(list(run), Span(start, block.end))
                self._exclude(nots, Span(start, found.start))
                start, nots = found.end, []  # As in LLVM, no implicit NOT follows a DAG.
                continue
            for check in run:
                if check.kind == "NOT":
                    nots = [*nots, check]
                else:
                    found = self._match_in_order(check, Span(start, block.end))
                    self._exclude(nots, Span(start, found.start))
                    start, nots = found.end, self._script.implicit_nots
        if is_last:
            self._exclude(nots, Span(start, block.end))

    def _match_in_order(self, check: Check, within: Span) -> Span:
        matches = []
        rest = within
        for count in range(check.times):
            why = f"only {count} of {check.times} are in the output" if count else ""
            matches.append(self._expect(check, rest, why))
            rest = Span(matches[-1].end, within.end)
        found = Span(matches[0].start, matches[-1].end)
        if check.kind in ("NEXT", "EMPTY", "SAME"):
            lines = len(_LINE_END.findall(self._output, within.start, found.start))
            if lines != (check.kind != "SAME"):
                place = {0: "on the same line as", 1: "on the line after"}
                why = f"it is {place.get(lines, f'{lines} lines after')} the previous match"
                raise Mismatch(check, why, within, found)
        self.outcome.matches.extend((check, each) for each in matches)
        return found

    def _match_in_any_order(self, checks: list[Check], within: Span) -> Span:
        """From the start of the first match to the end of the last."""
        taken: list[Span] = []
        for check in checks:
            found = self._expect(check, within)
            index = 0
            while index < len(taken) and not self._options.allow_dag_overlap:
                other = taken[index]
                if found.start < other.end:
                    if found.end <= other.start:
                        break
                    why = "not found in the output, but for text that another DAG check has taken"
                    found = self._expect(check, Span(other.end, within.end), why)
                index += 1
            taken.insert(index, found)
            self.outcome.matches.append((check, found))
        return Span(min(span.start for span in taken), max(span.end for span in taken))

    def _exclude(self, checks: Sequence[Check], within: Span) -> None:
        for check in checks:
            if found := self._find(check, within):
                raise Mismatch(check, "the excluded text is in the output", within, found)

    def _expect(self, check: Check, within: Span, why: str = "") -> Span:
        found = self._find(check, within)
        if found is None:
            why = "no empty line follows" if check.kind == "EMPTY" else why
            raise Mismatch(check, why, within)
        return found

    def _find(self, check: Check, within: Span) -> Span | None:
        if check.kind == "EMPTY":
            newline = _BEFORE_EMPTY_LINE.search(self._output, *within)
            return Span(newline.end(), newline.end()) if newline else None
        try:
            return check.pattern.find(self._output, within, self._values)
        except PatternError as error:
            raise Mismatch(check, str(error), within) from None
        except (RecursionError, ValueError):  # Python limits the digits of a number.
            raise Mismatch(check, "it is too deeply nested, or a number too long", within) from None
