"""Says where a check failed and why, and shows the output there."""

import re
from contextlib import suppress
from difflib import SequenceMatcher

from pyrepro_opt.golden.filecheck.directives import Source
from pyrepro_opt.golden.filecheck.errors import PatternError
from pyrepro_opt.golden.filecheck.matching import Mismatch, Outcome
from pyrepro_opt.golden.filecheck.options import Options
from pyrepro_opt.ir.diagnostics import plain

_LINE_WIDTH = 220
_LINES_TO_GUESS_FROM = 100
_REGEX_OR_VARIABLE = r"\{\{.*?\}\}|\[\[.*?\]\]"


def _readable(text: str) -> str:
    return plain(text.encode("latin-1").decode(errors="replace"))


def message(options: Options, severity: str, why: str, source: Source | None) -> str:
    if source is None:
        return plain(f"{options.check_file}: {severity}: {why}")
    place = "command line" if source.line is None else f"{options.check_file}:{source.line}"
    return f"{plain(place)}: {severity}: {_readable(why)}\n{_readable(source.text).strip()}"


class Reporter:
    """`output` is the text that was matched, and `original` what it was made from."""

    def __init__(self, options: Options, output: str, original: str) -> None:
        self._options, self._output = options, output
        self._lines = original.removesuffix("\n").split("\n")

    def report(self, outcome: Outcome) -> str:
        paragraphs = []
        if self._options.verbose:
            for check, found in outcome.matches:
                why = f"{check.name}: found on line {self._line_at(found.start)} of the output"
                paragraphs.append(message(self._options, "remark", why, check.source))
        paragraphs += map(self._explain, outcome.mismatches)
        if self._options.dump_input == "always" and not outcome.mismatches:
            paragraphs.append(self._excerpt(None))
        return "\n\n".join(paragraphs)

    def _line_at(self, offset: int) -> int:
        return min(self._output.count("\n", 0, offset) + 1, len(self._lines))

    def _explain(self, mismatch: Mismatch) -> str:
        check, within, found = mismatch.check, mismatch.within, mismatch.found
        lines = [message(self._options, "error", mismatch.why, check.source)]
        for source, text in check.pattern.substitutions:
            with suppress(PatternError, RecursionError, ValueError):  # That is the error itself.
                lines.append(_readable(f'note: {source.strip()} is "{text(mismatch.values)}"'))
        for block in re.findall(_REGEX_OR_VARIABLE, check.text):
            if escape := re.search(r"\\([A-Za-z])", block):
                lines.append(
                    f"note: in a POSIX regular expression, {escape[0]} is the letter {escape[1]}; "
                    "there are [0-9], [[:space:]] and [[:alnum:]_]"
                )
                break

        # A search that starts at the end of a line is about the next.
        first = self._line_at(within.start + self._output.startswith("\n", within.start))
        last = max(first, self._line_at(within.end))
        where = f"The output has {len(self._lines)} lines, and the search began on line {first}"
        if last < len(self._lines):
            where += f" and ended on line {last}"
        marked = self._line_at(found.start) if found else first
        if found:
            where += f". The match is on line {marked}"
        if self._options.dump_input == "never":
            lines.append(f"{where}.")
        else:
            lines += ["", f"{where}:", self._excerpt(marked)]
        if not found and (guess := self._most_alike(check.text, first, last)):
            lines += ["The line that is most like the check:", self._shown(guess, "?")]
        return "\n".join(lines)

    def _most_alike(self, pattern: str, first: int, last: int) -> int | None:
        wanted = re.sub(_REGEX_OR_VARIABLE, "", pattern)[:_LINE_WIDTH]

        def shared(number: int) -> int:
            line = self._lines[number - 1][: 2 * _LINE_WIDTH]
            blocks = SequenceMatcher(None, wanted, line, autojunk=False).get_matching_blocks()
            return sum(block.size for block in blocks if block.size > 1)

        best = max(range(first, min(last, first + _LINES_TO_GUESS_FROM) + 1), key=shared)
        return best if shared(best) > len(wanted) / 2 else None

    def _excerpt(self, marked: int | None) -> str:
        around = self._options.lines_around
        return "\n".join(
            self._shown(number, ">>" if number == marked else "")
            for number in range(1, len(self._lines) + 1)
            if around is None or marked is None or abs(number - marked) <= around
        )

    def _shown(self, number: int, mark: str) -> str:
        line = self._lines[number - 1]
        if len(line) > _LINE_WIDTH and self._options.lines_around is not None:
            line = line[:_LINE_WIDTH] + "..."
        return f"{mark:2}{number:5} | {_readable(line)}"
