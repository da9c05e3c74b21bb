"""What `FileCheck` means in a RUN line: the filecheck package, with failures shown in the output.

This runs as a script for each RUN line, so it imports nothing else of pyrepro_opt.
"""

import io
import os
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

from filecheck.error import ErrorOnMatch
from filecheck.finput import FInput, InputRange
from filecheck.matcher import Matcher
from filecheck.ops import CheckOp
from filecheck.options import Options, parse_argv_options
from filecheck.parser import Parser, pattern_for_opts

# While CHECK lines are being written, these name the test and a log of what it gives FileCheck.
UPDATED_FILE = "PYREPRO_UPDATED_FILE"
CALL_LOG = "PYREPRO_FILECHECK_LOG"

_LINES_AROUND = 20
_LINE_WIDTH = 220


class CallError(Exception):
    """FileCheck was given wrong options."""


class _LocatingMatcher(Matcher):
    """Knows where in the output it failed; filecheck's own line numbers drift after a label."""

    excluded_at: int | None = None
    check_line: int | None = None

    def _pre_check(self, op: CheckOp) -> None:
        self.check_line = op.source_line
        super()._pre_check(op)

    def find_prefix_match_for(self, op: CheckOp) -> None:
        """The excerpt takes the place of this hint, which raises for an undefined variable."""

    def check_not(self, op: CheckOp, search_range: InputRange) -> None:
        try:
            super().check_not(op, search_range)
        except ErrorOnMatch as error:
            self.excluded_at = error.match.start()
            raise

    def failure(self, message: str) -> tuple[int, str]:
        """The offset in the output that `message` is about, and what happened there."""
        if self.excluded_at is not None:
            return self.excluded_at, "the excluded text is on"
        # Labels are all looked for first, each from the one before.
        after_label = "Could not find label" in message and self.file.ranges
        start = (self.file.ranges[-1] if after_label else self.file.range).start
        return start + self.file.content.startswith("\n", start), "the search began on"


def parse_options(arguments: list[str]) -> Options:
    try:
        options = parse_argv_options(["FileCheck", *arguments])
    except (RuntimeError, TypeError) as error:
        raise CallError(str(error)) from None
    # Without the colon, filecheck takes `A: [[COMMAND]]` for a comment and skips it.
    options.comment_prefixes = [f"{prefix}:" for prefix in options.comment_prefixes]
    return options


def mismatch(options: Options, checks: str, output: str) -> str | None:
    """Says why `output` fails the check lines in `checks`, or None if it passes."""
    parser = Parser(options, io.StringIO(checks), *pattern_for_opts(options))
    matcher = _LocatingMatcher(options, FInput(options.input_file, output), parser)
    matcher.stderr = messages = io.StringIO()
    with redirect_stdout(io.StringIO()):  # CHECK-DAG prints a debugging line.
        try:
            if matcher.run() == 0:
                return None
        except Exception as error:  # filecheck lets out whatever a wrong pattern causes.
            line = matcher.check_line or parser.line_no
            return f"{options.match_filename}:{line}: error: cannot use this check: {error}"

    message = messages.getvalue().partition("\n")[0]
    report = [message]
    if place := re.match(rf"{re.escape(options.match_filename)}:(\d+):", message):
        report.append(checks.split("\n")[int(place[1]) - 1].strip())
    if output.strip():
        report += _excerpt(output, *matcher.failure(message))
    return "\n".join(report)


def _excerpt(output: str, offset: int, event: str) -> list[str]:
    lines = output.removesuffix("\n").split("\n")
    marked = min(output.count("\n", 0, offset) + 1, len(lines))
    excerpt = ["", f"The output has {len(lines)} lines, and {event} line {marked}:"]
    for number, line in enumerate(lines, start=1):
        if abs(number - marked) <= _LINES_AROUND:
            shown = line if len(line) <= _LINE_WIDTH else line[:_LINE_WIDTH] + "..."
            excerpt.append(f"{'>>' if number == marked else '  '}{number:5} | {shown}")
    return excerpt


def _decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def main(arguments: list[str]) -> str | None:
    options = parse_options(arguments)
    piped = options.input_file == "-"
    output = _decode(sys.stdin.buffer.read() if piped else Path(options.input_file).read_bytes())
    check_file = Path(options.match_filename)
    if UPDATED_FILE in os.environ and check_file.samefile(os.environ[UPDATED_FILE]):
        import json

        with open(os.environ[CALL_LOG], "a", encoding="utf-8") as log:
            print(json.dumps([arguments, output]), file=log)
        return None
    return mismatch(options, _decode(check_file.read_bytes()), output)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (OSError, CallError) as error:
        sys.exit(f"FileCheck: error: {error}")
